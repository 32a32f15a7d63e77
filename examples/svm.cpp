// SPDX-License-Identifier: MIT
//
// Shared virtual memory: a GPU works on memory from malloc(), at the addresses that the CPU uses.
// There is no allocation by the thunk, and no mapping. Attributes of the range take their place.
//
//   c++ -std=c++20 svm.cpp $(pkg-config --cflags --libs libhsakmt-kfdkit) -o svm
//   kfdctl run -- ./svm
#include <algorithm>
#include <cstring>
#include <memory>

#include "sdma_queue.h"

namespace example {
namespace {

constexpr uint32_t kBytes = 256 * kPage;
constexpr uint32_t kHalf = kBytes / 2;

void set_attribute(void* memory, HSA_SVM_ATTR_TYPE type, uint32_t value) {
  HSA_SVM_ATTRIBUTE attribute = {type, value};
  CHECK(hsaKmtSVMSetAttr(memory, kBytes, 1, &attribute));
}

void share_memory(uint32_t gpu) {
  HsaNodeProperties properties = {};
  CHECK(hsaKmtGetNodeProperties(gpu, &properties));
  require(properties.Capability.ui32.SVMAPISupported != 0,
          "this GPU or its driver has no shared virtual memory");

  // Attributes apply to whole pages.
  const std::unique_ptr<char, void (*)(void*)> owner(
      static_cast<char*>(std::aligned_alloc(kPage, kBytes)), std::free);
  char* const memory = owner.get();
  require(memory != nullptr, "there is no memory");
  std::memset(memory, 'c', kBytes);

  // With XNACK a GPU could fault the pages in by itself. Without, this call is what maps them.
  set_attribute(memory, HSA_SVM_ATTR_ACCESS, gpu);
  // Optional: asks for the pages to be moved to the GPU's memory.
  set_attribute(memory, HSA_SVM_ATTR_PREFETCH_LOC, gpu);

  const auto address = reinterpret_cast<uintptr_t>(memory);
  SdmaQueue queue(gpu);
  queue.fill(address, 'g', kHalf);
  queue.copy(address, address + kHalf, kPage);
  queue.finish();

  // The CPU just reads. Pages that are in the GPU's memory come back by page faults.
  const auto by_gpu = std::count(memory, memory + kBytes, 'g');
  require(by_gpu == kHalf - kPage && memory[0] == 'c', "the CPU does not see the GPU's stores");
  std::printf("node %u has changed %td bytes of memory from malloc()\n", gpu, by_gpu);
}

}  // namespace
}  // namespace example

int main() {
  example::share_memory(example::open_gpu(10));
  CHECK(hsaKmtCloseKFD());
}
