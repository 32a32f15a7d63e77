// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

// How a workload reports. In a counting run it is traced, and otherwise it is timed.
class Meter {
 public:
  explicit Meter(bool counting) : counting_(counting) {}

  // `work(n)` does n operations. The result is the best of `repeats` batches.
  void measure(const std::string& name, size_t operations, int repeats,
               const std::function<void(size_t)>& work) const;

 private:
  bool counting_;
};

// A group of measurements that share one process.
struct Workload {
  const char* name;
  const char* environment;  // one NAME=VALUE, or null
  int rounds;  // the best counts: under emulation, one process can be twice as fast as the next
  bool ours_only;
  void (*run)(const Meter&);
};

std::span<const Workload> workloads();
