// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/base/environment.h"
#include "tools/kfdctl/run/options.h"
#include "tools/kfdctl/vm/session.h"

namespace kfdctl {

// Tells the user what went wrong in the guest, and what would help. `memory_mib` is the guest's
// RAM. Returns the wait status that this process should exit with.
int report_outcome(const Outcome& outcome, const FileRecord& files, const RunOptions& options,
                   const Environment& environment, unsigned memory_mib);

}  // namespace kfdctl
