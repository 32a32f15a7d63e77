// SPDX-License-Identifier: MIT
//
// The tables in include/kfdkit, against clang, against a real card, and against each other.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <kfdkit/gpu_chips.h>
#include <kfdkit/gpu_profiles.h>

#include <cstdio>
#include <string>
#include <vector>

#include "common/system_error.h"

namespace kfdkit {
namespace {

using testing::HasSubstr;

struct Compilation {
  bool succeeded;
  std::string output;  // Both the assembly and the messages.
};

// `source` is OpenCL C, and must not hold a single quote.
Compilation compile(const std::string& options, const std::string& source = "") {
  const std::string command = fmt::format(
      "echo '{}' | '{}' -target amdgcn-amd-amdhsa -nogpulib -cl-no-stdinc -O2 -S -x cl {} -o - - "
      "2>&1",
      source, CLANG, options);
  FILE* const pipe = popen(command.c_str(), "r");
  if (pipe == nullptr)
    throw_errno(command);
  std::string output;
  for (int byte = 0; (byte = std::fgetc(pipe)) != EOF;)
    output += static_cast<char>(byte);
  return {pclose(pipe) == 0, output};
}

// The rows that this clang can check. Old releases lack new targets, and new ones have dropped
// gfx940 and gfx941. It must know all that we emulate, since the tests compile for those.
std::vector<const kfdkit_target*> targets_that_clang_knows() {
  const std::string known = compile("--print-supported-cpus").output;
  std::vector<const kfdkit_target*> targets;
  for (const kfdkit_target& target : kfdkit_targets) {
    if (known.find(fmt::format("\t{}\n", target.name)) != known.npos)
      targets.push_back(&target);
    else
      EXPECT_EQ(target.emulation, nullptr) << CLANG " does not know " << target.name;
  }
  return targets;
}

// The waves per SIMD that clang reports for one kernel of an assembly listing.
unsigned occupancy(const std::string& assembly, const std::string& kernel) {
  const std::string label = "; Occupancy: ";
  const size_t at = assembly.find(label, assembly.find("\n" + kernel + ":"));
  return at == assembly.npos ? 0 : std::stoul(assembly.substr(at + label.size()));
}

TEST(Targets, EachIsFoundByTheVersionThatItsNameSpells) {
  for (const kfdkit_target& target : kfdkit_targets) {
    const uint32_t version = target.version;
    EXPECT_EQ(target.name,
              fmt::format("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100));
    EXPECT_EQ(kfdkit_find_target(version), &target) << target.name << " has two rows";
  }
}

TEST(Targets, AnUnknownVersionIsNotTakenForAKnownOne) {
  for (const uint32_t version : {0, 90011, 100399, 990000})
    EXPECT_EQ(kfdkit_find_target(version), nullptr) << version;
}

TEST(Targets, ComputeUnitsAreAsClangHasThem) {
  constexpr unsigned kRegisters = 120;  // No target's allocation granule changes the result.
  for (const kfdkit_target* target : targets_that_clang_knows()) {
    SCOPED_TRACE(target->name);
    const kfdkit_compute_unit& cu = *target->cu;
    const bool agprs = kfdkit_target_has(target, KFDKIT_COMPUTE_ONLY);
    const std::string source = fmt::format(
        R"(kernel void few(void) {{}} kernel void many(void) {{ __asm volatile("" ::: "v{}", "{}{}"); }})",
        kRegisters - 1, agprs ? 'a' : 'v', kRegisters - 1);
    const Compilation result = compile(fmt::format("-mcpu={}", target->name), source);
    // HSA has no ABI for gfx6, which lacks flat addresses.
    if (result.output.find("does not support the amdhsa OS") != std::string::npos)
      continue;
    ASSERT_TRUE(result.succeeded) << result.output;

    EXPECT_THAT(result.output, HasSubstr(fmt::format(".wavefront_size: {}", cu.wave_size)));
    // A hardware fault makes clang give every gfx802 kernel 96 SGPRs, and those limit the waves.
    const bool limited_by_sgprs = target->version == 80002;
    EXPECT_EQ(occupancy(result.output, "few"), limited_by_sgprs ? 8 : cu.waves_per_simd);
    const unsigned wave_bytes = (agprs ? 2 : 1) * kRegisters * cu.wave_size * 4;
    EXPECT_EQ(occupancy(result.output, "many"), cu.vgpr_kib * 1024 / cu.simds / wave_bytes);
    EXPECT_EQ(result.output.find(".amdhsa_workgroup_processor_mode") != std::string::npos,
              kfdkit_target_has(target, KFDKIT_WORKGROUP_PROCESSORS));
  }
}

TEST(Targets, SramEccAndXnackAreFeaturesThatClangAccepts) {
  for (const kfdkit_target* target : targets_that_clang_knows()) {
    const auto accepts = [&](const char* feature) {
      return compile(fmt::format("-### -mcpu={}:{}", target->name, feature))
                 .output.find("invalid target ID") == std::string::npos;
    };
    EXPECT_EQ(accepts("sramecc+"), kfdkit_target_has(target, KFDKIT_SRAM_ECC)) << target->name;
    // The converse is false: Linux never uses the XNACK of gfx8's APUs or of gfx10.1.
    EXPECT_TRUE(kfdkit_default_xnack(target) == KFDKIT_XNACK_NEVER || accepts("xnack+"))
        << target->name;
  }
}

// An RX 7900 XTX shows these sizes in sysfs, as cwsr_size and ctl_stack_size. Its control stack is
// larger than gfx10 allows. The thunk's tests have the sizes of more chips.
TEST(Targets, TheSaveAreaIsThatOfARealCard) {
  const kfdkit_save_area_sizes sizes = kfdkit_size_save_area(kfdkit_find_target(110000)->cu, 96, 6);
  EXPECT_EQ(sizes.context, 46047232);
  EXPECT_EQ(sizes.control_stack, 40960);
}

// Linux's kfd_gws_init() offers GWS on gfx9, and on everything from gfx10.3 on.
TEST(Targets, GwsIsWhereLinuxOffersIt) {
  for (const kfdkit_target& target : kfdkit_targets) {
    EXPECT_EQ(kfdkit_target_has(&target, KFDKIT_GWS),
              target.version / 10000 == 9 || target.version >= 100300)
        << target.name;
  }
}

TEST(Targets, EveryChipHasOne) {
  for (const kfdkit_chip& chip : kfdkit_chips) {
    EXPECT_TRUE(chip.gfx_target_version == 0 || kfdkit_find_target(chip.gfx_target_version))
        << chip.name;
  }
}

TEST(Profiles, EachIsAKnownChipOfAnEmulatedTarget) {
  for (const kfdkit_gpu_profile& profile : kfdkit_gpu_profiles) {
    SCOPED_TRACE(profile.name);
    const kfdkit_target* target = kfdkit_profile_target(&profile);
    ASSERT_NE(target, nullptr) << "gpu_targets.h lacks its target";
    EXPECT_NE(target->emulation, nullptr) << "the engine does not emulate " << target->name;
    const kfdkit_chip* chip = kfdkit_find_chip(profile.pci_device);
    ASSERT_NE(chip, nullptr) << "gpu_chips.h lacks its PCI id";
    EXPECT_EQ(chip->gfx_target_version, target->version);
    EXPECT_EQ((chip->flags & KFDKIT_APU) != 0, profile.apu != 0);
    EXPECT_LE(profile.compute_units,
              profile.shader_engines * profile.arrays_per_engine * profile.cu_slots_per_array);
  }
}

}  // namespace
}  // namespace kfdkit
