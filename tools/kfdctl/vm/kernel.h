// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tools/kfdctl/base/layout.h"

struct kmod_ctx;

namespace kfdctl {

// A Linux kernel that a guest can boot.
struct GuestKernel {
  // The path is that of an image, a built tree, or a folder from scripts/fetch-kernel.
  static GuestKernel at(const fs::path& path);

  fs::path modules_folder() const { return root / "lib/modules" / release; }

  std::string release;
  fs::path image;
  fs::path root;  // holds lib/modules, if the kernel has modules
};

bool is_readable(const fs::path& file);

// Throws, with advice, if the user may not read the image.
void require_readable_image(const fs::path& image);

// The release that the header of a bzImage names.
std::string read_image_release(const fs::path& image);

// The release that a module was built for.
std::string read_module_release(const fs::path& file);

// The file that modprobe would load, in whichever folder and compression the distribution keeps it.
std::optional<fs::path> find_installed_module(const GuestKernel& kernel, const std::string& name);

// Collects modules of one kernel, each after those that it depends on.
class ModuleList {
 public:
  explicit ModuleList(const GuestKernel& kernel);

  // Returns false if the kernel has it neither as a module nor built in.
  bool add(const std::string& name);
  void add_dependencies_of(const fs::path& file);

  const std::vector<fs::path>& files() const { return files_; }

 private:
  std::unique_ptr<kmod_ctx, kmod_ctx* (*)(kmod_ctx*)> context_;
  std::string release_;
  std::set<std::string> present_;
  std::vector<fs::path> files_;
};

}  // namespace kfdctl
