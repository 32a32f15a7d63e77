// SPDX-License-Identifier: MIT
#pragma once

#include <set>
#include <string>

#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// What the file server observed, for the messages at the end of a run.
struct FileRecord {
  fs::path first_refused;  // the first file that could not be written only because it is not shared
  fs::path folder_to_share;
  std::string first_loss;  // why a store to a mapped file did not reach the host
  std::set<fs::path> programs;
  std::set<fs::path> libraries;
};

}  // namespace kfdctl
