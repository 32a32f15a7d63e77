// SPDX-License-Identifier: MIT
//
// The operand codes here are from the ISA manuals, and on purpose not the decoder's constants.
#include "tests/unit/isa/llvm_syntax.h"

#include <cctype>
#include <cstdlib>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace kfdkit::isa::test {
namespace {

using Kind = PrintedOperand::Kind;

// Splits at each `separator` outside brackets, and drops the spaces around the pieces.
std::vector<std::string> split_outside_brackets(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  int depth = 0;
  size_t start = 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    const char c = at < text.size() ? text[at] : separator;
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (c != separator || depth != 0)
      continue;
    const std::string_view piece = text.substr(start, at - start);
    if (const size_t first = piece.find_first_not_of(' '); first != piece.npos)
      pieces.emplace_back(piece.substr(first, piece.find_last_not_of(' ') + 1 - first));
    start = at + 1;
  }
  return pieces;
}

bool unwrap(std::string& text, std::string_view before, std::string_view after) {
  if (!text.starts_with(before) || !text.ends_with(after))
    return false;
  text = text.substr(before.size(), text.size() - before.size() - after.size());
  return true;
}

std::optional<int64_t> register_code(const std::string& text, unsigned generation) {
  static const std::map<std::string, int64_t> kNamed = {{"flat_scratch", 102},
                                                        {"flat_scratch_lo", 102},
                                                        {"flat_scratch_hi", 103},
                                                        {"xnack_mask", 104},
                                                        {"xnack_mask_lo", 104},
                                                        {"xnack_mask_hi", 105},
                                                        {"vcc", 106},
                                                        {"vcc_lo", 106},
                                                        {"vcc_hi", 107},
                                                        {"tba", 108},
                                                        {"tba_lo", 108},
                                                        {"tba_hi", 109},
                                                        {"tma", 110},
                                                        {"tma_lo", 110},
                                                        {"tma_hi", 111},
                                                        {"m0", 124},
                                                        {"null", 125},
                                                        {"exec", 126},
                                                        {"exec_lo", 126},
                                                        {"exec_hi", 127},
                                                        {"src_shared_base", 235},
                                                        {"src_shared_limit", 236},
                                                        {"src_private_base", 237},
                                                        {"src_private_limit", 238},
                                                        {"src_pops_exiting_wave_id", 239},
                                                        {"src_vccz", 251},
                                                        {"src_execz", 252},
                                                        {"src_scc", 253},
                                                        {"src_lds_direct", 254}};
  if (const auto found = kNamed.find(text); found != kNamed.end())
    return found->second;

  const size_t digits = text.find_first_of("[0123456789");
  if (digits == text.npos || text.find_first_not_of("[:]0123456789", digits) != text.npos)
    return std::nullopt;
  const std::string_view file = std::string_view(text).substr(0, digits);
  const int64_t number = std::atoi(&text[digits + (text[digits] == '[')]);
  if (file == "ttmp")
    return (generation == 8 ? 112 : 108) + number;
  if (file == "s" || file == "v" || file == "a")
    return (file == "s" ? 0 : file == "v" ? 256 : 512) + number;
  return std::nullopt;
}

std::optional<int64_t> float_code(const std::string& text) {
  constexpr std::string_view kConstants[] = {"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                             "-2.0", "4.0",  "-4.0", "0.15915494"};
  for (size_t i = 0; i < std::size(kConstants); ++i) {
    if (text.starts_with(kConstants[i]))
      return 240 + i;
  }
  return std::nullopt;
}

bool is_symbolic(std::string_view text) {
  for (const char* start :
       {"hwreg(", "sendmsg(", "gpr_idx(", "vmcnt(", "expcnt(", "lgkmcnt(", "depctr_"}) {
    if (text.starts_with(start))
      return true;
  }
  return false;
}

std::optional<PrintedOperand> parse_operand(std::string text, unsigned generation) {
  PrintedOperand operand = {text};
  operand.sext = unwrap(text, "sext(", ")");
  operand.neg = unwrap(text, "neg(", ")") ||
                (text.size() > 1 && std::isdigit(text[1]) == 0 && unwrap(text, "-", ""));
  operand.abs = unwrap(text, "|", "|");

  const auto as = [&](Kind kind, int64_t value) {
    operand.kind = kind;
    operand.value = value;
    return operand;
  };
  if (text == "off" || is_symbolic(text))
    return as(text == "off" ? Kind::kOff : Kind::kSymbolic, 0);
  if (const std::optional<int64_t> code = register_code(text, generation))
    return as(Kind::kRegister, *code);
  if (const std::optional<int64_t> code = float_code(text))
    return as(Kind::kFloat, *code);
  char* end = nullptr;
  const int64_t number = std::strtoull(text.c_str(), &end, 0);
  return *end == '\0' ? std::optional(as(Kind::kInteger, number)) : std::nullopt;
}

}  // namespace

PrintedInstruction parse_mnemonic(const std::string& text) {
  PrintedInstruction printed;
  printed.name = text.substr(0, text.find(' '));
  for (const char* suffix : {"_e32", "_e64", "_sdwa", "_dpp"}) {
    if (unwrap(printed.name, "", suffix))
      printed.suffix = suffix;
  }
  return printed;
}

PrintedInstruction parse_instruction(const std::string& text, unsigned generation) {
  PrintedInstruction printed = parse_mnemonic(text);
  std::vector<std::string> pieces = split_outside_brackets(
      std::string_view(text).substr(printed.name.size() + printed.suffix.size()), ',');

  // Modifiers follow the last operand, or the name, with spaces between them.
  if (!pieces.empty() && !is_symbolic(pieces.back())) {
    std::vector<std::string> words = split_outside_brackets(pieces.back(), ' ');
    pieces.pop_back();
    if (!pieces.empty() || parse_operand(words.front(), generation)) {
      pieces.push_back(words.front());
      words.erase(words.begin());
    }
    for (const std::string& word : words) {
      const size_t colon = word.find(':');
      printed.modifiers[word.substr(0, colon)] = colon == word.npos ? "" : word.substr(colon + 1);
    }
  }
  for (std::string piece : pieces) {
    if (unwrap(piece, "[", "]")) {
      const std::vector<std::string> list = split_outside_brackets(piece, ',');
      piece = list.front();
      for (size_t i = 1; i < list.size(); ++i)
        printed.further_addresses.push_back(std::stoi(list[i].substr(1)));
    }
    const std::optional<PrintedOperand> operand = parse_operand(piece, generation);
    if (!operand)
      throw std::runtime_error("the test does not know the operand " + piece);
    printed.operands.push_back(*operand);
  }
  return printed;
}

}  // namespace kfdkit::isa::test
