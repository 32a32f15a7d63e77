// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// A list of NAME=VALUE entries for a command.
class Environment {
 public:
  explicit Environment(Strings entries) : entries_(std::move(entries)) {}
  static Environment of_this_process();

  std::optional<std::string> get(const std::string& name) const;
  // Takes NAME=VALUE, and throws on anything else.
  void assign(const std::string& entry);
  void unset(const std::string& name);
  void prefer_libraries_in(const fs::path& folder);
  void ignore_libraries_in(const fs::path& folder);

  const Strings& entries() const { return entries_; }

 private:
  Strings entries_;
};

}  // namespace kfdctl
