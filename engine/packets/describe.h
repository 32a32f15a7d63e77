// SPDX-License-Identifier: MIT
//
// Packets as text, for the packet log, for errors and for `kfdctl ps`. Each function gives
// "FORMAT NAME at PLACE: field=value ...". It accepts any contents, and shows the header alone of a
// packet that is unknown or incomplete.
#pragma once

#include <kfdkit/gpu_targets.h>

#include <string>
#include <string_view>

#include "engine/memory/address_space.h"
#include "engine/packets/aql_format.h"
#include "engine/packets/packet_source.h"

namespace kfdkit::engine {

std::string describe_sdma(Dwords packet, const kfdkit_sdma_format& format, std::string_view place);
std::string describe_pm4(Dwords packet, std::string_view place);
// Reads `memory` to find the name of a kernel.
std::string describe_aql(const aql::Packet& packet, AddressSpace& memory, std::string_view place);

}  // namespace kfdkit::engine
