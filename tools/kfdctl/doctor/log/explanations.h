// SPDX-License-Identifier: MIT
// What one message of the kernel means, before the rest of the log is taken into account.
#pragma once

#include <optional>

#include "tools/kfdctl/doctor/base/check.h"
#include "tools/kfdctl/doctor/log/messages.h"
#include "tools/kfdctl/doctor/log/topics.h"
#include "tools/kfdctl/gpu/chips.h"

namespace kfdctl {

// The topic that the message matches, or null if it matches none or is not about an AMD GPU.
const LogTopic* topic_of(const LogMessage& message);

std::optional<uint16_t> find_device_id(const LogMessage& message);

// The kernel's options, if this is the message that lists them.
std::optional<std::string_view> find_command_line(const LogMessage& message);

// `chip` is that of the GPU which the message is about, or null. The caller fills in the layer.
Check explain_message(const LogTopic& topic, const LogMessage& message, const Chip* chip);

}  // namespace kfdctl
