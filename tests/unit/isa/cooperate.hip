// SPDX-License-Identifier: MIT
#include "device.h"

constexpr u32 kGroup = 1024;
constexpr u32 kWave = __AMDGCN_WAVEFRONT_SIZE;

// Takes a generic pointer, which is to LDS here.
DEVICE __attribute__((noinline)) static u32 prefix_sum(u32* shared, u32 value) {
  const u32 id = local_id();
  for (u32 distance = 1; distance < kGroup; distance *= 2) {
    shared[id] = value;
    barrier();
    if (id >= distance)
      value += shared[id - distance];
    barrier();
  }
  return value;
}

DEVICE static u32 wave_sum(u32 value) {
  const u32 lane = __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
  value += __builtin_amdgcn_update_dpp(0, value, 0xb1, 0xf, 0xf, true);   // Swaps neighbours.
  value += __builtin_amdgcn_ds_swizzle(value, 0x081f);                    // Swaps pairs.
  value += __builtin_amdgcn_update_dpp(0, value, 0x141, 0xf, 0xf, true);  // Mirrors eight.
  value += __builtin_amdgcn_update_dpp(0, value, 0x128, 0xf, 0xf, true);  // Rotates sixteen.
  value += __builtin_amdgcn_ds_bpermute(4 * (lane ^ 16), value);
  return __builtin_amdgcn_readfirstlane(value) +
         (kWave == 64 ? __builtin_amdgcn_readlane(value, 32) : 0);
}

KERNEL cooperate(const u32* in, u32* scans, u32* wave_sums, u64* ballots, u64* totals) {
  SHARED u32 shared[kGroup];
  SHARED u64 largest;
  const u32 id = global_id();
  largest = 0;
  scans[id] = prefix_sum(shared, in[id]);
  wave_sums[id] = wave_sum(in[id]);
  ballots[id] = __builtin_amdgcn_uicmp(in[id] % 2, 0, 33);  // 33 is "not equal".

  __atomic_fetch_add(&totals[0], in[id], __ATOMIC_RELAXED);
  __atomic_fetch_add(reinterpret_cast<double*>(&totals[2]), in[id], __ATOMIC_RELAXED);
  __atomic_fetch_max(&largest, in[id], __ATOMIC_RELAXED);
  barrier();
  if (local_id() == 0)
    __atomic_fetch_max(&totals[1], largest, __ATOMIC_RELAXED);
}
