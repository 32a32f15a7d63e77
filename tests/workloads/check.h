// SPDX-License-Identifier: MIT
// Helpers for the HIP workloads. The last line on stdout is "PASS name: ..." (exit 0) or "FAIL
// name: ..." (exit 1). A missing feature is a failure, never a skip.
#pragma once
#include <hip/hip_runtime.h>

#include <signal.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

inline const char* g_name = "?";
inline int g_verdict_fd = STDOUT_FILENO;
inline char g_timeout_line[96];

[[noreturn]] __attribute__((format(printf, 1, 2))) inline void fail(const char* fmt, ...) {
  fflush(stdout);
  char text[1024];
  va_list ap;
  va_start(ap, fmt);
  vsnprintf(text, sizeof text, fmt, ap);
  va_end(ap);
  dprintf(g_verdict_fd, "FAIL %s: %s\n", g_name, text);
  _exit(1);  // no destructors: they would wait for a kernel that may never end
}

inline int pass(const char* what) {
  printf("PASS %s: %s\n", g_name, what);
  return 0;
}

#define CHECK(cond, ...) \
  do {                   \
    if (!(cond))         \
      fail(__VA_ARGS__); \
  } while (0)

#define HIP_EXPECT(want, call)                                       \
  do {                                                               \
    hipError_t e_ = (call);                                          \
    if (e_ != (want))                                                \
      fail("line %d: %s: %s", __LINE__, #call, hipGetErrorName(e_)); \
    if (e_ != hipSuccess)                                            \
      (void)hipGetLastError(); /* forget the expected error */       \
  } while (0)

#define HIP(call) HIP_EXPECT(hipSuccess, call)

#define LAUNCH(kernel, grid, block, lds, stream, ...)                              \
  do {                                                                             \
    hipLaunchKernelGGL(kernel, dim3(grid), dim3(block), lds, stream, __VA_ARGS__); \
    HIP(hipGetLastError());                                                        \
  } while (0)

// Names the program and turns a hang into a failure after WORKLOAD_TIMEOUT seconds (0: never).
inline void start(const char* name) {
  g_name = name;
  snprintf(g_timeout_line, sizeof g_timeout_line, "FAIL %s: timed out\n", name);
  signal(SIGALRM, [](int) {
    (void)!write(g_verdict_fd, g_timeout_line, strlen(g_timeout_line));
    _exit(1);
  });
  const char* t = getenv("WORKLOAD_TIMEOUT");
  alarm(t ? atoi(t) : 300);
}

inline void need_devices(int want) {
  int n = 0;
  HIP(hipGetDeviceCount(&n));
  CHECK(n >= want, "needs %d GPU(s), found %d", want, n);
}

inline bool xnack_requested() {
  const char* x = getenv("HSA_XNACK");
  return x && !strcmp(x, "1");
}

inline unsigned blocks_for(size_t n, unsigned block) { return (n + block - 1) / block; }

// Test data: a bijective scramble, the same on host and device.
__host__ __device__ inline uint32_t mix(uint32_t x) {
  x = (x ^ (x >> 16)) * 0x9e3779b1u + 1u;
  x = (x ^ (x >> 13)) * 0x2c1b3c6du;
  return x ^ (x >> 15);
}

template <class T>
T* device_alloc(size_t n) {
  void* p = nullptr;
  HIP(hipMalloc(&p, n * sizeof(T)));
  return static_cast<T*>(p);
}

template <class T>
T* to_device(const std::vector<T>& v) {
  T* p = device_alloc<T>(v.size());
  HIP(hipMemcpy(p, v.data(), v.size() * sizeof(T), hipMemcpyHostToDevice));
  return p;
}

template <class T>
std::vector<T> to_host(const T* p, size_t n) {
  std::vector<T> v(n);
  HIP(hipMemcpy(v.data(), p, n * sizeof(T), hipMemcpyDeviceToHost));
  return v;
}

// Fine-grained host memory, zeroed, that a running kernel and the CPU can both use.
template <class T>
T* coherent_alloc(size_t n) {
  void* p = nullptr;
  HIP(hipHostMalloc(&p, n * sizeof(T), hipHostMallocCoherent));
  memset(p, 0, n * sizeof(T));
  return static_cast<T*>(p);
}
