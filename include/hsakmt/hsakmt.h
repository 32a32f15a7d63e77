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

/* Opens are counted. All but the first return HSAKMT_STATUS_KERNEL_ALREADY_OPENED. */
HSAKMT_STATUS hsaKmtOpenKFD(void);
HSAKMT_STATUS hsaKmtCloseKFD(void);
HSAKMT_STATUS hsaKmtGetVersion(HsaVersionInfo* version);

/* ---- Topology ---- */

/* Takes a snapshot unless one is held. One release drops it, however often it was acquired. */
HSAKMT_STATUS hsaKmtAcquireSystemProperties(HsaSystemProperties* system);
HSAKMT_STATUS hsaKmtReleaseSystemProperties(void);
HSAKMT_STATUS hsaKmtGetNodeProperties(HSAuint32 node, HsaNodeProperties* properties);
/* If `count` is more than the node has, the remaining elements of `banks` are zeroed. */
HSAKMT_STATUS hsaKmtGetNodeMemoryProperties(HSAuint32 node, HSAuint32 count,
                                            HsaMemoryProperties* banks);
/* The next two fail if `count` is more than the node has. `processor` is ignored. */
HSAKMT_STATUS hsaKmtGetNodeCacheProperties(HSAuint32 node, HSAuint32 processor, HSAuint32 count,
                                           HsaCacheProperties* caches);
HSAKMT_STATUS hsaKmtGetNodeIoLinkProperties(HSAuint32 node, HSAuint32 count,
                                            HsaIoLinkProperties* links);

HSAKMT_STATUS hsaKmtGetClockCounters(HSAuint32 node, HsaClockCounters* counters);
HSAKMT_STATUS hsaKmtGetTileConfig(HSAuint32 node, HsaGpuTileConfig* config);
/*
 * Returns libdrm's handle for the GPU, which the library owns. From KFD 1.15 on, buffers that are
 * mapped through it are in the same GPU address space as the library's allocations.
 */
HSAKMT_STATUS hsaKmtGetAMDGPUDeviceHandle(HSAuint32 node, HsaAMDGPUDeviceHandle* handle);

/* ---- Allocating memory ---- */

/* Memory starts zeroed and mapped on no GPU. With FixedAddress, *address is an input too. */
HSAKMT_STATUS hsaKmtAllocMemory(HSAuint32 node, HSAuint64 size, HsaMemFlags flags, void** address);
/* `alignment` is 0, or a power of two no smaller than the page size in `flags`. */
HSAKMT_STATUS hsaKmtAllocMemoryAlign(HSAuint32 node, HSAuint64 size, HSAuint64 alignment,
                                     HsaMemFlags flags, void** address);
/* Frees the whole allocation, whatever `size` says. Unmap it first. */
HSAKMT_STATUS hsaKmtFreeMemory(void* address, HSAuint64 size);
HSAKMT_STATUS hsaKmtAvailableMemory(HSAuint32 node, HSAuint64* bytes);
/* Sets the cache policies of a gfx700. On other GPUs, each allocation's flags choose its policy. */
HSAKMT_STATUS hsaKmtSetMemoryPolicy(HSAuint32 node, HSAuint32 default_policy,
                                    HSAuint32 alternate_policy, void* alternate_address,
                                    HSAuint64 alternate_size);

/* ---- The program's own memory ---- */

/* Prepares a range for mapping. A range that is registered twice must be deregistered twice. */
HSAKMT_STATUS hsaKmtRegisterMemory(void* address, HSAuint64 size);
HSAKMT_STATUS hsaKmtRegisterMemoryWithFlags(void* address, HSAuint64 size, HsaMemFlags flags);
HSAKMT_STATUS hsaKmtRegisterMemoryToNodes(void* address, HSAuint64 size, HSAuint64 node_count,
                                          HSAuint32* nodes);
/* Also releases an imported buffer. */
HSAKMT_STATUS hsaKmtDeregisterMemory(void* address);

/* ---- Mapping ---- */

/*
 * Maps on the registered nodes, or else on every GPU that can reach the memory. For a registered
 * range, *gpu_address (optional) receives the address that GPUs must use.
 */
