// SPDX-License-Identifier: MIT
#include "tools/kfdctl/gpu/chips.h"

#include <kfdkit/gpu_chips.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <unordered_map>

namespace kfdctl {
namespace {

// The code names with which a chip's entries begin in pci.ids, in the versions since 2015,
// separated by commas. Any text may follow a code name that ends in '*'; for the others see
// ends_code_name().
struct CodeNames {
  std::string_view chip;
  std::string_view list;
};
constexpr CodeNames kCodeNames[] = {
    {"Mach or Rage",
     "Mach64*, Rage*, 3D Rage*, M1 [Rage*, All-In-Wonder 128, 68800AX, 215CT, 210888, 264LT, "
     "264VT*"},
    {"R100 to R500",
     "ES1000, R100, RV100, RV200, R200, RV250, RV280, R300, R350, R360, RV350, RV360, RV370, "
     "RV380, R420, R423, R430, R480, R481, RV410, RV420, R520, R580, RV505, RV515, RV516, RV530, "
     "RV535, RV550, RV560, RV570"},
    {"RS100 to RS740",
     "RS100, RS200, RS250, RS300, RS350, RS400, RC410, RS480, RS482, RS600, RS690, RS740"},
    {"Xenos", "Xenos*, Crayola 6"},
    {"TeraScale",
     "R600, R680, RV610, RV620, RV630, RV635, RV670, R700, RV710, RV711, RV730, RV740, RV770, "
     "RV790, Cedar, Park, Robson, Redwood, Madison, Pinewood, Juniper, Broadway, Granville, "
     "Cypress, Lexington, Hemlock, Caicos, Seymour, Turks, Whistler, Thames, Onega, Barts, "
     "Blackcomb, Cayman, Antilles"},
    {"Integrated TeraScale",
     "RS780, RS880, Wrestler, Sumo, SuperSumo, BeaverCreek, Trinity, Trinity 2, Richland"},

    {"Tahiti", "Tahiti, Malta, New Zealand"},
    {"Pitcairn", "Pitcairn, Curacao, Wimbledon, Neptune"},
    {"Cape Verde", "Cape Verde, Venus, Heathrow, Chelsea"},
    {"Oland", "Oland, Mars, Opal"},
    {"Hainan", "Sun, Jet"},
    {"Kaveri", "Kaveri"},
    {"Hawaii", "Hawaii, Vesuvius"},
    {"Kabini", "Kabini, Temash"},
    {"Mullins", "Mullins"},
    {"Bonaire", "Bonaire, Saturn, Tobago"},

    {"Carrizo", "Carrizo, Wani"},
    {"Topaz", "Topaz, Meso"},
    {"Tonga", "Tonga, Amethyst"},
    {"Fiji", "Fiji"},
    {"Polaris 10", "Ellesmere, Polaris 10, Polaris 20"},
    {"Polaris 11", "Baffin, Polaris 11"},
    {"Polaris 12", "Lexa, Polaris 12"},
    {"Vega M", "Polaris 22, Vega [Radeon RX Vega M]"},
    {"Stoney", "Stoney"},
    {"Vega 10", "Vega 10, Vega [Radeon RX Vega]"},
    {"Raven",
     "Raven Ridge, Raven Bridge, Picasso, Radeon Vega 8 Mobile, Vega [Radeon Vega 8 Mobile]"},
    {"Vega 12", "Vega 12"},
    {"Vega 20", "Vega 20"},
    {"Arcturus", "Arcturus"},
    {"Aldebaran", "Aldebaran"},
    {"Renoir", "Renoir, Lucienne, Cezanne, Barcelo"},
    // pci.ids gives three chips one code name, so the product has to tell them apart.
    {"Instinct MI300A", "Aqua Vanjaram [Instinct MI300A]"},
    {"Instinct MI300 series",
     "Aqua Vanjaram [Instinct MI300X*, Aqua Vanjaram [Instinct MI308, "
     "Aqua Vanjaram [Instinct MI325"},
    {"Instinct MI350 series", "Aqua Vanjaram [Instinct MI350, Aqua Vanjaram [Instinct MI355"},

    {"Navi 10", "Navi 10, TDC-150"},
    {"Navi 12", "Navi 12"},
    {"Navi 14", "Navi 14"},
    {"Cyan Skillfish", "Cyan Skillfish, Oberon"},
    {"Navi 21", "Navi 21"},
    {"Navi 22", "Navi 22"},
    {"Navi 23", "Navi 23"},
    {"Van Gogh", "Van Gogh, Sephiroth"},
    {"Navi 24", "Navi 24"},
    {"Rembrandt", "Rembrandt"},
    {"Raphael or Granite Ridge", "Raphael, Granite Ridge"},
    {"Mendocino", "Mendocino"},
    {"Navi 31", "Navi 31"},
    {"Navi 32", "Navi 32, 7460 Navi 32"},
    {"Navi 33", "Navi 33"},
    {"Phoenix or Hawk Point",
     "Phoenix, Phoenix 1, Phoenix 2, Phoenix 3, Phoenix 4, Hawk Point 1, Hawk Point 2"},
    {"Strix Point", "Strix"},
    {"Strix Halo", "Strix Halo"},
    {"Krackan Point", "Krackan"},
    {"Krackan Point 2", "Krackan 2"},
    {"Navi 44", "Navi 44"},
    {"Navi 48", "Navi 48"},

    {"Amur", "Amur"},
    {"Anubis", "Anubis"},
    {"Arden", "Arden"},
    {"Ariel", "Ariel"},
    {"Arlene", "Arlene"},
    {"Bishop", "Bishop"},
    {"Fenghuang", "Fenghuang, Vega [Radeon Vega 28 Mobile], Vega 11 [Radeon Vega 28 Mobile]"},
    {"Garfield", "Garfield"},
    {"Gladius", "Gladius"},
    {"Jupiter", "Jupiter"},
    {"Kryptos", "Kryptos"},
    {"Liverpool", "Liverpool, Liverpool Graphics"},
    {"Nolan", "Nolan"},
    {"Pooky", "Pooky"},
    {"Starsha", "Starship, Starshp, Starsha 2"},
};

// Returns the text in lower case and without white space, which is how names are compared.
std::string squeeze_name(std::string_view text) {
  std::string squeezed;
  for (const unsigned char c : text) {
    if (!std::isspace(c))
      squeezed += static_cast<char>(std::tolower(c));
  }
  return squeezed;
}

// Whether `code_name` is a whole word when `rest` follows it. Spaces have been removed, so "Tahiti
// XT" has to match Tahiti, while "Navi 100" must not match Navi 10, nor "Sunrise" Sun.
bool ends_code_name(std::string_view code_name, std::string_view rest) {
  static constexpr std::string_view kVariants[] = {"ce",  "gl",  "le",  "lp",
                                                   "pro", "prx", "ult", "xt"};
  const unsigned char last = code_name.back();
  const unsigned char next = rest.empty() ? '\0' : rest.front();
  if (!std::isalnum(last) || !std::isalnum(next))
    return true;
  if (std::isdigit(last))
    return !std::isdigit(next);
  return std::ranges::any_of(kVariants, [&](auto variant) { return rest.starts_with(variant); });
}

// For an id that its pci.ids lacks, lspci prints "Device" and the id.
std::optional<uint16_t> id_of_unnamed_device(std::string_view squeezed) {
  constexpr std::string_view kPrefix = "device";
  if (!squeezed.starts_with(kPrefix))
    return std::nullopt;
  const std::string_view digits = squeezed.substr(kPrefix.size(), 4);
  uint16_t id = 0;
  const char* const end = std::from_chars(digits.data(), digits.data() + digits.size(), id, 16).ptr;
  return end - digits.data() == 4 ? std::optional(id) : std::nullopt;
}

Chip::Support to_support(kfdkit_chip_support support) {
  using enum Chip::Support;
  switch (support) {
    case KFDKIT_TAKEN:
      return kTaken;
    case KFDKIT_EXPERIMENTAL:
      return kExperimental;
    case KFDKIT_NEVER:
      return kNever;
    case KFDKIT_UNKNOWN:
      break;
  }
  return kUnknown;
}

class ChipIndex {
 public:
  static const ChipIndex& get() {
    static const ChipIndex index;
    return index;
  }

