// SPDX-License-Identifier: MIT
#pragma once

#include "engine/isa/interpreter/host/handlers.h"

namespace kfdkit::isa {

// Which of the host's vector instructions run the lanes of a wave.
enum class HostPath { kPortable, kAvx2, kAvx512 };

bool host_supports(HostPath path);
HostPath fastest_host_path();

// Throws std::invalid_argument if this CPU cannot run the path.
HostHandlers handlers_of(HostPath path);

}  // namespace kfdkit::isa
