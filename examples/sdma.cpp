// SPDX-License-Identifier: MIT
//
// Reverses a page with an SDMA queue, which is in sdma_queue.h. It makes one copy for each dword,
// so the packets go round the ring seven times.
//
//   c++ -std=c++20 sdma.cpp $(pkg-config --cflags --libs libhsakmt-kfdkit) -o sdma
//   kfdctl run -- ./sdma
#include <numeric>

#include "sdma_queue.h"

namespace example {
namespace {

void reverse_a_page(uint32_t gpu) {
  constexpr uint32_t kDwords = kPage / sizeof(uint32_t);

  const Page source, target;
  std::iota(source.as(), source.as() + kDwords, 0);

  SdmaQueue queue(gpu);
  for (uint64_t offset = 0; offset < kPage; offset += sizeof(uint32_t)) {
    queue.copy(target.address() + offset, source.address() + kPage - sizeof(uint32_t) - offset,
               sizeof(uint32_t));
  }
  queue.finish();

  for (uint32_t index = 0; index < kDwords; ++index)
    require(target.as()[index] == kDwords - 1 - index, "the copy is wrong");
  std::printf("node %u has reversed a page, which now starts with %u\n", gpu, target.as()[0]);
}

}  // namespace
}  // namespace example

int main() {
  example::reverse_a_page(example::open_gpu(10));
  CHECK(hsaKmtCloseKFD());
}
