// SPDX-License-Identifier: MIT
// The ELF section .hip_fatbin holds one Clang offload bundle for each translation unit, with zero
// padding between them. A plain bundle is a magic string, a count, that many entries, and the code
// objects. Each entry is followed by its id, such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+". A
// compressed bundle is "CCOB", a version, a method, its own size, the uncompressed size, a hash and
// the compressed data.
#include "tools/kfdctl/gpu/offload_bundle.h"

#include <fcntl.h>
#include <gelf.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <map>
#include <memory>
#include <optional>

#include "tools/kfdctl/base/archive.h"
#include "tools/kfdctl/base/failure.h"

namespace kfdctl {
namespace {

constexpr std::string_view kBundleMagic = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view kCompressedMagic = "CCOB";
constexpr uint64_t kBundleAlignment = 4096;
constexpr uint64_t kLongestBundleId = 256;

struct BundleEntry {
  uint64_t offset;  // From the start of the bundle.
  uint64_t size;
  uint64_t id_size;
};

// Reads a section sequentially, and throws on any read past its end.
class SectionReader {
 public:
  SectionReader(int fd, const GElf_Shdr& section) : fd_(fd), section_(section) {}

  uint64_t position() const { return position_; }
  uint64_t left() const { return section_.sh_size - position_; }
  void seek(uint64_t position) { position_ = std::min(position, section_.sh_size); }

  std::string bytes(uint64_t size) {
    std::string data(size, '\0');
    const auto offset = static_cast<off_t>(section_.sh_offset + position_);
    if (size > left() || pread(fd_, data.data(), size, offset) != static_cast<ssize_t>(size))
      fail("the section ends early");
    position_ += size;
    return data;
  }

  template <class T>
  T take() {
    T value;
    std::memcpy(&value, bytes(sizeof value).data(), sizeof value);
    return value;
  }

  // Skips zero bytes. Returns whether anything follows them.
  bool skip_padding() {
    const uint64_t start = position_;
    const size_t zeroes = bytes(std::min(left(), kBundleAlignment + 1)).find_first_not_of('\0');
    if (zeroes != std::string::npos)
      position_ = start + zeroes;
    return left() > 0;
  }

 private:
  const int fd_;
  const GElf_Shdr section_;
  uint64_t position_ = 0;
};

std::optional<GElf_Shdr> find_elf_section(int fd, std::string_view name) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(fd, ELF_C_READ, nullptr), elf_end);
  size_t names = 0;
  if (!elf || elf_getshdrstrndx(elf.get(), &names) != 0)
    return std::nullopt;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS)
      continue;
    if (const char* found = elf_strptr(elf.get(), names, header.sh_name); found && found == name)
      return header;
  }
  return std::nullopt;
}

// Returns nothing for the entry of the host's code. Old compilers write one dash before the target,
// and new ones two.
std::optional<std::string> target_in_bundle_id(std::string_view id) {
  constexpr std::string_view kSystem = "-amdhsa-";

  const size_t system = id.find(kSystem);
  if (system == id.npos)
    return std::nullopt;
  id.remove_prefix(system + kSystem.size());
  if (id.starts_with('-'))
    id.remove_prefix(1);
  if (id.empty() || !std::ranges::all_of(id, [](unsigned char c) { return std::isgraph(c); }))
    fail("a target has no readable name");
  return std::string(id);
}

// Reads the entries of a plain bundle of at most `room` bytes. Returns the bundle's size.
uint64_t read_entries(SectionReader& reader, uint64_t room, std::set<std::string>& targets) {
  if (reader.bytes(kBundleMagic.size()) != kBundleMagic)
    fail("this is no plain bundle");

  uint64_t size = 0;
  for (auto entries = reader.take<uint64_t>(); entries > 0; --entries) {
    const auto entry = reader.take<BundleEntry>();
    if (entry.offset > room || entry.size > room - entry.offset || entry.id_size == 0 ||
        entry.id_size > kLongestBundleId)
      fail("an entry is damaged");
    size = std::max(size, entry.offset + entry.size);
    if (const auto target = target_in_bundle_id(reader.bytes(entry.id_size)))
      targets.insert(*target);
  }
  return size;
}

// Reads a compressed bundle, from just after its magic string. Returns the bundle's size.
uint64_t read_compressed_entries(SectionReader& reader, std::set<std::string>& targets) {
  // The list lies in the first block of Zstandard, which has at most 128 KiB.
  constexpr uint64_t kMostToRead = 192 << 10;
  constexpr size_t kLongestList = 16 << 10;

  const uint64_t start = reader.position() - kCompressedMagic.size();
  const auto version = reader.take<uint16_t>();
  reader.take<uint16_t>();
  if (version != 2 && version != 3)
    fail("this compressed bundle has no size that we can find");
  const auto take_size = [&] {
    return version == 2 ? reader.take<uint32_t>() : reader.take<uint64_t>();
  };
  const uint64_t size = take_size();
  const uint64_t plain_size = take_size();
  reader.take<uint64_t>();
  const uint64_t header = reader.position() - start;
  if (size < header || size - header > reader.left())
    fail("a compressed bundle is damaged");

  const std::string list =
      decompress(reader.bytes(std::min(size - header, kMostToRead)), kLongestList, "a bundle");
  const UniqueFd file = memory_file(list);
  GElf_Shdr whole{};
  whole.sh_size = list.size();
  SectionReader plain(file.get(), whole);
  read_entries(plain, plain_size, targets);
  return size;
}

void read_bundle(SectionReader& reader, std::set<std::string>& targets) {
  const uint64_t start = reader.position();
  const bool compressed = reader.bytes(kCompressedMagic.size()) == kCompressedMagic;
  if (!compressed)
    reader.seek(start);
  const uint64_t size = compressed ? read_compressed_entries(reader, targets)
                                   : read_entries(reader, reader.left(), targets);
  reader.seek(std::max(reader.position(), start + size));
}

}  // namespace

std::set<std::string> read_offload_targets(const fs::path& file) try {
  // Opening a device or a FIFO may have effects, or wait.
  if (!fs::is_regular_file(file))
    return {};
  const UniqueFd fd = open_file(file, O_RDONLY | O_NONBLOCK);
  const std::optional<GElf_Shdr> section = find_elf_section(fd.get(), ".hip_fatbin");
  if (!section)
    return {};

  std::set<std::string> targets;
  for (SectionReader reader(fd.get(), *section); reader.skip_padding();)
    read_bundle(reader, targets);
  return targets;
} catch (const std::runtime_error&) {
  return {};  // An incomplete list of targets would mislead more than an empty one.
}

}  // namespace kfdctl
