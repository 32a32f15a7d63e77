// SPDX-License-Identifier: MIT
//
// rocPRIM's scan, whose workgroups wait for each other, and its radix sort.
#include <algorithm>
#include <iostream>
#include <numeric>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_scan.hpp>

#include "../workloads/check.h"

// The first call of an algorithm asks how much temporary memory it needs.
template <class Algorithm>
void run(Algorithm algorithm) {
  size_t bytes = 0;
  HIP(algorithm(nullptr, bytes));
  HIP(algorithm(device_alloc<char>(bytes), bytes));
}

int main() {
  constexpr size_t kCount = 50'001;
  start("rocprim");
  std::vector<unsigned> values(kCount);
  for (size_t i = 0; i < kCount; ++i)
    values[i] = mix(i);
  unsigned* in = to_device(values);
  unsigned* out = device_alloc<unsigned>(kCount);

  run([&](void* memory, size_t& bytes) {
    return rocprim::inclusive_scan(memory, bytes, in, out, kCount);
  });
  std::vector<unsigned> sums(kCount);
  std::partial_sum(values.begin(), values.end(), sums.begin());
  CHECK(to_host(out, kCount) == sums, "the scan is wrong");

  run([&](void* memory, size_t& bytes) {
    return rocprim::radix_sort_keys(memory, bytes, in, out, kCount);
  });
  std::sort(values.begin(), values.end());
  CHECK(to_host(out, kCount) == values, "the sort is wrong");
  return pass("scan and radix sort");
}
