// SPDX-License-Identifier: MIT
// The exported functions that are the same for every ROCm release, in the order of hsakmt.h. Each
// one passes the process's context to a body in api/, and turns an exception from the body into a
// status. The three that differ are in layouts.cpp and in each library's layer: rocm5.cpp or dtif/.
//
// A body checks its arguments in the same order as AMD's library, so that a call with several
// mistakes gets the same status from both. What a call does while the driver is closed, when there
// is no context for a body, is decided here and also follows AMD's library: the status depends on
// the function and sometimes on an argument, and a few functions still fill in a result.
//
// Calls that runtimes make all the time are marked `flatten`, which compiles all that they call
// into one function. Their rare or long parts are marked `noinline` to keep them out of it.
#include <hsakmt/hsakmt.h>

#include "libhsakmt/abi/call.h"
#include "libhsakmt/api/counters.h"
#include "libhsakmt/api/debugger.h"
#include "libhsakmt/api/debugger_out_of_tree.h"
#include "libhsakmt/api/debugger_removed.h"
#include "libhsakmt/api/events.h"
#include "libhsakmt/api/memory.h"
#include "libhsakmt/api/pc_sampling.h"
#include "libhsakmt/api/queues.h"
#include "libhsakmt/api/runtime.h"
#include "libhsakmt/api/sharing.h"
#include "libhsakmt/api/svm.h"
#include "libhsakmt/api/topology.h"

using namespace hsakmt;

// ---- The driver ----

HSAKMT_STATUS hsaKmtOpenKFD() {
  return status_of([] {
    return Process::instance().open() ? HSAKMT_STATUS_SUCCESS : HSAKMT_STATUS_KERNEL_ALREADY_OPENED;
  });
}

HSAKMT_STATUS hsaKmtCloseKFD() {
  return status_of([] { Process::instance().close(); });
}

HSAKMT_STATUS hsaKmtGetVersion(HsaVersionInfo* version) {
  return Call().run<api::get_version>(version);
}

// ---- Topology ----

HSAKMT_STATUS hsaKmtAcquireSystemProperties(HsaSystemProperties* system) {
  return Call().run<api::acquire_system_properties>(system);
}

HSAKMT_STATUS hsaKmtReleaseSystemProperties() {
  return status_of([] { Process::instance().release_snapshot(); });
}

HSAKMT_STATUS hsaKmtGetNodeMemoryProperties(HSAuint32 node, HSAuint32 count,
                                            HsaMemoryProperties* banks) {
  return Call(banks ? kNotOpened : kInvalidParameter).run<api::get_node_banks>(node, count, banks);
}

HSAKMT_STATUS hsaKmtGetNodeCacheProperties(HSAuint32 node, HSAuint32 /*processor*/, HSAuint32 count,
                                           HsaCacheProperties* caches) {
  return Call(caches ? kNotOpened : kInvalidParameter)
      .run<api::get_node_caches>(node, count, caches);
}

HSAKMT_STATUS hsaKmtGetTileConfig(HSAuint32 node, HsaGpuTileConfig* config) {
  return Call(kInvalidNode).run<api::get_tile_config>(node, config);
}

HSAKMT_STATUS hsaKmtGetAMDGPUDeviceHandle(HSAuint32 node, HsaAMDGPUDeviceHandle* handle) {
  return Call().run<api::get_amdgpu_device>(node, handle);
}

// ---- Allocating memory ----

HSAKMT_STATUS hsaKmtAllocMemory(HSAuint32 node, HSAuint64 size, HsaMemFlags flags, void** address) {
  return Call().run<api::allocate_memory>(node, size, 0, flags, address);
}

HSAKMT_STATUS hsaKmtAllocMemoryAlign(HSAuint32 node, HSAuint64 size, HSAuint64 alignment,
                                     HsaMemFlags flags, void** address) {
  return Call().run<api::allocate_memory>(node, size, alignment, flags, address);
}

