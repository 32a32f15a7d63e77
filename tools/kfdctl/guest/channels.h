// SPDX-License-Identifier: MIT
#pragma once

#include <functional>

#include "tools/kfdctl/guest/spec.h"

namespace kfdctl {

// Opens the guest's end of a byte stream to kfdctl, once it is connected.
UniqueFd open_channel(GuestSpec::Ports ports, GuestSpec::Channel channel);

// Ends the guest, with the reason on its console.
[[noreturn]] void give_up(std::string_view reason);

// Runs `relay` for good on a thread that goes before the command's, however busy those are.
// It belongs to process 1, which nothing in the guest can kill.
void start_relay(std::function<void()> relay);

}  // namespace kfdctl
