// SPDX-License-Identifier: MIT
// Shared virtual memory (SVM): the attributes of ranges, and whether GPUs retry page faults.
#pragma once

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

void set_svm_attributes(Context& context, void* address, uint64_t size, unsigned count,
                        const HSA_SVM_ATTRIBUTE* attributes);
void get_svm_attributes(Context& context, void* address, uint64_t size, unsigned count,
                        HSA_SVM_ATTRIBUTE* attributes);
void set_xnack_mode(Context& context, int32_t enable);
void get_xnack_mode(Context& context, HSAint32* enabled);

}  // namespace hsakmt::api
