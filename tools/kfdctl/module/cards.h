// SPDX-License-Identifier: MIT
//
// Adds, removes and lists the loaded module's virtual cards. A card's ID is the number of its bay,
// a folder in configfs.
#pragma once

#include <string>

namespace kfdctl {

// Prints the new card's ID, and a warning for each of its GPUs that lacks PCIe atomics.
void add_card(const std::string& spec);
// `id` is a card's ID, or the KFD gpu_id or PCI address of one of its GPUs.
void remove_card(const std::string& id);
void print_cards(bool json);

// Lists the kinds of card that can be added, and their options.
void print_gpu_profiles();

}  // namespace kfdctl