HSAKMT_STATUS hsaKmtFreeMemory(void* address, HSAuint64 /*size*/) {
  return Call().run<api::free_memory>(address);
}

HSAKMT_STATUS hsaKmtAvailableMemory(HSAuint32 node, HSAuint64* bytes) {
  return Call().run<api::get_available_memory>(node, bytes);
}

HSAKMT_STATUS hsaKmtSetMemoryPolicy(HSAuint32 node, HSAuint32 default_policy,
                                    HSAuint32 alternate_policy, void* alternate_address,
                                    HSAuint64 alternate_size) {
  return Call().run<api::set_memory_policy>(node, default_policy, alternate_policy,
                                            alternate_address, alternate_size);
}

// ---- The program's own memory ----

[[gnu::flatten]] HSAKMT_STATUS hsaKmtRegisterMemory(void* address, HSAuint64 size) {
  return Call().run<api::register_memory>(address, size);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtRegisterMemoryWithFlags(void* address, HSAuint64 size,
                                                             HsaMemFlags flags) {
  return Call().run<api::register_memory_with_flags>(address, size, flags);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtRegisterMemoryToNodes(void* address, HSAuint64 size,
                                                           HSAuint64 node_count, HSAuint32* nodes) {
  return Call().run<api::register_memory_to_nodes>(address, size, node_count, nodes);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtDeregisterMemory(void* address) {
  return Call().run<api::deregister_memory>(address);
}

// ---- Mapping ----

[[gnu::flatten]] HSAKMT_STATUS hsaKmtMapMemoryToGPU(void* address, HSAuint64 size,
                                                    HSAuint64* gpu_address) {
  return Call().run<api::map_memory>(address, size, gpu_address);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtMapMemoryToGPUNodes(void* address, HSAuint64 size,
                                                         HSAuint64* gpu_address,
                                                         HsaMemMapFlags /*flags*/,
                                                         HSAuint64 node_count, HSAuint32* nodes) {
  const HSAKMT_STATUS if_closed = !address ? kError : node_count ? kNotOpened : kInvalidParameter;
  return Call(if_closed).run<api::map_memory_on_nodes>(address, size, gpu_address, node_count,
                                                       nodes);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtUnmapMemoryToGPU(void* address) {
  return Call().run<api::unmap_memory>(address);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtQueryPointerInfo(const void* pointer, HsaPointerInfo* info) {
  if (info)
    info->Type = HSA_POINTER_UNKNOWN;
  return Call(info ? kError : kInvalidParameter).run<api::query_pointer>(pointer, info);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtSetMemoryUserData(const void* address, void* user_data) {
  return Call(kError).run<api::set_user_data>(address, user_data);
}

HSAKMT_STATUS hsaKmtReplaceAsanHeaderPage(void* page) {
  return Call().run<api::replace_asan_header_page>(page);
}

HSAKMT_STATUS hsaKmtReturnAsanHeaderPage(void* page) {
  return Call().run<api::return_asan_header_page>(page);
}

// ---- Sharing memory ----

HSAKMT_STATUS hsaKmtExportDMABufHandle(void* address, HSAuint64 size, int* fd, HSAuint64* offset) {
  return Call().run<api::export_dmabuf>(address, size, fd, offset);
}

HSAKMT_STATUS hsaKmtRegisterGraphicsHandleToNodes(HSAuint64 fd, HsaGraphicsResourceInfo* info,
                                                  HSAuint64 node_count, HSAuint32* nodes) {
  return Call().run<api::import_dmabuf>(fd, info, node_count, nodes, HSA_REGISTER_MEM_FLAGS{});
}

HSAKMT_STATUS hsaKmtShareMemory(void* address, HSAuint64 size, HsaSharedMemoryHandle* handle) {
  return Call().run<api::export_ipc>(address, size, handle);
}

HSAKMT_STATUS hsaKmtRegisterSharedHandle(const HsaSharedMemoryHandle* handle, void** address,
                                         HSAuint64* size) {
  return Call().run<api::import_ipc>(handle, address, size, 0, nullptr);
}

HSAKMT_STATUS hsaKmtRegisterSharedHandleToNodes(const HsaSharedMemoryHandle* handle, void** address,
                                                HSAuint64* size, HSAuint64 node_count,
                                                HSAuint32* nodes) {
  return Call().run<api::import_ipc>(handle, address, size, node_count, nodes);
}

HSAKMT_STATUS hsaKmtProcessVMRead(HSAuint32 pid, HsaMemoryRange* local, HSAuint64 local_count,
                                  HsaMemoryRange* remote, HSAuint64 remote_count,
                                  HSAuint64* copied) {
  if (copied)
    *copied = 0;
  return Call(kError).run<api::read_other_process>(pid, local, local_count, remote, remote_count,
                                                   copied);
}

HSAKMT_STATUS hsaKmtProcessVMWrite(HSAuint32 pid, HsaMemoryRange* local, HSAuint64 local_count,
                                   HsaMemoryRange* remote, HSAuint64 remote_count,
                                   HSAuint64* copied) {
  if (copied)
    *copied = 0;
  return Call(kError).run<api::write_other_process>(pid, local, local_count, remote, remote_count,
                                                    copied);
}

HSAKMT_STATUS hsaKmtMapGraphicHandle(HSAuint32, HSAuint64, HSAuint64, HSAuint64, HSAuint64,
                                     HSAuint64*) {
  return status_of([] {
    fail(HSAKMT_STATUS_NOT_IMPLEMENTED, "retired: use hsaKmtRegisterGraphicsHandleToNodes()");
  });
}

HSAKMT_STATUS hsaKmtUnmapGraphicHandle(HSAuint32 /*node*/, HSAuint64 address, HSAuint64 /*size*/) {
  return Call().run<api::unmap_memory>(pointer_to(address));
}

// ---- Shared virtual memory ----

HSAKMT_STATUS hsaKmtSVMSetAttr(void* address, HSAuint64 size, unsigned int count,
                               HSA_SVM_ATTRIBUTE* attributes) {
  return Call().run<api::set_svm_attributes>(address, size, count, attributes);
}

HSAKMT_STATUS hsaKmtSVMGetAttr(void* address, HSAuint64 size, unsigned int count,
                               HSA_SVM_ATTRIBUTE* attributes) {
  return Call().run<api::get_svm_attributes>(address, size, count, attributes);
}

HSAKMT_STATUS hsaKmtSetXNACKMode(HSAint32 enable) {
  return Call().run<api::set_xnack_mode>(enable);
}

HSAKMT_STATUS hsaKmtGetXNACKMode(HSAint32* enabled) {
  if (enabled)
    *enabled = -1;
  return Call(enabled ? kNotOpened : kInvalidParameter).run<api::get_xnack_mode>(enabled);
}

// ---- Events ----

[[gnu::flatten]] HSAKMT_STATUS hsaKmtCreateEvent(HsaEventDescriptor* descriptor, bool manual_reset,
                                                 bool signaled, HsaEvent** event) {
  return Call().run<api::create_event>(descriptor, manual_reset, signaled, event);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtDestroyEvent(HsaEvent* event) {
  return Call().run<api::destroy_event>(event);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtSetEvent(HsaEvent* event) {
  return Call().run<api::set_event>(event);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtResetEvent(HsaEvent* event) {
  return Call().run<api::reset_event>(event);
}

HSAKMT_STATUS hsaKmtQueryEventState(HsaEvent* event) {
  return Call().run<api::query_event_state>(event);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtWaitOnEvent(HsaEvent* event, HSAuint32 milliseconds) {
  return Call(event ? kNotOpened : kInvalidHandle)
      .run<api::wait_for_events>(&event, 1, true, milliseconds, nullptr);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtWaitOnMultipleEvents(HsaEvent* events[], HSAuint32 count,
                                                          bool all, HSAuint32 milliseconds) {
  return Call().run<api::wait_for_events>(events, count, all, milliseconds, nullptr);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtWaitOnEvent_Ext(HsaEvent* event, HSAuint32 milliseconds,
                                                     uint64_t* age) {
  return Call(event ? kNotOpened : kInvalidHandle)
      .run<api::wait_for_events>(&event, 1, true, milliseconds, age);
}

[[gnu::flatten]] HSAKMT_STATUS hsaKmtWaitOnMultipleEvents_Ext(HsaEvent* events[], HSAuint32 count,
                                                              bool all, HSAuint32 milliseconds,
                                                              uint64_t* ages) {
  return Call().run<api::wait_for_events>(events, count, all, milliseconds, ages);
}

HSAKMT_STATUS hsaKmtOpenSMI(HSAuint32 node, int* fd) { return Call().run<api::open_smi>(node, fd); }

// ---- Queues ----

HSAKMT_STATUS hsaKmtCreateQueue(HSAuint32 node, HSA_QUEUE_TYPE type, HSAuint32 percentage,
                                HSA_QUEUE_PRIORITY priority, void* ring, HSAuint64 ring_size,
                                HsaEvent* error_event, HsaQueueResource* resource) {
  return Call().run<api::create_queue>(node, type, percentage, priority, std::nullopt, ring,
                                       ring_size, error_event, resource);
}

HSAKMT_STATUS hsaKmtUpdateQueue(HSA_QUEUEID queue, HSAuint32 percentage,
                                HSA_QUEUE_PRIORITY priority, void* ring, HSAuint64 ring_size,
                                HsaEvent* /*event*/) {
  return Call().run<api::update_queue>(queue, percentage, priority, ring, ring_size);
}

HSAKMT_STATUS hsaKmtDestroyQueue(HSA_QUEUEID queue) {
  return Call().run<api::destroy_queue>(queue);
}

HSAKMT_STATUS hsaKmtSetQueueCUMask(HSA_QUEUEID queue, HSAuint32 bits, HSAuint32* mask) {
  return Call().run<api::set_queue_cu_mask>(queue, bits, mask);
}

HSAKMT_STATUS hsaKmtGetQueueInfo(HSA_QUEUEID queue, HsaQueueInfo* info) {
  return Call().run<api::get_queue_info>(queue, info);
}

HSAKMT_STATUS hsaKmtAllocQueueGWS(HSA_QUEUEID queue, HSAuint32 count, HSAuint32* first) {
  return Call().run<api::allocate_queue_gws>(queue, count, first);
}

HSAKMT_STATUS hsaKmtSetTrapHandler(HSAuint32 node, void* handler, HSAuint64 /*handler_size*/,
                                   void* buffer, HSAuint64 /*buffer_size*/) {
  return Call().run<api::set_trap_handler>(node, handler, buffer);
}

// ---- Debugging ----

HSAKMT_STATUS hsaKmtRuntimeEnable(void* r_debug, bool setup_ttmp) {
  return Call(HSAKMT_STATUS_NOT_SUPPORTED).run<api::enable_runtime>(r_debug, setup_ttmp);
}

HSAKMT_STATUS hsaKmtRuntimeDisable() {
  return Call(HSAKMT_STATUS_NOT_SUPPORTED).run<api::disable_runtime>();
}

HSAKMT_STATUS hsaKmtGetRuntimeCapabilities(HSAuint32* mask) {
  return Call().run<api::get_runtime_capabilities>(mask);
}

HSAKMT_STATUS hsaKmtCheckRuntimeDebugSupport() {
  return Call(kError).run<api::check_debug_support>();
}

HSAKMT_STATUS hsaKmtDbgEnable(void** runtime_info, HSAuint32* size) {
  return Call().run<api::enable_debugging>(runtime_info, size);
}

HSAKMT_STATUS hsaKmtDbgGetDeviceData(void** entries, HSAuint32* count, HSAuint32* entry_size) {
  return Call().run<api::get_debug_devices>(entries, count, entry_size);
}

HSAKMT_STATUS hsaKmtDbgGetQueueData(void** entries, HSAuint32* count, HSAuint32* entry_size,
                                    bool suspend) {
  return Call().run<api::get_debug_queues>(entries, count, entry_size, suspend);
}

HSAKMT_STATUS hsaKmtDbgDisable() { return Call().run<api::disable_debugging>(); }

HSAKMT_STATUS hsaKmtDebugTrapIoctl(kfd_ioctl_dbg_trap_args* args, HSA_QUEUEID* queues,
                                   HSAuint64* result) {
  return Call().run<api::raw_debug_ioctl>(args, queues, result);
}

HSAKMT_STATUS hsaKmtGetKernelDebugTrapVersionInfo(HSAuint32* major, HSAuint32* minor) {
  return Call(kError).run<api::get_out_of_tree_debugger_version>(major, minor);
}

HSAKMT_STATUS hsaKmtDbgRegister(HSAuint32 node) { return Call().run<api::register_debugger>(node); }

HSAKMT_STATUS hsaKmtDbgUnregister(HSAuint32 node) {
  return Call().run<api::unregister_debugger>(node);
}

HSAKMT_STATUS hsaKmtDbgWavefrontControl(HSAuint32 node, HSA_DBG_WAVEOP operation,
                                        HSA_DBG_WAVEMODE mode, HSAuint32 trap_id,
                                        HsaDbgWaveMessage* message) {
  return Call().run<api::control_waves>(node, operation, mode, trap_id, message);
}

HSAKMT_STATUS hsaKmtDbgAddressWatch(HSAuint32 node, HSAuint32 count, HSA_DBG_WATCH_MODE modes[],
                                    void* addresses[], HSAuint64 masks[], HsaEvent* events[]) {
  return Call().run<api::watch_addresses>(node, count, modes, addresses, masks, events);
}

// ---- Profiling ----

HSAKMT_STATUS hsaKmtPmcGetCounterProperties(HSAuint32 node, HsaCounterProperties** properties) {
  return Call(HSAKMT_STATUS_NO_MEMORY).run<api::get_counter_properties>(node, properties);
}

HSAKMT_STATUS hsaKmtPmcRegisterTrace(HSAuint32 node, HSAuint32 count, HsaCounter* counters,
                                     HsaPmcTraceRoot* root) {
  return Call(HSAKMT_STATUS_NO_MEMORY).run<api::register_trace>(node, count, counters, root);
}

HSAKMT_STATUS hsaKmtPmcAcquireTraceAccess(HSAuint32 /*node*/, HSATraceId trace) {
  return Call(trace ? kInvalidHandle : kInvalidParameter).run<api::acquire_trace>(trace);
}

HSAKMT_STATUS hsaKmtPmcStartTrace(HSATraceId trace, void* buffer, HSAuint64 size) {
  return Call(trace && buffer && size ? kInvalidHandle : kInvalidParameter)
      .run<api::start_trace>(trace, buffer, size);
}

HSAKMT_STATUS hsaKmtPmcQueryTrace(HSATraceId trace) {
  return Call(trace ? kInvalidHandle : kInvalidParameter).run<api::query_trace>(trace);
}

HSAKMT_STATUS hsaKmtPmcStopTrace(HSATraceId trace) {
  return Call(trace ? kInvalidHandle : kInvalidParameter).run<api::stop_trace>(trace);
}

HSAKMT_STATUS hsaKmtPmcReleaseTraceAccess(HSAuint32 /*node*/, HSATraceId trace) {
  return Call(trace ? kInvalidHandle : kInvalidParameter).run<api::release_trace>(trace);
}

HSAKMT_STATUS hsaKmtPmcUnregisterTrace(HSAuint32 node, HSATraceId trace) {
  return Call(trace ? kInvalidNode : kInvalidParameter).run<api::unregister_trace>(node, trace);
}

HSAKMT_STATUS hsaKmtSPMAcquire(HSAuint32 node) {
  return Call(kInvalidNode).run<api::acquire_spm>(node);
}

HSAKMT_STATUS hsaKmtSPMSetDestBuffer(HSAuint32 node, HSAuint32 size, HSAuint32* milliseconds,
                                     HSAuint32* copied, void* buffer, bool* data_lost) {
  return Call(kInvalidNode)
      .run<api::set_spm_buffer>(node, size, milliseconds, copied, buffer, data_lost);
}

HSAKMT_STATUS hsaKmtSPMRelease(HSAuint32 node) {
  return Call(kInvalidNode).run<api::release_spm>(node);
}

HSAKMT_STATUS hsaKmtPcSamplingSupport() { return Call().run<api::check_pc_sampling_support>(); }

HSAKMT_STATUS hsaKmtPcSamplingQueryCapabilities(HSAuint32 node, void* info, HSAuint32 count,
                                                HSAuint32* needed) {
  return Call(needed ? kNotOpened : kInvalidParameter)
      .run<api::query_pc_sampling>(node, info, count, needed);
}

HSAKMT_STATUS hsaKmtPcSamplingCreate(HSAuint32 node, HsaPcSamplingInfo* info,
                                     HsaPcSamplingTraceId* trace) {
  if (info && trace)
    *trace = 0;
  return Call(info && trace ? kNotOpened : kInvalidParameter)
      .run<api::create_pc_sampling>(node, info, trace);
}

HSAKMT_STATUS hsaKmtPcSamplingStart(HSAuint32 node, HsaPcSamplingTraceId trace) {
  return Call(trace ? kNotOpened : kInvalidHandle).run<api::start_pc_sampling>(node, trace);
}

HSAKMT_STATUS hsaKmtPcSamplingStop(HSAuint32 node, HsaPcSamplingTraceId trace) {
  return Call(trace ? kNotOpened : kInvalidHandle).run<api::stop_pc_sampling>(node, trace);
}

HSAKMT_STATUS hsaKmtPcSamplingDestroy(HSAuint32 node, HsaPcSamplingTraceId trace) {
  return Call(trace ? kNotOpened : kInvalidHandle).run<api::destroy_pc_sampling>(node, trace);
}

// ---- From ROCm 6.3 on. libhsakmt.map hides these in libhsakmt.so.1. ----

HSAKMT_STATUS hsaKmtCreateQueueExt(HSAuint32 node, HSA_QUEUE_TYPE type, HSAuint32 percentage,
                                   HSA_QUEUE_PRIORITY priority, HSAuint32 sdma_engine, void* ring,
                                   HSAuint64 ring_size, HsaEvent* error_event,
                                   HsaQueueResource* resource) {
  return Call().run<api::create_queue>(node, type, percentage, priority, sdma_engine, ring,
                                       ring_size, error_event, resource);
}

HSAKMT_STATUS hsaKmtRegisterGraphicsHandleToNodesExt(HSAuint64 fd, HsaGraphicsResourceInfo* info,
                                                     HSAuint64 node_count, HSAuint32* nodes,
                                                     HSA_REGISTER_MEM_FLAGS flags) {
  return Call().run<api::import_dmabuf>(fd, info, node_count, nodes, flags);
}

HSAKMT_STATUS hsaKmtModelEnabled(bool* enabled) {
  return status_of([&] { required(enabled, "enabled") = false; });
}

HSAKMT_STATUS hsaKmtQueueRingDoorbell(HSA_QUEUEID queue) {
  return Call().run<api::ring_doorbell>(queue);
}

// The first ROCr with this call passed only five arguments, so the last two must not be used.
HSAKMT_STATUS hsaKmtAisReadWriteFile(void*, HSAuint64, HSAint32, HSAint64, HsaAisFlags, HSAuint64*,
                                     HSAint32*) {
  return status_of(
      [] { fail(HSAKMT_STATUS_NOT_SUPPORTED, "Linux's KFD cannot copy between VRAM and a file"); });
}
