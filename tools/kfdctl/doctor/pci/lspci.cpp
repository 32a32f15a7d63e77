// SPDX-License-Identifier: MIT
// Splits a paste into PCI devices. Each begins with its address, and has text, rows of hex bytes or
// both. The reader goes word by word, because a forum may have joined lines and a mail program may
// have split them.
//
// libpci can read dumps too, but only their hex rows. It also stops at a long line, and fills a
// missing row with ones, which would read as a port that has every capability.
#include "tools/kfdctl/doctor/pci/lspci.h"

#include <algorithm>
#include <set>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/base/lspci_lines.h"
#include "tools/kfdctl/doctor/pci/lspci_text.h"
#include "tools/kfdctl/doctor/pci/lspci_tree.h"

namespace kfdctl {
namespace {

constexpr size_t kRowBytes = 16;
constexpr size_t kMaxDevices = PciTree::kMaxDevices;

// Markup may be glued to the last byte of a row.
bool is_hex_byte(std::string_view word, bool is_last) {
  return starts_with_shape(word, "##") &&
         (word.size() == 2 || (is_last && contains("[<{\"'", word.substr(2, 1))));
}

// Parses the offset that starts a row of hex bytes, such as "10:" or "100:".
std::optional<uint64_t> parse_row_offset(std::string_view word) {
  if (word.size() < 3 || word.size() > 4 || !word.ends_with("0:"))
    return std::nullopt;
  return parse_number(word.substr(0, word.size() - 1), 16);
}

// With -P or -PP, a device's address is the path to it: "00:01.0/00.0" or "00:01.0/01:00.0".
struct PathStep {
  PciAddress address;
  bool has_bus = true;
};
using Path = std::vector<PathStep>;

Path parse_path(std::string_view word) {
  Path path;
  if (!contains(word, "."))
    return path;
  while (!word.empty() && path.size() <= PciTree::kMaxDepth) {
    const std::string_view part = take_until(word, '/');
    const bool has_bus = path.empty() || contains(part, ":");
    auto address = PciAddress::parse(has_bus ? std::string(part) : "00:" + std::string(part));
    if (!address)
      return {};
    if (!path.empty())
      address->domain = path.front().address.domain;
    path.push_back({*address, has_bus});
  }
  return path;
}

// The address in `word`, if it starts a device's title. In the middle of a line, or attached to
// markup, an address counts only if a device class follows it.
Path find_title(std::string_view word, std::string_view rest, bool starts_line) {
  if (Path path = parse_path(word); starts_line && !path.empty())
    return path;
  size_t at = find_shape(word, "##:##.#");
  if (at == word.npos || !starts_with_class(rest))
    return {};
  if (at >= 5 && starts_with_shape(word.substr(at - 5), "####:")) {
    for (--at; at > 0 && starts_with_shape(word.substr(at - 1), "#");)
      --at;
  }
  return at > 0 && std::isalnum(static_cast<unsigned char>(word[at - 1]))
             ? Path{}
             : parse_path(word.substr(at));
}

// One device, as far as it has been read.
struct Entry {
  Path path;
  size_t indent = 0;
  std::vector<PastedLine*> lines{};  // marked as understood if the entry turns out to be a device
  bool has_indented_details = false;
  std::string text{};
  PciConfig config{};
  std::optional<uint64_t> last_row{};
};

struct Row {
  uint64_t offset = 0;
  std::vector<uint8_t> bytes{};
  std::vector<PastedLine*> lines{};
};

class LspciReader {
 public:
  void read_line(PastedLine& line) {
    // Wrapping may leave a line of nothing but indentation.
    if (entry_ && line.text.empty() && line.indent > entry_->indent + kTabColumns)
      return;
    const bool follows_text = std::exchange(ends_in_text_, false);
    ends_in_blank_line_ = line.text.empty();
    if (line.understood || line.text.empty() || is_lspci_warning(line.text))
      return;
    is_excerpt_ |= is_grep_command(line.text);
    if (follows_text && line.text == "--") {  // grep has left lines out
      is_excerpt_ = true;
      end_entry(false);
    }
    bool has_row = false;
    std::string words;  // since the line's start, or the last address on it
    std::string_view rest = line.text;
    // `lspci -vm` and `-vmm` put a label before the address.
    if (std::string_view after = rest; (rest.starts_with("Slot:") || rest.starts_with("Device:")) &&
                                       !take_word(after).empty() && !parse_path(after).empty())
      rest = after;
    for (bool first = true; !rest.empty(); first = false) {
      const std::string_view word = take_word(rest);
      if (row_ && is_hex_byte(word, row_->bytes.size() == kRowBytes - 1)) {
        row_->bytes.push_back(*parse_number(word.substr(0, 2), 16));
        if (!std::exchange(has_row, true) || row_->lines.empty())
          row_->lines.push_back(&line);
        continue;
      }
      end_row();
      if (Path path = find_title(word, rest, first); !path.empty()) {
        add_words(std::exchange(words, ""), line, follows_text);
        end_entry(true);
        entry_ = {.path = std::move(path), .indent = line.indent, .lines = {&line}};
      } else if (const auto offset = parse_row_offset(word);
                 offset && (first || starts_with_shape(rest, "## ## "))) {
        add_words(std::exchange(words, ""), line, follows_text);
        row_ = {.offset = *offset};
        has_row = true;
      } else {
        words.append(word).append(" ");
      }
    }
    add_words(words, line, follows_text);
    if (row_ && row_->bytes.size() >= kRowBytes)
      end_row();
    ends_in_text_ = entry_ && !has_row && entry_->lines.back() == &line;
  }

