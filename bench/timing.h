// SPDX-License-Identifier: MIT
//
// Google Benchmark does not fit these programs. Their results are ratios, and a shared host changes
// its speed by more than the differences that matter. So the two sides of a row take short turns,
// and are compared by their medians or turn by turn. That library runs each benchmark as a block or
// in random order, and does not relate one benchmark's samples to another's. Nor does it fit the
// Meter of bench/thunk, whose two sides are different builds of one library and so need a process
// each, and whose workloads also run under ptrace to have their system calls counted.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

namespace kfdkit {

inline double seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

}  // namespace kfdkit
