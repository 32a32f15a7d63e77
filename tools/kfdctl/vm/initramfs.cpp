// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/initramfs.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace kfdctl {

void Initramfs::add_file(std::string_view name, std::string_view contents, unsigned permissions) {
  add_entry(name, S_IFREG | permissions, contents);
}

std::string Initramfs::finish() && {
  add_entry("TRAILER!!!", 0, "");
  return std::move(archive_);
}

void Initramfs::add_entry(std::string_view name, unsigned mode, std::string_view contents) {
  const auto pad = [this] { archive_.append(-archive_.size() % 4, '\0'); };
  // The fields are inode, mode, user, group, links, time, size, four device numbers, the size of
  // the name, and a checksum.
  archive_ += fmt::format("070701{0:08x}{1:08x}{2:016x}{3:08x}{2:08x}{4:08x}{2:032x}{5:08x}{2:08x}",
                          ++entries_, mode, 0, 1, contents.size(), name.size() + 1);
  archive_.append(name).push_back('\0');
  pad();
  archive_.append(contents);
  pad();
}

}  // namespace kfdctl
