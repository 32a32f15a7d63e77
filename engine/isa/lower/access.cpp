// SPDX-License-Identifier: MIT
#include "engine/isa/lower/access.h"

#include <algorithm>

namespace kfdkit::isa {
namespace {

using enum DataFormat::Place;

constexpr DataFormat kLoads[] = {
    {"ubyte", "u8", 1},
    {"sbyte", "i8", 1, true},
    {"ushort", "u16", 2},
    {"sshort", "i16", 2, true},
    {"dword", "b32", 4},
    {"dwordx2", "b64", 8},
    {"dwordx3", "b96", 12},
    {"dwordx4", "b128", 16},
    {"ubyte_d16", "u8_d16", 1, false, kLowHalf},
    {"ubyte_d16_hi", "u8_d16_hi", 1, false, kHighHalf},
    {"sbyte_d16", "i8_d16", 1, true, kLowHalf},
    {"sbyte_d16_hi", "i8_d16_hi", 1, true, kHighHalf},
    {"short_d16", "u16_d16", 2, false, kLowHalf},
    {"short_d16_hi", "u16_d16_hi", 2, false, kHighHalf},
};

constexpr DataFormat kStores[] = {
    {"byte", "b8", 1},
    {"short", "b16", 2},
    {"dword", "b32", 4},
    {"dwordx2", "b64", 8},
    {"dwordx3", "b96", 12},
    {"dwordx4", "b128", 16},
    {"byte_d16_hi", "b8_d16_hi", 1, false, kHighHalf},
    {"short_d16_hi", "b16_d16_hi", 2, false, kHighHalf},
};

const Transfer* of_size(std::span<const Transfer> transfers, u32 bytes) {
  return &*std::ranges::find(transfers, bytes, &Transfer::bytes);
}

u32 half_of(const DataFormat& format) {
  return field_parameter(format.place == kHighHalf ? Field{16, 16} : Field{0, 16});
}

}  // namespace

std::span<const DataFormat> load_formats() { return kLoads; }
std::span<const DataFormat> store_formats() { return kStores; }

void emit_load(Builder& b, Step access, const DataFormat& format, unsigned result_code) {
  const unsigned rows = (format.bytes + 3) / 4;
  const unsigned result = b.vector_registers(result_code, rows);
  access.transfer = of_size(b.host().memory.loads, format.bytes);
  unsigned value = b.compute(access, rows);
  if (format.is_signed) {
    const Field loaded = {0, static_cast<uint8_t>(8 * format.bytes)};
    value = b.compute(
        {.run = b.alu().extract_signed, .src = {value}, .parameter = field_parameter(loaded)});
  }
  if (format.place != kWhole)
    b.compute({.run = b.alu().insert, .src = {value, result}, .parameter = half_of(format)});
  b.redirect(result);
}

void emit_store(Builder& b, Step access, const DataFormat& format, unsigned data_code) {
  unsigned data = b.vector_registers(data_code, (format.bytes + 3) / 4);
  if (format.place == kHighHalf)
    data =
        b.compute({.run = b.alu().extract_unsigned, .src = {data}, .parameter = half_of(format)});
  access.src[1] = data;
  access.transfer = of_size(b.host().memory.stores, format.bytes);
  b.emit(access);
}

}  // namespace kfdkit::isa
