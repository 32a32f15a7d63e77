// SPDX-License-Identifier: MIT
#pragma once

#include "engine/driver/device.h"

namespace kfdkit::engine {

// Gives this process the cgroups, the CPU affinity and the nice value of the context's client, so
// that GPU work costs its owner what a child process would. `boost` is taken off the nice value.
// Throws if any of it cannot take effect. Call it while there is one thread.
void take_place_of_client(const Context& context, int boost);

}  // namespace kfdkit::engine
