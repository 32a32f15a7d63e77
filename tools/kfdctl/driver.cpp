// SPDX-License-Identifier: MIT
#include "tools/kfdctl/driver.h"

#include <fmt/format.h>
#include <kfdkit/gpu_profiles.h>
#include <kfdkit/vgpu_engine.h>

#include <csignal>

#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/gpu_spec.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;

bool has_open(pid_t pid, const fs::path& file) {
  std::error_code gone;
  for (fs::directory_iterator fd(fmt::format("/proc/{}/fd", pid), gone), end; fd != end;
       fd.increment(gone)) {
    if (fs::read_symlink(*fd, gone) == file)
      return true;
  }
  return false;
}

}  // namespace

std::string gpus_parameter(const Strings& profiles) {
  if (profiles.empty())
    return kfdkit_gpu_profiles[0].name;
  unsigned gpus = 0;
  for (const std::string& card : profiles)
    gpus += check_gpu_spec(card);
  if (gpus > KFDKIT_MAX_GPUS)
    fail("{} GPUs are too many; there can be at most {}", gpus, KFDKIT_MAX_GPUS);
  return fmt::format("{}", fmt::join(profiles, ","));
}

std::unique_ptr<Child> start_engine(const fs::path& program, const Child::Options& options) {
  auto engine = std::make_unique<Child>(Strings{program}, options);
  while (!has_open(engine->pid(), VGPU_ENGINE_DEVICE)) {
    if (wait_readable(engine->pidfd(), 20ms))
      fail("{} {} before it attached", program.native(), describe_wait_status(engine->wait()));
  }
  return engine;
}

void stop_engine(pid_t pid) {
  const UniqueFd pidfd = open_pidfd(pid);
  kill(pid, SIGTERM);
  kill(pid, SIGCONT);
  if (wait_readable(pidfd.get(), 20s))
    return;
  kill(pid, SIGKILL);
  if (!wait_readable(pidfd.get(), 20s))
    fail("the engine cannot be killed");
}

}  // namespace kfdctl
