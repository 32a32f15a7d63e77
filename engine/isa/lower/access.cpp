// SPDX-License-Identifier: MIT
#include "engine/isa/lower/access.h"

#include <algorithm>

namespace kfdkit::isa {
namespace {

using enum DataFormat::Place;

constexpr DataFormat kLoadFormats[] = {
    {"ubyte", "u8", 1},
    {"sbyte", "i8", 1, true},
    {"ushort", "u16", 2},
    {"sshort", "i16", 2, true},
    {"dword", "b32", 4},
    {"dwordx2", "b64", 8},
    {"dwordx3", "b96", 12},
    {"dwordx4", "b128", 16},
    {"ubyte_d16", "u8_d16", 1, false, kInLowHalf},
    {"ubyte_d16_hi", "u8_d16_hi", 1, false, kInHighHalf},
    {"sbyte_d16", "i8_d16", 1, true, kInLowHalf},
    {"sbyte_d16_hi", "i8_d16_hi", 1, true, kInHighHalf},
    {"short_d16", "u16_d16", 2, false, kInLowHalf},
    {"short_d16_hi", "u16_d16_hi", 2, false, kInHighHalf},
};

constexpr DataFormat kStoreFormats[] = {
    {"byte", "b8", 1},
    {"short", "b16", 2},
    {"dword", "b32", 4},
    {"dwordx2", "b64", 8},
    {"dwordx3", "b96", 12},
    {"dwordx4", "b128", 16},
    {"byte_d16_hi", "b8_d16_hi", 1, false, kInHighHalf},
    {"short_d16_hi", "b16_d16_hi", 2, false, kInHighHalf},
};

const Transfer* of_size(std::span<const Transfer> transfers, u32 bytes) {
  return &*std::ranges::find(transfers, bytes, &Transfer::bytes);
}

u32 half_of(const DataFormat& format) {
  return field_parameter(format.place == kInHighHalf ? Field{16, 16} : Field{0, 16});
}

unsigned load_to_temporary(Builder& b, Step access, const DataFormat& format) {
  access.transfer = of_size(b.host().memory.loads, format.bytes);
  const unsigned value = b.compute(access, (format.bytes + 3) / 4);
  if (!format.is_signed)
    return value;
  const Field loaded = {0, static_cast<uint8_t>(8 * format.bytes)};
  return b.compute(
      {.run = b.alu().extract_signed, .src = {value}, .parameter = field_parameter(loaded)});
}

}  // namespace

std::span<const DataFormat> load_formats() { return kLoadFormats; }
std::span<const DataFormat> store_formats() { return kStoreFormats; }

Step lds_access_at(Builder& b, const Instruction& in, unsigned address_row, u32 offset) {
  if (in.gds)
    refuse("the global data share is not supported");
  const bool limited = b.target().has(kM0LimitsLds) && in.encoding == Encoding::kDs;
  const Scalar limit = limited ? Scalar{code::kM0} : Scalar{.constant = kMaxLdsBytes};
  return {.run = b.host().memory.lds, .src = {address_row}, .parameter = offset, .scalar = {limit}};
}

Step lds_access_by_lane(Builder& b, const Instruction& in) {
  const unsigned addresses = b.compute({[](Wave& wave, const Step& step) {
    for (unsigned lane = 0; lane < kLanes; ++lane)
      wave.rows[step.dst].lane[lane] = (wave.m0() & 0xffff) + 4 * lane;
  }});
  return lds_access_at(b, in, addresses, in.immediate);
}

void emit_load_to_lds(Builder& b, const Step& access, const DataFormat& format,
                      const Instruction& in) {
  if (format.bytes > 4 || format.place != kWhole)
    refuse("it cannot load into LDS");
  const unsigned value = load_to_temporary(b, access, format);
  Step store = lds_access_by_lane(b, in);
  store.src[1] = value;
  store.transfer = of_size(b.host().memory.stores, 4);
  b.emit(store);
}

void emit_load(Builder& b, const Step& access, const DataFormat& format, unsigned result_code) {
  const unsigned result = b.vector_registers(result_code, (format.bytes + 3) / 4);
  const unsigned value = load_to_temporary(b, access, format);
  if (format.place != kWhole) {
    const unsigned rest = b.target().has(kSramEcc) ? row::kZero : result;
    b.compute({.run = b.alu().insert, .src = {value, rest}, .parameter = half_of(format)});
  }
  b.redirect(result);
}

void emit_store(Builder& b, Step access, const DataFormat& format, unsigned data_code) {
  unsigned data = b.vector_registers(data_code, (format.bytes + 3) / 4);
  if (format.place == kInHighHalf)
    data =
        b.compute({.run = b.alu().extract_unsigned, .src = {data}, .parameter = half_of(format)});
  access.src[1] = data;
  access.transfer = of_size(b.host().memory.stores, format.bytes);
  b.emit(access);
}

}  // namespace kfdkit::isa
