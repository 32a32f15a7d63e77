// SPDX-License-Identifier: MIT
#include "engine/schedule/occupancy.h"

#include <gmock/gmock.h>
#include <kfdkit/gpu_profiles.h>

#include "engine/queue/queue_error.h"
#include "tests/unit/engine/rig.h"

namespace kfdkit::engine {
namespace {

constexpr uint32_t kWorkgroupProcessorMode = 1 << 29;

vgpu_queue_info two_units_of(std::string_view profile) {
  vgpu_queue_info queue = {};
  describe_gpu(queue, profile);
  queue.enabled_cus = 2;
  return queue;
}

isa::Dispatch kernel_with(uint32_t rsrc1, uint32_t items, bool wave32 = false, uint32_t lds = 0) {
  isa::Dispatch dispatch;
  dispatch.rsrc1 = rsrc1;
  dispatch.workgroup_size[0] = items;
  dispatch.wave32 = wave32;
  dispatch.lds_bytes = lds;
  return dispatch;
}

// The waves for each SIMD are the occupancy that LLVM prints for kernels with these registers.
TEST(Occupancy, RegistersLimitTheWavesOfASimd) {
  struct Case {
    const char* profile;
    uint32_t rsrc1;
    bool wave32;
    uint32_t waves;
  };
  for (const auto& [profile, rsrc1, wave32, waves] : std::vector<Case>{
           {"mi50", 24 / 4 - 1, false, 10},
           {"mi50", 28 / 4 - 1, false, 9},
           {"mi50", 84 / 4 - 1, false, 3},
           {"mi50", (96 / 8 - 1) << 6, false, 8},
           {"rx580", 256 / 4 - 1, false, 1},
           {"mi210", 64 / 8 - 1, false, 8},
           {"mi210", 72 / 8 - 1, false, 7},
           {"mi210", 264 / 8 - 1, false, 1},
           {"w6800", 64 / 8 - 1, true, 16},
           {"w6800", 72 / 8 - 1, true, 12},
           {"w6800", 68 / 4 - 1, false, 7},
       }) {
    const vgpu_queue_info queue = two_units_of(profile);
    EXPECT_EQ(count_resident_workgroups(kernel_with(rsrc1, 1, wave32), queue),
              waves * queue.simds_per_cu * 2)
        << profile << ", RSRC1 " << rsrc1;
  }
}

TEST(Occupancy, AWorkgroupMustFitItsComputeUnits) {
  const auto refused = testing::ThrowsMessage<QueueError>(
      testing::HasSubstr("32 waves of 128 vector registers, and only 16 of them fit"));
  const vgpu_queue_info queue = two_units_of("w6800");
  EXPECT_THAT([&] { count_resident_workgroups(kernel_with(15, 1024, true), queue); }, refused);
  EXPECT_EQ(count_resident_workgroups(kernel_with(15 | kWorkgroupProcessorMode, 1024, true), queue),
            1);
}

// Saves all that the GPU holds of the kernel, and returns how many bytes that takes.
uint32_t saved_bytes(const isa::Dispatch& dispatch, const vgpu_queue_info& queue) {
  static const isa::WaveState kWave = {};
  static const std::vector<std::byte> kLds(64 << 10);
  static AddressSpace memory(
      [](uint64_t, size_t size) { return Mapping::anonymous(size, PROT_READ | PROT_WRITE); });

  const isa::WorkgroupState workgroup = {
      {},
      std::span(kLds).first((dispatch.lds_bytes + 511) / 512 * 512),
      std::vector(check_workgroup(dispatch), &kWave)};
  const Residents residents = {dispatch,
                               std::vector(count_resident_workgroups(dispatch, queue), workgroup)};
  return save_waves(residents, queue, memory).wave_state_used;
}

// Linux's kfd_queue.c gives each compute unit room for its VGPRs, and 84 KiB for all else.
TEST(Occupancy, AFullGpuFitsTheSaveArea) {
  for (const kfdkit_gpu_profile& gpu : kfdkit_gpu_profiles) {
    vgpu_queue_info queue = two_units_of(gpu.name);
    const uint32_t room = queue.enabled_cus * (gpu.vgpr_kib_per_cu + 84) * 1024;
    queue.control_stack_bytes = 4096;
    queue.save_area_bytes = queue.control_stack_bytes + room;
    uint32_t most = 0;
    for (const uint32_t blocks : {1, 6, 7, 8, 9, 16, 32}) {
      for (const uint32_t lds : {1, 1537, 2048, 64 << 10}) {
        for (const uint32_t items : {1, 256})
          most = std::max(
              most, saved_bytes(kernel_with(blocks - 1, items, gpu.wave_size == 32, lds), queue));
      }
    }
    EXPECT_LE(most, room) << gpu.name;
    EXPECT_GT(most, room * 0.95) << gpu.name;
  }
}

}  // namespace
}  // namespace kfdkit::engine
