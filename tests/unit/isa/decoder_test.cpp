// SPDX-License-Identifier: MIT
//
// Holds the decoder against llvm-mc, on every opcode number of every encoding. Operands are
// compared by position, and the two sides must have exactly the same modifiers.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "tests/unit/isa/decoded_fields.h"
#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/probes.h"
#include "tests/unit/isa/toolchain.h"

namespace kfdkit::isa::test {
namespace {

using Words = std::vector<uint32_t>;
using Printed = PrintedOperand::Kind;
using Decoded = DecodedOperand::Kind;

// A Probe with its other fields filled in.
struct Sample {
  const Probe* probe;
  uint64_t fields;
};

// Of ray tracing, typed buffers, interpolation and export, the decoder knows only names and
// lengths.
bool has_operands(const Instruction& in) {
  return !in.opcode->name.starts_with("image_bvh") && in.encoding != kMtbuf &&
         in.encoding != kExport && !in.opcode->name.starts_with("v_interp");
}

bool is_literal(const PrintedOperand& printed, uint32_t literal) {
  // LLVM prints a literal at the width of its operand: 16 bits, 32, or the high half of an f64.
  return printed.kind == Printed::kInteger &&
         (printed.value == literal || printed.value == (literal & 0xffff) ||
          printed.value == int64_t{literal} << 32);
}

bool is_same_code(const PrintedOperand& printed, int64_t code, uint32_t literal) {
  if (code == 255)
    return is_literal(printed, literal);
  if (code >= 128 && code <= 208)  // The integers 0 to 64, and then -1 to -16.
    return printed.kind == Printed::kInteger &&
           printed.value == (code <= 192 ? code - 128 : 192 - code);
  return printed.kind == (code >= 240 && code <= 248 ? Printed::kFloat : Printed::kRegister) &&
         printed.value == code;
}

bool is_same_operand(const PrintedOperand& printed, const DecodedOperand& ours, uint32_t literal) {
  const bool hidden = ours.signs_may_be_hidden && !printed.neg && !printed.abs;
  if ((!hidden && (printed.neg != ours.neg || printed.abs != ours.abs)) ||
      printed.sext != ours.sext)
    return false;
  switch (ours.kind) {
    case Decoded::kCode:
      return is_same_code(printed, ours.value, literal);
    case Decoded::kImmediate:
      return printed.kind == Printed::kInteger &&
             (printed.value - ours.value) % (1L << ours.bits) == 0;
    case Decoded::kOff:
      return printed.kind == Printed::kOff;
  }
  return false;
}

std::string spelled(const Modifiers& modifiers) {
  std::string text;
  for (const auto& [name, value] : modifiers)
    text += " " + name + (value.empty() ? "" : ":" + value);
  return text;
}

class Comparison {
 public:
  explicit Comparison(const char* name) : name_(name), target_(target_named(name)) {}

  // Returns the samples that LLVM takes for instructions.
  std::vector<Sample> check(const std::vector<Sample>& samples) {
    std::vector<Words> sequences;
    sequences.reserve(samples.size());
    for (const Sample& sample : samples)
      sequences.push_back(words_of(sample));
    const std::vector<std::string> texts = disassemble(name_, sequences);

    expect_no_other_length(sequences, texts);

    std::vector<Sample> valid;
    for (size_t i = 0; i < samples.size(); ++i) {
      if (texts[i].empty() ||
          texts[i].find("/*") != std::string::npos)  // It marks bad operands so.
        continue;
      // On gfx8 and gfx9, LLVM also takes the number that this instruction had on gfx6.
      if (texts[i].starts_with("buffer_wbinvl1") && (sequences[i][0] >> 18 & 0x7f) == 113)
        continue;
      // LLVM 17 names these, and 15 does not. We refuse both, as we do any unknown opcode.
      if (texts[i].starts_with("v_illegal") || texts[i].starts_with("image_gather4h"))
        continue;
      valid.push_back(samples[i]);
      try {
        compare(sequences[i], texts[i]);
      } catch (const std::runtime_error& error) {
        ADD_FAILURE() << fmt::format("{:08x} is {}: {}", fmt::join(sequences[i], " "), texts[i],
                                     error.what());
      }
    }
    return valid;
  }

  // Each opcode of our tables must have been among the samples.
  void expect_all_confirmed() const {
    for (const Opcode* opcode : target_.opcodes())
      EXPECT_TRUE(confirmed_.contains(opcode)) << "unconfirmed: " << opcode->name;
  }

  // Where LLVM printed the fields of an immediate by name, our number in their place must assemble
  // to the same words.
  void expect_same_symbolic_immediates() const {
    ASSERT_FALSE(symbolic_words_.empty());
    EXPECT_EQ(assemble({name_, generation_of(target_) >= 10}, with_numbers_), symbolic_words_);
  }

 private:
  static constexpr uint32_t kFiller = 0x12345678;

  // As many as we take the instruction to have. If LLVM disagrees, it gives no text for them.
  Words words_of(const Sample& sample) const {
    Words words = sample.probe->words(sample.fields);
    words.resize(5, kFiller);
    const std::optional<Instruction> in = decode(target_, words);
    words.resize(in ? in->words : words.front() >= 0xc0000000 ? 2 : 1);
    return words;
  }

  // LLVM also gives no text for a bad operand. So ask whether the length was the reason.
  void expect_no_other_length(const std::vector<Words>& sequences,
                              const std::vector<std::string>& texts) const {
    std::vector<Words> others;
    for (size_t i = 0; i < sequences.size(); ++i) {
      if (!texts[i].empty() || !decode(target_, sequences[i]))
        continue;
      others.push_back(sequences[i]);
      others.back().push_back(kFiller);
      if (sequences[i].size() > 1)
        others.emplace_back(sequences[i].begin(), sequences[i].end() - 1);
    }
    const std::vector<std::string> other_texts = disassemble(name_, others);
    for (size_t i = 0; i < others.size(); ++i) {
      EXPECT_TRUE(other_texts[i].empty() || other_texts[i].find("/*") != std::string::npos)
          << fmt::format("{:08x} is {}: we have another length", fmt::join(others[i], " "),
                         other_texts[i]);
    }
  }

