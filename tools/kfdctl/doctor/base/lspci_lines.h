// SPDX-License-Identifier: MIT
// Heuristics that tell lspci's lines from the shell prompts and sentences around them, for pastes
// that have lost their indentation.
#pragma once

#include <string_view>

namespace kfdctl {

// Whether the text starts with a label such as "PCI bridge:" or "DevCap2:".
bool starts_with_label(std::string_view text);
// Whether the text starts like a device's title after the address: with a class name or number.
bool starts_with_class(std::string_view text);

// Whether the text is a sentence or a shell command.
bool is_by_a_person(std::string_view text);
// Whether the text is a grep command, after which the output is incomplete.
bool is_grep_command(std::string_view text);
// The "..." or "[snip]" with which a person has shortened a device's details.
bool is_elision(std::string_view text);
// What lspci writes to standard error, which may land in the middle of a device.
bool is_lspci_warning(std::string_view text);

// Whether a line that has lost its indentation looks like one of lspci's details.
bool looks_like_detail(std::string_view text);
// Whether a line may be the wrapped end of one of lspci's details.
bool may_end_a_detail(std::string_view text);

}  // namespace kfdctl