  const Chip* by_id(uint16_t device_id) const {
    const auto found = ids_.find(device_id);
    return found == ids_.end() ? nullptr : found->second;
  }

  // Finds the chip with the longest code name that is a prefix of the squeezed `name`.
  const Chip* by_name(std::string_view name) const {
    for (size_t size = std::min(name.size(), longest_code_name_); size > 0; --size) {
      const auto found = code_names_.find(name.substr(0, size));
      if (found != code_names_.end() &&
          (found->second.open_ended || ends_code_name(found->first, name.substr(size))))
        return found->second.chip;
    }
    return nullptr;
  }

 private:
  struct CodeName {
    const Chip* chip;
    bool open_ended;
  };

  ChipIndex() {
    for (const kfdkit_chip& row : kfdkit_chips) {
      const Chip* chip = add_chip(row.name, row.gfx_target_version, row.support, row.flags);
      for (const uint16_t id : row.device_ids) {
        if (id)
          ids_.emplace(id, chip);
      }
    }
    for (const kfdkit_old_family& family : kfdkit_old_families) {
      const Chip* chip = add_chip(family.name, 0, KFDKIT_NEVER, family.flags);
      for (const uint16_t* id = family.device_ids; *id; ++id)
        ids_.emplace(*id, chip);
    }
    for (const auto& [chip, list] : kCodeNames)
      add_code_names(chips_.at(chip), list);
  }

