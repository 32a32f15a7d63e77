// SPDX-License-Identifier: MIT
#pragma once

#include <functional>

#include "tools/isa-survey/code_object.h"

namespace kfdkit::isa {

// Visits every code object in a file, including those inside Clang's compressed offload bundles.
// An object lasts only for its visit. A damaged bundle throws std::runtime_error.
void for_each_code_object(std::span<const std::byte> file,
                          const std::function<void(const CodeObject&)>& visit);

}  // namespace kfdkit::isa
