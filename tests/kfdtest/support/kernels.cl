// SPDX-License-Identifier: MIT
//
// The tests' kernels. All but place() and relay() expect one dimension and workgroups of 64
// work-items.
#include "relay.cl"

typedef unsigned int uint;
typedef unsigned long ulong;

#define SYSTEM __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES

typedef global atomic_uint* shared_word;

static uint item(void) {
  return __builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x();
}

static void increment(shared_word word) {
  __opencl_atomic_fetch_add(word, 1, __ATOMIC_RELAXED, SYSTEM);
}

static uint load(shared_word word) { return __opencl_atomic_load(word, __ATOMIC_ACQUIRE, SYSTEM); }

kernel void empty(void) {}

// Each work-item moves one dword.
kernel void copy(global uint* target, global const uint* source) {
  target[item()] = source[item()];
}

kernel void fill(global uint* target, ulong value) { target[item()] = value; }

// Each work-item stores to a page of its own.
kernel void touch(global uint* pages) { pages[item() * 1024UL] = 1; }

// Each work-item adds 1 to the dword, `times` times.
kernel void atomic_add(shared_word counter, ulong times) {
  for (ulong done = 0; done < times; ++done)
    increment(counter);
}

// Increments `laps` until `stop` is not zero.
kernel void spin(shared_word stop, shared_word laps) {
  do {
    increment(laps);
  } while (load(stop) == 0);
}

// Each work-item sums 1, 2, 3 and so on in a register while it spins, and stores sum and count.
kernel void spin_and_sum(shared_word stop, shared_word laps, global ulong* results) {
  ulong sum = item();
  ulong count = 0;
  do {
    sum += ++count;
    __asm__ volatile("" : "+v"(sum));  // Keeps the compiler from using a formula.
    increment(laps);
  } while (load(stop) == 0);
  results[2 * item()] = sum;
  results[2 * item() + 1] = count;
}

// Ends only if the first work-items of `count` workgroups are all resident at once.
kernel void meet(shared_word arrived, ulong count) {
  if (__builtin_amdgcn_workitem_id_x() != 0)
    return;
  increment(arrived);
  while (load(arrived) < count)
    __builtin_amdgcn_s_sleep(1);
}

// Each work-item increments `arrived` once, and spins with known values in v20, s30 and the LDS.
kernel void hold(shared_word stop, shared_word arrived) {
  local volatile uint shared[64];
  shared[__builtin_amdgcn_workitem_id_x()] = 0x1d500000 + item();
  uint vector = 0x7ec00000 + item();
  uint scalar = 0x5ca00000 + __builtin_amdgcn_workgroup_id_x();
  for (uint lap = 0; lap == 0 || load(stop) == 0; ++lap) {
    __asm__ volatile("" : "+{v20}"(vector), "+{s30}"(scalar));
    if (lap == 0)
      increment(arrived);
  }
}

// Like hold(), but then stores what v20, s30 and the LDS have come to hold. The whole wait is
// assembly, because around a loop in C the compiler moves the values to other registers. It reads
// `stop` by adding zero, which bypasses the caches with the same instruction on every target.
kernel void hold_and_report(shared_word stop, shared_word arrived, global uint* found) {
  local volatile uint shared[64];
  shared[item()] = 3;
  uint vector = 1, scalar = 2, seen, stopped;
  __asm__ volatile(
      "flat_atomic_add %4, %5\n"
      "1: s_sleep 1\n"
      "flat_atomic_add %2, %6, %7 glc\n"
      "s_waitcnt vmcnt(0) lgkmcnt(0)\n"
      "v_readfirstlane_b32 %3, %2\n"
      "s_cmp_eq_u32 %3, 0\n"
      "s_cbranch_scc1 1b"
      : "+{v20}"(vector), "+{s30}"(scalar), "=&v"(seen), "=&s"(stopped)
      : "v"(arrived), "v"(1), "v"(stop), "v"(0)
      : "scc", "memory");
  found[item()] = vector;
  found[64 + item()] = scalar;
  found[128 + item()] = shared[item()];
}

// Stores the values that it finds in a VGPR, an SGPR and the LDS before writing them, and leaves
// `trace` in all three. That shows what one kernel inherits from an earlier one.
kernel void swap_traces(global uint* found, ulong trace) {
  local volatile uint shared[64];
  uint vector, scalar;
  __asm__ volatile("v_mov_b32 %0, v40\ns_mov_b32 %1, s60\nv_mov_b32 v40, %2\ns_mov_b32 s60, %2"
                   : "=&v"(vector), "=&s"(scalar)
                   : "s"((uint)trace)
                   : "v40", "s60");
  found[item()] = vector;
  found[64 + item()] = scalar;
  found[128 + item()] = shared[item()];
  shared[item()] = trace;
}

// Counts the visits to each cell of a grid that is covered by workgroups of 4 x 3 x 2.
kernel void place(shared_word cells, ulong width, ulong height) {
  const uint x = __builtin_amdgcn_workgroup_id_x() * 4 + __builtin_amdgcn_workitem_id_x();
  const uint y = __builtin_amdgcn_workgroup_id_y() * 3 + __builtin_amdgcn_workitem_id_y();
  const uint z = __builtin_amdgcn_workgroup_id_z() * 2 + __builtin_amdgcn_workitem_id_z();
  increment(&cells[(z * height + y) * width + x]);
}

// Stores item + index, by way of an array in scratch memory.
#define THROUGH_SCRATCH(name, dwords)                  \
  kernel void name(global uint* target, ulong index) { \
    volatile uint array[dwords];                       \
    for (uint at = 0; at < dwords; ++at)               \
      array[at] = item() + at;                         \
    target[item()] = array[index];                     \
  }
THROUGH_SCRATCH(small_scratch, 8)
THROUGH_SCRATCH(large_scratch, 200)

// gws_init() sets up a barrier for `count` workgroups. Each of them adds 1 to the counter,
// passes the barrier, and stores what the counter then holds.
kernel void gws_init(ulong count) { __builtin_amdgcn_ds_gws_init(count - 1, 0); }

kernel void gws_barrier(shared_word counter, global uint* seen, ulong count) {
  if (__builtin_amdgcn_workitem_id_x() != 0)
    return;
  __opencl_atomic_fetch_add(counter, 1, __ATOMIC_SEQ_CST, SYSTEM);
  __builtin_amdgcn_ds_gws_barrier(count - 1, 0);
  seen[__builtin_amdgcn_workgroup_id_x()] = load(counter);
}

kernel void abort_trap(void) { __asm__ volatile("s_trap 2"); }

kernel void other_trap(void) { __asm__ volatile("s_trap 7"); }

// A scalar program-control instruction with an opcode that no target has.
kernel void illegal(void) { __asm__ volatile(".long 0xbfff0000"); }

kernel void jump(ulong address) { __asm__ volatile("s_setpc_b64 %0" : : "s"(address)); }
