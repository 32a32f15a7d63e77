// SPDX-License-Identifier: MIT
// Three generations of debugger interface: ioctls 0x0d to 0x10, which Linux has removed; 0x82 of
// AMD's out-of-tree driver; and 0x25 and 0x26 of KFD 1.13.
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "libhsakmt/api/api.h"

using namespace hsakmt;

namespace {

// The first generation takes its arguments as a string of bytes.
class Message {
 public:
  template <class T>
  void add(const T* items, size_t count = 1) {
    const auto* first = reinterpret_cast<const std::byte*>(items);
    bytes_.insert(bytes_.end(), first, first + count * sizeof(T));  // NOLINT(bugprone-sizeof-*)
  }

  template <class Args>
  void send(const Driver& driver, unsigned long request, uint32_t gpu_id) const {
    Args args{address_of(bytes_.data()), gpu_id,
              static_cast<uint32_t>(sizeof(Args) + bytes_.size())};
    driver.call(request, args);
  }

 private:
  std::vector<std::byte> bytes_;
};

kfdx_old_dbg_trap_args old_args(uint32_t operation) {
  return {.pid = static_cast<uint32_t>(getpid()), .op = operation};
}

bool reports_exceptions(Process& process) {
  return process.driver.has(KFDX_MINOR_DEBUGGER) &&
         process.all_gpus_have({.ui32 = {.DebugSupportedFirmware = 1}});
}

// Linux has a debugger wherever the firmware reports exceptions. A virtual GPU does not.
bool has_debugger(Process& process) {
  return process.driver.has(KFDX_MINOR_DEBUGGER) &&
         process.all_gpus_have({.ui32 = {.DebugTrapSupported = 1, .DebugSupportedFirmware = 1}});
}

bool has_old_debugger(const Driver& driver) {
  kfdx_old_dbg_trap_args args = old_args(KFDX_OLD_DBG_GET_VERSION);
  return !driver.has(KFDX_MINOR_DEBUGGER) && driver.attempt(KFDX_IOC_OLD_DBG_TRAP, &args) >= 0 &&
         args.data1 == KFDX_OLD_DBG_MAJOR;
}

// A runtime takes NOT_SUPPORTED as its cue to collect queue errors in the older way.
HSAKMT_STATUS announce_runtime(bool enable, const void* r_debug, bool setup_ttmp) {
  Process& process = Process::opened(HSAKMT_STATUS_NOT_SUPPORTED);
  process.runtime.announced = enable;
  const Translation busy{EBUSY, HSAKMT_STATUS_UNAVAILABLE};
  if (reports_exceptions(process)) {
    kfdx_runtime_enable_args args{.r_debug = address_of(r_debug),
                                  .mode_mask = (enable ? KFDX_RUNTIME_MODE_ENABLE : 0) |
                                               (setup_ttmp ? KFDX_RUNTIME_MODE_TTMP_SAVE : 0)};
    process.driver.call(KFDX_IOC_RUNTIME_ENABLE, &args, {busy});
    if (enable)
      process.runtime.capabilities = args.capabilities_mask;
    return HSAKMT_STATUS_SUCCESS;
  }
  if (!has_old_debugger(process.driver))
    return HSAKMT_STATUS_NOT_SUPPORTED;
  kfdx_old_dbg_trap_args args = old_args(KFDX_OLD_DBG_RUNTIME_ENABLE);
  args.ptr = address_of(r_debug);
  args.data1 = enable;
  args.data2 = setup_ttmp;
  process.driver.call(KFDX_IOC_OLD_DBG_TRAP, &args, {busy});
  return HSAKMT_STATUS_SUCCESS;
}

const Driver& debugger() {
  const Driver& driver = Process::opened().driver;
  driver.require_version(KFDX_MINOR_DEBUGGER);
  return driver;
}

kfdx_dbg_trap_args on_self(kfdx_dbg_trap_op operation) {
  return {.pid = static_cast<uint32_t>(getpid()), .op = operation};
}

// The caller releases these with free().
template <class T>
void* copy_to_heap(const std::vector<T>& items) {
  void* copy = calloc(std::max<size_t>(items.size(), 1), sizeof(T));
  if (!copy)
    throw std::bad_alloc();
  std::ranges::copy(items, static_cast<T*>(copy));
  return copy;
}

// Other threads may create queues between our asking for the number and for the entries.
template <class Entry>
std::vector<Entry> take_snapshot(const Driver& driver, kfdx_dbg_trap_op operation, uint64_t clear) {
  for (std::vector<Entry> entries(8);;) {
    kfdx_dbg_trap_args args = on_self(operation);
    args.snapshot = {clear, address_of(entries.data()), static_cast<uint32_t>(entries.size()),
                     sizeof(Entry)};
    driver.call(KFDX_IOC_DBG_TRAP, args);
    const bool complete = args.snapshot.num_entries <= entries.size();
    entries.resize(args.snapshot.num_entries);
    if (complete)
      return entries;
  }
}

template <class Entry>
void hand_out(const std::vector<Entry>& entries, void** out, HSAuint32* count, HSAuint32* size) {
  *out = copy_to_heap(entries);
  *count = entries.size();
  *size = sizeof(Entry);
}

}  // namespace

