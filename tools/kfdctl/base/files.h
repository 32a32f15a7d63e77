// SPDX-License-Identifier: MIT
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/unique_fd.h"

namespace kfdctl {

namespace fs = std::filesystem;
using kfdkit::UniqueFd;

struct Pipe {
  UniqueFd read;
  UniqueFd write;
};

// Every file descriptor that these functions create is close-on-exec.
UniqueFd open_file(const fs::path& path, int flags, mode_t mode = 0666);
UniqueFd duplicate(int fd);
UniqueFd memory_file(std::string_view contents);
Pipe make_pipe();
std::pair<UniqueFd, UniqueFd> make_socket_pair();

struct stat status_of(int fd);
void set_nonblocking(int fd);
// Fills the buffer. Returns false if the input ends or fails first.
bool read_exactly(int fd, void* buffer, size_t size);
// Reads to the end of the input, or until more than `limit` bytes have been read.
std::string read_all(int fd, size_t limit = SIZE_MAX);
void write_all(int fd, std::string_view data);
std::string read_file(const fs::path& path);
void write_file(const fs::path& path, std::string_view data, mode_t mode = 0666);
// The first line of a file, without its newline.
std::string read_line(const fs::path& path);

// The entries of a folder, sorted. Empty if the path is not a readable folder.
std::vector<fs::path> entries_of(const fs::path& folder);
// The entries of a folder whose names are numbers, keyed by number. Empty if the folder is missing.
std::map<uint64_t, fs::path> numbered_entries(const fs::path& folder);

// Whether `path` is `folder` or lies below it. Both must be absolute and normal.
bool is_within(const fs::path& path, const fs::path& folder);

}  // namespace kfdctl
