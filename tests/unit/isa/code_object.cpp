// SPDX-License-Identifier: MIT
#include "tests/unit/isa/code_object.h"

#include <fcntl.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <stdexcept>

#include "common/unique_fd.h"

namespace kfdkit::isa::test {
namespace {

bool is_function(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

// Assemblers and linkers fill the room between functions with zeros, s_nop or s_code_end.
std::span<const std::byte> without_padding(std::span<const std::byte> code) {
  for (uint32_t last = 0; code.size() >= sizeof last;
       code = code.first(code.size() - sizeof last)) {
    std::memcpy(&last, code.last(sizeof last).data(), sizeof last);
    if (last != 0 && last != 0xbf800000 && last != 0xbf9f0000)
      break;
  }
  return code;
}

}  // namespace

Mapping map_file(const std::filesystem::path& path) {
  const size_t size = std::filesystem::file_size(path);
  const UniqueFd file(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), path.c_str()));
  return size != 0 ? Mapping(size, PROT_READ, MAP_PRIVATE, file.get()) : Mapping();
}

std::span<const std::byte> CodeObject::slice(uint64_t offset, uint64_t size) const {
  if (offset > bytes_.size() || size > bytes_.size() - offset)
    throw std::runtime_error("a code object is cut short");
  return bytes_.subspan(offset, size);
}

template <class T>
std::vector<T> CodeObject::table(uint64_t offset, uint64_t count) const {
  const std::span<const std::byte> bytes = slice(offset, count * sizeof(T));
  std::vector<T> entries(count);
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(entries.data()));
  return entries;
}

Elf64_Ehdr CodeObject::header() const { return table<Elf64_Ehdr>(0, 1).front(); }

std::vector<Elf64_Shdr> CodeObject::sections() const {
  return table<Elf64_Shdr>(header().e_shoff, header().e_shnum);
}

std::vector<CodeObject> CodeObject::find_all(std::span<const std::byte> bytes) {
  std::vector<CodeObject> objects;
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  for (size_t at = text.find(ELFMAG); at != text.npos; at = text.find(ELFMAG, at + 1)) {
    const CodeObject object(bytes.subspan(at));
    if (bytes.size() - at >= sizeof(Elf64_Ehdr) && object.header().e_machine == EM_AMDGPU)
      objects.push_back(object);
  }
  return objects;
}

uint32_t CodeObject::gfx_target_version() const {
  constexpr std::pair<uint32_t, uint32_t> kMachines[] = {
      {0x2a, 80003}, {0x2c, 90000}, {0x2f, 90006}, {0x3f, 90010}, {0x32, 90012}, {0x36, 100300}};
  for (const auto& [machine, version] : kMachines) {
    if ((header().e_flags & 0xff) == machine)
      return version;
  }
  return 0;
}

std::vector<CodeObject::Symbol> CodeObject::symbols() const {
  const std::vector<Elf64_Shdr> all = sections();
  auto found = std::ranges::find(all, SHT_SYMTAB, &Elf64_Shdr::sh_type);
  if (found == all.end())
    found = std::ranges::find(all, SHT_DYNSYM, &Elf64_Shdr::sh_type);
  if (found == all.end())
    return {};

  const Elf64_Shdr& strings = all.at(found->sh_link);
  const std::string_view names(
      reinterpret_cast<const char*>(slice(strings.sh_offset, strings.sh_size).data()),
      strings.sh_size);
  const auto entries = table<Elf64_Sym>(found->sh_offset, found->sh_size / sizeof(Elf64_Sym));
  std::set<uint64_t> starts;
  for (const Elf64_Sym& entry : entries) {
    if (is_function(entry))
      starts.insert(entry.st_value);
  }

  std::vector<Symbol> symbols;
  for (const Elf64_Sym& entry : entries) {
    const std::string_view rest = names.substr(entry.st_name);
    Symbol symbol = {rest.substr(0, rest.find('\0')), entry.st_value, {}};
    if (is_function(entry)) {
      const Elf64_Shdr& text = all.at(entry.st_shndx);
      const uint64_t offset = text.sh_offset + entry.st_value - text.sh_addr;
      symbol.code = slice(offset, entry.st_size);
      if (entry.st_size == 0) {  // Written in assembly, as Tensile's are: it ends at the next one.
        uint64_t end = text.sh_addr + text.sh_size;
        if (const auto next = starts.upper_bound(entry.st_value); next != starts.end())
          end = std::min(end, *next);
        symbol.code = without_padding(slice(offset, end - entry.st_value));
      }
    }
    symbols.push_back(symbol);
  }
  return symbols;
}

std::vector<std::byte> CodeObject::image() const {
  std::vector<std::byte> image;
  for (const Elf64_Shdr& section : sections()) {
    if (section.sh_type == SHT_RELA)
      throw std::runtime_error("the code object needs relocating");
    if ((section.sh_flags & SHF_ALLOC) == 0)
      continue;
    image.resize(std::max(image.size(), section.sh_addr + section.sh_size));
    if (section.sh_type != SHT_NOBITS)
      std::ranges::copy(slice(section.sh_offset, section.sh_size), &image[section.sh_addr]);
  }
  return image;
}

}  // namespace kfdkit::isa::test
