// SPDX-License-Identifier: MIT
//
// The guest's CPU: how it is described, and the registers of the threads that share it.
#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <future>
#include <numeric>

namespace kfdkit {
namespace {

std::string read_text(const std::string& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

// The C library's answer comes from the CPUID instruction, and so is independent of the guest's
// kernel.
TEST(Description, TheFirstCacheIsTheCpusOwn) {
  const std::string cache = "/sys/devices/system/cpu/cpu0/cache/index0/";
  EXPECT_EQ(read_text(cache + "level"), "1\n");
  EXPECT_EQ(read_text(cache + "type"), "Data\n");
  EXPECT_EQ(read_text(cache + "shared_cpu_list"), "0\n");
  EXPECT_EQ(read_text(cache + "size"),
            std::to_string(sysconf(_SC_LEVEL1_DCACHE_SIZE) / 1024) + "K\n");
  EXPECT_EQ(read_text(cache + "coherency_line_size"),
            std::to_string(sysconf(_SC_LEVEL1_DCACHE_LINESIZE)) + "\n");
}

TEST(Description, TheOnlyCpuHasANodeAndAnApicId) {
  EXPECT_EQ(read_text("/sys/devices/system/cpu/possible"), "0\n");
  EXPECT_TRUE(std::filesystem::equivalent("/sys/devices/system/node/node0/cpu0",
                                          "/sys/devices/system/cpu/cpu0"));
  EXPECT_NE(read_text("/proc/cpuinfo").find("\napicid\t\t: 0\n"), std::string::npos);
}

using Vector = std::array<uint8_t, 64>;

// Each of these functions keeps `in` in registers across a system call, and returns what the
// registers hold afterwards.
Vector across_call_avx(const Vector& in, long number, long first, long second) {
  Vector out = {};
  asm volatile(
      "vmovdqu (%[in]), %%ymm14; vmovdqu 32(%[in]), %%ymm15; syscall;"
      "vmovdqu %%ymm14, (%[out]); vmovdqu %%ymm15, 32(%[out])"
      : "+a"(number)
      : "D"(first), "S"(second), [in] "r"(in.data()), [out] "r"(out.data())
      : "rcx", "r11", "xmm14", "xmm15", "memory");
  return out;
}

// The last eight bytes go through a mask register.
[[gnu::target("avx512bw")]] Vector across_call_avx512(const Vector& in, long number, long first,
                                                      long second) {
  Vector out = {};
  asm volatile(
      "vmovdqu8 (%[in]), %%zmm31; kmovq 56(%[in]), %%k7; syscall;"
      "vmovdqu8 %%zmm31, (%[out]); kmovq %%k7, 56(%[out])"
      : "+a"(number)
      : "D"(first), "S"(second), [in] "r"(in.data()), [out] "r"(out.data())
      : "rcx", "r11", "xmm31", "k7", "memory");
  return out;
}

// The shader core uses the widest vectors that the CPU has.
class VectorState : public testing::Test {
 protected:
  void SetUp() override {
    if (!__builtin_cpu_supports("avx"))
      GTEST_SKIP() << "this CPU has no AVX";
  }

  static bool survives(uint8_t seed, long number, long first = 0, long second = 0) {
    Vector in;
    std::iota(in.begin(), in.end(), seed);
    return across_call_avx(in, number, first, second) == in &&
           (!__builtin_cpu_supports("avx512bw") ||
            across_call_avx512(in, number, first, second) == in);
  }
};

TEST_F(VectorState, SurvivesASwitchOfThreads) {
  const auto count_losses = [](uint8_t seed) {
    const timespec nap = {.tv_sec = 0, .tv_nsec = 1000};
    int losses = 0;
    for (int round = 0; round < 500; ++round)
      losses += !survives(seed, SYS_nanosleep, reinterpret_cast<long>(&nap));
    return losses;
  };
  std::future<int> other = std::async(std::launch::async, count_losses, 100);
  EXPECT_EQ(count_losses(1), 0);
  EXPECT_EQ(other.get(), 0);
}

TEST_F(VectorState, SurvivesASignalHandler) {
  static volatile sig_atomic_t handled = 0;
  signal(SIGUSR1, [](int) { handled = survives(100, SYS_getpid); });
  EXPECT_TRUE(survives(1, SYS_tkill, gettid(), SIGUSR1));
  EXPECT_TRUE(handled);
}

}  // namespace
}  // namespace kfdkit
