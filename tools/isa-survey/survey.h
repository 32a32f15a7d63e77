// SPDX-License-Identifier: MIT
#pragma once

#include <span>
#include <string>

namespace kfdkit::isa {

// Prints, for each path and each emulated target, how much code there is and which instructions the
// shader core refuses. Returns false if it refuses any. Throws if a path has no such code.
bool survey(std::span<const std::string> paths, bool print_opcodes);

}  // namespace kfdkit::isa
