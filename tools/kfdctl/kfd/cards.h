// SPDX-License-Identifier: MIT
//
// The loaded module's virtual cards. A card's ID is the number of its bay in configfs.
#pragma once

#include <string>

namespace kfdctl {

// Prints the new card's ID, and a warning for each GPU that PCIe atomics do not work for.
void add_card(const std::string& spec);
// Also takes the KFD gpu_id or the PCI address of one of the card's GPUs.
void remove_card(const std::string& id);
void print_cards(bool json);

}  // namespace kfdctl