  const Chip* add_chip(std::string_view name, unsigned target, kfdkit_chip_support support,
                       uint32_t flags) {
    return &(chips_[name] = {.name = name,
                             .gfx = {target},
                             .integrated = (flags & KFDKIT_APU) != 0,
                             .support = to_support(support),
                             .takes_virtual_functions = (flags & KFDKIT_VFS) != 0});
  }

  void add_code_names(const Chip& chip, std::string_view list) {
    for (size_t start = 0; start < list.size();) {
      const size_t end = std::min(list.find(',', start), list.size());
      std::string code_name = squeeze_name(list.substr(start, end - start));
      const bool open_ended = code_name.ends_with('*');
      if (open_ended)
        code_name.pop_back();
      longest_code_name_ = std::max(longest_code_name_, code_name.size());
      code_names_.emplace(std::move(code_name), CodeName{&chip, open_ended});
      start = end + 1;
    }
  }

  std::map<std::string_view, Chip> chips_;
  std::unordered_map<uint16_t, const Chip*> ids_;
  std::map<std::string, CodeName, std::less<>> code_names_;
  size_t longest_code_name_ = 0;
};

}  // namespace

const Chip* find_chip(uint16_t device_id) { return ChipIndex::get().by_id(device_id); }

const Chip* find_chip_by_name(std::string_view name) {
  const std::string squeezed = squeeze_name(name);
  const std::optional<uint16_t> id = id_of_unnamed_device(squeezed);
  return id ? find_chip(*id) : ChipIndex::get().by_name(squeezed);
}

bool is_virtual_function(uint16_t device_id) {
  return std::ranges::count(kfdkit_virtual_function_ids, device_id) > 0;
}

bool names_virtual_function(std::string_view name) {
  const std::string squeezed = squeeze_name(name);
  if (const std::optional<uint16_t> id = id_of_unnamed_device(squeezed))
    return is_virtual_function(*id);
  // The name ends with the product's bracket, or else where lspci adds the revision.
  const std::string_view own = std::string_view(squeezed).substr(0, squeezed.find_first_of("]("));
  // The whole V710 differs from its virtual function only by a "GL-XL" after the code name.
  return own.find("mxgpu") != std::string_view::npos || own.ends_with("vf") ||
         own.ends_with("s7150v") || own == "navi32[amdradeonprov710";
}

}  // namespace kfdctl
