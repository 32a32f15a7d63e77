// SPDX-License-Identifier: MIT
// libpci reads dumps too, but it stops at a long line, and fills a missing row with ones, which
// would read as a port that can do everything. Here a device ends at its first gap.
#include "tools/kfdctl/doctor/dump.h"

#include <algorithm>

#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/text.h"

namespace kfdctl {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr size_t kRowBytes = 16;

// Takes off a byte order mark, indentation, the quoting of mail and a carriage return.
std::string_view strip_decoration(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t>\xef\xbb\xbf"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

// [DOMAIN:]BB:SS.F
std::optional<PciAddress> parse_address(std::string_view word) {
  constexpr size_t kShortForm = 7;
  std::optional<uint64_t> domain = 0;
  if (word.size() > kShortForm)
    domain = parse_number(take_until(word, ':'), 16);
  if (word.size() != kShortForm || word[2] != ':' || word[5] != '.')
    return std::nullopt;
  const auto bus = parse_number(word.substr(0, 2), 16);
  const auto slot = parse_number(word.substr(3, 2), 16);
  const auto function = parse_number(word.substr(6), 8);
  if (!domain || !bus || !slot || !function)
    return std::nullopt;
  return PciAddress{*domain, *bus, *slot, *function};
}

// OO: or OOO:
std::optional<uint64_t> parse_row_offset(std::string_view word) {
  if (word.size() < 3 || word.size() > 4 || !word.ends_with(':'))
    return std::nullopt;
  return parse_number(word.substr(0, word.size() - 1), 16);
}

bool append_row(std::string_view row, Bytes& config) {
  Bytes bytes;
  while (!row.empty()) {
    const std::string_view word = take_until(row, ' ');
    const std::optional<uint64_t> byte = parse_number(word, 16);
    if (word.size() != 2 || !byte)
      return false;
    bytes.push_back(*byte);
  }
  if (bytes.size() != kRowBytes)
    return false;
  config.insert(config.end(), bytes.begin(), bytes.end());
  return true;
}

class DumpParser {
 public:
  void add_line(std::string_view line) {
    const std::string_view first = take_until(line, ' ');
    if (const std::optional<PciAddress> address = parse_address(first)) {
      end_device();
      current_ = {*address, {}};
    } else if (const auto offset = parse_row_offset(first); offset && current_) {
      if (*offset != current_->config.size() || !append_row(line, current_->config))
        end_device();
    }
  }

  Dump finish() {
    end_device();
    Dump dump;
    for (auto& [address, config] : configs_) {
      if (config.size() < PciDevice::kHeaderSize)
        dump.unreadable.push_back(address);
      else
        dump.devices.push_back({address, std::move(config)});
    }
    if (dump.devices.empty())
      fail("the dump has no device with its rows of hex bytes; make one with '{}'", kDumpCommand);
    return dump;
  }

 private:
  // A report often has a plain listing, or a first try without root, above the real dump.
  void end_device() {
    if (!current_)
      return;
    Bytes& fresh = current_->config;
    Bytes& kept = configs_[current_->address];
    if (fresh.size() > kept.size())
      kept.swap(fresh);
    if (!std::equal(fresh.begin(), fresh.end(), kept.begin()))
      fail("the dump has {} twice, with different contents; give the output of one '{}'",
           current_->address.text(), kDumpCommand);
    current_.reset();
  }

  std::optional<PciDevice> current_;
  std::map<PciAddress, Bytes> configs_;
};

}  // namespace

Dump parse_dump(std::string_view text) {
  DumpParser parser;
  while (!text.empty())
    parser.add_line(strip_decoration(take_until(text, '\n')));
  return parser.finish();
}

}  // namespace kfdctl
