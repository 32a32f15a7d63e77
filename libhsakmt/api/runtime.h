// SPDX-License-Identifier: MIT
// A runtime announces itself to the driver, so that a debugger can find its code objects and so
// that queue errors reach it as exceptions.
#pragma once

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

HSAKMT_STATUS enable_runtime(Context& context, const void* r_debug, bool setup_ttmp);
HSAKMT_STATUS disable_runtime(Context& context);
void get_runtime_capabilities(Context& context, uint32_t* mask);

}  // namespace hsakmt::api
