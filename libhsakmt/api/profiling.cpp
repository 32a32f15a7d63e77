// SPDX-License-Identifier: MIT
#include <cerrno>

#include "libhsakmt/api/api.h"

using namespace hsakmt;

namespace {

// No trace exists before an open.
Traces& traces_with(HSATraceId trace) {
  require(trace, "the trace is 0");
  return Process::opened(HSAKMT_STATUS_INVALID_HANDLE).traces;
}

void switch_stream(uint32_t node, kfdx_spm_op operation) {
  const Process& process = opened_for_node();
  kfdx_spm_args args{.op = operation, .gpu_id = driver_id(process, node)};
  process.driver.call(KFDX_IOC_RLC_SPM, args);
}

static_assert(sizeof(HsaPcSamplingInfo) == sizeof(kfdx_pc_sample_info));
constexpr Translation kInvalid{EINVAL, HSAKMT_STATUS_INVALID_PARAMETER};
constexpr Translation kBusy{EBUSY, HSAKMT_STATUS_UNAVAILABLE};
constexpr Translation kAlready{EALREADY, HSAKMT_STATUS_KERNEL_ALREADY_OPENED};

kfdx_pc_sample_args session_args(uint32_t node, HsaPcSamplingTraceId trace,
                                 kfdx_pc_sample_op operation) {
  if (!trace)
    fail(HSAKMT_STATUS_INVALID_HANDLE, "the trace is 0");
  return {.op = operation, .gpu_id = driver_id(Process::opened(), node), .trace_id = trace};
}

void sample(kfdx_pc_sample_args& args, std::initializer_list<Translation> statuses) {
  Process::opened().driver.call(KFDX_IOC_PC_SAMPLE, &args, statuses);
}

// Linux's own 1.16 has no such ioctl, so the version proves nothing and we ask about no GPU. A
// driver with the call refuses that with EINVAL. One without it gives ENOTTY, or in older kernels
// EINVAL too, and then only a question about a real GPU tells the two apart.
bool has_pc_sampling(Process& process) {
  const Driver& driver = process.driver;
  if (!driver.has(KFDX_MINOR_CONTIGUOUS))
    return false;
  const auto ask_about = [&](uint32_t gpu_id) {
    kfdx_pc_sample_args args{.op = KFDX_PCS_QUERY_CAPABILITIES, .gpu_id = gpu_id};
    return driver.attempt(KFDX_IOC_PC_SAMPLE, &args);
  };
  if (const int answer = ask_about(0); answer != -EINVAL)
    return answer != -ENOTTY;
  constexpr unsigned long kInNoDriver = _IO(AMDKFD_IOCTL_BASE, 0xff);
  if (driver.attempt(kInNoDriver, nullptr) == -ENOTTY)
    return true;
  const std::vector<Gpu>& gpus = process.machine().gpus;
  return !gpus.empty() && ask_about(gpus.front().id) != -EINVAL;
}

}  // namespace

HSAKMT_STATUS hsaKmtPmcGetCounterProperties(HSAuint32 node, HsaCounterProperties** properties) {
  return guarded([&] {
    Process& process = Process::opened(HSAKMT_STATUS_NO_MEMORY);
    HsaCounterProperties*& out = required(properties, "properties");
    out = process.traces.properties(process.snapshot().node(node));
  });
}

HSAKMT_STATUS hsaKmtPmcRegisterTrace(HSAuint32 node, HSAuint32 count, HsaCounter* counters,
                                     HsaPmcTraceRoot* root) {
  return guarded([&] {
    Process& process = Process::opened(HSAKMT_STATUS_NO_MEMORY);
    require(counters && count && root, "counters is empty, or root is NULL");
    *root = process.traces.add(process.snapshot().node(node), {counters, count});
  });
}

HSAKMT_STATUS hsaKmtPmcUnregisterTrace(HSAuint32 node, HSATraceId trace) {
  return guarded([&] {
    require(trace, "the trace is 0");
    Process& process = opened_for_node();
    process.traces.remove(trace, driver_id(process, node));
  });
}

HSAKMT_STATUS hsaKmtPmcAcquireTraceAccess(HSAuint32, HSATraceId trace) {
  return guarded([&] { traces_with(trace).acquire(trace); });
}

HSAKMT_STATUS hsaKmtPmcReleaseTraceAccess(HSAuint32, HSATraceId trace) {
  return guarded([&] { traces_with(trace).release(trace); });
}

HSAKMT_STATUS hsaKmtPmcStartTrace(HSATraceId trace, void* buffer, HSAuint64 size) {
  return guarded([&] {
    require(buffer && size, "the buffer is empty");
    traces_with(trace).start(trace, {static_cast<std::byte*>(buffer), size});
  });
}

HSAKMT_STATUS hsaKmtPmcQueryTrace(HSATraceId trace) {
  return guarded([&] { traces_with(trace).query(trace); });
}

