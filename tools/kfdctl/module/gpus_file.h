// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// Turns a gpus.conf, which has a card on each line, into the module's `gpus` parameter. Throws an
// error that names the line.
std::string read_gpus_file(const fs::path& file);

}  // namespace kfdctl
