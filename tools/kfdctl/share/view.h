// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// Describes the tree of files that a guest sees. Like a mount table, it lists only the paths at
// which a host file or folder is placed. Below such a path, the host's own tree continues.
struct View {
  // The host's file or folder that appears at this path. If empty, this is only a folder on the way
  // to `children`: the host's folder at that path if there is one, and otherwise an empty folder.
  fs::path source{};
  bool writable = false;
  std::map<std::string, View> children{};

  // Name prefixes of entries in this folder that are private to the guest, because they describe
  // its GPUs. On the host, such entries get a unique suffix, and are removed at the end of the run.
  std::vector<std::string> own_names{};

  // The entry at the normalised path `place` below this one. It is added if it is missing.
  View& at(const fs::path& place) {
    View* view = this;
    for (const fs::path& name : place.relative_path())
      view = &view->children[name];
    return *view;
  }

  void put(const fs::path& place, const fs::path& from, bool may_write) {
    View& view = at(place);
    view.source = from;
    view.writable = may_write;
  }

  const View* child(const std::string& name) const {
    const auto found = children.find(name);
    return found == children.end() ? nullptr : &found->second;
  }
};

}  // namespace kfdctl
