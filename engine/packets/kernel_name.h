// SPDX-License-Identifier: MIT
#pragma once

#include <string>

#include "engine/memory/address_space.h"

namespace kfdkit::engine {

// The symbol of the kernel whose descriptor is at `descriptor`, for messages. It comes from the
// ELF header and dynamic symbols that a runtime loads along with the code. Empty if there are none.
std::string find_kernel_name(AddressSpace& memory, uint64_t descriptor);

}  // namespace kfdkit::engine
