// SPDX-License-Identifier: MIT
// Usage: bench-thunk-hip HIP_LIBRARY OUR_THUNK
//
// Times HIP's allocations on the system's own thunk, and on the file OUR_THUNK, which is either
// libhsakmt.so.1 or libdtif.so. HIP is loaded with dlopen(), so one build serves every ROCm.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "bench/thunk/comparison.h"

namespace {

constexpr size_t kKiB = 1024;
constexpr size_t kMiB = 1024 * kKiB;

// The children get the two arguments in these variables.
constexpr const char* kHipVariable = "BENCH_HIP_LIBRARY";
constexpr const char* kThunkVariable = "BENCH_OUR_THUNK";

void check(int error) {
  if (error != 0)
    throw std::runtime_error("HIP returned error " + std::to_string(error));
}

template <class Function>
Function* hip_function(const char* name) {
  void* hip = dlopen(getenv(kHipVariable), RTLD_NOW);
  void* function = hip ? dlsym(hip, name) : nullptr;
  if (!function)
    throw std::runtime_error(dlerror());
  return reinterpret_cast<Function*>(function);
}

// ROCr silently goes on with AMD's thunk if it does not find ours.
void check_which_thunk_runs() {
  const char* ours = getenv(kThunkVariable);
  if (ours && !dlopen(ours, RTLD_NOW | RTLD_NOLOAD))
    throw std::runtime_error(std::string("the runtime did not load ") + ours);
}

void allocations(const Meter& meter) {
  auto* device_malloc = hip_function<int(void**, size_t)>("hipMalloc");
  auto* device_free = hip_function<int(void*)>("hipFree");
  auto* host_malloc = hip_function<int(void**, size_t, unsigned)>("hipHostMalloc");
  auto* host_free = hip_function<int(void*)>("hipHostFree");
  const auto on_device = [=](size_t size) {
    return each([=] {
      void* memory = nullptr;
      check(device_malloc(&memory, size));
      check(device_free(memory));
    });
  };
  const auto on_host = [=](size_t size) {
    return each([=] {
      void* memory = nullptr;
      check(host_malloc(&memory, size, 0));
      check(host_free(memory));
    });
  };
  // HIP starts up in its first calls.
  on_device(4 * kKiB)(1);
  on_host(4 * kKiB)(1);
  check_which_thunk_runs();
  meter.measure("hipMalloc, hipFree: 4 KiB", 10, 100, on_device(4 * kKiB));
  meter.measure("  64 MiB", 5, 50, on_device(64 * kMiB));
  meter.measure("hipHostMalloc, hipHostFree: 4 KiB", 5, 50, on_host(4 * kKiB));
  meter.measure("  4 MiB", 5, 50, on_host(4 * kMiB));
}

constexpr Workload kWorkloads[] = {{"allocations", nullptr, 9, allocations}};

}  // namespace

int main(int argc, char** argv) try {
  const std::span<const char* const> arguments(argv + 1, argc - 1);
  if (run_as_child(arguments, kWorkloads))
    return 0;
  if (arguments.size() != 2)
    throw std::runtime_error("usage: bench-thunk-hip HIP_LIBRARY OUR_THUNK");
  setenv(kHipVariable, arguments[0], 1);
  unsetenv("LD_LIBRARY_PATH");
  const std::filesystem::path thunk = arguments[1];
  Library ours{
      "ours",
      {"LD_LIBRARY_PATH=" + thunk.parent_path().native(), kThunkVariable + ("=" + thunk.native())}};
  if (thunk.filename() == "libdtif.so")
    ours.environment.emplace_back("HSA_ENABLE_DTIF=1");
  compare(kWorkloads, std::vector<Library>{ours, {"AMD's"}});
  return 0;
} catch (const std::exception& failure) {
  fprintf(stderr, "bench-thunk-hip: %s\n", failure.what());
  return 1;
}
