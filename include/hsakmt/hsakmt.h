/* SPDX-License-Identifier: MIT */
/*
 * libhsakmt, "the thunk": the library through which a runtime uses KFD, Linux's driver for
 * computing on AMD GPUs.
 *
 * Call hsaKmtOpenKFD(), and then hsaKmtAcquireSystemProperties() to take a snapshot of the
 * topology. Other calls name CPUs and GPUs by their node ids in that snapshot. Any thread may make
 * any call. A forked child must open the driver again.
 *
 * The functions' names and signatures are those of AMD's libhsakmt (MIT licence). kfdkit's LICENSE
 * has AMD's notice.
 */
#ifndef KFDKIT_HSAKMT_H
#define KFDKIT_HSAKMT_H

#include "hsakmttypes.h"

/*
 * Two calls fill structures whose layouts differ between releases. libhsakmt.a has a symbol for
 * each layout, so a program that is linked with the wrong library fails to link.
 */
#if HSAKMT_ROCM_RELEASE >= 702
#pragma redefine_extname hsaKmtGetNodeProperties hsakmt_node_properties_702
#elif HSAKMT_ROCM_RELEASE >= 700
#pragma redefine_extname hsaKmtGetNodeProperties hsakmt_node_properties_700
#elif HSAKMT_ROCM_RELEASE >= 604
#pragma redefine_extname hsaKmtGetNodeProperties hsakmt_node_properties_604
#elif HSAKMT_ROCM_RELEASE >= 603
#pragma redefine_extname hsaKmtGetNodeProperties hsakmt_node_properties_603
#endif
#if HSAKMT_ROCM_RELEASE >= 603
#pragma redefine_extname hsaKmtGetNodeIoLinkProperties hsakmt_link_properties_603
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The driver ---- */

/*
 * Opens /dev/kfd. Opens are counted, and all but the first return
 * HSAKMT_STATUS_KERNEL_ALREADY_OPENED. A forked child must open it again.
 */
HSAKMT_STATUS hsaKmtOpenKFD(void);
/* Undoes one hsaKmtOpenKFD(). After the last, calls fail until the next open. */
HSAKMT_STATUS hsaKmtCloseKFD(void);
/* Gives the version of KFD's ioctl interface, such as 1.16. */
HSAKMT_STATUS hsaKmtGetVersion(HsaVersionInfo* version);

/* ---- Topology ---- */

/*
 * Takes a snapshot of the topology unless one is held, and gives the number of its nodes. They are
 * numbered from 0, CPUs first.
 */
HSAKMT_STATUS hsaKmtAcquireSystemProperties(HsaSystemProperties* system);
/* Drops the snapshot, however often it was acquired. */
HSAKMT_STATUS hsaKmtReleaseSystemProperties(void);
/* Describes a node. It is a GPU if `NumFComputeCores` is not 0. */
HSAKMT_STATUS hsaKmtGetNodeProperties(HSAuint32 node, HsaNodeProperties* properties);
/*
 * Describes a node's memory banks, of which it has `NumMemoryBanks`. If `count` is more, the
 * remaining elements of `banks` are zeroed.
 */
HSAKMT_STATUS hsaKmtGetNodeMemoryProperties(HSAuint32 node, HSAuint32 count,
                                            HsaMemoryProperties* banks);
/*
 * Describes a node's caches. Fails if `count` is more than its `NumCaches`. `processor` is ignored.
 */
HSAKMT_STATUS hsaKmtGetNodeCacheProperties(HSAuint32 node, HSAuint32 processor, HSAuint32 count,
                                           HsaCacheProperties* caches);
/* Describes the links from a node to others. Fails if `count` is more than its `NumIOLinks`. */
HSAKMT_STATUS hsaKmtGetNodeIoLinkProperties(HSAuint32 node, HSAuint32 count,
                                            HsaIoLinkProperties* links);

