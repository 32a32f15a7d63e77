// SPDX-License-Identifier: MIT
#include "tools/kfdctl/base/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/output.h"

namespace kfdctl {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

// Returns the result of a libarchive call, or throws if it is an error.
la_ssize_t check(la_ssize_t result, const Archive& archive, const std::string& name) {
  if (result < ARCHIVE_WARN) {
    const char* reason = archive_error_string(archive.get());
    fail("{} is damaged: {}", name, reason ? reason : "it ends early");
  }
  return result;
}

// Reads the current entry, and stops early once more than `limit` bytes have been read.
std::string read_entry(const Archive& reader, size_t limit, const std::string& name) {
  std::string data;
  std::array<char, 4096> buffer;
  while (const la_ssize_t size = archive_read_data(reader.get(), buffer.data(), buffer.size())) {
    check(size < 0 ? ARCHIVE_FATAL : size, reader, name);
    if (data.append(buffer.data(), size).size() > limit)
      break;
  }
  return data;
}

}  // namespace

std::string decompress(std::string_view data, size_t limit, const std::string& name) {
  const Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_gzip(reader.get());
  archive_read_support_filter_bzip2(reader.get());
  archive_read_support_filter_xz(reader.get());
  archive_read_support_filter_zstd(reader.get());
  archive_read_support_format_raw(reader.get());
  archive_read_support_format_empty(reader.get());
  check(archive_read_open_memory(reader.get(), data.data(), data.size()), reader, name);
  archive_entry* entry = nullptr;
  if (check(archive_read_next_header(reader.get(), &entry), reader, name) == ARCHIVE_EOF)
    return "";
  return read_entry(reader, limit, name);
}

bool is_archive(std::string_view data) {
  constexpr size_t kMagicAt = 257;
  return data.starts_with("PK\3\4") ||
         (data.size() > kMagicAt && data.substr(kMagicAt).starts_with("ustar"));
}

FileSet read_archive(std::string_view data, size_t limit, const std::string& name) {
  const Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_format_tar(reader.get());
  archive_read_support_format_zip(reader.get());
  check(archive_read_open_memory(reader.get(), data.data(), data.size()), reader, name);
  FileSet files;
  size_t room = limit;
  archive_entry* entry = nullptr;
  while (check(archive_read_next_header(reader.get(), &entry), reader, name) != ARCHIVE_EOF) {
    const char* stored = archive_entry_pathname(entry);
    const fs::path path = stored ? stored : "";
    if (path.is_absolute() || std::ranges::count(path, ".."))
      fail("{} has a path that leads outside it: {}", name, printable(path));
    if (archive_entry_filetype(entry) == AE_IFDIR)
      continue;
    if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry))
      fail("{} has a link or a device, which may lead outside it: {}", name, printable(path));
    // A sparse file has less data than its size says, and a zip may give no size.
    std::string contents = read_entry(reader, room, name);
    if (contents.size() > room || std::cmp_greater(archive_entry_size(entry), room))
      fail("{} is too large: it unpacks to more than {} MiB", name, limit >> 20);
    room -= contents.size();
    files.put(path.lexically_normal(), std::move(contents));
  }
  return files;
}

std::string make_tar_gz(const FileSet& files) {
  const std::string name = "the new archive";
  std::string data;
  const auto append = [](archive*, void* to, const void* bytes, size_t size) -> la_ssize_t {
    static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), size);
    return size;
  };
  const Archive writer(archive_write_new(), archive_write_free);
  archive_write_set_format_pax_restricted(writer.get());
  archive_write_add_filter_gzip(writer.get());
  archive_write_set_options(writer.get(), "!timestamp");
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  check(archive_write_open(writer.get(), &data, nullptr, append, nullptr), writer, name);
  for (const auto& [path, contents] : files.files()) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), path.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), contents.size());
    check(archive_write_header(writer.get(), entry.get()), writer, name);
    check(archive_write_data(writer.get(), contents.data(), contents.size()), writer, name);
  }
  check(archive_write_close(writer.get()), writer, name);
  return data;
}

}  // namespace kfdctl
