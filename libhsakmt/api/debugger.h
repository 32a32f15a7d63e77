// SPDX-License-Identifier: MIT
// The debugger interface that Linux has from KFD 1.13 on: the DBG_TRAP ioctl. Apart from the raw
// call, these functions let a process debug itself, which ROCr does to write a GPU core dump.
#pragma once

#include "libhsakmt/process/context.h"

struct kfd_ioctl_dbg_trap_args;

namespace hsakmt::api {

HSAKMT_STATUS check_debug_support(Context& context);
void enable_debugging(Context& context, void** runtime_info, uint32_t* size);
void disable_debugging(Context& context);
void get_debug_devices(Context& context, void** entries, uint32_t* count, uint32_t* entry_size);
void get_debug_queues(Context& context, void** entries, uint32_t* count, uint32_t* entry_size,
                      bool suspend);
HSAKMT_STATUS raw_debug_ioctl(Context& context, kfd_ioctl_dbg_trap_args* args,
                              const HSA_QUEUEID* queues, HSAuint64* result);

}  // namespace hsakmt::api
