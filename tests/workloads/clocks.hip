// SPDX-License-Identifier: MIT
// clock64() runs at the device's clock rate, and wall_clock64() at 100 MHz. Each reading of
// clock64() is taken between two of wall_clock64(), so the bounds hold however slow the machine is.
#include <chrono>
#include <thread>

#include "check.h"

constexpr long long kWallKhz = 100'000;
constexpr long long kWaitMs = 200;

struct Reading {
  long long wall_before, shader, wall_after;
};

// What wall_clock64() compiles to. HIP 5.2 hides that function from the compiler's host pass.
__device__ long long wall_clock() { return __builtin_amdgcn_s_memrealtime(); }

__device__ Reading read_clocks() { return {wall_clock(), clock64(), wall_clock()}; }

__global__ void delay(Reading* readings) {
  readings[0] = read_clocks();
  while (wall_clock() - readings[0].wall_after < kWaitMs * kWallKhz)
    __builtin_amdgcn_s_sleep(127);
  readings[1] = read_clocks();
}

__global__ void stamp(Reading* reading) { *reading = read_clocks(); }

int main() {
  start("clocks");
  need_devices(1);
  int shader_khz = 0;
  HIP(hipDeviceGetAttribute(&shader_khz, hipDeviceAttributeClockRate, 0));
  Reading* readings = coherent_alloc<Reading>(2);

  const auto launched = std::chrono::steady_clock::now();
  LAUNCH(delay, 1, 1, 0, nullptr, readings);
  HIP(hipDeviceSynchronize());
  CHECK(std::chrono::steady_clock::now() - launched >= std::chrono::milliseconds(kWaitMs),
        "wall_clock64() runs faster than 100 MHz");

  const long long cycles = readings[1].shader - readings[0].shader;
  const long long least =
      (readings[1].wall_before - readings[0].wall_after - 2) * shader_khz / kWallKhz;
  const long long most =
      (readings[1].wall_after - readings[0].wall_before + 2) * shader_khz / kWallKhz;
  CHECK(least <= cycles && cycles <= most, "clock64() counted %lld cycles, not %lld to %lld",
        cycles, least, most);

  std::this_thread::sleep_for(std::chrono::milliseconds(kWaitMs));
  LAUNCH(stamp, 1, 1, 0, nullptr, &readings[0]);
  HIP(hipDeviceSynchronize());
  CHECK(readings[0].wall_before - readings[1].wall_after >= kWaitMs * kWallKhz,
        "wall_clock64() runs slower than 100 MHz");
  return pass("the shader clock and the real-time counter run at their advertised rates");
}
