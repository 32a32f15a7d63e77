// SPDX-License-Identifier: MIT
#include "tests/unit/isa/values/cases.h"

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "tests/unit/isa/gpu.h"

namespace kfdkit::isa::test::values {
namespace {

// The encodings in which the target has an opcode of that name.
const std::set<Encoding>& encodings_of(const Target& target, std::string_view name) {
  static std::map<const Target*, std::map<std::string, std::set<Encoding>>> indexes;
  auto& index = indexes[&target];
  if (index.empty()) {
    for (const Opcode* opcode : target.opcodes())
      index[std::string(opcode->name)].insert(opcode->encoding);
  }
  return index[std::string(name)];
}

// Adds the names that a pattern such as "v_{min,max}_u32" stands for.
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

}  // namespace

std::vector<std::string> Cases::present(std::string_view names) const {
  std::vector<std::string> all;
  std::istringstream patterns{std::string(names)};
  for (std::string pattern; patterns >> pattern;)
    expand_braces(pattern, all);
  std::erase_if(all, [&](const std::string& name) { return encodings_of(target, name).empty(); });
  return all;
}

bool Cases::has(Encoding encoding, std::string_view name) const {
  return encodings_of(target, name).contains(encoding);
}

void Cases::add(Case each) {
  const std::string mnemonic = each.code.substr(0, each.code.find_first_of(" \n"));
  const std::string name = mnemonic.substr(
      0, std::min({mnemonic.find("_e64"), mnemonic.find("_sdwa"), mnemonic.find("_dpp")}));
  if (!encodings_of(target, name).empty())
    list.push_back(std::move(each));
}

std::string Cases::mask(unsigned first) const {
  if (first == kVcc)
    return lanes == 64 ? "vcc" : "vcc_lo";
  return registers('s', first, lanes);
}

std::string registers(char file, unsigned first, unsigned bits) {
  return bits <= 32 ? fmt::format("{}{}", file, first)
                    : fmt::format("{}[{}:{}]", file, first, first + bits / 32 - 1);
}

Descriptor raw_buffer(const Target& target, u64 address, u32 size) {
  return {static_cast<u32>(address), static_cast<u32>(address >> 32), size, raw_dwords(target)};
}

}  // namespace kfdkit::isa::test::values