/* Reads a GPU's clock together with the host's, so that its timestamps can be converted. */
HSAKMT_STATUS hsaKmtGetClockCounters(HSAuint32 node, HsaClockCounters* counters);
/* Gives the tables with which a GPU tiles images. */
HSAKMT_STATUS hsaKmtGetTileConfig(HSAuint32 node, HsaGpuTileConfig* config);
/*
 * Returns libdrm's handle for the GPU, which the library owns. From KFD 1.15 on, buffers that are
 * mapped through it are in the same GPU address space as the library's allocations.
 */
HSAKMT_STATUS hsaKmtGetAMDGPUDeviceHandle(HSAuint32 node, HsaAMDGPUDeviceHandle* handle);

/* ---- Allocating memory ---- */

/*
 * Allocates host memory on a CPU node, or with `NonPaged` VRAM on a GPU node. `size` is a multiple
 * of the page size in `flags`. The memory starts zeroed and mapped on no GPU: see
 * hsaKmtMapMemoryToGPU(). With `FixedAddress`, `*address` is an input too.
 */
HSAKMT_STATUS hsaKmtAllocMemory(HSAuint32 node, HSAuint64 size, HsaMemFlags flags, void** address);
/*
 * Like hsaKmtAllocMemory(). `alignment` is 0, or a power of two no smaller than the page size in
 * `flags`.
 */
HSAKMT_STATUS hsaKmtAllocMemoryAlign(HSAuint32 node, HSAuint64 size, HSAuint64 alignment,
                                     HsaMemFlags flags, void** address);
/* Frees the whole allocation, whatever `size` says. Unmap it first. */
HSAKMT_STATUS hsaKmtFreeMemory(void* address, HSAuint64 size);
/* Tells how many bytes of a GPU's VRAM the process can still allocate. */
HSAKMT_STATUS hsaKmtAvailableMemory(HSAuint32 node, HSAuint64* bytes);
/* Sets the cache policies of a gfx700. On other GPUs, each allocation's flags choose its policy. */
HSAKMT_STATUS hsaKmtSetMemoryPolicy(HSAuint32 node, HSAuint32 default_policy,
                                    HSAuint32 alternate_policy, void* alternate_address,
                                    HSAuint64 alternate_size);

/* ---- The program's own memory ---- */

/*
 * Prepares a range of the program's own memory for hsaKmtMapMemoryToGPU(), as coarse-grained
 * memory. A range that is registered twice must be deregistered twice.
 */
HSAKMT_STATUS hsaKmtRegisterMemory(void* address, HSAuint64 size);
/*
 * Like hsaKmtRegisterMemory(), but `flags` choose the coherence. They must have `HostAccess`, and
 * not `NonPaged`.
 */
HSAKMT_STATUS hsaKmtRegisterMemoryWithFlags(void* address, HSAuint64 size, HsaMemFlags flags);
/* Like hsaKmtRegisterMemory(), for these GPUs only. */
HSAKMT_STATUS hsaKmtRegisterMemoryToNodes(void* address, HSAuint64 size, HSAuint64 node_count,
                                          HSAuint32* nodes);
/* Undoes one registration, and unmaps the range with the last. Also releases an imported buffer. */
HSAKMT_STATUS hsaKmtDeregisterMemory(void* address);

/* ---- Mapping ---- */

/*
 * Lets GPUs access an allocation or a registered range: its registered nodes, or else every GPU
 * that can reach it. An allocation has the same address on each. For a registered range,
 * `*gpu_address` (optional) receives the address that GPUs must use.
 */
HSAKMT_STATUS hsaKmtMapMemoryToGPU(void* address, HSAuint64 size, HSAuint64* gpu_address);
/*
 * Like hsaKmtMapMemoryToGPU(), but leaves an allocation mapped on exactly these nodes. `flags` are
 * ignored.
 */
HSAKMT_STATUS hsaKmtMapMemoryToGPUNodes(void* address, HSAuint64 size, HSAuint64* gpu_address,
                                        HsaMemMapFlags flags, HSAuint64 node_count,
                                        HSAuint32* nodes);
