// SPDX-License-Identifier: MIT
#pragma once

#include <memory>

#include "common/unique_fd.h"
#include "engine/driver/link.h"

namespace kfdkit::engine {

// The driver's engine device.
class Device {
 public:
  // Throws an exception whose message tells the user what to do.
  Device();

  // Waits for a client that has a queue on some GPU and no worker for it.
  UniqueFd accept();

 private:
  UniqueFd fd_;
};

// One client on one GPU. The constructor and accept() throw QueueGone once the client has exited.
class Context {
 public:
  enum class Delivery { kWritten, kFailed, kClientGone };

  // Takes over a descriptor from Device::accept(), and binds it to this process.
  explicit Context(UniqueFd fd);

  // 0 if the engine is in a pid namespace of its own.
  pid_t client() const { return client_; }
  // Waits until the client creates a queue.
  UniqueFd accept();
  // Writes a line to the client's standard error, and waits if that is full. Thread-safe.
  Delivery tell(std::string_view line) const noexcept;

 private:
  UniqueFd fd_;
  pid_t client_;
};

// Takes over a descriptor from Context::accept().
std::unique_ptr<Link> make_link(UniqueFd queue);

// The line for the user when opening the device failed with `error`.
std::string explain_open_failure(int error);

}  // namespace kfdkit::engine
