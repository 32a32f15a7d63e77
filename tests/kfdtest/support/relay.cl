// SPDX-License-Identifier: MIT
//
// A kernel for tests of preemption, whose result depends on its registers, LDS, barriers and scratch
// memory. relay.h computes that result on the host.

enum { kRelayItems = 192, kRelayLaps = 8, kRelayHistory = 4 };

// In each lap, every work-item takes a value from a work-item of another wave. Workgroup g waits
// before lap n until the gate has reached g + n, so the host decides how far the grid gets.
__attribute__((reqd_work_group_size(kRelayItems, 1, 1)))
kernel void relay(global atomic_uint* gate, global unsigned* results) {
  local unsigned shared[kRelayItems];
  volatile unsigned history[kRelayHistory];
  const unsigned group = __builtin_amdgcn_workgroup_id_x();
  const unsigned id = __builtin_amdgcn_workitem_id_x();

  unsigned value = group * kRelayItems + id;
  for (unsigned at = 0; at < kRelayHistory; ++at)
    history[at] = value + at;
  for (unsigned lap = 0; lap < kRelayLaps; ++lap) {
    shared[id] = value;
    while (id == 0 && __opencl_atomic_load(gate, __ATOMIC_ACQUIRE,
                                           __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES) < group + lap)
      __builtin_amdgcn_s_sleep(1);
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    value = value * 31 + shared[(id + 67) % kRelayItems] + history[lap % kRelayHistory];
    history[lap % kRelayHistory] = value;
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
  }
  // An addition, so that a workgroup which runs twice is noticed.
  results[group * kRelayItems + id] += value;
}
