// SPDX-License-Identifier: MIT
#include "engine/packets/kernel_name.h"

#include <elf.h>
#include <kfdkit/gpu_targets.h>

#include <cctype>

namespace kfdkit::engine {
namespace {

// The client controls the ELF image, so every loop over it has a bound.
constexpr uint64_t kLargestImage = 64 << 20;
constexpr uint32_t kMostSymbols = 1 << 20;
constexpr size_t kMostDynamicEntries = 64;
constexpr size_t kLongestName = 512;

// As offsets from the start of the image.
struct SymbolTable {
  uint64_t symbols = 0;
  uint64_t strings = 0;
  uint64_t hash = 0;
};

// The search stays within executable memory. Reading other memory could migrate shared pages.
uint64_t find_image(AddressSpace& memory, uint64_t inside) {
  for (uint64_t page = inside - inside % KFDKIT_GPU_PAGE_BYTES; inside - page < kLargestImage;
       page -= KFDKIT_GPU_PAGE_BYTES) {
    memory.require_executable(page, sizeof(Elf64_Ehdr));
    const auto header = memory.read<Elf64_Ehdr>(page);
    if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU)
      return page;
  }
  return 0;
}

SymbolTable find_symbol_table(AddressSpace& memory, uint64_t image) {
  SymbolTable table;
  const auto header = memory.read<Elf64_Ehdr>(image);
  for (size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment =
        memory.read<Elf64_Phdr>(image + header.e_phoff + index * sizeof(Elf64_Phdr));
    if (segment.p_type != PT_DYNAMIC)
      continue;
    const size_t entries = std::min(segment.p_memsz / sizeof(Elf64_Dyn), kMostDynamicEntries);
    for (size_t at = 0; at < entries; ++at) {
      const auto entry = memory.read<Elf64_Dyn>(image + segment.p_vaddr + at * sizeof(Elf64_Dyn));
      if (entry.d_tag == DT_SYMTAB)
        table.symbols = entry.d_un.d_ptr;
      else if (entry.d_tag == DT_STRTAB)
        table.strings = entry.d_un.d_ptr;
      else if (entry.d_tag == DT_HASH)
        table.hash = entry.d_un.d_ptr;
    }
    break;
  }
  return table;
}

// Stops at anything that could disturb a terminal or a log.
std::string read_name(AddressSpace& memory, uint64_t address) {
  std::string name;
  while (name.size() < kLongestName) {
    const auto letter = memory.read<uint8_t>(address + name.size());
    if (std::isgraph(letter) == 0)
      break;
    name += static_cast<char>(letter);
  }
  constexpr std::string_view kDescriptorSuffix = ".kd";
  if (name.ends_with(kDescriptorSuffix))
    name.resize(name.size() - kDescriptorSuffix.size());
  return name;
}

}  // namespace

std::string find_kernel_name(AddressSpace& memory, uint64_t descriptor) try {
  const uint64_t image = find_image(memory, descriptor);
  const SymbolTable table = image != 0 ? find_symbol_table(memory, image) : SymbolTable();
  if (table.hash == 0)
    return {};

  // A hash table's second word is the number of symbols.
  const auto count = memory.read<uint32_t>(image + table.hash + sizeof(uint32_t));
  for (size_t index = 0; index < std::min(count, kMostSymbols); ++index) {
    const auto symbol = memory.read<Elf64_Sym>(image + table.symbols + index * sizeof(Elf64_Sym));
    if (image + symbol.st_value == descriptor)
      return read_name(memory, image + table.strings + symbol.st_name);
  }
  return {};
} catch (const MemoryFault&) {
  return {};
}

}  // namespace kfdkit::engine
