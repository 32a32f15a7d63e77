// SPDX-License-Identifier: MIT
//
// The table of host files that a guest knows by id. FUSE calls them nodes.
//
// A guest may know millions of files, far more than a process can have open. So a node records the
// folder and name under which its file was last seen, and the file is reopened from there when
// needed. If that name now leads to another file, the error is ESTALE, which makes Linux look the
// path up again. A file that the guest has open is reached through its descriptor instead, so it
// may be renamed or unlinked.
//
// File systems reuse a removed file's inode number at once, while the guest may still hold the old
// file's node. That node is then retired: it is no longer found by identity, so the new file gets a
// new node.
#pragma once

#include <sys/stat.h>

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "tools/kfdctl/share/view.h"

namespace kfdctl {

using SharedFd = std::shared_ptr<const UniqueFd>;

// The /proc/self/fd path of an open file, for system calls that cannot take an O_PATH descriptor.
std::string path_of_descriptor(int fd);

// What a path in the guest resolves to on the host.
struct Place {
  const View* view = nullptr;    // the view's entry for exactly this path, if it has one
  const View* source = nullptr;  // the nearest entry at or above this path that has a source
  bool synthetic = false;        // an empty folder that the host does not have
  struct statx attributes {};

  bool writable() const { return !synthetic && source->writable; }
  bool is_folder() const { return S_ISDIR(attributes.stx_mode); }
};

struct FileNode : Place {
  using Identity = std::array<uint64_t, 6>;

  uint64_t id = 0;
  Identity identity{};
  uint64_t lookups = 0;  // how many references the guest holds
  std::shared_ptr<FileNode> parent{};
  std::string name{};
  bool retired = false;  // the file has been unlinked
  std::vector<std::weak_ptr<const UniqueFd>> descriptors{};
  std::weak_ptr<const UniqueFd> for_readers{};  // see Handle::borrows_fd
  // Keeps an unlinked FIFO or socket reachable. The guest opens those without asking the server, so
  // there is no other descriptor.
  SharedFd unlinked{};
  std::optional<std::pair<int64_t, uint32_t>> opened_version{};  // its ctime at the last open

  fs::path guest_path() const;
  // Any open descriptor of the file, or null. While there is one, its inode number is not reused.
  SharedFd live_descriptor();
};

class FileNodes {
 public:
  explicit FileNodes(const View& top);
  FileNodes(const FileNodes&) = delete;
  FileNodes& operator=(const FileNodes&) = delete;
  ~FileNodes();

  // Translates the guest's name for an entry to the host's (see View::own_names). The other methods
  // take the host's name.
  std::string name_on_host(const FileNode& folder, const std::string& name);

  FileNode& at(uint64_t id) const;
  // Gives the guest one more reference to an entry of a folder. Null if there is no such entry.
  FileNode* look_up(FileNode& folder, const std::string& name);
  // Like look_up(), for an entry that was just opened as `file` and may have been replaced since.
  FileNode& adopt(FileNode& folder, const std::string& name, const SharedFd& file);
  // Notes the new name of an entry that was renamed.
  void moved_to(FileNode& folder, const std::string& name);
  // Calls `remove`, which must unlink or replace the entry or throw, and retires the entry's node.
  void remove(FileNode& folder, const std::string& name, const std::function<void()>& remove);
  // Call when an entry has just been made for a new file, before looking it up.
  void note_new_file(FileNode& folder, const std::string& name);
  void forget(uint64_t id, uint64_t lookups);
  // Call before a file may be unlinked, so that no cached descriptor keeps its disk space in use.
  void release_recent_files() { recent_files_.clear(); }

  // Any descriptor of the node, perhaps one with O_PATH.
  SharedFd open(FileNode& node);
  // Refreshes the node's attributes. The node of an unlinked file keeps its last ones.
  void update(FileNode& node);

  // The guest sees one device, so an index of the host's device goes into the inode number's high
  // bits.
  uint64_t inode_number(const Place& place, uint64_t host_number);

 private:
  std::optional<Place> locate(FileNode& folder, const std::string& name);
  FileNode* find_known(FileNode& folder, const std::string& name);
  void retire(FileNode& node);
  FileNode& remember(FileNode& folder, const std::string& name, const Place& place);
  void hold(FileNode& node);
  void set_name(FileNode& node, const FileNode& folder, const std::string& name) const;

  std::unordered_map<uint64_t, std::shared_ptr<FileNode>> by_id_;
  std::map<FileNode::Identity, FileNode*> by_identity_;
  const size_t most_open_folders_;
  std::deque<SharedFd> recent_folders_;
  std::deque<SharedFd> recent_files_;
  std::map<uint64_t, uint64_t> device_indices_;
  uint64_t next_id_ = 1;
  std::string own_suffix_;        // see View::own_names
  std::set<fs::path> own_files_;  // to be removed at the end
};

}  // namespace kfdctl
