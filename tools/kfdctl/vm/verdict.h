// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/run.h"
#include "tools/kfdctl/vm/session.h"

namespace kfdctl {

// Tells the user what went wrong in a guest that had `memory_mib`, and what would help. Returns a
// wait status for this process to end with.
int pronounce_verdict(const Outcome& outcome, const FileRecord& files, const RunOptions& options,
                      const Environment& environment, unsigned memory_mib);

}  // namespace kfdctl
