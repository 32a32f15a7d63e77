// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

// Takes the measurements of a workload. It either times them, or marks their start and end for a
// tracing parent that counts system calls.
class Meter {
 public:
  explicit Meter(bool counting) : counting_(counting) {}

  // `work(n)` does n operations. The result is the best of `repeats` batches.
  void measure(const std::string& name, size_t operations, int repeats,
               const std::function<void(size_t)>& work) const;

 private:
  bool counting_;
};

// Which of AMD's libraries a workload is also run on.
enum class Peers {
  kAll,
  kWithSvm,  // ROCm 5's library ignores HSA_USE_SVM=1, so it would be doing different work
  kNone,
};

// A group of measurements that share one process.
struct Workload {
  const char* name;
  const char* environment;  // one NAME=VALUE, or null
  // How many processes are timed. The best time is reported, because under emulation one process
  // can be twice as fast as the next.
  int rounds;
  Peers peers;
  void (*run)(const Meter&);
};

std::span<const Workload> workloads();