HSAKMT_STATUS hsaKmtRuntimeEnable(void* r_debug, bool setup_ttmp) {
  return guarded([&] { return announce_runtime(true, r_debug, setup_ttmp); });
}

HSAKMT_STATUS hsaKmtRuntimeDisable() {
  return guarded([] { return announce_runtime(false, nullptr, false); });
}

HSAKMT_STATUS hsaKmtGetRuntimeCapabilities(HSAuint32* mask) {
  return guarded([&] {
    Runtime& runtime = Process::opened().runtime;
    required(mask, "mask") = runtime.capabilities;
    runtime.asked_for_capabilities = true;
  });
}

HSAKMT_STATUS hsaKmtCheckRuntimeDebugSupport() {
  return guarded([] {
    return has_debugger(Process::opened(HSAKMT_STATUS_ERROR)) ? HSAKMT_STATUS_SUCCESS
                                                              : HSAKMT_STATUS_NOT_SUPPORTED;
  });
}

HSAKMT_STATUS hsaKmtDbgEnable(void** runtime_info, HSAuint32* size) {
  return guarded([&] {
    const Driver& driver = debugger();
    require(runtime_info && size, "runtime_info or size is NULL");
    std::vector<kfdx_runtime_info> info(1);
    kfdx_dbg_trap_args args = on_self(KFDX_DBG_TRAP_ENABLE);
    args.enable = {.rinfo_ptr = address_of(info.data()),
                   .rinfo_size = sizeof(kfdx_runtime_info),
                   .dbg_fd = static_cast<uint32_t>(driver.fd())};
    driver.call(KFDX_IOC_DBG_TRAP, args);
    *runtime_info = copy_to_heap(info);
    *size = sizeof(kfdx_runtime_info);
  });
}

HSAKMT_STATUS hsaKmtDbgDisable() {
  return guarded([] {
    kfdx_dbg_trap_args args = on_self(KFDX_DBG_TRAP_DISABLE);
    debugger().call(KFDX_IOC_DBG_TRAP, args);
  });
}

HSAKMT_STATUS hsaKmtDbgGetDeviceData(void** entries, HSAuint32* count, HSAuint32* entry_size) {
  return guarded([&] {
    const Driver& driver = debugger();
    require(entries && count && entry_size, "a result pointer is NULL");
    hand_out(take_snapshot<kfdx_device_snapshot>(driver, KFDX_DBG_TRAP_GET_DEVICE_SNAPSHOT, 0),
             entries, count, entry_size);
  });
}

HSAKMT_STATUS hsaKmtDbgGetQueueData(void** entries, HSAuint32* count, HSAuint32* entry_size,
                                    bool suspend) {
  return guarded([&] {
    const Driver& driver = debugger();
    require(entries && count && entry_size, "a result pointer is NULL");
    // The driver suspends no queue that is still marked as new.
    constexpr uint64_t kNew = KFDX_EC_MASK(KFDX_EC_QUEUE_NEW);
    const auto look = [&] {
      return take_snapshot<kfdx_queue_snapshot>(driver, KFDX_DBG_TRAP_GET_QUEUE_SNAPSHOT, kNew);
    };
    std::vector<kfdx_queue_snapshot> queues = look();
    if (suspend && !queues.empty()) {
      std::vector<uint32_t> ids(queues.size());
      std::ranges::transform(queues, ids.begin(), &kfdx_queue_snapshot::queue_id);
      kfdx_dbg_trap_args args = on_self(KFDX_DBG_TRAP_SUSPEND_QUEUES);
      args.suspend_queues = {kNew, address_of(ids.data()), static_cast<uint32_t>(ids.size())};
      driver.call(KFDX_IOC_DBG_TRAP, args);
      queues = look();
    }
    hand_out(queues, entries, count, entry_size);
  });
}

