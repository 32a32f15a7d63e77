// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run/gpu_advice.h"

#include <gmock/gmock.h>
#include <kfdkit/gpu_profiles.h>
#include <sys/stat.h>

#include <set>

#include "tools/kfdctl/gpu/offload_bundle.h"
#include "tools/kfdctl/gpu/target.h"

namespace kfdctl {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;
using testing::Optional;

fs::path compiled(const char* name) { return fs::path(OFFLOAD_FILES) / name; }

// The advice to use any profile that has one of the targets.
std::string use_any_of(const std::set<std::string_view>& targets) {
  std::string advice;
  for (const kfdkit_gpu_profile& profile : kfdkit_gpu_profiles) {
    if (targets.contains(kfdkit_profile_target(&profile)->name))
      advice.append(advice.empty() ? "; use --gpu " : " or --gpu ").append(profile.name);
  }
  EXPECT_THAT(advice, testing::Not(IsEmpty()));
  return advice;
}

class GpuAdvice : public testing::Test {
 protected:
  void SetUp() override { fs::create_directory(folder_); }
  void TearDown() override { fs::remove_all(folder_); }

  fs::path file_with(std::string_view contents) const {
    write_file(folder_ / "file", contents);
    return folder_ / "file";
  }

  // A copy of the program, in which `bytes` overwrite what lies `offset` after the last `mark`.
  fs::path patched(std::string_view mark, size_t offset, std::string_view bytes) const {
    std::string program = read_file(compiled("two_units"));
    return file_with(program.replace(program.rfind(mark) + offset, bytes.size(), bytes));
  }

  const fs::path folder_ = testing::TempDir() + "gpu_advice." + std::to_string(getpid());
};

TEST_F(GpuAdvice, ReadsTheTargetsOfEveryBundle) {
  EXPECT_THAT(read_offload_targets(compiled("two_units")),
              ElementsAre("gfx1030", "gfx906:sramecc+"));
}

TEST_F(GpuAdvice, NamesTheFileItsTargetsAndEachGpuThatFits) {
  const fs::path program = compiled("two_units");
  EXPECT_EQ(advise_on_gpu({"/bin/sh", program}, {}),
            program.string() +
                " has code for gfx1030, gfx906:sramecc+, which does not fit mi210 (gfx90a)" +
                use_any_of({"gfx906", "gfx1030"}));
}

TEST_F(GpuAdvice, IsSilentIfAnyOfTheGpusFits) {
  EXPECT_EQ(advise_on_gpu({compiled("two_units")}, {"mi210", "w6800:vram_mib=64"}), std::nullopt);
}

TEST_F(GpuAdvice, SaysHowToBuildIfNoProfileHasTheFeature) {
  EXPECT_THAT(advise_on_gpu({compiled("gfx906_sramecc-.o")}, {"mi50"}),
              Optional(EndsWith("no profile fits, so build it with --offload-arch=gfx906")));
}

TEST_F(GpuAdvice, XnackFollowsTheEnvironment) {
  const fs::path file = compiled("gfx90a_xnack+.o");
  const Environment plain({});
  const Environment with_xnack({"HSA_XNACK=1"});
  EXPECT_THAT(advise_on_gpu({file}, {}, &plain),
              Optional(testing::HasSubstr("use --gpu mi210 --env HSA_XNACK=1")));
  EXPECT_EQ(advise_on_gpu({file}, {}, &with_xnack), std::nullopt);
  EXPECT_EQ(advise_on_gpu({file}, {}), std::nullopt);
}

TEST_F(GpuAdvice, IsSilentIfTheRuntimeTakesTheGpuForAnother) {
  const Environment overridden({"HSA_OVERRIDE_GFX_VERSION=9.0.6"});
  EXPECT_EQ(advise_on_gpu({compiled("two_units")}, {}, &overridden), std::nullopt);
}

// Our compiler is too old for generic targets, so names of the same length replace its own.
TEST_F(GpuAdvice, GenericCodeFitsItsFamilyOnly) {
  const fs::path file =
      patched("hipv4-amdgcn-amd-amdhsa--gfx906", 0, "hipv4-amdgcn-amd-amdhsa--gfx10-3-generic");
  EXPECT_THAT(read_offload_targets(file), ElementsAre("gfx10-3-generic", "gfx1030"));
  const std::string object = read_file(file);
  const fs::path alone =
      file_with(std::string(object).replace(object.find("--gfx1030"), 9, "--gfx1100"));
  EXPECT_THAT(advise_on_gpu({alone}, {}), Optional(EndsWith(use_any_of({"gfx1030"}))));
}

TEST_F(GpuAdvice, PassesOverWhatIsNoProgram) {
  ASSERT_EQ(mkfifo((folder_ / "fifo").c_str(), 0600), 0);
  EXPECT_EQ(advise_on_gpu({folder_, folder_ / "fifo", folder_ / "missing", "/dev/zero",
                           file_with("#!/bin/sh\n")},
                          {}),
            std::nullopt);
}

// The layouts are those of LLVM's documentation of clang-offload-bundler.
TEST_F(GpuAdvice, ReadsBundlesThatAreCompressedWithZstandard) {
  const auto number = [](uint64_t value, size_t size) {
    return std::string(reinterpret_cast<const char*>(&value), size);
  };
  const std::string id = "hipv4-amdgcn-amd-amdhsa--gfx1201";
  const std::string plain = "__CLANG_OFFLOAD_BUNDLE__" + number(1, 8) + number(0, 8) +
                            number(0, 8) + number(id.size(), 8) + id;
  // A frame of one block that is stored as it is (RFC 8878).
  const std::string frame =
      "\x28\xb5\x2f\xfd\x20" + number(plain.size(), 1) + number(plain.size() << 3 | 1, 3) + plain;
  const std::string program = read_file(compiled("two_units"));
  // Two such bundles take the place of the first one.
  const size_t first = program.find("__CLANG_OFFLOAD_BUNDLE__");
  const size_t room = program.rfind("__CLANG_OFFLOAD_BUNDLE__") - first;
  for (const auto& [version, width] : {std::pair{2, 4}, {3, 8}}) {
    std::string bundle = "CCOB" + number(version, 2) + number(1, 2) +
                         number(16 + 2 * width + frame.size(), width) +
                         number(plain.size(), width) + number(0, 8) + frame;
    bundle.resize(room / 2);
    EXPECT_THAT(
        read_offload_targets(file_with(std::string(program).replace(first, room, bundle + bundle))),
        ElementsAre("gfx1030", "gfx1201"));
  }
}

TEST_F(GpuAdvice, PassesOverDamagedBundles) {
  constexpr std::string_view kMagic = "__CLANG_OFFLOAD_BUNDLE__";
  const std::string huge(8, '\xff');
  // The count, and then the first entry's offset, size and length of id.
  for (size_t field = 0; field < 4; ++field)
    EXPECT_THAT(read_offload_targets(patched(kMagic, kMagic.size() + 8 * field, huge)), IsEmpty());
  EXPECT_THAT(read_offload_targets(patched(kMagic, 0, "CCOB")), IsEmpty());

  const std::string program = read_file(compiled("two_units"));
  for (size_t size = 0; size < program.size(); size += 997)
    EXPECT_THAT(read_offload_targets(file_with(program.substr(0, size))), IsEmpty()) << size;
}

}  // namespace
}  // namespace kfdctl
