// SPDX-License-Identifier: MIT
#include "tests/stress/machine.h"

#include <fcntl.h>

#include <fstream>
#include <thread>

#include "common/system_error.h"

namespace kfdkit::test {
namespace {

uint64_t count_entries(const fs::path& folder) {
  std::error_code gone;
  return std::distance(fs::directory_iterator(folder, gone), {});
}

std::map<std::string, uint64_t> take_counts() {
  std::map<std::string, uint64_t> counts = {
      {"clients", count_entries("/sys/class/kfd/kfd/proc")},
      {"references to the module", number_after("/sys/module/kfdkit_amdgpu/refcnt")},
  };
  for (const fs::path& device : gpu_devices()) {
    counts["VRAM"] += number_after(device / "mem_info_vram_used");
    counts["GTT"] += number_after(device / "mem_info_gtt_used");
  }
  for (const fs::path& process : engine_processes())
    counts["engine threads"] += count_entries(process / "task");
  for (const fs::path& process : fs::directory_iterator("/proc"))
    counts["descriptors"] += count_entries(process / "fd");
  return counts;
}

}  // namespace

void write_text(const fs::path& file, const std::string& text) {
  const UniqueFd fd(checked(open(file.c_str(), O_WRONLY | O_CLOEXEC), file.native()));
  checked(write(fd.get(), text.data(), text.size()), file.native());
}

std::string text_after(const fs::path& file, const std::string& key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key))
      return line.substr(key.size());
  }
  throw std::runtime_error(file.native() + " has no line '" + key + "'");
}

uint64_t number_after(const fs::path& file, const std::string& key) {
  return std::stoull(text_after(file, key));
}

uint64_t setting(const char* variable, uint64_t otherwise) {
  const char* value = std::getenv(variable);
  return value ? std::stoull(value) : otherwise;
}

uint64_t oom_kills() { return number_after("/proc/vmstat", "oom_kill "); }

std::vector<fs::path> gpu_devices() {
  std::vector<fs::path> devices;
  for (const fs::path& entry : fs::directory_iterator("/sys/bus/pci/drivers/kfdkit")) {
    if (fs::exists(entry / "mem_info_vram_used"))
      devices.push_back(entry);
  }
  return devices;
}

fs::path only_worker() {
  std::vector<fs::path> processes;
  if (!eventually([&] { return (processes = engine_processes()).size() == 2; }))
    throw std::runtime_error("the engine does not have exactly one worker");
  const bool first_is_worker =
      text_after(processes[0] / "status", "PPid:\t") == processes[1].filename();
  return processes[first_is_worker ? 0 : 1];
}

Cgroup::Cgroup(const std::string& name, const std::string& controllers)
    : folder_("/sys/fs/cgroup/" + name) {
  write_text(folder_.parent_path() / "cgroup.subtree_control", controllers);
  fs::create_directory(folder_);
}

Cgroup::~Cgroup() {
  EXPECT_TRUE(eventually([&] { return rmdir(folder_.c_str()) == 0; })) << "a process is left in it";
}

void MachineTest::SetUp() {
  if (!in_guest())
    GTEST_SKIP() << "this needs a guest of `kfdctl run`, and $KFDCTL";
  // Waits for the counts to settle, because the files of an earlier test's processes are closed a
  // little after they exit.
  ASSERT_TRUE(eventually([&] {
    std::this_thread::sleep_for(kGlance);
    const auto before = std::exchange(counts_, take_counts());
    return before == counts_;
  }));
}

void MachineTest::TearDown() {
  if (!counts_.empty() && !eventually([&] { return take_counts() == counts_; })) {
    EXPECT_EQ(take_counts(), counts_);
  }
}

void MachineTest::expect_a_new_client_to_work() {
  in_child([] {
    const Buffer vram = Buffer::vram(gpu(), kMiB), pinned = Buffer::pinned(kMiB);
    AqlQueue queue(gpu());
    SdmaQueue copier(gpu());
    queue.fill(vram.data(), 7, kMiB);
    ASSERT_TRUE(queue.finish());
    copier.copy(pinned.data(), vram.data(), kMiB);
    ASSERT_TRUE(copier.finish());
    EXPECT_TRUE(all_equal(pinned.as(), 7));
  });
}

}  // namespace kfdkit::test
