// SPDX-License-Identifier: MIT
#include "libhsakmt/topology/sysfs.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "libhsakmt/base/error.h"

namespace hsakmt {
namespace {

// Any other error, such as running out of file descriptors, must fail the snapshot. Otherwise the
// machine would seem to have fewer GPUs than it has.
bool means_absent(int error) {
  return error == ENOENT || error == EPERM || error == EACCES || error == ENODEV;
}

}  // namespace

Folder::Folder(const std::string& path) : Folder(AT_FDCWD, path, path) {}

Folder::Folder(const Folder& parent, const std::string& name)
    : Folder(parent.fd_.get(), name, parent.path_ + "/" + name) {}

Folder::Folder(int parent, const std::string& name, std::string path) : path_(std::move(path)) {
  if (parent == -1)
    return;
  fd_ = kfdkit::UniqueFd(openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd_ && !means_absent(errno))
    fail_errno(HSAKMT_STATUS_ERROR, errno, "cannot open %s", path_.c_str());
}

std::optional<std::string_view> Folder::read(const std::string& name) {
  if (!fd_)
    return std::nullopt;
  // One read() returns a whole sysfs file. A file in /proc needs several, because each returns only
  // as many records as fit into a page.
  const bool in_pieces = path_ == "/proc";
  const kfdkit::UniqueFd file(openat(fd_.get(), name.c_str(), O_RDONLY | O_CLOEXEC));
  for (size_t used = 0; file;) {
    if (buffer_.size() < used + 4096)
      buffer_.resize(2 * used + 4096);
    const ssize_t count = ::read(file.get(), &buffer_[used], buffer_.size() - used);
    if (count < 0)
      break;
    used += count;
    if (count == 0 || (!in_pieces && used < buffer_.size()))
      return kfdkit::trim({buffer_.data(), used});
  }
  if (!means_absent(errno))
    fail_errno(HSAKMT_STATUS_ERROR, errno, "cannot read %s/%s", path_.c_str(), name.c_str());
  return std::nullopt;
}

std::string_view Folder::must_read(const std::string& name) {
  const auto text = read(name);
  if (!text) {
    fail(HSAKMT_STATUS_ERROR, "%s/%s is missing or unreadable: is all of /sys mounted?",
         path_.c_str(), name.c_str());
  }
  return *text;
}

std::optional<uint64_t> Folder::read_number(const std::string& name) {
  return kfdkit::parse_number(read(name).value_or(""));
}

std::vector<std::string> Folder::entries() const {
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 8192> buffer;
  while (fd_) {
    const ssize_t size = getdents64(fd_.get(), buffer.data(), buffer.size());
    if (size < 0)
      fail_errno(HSAKMT_STATUS_ERROR, errno, "cannot list %s", path_.c_str());
    if (size == 0)
      break;
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&buffer[at]);
      if (entry->d_name[0] != '.')
        names.emplace_back(entry->d_name);
      at += entry->d_reclen;
    }
  }
  return names;
}

std::vector<uint32_t> Folder::numbered_entries(std::string_view prefix) const {
  std::vector<uint32_t> numbers;
  for (const std::string_view name : entries()) {
    if (!name.starts_with(prefix))
      continue;
    if (const auto number = kfdkit::parse_number(name.substr(prefix.size())))
      numbers.push_back(*number);
  }
  return numbers;
}

Properties::Properties(std::string_view text) {
  lines_.reserve(16);
  while (!text.empty()) {
    std::string_view value = kfdkit::take_until(text, '\n');
    const std::string_view key = kfdkit::take_until(value, ' ');
    lines_.emplace_back(key, kfdkit::trim(value));
  }
}

std::string_view Properties::text(std::string_view key) const {
  for (const auto& [name, value] : lines_) {
    if (name == key)
      return value;
  }
  return {};
}

std::vector<uint32_t> parse_list(std::string_view list) {
  std::vector<uint32_t> numbers;
  while (!list.empty()) {
    std::string_view rest = kfdkit::take_until(list, ',');
    const auto first = kfdkit::parse_number(kfdkit::take_until(rest, '-'));
    if (!first)
      continue;
    const uint64_t last =
        std::min<uint64_t>(kfdkit::parse_number(rest).value_or(*first), UINT16_MAX);
    for (uint64_t number = *first; number <= last; ++number)
      numbers.push_back(number);
  }
  return numbers;
}

}  // namespace hsakmt
