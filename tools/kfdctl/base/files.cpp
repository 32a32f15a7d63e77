// SPDX-License-Identifier: MIT
#include "tools/kfdctl/base/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "common/system_error.h"
#include "tools/kfdctl/base/text.h"

namespace kfdctl {

using kfdkit::checked;

UniqueFd open_file(const fs::path& path, int flags, mode_t mode) {
  return UniqueFd(checked(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode), path.native()));
}

UniqueFd duplicate(int fd) { return UniqueFd(checked(fcntl(fd, F_DUPFD_CLOEXEC, 3), "dup")); }

UniqueFd memory_file(std::string_view contents) {
  UniqueFd file(checked(memfd_create("kfdctl", MFD_CLOEXEC), "memfd_create"));
  write_all(file.get(), contents);
  checked(lseek(file.get(), 0, SEEK_SET), "lseek");
  return file;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

std::pair<UniqueFd, UniqueFd> make_socket_pair() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

struct stat status_of(int fd) {
  struct stat status {};
  checked(fstat(fd, &status), "fstat");
  return status;
}

bool read_exactly(int fd, void* buffer, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t part =
        TEMP_FAILURE_RETRY(read(fd, static_cast<char*>(buffer) + done, size - done));
    if (part <= 0)
      return false;
    done += part;
  }
  return true;
}

void set_nonblocking(int fd) {
  checked(fcntl(fd, F_SETFL, checked(fcntl(fd, F_GETFL), "fcntl") | O_NONBLOCK), "fcntl");
}

std::string read_all(int fd, size_t limit) {
  std::string data;
  std::array<char, 65536> buffer;
  while (const ssize_t size =
             checked(TEMP_FAILURE_RETRY(read(fd, buffer.data(), buffer.size())), "read")) {
    if (data.append(buffer.data(), size).size() > limit)
      break;
  }
  return data;
}

void write_all(int fd, std::string_view data) {
  while (!data.empty())
    data.remove_prefix(checked(TEMP_FAILURE_RETRY(write(fd, data.data(), data.size())), "write"));
}

std::string read_file(const fs::path& path) { return read_all(open_file(path, O_RDONLY).get()); }

void write_file(const fs::path& path, std::string_view data, mode_t mode) {
  const UniqueFd file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
  try {
    write_all(file.get(), data);
  } catch (const std::system_error& error) {
    throw std::system_error(error.code(), path.native());
  }
}

std::string read_line(const fs::path& path) {
  const std::string text = read_file(path);
  return text.substr(0, text.find('\n'));
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code unreadable;
  std::vector<fs::path> entries(fs::directory_iterator(folder, unreadable), {});
  std::ranges::sort(entries);
  return entries;
}

std::map<uint64_t, fs::path> numbered_entries(const fs::path& folder) {
  std::map<uint64_t, fs::path> entries;
  if (!fs::exists(folder))
    return entries;
  for (const fs::path& entry : fs::directory_iterator(folder)) {
    if (const std::optional<uint64_t> number = parse_number(entry.filename().native()))
      entries[*number] = entry;
  }
  return entries;
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

}  // namespace kfdctl
