// SPDX-License-Identifier: MIT
#include "tools/isa-survey/code_object.h"

#include <fcntl.h>
#include <gelf.h>
#include <kfdkit/gpu_targets.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <stdexcept>

#include "common/unique_fd.h"

namespace kfdkit::isa {
namespace {

[[noreturn]] void throw_damaged(const std::string& reason) {
  throw std::runtime_error("a code object is damaged: " + reason);
}

// Passes on the result of a libelf call, unless it reports a failure.
template <class T>
T* or_throw(T* result) {
  if (!result)
    throw_damaged(elf_errmsg(-1));
  return result;
}

GElf_Shdr header_of(Elf_Scn* section) {
  GElf_Shdr header;
  return *or_throw(gelf_getshdr(section, &header));
}

std::span<const std::byte> contents_of(Elf_Scn* section) {
  const Elf_Data* data = or_throw(elf_rawdata(section, nullptr));
  return {static_cast<const std::byte*>(data->d_buf), data->d_buf ? data->d_size : 0};
}

bool is_function(const GElf_Sym& symbol) {
  return GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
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

// A function that was written in assembly, as Tensile's are, may have no size. It then ends where
// the next one starts.
std::span<const std::byte> code_of(const GElf_Sym& function, Elf_Scn* section,
                                   const std::set<uint64_t>& starts) {
  const std::span<const std::byte> text = contents_of(section);
  const uint64_t offset = function.st_value - header_of(section).sh_addr;
  if (offset > text.size() || function.st_size > text.size() - offset)
    throw_damaged("a function lies outside its section");
  if (function.st_size != 0)
    return text.subspan(offset, function.st_size);
  uint64_t size = text.size() - offset;
  if (const auto next = starts.upper_bound(function.st_value); next != starts.end())
    size = std::min(size, *next - function.st_value);
  return without_padding(text.subspan(offset, size));
}

}  // namespace

Mapping map_file(const std::filesystem::path& path) {
  const size_t size = std::filesystem::file_size(path);
  const UniqueFd file(checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), path.c_str()));
  return size != 0 ? Mapping(size, PROT_READ, MAP_PRIVATE, file.get()) : Mapping();
}

// libelf only reads the bytes, although it does not take them as const.
CodeObject::CodeObject(std::span<const std::byte> bytes)
    : elf_(elf_memory(reinterpret_cast<char*>(const_cast<std::byte*>(bytes.data())), bytes.size()),
           elf_end) {}

std::vector<CodeObject> CodeObject::find_all(std::span<const std::byte> bytes) {
  elf_version(EV_CURRENT);
  std::vector<CodeObject> objects;
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  for (size_t at = text.find(ELFMAG); at != text.npos; at = text.find(ELFMAG, at + 1)) {
    CodeObject object(bytes.subspan(at));
    GElf_Ehdr header;
    if (gelf_getehdr(object.elf_.get(), &header) && header.e_machine == EM_AMDGPU)
      objects.push_back(std::move(object));
  }
  return objects;
}

uint32_t CodeObject::gfx_target_version() const {
  GElf_Ehdr header;
  const uint8_t machine = or_throw(gelf_getehdr(elf_.get(), &header))->e_flags;
  for (const kfdkit_target& target : kfdkit_targets) {
    if (target.emulation && target.emulation->elf_machine == machine)
      return target.version;
  }
  return 0;
}

std::vector<Elf_Scn*> CodeObject::sections() const {
  std::vector<Elf_Scn*> all;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section));)
    all.push_back(section);
  // libelf reports no error for a table of sections that lies beyond the end of the file.
  GElf_Ehdr header;
  if (all.empty() && or_throw(gelf_getehdr(elf_.get(), &header))->e_shnum > 1)
    throw_damaged("it is cut short");
  return all;
}

std::vector<CodeObject::Symbol> CodeObject::symbols() const {
  const std::vector<Elf_Scn*> all = sections();
  const auto type_of = [](Elf_Scn* section) { return header_of(section).sh_type; };
  auto table = std::ranges::find(all, SHT_SYMTAB, type_of);
  if (table == all.end())
    table = std::ranges::find(all, SHT_DYNSYM, type_of);
  if (table == all.end())
    return {};

  Elf_Data* const data = or_throw(elf_getdata(*table, nullptr));
  std::vector<GElf_Sym> entries;
  std::set<uint64_t> starts;
  for (GElf_Sym entry; gelf_getsym(data, entries.size(), &entry); entries.push_back(entry)) {
    if (is_function(entry))
      starts.insert(entry.st_value);
  }

  std::vector<Symbol> symbols;
  const size_t names = header_of(*table).sh_link;
  for (const GElf_Sym& entry : entries) {
    Symbol symbol = {or_throw(elf_strptr(elf_.get(), names, entry.st_name)), entry.st_value, {}};
    if (is_function(entry))
      symbol.code = code_of(entry, or_throw(elf_getscn(elf_.get(), entry.st_shndx)), starts);
    symbols.push_back(symbol);
  }
  return symbols;
}

std::vector<std::byte> CodeObject::image() const {
  std::vector<std::byte> image;
  for (Elf_Scn* section : sections()) {
    const GElf_Shdr header = header_of(section);
    if (header.sh_type == SHT_RELA)
      throw std::runtime_error("the code object needs relocating");
    if ((header.sh_flags & SHF_ALLOC) == 0)
      continue;
    image.resize(std::max(image.size(), header.sh_addr + header.sh_size));
    std::ranges::copy(contents_of(section), image.data() + header.sh_addr);
  }
  return image;
}

}  // namespace kfdkit::isa
