// SPDX-License-Identifier: MIT
//
// Fuzzes the thunk's topology reader. The input holds the sysfs and /proc files of a machine, as in
// topology.seed. Each file is a line with '@' and the name that the thunk opens, and then its text.
// The folders are fixed.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "common/system_error.h"
#include "libhsakmt/base/error.h"
#include "libhsakmt/topology/reader.h"

namespace {

namespace fs = std::filesystem;

std::string_view input;

class Folders {
 public:
  Folders() {
    for (const char* folder :
         {"virtual/kfd/kfd/topology/nodes/0", "virtual/kfd/kfd/topology/nodes/1",
          "virtual/kfd/kfd/topology/nodes/2", "virtual/kfd/kfd/topology/nodes/3",
          "system/node/node0/cpu0", "system/node/node1/cpu1", "system/cpu/cpu0/cache",
          "system/cpu/cpu1/cache"})
      fs::create_directories(root / "sys/devices" / folder);
    fs::create_directory(root / "proc");
  }
  Folders(const Folders&) = delete;
  ~Folders() {
    std::error_code ignored;
    fs::remove_all(root, ignored);
  }

  const fs::path root = fs::temp_directory_path() / ("fuzz-topology." + std::to_string(getpid()));
};

int open_from_input(const std::string& name) {
  const std::string heading = "@" + name + "\n";
  const size_t start = input.find(heading);
  if (start == input.npos) {
    errno = ENOENT;
    return -1;
  }
  std::string_view text = input.substr(start + heading.size());
  text = text.substr(0, text.find('@'));
  const int file = kfdkit::checked(memfd_create("file", MFD_CLOEXEC), "memfd_create");
  kfdkit::checked(pwrite(file, text.data(), text.size(), 0), "pwrite");
  return file;
}

}  // namespace

extern "C" int __real_openat(int folder, const char* name, int flags, ...);

extern "C" int __wrap_openat(int folder, const char* name, int flags, ...) {
  static const Folders folders;
  if ((flags & O_DIRECTORY) == 0)
    return open_from_input(name);
  return __real_openat(folder, name[0] == '/' ? (folders.root.native() + name).c_str() : name,
                       flags);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace hsakmt;
  input = {reinterpret_cast<const char*>(data), size};
  try {
    read_topology(Detail::kEverything, [](Node&) { return WhyHidden(); });
  } catch (const Error&) {
    // Expected: most inputs are no topology.
  }
  return 0;
}
