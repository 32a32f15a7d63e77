// SPDX-License-Identifier: MIT
// Process 1 of the guest. It sets the machine up, runs the command with its streams carried over
// the link, and reports how it ended. The host then kills the machine, so nothing here powers off.
// An error before the link is up goes to the console, which the host shows.
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <sstream>

#include "common/system_error.h"
#include "tools/kfdctl/base/descendants.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/output.h"
#include "tools/kfdctl/guest/channels.h"
#include "tools/kfdctl/guest/command.h"
#include "tools/kfdctl/guest/control.h"
#include "tools/kfdctl/guest/health.h"
#include "tools/kfdctl/guest/host_files.h"
#include "tools/kfdctl/guest/mounts.h"
#include "tools/kfdctl/guest/network.h"
#include "tools/kfdctl/guest/pty.h"
#include "tools/kfdctl/kfd/queue_status.h"
#include "tools/kfdctl/module/module.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;
using kfdkit::checked;
using Clock = std::chrono::steady_clock;

// The fourth field of /proc/loadavg counts the threads that are runnable at this instant.
bool other_threads_can_run() {
  std::string load;
  unsigned running = 0;
  std::istringstream(read_line("/proc/loadavg")) >> load >> load >> load >> running;
  return running > 1;
}

std::string names_of(const Pids& pids) {
  std::set<std::string> names;
  for (const pid_t pid : pids) {
    if (std::string name; std::getline(std::ifstream(fmt::format("/proc/{}/comm", pid)), name))
      names.insert(" " + printable(name));
  }
  return fmt::format("{}", fmt::join(names, ","));
}

class Init {
 public:
  explicit Init(GuestSpec spec)
      : spec_(std::move(spec)),
        signals_(catch_signals({SIGCHLD, SIGIO})),
        link_(open_channel(spec_.ports, GuestSpec::kLink),
              std::bind_front(&Init::on_message, this)) {}

  [[noreturn]] void run() {
    link_.send(GuestLink::Message::kBooted);
    link_.pump({}, 0ms);
    attempt([this] {
      set_up();
      start();
      while (!status_ && Clock::now() < last_moment_)
        pump(needs_polling() ? std::optional(20ms) : std::nullopt);
      if (status_)
        link_.send(GuestLink::Message::kEnded);
      let_the_rest_finish();
    });
    attempt([this] { end_processes(); });
    if (descriptors_)
      descriptors_->report_offsets();
    attempt(flush_host_files);
    attempt([this] { unload_module(); });
    link_.drain();
    while (!link_.sources_ended())
      link_.pump();
    attempt(check_taint);
    link_.send(GuestLink::Message::kFinished, std::to_string(status_.value_or(0)));
    for (;;)
      link_.pump();
  }

