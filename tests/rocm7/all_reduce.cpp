// SPDX-License-Identifier: MIT
//
// Usage: all_reduce GPUS
//
// Has RCCL reduce an array over that many GPUs of one process, and compares each GPU's result with
// the CPU's. The sizes lead RCCL to choose different protocols. The operands are small whole
// numbers, so the comparison is exact. The output is in the Test Anything Protocol.
#include <rccl/rccl.h>

#include <algorithm>
#include <format>
#include <functional>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "hip_memory.h"

namespace {

void check(ncclResult_t status, std::source_location where = std::source_location::current()) {
  if (status != ncclSuccess)
    throw std::runtime_error(std::format("line {}: {}", where.line(), ncclGetErrorString(status)));
}

// A communicator for each GPU, whose rank is its device number.
class Communicators {
 public:
  explicit Communicators(int gpus) : ranks_(gpus) {
    check(ncclCommInitAll(ranks_.data(), gpus, nullptr));
  }
  Communicators(const Communicators&) = delete;
  Communicators& operator=(const Communicators&) = delete;
  ~Communicators() { std::ranges::for_each(ranks_, ncclCommDestroy); }

  // Returns whether every GPU ends up with the right array.
  template <class T>
  bool reduce(ncclDataType_t type, ncclRedOp_t operation, size_t count, auto combine) {
    std::vector<DeviceArray<T>> arrays;
    std::vector<T> expected;
    for (int gpu = 0; gpu < std::ssize(ranks_); ++gpu) {
      std::vector<T> values(count);
      std::ranges::generate(values, [&] { return static_cast<T>(numbers_(random_)); });
      check(hipSetDevice(gpu));
      arrays.emplace_back(values);
      if (gpu == 0)
        expected = values;
      else
        std::ranges::transform(expected, values, expected.begin(), combine);
    }

    check(ncclGroupStart());
    for (int gpu = 0; gpu < std::ssize(ranks_); ++gpu) {
      T* const array = arrays[gpu].get();
      check(hipSetDevice(gpu));
      check(ncclAllReduce(array, array, count, type, operation, ranks_[gpu], nullptr));
    }
    check(ncclGroupEnd());

    bool right = true;
    for (int gpu = 0; gpu < std::ssize(ranks_); ++gpu) {
      check(hipSetDevice(gpu));
      check(hipDeviceSynchronize());
      right &= arrays[gpu].download() == expected;
    }
    return right;
  }

 private:
  std::vector<ncclComm_t> ranks_;
  std::mt19937 random_{1};
  std::uniform_int_distribution<int> numbers_{-1000, 1000};
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2)
    throw std::invalid_argument("usage: all_reduce GPUS");
  Communicators gpus(std::stoi(argv[1]));
  int cases = 0;
  bool passed = true;
  const auto report = [&](bool right, const char* what, size_t count) {
    std::cout << std::format("{} {} - {} of {}\n", right ? "ok" : "not ok", ++cases, what, count)
              << std::flush;
    passed &= right;
  };
  for (const size_t count : {1, 1000, 65'537, 3'000'001}) {
    report(gpus.reduce<float>(ncclFloat, ncclSum, count, std::plus()), "float sum", count);
    report(gpus.reduce<int64_t>(ncclInt64, ncclMax, count, std::ranges::max), "int64 max", count);
  }
  std::cout << "1.." << cases << '\n';
  return passed ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << "Bail out! " << error.what() << '\n';
  return 1;
}
