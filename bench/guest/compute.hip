// SPDX-License-Identifier: MIT
// Usage: compute CODE-OBJECT ITEMS ROUNDS
// Runs the kernel `hash` of bench/isa, and prints the seconds from launch to the end of a wait in
// which the runtime spins.
#include <chrono>

#include "../../tests/workloads/check.h"

int main(int argc, char** argv) {
  constexpr unsigned kWorkgroup = 256;

  start("compute");
  CHECK(argc == 4, "usage: compute CODE-OBJECT ITEMS ROUNDS");
  const unsigned items = atoi(argv[2]);
  unsigned rounds = atoi(argv[3]);
  HIP(hipSetDeviceFlags(hipDeviceScheduleSpin));
  hipModule_t module = nullptr;
  hipFunction_t kernel = nullptr;
  HIP(hipModuleLoad(&module, argv[1]));
  HIP(hipModuleGetFunction(&kernel, module, "hash"));

  const uint32_t* in = to_device(std::vector<uint32_t>(items));
  uint32_t* out = to_device(std::vector<uint32_t>(items));
  void* arguments[] = {&in, &out, &rounds};
  const auto begin = std::chrono::steady_clock::now();
  HIP(hipModuleLaunchKernel(kernel, items / kWorkgroup, 1, 1, kWorkgroup, 1, 1, 0, nullptr,
                            arguments, nullptr));
  HIP(hipDeviceSynchronize());
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - begin;
  printf("%f %u\n", time.count(), to_host(out, items).back());
}
