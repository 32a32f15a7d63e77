// SPDX-License-Identifier: MIT
// Process 1 of the guest. It sets the machine up, runs the command with its streams carried over
// the link, and reports how it ended. The host then kills QEMU, so nothing here powers off.
// An error before the link is up goes to the console, which the host shows.
#include <fcntl.h>
#include <net/if.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/reboot.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>

#include <csignal>
#include <thread>

#include "common/system_error.h"
#include "tools/kfdctl/driver.h"
#include "tools/kfdctl/environment.h"
#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/guest/control.h"
#include "tools/kfdctl/guest/mounts.h"
#include "tools/kfdctl/link.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;
using kfdkit::checked;
using Clock = std::chrono::steady_clock;

void make_raw(const UniqueFd& terminal) {
  termios mode{};
  checked(tcgetattr(terminal.get(), &mode), "tcgetattr");
  cfmakeraw(&mode);
  cfsetspeed(&mode, B115200);
  checked(tcsetattr(terminal.get(), TCSANOW, &mode), "tcsetattr");
}

// The port appears, and then connects, some time after its driver has loaded.
UniqueFd open_virtio_port() {
  for (;; std::this_thread::sleep_for(2ms)) {
    for (const fs::directory_entry& entry : fs::directory_iterator("/sys/class/virtio-ports")) {
      UniqueFd port(open(("/dev" / entry.path().filename()).c_str(), O_RDWR | O_CLOEXEC));
      if (!port)
        continue;
      while (wait_readable(port.get(), 0ms))  // a hang-up, since the host waits for us to speak
        std::this_thread::sleep_for(2ms);
      return port;
    }
  }
}

UniqueFd open_transport(const GuestSpec& spec) {
  if (spec.virtio_link)
    return open_virtio_port();
  UniqueFd port = open_file("/dev/ttyS1", O_RDWR);
  make_raw(port);
  return port;
}

// With a terminal at the host's end the command gets one too, so that it buffers by lines.
Pipe make_output(bool terminal) {
  if (!terminal)
    return make_pipe();
  UniqueFd master = open_file("/dev/ptmx", O_RDWR);
  checked(unlockpt(master.get()), "unlockpt");
  UniqueFd slave = open_file(ptsname(master.get()), O_RDWR);
  make_raw(slave);
  return {std::move(master), std::move(slave)};
}

void raise_loopback() {
  const UniqueFd any(checked(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "socket"));
  ifreq request{.ifr_ifrn = {"lo"}, .ifr_ifru = {.ifru_flags = IFF_UP}};
  checked(ioctl(any.get(), SIOCSIFFLAGS, &request), "lo");
}

// A command can silence the console, but not these flags: bad page, oops, warning, soft lockup.
bool kernel_is_tainted_by_a_bug() {
  constexpr unsigned long kBugs = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14;
  return std::stoul(read_line("/proc/sys/kernel/tainted")) & kBugs;
}

// A report turns lockdep off, and so does running out of its tables, which is no warning.
void check_lockdep() {
  const fs::path statistics = "/proc/lockdep_stats";
  if (!fs::exists(statistics))
    return;
  const std::string text = read_file(statistics);
  if (text.at(text.find_first_of("01", text.find(" debug_locks:"))) != '1')
    fail("lockdep has turned itself off in the guest");
}

// kmemleak reports an object only once it is 5 s old, and has not changed between two scans.
void check_for_leaks() {
  const fs::path control = "/sys/kernel/debug/kmemleak";
  if (!fs::exists(control))
    return;
  write_file(control, "scan");
  std::this_thread::sleep_for(5s);
  write_file(control, "scan");
  if (const std::string leaks = read_file(control); !leaks.empty())
    fail("the guest's kernel has leaked memory:\n{:.4000}", leaks);
}

class Init {
 public:
  explicit Init(GuestSpec spec)
      : spec_(std::move(spec)),
        children_(catch_signals({SIGCHLD})),
        link_(open_transport(spec_), [this](Link::Message, const std::string& signal) {
          if (!status_)
            kill(-command_, std::stoi(signal));
        }) {}

