// SPDX-License-Identifier: MIT
#pragma once

#include "engine/driver/device.h"

namespace kfdkit::engine {

// Gives this process the cgroups, the CPU affinity and the nice value of the context's client, so
// that GPU work costs its owner what a child process would. `boost` is subtracted from the nice
// value. Throws if any step fails. Call it while there is one thread.
void adopt_client_placement(const Context& context, int boost);

}  // namespace kfdkit::engine