HSAKMT_STATUS hsaKmtMapMemoryToGPU(void* address, HSAuint64 size, HSAuint64* gpu_address);
/* Leaves an allocation mapped on exactly these nodes. */
HSAKMT_STATUS hsaKmtMapMemoryToGPUNodes(void* address, HSAuint64 size, HSAuint64* gpu_address,
                                        HsaMemMapFlags flags, HSAuint64 node_count,
                                        HSAuint32* nodes);
HSAKMT_STATUS hsaKmtUnmapMemoryToGPU(void* address);

/* `pointer` may be a CPU or GPU address anywhere inside the allocation. */
HSAKMT_STATUS hsaKmtQueryPointerInfo(const void* pointer, HsaPointerInfo* info);
HSAKMT_STATUS hsaKmtSetMemoryUserData(const void* address, void* user_data);

/* For AddressSanitizer: put ordinary memory in place of one page's CPU mapping, and undo that. */
HSAKMT_STATUS hsaKmtReplaceAsanHeaderPage(void* page);
HSAKMT_STATUS hsaKmtReturnAsanHeaderPage(void* page);

/* ---- Sharing memory ---- */

/* The caller closes *fd. *offset is the place of `address` in the exported buffer. */
HSAKMT_STATUS hsaKmtExportDMABufHandle(void* address, HSAuint64 size, int* fd, HSAuint64* offset);
/* Imports a dma-buf. Without nodes, the result only identifies the buffer and is no address. */
HSAKMT_STATUS hsaKmtRegisterGraphicsHandleToNodes(HSAuint64 fd, HsaGraphicsResourceInfo* info,
                                                  HSAuint64 node_count, HSAuint32* nodes);

/* The next five need ioctls that AMD's out-of-tree driver has and Linux's own lacks. */
HSAKMT_STATUS hsaKmtShareMemory(void* address, HSAuint64 size, HsaSharedMemoryHandle* handle);
HSAKMT_STATUS hsaKmtRegisterSharedHandle(const HsaSharedMemoryHandle* handle, void** address,
                                         HSAuint64* size);
HSAKMT_STATUS hsaKmtRegisterSharedHandleToNodes(const HsaSharedMemoryHandle* handle, void** address,
                                                HSAuint64* size, HSAuint64 node_count,
                                                HSAuint32* nodes);
HSAKMT_STATUS hsaKmtProcessVMRead(HSAuint32 pid, HsaMemoryRange* local, HSAuint64 local_count,
                                  HsaMemoryRange* remote, HSAuint64 remote_count,
                                  HSAuint64* copied);
HSAKMT_STATUS hsaKmtProcessVMWrite(HSAuint32 pid, HsaMemoryRange* local, HSAuint64 local_count,
                                   HsaMemoryRange* remote, HSAuint64 remote_count,
                                   HSAuint64* copied);

/* Retired: returns HSAKMT_STATUS_NOT_IMPLEMENTED. */
HSAKMT_STATUS hsaKmtMapGraphicHandle(HSAuint32 node, HSAuint64 device, HSAuint64 resource,
                                     HSAuint64 offset, HSAuint64 size, HSAuint64* address);
/* The same as hsaKmtUnmapMemoryToGPU(). */
HSAKMT_STATUS hsaKmtUnmapGraphicHandle(HSAuint32 node, HSAuint64 address, HSAuint64 size);

/* ---- Shared virtual memory ---- */

/* `address` and `size` must be multiples of the page size. */
HSAKMT_STATUS hsaKmtSVMSetAttr(void* address, HSAuint64 size, unsigned int count,
                               HSA_SVM_ATTRIBUTE* attributes);
HSAKMT_STATUS hsaKmtSVMGetAttr(void* address, HSAuint64 size, unsigned int count,
                               HSA_SVM_ATTRIBUTE* attributes);
/* Whether GPUs retry after a page fault. It can change only while the process has no queue. */
HSAKMT_STATUS hsaKmtSetXNACKMode(HSAint32 enable);
HSAKMT_STATUS hsaKmtGetXNACKMode(HSAint32* enabled);

/* ---- Events ---- */

