// SPDX-License-Identifier: MIT
#pragma once

#include <functional>

#include "tools/kfdctl/protocol/spec.h"

namespace kfdctl {

// Opens the guest's end of a byte stream to kfdctl, once it is connected.
UniqueFd open_channel(GuestSpec::Ports ports, GuestSpec::Channel channel);

// Ends the guest, with the reason on its console.
[[noreturn]] void give_up(std::string_view reason);

// Runs `relay` forever on a real-time thread, so that a busy command cannot starve it. The thread
// belongs to process 1, which nothing in the guest can kill.
void start_relay(std::function<void()> relay);

}  // namespace kfdctl
