// SPDX-License-Identifier: MIT
#include "tools/kfdctl/share/names.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <climits>

#include "common/system_error.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

// The guest caches no metadata of a writable file, because the host and other runs may be changing
// it too. Writable folders are cached briefly, because every path lookup passes through them.
constexpr double kReadOnlySeconds = 1;
constexpr double kWritableFolderSeconds = 0.05;

}  // namespace

double attribute_lifetime(const FileNode& node) {
  return node.writable() || node.synthetic ? 0 : kReadOnlySeconds;
}

fuse_entry_param describe_entry(const FileNode& node, const Rights& rights) {
  fuse_entry_param entry{};
  entry.ino = node.id;
  entry.attr = rights.attributes_for_guest(node);
  entry.attr_timeout = attribute_lifetime(node);
  if (!node.parent->writable())
    entry.entry_timeout = kReadOnlySeconds;
  else if (node.is_folder())
    entry.entry_timeout = kWritableFolderSeconds;
  return entry;
}

void Names::lookup(fuse_req_t request, fuse_ino_t folder, const char* name) {
  FileNode& parent = nodes_.at(folder);
  fuse_entry_param entry{};  // an entry with node id 0 means that the name does not exist
  if (const FileNode* node = nodes_.look_up(parent, nodes_.name_on_host(parent, name)))
    entry = describe_entry(*node, rights_);
  else if (!parent.writable())
    entry.entry_timeout = kReadOnlySeconds;
  fuse_reply_entry(request, &entry);
}

void Names::forget(fuse_req_t request, fuse_ino_t id, uint64_t lookups) {
  nodes_.forget(id, lookups);
  fuse_reply_none(request);
}

void Names::readlink(fuse_req_t request, fuse_ino_t id) {
  std::array<char, PATH_MAX> target{};
  checked(readlinkat(nodes_.open(nodes_.at(id))->get(), "", target.data(), target.size() - 1),
          "readlink");
  fuse_reply_readlink(request, target.data());
}

void Names::change(fuse_req_t request, FileNode& folder, const char* name, const Call& call) {
  nodes_.release_recent_files();
  const SharedFd fd = folder.synthetic ? nullptr : nodes_.open(folder);
  const ActAsRequester requester(request);
  rights_.require_writable(folder, name);
  checked(call(fd->get(), nodes_.name_on_host(folder, name).c_str()), name);
}

void Names::reply_with_entry(fuse_req_t request, FileNode& folder, const char* name) {
  const FileNode* node = nodes_.look_up(folder, nodes_.name_on_host(folder, name));
  if (!node)
    throw std::system_error(ESTALE, std::generic_category());
  const fuse_entry_param entry = describe_entry(*node, rights_);
  fuse_reply_entry(request, &entry);
}

void Names::add(fuse_req_t request, fuse_ino_t folder, const char* name, const Call& make) {
  FileNode& parent = nodes_.at(folder);
  change(request, parent, name, make);
  nodes_.note_new_file(parent, nodes_.name_on_host(parent, name));
  reply_with_entry(request, parent, name);
}

void Names::remove(fuse_req_t request, fuse_ino_t folder, const char* name, int flags) {
  FileNode& parent = nodes_.at(folder);
  nodes_.remove(parent, nodes_.name_on_host(parent, name), [&] {
    change(request, parent, name,
           [&](int fd, const char* entry) { return unlinkat(fd, entry, flags); });
  });
  fuse_reply_err(request, 0);
}

void Names::mknod(fuse_req_t request, fuse_ino_t folder, const char* name, mode_t mode,
                  dev_t device) {
  add(request, folder, name,
      [&](int fd, const char* entry) { return mknodat(fd, entry, mode, device); });
}

void Names::mkdir(fuse_req_t request, fuse_ino_t folder, const char* name, mode_t mode) {
  add(request, folder, name, [&](int fd, const char* entry) { return mkdirat(fd, entry, mode); });
}

void Names::symlink(fuse_req_t request, const char* target, fuse_ino_t folder, const char* name) {
  add(request, folder, name,
      [&](int fd, const char* entry) { return symlinkat(target, fd, entry); });
}

void Names::link(fuse_req_t request, fuse_ino_t id, fuse_ino_t folder, const char* name) {
  FileNode& node = nodes_.at(id);
  // The new name would make a read-only file writable.
  if (!node.writable())
    throw std::system_error(EXDEV, std::generic_category());
  const SharedFd file = nodes_.open(node);
  FileNode& parent = nodes_.at(folder);
  change(request, parent, name, [&](int fd, const char* entry) {
    return linkat(AT_FDCWD, path_of_descriptor(file->get()).c_str(), fd, entry, AT_SYMLINK_FOLLOW);
  });
  reply_with_entry(request, parent, name);
}

