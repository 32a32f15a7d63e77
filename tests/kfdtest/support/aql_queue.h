// SPDX-License-Identifier: MIT
//
// An AQL queue without ROCr, which would hide what the tests want to see. The layouts are taken
// from ROCr's installed headers.
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#include <array>
#include <bit>

#include "tests/kfdtest/support/code.h"
#include "tests/kfdtest/support/queue.h"

namespace kfdkit::test {

class Signal {
 public:
  explicit Signal(int64_t value = 0);

  amd_signal_t& fields() const { return memory_.as<amd_signal_t>()[0]; }
  hsa_signal_t handle() const { return {memory_.address()}; }
  std::atomic_ref<int64_t> value() const;
  // Sleeps on the signal's event until it has the value. False after a timeout.
  [[nodiscard]] bool wait(int64_t wanted = 0, milliseconds limit = kPatience) const;

 private:
  Buffer memory_ = Buffer::host(kPage);
  Event event_;
};

class AqlQueue : public Queue {
 public:
  using Packet = std::array<uint32_t, 16>;
  using Arguments = std::initializer_list<Address>;  // Every argument has 64 bits.

  static constexpr uint32_t kSlots = 64;

  // Throws unless Code::exists_for(gpu).
  explicit AqlQueue(const Gpu& gpu);
  ~AqlQueue() { destroy(); }

  // Starts a kernel of kernels.cl, in workgroups of 64.
  void dispatch(std::string_view kernel, uint32_t work_items, Arguments arguments = {});
  // Shorthands that dispatch the kernels `copy` and `fill`. Sizes must be whole dwords.
  void copy(Address target, Address source, size_t bytes);
  void fill(Address target, uint32_t value, size_t bytes);
  // Waits for every dispatch(). False after a timeout.
  [[nodiscard]] bool finish(milliseconds limit = kPatience) const {
    return pending_.wait(0, limit);
  }

  // A header that makes a packet wait for earlier ones, with fences of system scope.
  static uint16_t header(hsa_packet_type_t type);
  // Makes a packet with no completion signal. It must be the next one submitted, because its
  // arguments are stored in a buffer that belongs to the next slot of the ring.
  hsa_kernel_dispatch_packet_t make_dispatch(std::string_view kernel, uint32_t work_items,
                                             Arguments arguments = {});
  template <class AnyPacket>
  void submit(const AnyPacket& packet) {
    submit_dwords(std::bit_cast<Packet>(packet));
  }

  amd_queue_t& fields() const { return fields_.as<amd_queue_t>()[0]; }
  uint64_t read_index() const { return load(*resource_.Queue_read_ptr_aql); }
  const Code& code() const { return code_; }

  // Scratch requests arrive here, and so do errors unless the process has enabled a runtime.
  const Signal& inactive_signal() const { return inactive_; }
  // After RUNTIME_ENABLE, errors arrive here as HSA_EC_MASK() bits. Returns 0 after a timeout.
  [[nodiscard]] uint64_t wait_for_exception(milliseconds limit = kPatience) const;

 private:
  void wait_for_slot() const;
  void submit_dwords(const Packet& packet);

  const Code code_;
  const Buffer fields_ = Buffer::host(kPage);
  const Buffer arguments_ = Buffer::host(kSlots * sizeof(Packet));
  const Signal pending_;
  const Signal inactive_;
  const Event error_event_;
  volatile HSAint64 error_reason_ = 0;
  uint64_t write_index_ = 0;
};

}  // namespace kfdkit::test
