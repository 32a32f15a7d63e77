// SPDX-License-Identifier: MIT
//
// What LDS and the other vector memory instructions share: how data lies in its registers.
#pragma once

#include "engine/isa/lower/builder.h"

namespace kfdkit::isa {

struct DataFormat {
  enum Place { kWhole, kInLowHalf, kInHighHalf };

  const char* memory_name;  // What follows "load_" or "store_".
  const char* lds_name;     // What follows "ds_read_" or "ds_write_".
  u32 bytes;
  bool is_signed = false;
  Place place = kWhole;
};

inline constexpr DataFormat kDwordFormat = {"", "", 4};

std::span<const DataFormat> load_formats();
std::span<const DataFormat> store_formats();

Step lds_access_at(Builder& b, const Instruction& in, unsigned address_row, u32 offset);
// Each lane has its own dword, counted from M0.
Step lds_access_by_lane(Builder& b, const Instruction& in);

// `access` is a step of VectorMemory, complete but for its transfer and its data.
void emit_load(Builder& b, const Step& access, const DataFormat& format, unsigned result_code);
// Instead of a register, each lane's result goes to its dword of LDS.
void emit_load_to_lds(Builder& b, const Step& access, const DataFormat& format,
                      const Instruction& in);
void emit_store(Builder& b, Step access, const DataFormat& format, unsigned data_code);

}  // namespace kfdkit::isa
