// SPDX-License-Identifier: MIT
//
// Holds the decoder against llvm-mc, on every opcode number of every encoding.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <sstream>

#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/probes.h"
#include "tests/unit/isa/toolchain.h"

namespace kfdkit::isa::test {
namespace {

using Words = std::vector<uint32_t>;

// LLVM takes an instruction only if the fields that it does not use hold what it would put there.
std::vector<Words> make_probes(const Target& target) {
  std::mt19937_64 random(seed());
  std::vector<Words> probes;
  for (const Probe& probe : opcode_probes(target)) {
    for (const uint64_t fields : probe.plain_fields)
      probes.push_back(probe.words(fields));
    for (int i = 0; i < 4; ++i) {
      uint64_t sparse = random();
      for (int round = 0; round <= i % 2; ++round)
        sparse &= random();
      probes.push_back(probe.words(sparse ^ probe.plain_fields[i % probe.plain_fields.size()]));
    }
  }
  for (Words& words : probes) {
    words.resize(5, 0x12345678);
    const std::optional<Instruction> in = decode(target, words);
    words.resize(in ? in->words : words.front() >= 0xc0000000 ? 2 : 1);
  }
  return probes;
}

std::vector<std::string> tokens_of(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return std::strchr(",|()", c) != nullptr; }, ' ');
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string without_encoding(std::string name) {
  for (const std::string_view suffix : {"_e32", "_e64", "_sdwa", "_dpp"}) {
    if (name.ends_with(suffix))
      name.resize(name.size() - suffix.size());
  }
  return name;
}

// The operand code of v3, -s[4:5] and the like.
std::optional<unsigned> register_code(const std::string& token) {
  char file = 0;
  unsigned number = 0;
  const char* text = token.c_str() + token.starts_with('-');
  if (std::sscanf(text, "%c[%u", &file, &number) != 2 &&
      std::sscanf(text, "%c%u", &file, &number) != 2)
    return std::nullopt;
  if (file != 's' && file != 'v' && file != 'a')
    return std::nullopt;
  return number + (file == 'v' ? code::kFirstVgpr : file == 'a' ? code::kFirstAgpr : 0);
}

bool has_register(const Instruction& in, unsigned code) {
  const std::string& name = in.opcode->name;
  for (const unsigned ours : {in.dst.code, in.src[0].code, in.src[1].code, in.src[2].code, in.carry,
                              in.base, in.soffset}) {
    // LLVM rounds a range of scalar registers down, and a few opcodes choose the register file.
    if (ours == code || (code < code::kZero && ours - code < 4) ||
        ((name.starts_with("v_accvgpr") || name.starts_with("v_read")) && ours % 256 == code % 256))
      return true;
  }
  return false;
}

bool agrees(const Instruction& in, const std::string& token) {
  if (const std::optional<unsigned> code = register_code(token))
    return has_register(in, *code);
  int offset = 0;
  if (std::sscanf(token.c_str(), "offset:%i", &offset) == 1)
    return in.immediate == offset ||  // The hardware ignores the top bit of a flat offset.
           (in.encoding == Encoding::kFlat && (offset - in.immediate) % 2048 == 0);
  const std::pair<const char*, bool> flags[] = {
      {"clamp", in.clamp},
      {"glc", in.glc},
      {"gds", in.gds},
      {"offen", in.offen},
      {"idxen", in.idxen},
      {"mul:2", in.omod == 1},
      {"mul:4", in.omod == 2},
      {"div:2", in.omod == 3},
      {"sext", !in.sdwa || in.src[0].sext || in.src[1].sext}};
  return std::ranges::all_of(flags,
                             [&](const auto& flag) { return token != flag.first || flag.second; });
}

bool has_operands(const Instruction& in) {
  return in.encoding != Encoding::kMimg && in.encoding != Encoding::kMtbuf &&
         in.encoding != Encoding::kExport && !in.opcode->name.starts_with("v_interp");
}

class Decoder : public testing::TestWithParam<const char*> {};

TEST_P(Decoder, AgreesWithLlvm) {
  const Target& target = target_named(GetParam());
  const std::vector<Words> probes = make_probes(target);
  const std::vector<std::string> texts = disassemble(GetParam(), probes);

  std::set<const Opcode*> confirmed;
  for (size_t i = 0; i < probes.size(); ++i) {
    const std::vector<std::string> tokens = tokens_of(texts[i]);
    if (tokens.empty() ||
        texts[i].find("/*") != std::string::npos)  // It marks invalid operands so.
      continue;
    // On gfx8 and gfx9, LLVM also takes the number that this instruction had on gfx6.
    if (tokens.front() == "buffer_wbinvl1" && (probes[i][0] >> 18 & 0x7f) == 113)
      continue;
    const std::string context = fmt::format("{:08x} is {}", fmt::join(probes[i], " "), texts[i]);
    const std::optional<Instruction> in = decode(target, probes[i]);
    if (!in || in->opcode->name != without_encoding(tokens.front())) {
      ADD_FAILURE() << context << ", not " << (in ? in->opcode->name : "nothing");
      continue;
    }
    confirmed.insert(in->opcode);
    for (const std::string& token : std::span(tokens).subspan(1))
      EXPECT_TRUE(!has_operands(*in) || agrees(*in, token)) << context << ": " << token;
  }

  for (const std::vector<Opcode>& table : target.opcodes) {
    for (const Opcode& opcode : table)
      EXPECT_TRUE(opcode.name.empty() || confirmed.contains(&opcode))
          << "unconfirmed: " << opcode.name;
  }
}

INSTANTIATE_TEST_SUITE_P(, Decoder,
                         testing::Values("gfx803", "gfx900", "gfx906", "gfx90a", "gfx90c",
                                         "gfx1030"),
                         [](const auto& info) { return std::string(info.param); });

}  // namespace
}  // namespace kfdkit::isa::test