/* Takes the memory from all GPUs. Fails while it is a queue's ring. Does nothing for NULL. */
HSAKMT_STATUS hsaKmtUnmapMemoryToGPU(void* address);

/*
 * Describes the allocation that contains `pointer`, which is a CPU or GPU address. If there is
 * none, returns HSAKMT_STATUS_ERROR with the type HSA_POINTER_UNKNOWN.
 */
HSAKMT_STATUS hsaKmtQueryPointerInfo(const void* pointer, HsaPointerInfo* info);
/*
 * Stores a value with the allocation that starts at `address`, for hsaKmtQueryPointerInfo() to
 * return.
 */
HSAKMT_STATUS hsaKmtSetMemoryUserData(const void* address, void* user_data);

/*
 * For AddressSanitizer: puts ordinary memory in place of one page of an allocation's CPU mapping.
 */
HSAKMT_STATUS hsaKmtReplaceAsanHeaderPage(void* page);
/* Undoes hsaKmtReplaceAsanHeaderPage(). */
HSAKMT_STATUS hsaKmtReturnAsanHeaderPage(void* page);

/* ---- Sharing memory ---- */

/*
 * Exports the buffer that contains the range as a dma-buf. The caller closes `*fd`. `*offset` is
 * the place of `address` in the buffer.
 */
HSAKMT_STATUS hsaKmtExportDMABufHandle(void* address, HSAuint64 size, int* fd, HSAuint64* offset);
/*
 * Imports the dma-buf `fd`, for mapping on these nodes. Without nodes, the result only identifies
 * the buffer and is no address. Release it with hsaKmtDeregisterMemory().
 */
HSAKMT_STATUS hsaKmtRegisterGraphicsHandleToNodes(HSAuint64 fd, HsaGraphicsResourceInfo* info,
                                                  HSAuint64 node_count, HSAuint32* nodes);

/*
 * Makes a handle with which another process can import an allocation. Needs an ioctl that AMD's
 * out-of-tree driver has and Linux's own lacks.
 */
HSAKMT_STATUS hsaKmtShareMemory(void* address, HSAuint64 size, HsaSharedMemoryHandle* handle);
/*
 * Imports a handle from hsaKmtShareMemory(), and needs the same driver. The memory is not yet
 * mapped. Release it with hsaKmtDeregisterMemory().
 */
HSAKMT_STATUS hsaKmtRegisterSharedHandle(const HsaSharedMemoryHandle* handle, void** address,
                                         HSAuint64* size);
/* Like hsaKmtRegisterSharedHandle(), for these GPUs only. */
HSAKMT_STATUS hsaKmtRegisterSharedHandleToNodes(const HsaSharedMemoryHandle* handle, void** address,
                                                HSAuint64* size, HSAuint64 node_count,
                                                HSAuint32* nodes);
/*
 * Copies ranges of another process's GPU memory to ranges of the caller's. `copied` is optional.
 * Needs an ioctl that only AMD's out-of-tree driver has had.
 */
HSAKMT_STATUS hsaKmtProcessVMRead(HSAuint32 pid, HsaMemoryRange* local, HSAuint64 local_count,
                                  HsaMemoryRange* remote, HSAuint64 remote_count,
                                  HSAuint64* copied);
/* Like hsaKmtProcessVMRead(), in the other direction. */
HSAKMT_STATUS hsaKmtProcessVMWrite(HSAuint32 pid, HsaMemoryRange* local, HSAuint64 local_count,
                                   HsaMemoryRange* remote, HSAuint64 remote_count,
                                   HSAuint64* copied);

/* Retired: returns HSAKMT_STATUS_NOT_IMPLEMENTED. */
HSAKMT_STATUS hsaKmtMapGraphicHandle(HSAuint32 node, HSAuint64 device, HSAuint64 resource,
                                     HSAuint64 offset, HSAuint64 size, HSAuint64* address);
/* The same as hsaKmtUnmapMemoryToGPU(). */
HSAKMT_STATUS hsaKmtUnmapGraphicHandle(HSAuint32 node, HSAuint64 address, HSAuint64 size);