  std::vector<PciDevice> finish(const std::vector<PciDevice>& drawn) {
    end_row();
    end_entry(ends_in_blank_line_);
    for (auto& [depth, found] : found_) {
      auto& [path, device] = found;
      device.address = resolve(path);
      if (!device_at(device.address).merge(device))
        refuse_twins(device.address);
    }
    add_drawn_devices(drawn);
    std::vector<PciDevice> devices;
    devices.reserve(devices_.size());
    for (auto& [address, device] : devices_)
      devices.push_back(std::move(device));
    return devices;
  }

 private:
  [[noreturn]] static void refuse_twins(const PciAddress& address) {
    fail("the dump has {} twice, with different contents; give the output of one '{}'",
         address.text(), kDumpCommand);
  }

  // Appends words to the current device if lspci wrote them. A person's words end the device,
  // because what follows them may be the output of another command.
  void add_words(std::string_view words, PastedLine& line, bool follows_text) {
    // Details come before the rows.
    if (!entry_ || words.empty() || entry_->last_row)
      return;
    if (entry_->lines.back() != &line) {
      if (!is_detail(trim(words), line, follows_text)) {
        if (is_by_a_person(words))
          end_entry(!follows_text);
        return;
      }
      entry_->lines.push_back(&line);
    }
    entry_->text += words;
  }

  // `follows_text` says that the line above is text of this device, so this may be wrapped from it.
  bool is_detail(std::string_view words, const PastedLine& line, bool follows_text) {
    if (line.indent > entry_->indent && !contains(words, "lspci"))
      return entry_->has_indented_details = true;
    return !is_by_a_person(words) &&
           (is_elision(words) || (follows_text && may_end_a_detail(words)) ||
            (!entry_->has_indented_details && looks_like_detail(words)));
  }

  void end_row() {
    const std::optional<Row> row = std::exchange(row_, std::nullopt);
    if (!row || !entry_ || row->bytes.size() != kRowBytes)
      return;
    // The rows have started again, so the next device's title is missing.
    if (entry_->last_row >= row->offset) {
      end_entry(true);
      return;
    }
    entry_->last_row = row->offset;
    entry_->lines.insert(entry_->lines.end(), row->lines.begin(), row->lines.end());
    if (row->offset < kPciConfigSize) {
      entry_->config.resize(row->offset);
      entry_->config.insert(entry_->config.end(), row->bytes.begin(), row->bytes.end());
    }
  }

