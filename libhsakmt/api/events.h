// SPDX-License-Identifier: MIT
// Creating, setting and waiting for events, and the stream of system-management (SMI) events.
#pragma once

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

void create_event(Context& context, const HsaEventDescriptor* descriptor, bool manual_reset,
                  bool signaled, HsaEvent** event);
void destroy_event(Context& context, HsaEvent* event);
void set_event(Context& context, HsaEvent* event);
void reset_event(Context& context, HsaEvent* event);
void query_event_state(Context&, HsaEvent* event);
HSAKMT_STATUS wait_for_events(Context& context, HsaEvent** events, uint32_t count, bool all,
                              uint32_t milliseconds, uint64_t* ages);
void open_smi(Context& context, uint32_t node, int* fd);

}  // namespace hsakmt::api
