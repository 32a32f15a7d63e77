// SPDX-License-Identifier: MIT
// GoogleTest calls a run a success if no case failed. For a validation suite that is too little: a
// run that tested nothing fails here, and says why.
#include <fcntl.h>
#include <gtest/gtest.h>

#include <cstring>
#include <iostream>

#include "common/unique_fd.h"
#include "tests/kfdtest/support/kfd.h"

namespace kfdkit::test {
namespace {

std::string why_no_gpu() {
  if (UniqueFd(open("/dev/kfd", O_RDWR | O_CLOEXEC)))
    return "the driver has no GPU that this process may use; see `kfdctl doctor`";
  const int error = errno;
  return std::string("cannot open /dev/kfd: ") + strerror(error) +
         (error == ENOENT ? "; load amdgpu, or get a virtual GPU from `kfdctl run`"
                          : "; see `kfdctl doctor`");
}

std::string why_nothing_ran(const testing::UnitTest& run) {
  if (run.test_to_run_count() == 0)
    return "no case matches the filter '" + GTEST_FLAG_GET(filter) + "'";
  if (open_gpus().empty())
    return why_no_gpu();
  return "every selected case was skipped, for the reasons above";
}

// GoogleTest does not call listeners in a run that only lists the cases or prints the help, so such
// a run still succeeds.
class Verdict : public testing::EmptyTestEventListener {
 public:
  explicit Verdict(bool& tested_nothing) : tested_nothing_(tested_nothing) {}

  void OnTestProgramEnd(const testing::UnitTest& run) override {
    tested_nothing_ = run.successful_test_count() == 0 && !run.Failed();
  }

 private:
  bool& tested_nothing_;
};

}  // namespace
}  // namespace kfdkit::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest& run = *testing::UnitTest::GetInstance();
  static bool tested_nothing = false;
  run.listeners().Append(new kfdkit::test::Verdict(tested_nothing));
  const int status = RUN_ALL_TESTS();
  if (!tested_nothing)
    return status;
  std::cerr << "kfdtest: FAILED, because nothing was tested: " << kfdkit::test::why_nothing_ran(run)
            << '\n';
  return EXIT_FAILURE;
}
