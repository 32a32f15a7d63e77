// SPDX-License-Identifier: MIT
// Finds a machine's ROCm installation by looking at files, without running anything. `environment`
// is null for a copied machine, because this process's search paths do not apply to it.
#pragma once

#include <vector>

#include "tools/kfdctl/base/environment.h"
#include "tools/kfdctl/doctor/machine/machine.h"

namespace kfdctl {

// The folders of LD_LIBRARY_PATH.
std::vector<fs::path> library_path(const Environment* environment);
// The folders that may hold ROCm's libraries, the likeliest first.
std::vector<fs::path> rocm_folders(const fs::path& root, const Environment* environment);

InstalledRocm find_installed_rocm(const fs::path& root, const Environment* environment,
                                  const RuntimeProbe& probe);

}  // namespace kfdctl
