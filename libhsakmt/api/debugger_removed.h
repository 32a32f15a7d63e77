// SPDX-License-Identifier: MIT
// KFD's first debugger interface: ioctls 0x0d to 0x10, which Linux removed in 5.18. debugger.h has
// the current interface.
#pragma once

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

void register_debugger(Context& context, uint32_t node);
void unregister_debugger(Context& context, uint32_t node);
void control_waves(Context& context, uint32_t node, HSA_DBG_WAVEOP operation, HSA_DBG_WAVEMODE mode,
                   uint32_t trap_id, const HsaDbgWaveMessage* message);
void watch_addresses(Context& context, uint32_t node, uint32_t count,
                     const HSA_DBG_WATCH_MODE* modes, void** addresses, const HSAuint64* masks,
                     HsaEvent** events);

}  // namespace hsakmt::api
