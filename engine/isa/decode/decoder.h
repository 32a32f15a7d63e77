// SPDX-License-Identifier: MIT
//
// The first stage of the shader core: from machine words to an Instruction.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/isa/decode/instruction.h"
#include "engine/isa/decode/target.h"

namespace kfdkit::isa {

// The length of the instruction that begins with `words`, which must not be empty. The answer can
// grow once the second word is known, so a caller that fetches words asks again after each one.
unsigned instruction_words(const Target& target, std::span<const uint32_t> words);

// Returns nothing unless `words` begins with a whole instruction of the target.
std::optional<Instruction> decode(const Target& target, std::span<const uint32_t> words);

// Names the instruction that begins with `words`, for an error message.
std::string describe_instruction(const Target& target, uint64_t address,
                                 std::span<const uint32_t> words);

}  // namespace kfdkit::isa
