// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// Makes sure that an engine is attached to the loaded module, and otherwise starts `program`, which
// needs root. Returns a lease: an engine that a run has started stays for as long as any lease is
// open.
[[nodiscard]] UniqueFd lease_engine(const fs::path& program);

// How many workers have crashed so far while they served this process or its descendants.
uint64_t count_worker_crashes();

}  // namespace kfdctl
