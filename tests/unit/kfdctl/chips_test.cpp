// SPDX-License-Identifier: MIT
// Compares the table of chips with this machine's pci.ids and amdgpu.ids, which come with libpci
// and libdrm. The variables PCI_IDS and AMDGPU_IDS name other versions of the two files.
#include "tools/kfdctl/gpu/chips.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <kfdkit/gpu_chips.h>

#include <regex>
#include <set>
#include <sstream>

#include "tools/kfdctl/base/files.h"

namespace kfdctl {
namespace {

using enum Chip::Support;

struct Entry {
  uint16_t id;
  std::string name;
};

std::ostream& operator<<(std::ostream& out, const Entry& entry) {
  return out << fmt::format("{:04x} {}", entry.id, entry.name);
}

std::istringstream open_list(const char* variable, const fs::path& usual) {
  const char* const chosen = getenv(variable);
  return std::istringstream(read_file(chosen ? chosen : usual));
}

Entry make_entry(const std::smatch& match) {
  return {static_cast<uint16_t>(std::stoul(match[1], nullptr, 16)), match[2]};
}

// The devices of vendor 1002 in pci.ids: its GPUs, or all the others. The list has no classes, so
// the names have to tell.
std::vector<Entry> pci_ids(bool gpus) {
  const std::regex device("\t([0-9a-f]{4})  (.*)");
  const std::regex no_gpu(
      "Audio|HDMI|USB|Controller|SMBus|[Bb]ridge|Express Port|Port of|IOMMU|Cryptographic|Dummy|"
      "Theater|TV Wonder|Xilleon|^IXP|^SB[0-9x]");
  const fs::path debian = "/usr/share/misc/pci.ids";
  std::istringstream list =
      open_list("PCI_IDS", fs::exists(debian) ? debian : "/usr/share/hwdata/pci.ids");
  std::vector<Entry> entries;
  bool is_amd = false;
  for (std::string line; std::getline(list, line);) {
    std::smatch match;
    if (!line.empty() && line[0] != '\t' && line[0] != '#')
      is_amd = line.starts_with("1002 ");
    else if (is_amd && std::regex_match(line, match, device) &&
             std::regex_search(match.str(2), no_gpu) != gpus)
      entries.push_back(make_entry(match));
  }
  EXPECT_GT(entries.size(), gpus ? 600 : 100) << "pci.ids was not understood";
  return entries;
}

// amdgpu.ids has only GPUs, with a line for each revision.
std::vector<Entry> amdgpu_ids() {
  const std::regex device(R"(([0-9A-Fa-f]{4}),\s*\w+,\s*(.*))");
  std::istringstream list = open_list("AMDGPU_IDS", "/usr/share/libdrm/amdgpu.ids");
  std::vector<Entry> entries;
  for (std::string line; std::getline(list, line);) {
    if (std::smatch match; std::regex_match(line, match, device))
      entries.push_back(make_entry(match));
  }
  EXPECT_GT(entries.size(), 100) << "amdgpu.ids was not understood";
  return entries;
}

// A name as it stands, as lspci prints it, and as it may come out of a mail.
std::vector<std::string> spellings(const std::string& name) {
  const std::string printed = name + " (rev c1) (prog-if 00 [VGA controller])";
  std::string squeezed;
  std::string wrapped;
  for (const unsigned char c : printed) {
    if (c != ' ')
      squeezed += static_cast<char>(std::toupper(c));
    wrapped += {static_cast<char>(c), '\n'};
  }
  return {name, printed, squeezed, wrapped};
}

std::string_view name_of(const Chip* chip) { return chip ? chip->name : "nothing"; }

TEST(ChipLists, EveryGpuOfPciIdsIsKnown) {
  for (const Entry& entry : pci_ids(true))
    EXPECT_TRUE(find_chip(entry.id)) << entry;
}

TEST(ChipLists, EveryGpuOfAmdgpuIdsIsKnown) {
  for (const Entry& entry : amdgpu_ids())
    EXPECT_TRUE(find_chip(entry.id)) << entry;
}

TEST(ChipLists, OtherDevicesAreNotInTheTable) {
  for (const Entry& entry : pci_ids(false))
    EXPECT_EQ(name_of(find_chip(entry.id)), "nothing") << entry;
}

TEST(ChipLists, NameAndIdGiveTheSameChip) {
  // Lists up to 2020 have this name, which says nothing of the chip.
  const std::set<std::string> ambiguous = {"Vega"};
  for (const Entry& entry : pci_ids(true)) {
    const Chip* const expected = ambiguous.contains(entry.name) ? nullptr : find_chip(entry.id);
    for (const std::string& name : spellings(entry.name))
      EXPECT_EQ(name_of(find_chip_by_name(name)), name_of(expected)) << entry;
  }
}

TEST(ChipLists, NamesAndIdsAgreeOnVirtualFunctions) {
  for (const Entry& entry : pci_ids(true)) {
    // pci.ids gives this virtual function the name of the whole card, 74a9.
    const bool expected =
        is_virtual_function(entry.id) && entry.name != "Aqua Vanjaram [Instinct MI300X HF]";
    for (const std::string& name : spellings(entry.name))
      EXPECT_EQ(names_virtual_function(name), expected) << entry;
  }
  // amdgpu.ids marks only some virtual functions as such.
  for (const Entry& entry : amdgpu_ids()) {
    if (entry.name.ends_with(" VF") || entry.name.ends_with(" MxGPU")) {
      EXPECT_TRUE(is_virtual_function(entry.id)) << entry;
    }
  }
}

TEST(Chips, NoIdOrNameIsInTheTableTwice) {
  std::set<uint16_t> ids;
  std::set<std::string_view> names;
  for (const kfdkit_chip& chip : kfdkit_chips) {
    EXPECT_TRUE(names.insert(chip.name).second) << chip.name;
    for (const uint16_t id : chip.device_ids)
      EXPECT_TRUE(id == 0 || ids.insert(id).second) << Entry{id, chip.name};
  }
  for (const kfdkit_old_family& family : kfdkit_old_families) {
    EXPECT_TRUE(names.insert(family.name).second) << family.name;
    for (const uint16_t* id = family.device_ids; *id; ++id)
      EXPECT_TRUE(ids.insert(*id).second) << Entry{*id, family.name};
  }
  for (const uint16_t id : kfdkit_virtual_function_ids)
    EXPECT_TRUE(ids.contains(id)) << Entry{id, "virtual function"};
  for (unsigned id = 0; id <= UINT16_MAX; ++id)
    EXPECT_EQ(find_chip(id) != nullptr, ids.contains(id)) << id;
}

// The expected values are those of Linux's kgd2kfd_probe(), and LLVM's for the other targets.
TEST(Chips, SupportIsThatOfLinux) {
  struct Case {
    uint16_t id;
    unsigned target;
    Chip::Support support;
    bool integrated;
    bool takes_virtual_functions;
  };
  constexpr Case kCases[] = {
      {0x515e, 0, kNever, false, false},             // ES1000
      {0x9802, 0, kNever, true, false},              // Wrestler
      {0x6798, 60000, kNever, false, false},         // Tahiti
      {0x130f, 70000, kTaken, true, false},          // Kaveri
      {0x67b0, 70001, kExperimental, false, false},  // Hawaii
      {0x665c, 70004, kNever, false, false},         // Bonaire
      {0x9874, 80001, kTaken, true, false},          // Carrizo
      {0x6900, 80002, kNever, false, false},         // Topaz
      {0x692f, 80002, kTaken, false, false},         // Tonga
      {0x67df, 80003, kTaken, false, true},          // Polaris 10
      {0x67ef, 80003, kTaken, false, false},         // Polaris 11
      {0x98e4, 80100, kNever, true, false},          // Stoney
      {0x66a1, 90006, kTaken, false, false},         // Vega 20
      {0x75b0, 90500, kTaken, false, true},          // MI350X
      {0x7461, 110001, kTaken, false, true},         // Navi 32
      {0x1902, 110503, kTaken, true, true},          // Krackan 2
      {0x9920, 0, kUnknown, true, false},            // PlayStation 4
  };
  for (const Case& expected : kCases) {
    const Chip* const chip = find_chip(expected.id);
    ASSERT_TRUE(chip) << expected.id;
    SCOPED_TRACE(chip->name);
    EXPECT_EQ(chip->gfx.version, expected.target);
    EXPECT_EQ(chip->support, expected.support);
    EXPECT_EQ(chip->integrated, expected.integrated);
    EXPECT_EQ(chip->takes_virtual_functions, expected.takes_virtual_functions);
  }
}

// These names are from versions of pci.ids that the machine is unlikely to have.
TEST(Chips, NamesOfOlderAndNewerListsAreKnown) {
  const Entry entries[] = {
      {0x687f, "Vega [Radeon RX Vega]"},
      {0x694c, "Vega [Radeon RX Vega M]"},
      {0x15dd, "Vega [Radeon Vega 8 Mobile]"},
      {0x15dd, "Raven Bridge [Radeon Vega Series / Radeon Vega Mobile Series]"},
      {0x9874, "Carrizo"},
      {0x1900, "Phoenix3"},
      {0x7448, "Navi31 [Radeon Pro W7900]"},
      {0x150e, "Strix [Radeon 880M / 890M]"},
      {0x1586, "Strix Halo [Radeon Graphics / Radeon 8050S Graphics / Radeon 8060S Graphics]"},
      {0x1114, "Krackan [Radeon 840M / 860M Graphics]"},
      {0x1902, "Krackan2 [Radeon 820M / 840M Graphics]"},
      {0x7460, "Navi 32 GL-XL [AMD Radeon PRO V710]"},
      {0x7461, "Navi 32 [AMD Radeon PRO V710]"},
      {0x74a0, "Aqua Vanjaram [Instinct MI300A]"},
      {0x74b5, "Aqua Vanjaram [Instinct MI300X VF]"},
      {0x75a3, "Aqua Vanjaram [Instinct MI355X]"},
      {0x744c, "Device 744c"},
      {0x75b0, "Device 75b0"},
  };
  for (const Entry& entry : entries) {
    ASSERT_TRUE(find_chip(entry.id)) << entry;
    for (const std::string& name : spellings(entry.name)) {
      EXPECT_EQ(name_of(find_chip_by_name(name)), find_chip(entry.id)->name) << entry;
      EXPECT_EQ(names_virtual_function(name), is_virtual_function(entry.id)) << entry;
    }
  }
}

TEST(Chips, UnknownNamesAreNotGuessed) {
  for (const char* unknown :
       {"", "Vega", "Navi 1", "Navi 100", "Navi 51 [Radeon RX 7900 XT]", "Krackan3", "Strix Nova",
        "Sunrise", "R1000", "Aqua Vanjaram", "Aqua Vanjaram [Instinct MI450X]", "Device",
        "Device 744", "Device ffff", "\xff\xfe"}) {
    for (const std::string& name : spellings(unknown)) {
      EXPECT_EQ(name_of(find_chip_by_name(name)), "nothing") << name;
      EXPECT_FALSE(names_virtual_function(name)) << name;
    }
  }
}

TEST(Gfx, ParsesOnlyTheNamesOfTargets) {
  EXPECT_EQ(Gfx::parse("gfx600"), Gfx{60000});
  EXPECT_EQ(Gfx::parse("gfx90a"), Gfx{90010});
  EXPECT_EQ(Gfx::parse("gfx942"), Gfx{90402});
  EXPECT_EQ(Gfx::parse("gfx1030"), Gfx{100300});
  for (const char* name : {"", "gfx", "gfx90", "gfx000", "gfx0900", "gfx90g", "gfxa00", "gfx-900",
                           "gfx9-1", "abc900", "gfx10300", "gfx90a:xnack-", "gfx9-generic"})
    EXPECT_FALSE(Gfx::parse(name)) << name;
}

TEST(Gfx, EverySupportedChipHasAKnownTarget) {
  for (const kfdkit_chip& chip : kfdkit_chips)
    EXPECT_EQ(!find_target({chip.gfx_target_version}), chip.support == KFDKIT_UNKNOWN) << chip.name;
}

TEST(Gfx, AnUnknownTargetRunsNoGenericCode) {
  EXPECT_TRUE(processor_fits("gfx11-generic", *Gfx::parse("gfx1151")));
  EXPECT_FALSE(processor_fits("gfx11-generic", *Gfx::parse("gfx11ff")));
  EXPECT_TRUE(processor_fits("gfx11ff", *Gfx::parse("gfx11ff")));
}

// The expected values follow from Linux's amdgpu_gmc_noretry_set() and kfd_process_xnack_mode().
TEST(Gfx, XnackIsThatOfLinux) {
  const std::map<kfdkit_xnack, std::vector<std::string_view>> targets = {
      {KFDKIT_XNACK_BY_DEFAULT, {"gfx902", "gfx904", "gfx90c"}},
      {KFDKIT_XNACK_ON_REQUEST, {"gfx90a", "gfx942", "gfx950"}},
      {KFDKIT_XNACK_PER_BOOT, {"gfx900", "gfx906", "gfx908", "gfx1250"}},
      {KFDKIT_XNACK_NEVER, {"gfx600", "gfx803", "gfx1010", "gfx1030", "gfx1151", "gfx1201"}},
  };
  for (const auto& [answer, names] : targets) {
    for (const std::string_view name : names)
      EXPECT_EQ(find_target(*Gfx::parse(name))->xnack, answer) << name;
  }
}

}  // namespace
}  // namespace kfdctl
