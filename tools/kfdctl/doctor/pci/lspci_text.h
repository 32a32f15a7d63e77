// SPDX-License-Identifier: MIT
#pragma once

#include <string_view>

#include "tools/kfdctl/doctor/pci/pci.h"

namespace kfdctl {

// Decodes lspci's text about one device. `text` is all that follows the address, except the rows of
// hex bytes. `whole` says that the text is known to be complete.
PciDevice decode_lspci_text(const PciAddress& address, std::string_view text, bool whole);

}  // namespace kfdctl
