// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/machine/machine.h"

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/kfd/topology.h"
#include "tools/kfdctl/module/module.h"

namespace kfdctl {

std::string our_module_path() { return fs::path(kModuleSysfs).relative_path(); }

bool Machine::has_kfd() const { return has(kKfdSysfs); }

bool Machine::has_virtual_gpus() const { return has(our_module_path()); }

bool Machine::is_wsl() const {
  return !has_kfd() && (has("dev/dxg") || contains(files.line(kKernelReleaseFile), "microsoft"));
}

}  // namespace kfdctl
