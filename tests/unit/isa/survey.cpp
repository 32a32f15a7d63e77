// SPDX-License-Identifier: MIT
//
// Tells, without running them, whether programs or libraries use anything that the core lacks.
#include <fmt/format.h>

#include <cstring>
#include <map>
#include <set>
#include <unordered_set>

#include "engine/isa/lower/repertoire.h"
#include "tests/unit/isa/bundle.h"

namespace kfdkit::isa::test {
namespace {

constexpr const char* kUsage = R"(Usage: isa-survey [--opcodes] PATH...
       isa-survey --list

Lowers every GPU function in programs, libraries and code objects, and names what the core refuses.
A folder stands for all the files in it. The status is 1 if anything was refused.

  --opcodes  also print each opcode that occurs, with its targets; the rest becomes comments
  --list     print the manual's list of instructions
)";

const Repertoire& repertoire() { return Repertoire::of(HostPath::kPortable); }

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
  const Variant variant = {target, repertoire().host(), kAsInHip, target.generation() >= 10};
  std::vector<Step> steps;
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
      const Lowering* lowering = repertoire().find(*in->opcode);
      if (!lowering)
        refuse("not implemented");
      steps.clear();
      Builder builder(variant, steps, 0, 0);
      (*lowering)(builder, *in);
    } catch (const WaveError& error) {
      ++tally.failures[in->opcode->name + ": " + error.reason];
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

// Returns false if anything was refused.
bool survey(std::span<char*> paths, bool print_opcodes) {
  const char* const prefix = print_opcodes ? "# " : "";
  std::map<std::string, std::set<std::string_view>> targets_by_opcode;
  bool complete = true;
  for (const char* path : paths) {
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

void print_paragraph(const std::vector<std::string>& names) {
  constexpr size_t kWidth = 100;
  std::string line;
  fmt::print("```\n");
  for (const std::string& name : names) {
    if (line.size() + name.size() >= kWidth)
      fmt::print("{}\n", std::exchange(line, ""));
    line += line.empty() ? name : " " + name;
  }
  fmt::print("{}\n```\n", line);
}

void print_list() {
  using TargetNames = std::vector<std::string_view>;
  std::map<std::string, TargetNames> supported;
  std::set<std::string> missing;
  fmt::print(
      "# Instructions\n\nGenerated from the tables by `isa-survey --list`. "
      "[isa.md](isa.md) describes the shader core.\n\n"
      "| Target | Opcodes | Implemented |\n|---|---|---|\n");
  for (const Target& target : targets()) {
    std::map<std::string, bool> opcodes;
    for (const std::vector<Opcode>& table : target.opcodes) {
      for (const Opcode& opcode : table)
        opcodes[opcode.name] = repertoire().find(opcode) != nullptr;
    }
    opcodes.erase("");
    size_t count = 0;
    for (const auto& [name, implemented] : opcodes) {
      count += implemented;
      if (implemented)
        supported[name].push_back(target.name);
      else
        missing.insert(name);
    }
    fmt::print("| {} | {} | {} |\n", target.name, opcodes.size(), count);
  }

  std::map<std::pair<int, TargetNames>, std::vector<std::string>> groups;  // The widest first.
  for (const auto& [name, names] : supported)
    groups[{-static_cast<int>(names.size()), names}].push_back(name);
  for (const auto& [key, names] : groups) {
    fmt::print("\n## {}\n\n", fmt::join(key.second, ", "));
    print_paragraph(names);
  }
  fmt::print("\n## Not implemented\n\n");
  print_paragraph({missing.begin(), missing.end()});
}

}  // namespace
}  // namespace kfdkit::isa::test

int main(int argc, char** argv) try {
  using namespace kfdkit::isa::test;

  const std::string_view first = argc > 1 ? argv[1] : "";
  if (argc == 2 && first == "--help") {
    std::fputs(kUsage, stdout);
    return 0;
  }
  if (argc == 2 && first == "--list") {
    print_list();
    return 0;
  }
  const bool print_opcodes = first == "--opcodes";
  const std::span<char*> paths(argv + 1 + print_opcodes, argv + argc);
  if (paths.empty() || paths[0][0] == '-') {
    std::fputs(kUsage, stderr);
    return 2;
  }
  return survey(paths, print_opcodes) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "isa-survey: %s\n", error.what());
  return 2;
}
