// SPDX-License-Identifier: MIT
//
// Lane functions for moves, logic, shifts and bit fields.
#pragma once

#include "engine/isa/ops/integer.h"

namespace kfdkit::isa::KFDKIT_PATH {

// Moves and logic

template <class T>
T identity(T a) {
  return a;
}
template <class T>
T select(T if_clear, T if_set, LaneBit bit) {
  return bit.value != 0 ? if_set : if_clear;
}
template <class T>
T complement(T a) {
  return ~a;
}
template <class T>
T bitwise_and(T a, T b) {
  return a & b;
}
template <class T>
T bitwise_or(T a, T b) {
  return a | b;
}
template <class T>
T bitwise_xor(T a, T b) {
  return a ^ b;
}
template <class T>
T bitwise_nand(T a, T b) {
  return ~(a & b);
}
template <class T>
T bitwise_nor(T a, T b) {
  return ~(a | b);
}
template <class T>
T bitwise_xnor(T a, T b) {
  return ~(a ^ b);
}
template <class T>
T and_not(T a, T b) {
  return a & ~b;
}
template <class T>
T or_not(T a, T b) {
  return a | ~b;
}
inline u32 or3(u32 a, u32 b, u32 c) { return a | b | c; }
inline u32 xor3(u32 a, u32 b, u32 c) { return a ^ b ^ c; }
inline u32 and_or(u32 a, u32 b, u32 c) { return (a & b) | c; }
inline u32 select_bits(u32 mask, u32 if_set, u32 if_clear) {
  return (mask & if_set) | (~mask & if_clear);
}

// Applies the abs and neg modifiers, given the sign bits that they clear and flip.
inline u32 change_sign(u32 x, Immediate cleared, Immediate flipped) {
  return (x & ~cleared.value) ^ flipped.value;
}

// Shifts. The hardware uses only the low bits of a count.

template <class T>
T shift_left(T value, u32 count) {
  return value << (count % kBits<T>);
}
template <class T>
T shift_right(T value, u32 count) {
  return value >> (count % kBits<T>);
}
// These two take a 16-bit value that has been extended to 32 bits.
inline u32 shift_left16(u32 value, u32 count) { return value << count % 16; }
inline i32 shift_right16(i32 value, u32 count) { return value >> count % 16; }

inline u32 shift_left_add(u32 a, u32 count, u32 b) { return shift_left(a, count) + b; }
inline u32 shift_left_or(u32 a, u32 count, u32 b) { return shift_left(a, count) | b; }
inline u32 add_shift_left(u32 a, u32 b, u32 count) { return shift_left(a + b, count); }

// Funnel shifts: 32 bits of the 64-bit number high:low.
inline u32 align_bits(u32 high, u32 low, u32 count) {
  return low >> count % 32 | high << 1 << (31 - count % 32);
}
inline u32 align_bytes(u32 high, u32 low, u32 count) { return align_bits(high, low, 8 * count); }

// Bit fields. A field that is read is sign-extended if T is signed.

// `offset` and `width` must be less than the number of bits in T.
template <class T>
T bit_field(T value, u32 offset, u32 width) {
  using Unsigned = std::make_unsigned_t<T>;
  const Unsigned field = static_cast<Unsigned>(value >> offset) & ((Unsigned{1} << width) - 1);
  const Unsigned sign = std::is_signed_v<T> ? Unsigned{1} << width >> 1 : 0;
  return (field ^ sign) - sign;
}
template <class T>
T variable_bit_field(T value, u32 offset, u32 width) {
  return bit_field(value, offset % 32, width % 32);
}
template <class T>
T bit_mask(u32 width, u32 offset) {
  return shift_left<T>(shift_left<T>(1, width) - 1, offset);
}

// In the next three, the field has at least one bit and lies within the dword.
template <class T>
T extract(T x, Immediate offset, Immediate width) {
  return static_cast<T>(static_cast<u32>(x) << (32 - width.value - offset.value)) >>
         (32 - width.value);
}
inline u32 insert(u32 x, u32 old, Immediate offset, Immediate width) {
  const u32 mask = ~0U >> (32 - width.value) << offset.value;
  return (x << offset.value & mask) | (old & ~mask);
}
// The bits above the field get its sign, and those below it are zero.
inline u32 insert_signed(i32 x, Immediate offset, Immediate width) {
  return static_cast<u32>(extract(x, {0}, width)) << offset.value;
}

inline u32 pack_halves(u32 low, u32 high) { return (low & 0xffff) | high << 16; }

// Each byte of `selectors` picks a byte of high:low (0 to 7), the sign of one of its halves
// (8 to 11), zero (12), or all ones.
inline u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  u32 result = 0;
#pragma GCC unroll 4
  for (unsigned at = 0; at < 32; at += 8) {
    const u32 selector = selectors >> at & 0xff;
    const u32 byte = ((selector & 4) != 0 ? high : low) >> 8 * (selector & 3);
    const u32 sign = -(((selector & 2) != 0 ? high : low) >> (15 + 16 * (selector & 1)) & 1);
    const u32 constant = selector == 12 ? 0 : 0xff;
    result |= ((selector < 8 ? byte : selector < 12 ? sign : constant) & 0xff) << at;
  }
  return result;
}

inline u32 reverse_bits(u32 x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  return __builtin_bswap32(x);
}

// Counting and finding bits

// std::popcount() would not vectorise, since AVX2 has no such instruction.
inline u32 count_ones_add(u32 x, u32 addend) {
  x -= x >> 1 & 0x55555555;
  x = (x & 0x33333333) + (x >> 2 & 0x33333333);
  return (((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24) + addend;
}

// Counts the bits of `mask` that belong to lanes below this one. Bit 0 is lane kFirstLane.
template <unsigned kFirstLane>
u32 count_lower_lanes(u32 mask, u32 addend, LaneNumber lane) {
  const u32 below = larger<u32>(lane.value, kFirstLane) - kFirstLane;
  return count_ones_add(below >= 32 ? mask : mask & ((1U << below % 32) - 1), addend);
}

// The next three return -1 if there is no such bit. The last two count from the top bit down.
template <class T>
u32 lowest_one(T value) {
  return value != 0 ? std::countr_zero(value) : -1;
}
template <class T>
u32 highest_one(T value) {
  return value != 0 ? std::countl_zero(value) : -1;
}
template <class T>
u32 highest_unlike_sign(T value) {
  return highest_one<std::make_unsigned_t<T>>(value < 0 ? ~value : value);
}

// Addresses and lane numbers that depend on the lane

// The LDS address of the "addtid" instructions: each lane has its own dword, counted from M0.
inline u32 lane_address(u32 m0, LaneNumber lane) { return (m0 & 0xffff) + 4 * lane.value; }

// The lane that the byte address of ds_permute or ds_bpermute names. The lanes are divided into
// groups of `group_size`, and no lane reaches outside its own group.
inline u32 addressed_lane(u32 address, Immediate offset, Immediate group_size, LaneNumber lane) {
  const u32 within = group_size.value - 1;
  return (lane.value & ~within) | ((address + offset.value) / 4 & within);
}

// The lane that v_permlane16 reads. high:low has four bits for each lane of a group of 16, and
// `flip` is 16 to read from the neighbouring group.
inline u32 selected_lane(u32 low, u32 high, Immediate flip, LaneNumber lane) {
  const u32 selectors = (lane.value & 8) != 0 ? high : low;
  return ((lane.value & ~15U) ^ flip.value) | (selectors >> 4 * (lane.value & 7) & 15);
}

}  // namespace kfdkit::isa::KFDKIT_PATH
