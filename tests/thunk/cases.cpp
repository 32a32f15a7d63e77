// SPDX-License-Identifier: MIT
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdlib>
#include <cstring>

#include "tests/thunk/probe.h"

namespace {

constexpr uint64_t kPage = 4096;
constexpr HsaMemFlags kHost{.ui32 = {.HostAccess = 1}};
constexpr HsaMemFlags kPinned{.ui32 = {.NonPaged = 1, .HostAccess = 1}};
constexpr HsaMemFlags kHidden{.ui32 = {.NonPaged = 1, .CoarseGrain = 1}};
constexpr HSA_QUEUE_PRIORITY kNormal = HSA_QUEUE_PRIORITY_NORMAL;
constexpr HsaMemMapFlags kNoHints{};
constexpr uint64_t kStale = 0x1230;  // as a handle of any kind

// Room for any result, and memory that the library does not know.
alignas(kPage) char room[8 * kPage];
template <class T>
T* out() {
  memset(room, 0, sizeof(room));
  return reinterpret_cast<T*>(room);
}

void note_pointer(const void* pointer, const void* start) {
  HsaPointerInfo info{};
  if (!note_status(hsaKmtQueryPointerInfo(pointer, &info)))
    return;
  note("type", info.Type);
  note("on", info.Node);
  note("flags", info.MemFlags.Value);
  note("size", info.SizeInBytes);
  note("cpu", info.CPUAddress == start);
  note("gpu", info.GPUAddress == reinterpret_cast<uintptr_t>(start));
  note("data", reinterpret_cast<uintptr_t>(info.UserData));
  for (uint32_t i = 0; i < info.NRegisteredNodes; ++i)
    note("registered", info.RegisteredNodes[i]);
  for (uint32_t i = 0; i < info.NMappedNodes; ++i)
    note("mapped", info.MappedNodes[i]);
}

// Allocates, and if that works, maps, runs `use`, unmaps and frees.
template <class Use>
void with_memory(uint32_t node, uint64_t size, HsaMemFlags flags, Use use) {
  void* address = nullptr;
  if (!note_status(hsaKmtAllocMemory(node, size, flags, &address)))
    return;
  HSAuint64 alternate = 1;
  note_status(hsaKmtMapMemoryToGPU(address, size, &alternate));
  note("alternate", alternate);
  use(static_cast<char*>(address));
  note_status(hsaKmtUnmapMemoryToGPU(address));
  note_status(hsaKmtFreeMemory(address, size));
}

void memory_life(uint32_t node, uint64_t size, HsaMemFlags flags) {
  with_memory(node, size, flags, [&](char* address) {
    note_status(hsaKmtSetMemoryUserData(address, reinterpret_cast<void*>(7)));
    note_pointer(address + size - 1, address);
    if (flags.ui32.HostAccess)
      note("first", address[0]);
  });
}

void registration_life(HSAKMT_STATUS status) {
  if (!note_status(status))
    return;
  HSAuint64 gpu_address = 0;
  note_status(hsaKmtMapMemoryToGPU(room + 8, kPage, &gpu_address));
  note("offset", gpu_address % kPage);
  note_pointer(room + 100, room + 8);
  note_pointer(room + 7, nullptr);
  note_status(hsaKmtUnmapMemoryToGPU(room + 8));
  note_status(hsaKmtDeregisterMemory(room + 8));
}

void scratch_life(uint32_t node) {
  void* base = nullptr;
  if (!note_status(hsaKmtAllocMemory(node, 1 << 20, {.ui32 = {.Scratch = 1}}, &base)))
    return;
  void* part = static_cast<char*>(base) + (64 << 10);
  note("offset", reinterpret_cast<uintptr_t>(base) % (64 << 10));
  note_status(hsaKmtMapMemoryToGPU(part, 64 << 10, nullptr));
  note_status(hsaKmtUnmapMemoryToGPU(part));
  note_status(hsaKmtUnmapMemoryToGPU(part));
  note_status(hsaKmtFreeMemory(base, 1 << 20));
}

void share(uint32_t node) {
  with_memory(node, 2 * kPage, kPinned, [](char* address) {
    HsaSharedMemoryHandle handle{};
    void* imported = nullptr;
    HSAuint64 size = 0;
    if (!note_status(hsaKmtShareMemory(address, 2 * kPage, &handle)))
      return;
    note_bytes("handle", &handle[4], 4 * sizeof(handle[0]));
    if (!note_status(hsaKmtRegisterSharedHandle(&handle, &imported, &size)))
      return;
    note("size", size);
    note_pointer(imported, imported);
    note_status(hsaKmtDeregisterMemory(imported));
  });
}

void event_life(HSA_EVENTTYPE type, bool manual, bool signaled) {
  HsaEventDescriptor descriptor{type, 0, {{room}, 8}};
  HsaEvent* event = nullptr;
  if (!note_status(hsaKmtCreateEvent(&descriptor, manual, signaled, &event)))
    return;
  note("type", event->EventData.EventType);
  note("mailbox", event->EventData.HWData2 != 0);
  note("ids", event->EventData.HWData1 == event->EventId);
  note("data", event->EventData.EventData.SyncVar.SyncVar.UserData == room);
  note_status(hsaKmtWaitOnEvent(event, 0));
  note_status(hsaKmtSetEvent(event));
  note_status(hsaKmtQueryEventState(event));
  note_status(hsaKmtWaitOnMultipleEvents(&event, 1, false, 1));
  note_status(hsaKmtWaitOnEvent(event, 0));
  note_status(hsaKmtResetEvent(event));
  note_status(hsaKmtWaitOnEvent(event, 0));
  note_status(hsaKmtDestroyEvent(event));
}

void use_queue(HSA_QUEUEID queue, void* ring) {
  HSAuint32 mask = 0xff;
  HSAuint32 first = 0;
  HsaQueueInfo info{};
  note_status(hsaKmtUpdateQueue(queue, 0, HSA_QUEUE_PRIORITY_HIGH, ring, kPage, nullptr));
  if (note_status(hsaKmtGetQueueInfo(queue, &info))) {
    note("cus", info.NumCUAssigned);
    note_bytes("mask", info.CUMaskInfo, info.NumCUAssigned / 8);
    note("stack", reinterpret_cast<char*>(info.UserContextSaveArea) -
                      reinterpret_cast<char*>(info.SaveAreaHeader));
    note("debug_offset", info.SaveAreaHeader->DebugOffset);
    note("debug_size", info.SaveAreaHeader->DebugSize);
  }
  note_status(hsaKmtSetQueueCUMask(queue, 32, &mask));
  note_status(hsaKmtSetQueueCUMask(queue, 31, &mask));
  note_status(hsaKmtAllocQueueGWS(queue, 1, &first));
  note_status(hsaKmtDestroyQueue(queue));
}

void queue_life(uint32_t node, HSA_QUEUE_TYPE type) {
  with_memory(0, kPage, kHost, [&](char* ring) {
    with_memory(0, kPage, kHost, [&](char* pointers) {
      memset(ring, type == HSA_QUEUE_COMPUTE_AQL, kPage);  // AQL's "invalid" packets
      HsaQueueResource queue{};
      queue.QueueWptrValue = reinterpret_cast<uintptr_t>(pointers + 56);
      queue.QueueRptrValue = reinterpret_cast<uintptr_t>(pointers + 128);
      if (!note_status(hsaKmtCreateQueue(node, type, 100, kNormal, ring, kPage, nullptr, &queue)))
        return;
      note("doorbell", queue.QueueDoorBell % kPage);
      use_queue(queue.QueueId, ring);
    });
  });
}

void describe_node(uint32_t node) {
  HsaNodeProperties properties{};
  if (!note_status(hsaKmtGetNodeProperties(node, &properties)))
    return;
  // These are reserved in 5.2.3.
  properties.Integrated = 0;
  memset(properties.Reserved, 0, sizeof(properties.Reserved));
  // 5.2.3 does not know HSA_USE_SVM, with which we hide this capability.
  if (getenv("HSA_USE_SVM"))
    properties.Capability.ui32.SVMAPISupported = 0;
  note("engines", properties.NumShaderBanks);
  note("arrays", properties.NumArrays);
  properties.NumShaderBanks = 0;
  note_bytes("properties", &properties, sizeof(properties));

  std::vector<HsaMemoryProperties> banks(properties.NumMemoryBanks + 1);
  note_status(hsaKmtGetNodeMemoryProperties(node, banks.size(), banks.data()));
  for (HsaMemoryProperties& bank : banks) {
    if (bank.HeapType == HSA_HEAPTYPE_MMIO_REMAP)
      bank.VirtualBaseAddress = bank.VirtualBaseAddress != 0;
    if (bank.HeapType == HSA_HEAPTYPE_DEVICE_SVM) {
      note("svm_end", bank.VirtualBaseAddress + bank.SizeInBytes);
      bank.VirtualBaseAddress = bank.SizeInBytes = 0;
    }
  }
  note_bytes("banks", banks.data(), banks.size() * sizeof(banks[0]));

  std::vector<HsaCacheProperties> caches(properties.NumCaches + 1);
  note_status(hsaKmtGetNodeCacheProperties(node, 0, caches.size(), caches.data()));
  note_status(hsaKmtGetNodeCacheProperties(node, 0, caches.size() - 1, caches.data()));
  note_bytes("caches", caches.data(), caches.size() * sizeof(caches[0]));

  std::vector<HsaIoLinkProperties> links(properties.NumIOLinks + 1);
  note_status(hsaKmtGetNodeIoLinkProperties(node, links.size(), links.data()));
  note_status(hsaKmtGetNodeIoLinkProperties(node, links.size() - 1, links.data()));
  note_bytes("links", links.data(), links.size() * sizeof(links[0]));
}

void describe_counters(uint32_t node) {
  HsaCounterProperties* table = nullptr;
  if (!note_status(hsaKmtPmcGetCounterProperties(node, &table)))
    return;
  std::string bytes;
  HsaCounterBlockProperties* block = table->Blocks;
  for (uint32_t i = 0; i < table->NumBlocks; ++i) {
    bytes.append(reinterpret_cast<char*>(block), offsetof(HsaCounterBlockProperties, Counters));
    HsaCounter* counters = block->Counters;
    for (uint32_t j = 0; j < block->NumCounters; ++j) {
      HsaCounter counter = counters[j];
      counter.Flags.Value &= 1;  // AMD's library leaves the other bits unset
      bytes.append(reinterpret_cast<char*>(&counter), sizeof(counter));
    }
    block = reinterpret_cast<HsaCounterBlockProperties*>(counters + block->NumCounters);
  }
  note("slots", table->NumConcurrent);
  note_bytes("blocks", bytes.data(), bytes.size());

  HsaCounter counter = table->Blocks[0].Counters[0];
  HsaPmcTraceRoot root{};
  note_status(hsaKmtPmcRegisterTrace(node, 1, &counter, &root));
  counter.Type = HSA_PROFILE_TYPE_PRIVILEGED_IMMEDIATE;
  if (!note_status(hsaKmtPmcRegisterTrace(node, 1, &counter, &root)))
    return;
  note("buffer", root.TraceBufferMinSizeBytes);
  note_status(hsaKmtPmcAcquireTraceAccess(node, root.TraceId));
  note_status(hsaKmtPmcStartTrace(root.TraceId, room, kPage));
  note_status(hsaKmtPmcReleaseTraceAccess(node, root.TraceId));
  note_status(hsaKmtPmcUnregisterTrace(node, root.TraceId));
}

void svm_life(uint32_t node, uint32_t type) {
  void* page = mmap(nullptr, kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  HSA_SVM_ATTRIBUTE attribute{type, node};
  note_status(hsaKmtSVMSetAttr(page, kPage, 1, &attribute));
  if (note_status(hsaKmtSVMGetAttr(page, kPage, 1, &attribute)))
    note_bytes("answer", &attribute, sizeof(attribute));
  munmap(page, kPage);
}

}  // namespace

// A call is its own description. NO is a null pointer, and OUT(T) points to zeroed room for a T.
#define NO nullptr
#define OUT(type) out<type>()
#define CALL(call)                                                           \
  Case {                                                                     \
#call, []([[maybe_unused]] uint32_t node) { note_status(hsaKmt##call); } \
  }
#define STORY(text, ...)                                      \
  Case {                                                      \
    text, []([[maybe_unused]] uint32_t node) { __VA_ARGS__; } \
  }

std::vector<Case> cases() {
  static HsaMemoryRange range{room, 8};
  static HSA_DBG_WATCH_MODE mode = HSA_DBG_WATCH_ALL;
  static HsaEventDescriptor unknown_kind{HSA_EVENTTYPE_MAXID};
  static HsaEvent* no_event = nullptr;
  constexpr auto kBadPriority = HSA_QUEUE_PRIORITY_NUM_PRIORITY;
  // clang-format off
  return {
      STORY("GetVersion(fields)", note_status(hsaKmtGetVersion(OUT(HsaVersionInfo)));
            note_bytes("version", room, sizeof(HsaVersionInfo))),
      CALL(GetVersion(NO)),
      CALL(AcquireSystemProperties(NO)),
      STORY("GetNodeProperties(node, fields)", describe_node(node)),
      CALL(GetNodeProperties(node, NO)),
      CALL(GetNodeMemoryProperties(node, 1, OUT(HsaMemoryProperties))),
      CALL(GetNodeMemoryProperties(node, 1, NO)),
      CALL(GetNodeCacheProperties(node, 0, 0, OUT(HsaCacheProperties))),
      CALL(GetNodeCacheProperties(node, 0, 1, NO)),
      CALL(GetNodeIoLinkProperties(node, 0, OUT(HsaIoLinkProperties))),
      CALL(GetNodeIoLinkProperties(node, 1, NO)),
      STORY("GetClockCounters(node, fields)", auto* clocks = OUT(HsaClockCounters);
            note_status(hsaKmtGetClockCounters(node, clocks)); note("hz", clocks->SystemClockFrequencyHz)),
      CALL(GetClockCounters(node, NO)),
      STORY("GetTileConfig(node, fields)", note_status(hsaKmtGetTileConfig(node, OUT(HsaGpuTileConfig)));
            note_bytes("config", room, sizeof(HsaGpuTileConfig))),
      CALL(GetTileConfig(node, NO)),
      CALL(GetAMDGPUDeviceHandle(node, OUT(void*))),

      STORY("AllocMemory(node, paged)", memory_life(node, 3 * kPage, kHost)),
      STORY("AllocMemory(node, pinned)", memory_life(node, 3 * kPage, kPinned)),
      STORY("AllocMemory(node, hidden)", memory_life(node, 4 << 20, kHidden)),
      STORY("AllocMemory(node, read-only)", memory_life(node, kPage, {.ui32 = {.ReadOnly = 1, .HostAccess = 1}})),
      STORY("AllocMemory(node, uncached)", memory_life(node, kPage, {.ui32 = {.HostAccess = 1, .Uncached = 1}})),
      STORY("AllocMemory(node, AQL ring)", memory_life(node, kPage, {.ui32 = {.NonPaged = 1, .HostAccess = 1, .AQLQueueMemory = 1}})),
      STORY("AllocMemory(node, part of a large page)", memory_life(node, kPage, {.ui32 = {.PageSize = 1}})),
      STORY("AllocMemory(node, part of a page)", memory_life(node, 100, kHost)),
      STORY("AllocMemory(node, nothing)", memory_life(node, 0, kHost)),
      STORY("AllocMemory(node, too much paged)", memory_life(node, 1ULL << 60, kHost)),
      STORY("AllocMemory(node, too much hidden)", memory_life(node, 1ULL << 60, kHidden)),
      STORY("AllocMemory(node, fixed at NULL)", memory_life(node, kPage, {.ui32 = {.FixedAddress = 1}})),
      STORY("AllocMemory(node, scratch)", scratch_life(node)),
      CALL(AllocMemory(node, kPage, kHost, NO)),
      CALL(AllocMemoryAlign(node, kPage, 3 * kPage, kHost, OUT(void*))),
      CALL(AvailableMemory(node, OUT(HSAuint64))),
      CALL(FreeMemory(NO, kPage)),
      CALL(FreeMemory(room, kPage)),
      STORY("FreeMemory(inside)", with_memory(0, 2 * kPage, kHost, [](char* at) { note_status(hsaKmtFreeMemory(at + kPage, kPage)); })),
      STORY("FreeMemory(while mapped)", with_memory(0, kPage, kHost, [](char* at) { note_status(hsaKmtFreeMemory(at, kPage)); })),
      CALL(SetMemoryPolicy(node, HSA_CACHING_CACHED, HSA_CACHING_CACHED, NO, 0)),

      STORY("RegisterMemory(own)", registration_life(hsaKmtRegisterMemory(room + 8, kPage))),
      STORY("RegisterMemory(twice)", note_status(hsaKmtRegisterMemory(room + 8, kPage));
            registration_life(hsaKmtRegisterMemory(room + 8, kPage)); note_status(hsaKmtDeregisterMemory(room + 8))),
      STORY("RegisterMemoryToNodes(node)", registration_life(hsaKmtRegisterMemoryToNodes(room + 8, kPage, 1, &node))),
      STORY("RegisterMemoryWithFlags(coherent)", registration_life(hsaKmtRegisterMemoryWithFlags(room + 8, kPage, kHost))),
      STORY("RegisterMemoryToNodes(node, allocated)", with_memory(0, kPage, kHost, [&](char* at) {
            note_status(hsaKmtRegisterMemoryToNodes(at, kPage, 1, &node)); note_pointer(at, at);
            note_status(hsaKmtDeregisterMemory(at)); })),
      CALL(RegisterMemory(NO, kPage)),
      CALL(RegisterMemory(room, 0)),
      CALL(RegisterMemoryToNodes(room, kPage, 0, NO)),
      CALL(RegisterMemoryWithFlags(room, kPage, kPinned)),
      CALL(DeregisterMemory(room)),
      CALL(DeregisterMemory(NO)),
      CALL(MapMemoryToGPU(room, kPage, NO)),
      CALL(MapMemoryToGPU(NO, kPage, NO)),
      CALL(MapMemoryToGPUNodes(room, kPage, NO, kNoHints, 1, &node)),
      CALL(MapMemoryToGPUNodes(room, kPage, NO, kNoHints, 0, NO)),
      CALL(MapMemoryToGPUNodes(NO, kPage, NO, kNoHints, 0, NO)),
      STORY("MapMemoryToGPUNodes(node, allocated)", with_memory(0, kPage, kHost, [&](char* at) {
            note_status(hsaKmtMapMemoryToGPUNodes(at, kPage, NO, kNoHints, 1, &node)); note_pointer(at, at); })),
      CALL(UnmapMemoryToGPU(room)),
      CALL(UnmapMemoryToGPU(NO)),
      CALL(QueryPointerInfo(&range, OUT(HsaPointerInfo))),
      CALL(QueryPointerInfo(NO, OUT(HsaPointerInfo))),
      CALL(QueryPointerInfo(room, NO)),
      CALL(SetMemoryUserData(room, room)),
      CALL(ReplaceAsanHeaderPage(room)),
      CALL(ReturnAsanHeaderPage(room)),

      STORY("ShareMemory(node)", share(node)),
      CALL(ShareMemory(room, kPage, OUT(HsaSharedMemoryHandle))),
      CALL(ShareMemory(room, kPage, NO)),
      CALL(RegisterSharedHandle(OUT(HsaSharedMemoryHandle), OUT(void*), OUT(HSAuint64))),
      CALL(RegisterSharedHandle(NO, NO, NO)),
      CALL(RegisterSharedHandleToNodes(OUT(HsaSharedMemoryHandle), OUT(void*), OUT(HSAuint64), 1, &node)),
      CALL(ExportDMABufHandle(room, kPage, OUT(int), OUT(HSAuint64))),
      CALL(RegisterGraphicsHandleToNodes(999, OUT(HsaGraphicsResourceInfo), 1, &node)),
      CALL(RegisterGraphicsHandleToNodes(999, OUT(HsaGraphicsResourceInfo), 0, NO)),
      CALL(MapGraphicHandle(node, 0, 0, 0, 0, OUT(HSAuint64))),
      CALL(UnmapGraphicHandle(node, 0, 0)),
      CALL(ProcessVMRead(getpid(), &range, 1, &range, 1, OUT(HSAuint64))),
      CALL(ProcessVMRead(getpid(), NO, 0, NO, 0, NO)),
      CALL(ProcessVMWrite(getpid(), &range, 1, &range, 1, OUT(HSAuint64))),
      CALL(ProcessVMWrite(getpid(), NO, 0, NO, 0, NO)),

      STORY("SVMSetAttr(node, access)", svm_life(node, HSA_SVM_ATTR_ACCESS)),
      STORY("SVMSetAttr(node, preferred)", svm_life(node, HSA_SVM_ATTR_PREFERRED_LOC)),
      CALL(SVMSetAttr(room + 1, kPage, 1, OUT(HSA_SVM_ATTRIBUTE))),
      CALL(SVMSetAttr(room, kPage, 1, NO)),
      CALL(SVMGetAttr(room, 0, 1, OUT(HSA_SVM_ATTRIBUTE))),
      CALL(SVMGetAttr(room, kPage, 1, NO)),
      STORY("GetXNACKMode(fields)", note_status(hsaKmtGetXNACKMode(OUT(HSAint32))); note("mode", room[0])),
      CALL(GetXNACKMode(NO)),
      CALL(SetXNACKMode(0)),

      STORY("CreateEvent(signal)", event_life(HSA_EVENTTYPE_SIGNAL, false, false)),
      STORY("CreateEvent(signal, manual, set)", event_life(HSA_EVENTTYPE_SIGNAL, true, true)),
      STORY("CreateEvent(debug)", event_life(HSA_EVENTTYPE_DEBUG_EVENT, false, true)),
      STORY("CreateEvent(memory)", event_life(HSA_EVENTTYPE_MEMORY, false, true)),
      CALL(CreateEvent(&unknown_kind, false, false, OUT(HsaEvent*))),
      CALL(CreateEvent(NO, false, false, OUT(HsaEvent*))),
      CALL(CreateEvent(OUT(HsaEventDescriptor), false, false, NO)),
      CALL(DestroyEvent(NO)),
      CALL(SetEvent(NO)),
      CALL(ResetEvent(NO)),
      CALL(QueryEventState(NO)),
      CALL(WaitOnEvent(NO, 0)),
      CALL(WaitOnEvent_Ext(NO, 0, NO)),
      CALL(WaitOnMultipleEvents(NO, 1, true, 0)),
      CALL(WaitOnMultipleEvents(&no_event, 0, true, 0)),
      CALL(WaitOnMultipleEvents(&no_event, 1, true, 0)),
      CALL(WaitOnMultipleEvents_Ext(NO, 1, true, 0, NO)),
      CALL(OpenSMI(node, OUT(int))),

      STORY("CreateQueue(node, AQL)", queue_life(node, HSA_QUEUE_COMPUTE_AQL)),
      STORY("CreateQueue(node, PM4)", queue_life(node, HSA_QUEUE_COMPUTE)),
      STORY("CreateQueue(node, SDMA)", queue_life(node, HSA_QUEUE_SDMA)),
      CALL(CreateQueue(node, HSA_QUEUE_MULTIMEDIA_DECODE, 100, kNormal, room, kPage, NO, OUT(HsaQueueResource))),
      CALL(CreateQueue(node, HSA_QUEUE_SDMA, 100, kBadPriority, room, kPage, NO, OUT(HsaQueueResource))),
      CALL(CreateQueue(node, HSA_QUEUE_SDMA, 100, kNormal, room, kPage, NO, NO)),
      CALL(UpdateQueue(0, 100, kNormal, room, kPage, NO)),
      CALL(UpdateQueue(kStale, 100, kNormal, room, kPage, NO)),
      CALL(DestroyQueue(0)),
      CALL(DestroyQueue(kStale)),
      CALL(SetQueueCUMask(0, 32, OUT(HSAuint32))),
      CALL(SetQueueCUMask(0, 0, NO)),
      CALL(GetQueueInfo(0, OUT(HsaQueueInfo))),
      CALL(AllocQueueGWS(0, 1, NO)),
      CALL(SetTrapHandler(node, NO, 0, NO, 0)),

      CALL(RuntimeEnable(room, true)),
      CALL(RuntimeDisable()),
      CALL(GetRuntimeCapabilities(OUT(HSAuint32))),
      CALL(CheckRuntimeDebugSupport()),
      CALL(DbgEnable(OUT(void*), OUT(HSAuint32))),
      CALL(DbgGetDeviceData(OUT(void*), OUT(HSAuint32), OUT(HSAuint32))),
      CALL(DbgGetQueueData(OUT(void*), OUT(HSAuint32), OUT(HSAuint32), false)),
      CALL(DbgDisable()),
      CALL(DebugTrapIoctl(OUT(kfd_ioctl_dbg_trap_args), NO, NO)),
      CALL(GetKernelDebugTrapVersionInfo(OUT(HSAuint32), OUT(HSAuint32))),
      CALL(DbgRegister(node)),
      CALL(DbgUnregister(node)),
      CALL(DbgWavefrontControl(node, HSA_DBG_WAVEOP_HALT, HSA_DBG_WAVEMODE_SINGLE, 0, OUT(HsaDbgWaveMessage))),
      CALL(DbgWavefrontControl(node, HSA_DBG_WAVEOP_HALT, HSA_DBG_WAVEMODE_SINGLE, 0, NO)),
      CALL(DbgAddressWatch(node, 1, &mode, OUT(void*), OUT(HSAuint64), NO)),
      CALL(DbgAddressWatch(node, 101, &mode, OUT(void*), OUT(HSAuint64), NO)),
      CALL(DbgAddressWatch(node, 1, NO, NO, NO, NO)),

      STORY("PmcGetCounterProperties(node, fields)", describe_counters(node)),
      CALL(PmcGetCounterProperties(node, NO)),
      CALL(PmcRegisterTrace(node, 0, NO, NO)),
      CALL(PmcUnregisterTrace(node, 0)),
      CALL(PmcUnregisterTrace(node, kStale)),
      CALL(PmcAcquireTraceAccess(node, 0)),
      CALL(PmcAcquireTraceAccess(0, kStale)),
      CALL(PmcReleaseTraceAccess(node, 0)),
      CALL(PmcStartTrace(0, room, kPage)),
      CALL(PmcQueryTrace(0)),
      CALL(PmcQueryTrace(kStale)),
      CALL(PmcStopTrace(0)),
      CALL(SPMAcquire(node)),
      CALL(SPMSetDestBuffer(node, 0, OUT(HSAuint32), OUT(HSAuint32), NO, OUT(bool))),
      CALL(SPMSetDestBuffer(node, 0, NO, NO, NO, NO)),
      CALL(SPMRelease(node)),
      CALL(PcSamplingSupport()),
      CALL(PcSamplingQueryCapabilities(node, NO, 0, OUT(HSAuint32))),
      CALL(PcSamplingCreate(node, OUT(HsaPcSamplingInfo), OUT(HsaPcSamplingTraceId))),
      CALL(PcSamplingStart(node, 1)),
      CALL(PcSamplingStop(node, 1)),
      CALL(PcSamplingDestroy(node, 0)),

      // These change the stage, so they come last.
      STORY("AcquireSystemProperties(fields)", note_status(hsaKmtAcquireSystemProperties(OUT(HsaSystemProperties)));
            note_bytes("system", room, sizeof(HsaSystemProperties))),
      CALL(ReleaseSystemProperties()),
      STORY("CloseKFD(twice)", note_status(hsaKmtCloseKFD()); note_status(hsaKmtCloseKFD())),
      STORY("OpenKFD(twice)", note_status(hsaKmtOpenKFD()); note_status(hsaKmtOpenKFD());
            note_status(hsaKmtCloseKFD()); note_status(hsaKmtGetVersion(OUT(HsaVersionInfo)))),
  };
  // clang-format on
}
