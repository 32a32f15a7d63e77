// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/base/paste.h"

#include <iconv.h>

#include <algorithm>
#include <climits>
#include <memory>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

using namespace std::string_view_literals;

constexpr size_t kMaxLines = 1'000'000;
// Mail programs and terminals wrap somewhere in this range of columns.
constexpr size_t kNarrowestWrap = 56;
constexpr size_t kWidestWrap = 100;

std::string convert_to_utf8(std::string bytes, const char* encoding, const std::string& name) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(opened) == -1)
    fail("{} is {}, which this system cannot convert; save it as UTF-8", name, encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  if (iconv(converter.get(), &in, &in_left, &out, &out_left) == SIZE_MAX)
    fail("{} starts as {}, but is damaged; save it as UTF-8", name, encoding);
  text.resize(text.size() - out_left);
  return text;
}

std::string decode(std::string bytes, const std::string& name) {
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv))
    return convert_to_utf8(std::move(bytes), "UTF-32", name);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    return convert_to_utf8(std::move(bytes), "UTF-16", name);
  if (bytes.starts_with("{\\rtf"))
    fail("{} is Rich Text; save it as plain UTF-8 text", name);
  // A log that a crash cut short has a run of zeroes too, but not at its start.
  constexpr size_t kStart = 64;
  if (bytes.find('\0') < kStart)
    fail("{} is binary, or UTF-16 without a byte order mark; save it as UTF-8 text", name);
  std::erase(bytes, '\0');
  return bytes;
}

// A plain paste may have "=3D" too, in a UUID or a link, but then most of its '=' are not escapes.
bool is_quoted_printable(std::string_view text) {
  static constexpr std::string_view kEscapes[] = {"3D", "09", "20", "C2", "A0", "E2", "\n", "\r\n"};
  ptrdiff_t surplus = 0;
  for (auto rest = text_after(text, "="); rest; rest = text_after(*rest, "="))
    surplus += std::ranges::any_of(
                   kEscapes, [&rest](std::string_view escape) { return rest->starts_with(escape); })
                   ? 1
                   : -1;
  return surplus > 0;
}

// Quoted-printable, as in the source of a mail, spells '=' as "=3D", and ends a broken line with
// '='.
std::string undo_quoted_printable(std::string_view rest) {
  std::string text;
  while (!rest.empty()) {
    text += take_until(rest, '=');
    if (starts_with_shape(rest, "##")) {
      text += static_cast<char>(*parse_number(rest.substr(0, 2), 16));
      rest.remove_prefix(2);
    } else if (rest.starts_with('\n') || rest.starts_with("\r\n")) {
      take_until(rest, '\n');
    } else if (!rest.empty()) {
      text += '=';
    }
  }
  return text;
}

// Markup at the start of some text: how long it is, and what it stands for.
struct Markup {
  size_t size = 0;
  std::string meaning{};
};

// A forum's [code=text], HTML's </pre> or a tracker's {noformat}.
Markup find_tag(std::string_view text) {
  constexpr std::string_view kBlocks[] = {"blockquote", "br",       "code", "details", "div",
                                          "li",         "noformat", "p",    "pre",     "quote",
                                          "spoiler",    "summary",  "td",   "tr"};
  constexpr std::string_view kInline[] = {"a",    "b",    "color",  "em", "font", "i",  "icode",
                                          "size", "span", "strong", "tt", "u",    "url"};
  constexpr size_t kLongestTag = 200;
  const char closer = text[0] == '[' ? ']' : text[0] == '<' ? '>' : '}';
  const size_t end = text.substr(0, kLongestTag).find(closer);
  if (end == text.npos)
    return {};
  std::string_view inside = text.substr(1, end - 1);
  if (inside.starts_with('/'))
    inside.remove_prefix(1);
  const std::string name = lower_case(inside.substr(0, inside.find_first_of(" =:/")));
  if (std::ranges::count(kBlocks, name))
    return {end + 1, "\n"};
  // lspci's own "[size=4K]" looks like a forum's tag. Dropping it is harmless.
  return {std::ranges::count(kInline, name) ? end + 1 : 0};
}

// HTML's "&#43;" or "&#x2B;". Only ASCII and the no-break space matter in a dump.
Markup find_character_reference(std::string_view text) {
  constexpr size_t kLongest = 8;
  constexpr uint64_t kNoBreakSpace = 160;
  const size_t end = text.substr(0, kLongest).find(';');
  const bool is_hex = text.starts_with("&#x");
  const size_t digits = is_hex ? 3 : 2;
  const auto code = end == text.npos
                        ? std::nullopt
                        : parse_number(text.substr(digits, end - digits), is_hex ? 16 : 10);
  if (!code || (*code > CHAR_MAX && *code != kNoBreakSpace))
    return {};
  return {end + 1, std::string(1, *code == kNoBreakSpace ? ' ' : static_cast<char>(*code))};
}

// Whether the text starts with a Markdown escape. The backslashes in the drawing of `lspci -t` are
// not escapes.
bool is_escaped_sign(std::string_view text) {
  return text.size() > 1 && text[0] == '\\' && std::ispunct(static_cast<unsigned char>(text[1])) &&
         !starts_with_shape(text, "\\-##.#") && !text.starts_with("\\-[");
}

