// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <string_view>

namespace kfdctl {

// Builds a flat cpio archive in the "newc" format, which is what Linux unpacks at boot.
class Initramfs {
 public:
  void add_file(std::string_view name, std::string_view contents, unsigned permissions = 0644);
  std::string finish() &&;

 private:
  void add_entry(std::string_view name, unsigned mode, std::string_view contents);

  std::string archive_;
  unsigned entries_ = 0;
};

}  // namespace kfdctl
