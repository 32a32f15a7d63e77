// SPDX-License-Identifier: MIT
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/kfdctl/files.h"

namespace kfdctl {

// The tree of files that a guest sees, as a plan. Like a table of mounts, it names only the places
// where something of the host is put. Below such a place the host's own tree goes on.
struct View {
  // The file or folder of the host that appears here. Without one, this is a folder on the way to
  // `children`: the host's, if it has one there, and otherwise an empty one.
  fs::path source{};
  bool writable = false;
  std::map<std::string, View> children{};

  // Entries of this folder whose names begin like one of these describe the guest's machine, and
  // mean nothing to the host or to another guest. The host has them under other names for a while.
  std::vector<std::string> own_names{};

  // The view at the normal path `place` below this one, which is added if it is missing.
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
