// SPDX-License-Identifier: MIT
//
// The files of the host that a guest knows by number. FUSE calls them nodes.
//
// A guest may know millions, far more than a process can have open. So a node remembers the folder
// and the name under which it was last seen, and is opened again from there when needed. If the
// name has come to mean another file, the error is ESTALE, upon which Linux looks the path up anew.
// A file that the guest has open is reached through that descriptor, so it may be renamed or
// unlinked.
//
// File systems give a removed file's inode number to the next new one at once, while the guest may
// still have the old one's node. That node is therefore retired, so that the new file gets another.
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

// The path that reaches an open file, for the calls that take no descriptor or no O_PATH one.
std::string path_of_descriptor(int fd);

// Where the guest's name for a file leads.
struct Place {
  const View* view = nullptr;    // the plan for this very place, if there is one
  const View* source = nullptr;  // the nearest plan at or above it that has a source
  bool synthetic = false;        // an empty folder that the host does not have
  struct statx attributes {};

  bool writable() const { return !synthetic && source->writable; }
  bool is_folder() const { return S_ISDIR(attributes.stx_mode); }
};

struct Node : Place {
  using Identity = std::array<uint64_t, 6>;

  uint64_t id = 0;
  Identity identity{};
  uint64_t lookups = 0;  // how many references the guest holds
  std::shared_ptr<Node> parent{};
  std::string name{};
  bool retired = false;  // its file has no name any more
  std::vector<std::weak_ptr<const UniqueFd>> descriptors{};
  std::weak_ptr<const UniqueFd> for_readers{};  // see Handle::borrows_fd
  // The guest opens FIFOs and sockets by itself, so this is the only way to an unlinked one.
  SharedFd unlinked{};
  std::optional<std::pair<int64_t, uint32_t>> opened_version{};  // its ctime at the last open

  fs::path guest_path() const;
  // Any open descriptor of the file, or null. While there is one, its inode number is not reused.
  SharedFd live_descriptor();
};

class Nodes {
 public:
  explicit Nodes(const View& top);
  Nodes(const Nodes&) = delete;
  Nodes& operator=(const Nodes&) = delete;
  ~Nodes();

  // The host's name for an entry that the guest names. The other methods take the host's.
  std::string name_on_host(const Node& folder, const std::string& name);

  Node& at(uint64_t id) const;
  // Gives the guest one more reference to an entry of a folder. Null if there is no such entry.
  Node* look_up(Node& folder, const std::string& name);
  // Does that for an entry that was just opened, and may have been replaced since.
  Node& adopt(Node& folder, const std::string& name, const SharedFd& file);
  // Notes the new name of an entry that was renamed.
  void moved_to(Node& folder, const std::string& name);
  // Calls `remove`, which removes or replaces an entry, or else throws.
  void remove(Node& folder, const std::string& name, const std::function<void()>& remove);
  // Call when an entry has just been made for a new file, before looking it up.
  void note_new_file(Node& folder, const std::string& name);
  void forget(uint64_t id, uint64_t lookups);
  // Call before a file may lose its name, so that its space on the disk is freed at once.
  void release_recent_files() { recent_files_.clear(); }

  // Any descriptor of the node, perhaps one with O_PATH.
  SharedFd open(Node& node);
  // Reads the node's attributes again. One that has no name any more keeps its last.
  void update(Node& node);

  // The guest sees one device, so the inode numbers of the host's devices are kept apart.
  uint64_t inode_number(const Place& place, uint64_t host_number);

 private:
  std::optional<Place> locate(Node& folder, const std::string& name);
  Node* find_known(Node& folder, const std::string& name);
  void retire(Node& node);
  Node& remember(Node& folder, const std::string& name, const Place& place);
  void hold(Node& node);
  void set_name(Node& node, const Node& folder, const std::string& name) const;

  std::unordered_map<uint64_t, std::shared_ptr<Node>> by_id_;
  std::map<Node::Identity, Node*> by_identity_;
  const size_t most_open_folders_;
  std::deque<SharedFd> recent_folders_;
  std::deque<SharedFd> recent_files_;
  std::map<uint64_t, uint64_t> device_indices_;
  uint64_t next_id_ = 1;
  std::string own_suffix_;        // see View::own_names
  std::set<fs::path> own_files_;  // to be removed at the end
};

}  // namespace kfdctl
