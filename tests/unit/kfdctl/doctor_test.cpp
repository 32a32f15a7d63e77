// SPDX-License-Identifier: MIT
// The doctor's properties over many inputs, and the failures that no made-up machine can cause.
#include "tools/kfdctl/doctor/doctor.h"

#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "tools/kfdctl/doctor/machine/device_access.h"

namespace kfdctl {
namespace {

using testing::AnyOf;
using testing::HasSubstr;

// The verdict on the first GPU of a dump. kUnknown if the dump has no GPU, or is refused.
AtomicsVerdict verdict_of(const std::string& text) try {
  const Diagnosis diagnosis = examine_pastes({{"dump", text}});
  return diagnosis.gpus.empty() ? AtomicsVerdict::kUnknown : diagnosis.gpus.front().atomics.verdict;
} catch (const std::runtime_error&) {
  return AtomicsVerdict::kUnknown;
}

TEST(Dump, LosingALineOrTheEndNeverGivesAnotherVerdict) {
  for (const auto& [name, verdict] : {std::pair{"switch-does-not-route", AtomicsVerdict::kRejected},
                                      {"two-cards-one-in-chipset-slot", AtomicsVerdict::kWorks}}) {
    const std::string text = read_file(fmt::format("{}/{}.txt", PCI_DUMPS, name));
    ASSERT_EQ(verdict_of(text), verdict);
    const size_t gpus = examine_pastes({{"dump", text}}).gpus.size();
    int undecided = 0;
    for (size_t start = 0, end = 0; (end = text.find('\n', start)) != text.npos; start = end + 1) {
      const Diagnosis without_line =
          examine_pastes({{"dump", text.substr(0, start) + text.substr(end)}});
      if (without_line.gpus.size() == gpus) {
        EXPECT_THAT(without_line.gpus.front().atomics.verdict,
                    AnyOf(verdict, AtomicsVerdict::kUnknown))
            << start;
        undecided += without_line.gpus.front().atomics.verdict == AtomicsVerdict::kUnknown;
      }
      EXPECT_THAT(verdict_of(text.substr(0, end - 1)), AnyOf(verdict, AtomicsVerdict::kUnknown))
          << start;
    }
    EXPECT_GT(undecided, 3);
  }
}

// A cycle in the list of capabilities must not hang the parser.
TEST(PciDevice, SurvivesAnyCapabilityList) {
  std::mt19937 random(1);
  int damaged = 0;
  int found = 0;
  for (int round = 0; round < 5000; ++round) {
    PciConfig config(kPciConfigSize);
    for (std::optional<uint8_t>& byte : config)
      byte = random() % 8 ? random() : 0x10;
    const std::optional<Express> express = decode_config({}, config).express;
    damaged += !express;
    found += express && express->role != Express::Role::kConventional;
  }
  EXPECT_GT(damaged, 100);
  EXPECT_GT(found, 100);
}

TEST(OpenError, EveryErrnoIsNamedAndHasAdvice) {
  for (int error = 1; error <= EHWPOISON; ++error) {
    const Check check = explain_open_error({}, "/dev/kfd", {.error = error});
    EXPECT_THAT(check.finding, HasSubstr(std::strerror(error)));
    EXPECT_NE(check.advice, "") << error;
  }
}

TEST(OpenError, TheDriversOwnErrorsAreNotBlamedOnPermissions) {
  for (const int error : {ENOMEM, EINVAL, EAGAIN, EFAULT})
    EXPECT_THAT(explain_open_error({}, "/dev/kfd", {.error = error}).advice, HasSubstr("dmesg"));
  EXPECT_THAT(explain_open_error({}, "/dev/kfd", {.error = ENOMEM}).finding,
              HasSubstr("(ENOMEM). This is no matter of permissions"));
}

TEST(OpenError, ASecurityModuleIsBlamedOnlyIfTheModeAllows) {
  DeviceAccess access{.error = EACCES,
                      .described = true,
                      .mode = 0660,
                      .gid = 105,
                      .group = "render",
                      .user = "user"};
  Machine machine;
  machine.files.put(kSelinuxEnforceFile, "1");
  const auto advice = [&] { return explain_open_error(machine, "/dev/kfd", access).advice; };
  EXPECT_THAT(advice(), HasSubstr("usermod -aG render user"));
  access.mode_allows = true;
  EXPECT_THAT(advice(), HasSubstr("audit2why"));
  machine.files.put(kSecurityLabelFile, "container_t\n");
  EXPECT_THAT(advice(), HasSubstr("container_use_devices"));
}

}  // namespace
}  // namespace kfdctl
