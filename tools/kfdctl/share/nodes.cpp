// SPDX-License-Identifier: MIT
#include "tools/kfdctl/share/nodes.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <random>

#include "common/system_error.h"
#include "tools/kfdctl/base/process.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

constexpr uint64_t kOpenFolders = 128;
constexpr size_t kRecentFiles = 8;
constexpr unsigned kStatxFields = STATX_BASIC_STATS | STATX_BTIME | STATX_MNT_ID;

[[noreturn]] void throw_stale() { throw std::system_error(ESTALE, std::generic_category()); }

struct statx attributes_of(int fd) {
  struct statx attributes {};
  checked(statx(fd, "", AT_EMPTY_PATH, kStatxFields, &attributes), "statx");
  return attributes;
}

uint64_t device_of(const Place& place) {
  return makedev(place.attributes.stx_dev_major, place.attributes.stx_dev_minor);
}

// Two places with the same identity are one node.
//
// A file keeps its node under all its hard links, so that the guest caches and locks it once. Linux
// allows a folder only one name, so a folder that appears in two places is two nodes. The guest
// caches the target of a symbolic link, and file systems reuse inode numbers at once, so a
// timestamp tells a new link from the old one. The same holds for a FIFO or socket that the host
// has removed while the guest still uses it.
FileNode::Identity identity_of(const Place& place) {
  const struct statx& file = place.attributes;
  if (place.synthetic)
    return {0, reinterpret_cast<uintptr_t>(place.view)};
  FileNode::Identity identity{file.stx_mode & uint64_t{S_IFMT}, device_of(place), file.stx_ino,
                              place.writable()};
  if (place.is_folder()) {
    identity[4] = reinterpret_cast<uintptr_t>(place.view ? place.view : place.source);
    identity[5] = file.stx_mnt_id;
  } else if (S_ISLNK(file.stx_mode)) {
    identity[4] = file.stx_ctime.tv_sec;
    identity[5] = file.stx_ctime.tv_nsec;
  } else if (S_ISFIFO(file.stx_mode) || S_ISSOCK(file.stx_mode)) {
    identity[4] = file.stx_btime.tv_sec;
    identity[5] = file.stx_btime.tv_nsec;
  }
  return identity;
}

Place synthetic_folder(const View& view, const View& source) {
  Place place{.view = &view, .source = &source, .synthetic = true};
  place.attributes.stx_mode = S_IFDIR | 0755;
  place.attributes.stx_nlink = 1;
  place.attributes.stx_ino = reinterpret_cast<uintptr_t>(&view);
  return place;
}

}  // namespace

std::string path_of_descriptor(int fd) { return "/proc/self/fd/" + std::to_string(fd); }

fs::path FileNode::guest_path() const {
  // The folders at the top of the view are the guest's root folders.
  return parent && parent->parent ? parent->guest_path() / name : "/";
}

SharedFd FileNode::live_descriptor() {
  std::erase_if(descriptors, [](const auto& fd) { return fd.expired(); });
  return descriptors.empty() ? unlinked : descriptors.front().lock();
}

FileNodes::FileNodes(const View& top)
    : most_open_folders_(std::min(kOpenFolders, hard_limit(RLIMIT_NOFILE) / 16)),
      own_suffix_(".kfdctl-" + std::to_string(std::random_device()())) {
  const auto root = std::make_shared<FileNode>(FileNode{synthetic_folder(top, top)});
  root->id = next_id_++;
  root->lookups = UINT64_MAX;
  by_id_[root->id] = root;
}

FileNodes::~FileNodes() {
  for (const fs::path& file : own_files_)
    unlink(file.c_str());
}

std::string FileNodes::name_on_host(const FileNode& folder, const std::string& name) {
  const auto begins_so = [&](const std::string& own) { return name.starts_with(own); };
  if (!folder.view || std::ranges::none_of(folder.view->own_names, begins_so) ||
      name.ends_with(own_suffix_))
    return name;
  own_files_.insert(folder.view->source / (name + own_suffix_));
  return name + own_suffix_;
}

FileNode& FileNodes::at(uint64_t id) const {
  const auto found = by_id_.find(id);
  if (found == by_id_.end())
    throw_stale();
  return *found->second;
}

std::optional<Place> FileNodes::locate(FileNode& folder, const std::string& name) {
  Place place{.view = folder.view ? folder.view->child(name) : nullptr, .source = folder.source};
  if (place.view && !place.view->source.empty()) {
    place.source = place.view;
    checked(statx(AT_FDCWD, place.view->source.c_str(), 0, kStatxFields, &place.attributes), name);
    return place;
  }
  bool exists = false;
  if (!folder.synthetic) {
    const SharedFd fd = open(folder);
    exists = statx(fd->get(), name.c_str(), AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT, kStatxFields,
                   &place.attributes) == 0;
    if (!exists && errno != ENOENT)
      kfdkit::throw_errno(name);
  }
  if (place.view && !(exists && place.is_folder()))
    return synthetic_folder(*place.view, *place.source);
  return exists ? std::optional(place) : std::nullopt;
}

void FileNodes::set_name(FileNode& node, const FileNode& folder, const std::string& name) const {
  // After renames on the host, an outdated name could make a folder its own ancestor.
  for (const FileNode* ancestor = &folder; ancestor; ancestor = ancestor->parent.get()) {
    if (ancestor == &node)
      return;
  }
  node.parent = by_id_.at(folder.id);
  node.name = name;
}

