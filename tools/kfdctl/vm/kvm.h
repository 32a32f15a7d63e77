// SPDX-License-Identifier: MIT
#pragma once

#include <optional>
#include <string>

namespace kfdctl {

// Why KVM cannot run a guest here at native speed, or nothing if it can. Takes milliseconds.
std::optional<std::string> kvm_obstacle();

}  // namespace kfdctl
