// SPDX-License-Identifier: MIT
//
// Runs every case on every target, counts the opcodes that this checks, and requires a check for
// each opcode that Debian's ROCm libraries use.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

#include "engine/isa/lower/rules.h"
#include "tests/unit/isa/gpu.h"
#include "tests/unit/isa/values/runner.h"

namespace kfdkit::isa::test::values {
namespace {

std::set<std::string> opcodes_in_libraries(std::string_view target) {
  std::ifstream file(SOURCE_FOLDER "/values/library-opcodes.txt");
  std::set<std::string> opcodes;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string opcode;
    words >> opcode;
    for (std::string name; opcode != "#" && words >> name;) {
      if (name == target)
        opcodes.insert(opcode);
    }
  }
  return opcodes;
}

std::set<std::string> implemented_opcodes(const Target& target) {
  std::set<std::string> names;
  for (const Opcode* opcode : target.opcodes()) {
    if (is_implemented(*opcode))
      names.emplace(opcode->name);
  }
  return names;
}

Outcome run_all_cases(const Target& target) {
  Outcome outcome;
  for (unsigned lanes = generation_of(target) >= 10 ? 32 : 64; lanes <= 64; lanes *= 2) {
    Cases cases = {target, lanes};
    for (const auto add :
         {add_compare_cases, add_control_cases, add_conversion_cases, add_cross_lane_cases,
          add_float_cases, add_image_cases, add_integer_cases, add_matrix_cases, add_memory_cases,
          add_mixed_precision_cases, add_move_cases, add_scalar_cases, add_scalar_memory_cases})
      add(cases);
    run_cases(cases, outcome);
  }
  return outcome;
}

class Values : public testing::TestWithParam<std::string> {};

TEST_P(Values, MatchTheReferencesAndCoverTheLibraries) {
  const Target& target = target_named(GetParam());
  const Outcome outcome = run_all_cases(target);
  for (const std::string& failure : outcome.failures)
    ADD_FAILURE() << failure;

  const std::set<std::string> implemented = implemented_opcodes(target);
  const auto is_checked = [&](const std::string& opcode) {
    return outcome.with_value.contains(opcode) || outcome.without_value.contains(opcode);
  };
  std::set<std::string> unchecked = implemented;
  std::erase_if(unchecked, is_checked);
  for (const std::string& opcode : unchecked) {
    EXPECT_TRUE(opcode.starts_with("ds_gws_") || opcode == "s_memtime" || opcode == "s_memrealtime")
        << "no case checks " << opcode;
  }

  const std::set<std::string> used = opcodes_in_libraries(target.name);
  EXPECT_TRUE(!used.empty() || target.name == "gfx90c") << "Debian builds for all other targets";
  for (const std::string& opcode : used)
    EXPECT_TRUE(is_checked(opcode)) << "the libraries use " << opcode << ", which no case checks";

  const size_t with_value = outcome.with_value.size();
  fmt::print(
      "{}: of {} implemented opcodes, {} have their value checked, and {} have no value and are "
      "checked to change nothing. The libraries use {}.\nUnchecked ({}): {}\n",
      target.name, implemented.size(), with_value,
      implemented.size() - unchecked.size() - with_value, used.size(), unchecked.size(),
      fmt::join(unchecked, " "));
}

INSTANTIATE_TEST_SUITE_P(, Values, testing::ValuesIn(target_names()),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace kfdkit::isa::test::values