HSAKMT_STATUS hsaKmtDebugTrapIoctl(kfd_ioctl_dbg_trap_args* args, HSA_QUEUEID* queues,
                                   HSAuint64* result) {
  return guarded([&] {
    const Process& process = Process::opened();
    require(args, "args is NULL");
    kfdx_dbg_trap_args copy;
    memcpy(&copy, args, sizeof(copy));
    const bool suspend = copy.op == KFDX_DBG_TRAP_SUSPEND_QUEUES;
    if (queues && (suspend || copy.op == KFDX_DBG_TRAP_RESUME_QUEUES)) {
      const uint32_t count =
          suspend ? copy.suspend_queues.num_queues : copy.resume_queues.num_queues;
      auto* ids = pointer_to<uint32_t>(suspend ? copy.suspend_queues.queue_array_ptr
                                               : copy.resume_queues.queue_array_ptr);
      require(ids || !count, "the array of queue ids is NULL");
      for (uint32_t i = 0; i < count; ++i)
        ids[i] = process.queues.find(queues[i])->driver_id;
    }
    // EAGAIN is the driver's answer that no event is waiting, so the call is not to be repeated.
    const int answer = process.driver.attempt(KFDX_IOC_DBG_TRAP, args, Driver::kAgainIsAnswer);
    if (result)
      *result = std::max(answer, -1);
    if (answer >= 0)
      return HSAKMT_STATUS_SUCCESS;
    log(Level::kError, "hsaKmtDebugTrapIoctl: the driver refused operation %u: %s", copy.op,
        strerrorname_np(-answer));
    errno = -answer;  // debuggers look at it
    return HSAKMT_STATUS_ERROR;
  });
}

HSAKMT_STATUS hsaKmtGetKernelDebugTrapVersionInfo(HSAuint32* major, HSAuint32* minor) {
  return guarded([&] {
    kfdx_old_dbg_trap_args args = old_args(KFDX_OLD_DBG_GET_VERSION);
    Process::opened(HSAKMT_STATUS_ERROR).driver.call(KFDX_IOC_OLD_DBG_TRAP, args);
    required(major, "major") = args.data1;
    required(minor, "minor") = args.data2;
  });
}

HSAKMT_STATUS hsaKmtDbgRegister(HSAuint32 node) {
  return guarded([&] {
    const Process& process = Process::opened();
    kfd_ioctl_dbg_register_args args{.gpu_id = driver_id(process, node)};
    process.driver.call(AMDKFD_IOC_DBG_REGISTER_DEPRECATED, args);
  });
}

HSAKMT_STATUS hsaKmtDbgUnregister(HSAuint32 node) {
  return guarded([&] {
    const Process& process = Process::opened();
    kfd_ioctl_dbg_unregister_args args{.gpu_id = driver_id(process, node)};
    process.driver.call(AMDKFD_IOC_DBG_UNREGISTER_DEPRECATED, args);
  });
}

HSAKMT_STATUS hsaKmtDbgWavefrontControl(HSAuint32 node, HSA_DBG_WAVEOP operation,
                                        HSA_DBG_WAVEMODE mode, HSAuint32 trap_id,
                                        HsaDbgWaveMessage* message) {
  return guarded([&] {
    const Process& process = Process::opened();
    const uint32_t gpu_id = driver_id(process, node);
    const uint64_t memory = address_of(required(message, "message").MemoryVA);
    Message request;
    request.add(&operation);
    request.add(&mode);
    request.add(&trap_id);
    request.add(&message->DbgWaveMsg);
    request.add(&memory);
    request.send<kfd_ioctl_dbg_wave_control_args>(process.driver,
                                                  AMDKFD_IOC_DBG_WAVE_CONTROL_DEPRECATED, gpu_id);
  });
}

HSAKMT_STATUS hsaKmtDbgAddressWatch(HSAuint32 node, HSAuint32 count, HSA_DBG_WATCH_MODE modes[],
                                    void* addresses[], HSAuint64 masks[], HsaEvent* events[]) {
  return guarded([&] {
    const Process& process = Process::opened();
    const uint32_t gpu_id = driver_id(process, node);
    require(count <= MAX_ALLOWED_NUM_POINTS, "there are at most 100 watch points");
    require(masks && (!count || (modes && addresses)), "an array is NULL");
    Message request;
    request.add(&count);
    request.add(modes, count);
    request.add(addresses, count);
    request.add(masks, masks[0] ? count : 1);  // a single 0 stands for no masks
    request.add(events, events ? count : 0);
    request.send<kfd_ioctl_dbg_address_watch_args>(process.driver,
                                                   AMDKFD_IOC_DBG_ADDRESS_WATCH_DEPRECATED, gpu_id);
  });
}
