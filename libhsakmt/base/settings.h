// SPDX-License-Identifier: MIT
#pragma once

#include "libhsakmt/base/address.h"

namespace hsakmt {

// The environment variables that affect how GPUs and memory are set up; docs/thunk.md explains
// each. They are read once, when a context is created.
struct Settings {
  bool disable_cache = false;              // HSA_DISABLE_CACHE
  bool userptr_for_paged = true;           // HSA_USERPTR_FOR_PAGED_MEM
  bool check_userptr = false;              // HSA_CHECK_USERPTR
  bool reserve_addresses = false;          // HSA_RESERVE_SVM
  bool use_svm = true;                     // HSA_USE_SVM
  bool zero_frame_buffer = false;          // HSA_ZFB
  bool high_precision = false;             // HSA_HIGH_PRECISION_MODE
  uint64_t guard_size = kPageSize;         // HSA_SVM_GUARD_PAGES
  uint64_t max_alignment = kHugePageSize;  // HSA_MAX_VA_ALIGN

  static Settings from_environment();
};

// HSAKMT_DEBUG_LEVEL.
int log_level_from_environment();

}  // namespace hsakmt
