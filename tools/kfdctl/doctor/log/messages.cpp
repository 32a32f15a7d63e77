// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/log/messages.h"

#include <algorithm>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/base/lspci_lines.h"

namespace kfdctl {
namespace {

// How far into a line the time, the host's name and the level reach.
constexpr size_t kLongestPrefix = 100;

// Finds the decimal separator of a dmesg timestamp such as "[   12.345678]". With dmesg -H, the
// separator follows the locale.
size_t find_seconds(std::string_view text, size_t from = 0) {
  for (size_t at = text.find_first_of(".,", from); at != text.npos;
       at = text.find_first_of(".,", at + 1)) {
    if (starts_with_shape(text.substr(at + 1), "######]"))
      return at;
  }
  return text.npos;
}

// "Jan 04 10:00:00 host kernel: ", as opposed to a person's "My kernel: 6.8".
bool has_syslog_prefix(std::string_view text) {
  const size_t end = text.find(" kernel: ");
  const std::string_view before = text.substr(0, end);
  return text.starts_with("kernel: ") ||
         (end != text.npos &&
          (find_shape(before, "#:##") != text.npos || find_shape(before, ".######") != text.npos));
}

bool has_time(std::string_view text) {
  text = text.substr(0, kLongestPrefix);
  std::string_view rest = text;
  const std::string_view bracket = text.starts_with('[') ? take_until(rest, ']') : "";
  return find_seconds(text) != text.npos ||                        // dmesg
         find_shape(bracket, " ##:##") != text.npos ||             // dmesg -T, -H
         starts_with_shape(text, "####-##-##T##:##") ||            // dmesg --time-format iso
         has_syslog_prefix(text) ||                                // journalctl, syslog
         contains(text, ",-;") || starts_with_shape(text, "<#>");  // /dev/kmsg, dmesg -r
}

// For `dmesg -t` and `journalctl -o cat`, which print no time.
bool starts_with_driver(std::string_view text) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"amdgpu: ", "amdgpu 0", "kfd kfd", "kfdkit ", "[drm",
                                              "-- Boot ", "-- Reboot ", "-- Logs ", "-- Journal "},
      [text](std::string_view start) { return text.starts_with(start); });
}

bool starts_with_address(std::string_view text) {
  std::string_view word = take_word(text);
  return PciAddress::parse(take_until(word, '/')).has_value();
}

// The rest of a wrapped message seldom starts with a capital and ends like a sentence.
bool is_sentence(std::string_view text) {
  return std::isupper(static_cast<unsigned char>(text.front())) &&
         contains(".?!", text.substr(text.size() - 1)) && is_by_a_person(text);
}

// Whether `next` may be the rest of the message that `line` belongs to.
bool continues(const PastedLine& line, const PastedLine& next, bool timed) {
  constexpr size_t kShortestWrappedLine = 30;
  return line.text.size() >= kShortestWrappedLine && !next.text.empty() && !has_time(next.text) &&
         !starts_with_address(next.text) && !is_grep_command(next.text) &&
         !is_sentence(next.text) && !next.text.starts_with("Linux version") &&
         (timed || !starts_with_driver(next.text));
}

}  // namespace

std::optional<PciAddress> LogMessage::gpu_address() const {
  constexpr std::string_view kShape = "####:##:##.#";
  for (const std::string_view driver : {"amdgpu", "kfdkit", "probeof", ".0for"}) {
    for (auto rest = text_after(squeezed, driver); rest; rest = text_after(*rest, driver)) {
      // Intel's VMD has domains of five digits.
      for (const size_t extra : {0, 1}) {
        if (rest->size() > extra && starts_with_shape(rest->substr(extra), kShape))
          return PciAddress::parse(rest->substr(0, extra + kShape.size()));
      }
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> number_after(std::string_view text, std::string_view marker, int base) {
  text = text_after(text, marker).value_or("");
  text = text.substr(0, text.find("from"));
  const char* digits = base == 10 ? "0123456789" : "0123456789abcdefABCDEF";
  return parse_number(text.substr(0, text.find_first_not_of(digits)), base);
}

void for_each_log_message(PastedLines& lines, const std::function<void(const LogMessage&)>& visit) {
  constexpr size_t kMostLines = 4;
  constexpr size_t kLongestMessage = 1024;  // as in Linux
  bool in_oops = false;
  for (size_t i = 0; i < lines.size();) {
    const bool timed = has_time(lines[i].text);
    // A search of the log quotes a message without saying that the log has it.
    if (!timed && is_grep_command(lines[i].text)) {
      ++i;
      continue;
    }
    LogMessage message{"", "", timed || starts_with_driver(lines[i].text), {&lines[i]}};
    std::string text = lines[i].text;
    const size_t first = i++;
    for (; message.has_log_prefix && i < std::min(lines.size(), first + kMostLines) &&
           continues(lines[i - 1], lines[i], timed);
         ++i) {
      text += ' ' + lines[i].text;
      const bool is_inside_log = timed && i + 1 < lines.size() && has_time(lines[i + 1].text);
      if (lines[i].may_be_wrapped || (is_inside_log && !lines[i].text.ends_with(':')))
        message.lines.push_back(&lines[i]);
    }
    // A forum may have joined many messages into one line.
    for (std::string_view rest = text; !rest.empty();) {
      const size_t own_time = find_seconds(rest);
      const std::string_view part =
          rest.substr(0, own_time == rest.npos ? own_time : find_seconds(rest, own_time + 1));
      rest.remove_prefix(part.size());
      message.text = part.substr(0, kLongestMessage);
      message.squeezed = squeeze(message.text);
      in_oops |= contains(message.squeezed, "Oops:") || contains(message.squeezed, ":0000[#");
      in_oops &= !contains(message.squeezed, "endtrace") && !contains(message.squeezed, "WARNING:");
      message.in_oops = in_oops;
      visit(message);
    }
  }
}

}  // namespace kfdctl
