// SPDX-License-Identifier: MIT
#include "tests/unit/isa/values/vector_operation.h"

#include <fmt/format.h>

namespace kfdkit::isa::test::values {
namespace {

u64 sign_bit(Type type) { return u64{1} << (type.bits - 1); }

// Whether a 16-bit result leaves the high half of its register alone, or clears it. The rule is
// that of zeroesHigh16BitsOfDest() in LLVM: gfx9 keeps the half only in instructions that are new
// or were given a new opcode, which are those with three sources and two others.
bool keeps_high_half(unsigned generation, const std::string& name, const Operation& operation) {
  if (generation != 9)
    return generation > 9;
  return name.find("legacy") == name.npos &&
         (operation.sources.size() == 3 || name == "v_add_i16" || name == "v_sub_i16");
}

// What stands for the first source.
enum class First { kVgpr, kSgpr, kInlineConstant, kLiteral };

// One instruction, in one encoding.
struct VectorCase {
  Operation operation;
  Traits traits;
  unsigned mask_in, mask_out;  // Places in State::s.
  bool modifiers;              // The sources are -a, |b| and -|c|.
  bool keeps_high_half;
  bool writes_exec, writes_mask;
  First first = First::kVgpr;

  size_t count() const { return operation.sources.size(); }
  bool is_constant(size_t i) const {
    return (traits.form == Form::kConstantFactor && i == 1) ||
           (traits.form == Form::kConstantAddend && i == 2);
  }
  bool is_destination(size_t i) const {
    return traits.form == Form::kAccumulates && i == count() - 1;
  }
  unsigned place(size_t i) const { return is_destination(i) ? kResult : 2 * i; }
  bool is_modified(size_t i) const {
    return modifiers && operation.sources[i].is_float && !is_destination(i);
  }
  bool is_literal(size_t i) const { return is_constant(i) || (i == 0 && first == First::kLiteral); }
  // A literal has 32 bits, which for an f64 are the high half.
  u64 literal(size_t i) const {
    const Type type = operation.sources[i];
    return type.is_float ? encode(type, -3.140625) : field(0x4a5bc6d7, 0, type.bits);
  }

  Leeway leeway() const {
    return {.type = operation.result, .ulps = traits.ulps, .absolute = traits.absolute};
  }

  std::string operands(const Cases& cases) const {
    std::vector<std::string> all;
    if (operation.result.bits > 1)
      all.push_back(registers('v', kResult, operation.result.bits));
    if (writes_mask)
      all.push_back(cases.mask(mask_out));
    for (size_t i = 0; i < count() && !is_destination(i); ++i) {
      const unsigned bits = operation.sources[i].bits;
      std::string text = bits == 1 ? cases.mask(mask_in) : registers('v', place(i), bits);
      if (is_literal(i))
        text =
            fmt::format("{:#x}", literal(i) >> (operation.sources[i] == kTypeOf<double> ? 32 : 0));
      else if (i == 0 && first == First::kSgpr)
        text = registers('s', 0, bits);
      else if (i == 0 && first == First::kInlineConstant)
        text = operation.sources[0].is_float ? "-4.0" : "-13";
      if (is_modified(i))
        text = fmt::format("{0}{1}{2}{1}", i != 1 ? "-" : "", i != 0 ? "|" : "", text);
      all.push_back(text);
    }
    return fmt::to_string(fmt::join(all, ", "));
  }

  void prepare(State& state, Random& random) const {
    state.for_active_lanes([&](unsigned lane) {
      Operands operands = draw(operation.sources, traits.floats, random);
      while (traits.admit && !traits.admit(operands))
        operands = draw(operation.sources, traits.floats, random);
      for (size_t i = 0; i < count(); ++i) {
        if (operation.sources[i].bits > 1)
          state.set_vector(place(i), lane, operation.sources[i].bits, operands[i]);
      }
    });
    state.set_scalar(0, operation.sources[0].bits,
                     draw(operation.sources, traits.floats, random)[0]);
    if (traits.flushes)
      state.s[kMode] = with_field(state.s[kMode], 4, 4, 0);
  }

  // Exchanges the halves of each register that holds a 16-bit operand.
  void swap_halves(State& state) const {
    const auto swap = [&](unsigned reg, Type type) {
      for (u32& whole : state.v[reg])
        whole = std::rotl(whole, type.bits == 16 ? 16 : 0);
    };
    for (size_t i = 0; i < count(); ++i)
      swap(place(i), operation.sources[i]);
    swap(kResult, operation.result);
  }

