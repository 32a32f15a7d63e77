// SPDX-License-Identifier: MIT
#include "tests/kfdtest/support/code.h"

#include <elf.h>

#include <cstring>

#include "code_targets.h"  // Generated: FOR_EACH_TARGET(X) is X(gfx90a) X(gfx906) and so on.

#define EMBED(target)                                                                           \
  asm(".pushsection .rodata\n.balign 8\n" #target "_begin:\n.incbin \"" CODE_FOLDER "/" #target \
      ".hsaco\"\n" #target "_end:\n.popsection");                                               \
  extern "C" const std::byte target##_begin[], target##_end[];
FOR_EACH_TARGET(EMBED)

namespace kfdkit::test {
namespace {

using File = std::span<const std::byte>;

File find_file(const Gpu& gpu) {
#define MATCH(name)          \
  if (gpu.target() == #name) \
    return {name##_begin, name##_end};
  FOR_EACH_TARGET(MATCH)
  return {};
}

template <class T>
std::span<const T> table(File file, size_t offset, size_t count) {
  return {reinterpret_cast<const T*>(file.data() + offset), count};
}

const Elf64_Ehdr& header(File file) { return table<Elf64_Ehdr>(file, 0, 1)[0]; }

Buffer load_segments(File file) {
  if (file.empty())
    throw std::runtime_error("the test kernels were not compiled for this GPU");

  const auto segments = table<Elf64_Phdr>(file, header(file).e_phoff, header(file).e_phnum);
  size_t size = 0;
  for (const Elf64_Phdr& segment : segments)
    size = std::max(size, segment.p_vaddr + segment.p_memsz);

  Buffer image = Buffer::host(size);
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD)
      std::memcpy(&image.as<char>()[segment.p_vaddr], &file[segment.p_offset], segment.p_filesz);
  }
  return image;
}

}  // namespace

bool Code::exists_for(const Gpu& gpu) { return !find_file(gpu).empty(); }

Code::Code(const Gpu& gpu) : file_(find_file(gpu)), image_(load_segments(file_)) {}

const Kernel& Code::kernel(std::string_view name) const {
  const std::string wanted = std::string(name) + ".kd";
  const auto sections = table<Elf64_Shdr>(file_, header(file_).e_shoff, header(file_).e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNSYM)
      continue;
    const Elf64_Shdr& strings = sections[section.sh_link];
    const auto names = table<char>(file_, strings.sh_offset, strings.sh_size);
    for (const Elf64_Sym& symbol :
         table<Elf64_Sym>(file_, section.sh_offset, section.sh_size / sizeof(Elf64_Sym))) {
      if (wanted == &names[symbol.st_name])
        return *reinterpret_cast<const Kernel*>(image_.address(symbol.st_value));
    }
  }
  throw std::runtime_error("kernels.cl has no " + std::string(name));
}

}  // namespace kfdkit::test
