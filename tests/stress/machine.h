// SPDX-License-Identifier: MIT
//
// Helpers that inspect and disturb the guest. The test process itself never opens a GPU, only its
// children do, so that every resource of the driver can be counted before and after a test.
#pragma once

#include <map>

#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {

namespace fs = std::filesystem;

void write_text(const fs::path& file, const std::string& text);
// The rest of the first line that begins with `key`. Throws if there is none.
std::string text_after(const fs::path& file, const std::string& key = "");
uint64_t number_after(const fs::path& file, const std::string& key = "");
uint64_t setting(const char* variable, uint64_t otherwise);

// How many processes the OOM killer has ended since the boot.
uint64_t oom_kills();

// The folders of the virtual GPUs in sysfs.
std::vector<fs::path> gpu_devices();
// The folder in /proc of the engine's worker. Waits until there is exactly one.
fs::path only_worker();

class Cgroup {
 public:
  // Enables the controllers in the root cgroup, and creates this one below it.
  explicit Cgroup(const std::string& name = "stress", const std::string& controllers = "+memory");
  Cgroup(const Cgroup&) = delete;
  ~Cgroup();

  void enter() const { write_text(folder_ / "cgroup.procs", "0"); }
  fs::path operator/(const char* file) const { return folder_ / file; }

 private:
  const fs::path folder_;
};

// Skips the test outside a guest, and fails it if it leaves memory or file descriptors in use.
class MachineTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  static const Gpu& gpu() { return open_gpus().front(); }
  static void expect_a_new_client_to_work();

 private:
  std::map<std::string, uint64_t> counts_;
};

}  // namespace kfdkit::test
