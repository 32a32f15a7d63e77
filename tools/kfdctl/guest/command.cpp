// SPDX-License-Identifier: MIT
// Linux ignores Ctrl-Z for an orphaned process group: one with no parent in its own session other
// than process 1. So a session leader stands between process 1 and the command, as a shell would.
#include "tools/kfdctl/guest/command.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/guest/mounts.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

void set_limit(int resource, rlim_t soft, rlim_t hard) {
  constexpr const char* kMostFiles = "/proc/sys/fs/nr_open";
  if (resource == RLIMIT_NOFILE && hard > std::stoul(read_line(kMostFiles)))
    write_file(kMostFiles, std::to_string(hard));
  const rlimit limit{soft, hard};
  checked(setrlimit(resource, &limit), "cannot set the command's limits");
}

// Programs name temporary files after their pid, and all guests share the host's folders. Starting
// each guest's pids at a random number keeps those names apart.
void number_processes_after(int pid) {
  constexpr const char* kLastPid = "/proc/sys/kernel/ns_last_pid";
  if (!fs::exists(kLastPid))  // a kernel without CHECKPOINT_RESTORE
    return;
  write_file("/proc/sys/kernel/pid_max", std::to_string(GuestSpec::kPids));
  write_file(kLastPid, std::to_string(pid));
}

void take_foreground(int terminal) {
  catch_signals({SIGTTOU});
  checked(tcsetpgrp(terminal, getpid()), "tcsetpgrp");
}

[[noreturn]] void become_command(const ProcessSpec& process, const CommandDescriptors& descriptors,
                                 UniqueFd& report) {
  checked(chdir(process.folder.c_str()), process.folder);
  umask(process.umask);
  for (const int number : process.ignored_signals)
    signal(number, SIG_IGN);

  // Renumbering the file descriptors temporarily needs more than the command's limit allows.
  const rlim_t files = process.descriptors.back().number + process.descriptors.size() + kInitFiles;
  set_limit(RLIMIT_NOFILE, files, files);
  descriptors.install(report);
  for (size_t resource = 0; resource < process.limits.size(); ++resource)
    set_limit(static_cast<int>(resource), process.limits[resource][0], process.limits[resource][1]);

  checked(setgroups(process.groups.size(), process.groups.data()), "setgroups");
  checked(setgid(process.group), "setgid");
  checked(setuid(process.user), "setuid");
  exec_command(process.command, process.environment);
}

// Reports each stop of the command. Its exit is left unreaped, so that process 1 gets the status.
void report_stops(pid_t command, int stops) {
  siginfo_t change{};
  while (waitid(P_PID, command, &change, WEXITED | WSTOPPED | WNOWAIT) == 0 &&
         change.si_code == CLD_STOPPED) {
    const char number = static_cast<char>(change.si_status);
    waitid(P_PID, command, &change, WSTOPPED | WNOHANG);
    write_all(stops, {&number, 1});
  }
}

// The session leader. `report` gets the command's pid and a newline, and then an error message if
// the command could not start.
void lead_session(const GuestSpec& spec, const CommandDescriptors& descriptors,
                  const std::string& terminal_path, UniqueFd& report, int stops) {
  prctl(PR_SET_NAME, "kfdctl-session");
  checked(setsid(), "setsid");
  UniqueFd terminal;
  if (!terminal_path.empty()) {
    terminal = open_file(terminal_path, O_RDWR);
    checked(ioctl(terminal.get(), TIOCSCTTY, 0), "TIOCSCTTY");
  }
  number_processes_after(spec.last_pid);
  const pid_t command = fork_and_run([&] {
    write_all(report.get(), fmt::format("{}\n", getpid()));
    try {
      checked(setpgid(0, 0), "setpgid");
      if (terminal)
        take_foreground(terminal.get());
      if (spec.other_root) {
        checked(unshare(CLONE_NEWNS), "unshare");
        enter_root(spec, GuestSpec::kOtherRoot);
      }
      become_command(spec.process, descriptors, report);
    } catch (const std::exception& error) {
      write_all(report.get(), error.what());
    }
  });
  catch_signals({SIGTERM});  // on a timeout, all of the command's processes get SIGTERM
  checked(dup2(stops, STDIN_FILENO), "dup2");
  if (terminal)
    checked(dup2(terminal.get(), STDOUT_FILENO), "dup2");
  checked(close_range(STDERR_FILENO + 1, ~0U, 0), "close_range");
  report_stops(command, STDIN_FILENO);
  // When a session leader exits, the foreground group gets SIGHUP. Taking the foreground first
  // spares the processes that the command has left running.
  if (terminal)
    take_foreground(STDOUT_FILENO);
  _exit(0);
}

}  // namespace

RunningCommand start_command(const GuestSpec& spec, const CommandDescriptors& descriptors,
                             const std::string& terminal) {
  Pipe report = make_pipe();
  Pipe stops = make_pipe();
  fork_and_run([&] { lead_session(spec, descriptors, terminal, report.write, stops.write.get()); });
  report.write = {};

  const std::string text = read_all(report.read.get());
  if (!text.ends_with('\n'))
    fail("cannot start the command: {}", text.substr(text.find('\n') + 1));
  return {std::stoi(text), std::move(stops.read)};
}

}  // namespace kfdctl
