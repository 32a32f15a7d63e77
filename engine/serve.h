// SPDX-License-Identifier: MIT
#pragma once

#include <functional>
#include <string_view>

#include "engine/driver/link.h"
#include "engine/schedule/scheduler.h"

namespace kfdkit::engine {

using Log = std::function<void(std::string_view line)>;

// What the user is told of an exception.
const char* reason_of(const std::exception& error);

// Runs a queue on the calling thread. An error stops the queue, and goes to `log` and to the
// client. Returns when the link is to be closed: the queue is gone, or the client gave no way to
// report an error, so that it has to learn of it as a GPU reset.
void serve(Link& link, const Shaders& shaders, const Log& log);

}  // namespace kfdkit::engine
