// SPDX-License-Identifier: MIT
// The drawing goes depth first. "+-" starts a list or adds to it, and "\-" ends it:
//
//   -[0000:00]-+-00.0  Intel Corporation Device 590f
//              +-01.0-[01-03]----00.0-[02-03]--+-00.0-[03]----00.0  Advanced Micro Devices, ...
//              |                               \-01.0  ...
//              \-1f.0  ...
//
// Pastes lose their columns, so only that order is used.
#include "tools/kfdctl/doctor/pci/lspci_tree.h"

#include <algorithm>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/pci/lspci_text.h"

namespace kfdctl {
namespace {

struct Bus {
  uint64_t domain = 0;
  uint64_t number = 0;
  uint64_t last = 0xff;  // the highest bus behind it
};

uint64_t hex_of(std::string_view digits) { return parse_number(digits, 16).value_or(0); }

// Takes "[0000:00]", "[01]" or "[01-03]" off the front of `text`.
std::optional<Bus> take_bus(std::string_view& text, uint64_t domain) {
  const std::string_view start = text;
  if (starts_with_shape(text, "[####:##]") || starts_with_shape(text, "[#####:##]")) {
    const uint64_t own_domain = hex_of(take_until(text, ':').substr(1));
    return Bus{own_domain, hex_of(take_until(text, ']'))};
  }
  if (!starts_with_shape(text, "[##]") && !starts_with_shape(text, "[##-##]"))
    return std::nullopt;
  const std::string_view range = take_until(text, ']');
  return Bus{domain, hex_of(start.substr(1, 2)), hex_of(range.substr(range.size() - 2))};
}

PciDevice decode_leaf(const PciAddress& address, std::string_view name) {
  // As a title of an unknown class. With -n, the name is only the ids.
  PciDevice device = decode_lspci_text(address, fmt::format("Device {}", name), false);
  // A card's other functions and its switch are named after the GPU.
  const bool is_named_after_gpu =
      std::ranges::any_of(std::initializer_list<std::string_view>{"Audio", "Port", "Bridge", "USB"},
                          [name](std::string_view word) { return contains(name, word); });
  if (!name.empty() && device.answers &&
      (device.vendor_id != kAmdGraphicsVendor || is_named_after_gpu || address.function))
    device.is_gpu = false;
  else if (device.chip())
    device.is_gpu = true;
  return device;
}

class TreeReader {
 public:
  // Returns false if the line is no part of a drawing.
  bool read_line(std::string_view text) {
    std::optional<Bus> bus;
    if (starts_with_shape(text, "+-##.#") || starts_with_shape(text, "\\-##.#")) {
      // A user may have cut out the line that ends a list.
      std::string_view after = text.substr(std::min(text.find('['), text.size()));
      const std::optional<Bus> behind =
          starts_with_shape(text.substr(6), "-[") ? take_bus(after, 0) : std::nullopt;
      while (behind && open_lists_.size() > 1 && behind->number > open_lists_.back().last)
        open_lists_.pop_back();
      // Slot 00.0 always starts a list, so a line that continues with it is the rest of a wrapped
      // line.
      if (open_lists_.empty() || text.substr(2).starts_with("00.0"))
        return false;
      bus = open_lists_.back();
      if (text[0] == '\\')
        open_lists_.pop_back();
      text.remove_prefix(2);
    } else if (const size_t at = text.find_first_not_of("-+\\");
               at > 0 && at != text.npos && text[at] == '[') {
      text.remove_prefix(at);
      bus = take_bus(text, 0);
      if (!bus)
        return false;
      open_lists_.clear();
      take_branch(text, *bus);
    } else {
      return false;
    }
    read_chain(text, *bus);
    return true;
  }

  std::vector<PciDevice> devices;

 private:
  void take_branch(std::string_view& text, const Bus& bus) {
    const std::string_view branch = text.substr(0, text.find_first_not_of("-+"));
    if (contains(branch, "+"))
      open_lists_.push_back(bus);
    text.remove_prefix(branch.size());
  }

  void read_chain(std::string_view text, Bus bus) {
    for (size_t depth = 0; depth < PciTree::kMaxDepth && starts_with_shape(text, "##.#"); ++depth) {
      const PciAddress address{bus.domain, bus.number, hex_of(text.substr(0, 2)),
                               hex_of(text.substr(3, 1))};
      text.remove_prefix(std::min(text.find_first_not_of('-', 4), text.size()));
      const std::optional<Bus> behind = take_bus(text, bus.domain);
      if (!behind) {
        devices.push_back(decode_leaf(address, trim(text)));
        return;
      }
      if (behind->number > bus.number)
        devices.push_back({.address = address, .is_gpu = false, .secondary_bus = behind->number});
      bus = *behind;
      take_branch(text, bus);
    }
  }

  std::vector<Bus> open_lists_;
};

}  // namespace

std::vector<PciDevice> read_lspci_tree(PastedLines& lines) {
  TreeReader reader;
  for (PastedLine& line : lines) {
    if (!line.understood && reader.devices.size() <= PciTree::kMaxDevices)
      line.understood = reader.read_line(line.text);
  }
  return std::move(reader.devices);
}

}  // namespace kfdctl
