// SPDX-License-Identifier: MIT
//
// How the components of an element lie in an instruction's registers. Image instructions and
// formatted buffer instructions share it.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

DescriptorRules descriptor_rules(const Target& target);

struct FormattedData {
  ir::Value descriptor;  // Of a buffer or an image. It gives the format.
  unsigned first_code;   // The operand code of the first register.
  unsigned mask;         // A bit for each of the four components that the registers hold.
  bool is_d16;           // Each component has 16 bits.
};

// Loads an element, and writes its components to the registers.
void emit_formatted_load(Builder& b, const ir::Address& address, const FormattedData& data,
                         bool is_coherent);
// Stores an element. A component that the registers do not hold is zero.
void emit_formatted_store(Builder& b, const ir::Address& address, const FormattedData& data);
// Writes four temporaries with components of 32 bits to the registers. It may change them.
void write_components(Builder& b, const FormattedData& data, ir::Value components);

inline constexpr uint8_t kLargestElement = 16;  // In bytes.

}  // namespace kfdkit::isa