  u64 source(const State& state, unsigned lane, size_t i) const {
    const Type type = operation.sources[i];
    if (type.bits == 1)
      return field(state.mask(mask_in), lane, 1);
    if (is_literal(i))
      return literal(i);
    if (i == 0 && first == First::kSgpr)
      return state.scalar(0, type.bits);
    if (i == 0 && first == First::kInlineConstant)
      return type.is_float ? encode(type, -4) : field(-13, 0, type.bits);
    const u64 value = state.vector(place(i), lane, type.bits);
    if (!is_modified(i))
      return value;
    return (i != 0 ? value & ~sign_bit(type) : value) ^ (i != 1 ? sign_bit(type) : 0);
  }

  void reference(State& state) const {
    const unsigned bits = operation.result.bits;
    u64 mask = 0;
    state.for_active_lanes([&](unsigned lane) {
      Operands operands = {};
      for (size_t i = 0; i < count(); ++i)
        operands[i] = source(state, lane, i);
      const bool other = traits.form == Form::kReadsVcc && field(state.mask(kVcc), lane, 1) != 0;
      const u64 result = (other ? traits.if_vcc : operation).apply(operands);
      if (bits == 1)
        mask |= result << lane;
      else
        state.set_vector(kResult, lane, bits == 16 && !keeps_high_half ? 32 : bits, result);
      if (traits.flag.apply)
        mask |= traits.flag.apply(operands) << lane;
    });
    if (writes_mask)
      state.set_mask(mask_out, mask);
    if (writes_exec)
      state.set_mask(kExec, mask);
  }
};

void add_encoding(Cases& cases, const std::string& mnemonic, const VectorCase& each) {
  cases.add({mnemonic + " " + each.operands(cases) + (each.traits.clamps ? " clamp" : ""),
             [each](State& state, Random& random) { each.prepare(state, random); },
             [each](State& state) { each.reference(state); }, each.leeway(),
             each.first == First::kVgpr ? 8U : 4U});
}

// Cases whose first source is the same in all lanes.
void add_uniform_sources(Cases& cases, const std::string& name, VectorCase each, bool is_short) {
  // Before gfx10, an instruction can read only one scalar value, and a lane mask or literal is one.
  if (each.traits.admit || each.operation.sources.back().bits == 1 ||
      (each.traits.form != Form::kPlain && each.traits.form != Form::kAccumulates))
    return;
  for (const First first : {First::kSgpr, First::kInlineConstant, First::kLiteral}) {
    each.first = first;
    if (first != First::kLiteral || is_short || cases.generation() >= 10)
      add_encoding(cases, name, each);
  }
}

// The case whose 16-bit operands are in the high halves, through SDWA or op_sel.
void add_high_halves(Cases& cases, const std::string& name, VectorCase each, bool is_short) {
  const auto is_half = [](Type type) { return type.bits == 16; };
  const Operation& operation = each.operation;
  if (each.traits.form != Form::kPlain ||
      !(is_half(operation.result) || is_half(operation.sources[0])))
    return;

  std::string code = name + (is_short ? "_sdwa " : " ") + each.operands(cases);
  if (is_short) {
    if (is_half(operation.result))
      code += " dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE";
    for (size_t i = 0; i < each.count(); ++i)
      code += fmt::format(" src{}_sel:{}", i, is_half(operation.sources[i]) ? "WORD_1" : "DWORD");
  } else {
    // LLVM 15 offers op_sel only where gfx9 has it.
    if (cases.generation() == 8 ||
        (is_half(operation.result) && !keeps_high_half(9, name, operation)))
      return;
    code += " op_sel:[";
    for (const Type type : operation.sources)
      code += is_half(type) ? "1," : "0,";
    code += is_half(operation.result) ? "1]" : "0]";
  }

  each.keeps_high_half = true;
  const auto prepare = [each](State& state, Random& random) {
    each.prepare(state, random);
    each.swap_halves(state);
  };
  const auto reference = [each](State& state) {
    each.swap_halves(state);
    each.reference(state);
    each.swap_halves(state);
  };
  Leeway leeway = each.leeway();
  leeway.first_bit = is_half(operation.result) ? 16 : 0;
  cases.add({code, prepare, reference, leeway, 4});
}

// Each has a bit for each source.
struct PackedControls {
  unsigned op_sel, op_sel_hi, neg_lo, neg_hi;
};

void add_packed_case(Cases& cases, const std::string& name, const Operation& operation,
                     PackedControls controls) {
  const Type type = operation.result;
  const unsigned count = operation.sources.size();
  if (!type.is_float)
    controls.neg_lo = controls.neg_hi = 0;

  std::string code = name + " " + registers('v', kResult, 2 * type.bits);
  for (unsigned i = 0; i < count; ++i)
    code += ", " + registers('v', 2 * i, 2 * type.bits);
  const auto append = [&](const char* control, unsigned bits) {
    for (unsigned i = 0; i < count; ++i)
      code += fmt::format("{}{}", i == 0 ? fmt::format(" {}:[", control) : ",", field(bits, i, 1));
    code += "]";
  };
  append("op_sel", controls.op_sel);
  append("op_sel_hi", controls.op_sel_hi);
  if (type.is_float) {
    append("neg_lo", controls.neg_lo);
    append("neg_hi", controls.neg_hi);
  }

  const auto prepare = [=](State& state, Random& random) {
    state.for_active_lanes([&](unsigned lane) {
      const Operands low = draw(operation.sources, Floats::kAny, random);
      const Operands high = draw(operation.sources, Floats::kAny, random);
      for (unsigned i = 0; i < count; ++i)
        state.set_vector(2 * i, lane, 2 * type.bits, high[i] << type.bits | low[i]);
    });
  };
  const auto reference = [=](State& state) {
    state.for_active_lanes([&](unsigned lane) {
      const auto half = [&](unsigned select, unsigned negate) {
        Operands operands = {};
        for (unsigned i = 0; i < count; ++i) {
          const u64 both = state.vector(2 * i, lane, 64);
          operands[i] = field(both, field(select, i, 1) * type.bits, type.bits) ^
                        field(negate, i, 1) * sign_bit(type);
        }
        return operation.apply(operands);
      };
      state.set_vector(kResult, lane, 2 * type.bits,
                       half(controls.op_sel_hi, controls.neg_hi) << type.bits |
                           half(controls.op_sel, controls.neg_lo));
    });
  };
  cases.add({code, prepare, reference, {.type = type, .count = 2}});
}

}  // namespace

void add_vector(Cases& cases, std::string_view names, const Operation& operation,
                const Traits& traits) {
  for (const std::string& name : cases.present(names)) {
    const bool writes_exec = name.starts_with("v_cmpx");
    VectorCase each = {
        .operation = operation,
        .traits = traits,
        .mask_in = kVcc,
        .mask_out = kVcc,
        .modifiers = false,
        .keeps_high_half = keeps_high_half(cases.generation(), name, operation),
        .writes_exec = writes_exec,
        .writes_mask = writes_exec ? cases.generation() < 10
                                   : operation.result.bits == 1 || traits.flag.apply != nullptr};
    const bool is_short =
        cases.has(kVop1, name) || cases.has(kVop2, name) || cases.has(kVopc, name);
    if (is_short && !traits.clamps)
      add_encoding(cases, name, each);
    // One relation stands for all comparisons.
    if (!traits.clamps && !traits.flushes &&
        (!name.starts_with("v_cmp") || name.find("_lt_") != name.npos)) {
      add_uniform_sources(cases, name, each, is_short);
      add_high_halves(cases, name, each, is_short);
    }
    // LLVM 15 knows no long encoding of these.
    if (each.is_constant(1) || each.is_constant(2) || name.ends_with("pk_fmac_f16") ||
        (is_short && name.starts_with("v_dot")))
      continue;

    each.mask_in = 4;
    each.mask_out = kResult;
    // The modifiers could take operands out of the range that `admit` allows.
    each.modifiers = operation.sources[0].is_float && !traits.admit;
    if (each.modifiers)
      add_encoding(cases, is_short ? name + "_e64" : name, each);
    if (!std::exchange(each.modifiers, false) || !is_short)
      add_encoding(cases, is_short ? name + "_e64" : name, each);
  }
}

void add_packed(Cases& cases, std::string_view names, const Operation& operation) {
  for (const std::string& name : cases.present(names)) {
    add_packed_case(cases, name, operation, {0b000, 0b111, 0b000, 0b000});
    add_packed_case(cases, name, operation, {0b101, 0b010, 0b001, 0b110});
    add_packed_case(cases, name, operation, {0b010, 0b100, 0b110, 0b001});
  }
}

}  // namespace kfdkit::isa::test::values
