// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/installed_kernels.h"

#include <algorithm>
#include <cstring>

namespace kfdctl {
namespace {

std::optional<fs::path> find_image(const fs::path& root, const fs::path& modules_folder) {
  std::optional<fs::path> unreadable;
  for (const fs::path& image : {root / "boot" / ("vmlinuz-" + modules_folder.filename().native()),
                                modules_folder / "vmlinuz"}) {
    if (is_readable(image))
      return image;
    if (std::error_code hidden; !unreadable && fs::exists(image, hidden))
      unreadable = image;
  }
  return unreadable;
}

}  // namespace

std::vector<GuestKernel> installed_kernels(const fs::path& root) {
  std::vector<GuestKernel> kernels;
  for (const fs::path& folder : entries_of(root / "lib/modules")) {
    if (const std::optional<fs::path> image = find_image(root, folder))
      kernels.push_back({folder.filename(), *image, root});
  }
  std::sort(kernels.begin(), kernels.end(), [](const GuestKernel& a, const GuestKernel& b) {
    return strverscmp(a.release.c_str(), b.release.c_str()) > 0;
  });
  return kernels;
}

}  // namespace kfdctl
