// SPDX-License-Identifier: MIT
#include "tests/unit/isa/toolchain.h"

#include <fmt/format.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "tools/isa-survey/code_object.h"

#include "engine/isa/decode/target.h"

namespace kfdkit::isa::test {
namespace {

namespace fs = std::filesystem;

struct TemporaryFolder {
  TemporaryFolder() {
    std::string name = fs::temp_directory_path() / "isa-test-XXXXXX";
    if (!mkdtemp(name.data()))
      throw_errno("mkdtemp");
    path = name;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// Runs `command` in a folder of ours on a file called `input`, and returns the path of `output`.
fs::path run(const std::string& command, const std::string& input) {
  static const TemporaryFolder folder;
  std::ofstream(folder.path / "input") << input;
  const std::string line = fmt::format("cd '{}' && ({}) 2>errors", folder.path.string(), command);
  if (std::system(line.c_str()) != 0)
    throw std::runtime_error(command + " failed:\n" +
                             contents(folder.path / "errors").substr(0, 4000));
  return folder.path / "output";
}

std::string bracketed(const std::vector<uint32_t>& words) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return fmt::format("[{:#04x}]", fmt::join(bytes, bytes + 4 * words.size(), ","));
}

}  // namespace

std::vector<Flavour> flavours() {
  std::vector<Flavour> all;
  for (const Target& target : targets()) {
    all.push_back({target.facts.name});
    if (target.has(KFDKIT_ISA_WAVE32))
      all.push_back({target.facts.name, true});
  }
  return all;
}

uint64_t seed() {
  const char* text = std::getenv("ISA_SEED");
  return text ? std::stoull(text) : 1;
}

fs::path assemble_object(Flavour flavour, const std::string& source) {
  return run(
      fmt::format(LLVM_MC " -triple=amdgcn-amd-amdhsa -mcpu={} {} -filetype=obj input -o output",
                  flavour.target, flavour.wave32 ? "" : "-mattr=-wavefrontsize32,+wavefrontsize64"),
      source + "\n");
}

std::vector<uint32_t> assemble(Flavour flavour, const std::string& source) {
  const Mapping file = map_file(assemble_object(flavour, source));
  const std::vector<std::byte> image =
      CodeObject::find_all({file.data(), file.size()}).at(0).image();
  std::vector<uint32_t> words(image.size() / 4);
  std::memcpy(words.data(), image.data(), words.size() * 4);
  return words;
}

std::vector<std::string> disassemble(const char* target,
                                     const std::vector<std::vector<uint32_t>>& sequences) {
  // llvm-mc crashes on some malformed instructions. It then starts again after the culprit.
  constexpr size_t kBatch = 4096;
  constexpr uint32_t kSeparator = 0xbf80abcd;
  constexpr std::string_view kSeparatorText = "\ts_nop 0xabcd";

  std::vector<std::string> texts;
  while (texts.size() < sequences.size()) {
    const size_t end = std::min(texts.size() + kBatch, sequences.size());
    std::string input;
    for (size_t i = texts.size(); i < end; ++i)
      input += bracketed(sequences[i]) + "\n" + bracketed({kSeparator}) + "\n";
    std::ifstream output(run(fmt::format("ulimit -c 0; LLVM_DISABLE_SYMBOLIZATION=1 " LLVM_MC
                                         " -arch=amdgcn -mcpu={} -disassemble -show-encoding"
                                         " input >output || true",
                                         target),
                             input));
    std::vector<std::string> lines;
    for (std::string line; std::getline(output, line);) {
      if (line.starts_with(kSeparatorText)) {
        const bool exact =
            lines.size() == 1 && lines[0].ends_with(bracketed(sequences.at(texts.size())));
        texts.push_back(exact ? lines[0].substr(1, lines[0].find(';') - 1) : "");
        lines.clear();
      } else if (line != "\t.text") {
        lines.push_back(line);
      }
    }
    if (texts.size() < end)
      texts.emplace_back();
  }
  return texts;
}

fs::path compile_hip(Flavour flavour, const std::string& source, const std::string& options) {
  return run(fmt::format(CLANG " " HIP_FLAGS " --offload-arch={} {} {} input -o output",
                         flavour.target, flavour.wave32 ? "" : "-mwavefrontsize64", options),
             source);
}

// From version 16 on, clang would otherwise keep the f16 results within an expression as f32.
fs::path compile_host_library(const std::string& source) {
  return run(CLANG
             " -x c++ -std=c++17 -O1 -w -ffp-contract=off -fexcess-precision=16"
             " -fwrapv -fPIC -shared -I" SOURCE_FOLDER " input -lm -o output",
             source);
}

}  // namespace kfdkit::isa::test
