// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/files.h"

namespace kfdctl {

// Makes sure that the loaded module has an engine, and starts `program` if it has none, which needs
// root. An engine that a run has started stays for as long as any such descriptor is open.
[[nodiscard]] UniqueFd lease_engine(const fs::path& program);

// How many workers have crashed so far while they served this process or its descendants.
uint64_t count_worker_crashes();

}  // namespace kfdctl
