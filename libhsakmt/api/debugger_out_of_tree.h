// SPDX-License-Identifier: MIT
// The debugger interface that AMD's out-of-tree driver had before KFD 1.13: ioctl 0x82. Linux never
// had it. debugger.h has the current interface.
#pragma once

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

bool has_out_of_tree_debugger(Context& context);
void get_out_of_tree_debugger_version(Context& context, uint32_t* major, uint32_t* minor);
void announce_runtime_out_of_tree(Context& context, bool enable, const void* r_debug,
                                  bool setup_ttmp);

}  // namespace hsakmt::api
