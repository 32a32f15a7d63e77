// SPDX-License-Identifier: MIT
#include "engine/schedule/occupancy.h"

#include <gmock/gmock.h>
#include <kfdkit/gpu_profiles.h>

#include "engine/queue/queue_error.h"
#include "engine/schedule/save_area.h"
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

uint32_t resident(const isa::Dispatch& dispatch, const vgpu_queue_info& queue) {
  return count_resident_workgroups(dispatch, target_of(queue), queue.enabled_cus);
}

isa::Dispatch kernel_with(uint32_t rsrc1, uint32_t items, bool wave32 = false, uint32_t lds = 0) {
  isa::Dispatch dispatch;
  dispatch.rsrc1 = rsrc1;
  dispatch.workgroup_size[0] = items;
  dispatch.wave32 = wave32;
  dispatch.lds_bytes = lds;
  return dispatch;
}

struct RegisterUse {
  const char* name;
  const char* profile;
  uint32_t rsrc1;
  bool wave32;
  uint32_t waves;
};

void PrintTo(const RegisterUse& use, std::ostream* out) { *out << use.name; }

// The waves for each SIMD are the occupancy that LLVM prints for kernels with these registers.
const RegisterUse kRegisterUses[] = {
    {"Gfx906With24Vgprs", "mi50", 24 / 4 - 1, false, 10},
    {"Gfx906With28Vgprs", "mi50", 28 / 4 - 1, false, 9},
    {"Gfx906With84Vgprs", "mi50", 84 / 4 - 1, false, 3},
    {"Gfx906With96Sgprs", "mi50", (96 / 8 - 1) << 6, false, 8},
    {"Gfx803With256Vgprs", "rx580", 256 / 4 - 1, false, 1},
    {"Gfx90aWith16Vgprs", "mi210", 16 / 8 - 1, false, 8},
    {"Gfx90aWith64Vgprs", "mi210", 64 / 8 - 1, false, 8},
    {"Gfx90aWith72Vgprs", "mi210", 72 / 8 - 1, false, 7},
    {"Gfx90aWith264Vgprs", "mi210", 264 / 8 - 1, false, 1},
    {"Gfx1030Wave32With16Vgprs", "w6800", 16 / 8 - 1, true, 16},
    {"Gfx1030Wave32With64Vgprs", "w6800", 64 / 8 - 1, true, 16},
    {"Gfx1030Wave32With72Vgprs", "w6800", 72 / 8 - 1, true, 12},
    {"Gfx1030Wave64With68Vgprs", "w6800", 68 / 4 - 1, false, 7},
};

class WavesOfASimd : public testing::TestWithParam<RegisterUse> {};

TEST_P(WavesOfASimd, AreLlvmsOccupancy) {
  const RegisterUse& use = GetParam();
  const vgpu_queue_info queue = two_units_of(use.profile);
  EXPECT_EQ(resident(kernel_with(use.rsrc1, 1, use.wave32), queue),
            use.waves * target_of(queue).cu->simds * 2);
}

INSTANTIATE_TEST_SUITE_P(, WavesOfASimd, testing::ValuesIn(kRegisterUses),
                         testing::PrintToStringParamName());

// The CDNA 2 manual gives a compute unit 64 KiB of LDS.
TEST(Occupancy, TheLdsLimitsTheWorkgroupsOfAComputeUnit) {
  const vgpu_queue_info queue = two_units_of("mi210");
  EXPECT_EQ(resident(kernel_with(0, 1, false, 16 << 10), queue), 4 * 2);
  EXPECT_EQ(resident(kernel_with(0, 1, false, (16 << 10) + 1), queue), 3 * 2);
  EXPECT_EQ(resident(kernel_with(0, 1, false, 64 << 10), queue), 1 * 2);
  EXPECT_THAT([&] { resident(kernel_with(0, 1, false, (64 << 10) + 1), queue); },
              testing::ThrowsMessage<QueueError>(testing::HasSubstr("and there are 65536")));
}

TEST(Occupancy, AWorkgroupMustFitItsComputeUnits) {
  const auto refused = testing::ThrowsMessage<QueueError>(
      testing::HasSubstr("32 waves of 128 vector registers, and only 16 of them fit"));
  const vgpu_queue_info queue = two_units_of("w6800");
  EXPECT_THAT([&] { resident(kernel_with(15, 1024, true), queue); }, refused);
  EXPECT_EQ(resident(kernel_with(15 | kWorkgroupProcessorMode, 1024, true), queue), 1);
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
      std::vector(check_workgroup(dispatch, target_of(queue)), &kWave)};
  return write_waves(std::vector(resident(dispatch, queue), workgroup), {dispatch}, queue, memory)
      .wave_state;
}

// Linux's kfd_queue.c gives each compute unit room for its VGPRs, and 84 KiB for all else.
TEST(Occupancy, AFullGpuFitsTheSaveArea) {
  for (const kfdkit_gpu_profile& gpu : kfdkit_gpu_profiles) {
    vgpu_queue_info queue = two_units_of(gpu.name);
    const kfdkit_compute_unit& cu = *target_of(queue).cu;
    const uint32_t room = queue.enabled_cus * (cu.vgpr_kib + 84) * 1024;
    queue.control_stack_bytes = 4096;
    queue.save_area_bytes = queue.control_stack_bytes + room;
    uint32_t most = 0;
    for (const uint32_t blocks : {1, 6, 7, 8, 9, 16, 32}) {
      for (const uint32_t lds : {1, 1537, 2048, 64 << 10}) {
        for (const uint32_t items : {1, 256})
          most = std::max(
              most, saved_bytes(kernel_with(blocks - 1, items, cu.wave_size == 32, lds), queue));
      }
    }
    EXPECT_LE(most, room) << gpu.name;
    EXPECT_GT(most, room * 0.95) << gpu.name;
  }
}

}  // namespace
}  // namespace kfdkit::engine