FileNode& FileNodes::remember(FileNode& folder, const std::string& name, const Place& place) {
  const FileNode::Identity identity = identity_of(place);
  FileNode*& node = by_identity_[identity];
  if (!node) {
    const uint64_t id = next_id_++;
    node = (by_id_[id] = std::make_shared<FileNode>(FileNode{place, id, identity})).get();
  }
  static_cast<Place&>(*node) = place;
  set_name(*node, folder, name);
  ++node->lookups;
  return *node;
}

// Keeps a file open for a while after its lookup. The guest's open() arrives as a lookup and then
// an open request, and must work even if the host replaces the file between the two.
void FileNodes::hold(FileNode& node) {
  const SharedFd fd = open(node);
  if (node.descriptors.empty())
    node.descriptors.push_back(fd);
  else if (!(fcntl(fd->get(), F_GETFL) & O_PATH))
    return;  // the guest has the file open, and that descriptor must close with the guest's
  recent_files_.push_back(fd);
  if (recent_files_.size() > kRecentFiles)
    recent_files_.pop_front();
}

FileNode* FileNodes::look_up(FileNode& folder, const std::string& name) {
  constexpr int kTries = 100;

  for (int tries = 1;; ++tries) {
    const std::optional<Place> place = locate(folder, name);
    if (!place)
      return nullptr;
    FileNode& node = remember(folder, name, *place);
    try {
      if (!node.is_folder())
        hold(node);
      return &node;
    } catch (const std::system_error& error) {
      forget(node.id, 1);
      if (error.code().value() != ESTALE || tries == kTries)
        throw;
    }
  }
}

FileNode& FileNodes::adopt(FileNode& folder, const std::string& name, const SharedFd& file) {
  const Place place{.source = folder.source, .attributes = attributes_of(file->get())};
  const auto known = by_identity_.find(identity_of(place));
  if (known != by_identity_.end() && !known->second->live_descriptor())
    retire(*known->second);  // as in note_new_file()
  return remember(folder, name, place);
}

FileNode* FileNodes::find_known(FileNode& folder, const std::string& name) {
  const std::optional<Place> place = locate(folder, name);
  const auto found = place ? by_identity_.find(identity_of(*place)) : by_identity_.end();
  if (found == by_identity_.end())
    return nullptr;
  found->second->attributes = place->attributes;
  return found->second;
}

void FileNodes::retire(FileNode& node) {
  node.attributes.stx_nlink = 0;
  if (!std::exchange(node.retired, true))
    by_identity_.erase(node.identity);
}

void FileNodes::moved_to(FileNode& folder, const std::string& name) {
  if (FileNode* node = find_known(folder, name))
    set_name(*node, folder, name);
}

void FileNodes::remove(FileNode& folder, const std::string& name,
                       const std::function<void()>& remove) {
  FileNode* node = find_known(folder, name);
  if (!node || (!node->is_folder() && node->attributes.stx_nlink > 1))
    return remove();
  const bool is_channel =
      S_ISFIFO(node->attributes.stx_mode) || S_ISSOCK(node->attributes.stx_mode);
  SharedFd channel = is_channel ? open(*node) : nullptr;
  remove();
  node->unlinked = std::move(channel);
  retire(*node);
}

// If the new file matches a known node, it has reused the inode number of a file that the host
// removed.
void FileNodes::note_new_file(FileNode& folder, const std::string& name) {
  if (FileNode* node = find_known(folder, name))
    retire(*node);
}

void FileNodes::forget(uint64_t id, uint64_t lookups) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end())
    return;
  found->second->lookups -= lookups;
  if (found->second->lookups > 0)
    return;
  if (!found->second->retired)
    by_identity_.erase(found->second->identity);
  by_id_.erase(found);
}

SharedFd FileNodes::open(FileNode& node) {
  if (SharedFd fd = node.live_descriptor())
    return fd;
  if (node.synthetic)
    throw std::system_error(ENOTSUP, std::generic_category());
  if (node.retired)
    throw_stale();

  const View* view = node.parent->view ? node.parent->view->child(node.name) : nullptr;
  const SharedFd fd = std::make_shared<UniqueFd>(
      view && !view->source.empty()
          ? ::open(view->source.c_str(), O_PATH | O_CLOEXEC)
          : openat(open(*node.parent)->get(), node.name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!*fd && errno != ENOENT)
    kfdkit::throw_errno(node.name);
  if (!*fd)
    throw_stale();
  const struct statx found = attributes_of(fd->get());
  if (found.stx_ino != node.attributes.stx_ino ||
      ((found.stx_mode ^ node.attributes.stx_mode) & S_IFMT) != 0)
    throw_stale();

  if (node.is_folder()) {
    node.descriptors.push_back(fd);
    recent_folders_.push_back(fd);
    if (recent_folders_.size() > most_open_folders_)
      recent_folders_.pop_front();
  }
  return fd;
}

void FileNodes::update(FileNode& node) {
  if (node.synthetic) {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    node.attributes.stx_mtime = {now.tv_sec, static_cast<uint32_t>(now.tv_nsec), 0};
    return;
  }
  try {
    node.attributes = attributes_of(open(node)->get());
  } catch (const std::system_error& error) {
    if (error.code().value() != ESTALE)
      throw;
  }
}

uint64_t FileNodes::inode_number(const Place& place, uint64_t host_number) {
  constexpr int kDeviceShift = 48;
  const auto device = device_indices_.try_emplace(device_of(place), device_indices_.size()).first;
  return host_number ^ device->second << kDeviceShift;
}

}  // namespace kfdctl
