// SPDX-License-Identifier: MIT
#include "libhsakmt/api/pc_sampling.h"

#include <cerrno>

namespace hsakmt::api {
namespace {

static_assert(sizeof(HsaPcSamplingInfo) == sizeof(kfdx_pc_sample_info));
constexpr ErrnoStatus kInvalid{EINVAL, HSAKMT_STATUS_INVALID_PARAMETER};
constexpr ErrnoStatus kBusy{EBUSY, HSAKMT_STATUS_UNAVAILABLE};
constexpr ErrnoStatus kAlready{EALREADY, HSAKMT_STATUS_KERNEL_ALREADY_OPENED};

kfdx_pc_sample_args session_args(const Context& context, uint32_t node, HsaPcSamplingTraceId trace,
                                 kfdx_pc_sample_op operation) {
  if (!trace)
    fail(HSAKMT_STATUS_INVALID_HANDLE, "the trace is 0");
  return {.op = operation, .gpu_id = context.gpu_id_at(node), .trace_id = trace};
}

// AMD's driver has the ioctl from KFD 1.16 on, but Linux's own 1.16 does not, so we must probe. The
// first probe names GPU id 0, which no GPU has. A driver with the ioctl refuses that with EINVAL,
// and a driver without it gives ENOTTY. Older kernels give EINVAL for unknown ioctls too; on those,
// only a probe that names a real GPU tells the two cases apart.
bool has_pc_sampling(Context& context) {
  const Driver& driver = context.driver;
  if (!driver.has(KFDX_MINOR_CONTIGUOUS))
    return false;
  const auto probe = [&](uint32_t gpu_id) {
    kfdx_pc_sample_args args{.op = KFDX_PCS_QUERY_CAPABILITIES, .gpu_id = gpu_id};
    return driver.attempt(KFDX_IOC_PC_SAMPLE, &args);
  };
  if (const int answer = probe(0); answer != -EINVAL)
    return answer != -ENOTTY;
  constexpr unsigned long kUnknownIoctl = _IO(AMDKFD_IOCTL_BASE, 0xff);
  if (driver.attempt(kUnknownIoctl, nullptr) == -ENOTTY)
    return true;
  const std::vector<Gpu>& gpus = context.latest_machine().gpus;
  return !gpus.empty() && probe(gpus.front().id) != -EINVAL;
}

}  // namespace

HSAKMT_STATUS check_pc_sampling_support(Context& context) {
  return has_pc_sampling(context) ? HSAKMT_STATUS_SUCCESS : HSAKMT_STATUS_NOT_SUPPORTED;
}

void query_pc_sampling(Context& context, uint32_t node, void* info, uint32_t count,
                       uint32_t* needed) {
  uint32_t& out = required(needed, "needed");
  context.driver.require_version(KFDX_MINOR_CONTIGUOUS);
  kfdx_pc_sample_args args{.sample_info_ptr = address_of(info),
                           .num_sample_info = count,
                           .op = KFDX_PCS_QUERY_CAPABILITIES,
                           .gpu_id = context.gpu_id_at(node)};
  try {
    context.driver.call(KFDX_IOC_PC_SAMPLE, &args,
                        {kInvalid,
                         kBusy,
                         {ENOSPC, HSAKMT_STATUS_BUFFER_TOO_SMALL},
                         {EOPNOTSUPP, HSAKMT_STATUS_NOT_SUPPORTED},
                         {ENOTTY, HSAKMT_STATUS_NOT_SUPPORTED}});
  } catch (const Error&) {
    out = args.num_sample_info;  // after BUFFER_TOO_SMALL, the size to try next
    throw;
  }
  out = args.num_sample_info;
}

void create_pc_sampling(Context& context, uint32_t node, HsaPcSamplingInfo* info,
                        HsaPcSamplingTraceId* trace) {
  require(info && trace, "info or trace is NULL");
  *trace = 0;
  kfdx_pc_sample_args args{.sample_info_ptr = address_of(info),
                           .num_sample_info = 1,
                           .op = KFDX_PCS_CREATE,
                           .gpu_id = context.gpu_id_at(node)};
  context.driver.call(KFDX_IOC_PC_SAMPLE, &args,
                      {kInvalid, kBusy, {ENOMEM, HSAKMT_STATUS_NO_MEMORY}});
  *trace = args.trace_id;
}

void start_pc_sampling(Context& context, uint32_t node, HsaPcSamplingTraceId trace) {
  kfdx_pc_sample_args args = session_args(context, node, trace, KFDX_PCS_START);
  context.driver.call(KFDX_IOC_PC_SAMPLE, &args,
                      {kInvalid, kBusy, kAlready, {ENOMEM, HSAKMT_STATUS_OUT_OF_RESOURCES}});
}

void stop_pc_sampling(Context& context, uint32_t node, HsaPcSamplingTraceId trace) {
  kfdx_pc_sample_args args = session_args(context, node, trace, KFDX_PCS_STOP);
  context.driver.call(KFDX_IOC_PC_SAMPLE, &args, {kInvalid, kAlready});
}

void destroy_pc_sampling(Context& context, uint32_t node, HsaPcSamplingTraceId trace) {
  // The driver destroys only a stopped session. Stopping fails harmlessly if it is stopped already.
  kfdx_pc_sample_args args = session_args(context, node, trace, KFDX_PCS_STOP);
  context.driver.attempt(KFDX_IOC_PC_SAMPLE, &args);
  args = session_args(context, node, trace, KFDX_PCS_DESTROY);
  context.driver.call(KFDX_IOC_PC_SAMPLE, &args, {kInvalid});
}

}  // namespace hsakmt::api
