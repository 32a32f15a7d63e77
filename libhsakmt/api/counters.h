// SPDX-License-Identifier: MIT
// Performance counters: traces, which the kernel reads through perf events, and the streaming
// performance monitor (SPM) of AMD's out-of-tree driver.
#pragma once

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

void get_counter_properties(Context& context, uint32_t node, HsaCounterProperties** properties);
void register_trace(Context& context, uint32_t node, uint32_t count, const HsaCounter* counters,
                    HsaPmcTraceRoot* root);
void unregister_trace(Context& context, uint32_t node, HSATraceId trace);
void acquire_trace(Context& context, HSATraceId trace);
void release_trace(Context& context, HSATraceId trace);
void start_trace(Context& context, HSATraceId trace, void* buffer, uint64_t size);
void query_trace(Context& context, HSATraceId trace);
void stop_trace(Context& context, HSATraceId trace);
void acquire_spm(Context& context, uint32_t node);
void release_spm(Context& context, uint32_t node);
void set_spm_buffer(Context& context, uint32_t node, uint32_t size, uint32_t* milliseconds,
                    uint32_t* copied, void* buffer, bool* data_lost);

}  // namespace hsakmt::api
