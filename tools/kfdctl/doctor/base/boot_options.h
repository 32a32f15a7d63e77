// SPDX-License-Identifier: MIT
// The options of the kernel's command line that keep amdgpu from a GPU.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/kfdctl/doctor/base/check.h"

namespace kfdctl {

// Returns only those options, and of a blacklist only amdgpu. The rest of a command line may name
// disks, hosts or people, and must not go into an archive.
std::string keep_gpu_options(std::string_view command_line);

std::optional<Check> explain_blacklist(std::string_view command_line);
std::optional<Check> explain_nomodeset(std::string_view command_line);

}  // namespace kfdctl
