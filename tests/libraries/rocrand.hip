// SPDX-License-Identifier: MIT
//
// rocRAND's prebuilt generators, against the host code of its own headers and against statistics.
#define FQUALIFIERS inline __host__ __device__  // Lets the host call the generators.
#include <rocrand/rocrand.h>
#include <rocrand/rocrand_philox4x32_10.h>

#include <cmath>

#include "../workloads/check.h"

#define RAND(call) CHECK((call) == ROCRAND_STATUS_SUCCESS, "%s failed", #call)

constexpr size_t kCount = 1 << 16;

// The mean and the variance must be within five standard errors. The distribution must be near
// normal.
template <class T>
void check_moments(const char* name, const T* samples, double mean, double variance) {
  double sum = 0;
  double squares = 0;
  for (const double x : to_host(samples, kCount)) {
    sum += x;
    squares += (x - mean) * (x - mean);
  }
  CHECK(std::abs(sum / kCount - mean) < 5 * std::sqrt(variance / kCount), "%s: the mean is %g",
        name, sum / kCount);
  CHECK(std::abs(squares / kCount / variance - 1) < 5 * std::sqrt(2.0 / kCount),
        "%s: the variance is %g", name, squares / kCount);
}

int main() {
  constexpr unsigned long long kSeed = 12345;
  start("rocrand");
  rocrand_generator generator = nullptr;
  RAND(rocrand_create_generator(&generator, ROCRAND_RNG_PSEUDO_PHILOX4_32_10));
  RAND(rocrand_set_seed(generator, kSeed));

  auto* integers = device_alloc<unsigned>(kCount);
  RAND(rocrand_generate(generator, integers, kCount));
  rocrand_state_philox4x32_10 state;
  rocrand_init(kSeed, 0, 0, &state);
  for (const unsigned value : to_host(integers, kCount))
    CHECK(value == rocrand(&state), "the GPU's Philox sequence is not the host's");

  auto* floats = device_alloc<float>(kCount);
  auto* doubles = device_alloc<double>(kCount);
  RAND(rocrand_generate_normal(generator, floats, kCount, 3, 2));
  check_moments("normal", floats, 3, 4);
  RAND(rocrand_generate_normal_double(generator, doubles, kCount, -1, 3));
  check_moments("normal_double", doubles, -1, 9);
  RAND(rocrand_generate_poisson(generator, integers, kCount, 50));
  check_moments("poisson", integers, 50, 50);
  RAND(rocrand_destroy_generator(generator));
  return pass("Philox bit for bit; normal and Poisson moments");
}