  // `is_closed` says that the entry ends as lspci ends one, and not in the middle of something.
  void end_entry(bool is_closed) {
    const std::optional<Entry> entry = std::exchange(entry_, std::nullopt);
    if (!entry)
      return;
    const PciAddress& address = entry->path.back().address;
    PciDevice device = decode_config(address, entry->config);
    // An excerpt of one device, as from `grep -A`, may end anywhere. A device is complete if its
    // text reaches the driver, which lspci prints last, or if it is part of a listing of other
    // devices too.
    const bool names_driver =
        contains(entry->text, "Kernel driver") || contains(entry->text, "Kernel modules");
    const bool whole = is_closed && (names_driver || (lists_other_devices_ && !is_excerpt_));
    const PciDevice described = decode_lspci_text(address, entry->text, whole);
    lists_other_devices_ |= described.is_gpu == false && contains(entry->text, "Status:");
    // An address may also start a sentence.
    if (!entry->last_row && !described.vendor_id && !starts_with_class(entry->text) &&
        !(entry->has_indented_details && starts_with_label(entry->text)))
      return;
    // If registers and text disagree, the registers win: Linux overrides the class of some devices.
    device.merge(described);
    for (PastedLine* line : entry->lines)
      line->understood = true;
    if (found_.size() == kMaxDevices)
      fail("the dump has more than {} devices", kMaxDevices);
    found_.emplace(entry->path.size(), std::pair(entry->path, std::move(device)));
  }

  // Users shorten a drawing by hand, so it only fills in what the listing lacks.
  void add_drawn_devices(const std::vector<PciDevice>& drawn) {
    std::set<std::pair<uint64_t, uint64_t>> bridged;
    for (const auto& [address, device] : devices_) {
      if (device.secondary_bus)
        bridged.emplace(address.domain, *device.secondary_bus);
    }
    for (const PciDevice& device : drawn) {
      if (device.secondary_bus &&
          !bridged.emplace(device.address.domain, *device.secondary_bus).second)
        continue;
      PciDevice& known = devices_.try_emplace(device.address, device).first->second;
      if (!known.secondary_bus && known.is_gpu != true)
        known.secondary_bus = device.secondary_bus;
    }
  }

  PciDevice& device_at(const PciAddress& address) {
    if (devices_.size() > kMaxDevices)
      fail("the dump has more than {} devices", kMaxDevices);
    return devices_.try_emplace(address, PciDevice{.address = address}).first->second;
  }

  // Finds the address at the end of a path, and records the bridges on the way.
  PciAddress resolve(const Path& path) {
    PciAddress address = path.front().address;
    for (auto step = path.begin() + 1; step != path.end(); ++step) {
      std::optional<uint64_t>& bus = device_at(address).secondary_bus;
      if (!bus)
        bus = step->has_bus ? step->address.bus : next_unknown_bus_++;
      address = step->address;
      if (!step->has_bus)
        address.bus = *bus;
    }
    return address;
  }

  std::optional<Entry> entry_;
  std::optional<Row> row_;
  bool ends_in_text_ = false;  // the last line was text of the entry
  bool ends_in_blank_line_ = false;
  bool lists_other_devices_ = false;  // the paste has details of devices other than GPUs
  bool is_excerpt_ = false;
  // Sorted by the length of the path, because a bridge gives the bus number of the devices behind
  // it and so must be resolved first.
  std::multimap<size_t, std::pair<Path, PciDevice>> found_;
  // Entries for one address are merged, because a report often has a plain listing, or a first try
  // without root, above the real dump.
  std::map<PciAddress, PciDevice> devices_;
  uint64_t next_unknown_bus_ = PciAddress::kFirstUnknownBus;
};

}  // namespace

std::vector<PciDevice> read_lspci(PastedLines& lines) {
  const std::vector<PciDevice> drawn = read_lspci_tree(lines);
  LspciReader reader;
  for (PastedLine& line : lines)
    reader.read_line(line);
  return reader.finish(drawn);
}

}  // namespace kfdctl
