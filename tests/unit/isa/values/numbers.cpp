// SPDX-License-Identifier: MIT
#include "tests/unit/isa/values/numbers.h"

#include <cmath>

namespace kfdkit::isa::test::values {
namespace {

// `choice` and `bits` are random.
u64 draw_integer(unsigned width, u64 choice, u64 bits) {
  switch (choice % 8) {
    case 0:  // 0, 1 and -1.
      return bits % 3 - 1;
    case 1:  // Around the end of the signed range.
      return (u64{1} << (width - 1)) + bits % 3 - 1;
    case 2:  // Around the end of a narrower range.
      return (u64{1} << (8 * (bits % (width / 8)) + 7 * field(bits, 8, 1))) - field(bits, 9, 1);
    case 3:  // Shift counts, and exponents of f16 and f32.
      return bits % 141 - 70;
    case 4:  // Any number of leading zeros or ones.
      return static_cast<i64>(bits) >> (63 - choice / 8 % width);
    default:
      return bits;
  }
}

u64 draw_float_magnitude(Type type, Floats floats, u64 choice, u64 bits) {
  const unsigned fraction = fraction_bits(type);
  const u64 infinity = low_bits(type.bits - 1) & ~low_bits(fraction);
  const u64 bias = low_bits(type.bits - fraction - 2);
  const u64 pick = choice / 8;
  switch (floats == Floats::kOrdinary ? 7 : choice % 8) {
    case 0: {
      const u64 quiet = u64{1} << (fraction - 1);
      const u64 special[] = {0, 0, infinity, infinity | quiet, infinity | 1, bias << fraction};
      return special[pick % std::size(special)];
    }
    case 1: {
      const u64 extreme[] = {1, low_bits(fraction), u64{1} << fraction, infinity - 1,
                             field(bits, 0, fraction)};
      return extreme[pick % std::size(extreme)];
    }
    case 2: {  // At and beside the limits of conversions.
      constexpr double kLimits[] = {0.5,   1,     255,    256,    32768,   65504,
                                    65520, 65536, 0x1p31, 0x1p32, 0x1p-14, 0x1p-25};
      return encode(type, kLimits[pick % std::size(kLimits)]) + bits % 3 - 1;
    }
    case 3:  // Integers and ties.
      return encode(type, static_cast<double>(bits % 64) / 4);
    case 4:
      return bits;
    case 5:
      return (bias + pick % (type.bits == 16 ? 15 : 34)) << fraction | field(bits, 0, fraction);
    default:
      return (bias - 6 + pick % 13) << fraction | field(bits, 0, fraction);
  }
}

u64 draw_one(Type type, Floats floats, Random& random) {
  const u64 choice = random();
  const u64 bits = random();
  if (!type.is_float)
    return field(type.bits == 1 ? bits : draw_integer(type.bits, choice, bits), 0, type.bits);
  return with_field(field(draw_float_magnitude(type, floats, choice, bits), 0, type.bits),
                    type.bits - 1, 1, choice >> 63);
}

}  // namespace

u64 encode(Type type, double value) {
  return type.bits == 16   ? to_bits(static_cast<f16>(value))
         : type.bits == 32 ? to_bits(static_cast<float>(value))
                           : to_bits(value);
}

double value_of(Type type, u64 bits) {
  return type.bits == 16   ? static_cast<double>(from_bits<f16>(bits))
         : type.bits == 32 ? from_bits<float>(bits)
                           : from_bits<double>(bits);
}

unsigned fraction_bits(Type type) { return type.bits == 16 ? 10 : type.bits == 32 ? 23 : 52; }

unsigned biased_exponent(Type type, u64 bits) {
  return field(bits, 0, type.bits - 1) >> fraction_bits(type);
}

bool is_signalling(Type type, u64 bits) {
  return std::isnan(value_of(type, bits)) && field(bits, fraction_bits(type) - 1, 1) == 0;
}

Operands draw(const std::vector<Type>& types, Floats floats, Random& random) {
  Operands operands = {};
  for (size_t i = 0; i < types.size(); ++i) {
    const Type type = types[i];
    const u64 choice = random();
    const size_t earlier = i == 0 ? 0 : field(choice, 8, 8) % i;
    if (i == 0 || types[earlier] != type || choice % 4 != 0) {
      operands[i] = draw_one(type, floats, random);
      continue;
    }
    const unsigned any_bit = field(choice, 16, 8) % (type.is_float ? 10 : type.bits);
    const u64 differences[] = {0, 0, u64{1} << (type.bits - 1), u64{1} << any_bit};
    operands[i] = operands[earlier] ^ differences[choice / 4 % 4];
  }
  return operands;
}

}  // namespace kfdkit::isa::test::values
