// SPDX-License-Identifier: MIT
//
// LLVM's tools, which the tests run as they go. Whatever fails throws std::runtime_error.
#pragma once

#include <cstdint>
#include <filesystem>
#include <ostream>
#include <string>
#include <vector>

namespace kfdkit::isa::test {

struct Flavour {
  const char* target;
  bool wave32 = false;

  std::string name() const { return std::string(target) + (wave32 ? "_wave32" : ""); }
};

inline std::ostream& operator<<(std::ostream& out, Flavour flavour) {
  return out << flavour.name();
}

// Each emulated target, with each size of wave that it has.
std::vector<Flavour> flavours();

// ISA_SEED from the environment, or 1.
uint64_t seed();

std::vector<uint32_t> assemble(Flavour flavour, const std::string& source);
// The text of each sequence, or nothing unless it is exactly one instruction, which LLVM
// would encode the same way.
std::vector<std::string> disassemble(const char* target,
                                     const std::vector<std::vector<uint32_t>>& sequences);

// The results last until the next call. HIP sources may include "device.h".
std::filesystem::path assemble_object(Flavour flavour, const std::string& source);
std::filesystem::path compile_hip(Flavour flavour, const std::string& source,
                                  const std::string& options = "");
std::filesystem::path compile_host_library(const std::string& source);

}  // namespace kfdkit::isa::test