  void compare(const Words& words, const std::string& text) {
    const std::optional<Instruction> in = decode(target_, words);
    if (!in || in->opcode->name != parse_mnemonic(text).name)
      throw std::runtime_error("we have " + std::string(in ? in->opcode->name : "nothing"));
    confirmed_.insert(in->opcode);
    if (!has_operands(*in))
      return;

    const PrintedInstruction printed = parse_instruction(text, generation_of(target_));
    const std::vector<DecodedOperand> ours = operands_in_order(target_, *in);
    if (printed.operands.size() > ours.size())
      throw std::runtime_error(fmt::format("we have only {} operands", ours.size()));
    for (size_t i = 0; i < printed.operands.size(); ++i) {
      PrintedOperand operand = printed.operands[i];
      if (!in->sdwa)  // LLVM prints the bit for neg as sext() if the operand is an integer.
        operand.neg |= std::exchange(operand.sext, false);
      if (operand.kind == Printed::kSymbolic && ours[i].kind == Decoded::kImmediate)
        note_symbolic(words, text, operand.text, ours[i].value & 0xffff);
      else if (!is_same_operand(operand, ours[i], in->literal))
        throw std::runtime_error(fmt::format("for {} we have {}, with neg {}, abs {} and sext {}",
                                             operand.text, ours[i].value, ours[i].neg, ours[i].abs,
                                             ours[i].sext));
    }
    const std::vector<int64_t>& listed = printed.further_addresses;
    if (listed.size() > in->image.listed || listed.empty() != (in->image.listed == 0) ||
        !std::equal(listed.begin(), listed.end(), in->image.list.begin()))
      throw std::runtime_error("we have another list of address registers");
    // The long encodings have three sources, after however many results.
    compare_modifiers(*in, words, text, printed.modifiers,
                      std::min(printed.operands.size() + 3 - ours.size(), size_t{3}));
  }

  void compare_modifiers(const Instruction& in, const Words& words, const std::string& text,
                         Modifiers printed, size_t sources) {
    Modifiers ours = modifiers_of(in, sources);
    // Cache policies, which mean nothing to a core with no caches.
    for (const char* hint : {"slc", "dlc", "scc"})
      printed.erase(hint);
    if (auto node = printed.extract("row_newbcast"))  // gfx90a's name for it.
      printed["row_share"] = node.mapped();
    if (in.opcode->name == "buffer_wbl2")  // LLVM takes its glc, but does not print it.
      ours.erase("glc");
    if (const auto offset = printed.extract("offset")) {
      int value = in.immediate;
      if (offset.mapped().starts_with("swizzle("))
        note_symbolic(words, text, offset.mapped(), value);
      else
        value = std::stoi(offset.mapped(), nullptr, 0);
      if (in.encoding == kFlat)  // It prints the top bit, which the hardware ignores.
        value %= generation_of(target_) >= 10 ? 2048 : 4096;
      if (value != 0)
        printed["offset"] = std::to_string(value);
    }
    if (printed != ours)
      throw std::runtime_error("our modifiers are" + spelled(ours));
  }

  void note_symbolic(const Words& words, std::string text, const std::string& symbolic,
                     int64_t value) {
    symbolic_words_.insert(symbolic_words_.end(), words.begin(), words.end());
    with_numbers_ +=
        text.replace(text.find(symbolic), symbolic.size(), std::to_string(value)) + "\n";
  }

  const char* const name_;
  const Target& target_;
  std::set<const Opcode*> confirmed_;
  std::string with_numbers_;
  Words symbolic_words_;
};

// LLVM takes an instruction only if the fields that it does not use hold what it would put there,
// so these stay close to samples that it took. Each has one bit in four flipped in turn, which
// reaches all of its register fields, and the next sample another. Two more have a few random bits
// flipped.
std::vector<Sample> variations_of(const std::vector<Sample>& valid) {
  std::mt19937_64 random(seed());
  std::vector<Sample> samples;
  for (const auto& [probe, fields] : valid) {
    const bool is_long = probe->opcode >= 0xc0000000 || fields >> 32 != 0;
    for (unsigned bit = random() % 4; bit < (is_long ? 64 : 32); bit += 4) {
      if ((uint64_t{probe->mask} >> bit & 1) == 0)
        samples.push_back({probe, fields ^ uint64_t{1} << bit});
    }
    for (int i = 0; i < 2; ++i) {
      uint64_t sparse = random();
      for (int round = 0; round <= i; ++round)
        sparse &= random();
      samples.push_back({probe, fields ^ sparse});
    }
  }
  return samples;
}

class Decoder : public testing::TestWithParam<std::string> {};

TEST_P(Decoder, AgreesWithLlvm) {
  const std::vector<Probe> probes = opcode_probes(target_named(GetParam()));
  std::vector<Sample> plain;
  for (const Probe& probe : probes) {
    for (const uint64_t fields : probe.plain_fields)
      plain.push_back({&probe, fields});
  }

  Comparison comparison(GetParam().c_str());
  comparison.check(variations_of(comparison.check(plain)));
  comparison.expect_all_confirmed();
  comparison.expect_same_symbolic_immediates();
}

INSTANTIATE_TEST_SUITE_P(, Decoder, testing::ValuesIn(target_names()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace kfdkit::isa::test
