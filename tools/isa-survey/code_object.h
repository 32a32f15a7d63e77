// SPDX-License-Identifier: MIT
#pragma once

#include <libelf.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/mapping.h"

namespace kfdkit::isa {

Mapping map_file(const std::filesystem::path& path);

// A view of an AMDGPU ELF file, whose bytes must outlive it. A damaged file makes its members throw
// std::runtime_error.
class CodeObject {
 public:
  struct Symbol {
    std::string_view name;
    uint64_t address;
    std::span<const std::byte> code;  // Empty unless it is a function.
  };

  // The code objects that lie anywhere in `bytes`, as they do in a HIP program or library.
  static std::vector<CodeObject> find_all(std::span<const std::byte> bytes);

  uint32_t gfx_target_version() const;  // Zero for a target that is not emulated.
  std::vector<Symbol> symbols() const;
  // What a loader puts into memory. Relocations are not applied, so there must be none.
  std::vector<std::byte> image() const;

 private:
  explicit CodeObject(std::span<const std::byte> bytes);

  std::vector<Elf_Scn*> sections() const;

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace kfdkit::isa