HSAKMT_STATUS hsaKmtPmcStopTrace(HSATraceId trace) {
  return guarded([&] { traces_with(trace).stop(trace); });
}

HSAKMT_STATUS hsaKmtSPMAcquire(HSAuint32 node) {
  return guarded([&] { switch_stream(node, KFDX_SPM_ACQUIRE); });
}

HSAKMT_STATUS hsaKmtSPMRelease(HSAuint32 node) {
  return guarded([&] { switch_stream(node, KFDX_SPM_RELEASE); });
}

HSAKMT_STATUS hsaKmtSPMSetDestBuffer(HSAuint32 node, HSAuint32 size, HSAuint32* milliseconds,
                                     HSAuint32* copied, void* buffer, bool* data_lost) {
  return guarded([&] {
    const Process& process = opened_for_node();
    require(milliseconds && copied && data_lost, "a result pointer is NULL");
    kfdx_spm_args args{.dest_buf = address_of(buffer),
                       .buf_size = size,
                       .op = KFDX_SPM_SET_DEST_BUF,
                       .timeout = *milliseconds,
                       .gpu_id = driver_id(process, node)};
    const int result = process.driver.attempt(KFDX_IOC_RLC_SPM, &args);
    *milliseconds = args.timeout;
    *copied = args.bytes_copied;
    *data_lost = args.has_data_loss;
    if (result < 0)
      Driver::refused(KFDX_IOC_RLC_SPM, result, HSAKMT_STATUS_ERROR);
  });
}

HSAKMT_STATUS hsaKmtPcSamplingSupport() {
  return guarded([] {
    return has_pc_sampling(Process::opened()) ? HSAKMT_STATUS_SUCCESS : HSAKMT_STATUS_NOT_SUPPORTED;
  });
}

HSAKMT_STATUS hsaKmtPcSamplingQueryCapabilities(HSAuint32 node, void* info, HSAuint32 count,
                                                HSAuint32* needed) {
  return guarded([&] {
    HSAuint32& out = required(needed, "needed");
    const Process& process = Process::opened();
    process.driver.require_version(KFDX_MINOR_CONTIGUOUS);
    kfdx_pc_sample_args args{.sample_info_ptr = address_of(info),
                             .num_sample_info = count,
                             .op = KFDX_PCS_QUERY_CAPABILITIES,
                             .gpu_id = driver_id(process, node)};
    try {
      sample(args, {kInvalid,
                    kBusy,
                    {ENOSPC, HSAKMT_STATUS_BUFFER_TOO_SMALL},
                    {EOPNOTSUPP, HSAKMT_STATUS_NOT_SUPPORTED},
                    {ENOTTY, HSAKMT_STATUS_NOT_SUPPORTED}});
    } catch (const Error&) {
      out = args.num_sample_info;
      throw;
    }
    out = args.num_sample_info;
  });
}

HSAKMT_STATUS hsaKmtPcSamplingCreate(HSAuint32 node, HsaPcSamplingInfo* info,
                                     HsaPcSamplingTraceId* trace) {
  return guarded([&] {
    require(info && trace, "info or trace is NULL");
    *trace = 0;
    kfdx_pc_sample_args args{.sample_info_ptr = address_of(info),
                             .num_sample_info = 1,
                             .op = KFDX_PCS_CREATE,
                             .gpu_id = driver_id(Process::opened(), node)};
    sample(args, {kInvalid, kBusy, {ENOMEM, HSAKMT_STATUS_NO_MEMORY}});
    *trace = args.trace_id;
  });
}

HSAKMT_STATUS hsaKmtPcSamplingStart(HSAuint32 node, HsaPcSamplingTraceId trace) {
  return guarded([&] {
    kfdx_pc_sample_args args = session_args(node, trace, KFDX_PCS_START);
    sample(args, {kInvalid, kBusy, kAlready, {ENOMEM, HSAKMT_STATUS_OUT_OF_RESOURCES}});
  });
}

HSAKMT_STATUS hsaKmtPcSamplingStop(HSAuint32 node, HsaPcSamplingTraceId trace) {
  return guarded([&] {
    kfdx_pc_sample_args args = session_args(node, trace, KFDX_PCS_STOP);
    sample(args, {kInvalid, kAlready});
  });
}

HSAKMT_STATUS hsaKmtPcSamplingDestroy(HSAuint32 node, HsaPcSamplingTraceId trace) {
  return guarded([&] {
    // The driver destroys only a stopped session, and it may be stopped already.
    kfdx_pc_sample_args args = session_args(node, trace, KFDX_PCS_STOP);
    Process::opened().driver.attempt(KFDX_IOC_PC_SAMPLE, &args);
    args = session_args(node, trace, KFDX_PCS_DESTROY);
    sample(args, {kInvalid});
  });
}
