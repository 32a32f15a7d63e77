// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <string_view>

namespace kfdctl {

// A GPU's instruction set, such as gfx90a.
struct Gfx {
  // As KFD writes it: major * 10000 + minor * 100 + stepping.
  unsigned version = 0;

  unsigned major() const { return version / 10000; }
  unsigned minor() const { return version / 100 % 100; }
  unsigned stepping() const { return version % 100; }

  std::string name() const;
  std::string_view generation() const;
  unsigned wave_size() const { return major() >= 10 ? 32 : 64; }
  // When Linux lets a process retry GPU page faults: "per-process", "per-boot" or "never".
  std::string_view xnack() const;

  bool operator==(const Gfx&) const = default;
};

}  // namespace kfdctl
