// SPDX-License-Identifier: MIT
#include "tools/isa-survey/instruction_list.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "engine/isa/lower/rules.h"

namespace kfdkit::isa {
namespace {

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

}  // namespace

void print_instruction_list() {
  using TargetNames = std::vector<std::string_view>;
  std::map<std::string, TargetNames> supported;
  std::set<std::string> missing;
  fmt::print(
      "# Instructions\n\nGenerated from the tables by `isa-survey --list`. "
      "[isa.md](isa.md) describes the shader core.\n\n"
      "| Target | Opcodes | Implemented |\n|---|---|---|\n");
  for (const Target& target : targets()) {
    std::map<std::string, bool> opcodes;
    for (const Opcode* opcode : target.opcodes())
      opcodes[std::string(opcode->name)] = is_implemented(*opcode);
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

}  // namespace kfdkit::isa
