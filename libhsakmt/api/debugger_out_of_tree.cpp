// SPDX-License-Identifier: MIT
#include "libhsakmt/api/debugger_out_of_tree.h"

#include <unistd.h>

#include <cerrno>

namespace hsakmt::api {
namespace {

kfdx_old_dbg_trap_args out_of_tree_args(uint32_t operation) {
  return {.pid = static_cast<uint32_t>(getpid()), .op = operation};
}

}  // namespace

bool has_out_of_tree_debugger(Context& context) {
  kfdx_old_dbg_trap_args args = out_of_tree_args(KFDX_OLD_DBG_GET_VERSION);
  return !context.driver.has(KFDX_MINOR_DEBUGGER) &&
         context.driver.attempt(KFDX_IOC_OLD_DBG_TRAP, &args) >= 0 &&
         args.data1 == KFDX_OLD_DBG_MAJOR;
}

void get_out_of_tree_debugger_version(Context& context, uint32_t* major, uint32_t* minor) {
  kfdx_old_dbg_trap_args args = out_of_tree_args(KFDX_OLD_DBG_GET_VERSION);
  context.driver.call(KFDX_IOC_OLD_DBG_TRAP, args);
  required(major, "major") = args.data1;
  required(minor, "minor") = args.data2;
}

void announce_runtime_out_of_tree(Context& context, bool enable, const void* r_debug,
                                  bool setup_ttmp) {
  kfdx_old_dbg_trap_args args = out_of_tree_args(KFDX_OLD_DBG_RUNTIME_ENABLE);
  args.ptr = address_of(r_debug);
  args.data1 = enable;
  args.data2 = setup_ttmp;
  context.driver.call(KFDX_IOC_OLD_DBG_TRAP, &args, {{EBUSY, HSAKMT_STATUS_UNAVAILABLE}});
}

}  // namespace hsakmt::api