HSAKMT_STATUS hsaKmtCreateEvent(HsaEventDescriptor* descriptor, bool manual_reset, bool signaled,
                                HsaEvent** event);
HSAKMT_STATUS hsaKmtDestroyEvent(HsaEvent* event);
/* Only signal and debug events can be set and reset. The driver sets the other kinds. */
HSAKMT_STATUS hsaKmtSetEvent(HsaEvent* event);
HSAKMT_STATUS hsaKmtResetEvent(HsaEvent* event);
/* Only checks its argument: KFD cannot read an event's state without consuming it. */
HSAKMT_STATUS hsaKmtQueryEventState(HsaEvent* event);

HSAKMT_STATUS hsaKmtWaitOnEvent(HsaEvent* event, HSAuint32 milliseconds);
HSAKMT_STATUS hsaKmtWaitOnMultipleEvents(HsaEvent* events[], HSAuint32 count, bool all,
                                         HSAuint32 milliseconds);
/*
 * An event's age grows each time that it is set. These two take and return an age for each event,
 * and an event that has been set since the given age counts as signaled.
 */
HSAKMT_STATUS hsaKmtWaitOnEvent_Ext(HsaEvent* event, HSAuint32 milliseconds, uint64_t* age);
HSAKMT_STATUS hsaKmtWaitOnMultipleEvents_Ext(HsaEvent* events[], HSAuint32 count, bool all,
                                             HSAuint32 milliseconds, uint64_t* ages);

/* Opens a GPU's stream of events as text lines. Write a 64-bit mask to *fd to choose them. */
HSAKMT_STATUS hsaKmtOpenSMI(HSAuint32 node, int* fd);

/* ---- Queues ---- */

/* `ring` is mapped on the GPU. `error_event` (optional) is set when the queue hits an exception. */
HSAKMT_STATUS hsaKmtCreateQueue(HSAuint32 node, HSA_QUEUE_TYPE type, HSAuint32 percentage,
                                HSA_QUEUE_PRIORITY priority, void* ring, HSAuint64 ring_size,
                                HsaEvent* error_event, HsaQueueResource* resource);
/* A percentage of 0 suspends the queue. `event` is ignored. */
HSAKMT_STATUS hsaKmtUpdateQueue(HSA_QUEUEID queue, HSAuint32 percentage,
                                HSA_QUEUE_PRIORITY priority, void* ring, HSAuint64 ring_size,
                                HsaEvent* event);
HSAKMT_STATUS hsaKmtDestroyQueue(HSA_QUEUEID queue);
/* `bits` is a multiple of 32. */
HSAKMT_STATUS hsaKmtSetQueueCUMask(HSA_QUEUEID queue, HSAuint32 bits, HSAuint32* mask);
/* Describes the saved waves of a compute queue, which must be suspended. */
HSAKMT_STATUS hsaKmtGetQueueInfo(HSA_QUEUEID queue, HsaQueueInfo* info);
HSAKMT_STATUS hsaKmtAllocQueueGWS(HSA_QUEUEID queue, HSAuint32 count, HSAuint32* first);
/* Applies to all of the process's queues on the node. The sizes are ignored. */
HSAKMT_STATUS hsaKmtSetTrapHandler(HSAuint32 node, void* handler, HSAuint64 handler_size,
                                   void* buffer, HSAuint64 buffer_size);
/* AMD's headers declare this function, but its library does not define it, and nor does ours. */
HSAKMT_STATUS hsaKmtReportQueue(HSA_QUEUEID queue, HsaQueueReport* report);

/* ---- Debugging ---- */

/* Announces a runtime. From then on, queue errors arrive through each queue's error event. */
HSAKMT_STATUS hsaKmtRuntimeEnable(void* r_debug, bool setup_ttmp);
HSAKMT_STATUS hsaKmtRuntimeDisable(void);
HSAKMT_STATUS hsaKmtGetRuntimeCapabilities(HSAuint32* mask);
HSAKMT_STATUS hsaKmtCheckRuntimeDebugSupport(void);

