// SPDX-License-Identifier: MIT
#include "tools/kfdctl/module/engine.h"

#include <csignal>
#include <fstream>
#include <thread>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;

// How long the engine may take to start or to react to a signal, even in a busy emulated guest.
constexpr std::chrono::seconds kPatience = 60s;

// Whether every live thread of the process group is in one of `states`, as /proc/PID/stat spells
// them.
bool group_is_in(pid_t group, std::string_view states) {
  std::error_code gone;
  for (const fs::path& process : fs::directory_iterator("/proc")) {
    const pid_t pid = std::atoi(process.filename().c_str());
    if (pid <= 0 || getpgid(pid) != group)
      continue;
    for (fs::directory_iterator thread(process / "task", gone), end; thread != end;
         thread.increment(gone)) {
      std::string line;
      std::getline(std::ifstream(thread->path() / "stat"), line);
      if (!line.empty() && states.find(line.at(line.rfind(')') + 2)) == states.npos)
        return false;
    }
  }
  return true;
}

}  // namespace

std::unique_ptr<Child> start_engine(const fs::path& program, Child::Options options,
                                    const Strings& arguments, const Strings& environment) {
  Pipe ready = make_pipe();
  Strings command{program, "--ready-fd", std::to_string(ready.write.get())};
  command.insert(command.end(), arguments.begin(), arguments.end());
  options.inherited.push_back(ready.write.get());
  options.environment = environment;

  auto engine = std::make_unique<Child>(command, options);
  ready.write = {};
  if (!wait_readable(ready.read.get(), kPatience))
    fail("{} did not attach within {} s", program.native(), kPatience.count());
  if (read_all(ready.read.get(), 0).empty())
    fail("{} {} before it attached", program.native(), describe_wait_status(engine->wait()));
  return engine;
}

void signal_engine(pid_t pid, int signal) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  kfdkit::checked(kill(-pid, signal), "cannot signal the engine");
  while (signal != SIGCONT && !group_is_in(pid, signal == SIGSTOP ? "TZX" : "ZX")) {
    if (std::chrono::steady_clock::now() > deadline)
      fail("the engine does not react to signal {}", signal);
    std::this_thread::sleep_for(1ms);
  }
}

void stop_engine(pid_t pid) {
  const UniqueFd pidfd = open_pidfd(pid);
  kill(pid, SIGTERM);
  kill(pid, SIGCONT);
  wait_readable(pidfd.get(), 20s);
  try {
    signal_engine(pid, SIGKILL);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_process)
      throw;
  }
}

}  // namespace kfdctl
