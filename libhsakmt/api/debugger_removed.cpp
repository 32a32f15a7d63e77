// SPDX-License-Identifier: MIT
#include "libhsakmt/api/debugger_removed.h"

#include <cstddef>
#include <vector>

namespace hsakmt::api {
namespace {

// These ioctls take most of their arguments packed into one buffer, without padding.
class PackedArguments {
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

}  // namespace

void register_debugger(Context& context, uint32_t node) {
  kfd_ioctl_dbg_register_args args{.gpu_id = context.gpu_id_at(node)};
  context.driver.call(AMDKFD_IOC_DBG_REGISTER_DEPRECATED, args);
}

void unregister_debugger(Context& context, uint32_t node) {
  kfd_ioctl_dbg_unregister_args args{.gpu_id = context.gpu_id_at(node)};
  context.driver.call(AMDKFD_IOC_DBG_UNREGISTER_DEPRECATED, args);
}

void control_waves(Context& context, uint32_t node, HSA_DBG_WAVEOP operation, HSA_DBG_WAVEMODE mode,
                   uint32_t trap_id, const HsaDbgWaveMessage* message) {
  const uint32_t gpu_id = context.gpu_id_at(node);
  const uint64_t memory = address_of(required(message, "message").MemoryVA);
  PackedArguments packed;
  packed.add(&operation);
  packed.add(&mode);
  packed.add(&trap_id);
  packed.add(&message->DbgWaveMsg);
  packed.add(&memory);
  packed.send<kfd_ioctl_dbg_wave_control_args>(context.driver,
                                               AMDKFD_IOC_DBG_WAVE_CONTROL_DEPRECATED, gpu_id);
}

void watch_addresses(Context& context, uint32_t node, uint32_t count,
                     const HSA_DBG_WATCH_MODE* modes, void** addresses, const HSAuint64* masks,
                     HsaEvent** events) {
  const uint32_t gpu_id = context.gpu_id_at(node);
  require(count <= MAX_ALLOWED_NUM_POINTS, "there are at most 100 watch points");
  require(masks && (!count || (modes && addresses)), "an array is NULL");
  PackedArguments packed;
  packed.add(&count);
  packed.add(modes, count);
  packed.add(addresses, count);
  packed.add(masks, masks[0] ? count : 1);  // a single 0 means that there are no masks
  packed.add(events, events ? count : 0);
  packed.send<kfd_ioctl_dbg_address_watch_args>(context.driver,
                                                AMDKFD_IOC_DBG_ADDRESS_WATCH_DEPRECATED, gpu_id);
}

}  // namespace hsakmt::api
