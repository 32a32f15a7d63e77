// SPDX-License-Identifier: MIT
//
// What LDS and the other vector memory instructions share: how data lies in its registers.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

struct DataFormat {
  enum Place { kWhole, kLowHalf, kHighHalf };

  const char* memory_name;  // What follows "load_" or "store_".
  const char* lds_name;     // What follows "ds_read_" or "ds_write_".
  u32 bytes;
  bool is_signed = false;
  Place place = kWhole;
};

std::span<const DataFormat> load_formats();
std::span<const DataFormat> store_formats();

// `access` is a step of VectorMemory, complete but for its transfer and its data.
void emit_load(Builder& b, Step access, const DataFormat& format, unsigned result_code);
void emit_store(Builder& b, Step access, const DataFormat& format, unsigned data_code);

}  // namespace kfdkit::isa