Markup find_markup(std::string_view text) {
  static constexpr std::pair<std::string_view, std::string_view> kSpellings[] = {
      {"```", "\n"},   {"~~~", "\n"},    {"{{{", "\n"},   {"}}}", "\n"},   {"`", ""},
      {"**", ""},      {"\\n", "\n"},    {"\\t", "\t"},   {"&gt;", ">"},   {"&lt;", "<"},
      {"&amp;", "&"},  {"&quot;", "\""}, {"&nbsp;", " "}, {"\u00a0", " "}, {"\u2002", " "},
      {"\u2003", " "}, {"\u3000", " "},  {"\u200b", ""},  {"\ufeff", ""},  {"\u2011", "-"},
      {"\u2013", "-"}, {"\u2212", "-"},  {"\f", ""},
  };
  if (std::isalnum(static_cast<unsigned char>(text[0])) || text[0] == ' ')
    return {};
  for (const auto& [spelling, meaning] : kSpellings) {
    if (text.starts_with(spelling))
      return {spelling.size(), std::string(meaning)};
  }
  if (text.starts_with("&#"))
    return find_character_reference(text);
  if (is_escaped_sign(text))
    return {2, std::string(1, text[1])};
  if (text.starts_with("\033["))  // a terminal's colour
    return {std::min(text.find_first_not_of("0123456789;?", 2), text.size() - 1) + 1};
  return "[<{"sv.find(text[0]) != text.npos ? find_tag(text) : Markup{};
}

// Tags that begin or end a block become line breaks.
std::string strip_markup(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    if (const Markup markup = find_markup(line); markup.size) {
      text += markup.meaning;
      line.remove_prefix(markup.size);
      continue;
    }
    // Latin-1's no-break space. In UTF-8, that byte never follows an ASCII character or a space.
    const bool blank = line[0] == '\xa0' && (text.empty() || isascii(text.back()));
    text += blank ? ' ' : line[0];
    line.remove_prefix(1);
  }
  return text;
}

size_t columns_of(std::string_view text) {
  size_t columns = 0;
  for (const char character : text)
    columns += character == '\t' ? kTabColumns - columns % kTabColumns : 1;
  return columns;
}

PastedLine unquote(std::string_view line, size_t number) {
  // The logs of containers and of CI put the time in UTC before each line.
  if (const std::string_view time = line.substr(0, line.find(' '));
      starts_with_shape(time, "####-##-##T##:##:##") && time.ends_with('Z'))
    take_until(line, ' ');
  // Terminals that log, and Jenkins, put it in brackets.
  if (starts_with_shape(line, "[####-##-##") && contains(line, "]")) {
    take_until(line, ']');
    line.remove_prefix(line.starts_with(' '));
  }
  const std::string_view margin = line.substr(0, line.find_first_not_of(" \t>|#"));
  const std::string_view indent = margin.substr(margin.find_last_of(">|#") + 1);
  return {.number = number,
          .indent = columns_of(indent),
          .text = std::string(trim(line.substr(margin.size())))};
}

// Takes one line, ended by LF, CRLF or CR. A terminal's recording may have several CRs before the
// LF.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  const size_t returns = std::min(text.substr(0, 3).find_first_not_of('\r'), text.size());
  text.remove_prefix(text.substr(returns).starts_with('\n') ? returns + 1 : !text.empty());
  return line;
}

}  // namespace

PastedLines read_paste(std::string bytes, const std::string& name) {
  std::string text = decode(std::move(bytes), name);
  if (is_quoted_printable(text))
    text = undo_quoted_printable(text);

  PastedLines lines;
  std::vector<size_t> columns;  // of each line, with its quoting
  size_t longest = 0;           // some programs count a tab as one character
  size_t number = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string plain = strip_markup(take_line(rest));
    ++number;
    std::string_view parts = plain;
    do {
      const std::string_view part = take_until(parts, '\n');
      lines.push_back(unquote(part, number));
      columns.push_back(columns_of(part));
      longest = std::max(longest, part.size());
      if (lines.size() > kMaxLines)
        fail("{} has more than {} lines", name, kMaxLines);
    } while (!parts.empty());
  }

  constexpr size_t kQuotingSlack = 4;
  for (size_t i = 1; i < lines.size() && kNarrowestWrap <= longest && longest <= kWidestWrap; ++i) {
    std::string_view words = lines[i].text;
    lines[i].may_be_wrapped = columns[i - 1] + take_word(words).size() + kQuotingSlack >= longest;
  }
  return lines;
}

std::string squeeze(std::string_view text) {
  std::string squeezed(text);
  std::erase_if(squeezed, [](char character) { return character == ' ' || character == '\t'; });
  return squeezed;
}

bool starts_with_shape(std::string_view text, std::string_view shape) {
  if (text.size() < shape.size())
    return false;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] == '#' ? !std::isxdigit(static_cast<unsigned char>(text[i])) : shape[i] != text[i])
      return false;
  }
  return true;
}

size_t find_shape(std::string_view text, std::string_view shape) {
  for (size_t at = 0; at + shape.size() <= text.size(); ++at) {
    if (starts_with_shape(text.substr(at), shape))
      return at;
  }
  return text.npos;
}

}  // namespace kfdctl
