// SPDX-License-Identifier: MIT
#include "libhsakmt/api/debugger.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace hsakmt::api {
namespace {

const Driver& driver_with_debugger(const Context& context) {
  context.driver.require_version(KFDX_MINOR_DEBUGGER);
  return context.driver;
}

kfdx_dbg_trap_args on_self(kfdx_dbg_trap_op operation) {
  return {.pid = static_cast<uint32_t>(getpid()), .op = operation};
}

// The API's caller releases the copy with free().
template <class T>
void* copy_to_heap(const std::vector<T>& items) {
  void* copy = calloc(std::max<size_t>(items.size(), 1), sizeof(T));
  if (!copy)
    throw std::bad_alloc();
  std::ranges::copy(items, static_cast<T*>(copy));
  return copy;
}

// Reads the driver's list of devices or queues, and clears the exceptions in the mask `clear`. It
// repeats until the whole list fits, because other threads may create queues between two attempts.
template <class Entry>
std::vector<Entry> read_entries(const Driver& driver, kfdx_dbg_trap_op operation, uint64_t clear) {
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
void hand_out(const std::vector<Entry>& entries, void** out, uint32_t* count, uint32_t* size) {
  *out = copy_to_heap(entries);
  *count = entries.size();
  *size = sizeof(Entry);
}

}  // namespace

// On Linux's driver, a GPU whose firmware reports exceptions can also be debugged. A virtual GPU
// reports exceptions without having a debugger, so both capabilities are checked.
HSAKMT_STATUS check_debug_support(Context& context) {
  const bool supported = context.driver.has(KFDX_MINOR_DEBUGGER) &&
                         context.snapshots.all_gpus_have(
                             {.ui32 = {.DebugTrapSupported = 1, .DebugSupportedFirmware = 1}});
  return supported ? HSAKMT_STATUS_SUCCESS : HSAKMT_STATUS_NOT_SUPPORTED;
}

void enable_debugging(Context& context, void** runtime_info, uint32_t* size) {
  const Driver& driver = driver_with_debugger(context);
  require(runtime_info && size, "runtime_info or size is NULL");
  std::vector<kfdx_runtime_info> info(1);
  kfdx_dbg_trap_args args = on_self(KFDX_DBG_TRAP_ENABLE);
  args.enable = {.rinfo_ptr = address_of(info.data()),
                 .rinfo_size = sizeof(kfdx_runtime_info),
                 .dbg_fd = static_cast<uint32_t>(driver.fd())};
  driver.call(KFDX_IOC_DBG_TRAP, args);
  *runtime_info = copy_to_heap(info);
  *size = sizeof(kfdx_runtime_info);
}

void disable_debugging(Context& context) {
  kfdx_dbg_trap_args args = on_self(KFDX_DBG_TRAP_DISABLE);
  driver_with_debugger(context).call(KFDX_IOC_DBG_TRAP, args);
}

void get_debug_devices(Context& context, void** entries, uint32_t* count, uint32_t* entry_size) {
  const Driver& driver = driver_with_debugger(context);
  require(entries && count && entry_size, "a result pointer is NULL");
  hand_out(read_entries<kfdx_device_snapshot>(driver, KFDX_DBG_TRAP_GET_DEVICE_SNAPSHOT, 0),
           entries, count, entry_size);
}

void get_debug_queues(Context& context, void** entries, uint32_t* count, uint32_t* entry_size,
                      bool suspend) {
  const Driver& driver = driver_with_debugger(context);
  require(entries && count && entry_size, "a result pointer is NULL");
  // The driver does not suspend a queue that is still marked as new, so reading clears that mark.
  constexpr uint64_t kNew = KFDX_EC_MASK(KFDX_EC_QUEUE_NEW);
  const auto read_queues = [&] {
    return read_entries<kfdx_queue_snapshot>(driver, KFDX_DBG_TRAP_GET_QUEUE_SNAPSHOT, kNew);
  };
  std::vector<kfdx_queue_snapshot> queues = read_queues();
  if (suspend && !queues.empty()) {
    std::vector<uint32_t> ids(queues.size());
    std::ranges::transform(queues, ids.begin(), &kfdx_queue_snapshot::queue_id);
    kfdx_dbg_trap_args args = on_self(KFDX_DBG_TRAP_SUSPEND_QUEUES);
    args.suspend_queues = {kNew, address_of(ids.data()), static_cast<uint32_t>(ids.size())};
    driver.call(KFDX_IOC_DBG_TRAP, args);
    queues = read_queues();
  }
  hand_out(queues, entries, count, entry_size);
}

HSAKMT_STATUS raw_debug_ioctl(Context& context, kfd_ioctl_dbg_trap_args* args,
                              const HSA_QUEUEID* queues, HSAuint64* result) {
  require(args, "args is NULL");
  kfdx_dbg_trap_args copy;
  memcpy(&copy, args, sizeof(copy));
  const bool suspend = copy.op == KFDX_DBG_TRAP_SUSPEND_QUEUES;
  if (queues && (suspend || copy.op == KFDX_DBG_TRAP_RESUME_QUEUES)) {
    const uint32_t count = suspend ? copy.suspend_queues.num_queues : copy.resume_queues.num_queues;
    auto* ids = pointer_to<uint32_t>(suspend ? copy.suspend_queues.queue_array_ptr
                                             : copy.resume_queues.queue_array_ptr);
    require(ids || !count, "the array of queue ids is NULL");
    for (uint32_t i = 0; i < count; ++i)
      ids[i] = context.queues.find(queues[i])->driver_id;
  }
  // Here EAGAIN means that no debug event is pending, so the ioctl must not be retried.
  const int answer = context.driver.attempt(KFDX_IOC_DBG_TRAP, args, Driver::kReturnEagain);
  if (result)
    *result = std::max(answer, -1);
  if (answer >= 0)
    return HSAKMT_STATUS_SUCCESS;
  log(Level::kError, "hsaKmtDebugTrapIoctl: the driver refused operation %u: %s", copy.op,
      strerrorname_np(-answer));
  errno = -answer;  // debuggers read errno after this call
  return HSAKMT_STATUS_ERROR;
}

}  // namespace hsakmt::api
