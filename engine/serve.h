// SPDX-License-Identifier: MIT
#pragma once

#include <functional>
#include <string_view>

#include "engine/driver/queue_handle.h"
#include "engine/schedule/scheduler.h"

namespace kfdkit::engine {

using Log = std::function<void(std::string_view line)>;

// The text that describes an exception to the user.
const char* reason_of(const std::exception& error);

// Runs a queue on the calling thread, and unloads and loads it as the driver asks. An error stops
// the queue, and is sent to `log` and to the client. Returns when the handle is to be closed.
// Either the queue is gone, or the client has no way to be told of an error, and closing the handle
// reports that error as a GPU reset.
void serve(QueueHandle& handle, const ShaderConfig& config, const Log& log);

}  // namespace kfdkit::engine
