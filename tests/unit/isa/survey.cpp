// SPDX-License-Identifier: MIT
//
// isa-survey FILE...  lowers every GPU function in programs or libraries, and names what it cannot.
// isa-survey --list   prints the instruction list of the manual.
#include <fmt/format.h>

#include <cstring>
#include <map>
#include <set>

#include "engine/isa/lower/repertoire.h"
#include "tests/unit/isa/code_object.h"

namespace kfdkit::isa::test {
namespace {

const Repertoire& repertoire() { return Repertoire::of(HostPath::kPortable); }

struct Tally {
  uint64_t functions = 0;
  uint64_t instructions = 0;
  std::set<const Opcode*> opcodes;
  std::map<std::string, uint64_t> failures;
};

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

bool survey_file(const char* path) {
  const Mapping file = map_file(path);
  std::map<uint32_t, Tally> tallies;
  for (const CodeObject& object : CodeObject::find_all({file.data(), file.size()})) {
    const uint32_t version = object.gfx_target_version();
    for (const CodeObject::Symbol& symbol : object.symbols()) {
      if (version != 0 && !symbol.code.empty())
        survey_function(find_target(version), symbol.code, tallies[version]);
    }
  }
  if (tallies.empty())
    throw std::runtime_error(fmt::format("{} has no code for a supported target", path));

  bool complete = true;
  for (const auto& [version, tally] : tallies) {
    fmt::print("{}: {}: {} functions, {} instructions, {} opcodes\n", path,
               find_target(version).name, tally.functions, tally.instructions,
               tally.opcodes.size());
    for (const auto& [failure, count] : tally.failures)
      fmt::print("  {} ({} times)\n", failure, count);
    complete &= tally.failures.empty();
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
  if (argc < 2)
    throw std::invalid_argument("usage: isa-survey --list | FILE...");
  if (argc == 2 && argv[1] == std::string_view("--list")) {
    kfdkit::isa::test::print_list();
    return 0;
  }
  bool complete = true;
  for (const char* path : std::span(argv + 1, argc - 1))
    complete &= kfdkit::isa::test::survey_file(path);
  return complete ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "isa-survey: %s\n", error.what());
  return 2;
}
