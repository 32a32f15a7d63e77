// SPDX-License-Identifier: MIT
// Gives `kfdctl ps` something to show: 32 MiB of VRAM, one compute queue, two SDMA queues and a
// page fault. Prints "queued" when it has asked the engine for a write and "done" when that has
// happened, and then waits for the end of its input.
#include <iostream>

#include "tests/kfdtest/support/queue.h"
#include "tests/kfdtest/support/svm.h"

int main() try {
  using namespace kfdkit::test;

  const Gpu& gpu = open_gpus().at(0);
  KFD_CHECK(hsaKmtSetXNACKMode(1));
  const OwnPages untouched(kPage);
  const Buffer vram = Buffer::vram(gpu, 32 * kMiB);
  const Pm4Queue compute(gpu);
  const SdmaQueue idle(gpu);
  SdmaQueue busy(gpu);
  busy.fence(untouched.address(), 1);
  std::cout << "queued\n" << std::flush;
  if (!busy.finish())
    throw std::runtime_error("the write did not happen");
  std::cout << "done\n" << std::flush;
  std::cin.ignore();
} catch (const std::exception& error) {
  std::cerr << "hold_gpu: " << error.what() << '\n';
  return 1;
}
