// SPDX-License-Identifier: MIT
// Sampling of the waves' program counters. Only AMD's out-of-tree driver has the ioctl.
#pragma once

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

HSAKMT_STATUS check_pc_sampling_support(Context& context);
void query_pc_sampling(Context& context, uint32_t node, void* info, uint32_t count,
                       uint32_t* needed);
void create_pc_sampling(Context& context, uint32_t node, HsaPcSamplingInfo* info,
                        HsaPcSamplingTraceId* trace);
void start_pc_sampling(Context& context, uint32_t node, HsaPcSamplingTraceId trace);
void stop_pc_sampling(Context& context, uint32_t node, HsaPcSamplingTraceId trace);
void destroy_pc_sampling(Context& context, uint32_t node, HsaPcSamplingTraceId trace);

}  // namespace hsakmt::api
