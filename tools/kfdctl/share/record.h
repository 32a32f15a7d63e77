// SPDX-License-Identifier: MIT
#pragma once

#include <set>
#include <string>

#include "tools/kfdctl/files.h"

namespace kfdctl {

// What the file server saw that the user may have to be told at the end of a run.
struct FileRecord {
  fs::path first_refused;  // a file that only the guest's read-only view kept from being written
  fs::path folder_to_share;
  std::string first_loss;  // why a store to a mapped file did not reach the host
  std::set<fs::path> programs;
  std::set<fs::path> libraries;
};

}  // namespace kfdctl