/* ---- Shared virtual memory ---- */

/*
 * Says which GPUs may access a range of the program's own memory, and where its pages should be.
 * `address` and `size` must be multiples of the page size.
 */
HSAKMT_STATUS hsaKmtSVMSetAttr(void* address, HSAuint64 size, unsigned int count,
                               HSA_SVM_ATTRIBUTE* attributes);
/*
 * Fills in the values that hold for the whole range. To ask for a GPU's access, give its node as
 * the value, and the answer is the attribute's type.
 */
HSAKMT_STATUS hsaKmtSVMGetAttr(void* address, HSAuint64 size, unsigned int count,
                               HSA_SVM_ATTRIBUTE* attributes);
/*
 * Sets whether GPUs retry after a page fault. It can change only while the process has no queue.
 * Returns HSAKMT_STATUS_NOT_SUPPORTED if a GPU cannot have that mode.
 */
HSAKMT_STATUS hsaKmtSetXNACKMode(HSAint32 enable);
/* Gives 1 if GPUs retry after a page fault, and otherwise 0. */
HSAKMT_STATUS hsaKmtGetXNACKMode(HSAint32* enabled);

/* ---- Events ---- */

/*
 * Makes an event, on which threads can sleep. A wait resets it, unless `manual_reset` is true. A
 * GPU sets a signal event by writing its `EventId` to the address in `EventData.HWData2`, and then
 * raising an interrupt.
 */
HSAKMT_STATUS hsaKmtCreateEvent(HsaEventDescriptor* descriptor, bool manual_reset, bool signaled,
                                HsaEvent** event);
/* Destroys an event, and frees its structure. */
HSAKMT_STATUS hsaKmtDestroyEvent(HsaEvent* event);
/* Sets a signal or debug event, and wakes its waiters. The driver sets the other kinds. */
HSAKMT_STATUS hsaKmtSetEvent(HsaEvent* event);
/* Clears a signal or debug event. */
HSAKMT_STATUS hsaKmtResetEvent(HsaEvent* event);
/* Only checks its argument: KFD cannot read an event's state without consuming it. */
HSAKMT_STATUS hsaKmtQueryEventState(HsaEvent* event);

/*
 * Sleeps until the event is set, or returns HSAKMT_STATUS_WAIT_TIMEOUT. With
 * HSA_EVENTTIMEOUT_INFINITE there is no limit. An event that reports an error gets its details in
 * `EventData`.
 */
HSAKMT_STATUS hsaKmtWaitOnEvent(HsaEvent* event, HSAuint32 milliseconds);
/* Like hsaKmtWaitOnEvent(), until one of the events is set, or `all` of them. */
HSAKMT_STATUS hsaKmtWaitOnMultipleEvents(HsaEvent* events[], HSAuint32 count, bool all,
                                         HSAuint32 milliseconds);
/*
 * Like hsaKmtWaitOnEvent(), for an event with several waiters. An event's age grows each time that
 * it is set. One that has been set since `*age` counts as signaled, and `*age` receives the present
 * age.
 */
HSAKMT_STATUS hsaKmtWaitOnEvent_Ext(HsaEvent* event, HSAuint32 milliseconds, uint64_t* age);
/* Like hsaKmtWaitOnMultipleEvents(), with an age for each event as in hsaKmtWaitOnEvent_Ext(). */
HSAKMT_STATUS hsaKmtWaitOnMultipleEvents_Ext(HsaEvent* events[], HSAuint32 count, bool all,
                                             HSAuint32 milliseconds, uint64_t* ages);

/*
 * Opens a GPU's stream of events as text lines. Write a 64-bit mask to `*fd` to choose them. The
 * caller closes it.
 */
HSAKMT_STATUS hsaKmtOpenSMI(HSAuint32 node, int* fd);

/* ---- Queues ---- */