/* A process debugs itself with these, for a core dump. Release each result with free(). */
HSAKMT_STATUS hsaKmtDbgEnable(void** runtime_info, HSAuint32* size);
HSAKMT_STATUS hsaKmtDbgGetDeviceData(void** entries, HSAuint32* count, HSAuint32* entry_size);
HSAKMT_STATUS hsaKmtDbgGetQueueData(void** entries, HSAuint32* count, HSAuint32* entry_size,
                                    bool suspend);
HSAKMT_STATUS hsaKmtDbgDisable(void);

/*
 * Makes the DBG_TRAP ioctl. For a suspend or a resume, `queues` (optional) lists the queues, and
 * the library first writes the driver's ids for them into the operation's array.
 */
struct kfd_ioctl_dbg_trap_args;
HSAKMT_STATUS hsaKmtDebugTrapIoctl(struct kfd_ioctl_dbg_trap_args* args, HSA_QUEUEID* queues,
                                   HSAuint64* result);

/* Older debugger interfaces. On a driver that lacks them, they return HSAKMT_STATUS_ERROR. */
HSAKMT_STATUS hsaKmtGetKernelDebugTrapVersionInfo(HSAuint32* major, HSAuint32* minor);
HSAKMT_STATUS hsaKmtDbgRegister(HSAuint32 node);
HSAKMT_STATUS hsaKmtDbgUnregister(HSAuint32 node);
HSAKMT_STATUS hsaKmtDbgWavefrontControl(HSAuint32 node, HSA_DBG_WAVEOP operation,
                                        HSA_DBG_WAVEMODE mode, HSAuint32 trap_id,
                                        HsaDbgWaveMessage* message);
HSAKMT_STATUS hsaKmtDbgAddressWatch(HSAuint32 node, HSAuint32 count, HSA_DBG_WATCH_MODE modes[],
                                    void* addresses[], HSAuint64 masks[], HsaEvent* events[]);

/* ---- Profiling ---- */

/* The library owns *properties. */
HSAKMT_STATUS hsaKmtPmcGetCounterProperties(HSAuint32 node, HsaCounterProperties** properties);
/* A trace reads privileged counters: register, acquire, start, query, stop, release, unregister. */
HSAKMT_STATUS hsaKmtPmcRegisterTrace(HSAuint32 node, HSAuint32 count, HsaCounter* counters,
                                     HsaPmcTraceRoot* root);
HSAKMT_STATUS hsaKmtPmcAcquireTraceAccess(HSAuint32 node, HSATraceId trace);
HSAKMT_STATUS hsaKmtPmcStartTrace(HSATraceId trace, void* buffer, HSAuint64 size);
HSAKMT_STATUS hsaKmtPmcQueryTrace(HSATraceId trace);
HSAKMT_STATUS hsaKmtPmcStopTrace(HSATraceId trace);
HSAKMT_STATUS hsaKmtPmcReleaseTraceAccess(HSAuint32 node, HSATraceId trace);
HSAKMT_STATUS hsaKmtPmcUnregisterTrace(HSAuint32 node, HSATraceId trace);

/* Streaming counters. Setting a buffer waits for the previous one to fill, and reports on that. */
HSAKMT_STATUS hsaKmtSPMAcquire(HSAuint32 node);
HSAKMT_STATUS hsaKmtSPMSetDestBuffer(HSAuint32 node, HSAuint32 size, HSAuint32* milliseconds,
                                     HSAuint32* copied, void* buffer, bool* data_lost);
HSAKMT_STATUS hsaKmtSPMRelease(HSAuint32 node);

/* Program-counter sampling. `info` is an array of `count` HsaPcSamplingInfo. */
HSAKMT_STATUS hsaKmtPcSamplingSupport(void);
HSAKMT_STATUS hsaKmtPcSamplingQueryCapabilities(HSAuint32 node, void* info, HSAuint32 count,
                                                HSAuint32* needed);
HSAKMT_STATUS hsaKmtPcSamplingCreate(HSAuint32 node, HsaPcSamplingInfo* info,
                                     HsaPcSamplingTraceId* trace);
HSAKMT_STATUS hsaKmtPcSamplingStart(HSAuint32 node, HsaPcSamplingTraceId trace);
HSAKMT_STATUS hsaKmtPcSamplingStop(HSAuint32 node, HsaPcSamplingTraceId trace);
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