 private:
  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const std::exception& error) {
      link_.send(GuestLink::Message::kFailure, error.what());
    }
  }

  void set_up() {
    constexpr rlimit kDescriptors{kInitFiles, kInitFiles};
    checked(setrlimit(RLIMIT_NOFILE, &kDescriptors), "setrlimit");

    mount_kernel_interfaces();
    mount_host_files(spec_.ports);
    enter_root(spec_, GuestSpec::kHostRoot);
    checked(sethostname(spec_.hostname.data(), spec_.hostname.size()), "sethostname");
    raise_loopback();
    if (spec_.network)
      connect_network(open_channel(spec_.ports, GuestSpec::kNetwork), spec_.host_ports);

    link_.add_source(GuestLink::kEngineError,
                     std::make_unique<Source>(GuestControl::create(spec_)));
    control_.emplace(spec_);
    if (!spec_.module.empty())
      control_->load_module();
    control_->give_devices_to_user();
    if (!spec_.engine.empty())
      control_->start_engine();
  }

  void start() {
    if (!spec_.process.terminal_mode.empty())
      pty_.emplace(spec_.process, link_);
    const std::string terminal = pty_ ? pty_->path() : "";
    descriptors_.emplace(spec_.process, terminal, link_);
    command_ = start_command(spec_, *descriptors_, terminal);
    descriptors_->close_pipes();
    if (pty_)
      pty_->connect();
    link_.send(GuestLink::Message::kStarted);
  }

  bool needs_polling() {
    return (pty_ && pty_->watch_for_demand()) || descriptors_->has_sockets() || asked_to_end();
  }

  void pump(std::optional<std::chrono::milliseconds> limit) {
    link_.pump({{signals_.get(),
                 [this] {
                   if (read_signal(signals_.get()) == SIGCHLD)
                     reap();
                 }},
                {command_.stops.get(), [this] { report_stop(); }}},
               limit);
  }

  void report_stop() {
    char number = 0;
    if (!read_exactly(command_.stops.get(), &number, 1)) {
      command_.stops = {};
    } else if (!ending_) {
      link_.read_sources();
      link_.send(GuestLink::Message::kStopped, std::to_string(number));
    }
  }

  void on_message(GuestLink::Message message, const std::string& text) {
    if (message == GuestLink::Message::kSignal) {
      int number = 0;
      int target = 0;
      std::istringstream(text) >> number >> target;
      signal_command(number, static_cast<GuestLink::SignalTarget>(target));
      link_.send(GuestLink::Message::kSignalled);
    } else if (message == GuestLink::Message::kTimeIsUp) {
      for (const std::string& line : describe_queues_of(commands_processes()))
        link_.send(GuestLink::Message::kNotice, line);
      ask_processes_to_end();
    } else if (pty_) {
      pty_->handle(message, text);
    }
  }

  void signal_command(int number, GuestLink::SignalTarget target) {
    if (command_.pid < 0)
      return;
    group_signalled_ |= target != GuestLink::SignalTarget::kCommand && number != SIGCONT;
    if (status_) {
      for (const pid_t pid : commands_processes())
        kill(pid, number);
    } else if (target == GuestLink::SignalTarget::kForeground && pty_ && pty_->foreground() > 0) {
      kill(-pty_->foreground(), number);
    } else if (target == GuestLink::SignalTarget::kCommand || kill(-command_.pid, number) < 0) {
      kill(command_.pid, number);
    }
  }

  Pids commands_processes() const {
    const std::optional<pid_t> engine = control_->engine_pid();
    return find_descendants(engine ? Pids{*engine} : Pids());
  }

  void ask_processes_to_end() {
    if (asked_to_end())
      return;
    const Pids pids = commands_processes();
    if (status_ && !pids.empty())
      link_.send(GuestLink::Message::kNotice,
                 "ended what the command left running:" + names_of(pids));
    signal_and_continue(pids, SIGTERM);
    last_moment_ = Clock::now() + GuestSpec::kTimeToEnd;
  }

  bool asked_to_end() const { return last_moment_ != Clock::time_point::max(); }

  void pump_for(Clock::duration time) {
    for (const Clock::time_point end = Clock::now() + time; Clock::now() < end;)
      pump(std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now()));
  }

  // Waits until the command's processes are gone or `done` returns true. Returns whether any is
  // left. It looks for them every 10 ms, because looking after each event of the link would slow
  // their output.
  bool wait_for_processes(const std::function<bool()>& done) {
    for (; reap() && !commands_processes().empty(); pump_for(10ms)) {
      if (done())
        return true;
    }
    return false;
  }

  // Whether any process is computing, waiting for a file, or waiting for init to take its output.
  // This is a sample, which can miss a process that is between two of these states.
  bool work_is_seen() const {
    return other_threads_can_run() || host_files_are_busy() || link_.sources_have_data();
  }

  // Under env(1), processes that the command leaves behind keep running, but a guest has to end.
  // Such a process may be a `tee` with output still to write, or a server that never exits. So init
  // waits for as long as any of them is active. After a signal they also get time to clean up,
  // during which they may sleep.
  void let_the_rest_finish() {
    constexpr int kQuietSamples = 4;

    Clock::time_point sampled = Clock::now();
    const bool signalled = group_signalled_ || WIFSIGNALED(status_.value_or(0));
    const Clock::time_point earliest = signalled ? sampled + GuestSpec::kTimeToEnd : sampled;
    Clock::time_point latest = sampled + 10s;
    int quiet_samples = 0;
    const bool some_are_left = wait_for_processes([&] {
      const Clock::time_point before = std::exchange(sampled, Clock::now());
      if (link_.sources_held_up())
        // Time spent waiting for a slow reader, such as a pager, is not counted.
        latest += sampled - before;
      quiet_samples = work_is_seen() ? 0 : quiet_samples + 1;
      return asked_to_end() || sampled >= latest ||
             (sampled >= earliest && quiet_samples >= kQuietSamples);
    });
    if (!some_are_left)
      return;
    ask_processes_to_end();
    wait_for_processes([this] { return Clock::now() >= last_moment_; });
  }

  // Returns whether any child is left.
  bool reap() {
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
      if (pid == command_.pid)
        status_ = status;
      else if (control_ && pid == control_->engine_pid())
        engine_ended(status);
    }
    return pid == 0;
  }

  // A test may kill the engine on purpose. Any other exit fails the run, because the command would
  // wait forever for its GPU.
  void engine_ended(int status) {
    control_->forget_engine();
    if (status == 0 || status == SIGKILL || status == SIGTERM)
      return;
    link_.send(GuestLink::Message::kFailure, "the engine " + describe_wait_status(status));
    last_moment_ = Clock::now();
  }

  void end_processes() {
    ending_ = true;
    // The engine exits first, because its status tells whether a worker has crashed. Any remaining
    // clients are stopped meanwhile, so that they print no errors about losing their GPU.
    if (const std::optional<pid_t> engine = control_ ? control_->engine_pid() : std::nullopt) {
      kill(-1, SIGSTOP);
      kill(*engine, SIGTERM);
      kill(-*engine, SIGCONT);
      for (const auto deadline = Clock::now() + 10s;
           reap() && control_->engine_pid() && Clock::now() < deadline;)
        pump(100ms);
    }
    kill(-1, SIGKILL);
    for (const auto deadline = Clock::now() + 60s; reap(); pump(100ms)) {
      if (Clock::now() > deadline)
        fail("a process in the guest cannot be killed");
    }
  }

  // Unloading makes warnings and leaks in the module's teardown fail the run too.
  void unload_module() {
    if (control_ && fs::exists(kModuleSysfs))
      control_->unload_module();
    check_lockdep();
    check_for_leaks();
  }

  GuestSpec spec_;
  UniqueFd signals_;
  GuestLink link_;
  std::optional<GuestControl> control_;
  std::optional<Pty> pty_;
  std::optional<CommandDescriptors> descriptors_;
  RunningCommand command_;
  std::optional<int> status_;
  // When the command is killed if it has not exited.
  Clock::time_point last_moment_ = Clock::time_point::max();
  bool group_signalled_ = false;
  bool ending_ = false;
};

}  // namespace
}  // namespace kfdctl

int main() {
  using namespace kfdctl;
  if (getpid() != 1) {
    complain("this program is the first process of a guest; use 'kfdctl run'");
    return kExitFailure;
  }
  try {
    // Linux sends process 1 no signal that it has no handler for, so SIGPIPE cannot kill it.
    GuestSpec spec = GuestSpec::parse(read_file(GuestSpec::kInitramfsPath));
    mount_kernel_filesystems();
    for (const std::string& file : spec.boot_modules) {
      load_module_file(file);
      fs::remove(file);
    }
    Init(std::move(spec)).run();
  } catch (const std::exception& error) {
    give_up(error.what());
  }
}
