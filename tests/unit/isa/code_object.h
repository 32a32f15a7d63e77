// SPDX-License-Identifier: MIT
#pragma once

#include <elf.h>

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

#include "common/mapping.h"

namespace kfdkit::isa::test {

Mapping map_file(const std::filesystem::path& path);

// A view of an AMDGPU ELF file. Whatever points outside it throws std::runtime_error.
class CodeObject {
 public:
  struct Symbol {
    std::string_view name;
    uint64_t address;
    std::span<const std::byte> code;  // Empty unless it is a function.
  };

  // Those that lie anywhere in `bytes`, as they do in a HIP program or library.
  static std::vector<CodeObject> find_all(std::span<const std::byte> bytes);

  uint32_t gfx_target_version() const;  // Zero for a target that has no core.
  std::vector<Symbol> symbols() const;
  // What a loader puts into memory. Relocations are not applied, so there must be none.
  std::vector<std::byte> image() const;

 private:
  explicit CodeObject(std::span<const std::byte> bytes) : bytes_(bytes) {}

  std::span<const std::byte> slice(uint64_t offset, uint64_t size) const;
  template <class T>
  std::vector<T> table(uint64_t offset, uint64_t count) const;
  Elf64_Ehdr header() const;
  std::vector<Elf64_Shdr> sections() const;

  std::span<const std::byte> bytes_;
};

}  // namespace kfdkit::isa::test
