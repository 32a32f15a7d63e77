// SPDX-License-Identifier: MIT
//
// How the data of a vector load or store lies in its registers. LDS and memory instructions share
// it.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

struct DataFormat {
  enum Extension : bool { kZeroExtended, kSignExtended };
  // The "d16" instructions use half of a register.
  enum Place : uint8_t { kWhole, kInLowHalf, kInHighHalf };

  unsigned dwords() const { return (bytes + 3) / 4; }

  uint8_t bytes;
  Extension extension = kZeroExtended;
  Place place = kWhole;
};

// Loads to a new temporary, extends the value to whole dwords, and returns it.
ir::Value load_to_temporary(Builder& b, const ir::Address& address, const DataFormat& format,
                            bool is_coherent = false);
void emit_load(Builder& b, const ir::Address& address, const DataFormat& format,
               unsigned result_code, bool is_coherent = false);
void emit_store(Builder& b, const ir::Address& address, const DataFormat& format,
                unsigned data_code);

}  // namespace kfdkit::isa
