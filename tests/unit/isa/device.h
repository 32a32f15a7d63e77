// SPDX-License-Identifier: MIT
//
// The little of HIP's headers that our kernels need. Leaving the rest out saves seconds a file.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long;

#ifdef __HIP__
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))

DEVICE inline u32 local_id() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE inline u32 group_id() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE inline u32 global_id() {
  return group_id() * __builtin_amdgcn_workgroup_size_x() + local_id();
}

DEVICE inline void barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
#else
#define DEVICE
#endif
