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

  // Waits until a client creates a queue.
  UniqueFd accept();

 private:
  UniqueFd fd_;
};

// Takes over a descriptor from Device::accept().
std::unique_ptr<Link> make_link(UniqueFd queue);

// The line for the user when opening the device failed with `error`.
std::string explain_open_failure(int error);

}  // namespace kfdkit::engine
