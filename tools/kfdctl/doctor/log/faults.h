// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/kfdctl/doctor/base/check.h"
#include "tools/kfdctl/doctor/log/messages.h"

namespace kfdctl {

// A GPU page fault, which the kernel's log reports in a first message and up to ten of detail.
class PageFault {
 public:
  explicit PageFault(const LogMessage& first) { add_detail(first); }
  void add_detail(const LogMessage& message);

  // A key that is the same for all faults of one process.
  std::string context() const;
  Check explain() const;

 private:
  std::string process_;
  std::optional<uint64_t> pasid_;
  std::optional<uint64_t> vmid_;
  std::optional<uint64_t> address_;
  bool has_status_ = true;  // false if the status register read as all ones
  std::optional<bool> writes_;
  std::string unit_;  // the part of the GPU that made the access
};

// Cuts a message off where it starts to name a process.
std::string_view without_process(std::string_view text);

}  // namespace kfdctl