/*
 * Makes a queue on a GPU. `ring` is a whole allocation that is mapped there, and `ring_size` a
 * power of two. `percentage` is 100, or 0 to start suspended. `error_event` (optional) is set when
 * the queue hits an exception.
 *
 * `resource` receives the queue's id and doorbell. From gfx9 on, use its 64-bit members, which end
 * in `_aql`, for every type of queue. The doorbell and the pointers count bytes for SDMA, dwords
 * for PM4 and packets for AQL. To submit, store the write pointer and then the doorbell. An AQL
 * doorbell takes the index of the last packet, and the others take the write pointer.
 */
HSAKMT_STATUS hsaKmtCreateQueue(HSAuint32 node, HSA_QUEUE_TYPE type, HSAuint32 percentage,
                                HSA_QUEUE_PRIORITY priority, void* ring, HSAuint64 ring_size,
                                HsaEvent* error_event, HsaQueueResource* resource);
/*
 * Changes a queue's priority or ring. A percentage of 0 suspends the queue, and any other resumes
 * it. `event` is ignored.
 */
HSAKMT_STATUS hsaKmtUpdateQueue(HSA_QUEUEID queue, HSAuint32 percentage,
                                HSA_QUEUE_PRIORITY priority, void* ring, HSAuint64 ring_size,
                                HsaEvent* event);
/* Stops a queue without waiting for its packets. Its ring can then be unmapped. */
HSAKMT_STATUS hsaKmtDestroyQueue(HSA_QUEUEID queue);
/*
 * Chooses the compute units on which a queue runs, with one bit for each. `bits` is a multiple of
 * 32.
 */
HSAKMT_STATUS hsaKmtSetQueueCUMask(HSA_QUEUEID queue, HSAuint32 bits, HSAuint32* mask);
/* Describes the saved waves of a compute queue, which must be suspended. */
HSAKMT_STATUS hsaKmtGetQueueInfo(HSA_QUEUEID queue, HsaQueueInfo* info);
/*
 * Gives a queue the GPU's global wave sync, with which workgroups wait for each other. A `count` of
 * 0 returns it. Only one queue of a process can have it. `first` is optional.
 */
HSAKMT_STATUS hsaKmtAllocQueueGWS(HSA_QUEUEID queue, HSAuint32 count, HSAuint32* first);
/*
 * Sets the code that waves run after a trap, and the address of its data, for all of the process's
 * queues on the node. The sizes are ignored.
 */
HSAKMT_STATUS hsaKmtSetTrapHandler(HSAuint32 node, void* handler, HSAuint64 handler_size,
                                   void* buffer, HSAuint64 buffer_size);
/* AMD's headers declare this function, but its library does not define it, and nor does ours. */
HSAKMT_STATUS hsaKmtReportQueue(HSA_QUEUEID queue, HsaQueueReport* report);

/* ---- Debugging ---- */

/* Announces a runtime. From then on, queue errors arrive through each queue's error event. */
HSAKMT_STATUS hsaKmtRuntimeEnable(void* r_debug, bool setup_ttmp);
/* Undoes hsaKmtRuntimeEnable(). */
HSAKMT_STATUS hsaKmtRuntimeDisable(void);
/* Gives the mask of capabilities with which the driver answered hsaKmtRuntimeEnable(). */
HSAKMT_STATUS hsaKmtGetRuntimeCapabilities(HSAuint32* mask);
/* Returns HSAKMT_STATUS_NOT_SUPPORTED unless the driver and every GPU can be debugged. */
HSAKMT_STATUS hsaKmtCheckRuntimeDebugSupport(void);

/*
 * Makes the process its own debugger, for a core dump. Gives the driver's record of the runtime,
 * which the caller releases with free().
 */
HSAKMT_STATUS hsaKmtDbgEnable(void** runtime_info, HSAuint32* size);
/* After hsaKmtDbgEnable(), gives the driver's record of each GPU. Release them with free(). */
HSAKMT_STATUS hsaKmtDbgGetDeviceData(void** entries, HSAuint32* count, HSAuint32* entry_size);
/*
 * After hsaKmtDbgEnable(), gives the driver's record of each queue, and can suspend them all first.
 * Release the records with free().
 */
