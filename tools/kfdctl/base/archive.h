// SPDX-License-Identifier: MIT
// Reads and writes compressed data and tar and zip archives. All of it happens in memory, so an
// untrusted archive is never unpacked to disk.
#pragma once

#include <string>
#include <string_view>

#include "tools/kfdctl/base/file_set.h"

namespace kfdctl {

// Decompresses gzip, bzip2, xz or Zstandard, and returns other data unchanged. Stops early once the
// result exceeds `limit` bytes. Throws if the data is damaged; `name` is for the error message.
std::string decompress(std::string_view data, size_t limit, const std::string& name);

bool is_archive(std::string_view data);
// The regular files of an archive. Throws if they have more than `limit` bytes, or if it has a
// link, a device, or a path that leads outside it.
FileSet read_archive(std::string_view data, size_t limit, const std::string& name);
// The archive records no owner and no timestamp.
std::string make_tar_gz(const FileSet& files);

}  // namespace kfdctl
