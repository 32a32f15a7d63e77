// SPDX-License-Identifier: MIT
#pragma once

#include "engine/driver/queue_handle.h"
#include "engine/queue/monitor.h"
#include "engine/schedule/scheduler.h"

namespace kfdkit::engine {

// The text that describes an exception to the user.
const char* reason_of(const std::exception& error);

// Runs a queue on the calling thread, and unloads and loads it as the driver asks. An error stops
// the queue, and is sent to `log` and to the client. Returns when the handle is to be closed.
// Either the queue is gone, or the client has no way to be told of an error, and closing the handle
// reports that error as a GPU reset. With `log_packets`, each packet is sent to `log` too.
void serve(QueueHandle& handle, const ShaderConfig& config, const Log& log,
           bool log_packets = false);

}  // namespace kfdkit::engine