void Names::unlink(fuse_req_t request, fuse_ino_t folder, const char* name) {
  remove(request, folder, name, 0);
}

void Names::rmdir(fuse_req_t request, fuse_ino_t folder, const char* name) {
  remove(request, folder, name, AT_REMOVEDIR);
}

void Names::rename(fuse_req_t request, fuse_ino_t folder, const char* name, fuse_ino_t new_folder,
                   const char* new_name, unsigned flags) {
  FileNode& from = nodes_.at(folder);
  FileNode& to = nodes_.at(new_folder);
  const std::string new_entry = nodes_.name_on_host(to, new_name);
  const auto move = [&] {
    change(request, from, name, [&](int fd, const char* entry) {
      rights_.require_writable(to, new_name);
      return renameat2(fd, entry, nodes_.open(to)->get(), new_entry.c_str(), flags);
    });
  };
  if (flags & RENAME_EXCHANGE) {
    move();
    nodes_.moved_to(from, nodes_.name_on_host(from, name));
  } else {
    nodes_.remove(to, new_entry, move);
  }
  nodes_.moved_to(to, new_entry);
  fuse_reply_err(request, 0);
}

void Names::opendir(fuse_req_t request, fuse_ino_t id, fuse_file_info* file) {
  FileNode& folder = nodes_.at(id);
  SharedFd fd;
  if (!folder.synthetic) {
    const SharedFd path = nodes_.open(folder);
    const ActAsRequester requester(request);
    fd = std::make_shared<UniqueFd>(
        open_file(path_of_descriptor(path->get()), O_RDONLY | O_DIRECTORY));
    folder.descriptors.push_back(fd);
  }
  file->fh = next_listing_++;
  listings_[file->fh] = {fd};
  fuse_reply_open(request, file);
}

void Names::list(const FileNode& folder, Listing& listing) {
  listing.entries.clear();
  if (listing.fd) {
    const int fd = listing.fd->get();
    checked(lseek(fd, 0, SEEK_SET), "lseek");
    alignas(dirent64) std::array<char, 32768> buffer;
    while (const ssize_t size = checked(getdents64(fd, buffer.data(), buffer.size()), "readdir")) {
      for (ssize_t at = 0; at < size;) {
        const auto* entry = reinterpret_cast<const dirent64*>(&buffer[at]);
        listing.entries.push_back({entry->d_name, nodes_.inode_number(folder, entry->d_ino),
                                   static_cast<mode_t>(DTTOIF(entry->d_type))});
        at += entry->d_reclen;
      }
    }
  }
  if (!folder.view)
    return;
  for (const auto& [name, view] : folder.view->children) {
    const auto entry = std::ranges::find(listing.entries, name, &Entry::name);
    if (entry == listing.entries.end())
      listing.entries.push_back({name, reinterpret_cast<uintptr_t>(&view), 0});
    else
      entry->type = 0;  // unknown, since the view may cover it with something else
  }
}

void Names::readdir(fuse_req_t request, fuse_ino_t id, size_t size, off_t offset,
                    fuse_file_info* file) {
  Listing& listing = listings_.at(file->fh);
  if (offset == 0 || listing.entries.empty())
    list(nodes_.at(id), listing);
  std::vector<char> buffer(size);
  size_t used = 0;
  for (size_t index = offset; index < listing.entries.size(); ++index) {
    const Entry& entry = listing.entries[index];
    struct stat attributes {};
    attributes.st_ino = entry.inode;
    attributes.st_mode = entry.type;
    const size_t needed = fuse_add_direntry(request, buffer.data() + used, size - used,
                                            entry.name.c_str(), &attributes, off_t(index + 1));
    if (needed > size - used)
      break;
    used += needed;
  }
  fuse_reply_buf(request, buffer.data(), used);
}

void Names::fsyncdir(fuse_req_t request, fuse_ino_t, int, fuse_file_info* file) {
  if (const SharedFd& fd = listings_.at(file->fh).fd)
    checked(fsync(fd->get()), "fsync");
  fuse_reply_err(request, 0);
}

void Names::releasedir(fuse_req_t request, fuse_ino_t, fuse_file_info* file) {
  listings_.erase(file->fh);
  fuse_reply_err(request, 0);
}

}  // namespace kfdctl
