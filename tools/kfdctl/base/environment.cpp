// SPDX-License-Identifier: MIT
#include "tools/kfdctl/base/environment.h"

#include <fmt/format.h>

#include <sstream>

#include "tools/kfdctl/base/failure.h"

namespace kfdctl {
namespace {

constexpr const char* kLibraryPath = "LD_LIBRARY_PATH";

}  // namespace

Environment Environment::of_this_process() {
  Strings entries;
  for (char** entry = environ; *entry; ++entry)
    entries.emplace_back(*entry);
  return Environment(std::move(entries));
}

std::optional<std::string> Environment::get(const std::string& name) const {
  for (const std::string& entry : entries_) {
    if (entry.starts_with(name + '='))
      return entry.substr(name.size() + 1);
  }
  return std::nullopt;
}

void Environment::unset(const std::string& name) {
  std::erase_if(entries_, [&](const std::string& entry) { return entry.starts_with(name + '='); });
}

void Environment::assign(const std::string& entry) {
  const size_t equals = entry.find('=');
  if (equals == 0 || equals == std::string::npos)
    fail("--env needs NAME=VALUE, not '{}'", entry);
  unset(entry.substr(0, equals));
  entries_.push_back(entry);
}

void Environment::prefer_libraries_in(const fs::path& folder) {
  if (folder.native().find_first_of(":;") != std::string::npos)
    fail("{} cannot hold '{}'; move kfdkit to a path without ':' or ';'", kLibraryPath,
         folder.native());
  ignore_libraries_in(folder);
  // An empty element of LD_LIBRARY_PATH would mean the current folder.
  const std::string rest = get(kLibraryPath).value_or("");
  assign(fmt::format("{}={}{}{}", kLibraryPath, folder.native(), rest.empty() ? "" : ":", rest));
}

void Environment::ignore_libraries_in(const fs::path& folder) {
  std::istringstream path(get(kLibraryPath).value_or("") + ':');
  Strings folders;
  for (std::string element; std::getline(path, element, ':');)
    folders.push_back(element);
  if (std::erase(folders, folder.native()) == 0)
    return;
  unset(kLibraryPath);
  if (!folders.empty())
    assign(fmt::format("{}={}", kLibraryPath, fmt::join(folders, ":")));
}

}  // namespace kfdctl
