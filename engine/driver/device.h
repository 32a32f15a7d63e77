// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <optional>

#include "common/unique_fd.h"
#include "engine/driver/queue_handle.h"

namespace kfdkit::engine {

// Throws unless the module is loaded, and has the same interface version as this engine.
void check_module_version();

// /dev/kfd-engine, from which the supervisor accepts contexts.
class Device {
 public:
  // Throws an exception whose message tells the user what to do.
  Device();

  // Waits for a context that has a queue and no worker, and returns its descriptor.
  UniqueFd accept();

 private:
  UniqueFd fd_;
};

// One client on one GPU. The constructor and accept() throw QueueGone once no more queues
// can come.
class Context {
 public:
  enum class Delivery { kWritten, kFailed, kClientGone };

  // Takes over a descriptor from Device::accept(), and binds it to this process.
  explicit Context(UniqueFd fd);

  const vgpu_client_info& client() const { return client_; }
  // The first of the client's cgroups, from `index` on, that this process is not in.
  std::optional<vgpu_cgroup> missing_cgroup(uint32_t index) const;
  // Waits until the client creates a queue.
  UniqueFd accept();
  // Writes a line to the client's standard error, and waits if that is full. Thread-safe.
  Delivery tell(std::string_view line) const noexcept;

 private:
  UniqueFd fd_;
  vgpu_client_info client_ = {};
};

// Takes over a descriptor from Context::accept().
std::unique_ptr<QueueHandle> open_queue(UniqueFd queue);

// The message for the user when opening the device failed with `error`.
std::string explain_open_failure(int error);

}  // namespace kfdkit::engine
