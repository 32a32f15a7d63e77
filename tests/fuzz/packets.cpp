// SPDX-License-Identifier: MIT
//
// The input is a byte that picks the kind of queue, and then the client's memory, with the ring at
// its start. So descriptors, signals, indirect buffers and code are all up to the fuzzer.
#include <kfdkit/gpu_profiles.h>

#include "engine/serve.h"
#include "tests/fuzz/memory.h"

namespace kfdkit::fuzz {
namespace {

// A queue with a full ring. It is destroyed when it has drained, or after 100 reads of its status.
class OneShotQueue final : public engine::QueueHandle {
 public:
  OneShotQueue(const ClientMemory& memory, uint8_t kind) : memory_(memory) {
    const kfdkit_gpu_profile& gpu = kfdkit_gpu_profiles[kind / 4 % std::size(kfdkit_gpu_profiles)];

    info_.format = kind % 4;
    info_.gfx_target_version = gpu.gfx_target_version;
    info_.flags = kind >= 128 ? VGPU_QUEUE_INFO_GWS : 0;
    info_.ring_address = info_.format == VGPU_QUEUE_SDMA_JOBS ? 4 : 0;  // A job cannot be at 0.
    info_.ring_bytes = kRingBytes;
    info_.read_pointer_address = kRingBytes + 128;
    info_.write_pointer_address = kRingBytes + 56;
    info_.save_area_address = ClientMemory::kSize / 2;
    info_.save_area_bytes = ClientMemory::kSize / 2;
    info_.control_stack_bytes = 4096;
    info_.lds_aperture = uint64_t{1} << 48;
    info_.scratch_aperture = uint64_t{2} << 48;
    info_.priority = 7;
    info_.enabled_cus = 2;
    info_.shader_engines = 2;
  }

  uint64_t doorbell() const override {
    return info_.format == VGPU_QUEUE_SDMA ? kRingBytes - 4 : kRingBytes / 4 - 1;
  }
  vgpu_queue_status status() const override {
    ++looks_;
    return {looks_ < 100 ? VGPU_QUEUE_ACTIVE : VGPU_QUEUE_GONE, generation()};
  }
  vgpu_queue_info info() override {
    info_.generation = generation();
    // The queue is unloaded once in each generation, and then runs on from the client's memory.
    info_.flags &= ~VGPU_QUEUE_INFO_UNLOAD;
    if ((info_.flags & VGPU_QUEUE_INFO_GWS) != 0 && unloaded_in_ != info_.generation)
      info_.flags |= VGPU_QUEUE_INFO_UNLOAD;
    return info_;
  }
  Mapping map_window(uint64_t base, size_t size) override { return memory_.map_window(base, size); }
  CodeRanges::Range executable_range(uint64_t address) override {
    constexpr uint64_t kEnd = ClientMemory::kSize / 2;
    return {0, address < kEnd ? kEnd : 0};
  }
  bool wait(uint64_t, uint32_t, uint32_t) override { throw engine::QueueGone(); }
  void interrupt(uint32_t) override {}
  void report_fault(const MemoryFault&) override {}
  void report_exception(uint32_t) override {}
  bool report_activity(const vgpu_queue_report&) override { return true; }
  vgpu_queue_allocation nearest_allocation(uint64_t) override { return {}; }
  bool load(vgpu_queue_saved&) override { return true; }
  // Like a hostile debugger, this edits the save area. The input says where and how.
  void unload(const vgpu_queue_saved&) override {
    struct Edit {
      uint16_t offset;
      uint8_t flipped_bits;
    };
    unloaded_in_ = generation();
    std::array<Edit, 16> edits = {};
    std::memcpy(edits.data(), memory_.data() + kRingBytes + 512, sizeof edits);
    std::byte* const area = memory_.data() + info_.save_area_address;
    for (const Edit& edit : edits)
      area[edit.offset % info_.save_area_bytes] ^= static_cast<std::byte>(edit.flipped_bits);
  }
  void finish_buffer() override { throw engine::QueueGone(); }

 private:
  static constexpr uint32_t kRingBytes = 1024;

  uint32_t generation() const { return looks_ / 16; }

  const ClientMemory& memory_;
  vgpu_queue_info info_ = {};
  mutable uint32_t looks_ = 0;
  uint32_t unloaded_in_ = 0;
};

}  // namespace
}  // namespace kfdkit::fuzz

// Nothing will end a wait, so sleeping would only cost time.
extern "C" int __wrap_nanosleep(const timespec*, timespec*) { return 0; }

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace kfdkit;
  static const fuzz::ClientMemory memory;

  if (size == 0)
    return 0;
  memory.reset({data + 1, size - 1});
  fuzz::OneShotQueue queue(memory, data[0]);
  engine::serve(
      queue, {isa::make_core, 1}, [](std::string_view) {}, /*log_packets=*/true);
  return 0;
}