HSAKMT_STATUS hsaKmtDbgGetQueueData(void** entries, HSAuint32* count, HSAuint32* entry_size,
                                    bool suspend);
/* Undoes hsaKmtDbgEnable(). */
HSAKMT_STATUS hsaKmtDbgDisable(void);

struct kfd_ioctl_dbg_trap_args;
/*
 * Makes the DBG_TRAP ioctl. For a suspend or a resume, `queues` (optional) lists the queues, and
 * the library first writes the driver's ids for them into the operation's array.
 */
HSAKMT_STATUS hsaKmtDebugTrapIoctl(struct kfd_ioctl_dbg_trap_args* args, HSA_QUEUEID* queues,
                                   HSAuint64* result);

/*
 * Gives the version of the older debugger interface of AMD's out-of-tree driver. Returns
 * HSAKMT_STATUS_ERROR on other drivers.
 */
HSAKMT_STATUS hsaKmtGetKernelDebugTrapVersionInfo(HSAuint32* major, HSAuint32* minor);
/*
 * Claims a GPU for a debugger interface that Linux has removed. Returns HSAKMT_STATUS_ERROR on a
 * driver without it.
 */
HSAKMT_STATUS hsaKmtDbgRegister(HSAuint32 node);
/* Undoes hsaKmtDbgRegister(). */
HSAKMT_STATUS hsaKmtDbgUnregister(HSAuint32 node);
/* After hsaKmtDbgRegister(), halts, resumes or ends waves. */
HSAKMT_STATUS hsaKmtDbgWavefrontControl(HSAuint32 node, HSA_DBG_WAVEOP operation,
                                        HSA_DBG_WAVEMODE mode, HSAuint32 trap_id,
                                        HsaDbgWaveMessage* message);
/*
 * After hsaKmtDbgRegister(), sets watch points. A single mask of 0 means that there are no masks,
 * and `events` is optional.
 */
HSAKMT_STATUS hsaKmtDbgAddressWatch(HSAuint32 node, HSAuint32 count, HSA_DBG_WATCH_MODE modes[],
                                    void* addresses[], HSAuint64 masks[], HsaEvent* events[]);

/* ---- Profiling ---- */

/* Lists a GPU's performance counters, by block. The library owns `*properties`. */
HSAKMT_STATUS hsaKmtPmcGetCounterProperties(HSAuint32 node, HsaCounterProperties** properties);
/*
 * Makes a trace, which reads privileged counters. `root` receives its id, and the size of buffer
 * that it needs.
 */
HSAKMT_STATUS hsaKmtPmcRegisterTrace(HSAuint32 node, HSAuint32 count, HsaCounter* counters,
                                     HsaPmcTraceRoot* root);
/*
 * Claims the counters of a trace, before it is started. Returns HSAKMT_STATUS_UNAVAILABLE for any
 * but the IOMMU's. `node` is ignored.
 */
HSAKMT_STATUS hsaKmtPmcAcquireTraceAccess(HSAuint32 node, HSATraceId trace);
/* Starts counting, and names the buffer for the results. */
HSAKMT_STATUS hsaKmtPmcStartTrace(HSATraceId trace, void* buffer, HSAuint64 size);
/* Writes the present counts to the trace's buffer. */
HSAKMT_STATUS hsaKmtPmcQueryTrace(HSATraceId trace);
/* Stops counting. */
HSAKMT_STATUS hsaKmtPmcStopTrace(HSATraceId trace);
/* Undoes hsaKmtPmcAcquireTraceAccess(). */
HSAKMT_STATUS hsaKmtPmcReleaseTraceAccess(HSAuint32 node, HSATraceId trace);
/* Destroys a trace. */
HSAKMT_STATUS hsaKmtPmcUnregisterTrace(HSAuint32 node, HSATraceId trace);

/* Claims a GPU's streaming counters (SPM). Needs an ioctl of AMD's out-of-tree driver. */
HSAKMT_STATUS hsaKmtSPMAcquire(HSAuint32 node);
/*
 * Gives the streaming counters their next buffer. Waits up to `*milliseconds` for the previous one
 * to fill, and reports on that one.
 */
