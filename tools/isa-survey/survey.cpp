// SPDX-License-Identifier: MIT
#include "tools/isa-survey/survey.h"

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <set>
#include <unordered_set>

#include "engine/isa/decode/decoder.h"
#include "engine/isa/lower/rules.h"
#include "tools/isa-survey/bundle.h"

namespace kfdkit::isa {
namespace {

struct Tally {
  uint64_t functions = 0;
  uint64_t instructions = 0;
  std::unordered_set<const Opcode*> opcodes;
  std::map<std::string, uint64_t> failures;
};
using Tallies = std::map<uint32_t, Tally>;  // By gfx_target_version.

void survey_function(const Target& target, std::span<const std::byte> code, Tally& tally) {
  constexpr Mode kAsInHip = {0xf0 | Mode::kIeee | Mode::kDx10Clamp};

  std::vector<u32> words(code.size() / sizeof(u32));
  std::memcpy(words.data(), code.data(), words.size() * sizeof(u32));
  const LoweringContext context = {target, kAsInHip, target.facts.cu->wave_size};
  std::vector<ir::Node> nodes;
  ++tally.functions;
  for (std::span<const u32> rest = words; !rest.empty(); ++tally.instructions) {
    const std::optional<Instruction> in = decode(target, rest);
    if (!in) {
      ++tally.failures[fmt::format("{:08x}: not an instruction", rest.front())];
      return;
    }
    rest = rest.subspan(in->words);
    tally.opcodes.insert(in->opcode);
    try {
      nodes.clear();
      Builder builder(context, 0, nodes);
      lower_instruction(builder, *in);
      builder.finish();
    } catch (const Refusal& refusal) {
      ++tally.failures[fmt::format("{}: {}", in->opcode->name, refusal.reason)];
    }
  }
}

void survey_file(const std::filesystem::path& path, Tallies& tallies) {
  const Mapping file = map_file(path);
  for_each_code_object({file.data(), file.size()}, [&](const CodeObject& object) {
    const uint32_t version = object.gfx_target_version();
    if (version == 0)
      return;
    for (const CodeObject::Symbol& symbol : object.symbols()) {
      if (!symbol.code.empty())
        survey_function(find_target(version), symbol.code, tallies[version]);
    }
  });
}

Tallies survey_path(const std::filesystem::path& path) {
  Tallies tallies;
  if (std::filesystem::is_directory(path)) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (entry.is_regular_file() && !entry.is_symlink())
        survey_file(entry.path(), tallies);
    }
  } else {
    survey_file(path, tallies);
  }
  if (tallies.empty())
    throw std::runtime_error(path.string() + " has no code for a supported target");
  return tallies;
}

}  // namespace

bool survey(std::span<const std::string> paths, bool print_opcodes) {
  const char* const prefix = print_opcodes ? "# " : "";
  std::map<std::string_view, std::set<std::string_view>> targets_by_opcode;
  bool complete = true;
  for (const std::string& path : paths) {
    for (const auto& [version, tally] : survey_path(path)) {
      const std::string_view target = find_target(version).name;
      fmt::print("{}{}: {}: {} functions, {} instructions, {} opcodes\n", prefix, path, target,
                 tally.functions, tally.instructions, tally.opcodes.size());
      for (const auto& [failure, count] : tally.failures)
        fmt::print("{}  {} ({} times)\n", prefix, failure, count);
      complete &= tally.failures.empty();
      for (const Opcode* opcode : tally.opcodes)
        targets_by_opcode[opcode->name].insert(target);
    }
  }
  if (print_opcodes) {
    for (const auto& [opcode, names] : targets_by_opcode)
      fmt::print("{} {}\n", opcode, fmt::join(names, " "));
  }
  return complete;
}

}  // namespace kfdkit::isa
