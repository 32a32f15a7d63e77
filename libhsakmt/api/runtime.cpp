// SPDX-License-Identifier: MIT
#include "libhsakmt/api/runtime.h"

#include <cerrno>

#include "libhsakmt/api/debugger_out_of_tree.h"

namespace hsakmt::api {
namespace {

bool reports_exceptions(Context& context) {
  return context.driver.has(KFDX_MINOR_DEBUGGER) &&
         context.snapshots.all_gpus_have({.ui32 = {.DebugSupportedFirmware = 1}});
}

// NOT_SUPPORTED is no failure: it tells the runtime to collect queue errors without exceptions.
HSAKMT_STATUS announce_runtime(Context& context, bool enable, const void* r_debug,
                               bool setup_ttmp) {
  context.runtime.announced = enable;
  if (reports_exceptions(context)) {
    kfdx_runtime_enable_args args{.r_debug = address_of(r_debug),
                                  .mode_mask = (enable ? KFDX_RUNTIME_MODE_ENABLE : 0) |
                                               (setup_ttmp ? KFDX_RUNTIME_MODE_TTMP_SAVE : 0)};
    context.driver.call(KFDX_IOC_RUNTIME_ENABLE, &args, {{EBUSY, HSAKMT_STATUS_UNAVAILABLE}});
    if (enable)
      context.runtime.capabilities = args.capabilities_mask;
    return HSAKMT_STATUS_SUCCESS;
  }
  if (!has_out_of_tree_debugger(context))
    return HSAKMT_STATUS_NOT_SUPPORTED;
  announce_runtime_out_of_tree(context, enable, r_debug, setup_ttmp);
  return HSAKMT_STATUS_SUCCESS;
}

}  // namespace

HSAKMT_STATUS enable_runtime(Context& context, const void* r_debug, bool setup_ttmp) {
  return announce_runtime(context, true, r_debug, setup_ttmp);
}

HSAKMT_STATUS disable_runtime(Context& context) {
  return announce_runtime(context, false, nullptr, false);
}

void get_runtime_capabilities(Context& context, uint32_t* mask) {
  required(mask, "mask") = context.runtime.capabilities;
  context.runtime.asked_for_capabilities = true;
}

}  // namespace hsakmt::api
