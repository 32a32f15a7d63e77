// SPDX-License-Identifier: MIT
// A GoogleTest program whose cases end in every way that suites.sh must tell apart. Each appends
// its name to the file that the variable STAND_IN_CALLS names.
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>

namespace {

class StandIn : public testing::Test {
 protected:
  void SetUp() override {
    const char* calls = secure_getenv("STAND_IN_CALLS");
    ASSERT_NE(calls, nullptr);
    std::ofstream(calls, std::ios::app)
        << testing::UnitTest::GetInstance()->current_test_info()->name() << '\n';
  }
};

TEST_F(StandIn, Passes) { std::fputs("a line without its end", stdout); }

TEST_F(StandIn, Fails) { FAIL(); }

TEST_F(StandIn, Skips) { GTEST_SKIP(); }

TEST_F(StandIn, IsKilled) { raise(SIGKILL); }

TEST_F(StandIn, ExitsWithZero) { _exit(0); }

TEST_F(StandIn, MayHang) {
  if (secure_getenv("STAND_IN_HANGS") == nullptr)
    return;
  signal(SIGTERM, SIG_IGN);
  for (;;)
    pause();
}

TEST_F(StandIn, PassesToo) {}

TEST_F(StandIn, IsLarge) {}

TEST_F(StandIn, DISABLED_ByItsAuthor) {}

TEST_F(StandIn, CrashesAtExit) {
  std::atexit([] { raise(SIGKILL); });
}

}  // namespace