  [[noreturn]] void run() {
    attempt([this] {
      set_up();
      start_command();
      while (!status_)
        pump();
    });
    attempt([this] { tear_down(); });
    sync();
    link_.drain_sources();
    while (!link_.sources_ended())
      link_.pump();
    if (kernel_is_tainted_by_a_bug())
      link_.send(Link::Message::kFailure, "the guest's kernel is tainted by a warning or an oops");
    link_.send(Link::Message::kFinished, std::to_string(status_.value_or(0)));
    for (;;)
      link_.pump();
  }

 private:
  void attempt(const std::function<void()>& action) {
    try {
      action();
    } catch (const std::exception& error) {
      link_.send(Link::Message::kFailure, error.what());
    }
  }

  void set_up() {
    enter_host_root(spec_);
    checked(sethostname(spec_.hostname.data(), spec_.hostname.size()), "sethostname");
    raise_loopback();
    link_.add_source(Link::Stream::kEngineError, GuestControl::create(spec_));
    control_.emplace();
    if (!spec_.module.empty())
      control_->load_module();
    if (!spec_.engine.empty()) {
      clearenv();
      for (std::string& entry : spec_.environment)
        putenv(entry.data());
      control_->start_engine();
    }
  }

  void start_command() {
    Pipe input = make_pipe();
    Pipe output = make_output(spec_.output_is_terminal);
    Pipe error = spec_.error_joins_output ? Pipe{{}, duplicate(output.write.get())}
                                          : make_output(spec_.error_is_terminal);
    Pipe session_made = make_pipe();
    command_ = fork_and_run([&] {
      setsid();
      session_made.write = {};
      checked(dup2(input.read.get(), STDIN_FILENO), "dup2");
      checked(dup2(output.write.get(), STDOUT_FILENO), "dup2");
      checked(dup2(error.write.get(), STDERR_FILENO), "dup2");
      checked(chdir(spec_.folder.c_str()), spec_.folder);
      umask(spec_.umask);
      exec_command(spec_.command, spec_.environment);
    });
    session_made.write = {};
    read_all(session_made.read.get());

    set_nonblocking(input.write.get());
    link_.add_sink(Link::Stream::kInput, std::move(input.write));
    link_.add_source(Link::Stream::kOutput, std::move(output.read));
    if (error.read)
      link_.add_source(Link::Stream::kError, std::move(error.read));
    link_.send(Link::Message::kStarted);
  }

  void pump(std::optional<std::chrono::milliseconds> limit = std::nullopt) {
    link_.pump({{children_.get(),
                 [this] {
                   read_signal(children_.get());
                   reap();
                 }}},
               limit);
  }

  // Returns whether any child is left.
  bool reap() {
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
      if (pid == command_)
        status_ = status;
      else if (control_ && pid == control_->engine_pid())
        engine_ended(status);
    }
    return pid == 0;
  }

  // A test may kill the engine on purpose. After a crash, the command would wait for ever.
  void engine_ended(int status) {
    control_->forget_engine();
    if (status == 0 || status == SIGKILL || status == SIGTERM)
      return;
    link_.send(Link::Message::kFailure, "the engine " + describe_wait_status(status));
    if (!status_)
      kill(-command_, SIGKILL);
  }

  // Unloads the module too, so that warnings from its clean-up count, and what it leaves behind.
  void tear_down() {
    if (!control_)
      return;
    control_->forget_engine();
    kill(-1, SIGKILL);
    for (const auto deadline = Clock::now() + 60s; reap(); pump(100ms)) {
      if (Clock::now() > deadline)
        fail("a process in the guest cannot be killed");
    }
    if (fs::exists(kModuleSysfs))
      control_->unload_module();
    check_lockdep();
    check_for_leaks();
  }

  GuestSpec spec_;
  UniqueFd children_;
  Link link_;
  std::optional<GuestControl> control_;
  pid_t command_ = -1;
  std::optional<int> status_;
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
    // Process 1 gets no signal that it has no handler for, so SIGPIPE needs no care.
    GuestSpec spec = GuestSpec::parse(read_file(GuestSpec::kInitramfsPath));
    mount_kernel_filesystems();
    for (const std::string& file : spec.boot_modules) {
      load_module_file(file);
      fs::remove(file);
    }
    Init(std::move(spec)).run();
  } catch (const std::exception& error) {
    complain(error.what());
    tcdrain(STDERR_FILENO);
    reboot(RB_AUTOBOOT);
  }
}
