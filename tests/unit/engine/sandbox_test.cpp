// SPDX-License-Identifier: MIT
#include "engine/process/sandbox.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <csignal>
#include <thread>

namespace kfdkit::engine {
namespace {

// Exits with the errno of the attempt, or with 0 if that succeeds.
void try_confined(const std::function<long()>& attempt) {
  confine_worker();
  _exit(attempt() < 0 ? errno : 0);
}

TEST(Sandbox, AWorkerReachesNothingOutsideItself) {
  const pid_t outside = getpid();
  const std::function<long()> attempts[] = {
      [] { return open("/proc/self/status", O_RDONLY); },
      [] { return socket(AF_UNIX, SOCK_STREAM, 0); },
      [] { return fork(); },
      [] { return execl("/bin/true", "true", nullptr); },
      [&] { return kill(outside, 0); },
      [&] { return tgkill(outside, outside, 0); },
      [&] { return ptrace(PTRACE_PEEKDATA, outside, nullptr, nullptr); },
      [&] { return setpriority(PRIO_PROCESS, outside, getpriority(PRIO_PROCESS, 0)); },
      [] { return ioctl(STDERR_FILENO, TIOCNOTTY); },
      [] { return write(STDOUT_FILENO, "", 0); },
      [] { return mprotect(nullptr, 0, PROT_EXEC); },
  };
  for (const auto& attempt : attempts)
    EXPECT_EXIT(try_confined(attempt), testing::ExitedWithCode(ENOSYS), "") << &attempt - attempts;
}

TEST(Sandbox, AWorkerHasThreadsMemoryAndItsLog) {
  const auto work = [] {
    std::vector<char> large;
    std::thread([&] { large.resize(64 << 20); }).join();
    return write(STDERR_FILENO, "done", 4);
  };
  EXPECT_EXIT(try_confined(work), testing::ExitedWithCode(0), "done");
}

}  // namespace
}  // namespace kfdkit::engine
