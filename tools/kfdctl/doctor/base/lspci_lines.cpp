// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/base/lspci_lines.h"

#include <algorithm>
#include <set>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/base/paste.h"

namespace kfdctl {
namespace {

constexpr size_t kLongestLabel = 64;

bool is_upper(char character) { return std::isupper(static_cast<unsigned char>(character)); }

// Whether `word` is a lower-case word, of any language, that does not occur in lspci's details.
bool is_plain_word(std::string_view word) {
  static const std::set<std::string_view> kWordsOfLspci{
      "and",        "at",     "behind",  "bridge",    "bus",    "bytes",  "compatible",
      "controller", "decode", "device",  "devsel",    "driver", "fast",   "for",
      "group",      "header", "in",      "latency",   "master", "medium", "modules",
      "node",       "not",    "of",      "pin",       "ports",  "routed", "supported",
      "to",         "type",   "unknown", "unlimited", "use",    "version"};
  word = word.substr(0, word.find_last_not_of(".,:;?!") + 1);
  const auto is_small = [](unsigned char byte) {
    return std::islower(byte) || byte == '\'' || !isascii(byte);
  };
  return word.size() > 1 && std::ranges::all_of(word, is_small) && !kWordsOfLspci.contains(word);
}

// The first word does not count, since wrapping may have left only its end.
size_t count_plain_words(std::string_view text) {
  take_word(text);
  size_t count = 0;
  while (!text.empty())
    count += is_plain_word(take_word(text));
  return count;
}

}  // namespace

bool starts_with_label(std::string_view text) {
  const size_t colon = text.substr(0, kLongestLabel).find(':');
  return colon != text.npos && text.substr(0, colon).find_first_of(".,") == text.npos &&
         (is_upper(text[0]) || text.starts_with("3D ") || starts_with_shape(text, "####:"));
}

bool looks_like_detail(std::string_view text) {
  if (starts_with_label(text) || contains(text, " at ") || text.starts_with("!!!"))
    return is_upper(text[0]) || text[0] == '!';
  while (!text.empty()) {
    const std::string_view word = take_word(text);
    if (word.size() > 2 && is_upper(word[0]) &&
        (word.ends_with('+') || word.ends_with('-') || contains(word, "=") || word == "MaxPayload"))
      return true;
  }
  return false;
}

bool may_end_a_detail(std::string_view text) {
  return text.find_first_of("0123456789[]()+-=/") != text.npos ||
         std::ranges::any_of(text.substr(1), is_upper) || !contains(text, " ") ||
         count_plain_words(text) == 0;
}

bool starts_with_class(std::string_view text) {
  // How the names of the classes in pci.ids end, as far as machines with a GPU have them.
  static constexpr std::string_view kEndings[] = {
      "accelerators", "adapter",         "bridge",    "collector", "controller",      "counters",
      "device",       "instrumentation", "interface", "iommu",     "memory",          "peripheral",
      "pic",          "processor",       "smbus",     "timer",     "unassignedclass", "(ieee1394)"};
  const std::string start = lower_case(squeeze(text.substr(0, kLongestLabel)));
  std::string_view rest = start;
  for (const std::string_view prefix : {"class:", "\"", "class", "device"}) {
    if (rest.starts_with(prefix))
      rest.remove_prefix(prefix.size());
  }
  const std::string_view label = rest.substr(0, rest.find_first_of(":\"[.,"));
  const std::string_view after = rest.substr(label.size());
  if (label.ends_with("vendor"))  // with -vmm, the next field follows at once
    return true;
  const bool is_closed =
      after.starts_with(':') || after.starts_with('"') || starts_with_shape(after, "[####]");
  const bool is_number = label.size() == 4 && starts_with_shape(label, "####");
  return is_closed && (is_number || std::ranges::any_of(kEndings, [label](std::string_view end) {
                         return label.ends_with(end);
                       }));
}

bool is_by_a_person(std::string_view text) {
  constexpr size_t kFewestWords = 3;
  return contains(text, "lspci") || contains(text, "$ ") || count_plain_words(text) >= kFewestWords;
}

bool is_grep_command(std::string_view text) { return contains(text, "grep "); }

bool is_elision(std::string_view text) {
  constexpr size_t kLongest = 16;
  return text.size() <= kLongest &&
         (contains(text, "..") || contains(text, "\u2026") || contains(text, "snip"));
}

bool is_lspci_warning(std::string_view text) {
  return text.starts_with("pcilib: ") || text.starts_with("lspci: ");
}

}  // namespace kfdctl
