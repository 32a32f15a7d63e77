// SPDX-License-Identifier: MIT
//
// Matrix products, D = A * B + C. The layouts are those of AMD's matrix instruction calculator.
// Every element is a small integer, so the order of the additions does not matter.
#include "tests/unit/isa/values/cases.h"

namespace kfdkit::isa::test::values {
namespace {

struct ElementType {
  const char* name;  // Of A and B, as the end of the mnemonic has it.
  unsigned bits;
  unsigned per_lane;
  unsigned exact_bits;  // Signed integers of this width are exact, and so are their sums.
  Type result;
};

constexpr ElementType kElementTypes[] = {
    {"f32", 32, 1, 11, kTypeOf<float>}, {"f16", 16, 4, 10, kTypeOf<float>},
    {"bf16", 16, 2, 9, kTypeOf<float>}, {"bf16_1k", 16, 4, 9, kTypeOf<float>},
    {"i8", 8, 4, 8, kTypeOf<i32>},      {"f64", 64, 1, 25, kTypeOf<double>}};

// An element's lane, and its index among those of that lane.
struct Position {
  unsigned lane, index;
};

// Independent products, each of a `size` by `depth` matrix with a `depth` by `size` one.
struct Product {
  ElementType type;
  unsigned size, depth;

  unsigned blocks() const { return 64 * type.per_lane / (size * depth); }
  unsigned result_bits() const { return blocks() * size * size / 64 * type.result.bits; }
  bool is_bf16() const { return type.name[0] == 'b'; }

  // `i` is a row of A or a column of B.
  Position of_input(unsigned block, unsigned i, unsigned k) const {
    return {i + size * (block + blocks() * (k / type.per_lane)), k % type.per_lane};
  }

  Position of_result(unsigned block, unsigned row, unsigned column) const {
    if (type.result.bits == 64)
      return {16 * (row % 4) + 4 * block + column, row / 4};
    // A lane holds runs of four rows. These go round the groups of `size` lanes, block after block.
    const unsigned run = (block * size + row) / 4;
    const unsigned groups = 64 / size;
    return {run % groups * size + column, run / groups * 4 + row % 4};
  }

  u64 encode_input(i64 value) const {
    if (type.bits == 8)
      return value;
    return is_bf16() ? encode(kTypeOf<float>, value) >> 16 : encode({type.bits, true}, value);
  }

  double input(const State& state, unsigned first, Position at) const {
    const u64 bits = field(state.vector(first, at.lane, 64), at.index * type.bits, type.bits);
    if (type.bits == 8)
      return signed_field(bits, 0, 8);
    return is_bf16() ? value_of(kTypeOf<float>, bits << 16) : value_of({type.bits, true}, bits);
  }

  u64 encode_result(double value) const {
    return type.result.is_float ? encode(type.result, value) : static_cast<i64>(value);
  }

  // A is in v0 and B in v2. C is at the place `c` of State::v.
  void prepare(State& state, Random& random, unsigned c) const {
    state.set_mask(kExec, ~u64{0});
    for (unsigned lane = 0; lane < 64; ++lane) {
      for (const unsigned first : {0, 2}) {
        u64 all = 0;
        for (unsigned i = 0; i < type.per_lane; ++i) {
          all = with_field(all, i * type.bits, type.bits,
                           encode_input(signed_field(random(), 0, type.exact_bits)));
        }
        state.set_vector(first, lane, 64, all);
      }
      for (unsigned at = 0; at < result_bits(); at += type.result.bits)
        state.set_vector(c + at / 32, lane, type.result.bits,
                         encode_result(signed_field(random(), 0, 20)));
    }
  }

  void reference(State& state, unsigned d, unsigned c) const {
    const unsigned bits = type.result.bits;
    for (unsigned element = 0; element < blocks() * size * size; ++element) {
      const unsigned block = element / (size * size);
      const unsigned row = element / size % size;
      const unsigned column = element % size;
      const Position at = of_result(block, row, column);
      const u64 addend = state.vector(c + at.index * bits / 32, at.lane, bits);
      double sum =
          type.result.is_float ? value_of(type.result, addend) : signed_field(addend, 0, 32);
      for (unsigned k = 0; k < depth; ++k)
        sum +=
            input(state, 0, of_input(block, row, k)) * input(state, 2, of_input(block, column, k));
      state.set_vector(d + at.index * bits / 32, at.lane, bits, encode_result(sum));
    }
  }
};

void add_product(Cases& cases, const std::string& name, const Product& product) {
  const unsigned input_bits = product.type.per_lane * product.type.bits;
  const unsigned bits = product.result_bits();
  const unsigned c = bits > 32 * kAgprs / 2 ? 0 : kAgprs / 2;  // Apart from D, if there is room.
  cases.add({fmt::format("{} {}, {}, {}, {}", name, registers('a', 0, bits),
                         registers('v', 0, input_bits), registers('v', 2, input_bits),
                         registers('a', c, bits)),
             [=](State& state, Random& random) { product.prepare(state, random, kA0 + c); },
             [=](State& state) { product.reference(state, kA0, kA0 + c); },
             {},
             3});
}

}  // namespace

void add_matrix_cases(Cases& cases) {
  for (const ElementType& type : kElementTypes) {
    for (const unsigned size : {4, 16, 32}) {
      for (const unsigned depth : {1, 2, 4, 8, 16}) {
        for (const std::string& name : cases.present(
                 fmt::format("v_mfma_{{f32,i32,f64}}_{0}x{0}x{1}{2}", size, depth, type.name)))
          add_product(cases, name, {type, size, depth});
      }
    }
  }
}

}  // namespace kfdkit::isa::test::values
