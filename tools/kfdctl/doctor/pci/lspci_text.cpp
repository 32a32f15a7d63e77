// SPDX-License-Identifier: MIT
// A device's text is a title and, with -v or -k, details. These titles mean the same:
//
//   VGA compatible controller: Advanced Micro Devices, Inc. [AMD/ATI] Ellesmere [Radeon RX 580]
//   VGA compatible controller: Advanced Micro Devices, Inc. [AMD/ATI] Device 67df    (old pci.ids)
//   VGA compatible controller [0300]: Advanced Micro Devices, ... [1002:67df]        (-nn)
//   0300: 1002:67df                                                                  (-n)
//   "VGA compatible controller [0300]" "Advanced Micro ... [1002]" "... [67df]"      (-mm -nn)
//
// All but the name and the driver are looked for in the squeezed text, so wrapping does not matter.
#include "tools/kfdctl/doctor/pci/lspci_text.h"

#include <algorithm>
#include <span>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/base/lspci_lines.h"
#include "tools/kfdctl/doctor/base/paste.h"

namespace kfdctl {
namespace {

using Role = Express::Role;

constexpr size_t kLongestTitle = 400;

// The text before the first of some markers.
std::string_view before_any(std::string_view text, std::span<const std::string_view> markers) {
  for (const std::string_view marker : markers)
    text = text.substr(0, text.find(marker));
  return text;
}

std::string_view title_of(std::string_view text) {
  static constexpr std::string_view kEnds[] = {
      "(rev",   "(prog-if", "Subsystem:", "DeviceName:", "Physical", "Control:",
      "Flags:", "Bus:p",    "Kernel",     "!!!",         "SVendor:", "Capabilities:",
      "\"-r",   "\"-p",     "Rev:",       "ProgIf:"};
  return before_any(text.substr(0, kLongestTitle), kEnds);
}

uint16_t hex_at(std::string_view text, size_t at, size_t digits = 4) {
  return *parse_number(text.substr(at, digits), 16);
}

std::optional<bool> read_class(std::string_view title) {
  for (const std::string_view prefix : {"Class:", "\"", "Class"}) {
    if (title.starts_with(prefix))
      title.remove_prefix(prefix.size());
  }
  if (starts_with_shape(title, "ffff"))
    return std::nullopt;
  if (starts_with_shape(title, "####:") || starts_with_shape(title, "####\""))
    return is_gpu_class(hex_at(title, 0, 2));
  for (const std::string_view name :
       {"VGAcompatiblecontroller", "XGAcompatiblecontroller", "3Dcontroller", "Displaycontroller",
        "Processingaccelerators"}) {
    if (title.starts_with(name))
      return true;
  }
  // Any other class, if the title starts with one: "Audio device:" or "Audio device [0403]:".
  const std::string_view label = title.substr(0, title.find_first_of(":\"[,"));
  const std::string_view rest = title.substr(label.size());
  if (!starts_with_class(title) || label.starts_with("Device") || label.starts_with("Unassigned"))
    return std::nullopt;
  return starts_with_shape(rest, "[####]") && is_gpu_class(hex_at(rest, 1, 2));
}

void read_ids(std::string_view title, PciDevice& device) {
  struct Form {
    std::string_view shape;
    size_t vendor_at;
    size_t device_at;
  };
  static constexpr Form kForms[] = {{"[####:####]", 1, 6},
                                    {"####:####:####", 5, 10},
                                    {"Device####:####", 6, 11},
                                    {"\"####\"\"####\"\"####\"", 7, 13}};
  for (const Form& form : kForms) {
    if (const size_t at = find_shape(title, form.shape); at != title.npos) {
      device.vendor_id = hex_at(title, at + form.vendor_at);
      device.device_id = hex_at(title, at + form.device_at);
      if (device.vendor_id == UINT16_MAX)  // lspci has only read the ones of a silent device
        device.vendor_id = device.device_id = std::nullopt;
      return;
    }
  }
}

// What follows the name of AMD's graphics division, in any of the spellings that pci.ids has had.
std::optional<std::string_view> after_amd(std::string_view title) {
  for (const std::string_view vendor : {"[AMD/ATI]", "neeATI", "ATITechnologiesInc"}) {
    if (auto name = text_after(title, vendor)) {
      for (const std::string_view filler : {"[1002]", "\"\"", "Device:"}) {
        if (name->starts_with(filler))
          name->remove_prefix(filler.size());
      }
      return name;
    }
  }
  return std::nullopt;
}

// Maps `part`, a substring of `squeezed`, back to the same characters in the original text
// `spaced`.
std::string_view unsqueeze(std::string_view spaced, std::string_view squeezed,
                           std::string_view part) {
  const auto skip = [spaced](size_t at, size_t characters) {
    while (characters > 0)
      characters -= spaced[at++] != ' ';
    return at;
  };
  const size_t start = skip(0, part.data() - squeezed.data());
  return trim(spaced.substr(start, skip(start, part.size()) - start));
}

// lspci has read the ids as all ones.
bool has_no_vendor(std::string_view title) {
  return contains(title, "IllegalVendorID") || contains(title, "ffff:ffff");
}

void read_title(std::string_view spaced, std::string_view title, PciDevice& device) {
  device.is_gpu = read_class(title);
  read_ids(title, device);
  std::optional<std::string_view> name = after_amd(title);
  if (name) {
    device.vendor_id = device.vendor_id.value_or(kAmdGraphicsVendor);
    if (const size_t at = find_shape(*name, "[####]");
        at != name->npos && contains(title, "[1002]"))
      device.device_id = hex_at(*name, at + 1);
    if (starts_with_shape(*name, "Device####"))
      device.device_id = hex_at(*name, 6);
  } else if (contains(title, "MicrosoftCorporation") && !device.vendor_id) {
    name = text_after(title, "MicrosoftCorporation");
    device.vendor_id = kMicrosoftVendor;
    if (starts_with_shape(*name, "Device####"))
      device.device_id = hex_at(*name, 6);
  } else if (!device.vendor_id && contains(title, ":RedHat,Inc.QEMU")) {
    device.vendor_id = kQemuVendor;
  }
  // Some virtual devices really have that class.
  if (title.starts_with("Unassignedclass") && !name && !has_no_vendor(title))
    device.is_gpu = device.vendor_id == kAmdGraphicsVendor ? std::nullopt : std::optional(false);
  if (name && !name->starts_with("Device")) {
    device.name =
        unsqueeze(spaced, title,
                  name->substr(0, std::min(find_shape(*name, "[####:####]"), name->find('"'))));
  }
}

// lspci writes a bit as its name and a sign, as in "AtomicOpsCap: Routing- 32bit+ 64bit+".
// Takes one off the front of `flags`, if it is that of `name`.
std::optional<bool> take_flag(std::string_view& flags, std::string_view name) {
  const std::string_view sign = flags.substr(std::min(name.size(), flags.size()), 1);
  if (!flags.starts_with(name) || (sign != "+" && sign != "-"))
    return std::nullopt;
  flags.remove_prefix(name.size() + 1);
  return sign == "+";
}

std::optional<Role> read_role(std::string_view text) {
  static constexpr std::pair<std::string_view, Role> kRoles[] = {
      {"Endpoint", Role::kEndpoint},
      {"LegacyEndpoint", Role::kEndpoint},
      {"RootComplexIntegrated", Role::kIntegrated},
      {"RootPort", Role::kRoot},
      {"UpstreamPort", Role::kUpstream},
      {"DownstreamPort", Role::kDownstream},
      {"PCI-ExpresstoPCI", Role::kOther},
      {"PCI/PCI-Xto", Role::kOther},
      {"RootComplexEvent", Role::kOther}};
  for (const auto& [name, role] : kRoles) {
    if (text.starts_with(name))
      return role;
  }
  return std::nullopt;
}

// Whether the device is conventional PCI. No line says so: it shows only as a complete list of
// capabilities that lacks PCI Express.
bool is_conventional(std::string_view details, bool whole) {
  static constexpr std::string_view kDoubts[] = {"Express", "DevCap", "Lnk",    "AtomicOps",
                                                 "...",     "snip",   "\u2026", "<chain"};
  // A Radeon lists this capability before that of PCI Express, and MSI after it.
  if (contains(details, "[48]VendorSpecific") && !contains(details, "]MSI:"))
    return false;
  return contains(details, "Status:Cap-") ||
         (whole && contains(details, "Status:Cap+") && contains(details, "Capabilities:[") &&
          before_any(details, kDoubts) == details);
}

std::optional<Express> read_express(std::string_view details, bool whole, bool is_gpu) {
  // grep has dropped the titles of the devices that the later lines belong to.
  if (details.find("AtomicOpsCtl:") != details.rfind("AtomicOpsCtl:") ||
      details.find("AtomicOpsCap:") != details.rfind("AtomicOpsCap:"))
    return std::nullopt;
  Express express;
  std::string_view can = text_after(details, "AtomicOpsCap:").value_or("");
  express.routes_atomics = take_flag(can, "Routing");
  express.completes_32 = take_flag(can, "32bit");
  express.completes_64 = take_flag(can, "64bit");
  std::string_view on = text_after(details, "AtomicOpsCtl:").value_or("");
  express.requests_atomics = take_flag(on, "ReqEn");
  express.blocks_egress = take_flag(on, "EgressBlck");

  const size_t at = find_shape(details, "[##]Express");
  std::string_view heading = at == details.npos ? "" : *text_after(details.substr(at), "Express");
  const bool version_1 = heading.starts_with("(v1)");
  if (starts_with_shape(heading, "(v#)"))
    take_until(heading, ')');
  if (const std::optional<Role> role = read_role(heading)) {
    express.role = *role;
    return version_1 ? Express::without_atomics(*role) : express;
  }
  // grep has dropped the heading. Endpoints show the first control, switch ports the second, and
  // root ports both.
  if (express.requests_atomics.has_value() || express.blocks_egress.has_value()) {
    const bool is_port = express.blocks_egress.has_value() || express.routes_atomics.has_value();
    express.role = !is_port                               ? Role::kEndpoint
                   : express.requests_atomics.has_value() ? Role::kRoot
                                                          : Role::kSwitchPort;
    return is_port && is_gpu ? std::nullopt : std::optional(express);
  }
  if (is_conventional(details, whole))
    return Express::without_atomics(Role::kConventional);
  return std::nullopt;
}

}  // namespace

PciDevice decode_lspci_text(const PciAddress& address, std::string_view text, bool whole) {
  const std::string squeezed = squeeze(text);
  const std::string_view title = title_of(squeezed);
  PciDevice device{.address = address};
  read_title(text, title, device);

  // A second command register belongs to a device whose title was lost.
  constexpr std::string_view kCommand = "Control:I/O";
  std::string_view details = squeezed;
  if (const size_t first = details.find(kCommand); first != details.npos)
    details = details.substr(0, details.find(kCommand, first + 1));

  // Revision ff alone proves nothing: some Radeon RX 550 and RX 470 really have it.
  if (contains(details, "Unknownheadertype7f") || contains(details, "(revff)(prog-ifff)") ||
      (!device.is_gpu.has_value() && has_no_vendor(title))) {
    device.answers = false;
  } else {
    device.express = read_express(details, whole, device.is_gpu == true);
    constexpr std::string_view kBuses = "primary=##,secondary=##";
    if (const size_t at = find_shape(details, kBuses);
        at != details.npos && device.is_gpu != true) {
      if (const uint16_t bus = hex_at(details, at + kBuses.size() - 2, 2))
        device.secondary_bus = bus;
    }
  }
  if (auto driver = text_after(text, "Kernel driver in use:");
      driver && contains(details, "inuse:"))
    device.driver = take_word(*driver).substr(0, kLongestTitle);
  else if (contains(details, "Kernelmodules:") && !contains(details, "inuse:"))
    device.driver = kNoDriver;
  return device;
}

}  // namespace kfdctl