HSAKMT_STATUS hsaKmtSPMSetDestBuffer(HSAuint32 node, HSAuint32 size, HSAuint32* milliseconds,
                                     HSAuint32* copied, void* buffer, bool* data_lost);
/* Undoes hsaKmtSPMAcquire(). */
HSAKMT_STATUS hsaKmtSPMRelease(HSAuint32 node);

/* Returns HSAKMT_STATUS_NOT_SUPPORTED unless the driver can sample program counters. */
HSAKMT_STATUS hsaKmtPcSamplingSupport(void);
/*
 * Lists a GPU's methods of sampling. `info` is an array of `count` `HsaPcSamplingInfo`, and
 * `*needed` receives how many there are.
 */
HSAKMT_STATUS hsaKmtPcSamplingQueryCapabilities(HSAuint32 node, void* info, HSAuint32 count,
                                                HSAuint32* needed);
/* Sets up sampling with the method and interval in `info`. */
HSAKMT_STATUS hsaKmtPcSamplingCreate(HSAuint32 node, HsaPcSamplingInfo* info,
                                     HsaPcSamplingTraceId* trace);
/* Starts sampling. */
HSAKMT_STATUS hsaKmtPcSamplingStart(HSAuint32 node, HsaPcSamplingTraceId trace);
/* Stops sampling. */
HSAKMT_STATUS hsaKmtPcSamplingStop(HSAuint32 node, HsaPcSamplingTraceId trace);
/* Undoes hsaKmtPcSamplingCreate(). */
HSAKMT_STATUS hsaKmtPcSamplingDestroy(HSAuint32 node, HsaPcSamplingTraceId trace);

/* ---- From ROCm 6.3 on, and not in libhsakmt.so.1 ---- */

#if HSAKMT_ROCM_RELEASE >= 603
/*
 * Like hsaKmtCreateQueue(), and also makes queues of the type HSA_QUEUE_SDMA_BY_ENG_ID, which need
 * KFD 1.17. Only that type uses `sdma_engine`. The engines for XGMI are numbered after the others.
 */
HSAKMT_STATUS hsaKmtCreateQueueExt(HSAuint32 node, HSA_QUEUE_TYPE type, HSAuint32 percentage,
                                   HSA_QUEUE_PRIORITY priority, HSAuint32 sdma_engine, void* ring,
                                   HSAuint64 ring_size, HsaEvent* error_event,
                                   HsaQueueResource* resource);
/* Like hsaKmtRegisterGraphicsHandleToNodes(), but `flags` can ask for addresses without nodes. */
HSAKMT_STATUS hsaKmtRegisterGraphicsHandleToNodesExt(HSAuint64 fd, HsaGraphicsResourceInfo* info,
                                                     HSAuint64 node_count, HSAuint32* nodes,
                                                     HSA_REGISTER_MEM_FLAGS flags);
/* Whether a simulator has replaced the driver. This library has none, so it answers false. */
HSAKMT_STATUS hsaKmtModelEnabled(bool* enabled);
/*
 * Tells the GPU of the packets before a queue's write pointer, by a store to its doorbell. Returns
 * HSAKMT_STATUS_NOT_SUPPORTED before gfx9, whose doorbells have 32 bits.
 */
HSAKMT_STATUS hsaKmtQueueRingDoorbell(HSA_QUEUEID queue);
/*
 * Would copy between VRAM and a file, with an ioctl that Linux's own driver lacks. Returns
 * HSAKMT_STATUS_NOT_SUPPORTED, and writes no result.
 */
HSAKMT_STATUS hsaKmtAisReadWriteFile(void* address, HSAuint64 size, HSAint32 fd, HSAint64 offset,
                                     HsaAisFlags direction, HSAuint64* copied, HSAint32* error);
#endif

#ifdef __cplusplus
}
#endif

#endif /* KFDKIT_HSAKMT_H */
