// SPDX-License-Identifier: MIT
#pragma once

#include <array>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "common/text.h"

namespace kfdkit {

// The version number of a GPU's instruction set, such as gfx90a, and its spellings. Any version can
// be held, known or not. Facts about the known ones are in <kfdkit/gpu_targets.h>.
struct Gfx {
  // major * 10000 + minor * 100 + stepping, like KFD's gfx_target_version. 0 means unknown.
  unsigned version = 0;

  static constexpr Gfx of(unsigned major, unsigned minor, unsigned stepping) {
    return {major * 10000 + minor * 100 + stepping};
  }

  // The inverse of name(). Nothing for any other text, such as "gfx90a:xnack-" or "gfx9-generic".
  static std::optional<Gfx> parse(std::string_view name) {
    // After "gfx" come one or two decimal digits and two hexadecimal ones.
    if (name.size() != 6 && name.size() != 7)
      return std::nullopt;
    const unsigned first = parse_number(name.substr(3, name.size() - 5)).value_or(0);
    const unsigned rest = parse_number(name.substr(name.size() - 2), 16).value_or(0);
    const Gfx gfx = of(first, rest / 16, rest % 16);
    // Malformed text does not survive the round trip through name(). gfx6 is the oldest.
    return first >= 6 && gfx.name() == name ? std::optional(gfx) : std::nullopt;
  }

  // The inverse of override_value(). Nothing unless the text is three decimal numbers with dots
  // between them. The thunk reports the major version in 6 bits, which sets its limit.
  static std::optional<Gfx> parse_override(std::string_view value) {
    const auto major = parse_number(take_until(value, '.'));
    const auto minor = parse_number(take_until(value, '.'));
    const auto stepping = parse_number(value);
    if (!major || !minor || !stepping || *major > 63 || *minor > 99 || *stepping > 99)
      return std::nullopt;
    return of(*major, *minor, *stepping);
  }

  constexpr unsigned major() const { return version / 10000; }
  constexpr unsigned minor() const { return version / 100 % 100; }
  constexpr unsigned stepping() const { return version % 100; }

  // The compiler's name for the target, such as "gfx90a".
  std::string name() const {
    std::array<char, 32> text;
    snprintf(text.data(), text.size(), "gfx%u%x%x", major(), minor(), stepping());
    return text.data();
  }

  // The version as HSA_OVERRIDE_GFX_VERSION takes it, such as "9.0.10".
  std::string override_value() const {
    return std::to_string(major()) + '.' + std::to_string(minor()) + '.' +
           std::to_string(stepping());
  }

  bool operator==(const Gfx&) const = default;
};

}  // namespace kfdkit
