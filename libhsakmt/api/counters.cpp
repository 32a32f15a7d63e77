// SPDX-License-Identifier: MIT
#include "libhsakmt/api/counters.h"

namespace hsakmt::api {
namespace {

Traces& traces_for(Context& context, HSATraceId trace) {
  require(trace, "the trace is 0");
  return context.traces;
}

void switch_spm(const Context& context, uint32_t node, kfdx_spm_op operation) {
  kfdx_spm_args args{.op = operation, .gpu_id = context.gpu_id_at(node)};
  context.driver.call(KFDX_IOC_RLC_SPM, args);
}

}  // namespace

void get_counter_properties(Context& context, uint32_t node, HsaCounterProperties** properties) {
  HsaCounterProperties*& out = required(properties, "properties");
  out = context.traces.properties(context.held_machine().node(node));
}

void register_trace(Context& context, uint32_t node, uint32_t count, const HsaCounter* counters,
                    HsaPmcTraceRoot* root) {
  require(counters && count && root, "counters is empty, or root is NULL");
  *root = context.traces.add(context.held_machine().node(node), {counters, count});
}

void unregister_trace(Context& context, uint32_t node, HSATraceId trace) {
  traces_for(context, trace).remove(trace, context.gpu_id_at(node));
}

void acquire_trace(Context& context, HSATraceId trace) {
  traces_for(context, trace).acquire(trace);
}

void release_trace(Context& context, HSATraceId trace) {
  traces_for(context, trace).release(trace);
}

void start_trace(Context& context, HSATraceId trace, void* buffer, uint64_t size) {
  require(buffer && size, "the buffer is empty");
  traces_for(context, trace).start(trace, {static_cast<std::byte*>(buffer), size});
}

void query_trace(Context& context, HSATraceId trace) { traces_for(context, trace).query(trace); }

void stop_trace(Context& context, HSATraceId trace) { traces_for(context, trace).stop(trace); }

void acquire_spm(Context& context, uint32_t node) { switch_spm(context, node, KFDX_SPM_ACQUIRE); }

void release_spm(Context& context, uint32_t node) { switch_spm(context, node, KFDX_SPM_RELEASE); }

void set_spm_buffer(Context& context, uint32_t node, uint32_t size, uint32_t* milliseconds,
                    uint32_t* copied, void* buffer, bool* data_lost) {
  require(milliseconds && copied && data_lost, "a result pointer is NULL");
  kfdx_spm_args args{.dest_buf = address_of(buffer),
                     .buf_size = size,
                     .op = KFDX_SPM_SET_DEST_BUF,
                     .timeout = *milliseconds,
                     .gpu_id = context.gpu_id_at(node)};
  const int result = context.driver.attempt(KFDX_IOC_RLC_SPM, &args);
  *milliseconds = args.timeout;
  *copied = args.bytes_copied;
  *data_lost = args.has_data_loss;
  if (result < 0)
    Driver::refused(KFDX_IOC_RLC_SPM, result, HSAKMT_STATUS_ERROR);
}

}  // namespace hsakmt::api
