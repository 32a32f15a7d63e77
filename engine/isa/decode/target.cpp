// SPDX-License-Identifier: MIT
#include "engine/isa/decode/target.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace kfdkit::isa {
namespace {

void expand_braces(const std::string& pattern, std::vector<std::string>& names) {
  const size_t open = pattern.find('{');
  if (open == std::string::npos) {
    names.push_back(pattern);
    return;
  }
  const size_t close = pattern.find('}');
  for (size_t start = open + 1; start <= close;) {
    const size_t end = pattern.find_first_of(",}", start);
    expand_braces(
        pattern.substr(0, open) + pattern.substr(start, end - start) + pattern.substr(close + 1),
        names);
    start = end + 1;
  }
}

void add_opcodes(std::vector<Opcode>& table, std::string_view list) {
  const std::vector<std::string> names = expand_names(list);
  table.resize(std::max(table.size(), names.size()));
  for (size_t number = 0; number < names.size(); ++number) {
    const std::string& entry = names[number];
    const std::string name = entry.substr(0, entry.find_first_of("+*"));
    if (!name.empty())
      table[number] = {name, name, entry.ends_with('+'), entry.ends_with('*')};
  }
}

// Operations that a generation calls by other names than gfx9 does. The two lists go in step.
struct Renaming {
  unsigned generation;
  std::string_view names;
  std::string_view meanings;
};

constexpr Renaming kRenamings[] = {
    {8, "v_{add,sub,subrev,addc,subb,subbrev}_u32", "v_{add,sub,subrev,addc,subb,subbrev}_co_u32"},
    {10, "v_{add,sub,subrev}_co_ci_u32", "v_{addc,subb,subbrev}_co_u32"},
    {10, "v_{add,sub}_nc_{u32,i32,u16,i16} v_subrev_nc_u32",
     "v_{add,sub}_{u32,i32,u16,i16} v_subrev_u32"},
    {10, "{flat,global,buffer}_atomic_f{min,max}_x2", "{flat,global,buffer}_atomic_{min,max}_f64"},
};

void rename(Target& target, const Renaming& renaming) {
  const std::vector<std::string> names = expand_names(renaming.names);
  const std::vector<std::string> meanings = expand_names(renaming.meanings);
  for (std::vector<Opcode>& table : target.opcodes) {
    for (Opcode& opcode : table) {
      if (const auto found = std::ranges::find(names, opcode.name); found != names.end())
        opcode.meaning = meanings[found - names.begin()];
    }
  }
}

Target with_opcodes(Target target) {
  for (const OpcodeList& list : target.generation() >= 10 ? gfx10_opcodes() : gfx9_opcodes()) {
    if (target.has(list.features))
      add_opcodes(target.opcodes[static_cast<size_t>(list.encoding)], list.names);
  }
  for (const Renaming& renaming : kRenamings) {
    if (renaming.generation == target.generation())
      rename(target, renaming);
  }
  return target;
}

}  // namespace

std::vector<std::string> expand_names(std::string_view list) {
  constexpr std::string_view kSpace = " \n";

  std::vector<std::string> names;
  for (size_t start = list.find_first_not_of(kSpace); start != list.npos;) {
    const size_t end = list.find_first_of(kSpace, start);
    const std::string word(list.substr(start, end - start));
    if (std::isdigit(word.front()))
      names.resize(std::stoul(word));
    else
      expand_braces(word, names);
    start = list.find_first_not_of(kSpace, end);
  }
  return names;
}

const Opcode* Target::find(Encoding encoding, unsigned number) const {
  const std::vector<Opcode>& table = opcodes[static_cast<size_t>(encoding)];
  return number < table.size() && !table[number].name.empty() ? &table[number] : nullptr;
}

std::span<const Target> targets() {
  constexpr uint32_t kGcn3 =
      kMinMaxKeepDenormals | kM0LimitsLds | kBufferSizeInBytes | kFlatScratchOffset;
  constexpr uint32_t kVega = kApertureOperands | kSomeKeepHighHalf | kFlatScratchPointer;
  constexpr uint32_t kAldebaran = kVega | kSramEcc | kDotFlushesHalves | kUnifiedVgprs;
  constexpr uint32_t kRdna2 = kWavesOf32 | kNullRegister | kApertureOperands | kAllSgprs |
                              kDoubleVgprBlocks | kAllKeepHighHalf | kCmpxWritesOnlyExec |
                              kPermutesWithin32 | kBufferOobSelect;

  static const std::array all = {
      with_opcodes({"gfx803", 80003, kGfx8 | kGraphics, kGcn3}),
      with_opcodes({"gfx900", 90000, kGfx9 | kGraphics | kMadMix, kVega}),
      with_opcodes({"gfx906", 90006, kGfx9 | kGraphics | kDeepLearning, kVega | kSramEcc}),
      with_opcodes({"gfx90a", 90010, kGfx9 | kDeepLearning | kCdna2, kAldebaran}),
      with_opcodes({"gfx90c", 90012, kGfx9 | kGraphics | kMadMix, kVega}),
      with_opcodes({"gfx1030", 100300, kEveryTarget, kRdna2}),
  };
  return all;
}

const Target& find_target(uint32_t version) {
  for (const Target& target : targets()) {
    if (target.version == version)
      return target;
  }
  throw std::invalid_argument(fmt::format("no shader core for gfx{}{:x}{:x}", version / 10000,
                                          version / 100 % 100, version % 100));
}

}  // namespace kfdkit::isa
