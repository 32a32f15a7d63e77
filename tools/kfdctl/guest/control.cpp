// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/control.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/swap.h>
#include <sys/syscall.h>

#include <csignal>
#include <thread>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/module/engine.h"
#include "tools/kfdctl/module/module.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;
using kfdkit::checked;

// The state is in /dev, because that is the one writable folder that the host's files never cover.
constexpr const char* kStateFolder = "/dev/kfdctl";
constexpr const char* kSpec = "/dev/kfdctl/spec";
constexpr const char* kEnginePid = "/dev/kfdctl/engine.pid";
constexpr const char* kEngineError = "/dev/kfdctl/engine.stderr";
constexpr const char* kKernelRoot = "/dev/kfdctl/kernel";
constexpr const char* kModprobe = "/dev/kfdctl/modprobe";

// On one CPU, the engine competes with a client that spins while it waits for the GPU. A lower nice
// value gives the engine most of the CPU time, and short time slices keep the latency between the
// two low. Processes that this thread starts while the object exists inherit both settings. A
// worker later takes its client's nice value instead, minus the engine's --boost.
class EnginePriority {
 public:
  EnginePriority() {
    if (boost() != 0)
      set(-boost(), 500us);
  }
  ~EnginePriority() { set(0, {}); }

  static int boost() { return sysconf(_SC_NPROCESSORS_ONLN) == 1 ? 10 : 0; }

 private:
  // Linux ignores the slice before 6.12.
  static void set(int nice, std::chrono::nanoseconds slice) {
    const struct {  // as in sched_setattr(2); the C library has no header for it
      uint32_t size, policy;
      uint64_t flags;
      int32_t nice;
      uint32_t priority;
      int64_t runtime, deadline, period;
    } attributes{sizeof(attributes), SCHED_OTHER, 0, nice, 0, slice.count(), 0, 0};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
  }
};

}  // namespace

void load_module_file(const fs::path& file, const std::string& parameters) {
  const std::string image = read_module(file);
  checked(syscall(SYS_init_module, image.data(), image.size(), parameters.c_str()),
          "cannot load " + file.native());
}

UniqueFd GuestControl::create(GuestSpec spec) {
  fs::create_directory(kStateFolder);
  spec.process = {.user = spec.process.user, .group = spec.process.group};  // the rest can be huge
  write_file(kSpec, spec.serialize(), 0600);

  fs::create_symlink(spec.kernel_root, kKernelRoot);
  write_file(kModprobe,
             fmt::format("#!/bin/sh\nexec /sbin/modprobe -C /dev/null -d {} \"$@\"\n", kKernelRoot),
             0755);
  write_file("/proc/sys/kernel/modprobe", kModprobe);

  checked(mkfifo(kEngineError, 0600), kEngineError);
  // Read-write, so that there is no end of file between two engines.
  return open_file(kEngineError, O_RDWR);
}

GuestControl::GuestControl() {
  if (!fs::exists(kSpec))
    fail("this works only inside a guest; start one with 'kfdctl run --vm'");
  if (geteuid() != 0)
    fail("only root can control the guest; start it with 'kfdctl run --as-root'");
  spec_ = GuestSpec::parse(read_file(kSpec));
}

void GuestControl::load_module(const Strings& profiles) const {
  if (spec_.module.empty())
    fail("this guest was started without our module; use --driver ours");
  const std::string gpus = profiles.empty() ? spec_.gpus : gpus_parameter(profiles);
  // A guest has no real GPU that the name could harm, and nvtop needs it.
  load_module_file(spec_.module, "amdgpu_drm_name=1 gpus=" + gpus);
  check_loaded_cards(gpus);
}

void GuestControl::give_devices_to_user() const {
  std::vector<fs::path> devices = entries_of("/dev/dri");
  devices.insert(devices.end(), {"/dev/kfd", "/dev/kfdkit"});
  for (const fs::path& device : devices) {
    if (fs::is_character_file(device))
      checked(chown(device.c_str(), spec_.process.user, spec_.process.group), device.native());
  }
}

// The module releases a process's resources asynchronously after its exit, and is busy until then.
void GuestControl::unload_module() const {
  const auto deadline = std::chrono::steady_clock::now() + 10s;
  while (syscall(SYS_delete_module, kModuleName, O_NONBLOCK) < 0) {
    if (errno != EWOULDBLOCK)
      kfdkit::throw_errno(fmt::format("cannot unload {}", kModuleName));
    if (std::chrono::steady_clock::now() > deadline)
      fail("cannot unload {}: it is still in use", kModuleName);
    std::this_thread::sleep_for(1ms);
  }
}

void GuestControl::start_engine() const {
  if (spec_.engine.empty())
    fail("this guest was started without an engine");
  if (engine_pid())
    fail("the engine runs already");
  const UniqueFd error = open_file(kEngineError, O_WRONLY);
  Strings arguments{"--exit-on-crash", "--boost", std::to_string(EnginePriority::boost())};
  if (spec_.log_packets)
    arguments.emplace_back("--log-packets");
  const EnginePriority priority;
  const auto engine = kfdctl::start_engine(
      spec_.engine, {.output = error.get(), .error = error.get(), .outlives_parent = true},
      arguments);
  write_file(kEnginePid, std::to_string(engine->pid()));
  engine->release();
}

void GuestControl::stop_engine() const {
  const std::optional<pid_t> pid = engine_pid();
  forget_engine();
  try {
    if (pid)
      kfdctl::stop_engine(*pid);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_process)
      throw;
  }
}

void GuestControl::signal_engine(int signal) const {
  const std::optional<pid_t> pid = engine_pid();
  if (!pid)
    fail("no engine runs; start one with 'kfdctl guest start-engine'");
  kfdctl::signal_engine(*pid, signal);
  if (signal == SIGKILL)
    forget_engine();
}

std::optional<pid_t> GuestControl::engine_pid() const {
  const UniqueFd file(open(kEnginePid, O_RDONLY | O_CLOEXEC));
  const std::string text = file ? read_all(file.get()) : "";
  return text.empty() ? std::nullopt : std::optional(std::stoi(text));
}

void GuestControl::forget_engine() const { fs::remove(kEnginePid); }

void GuestControl::modprobe(const Strings& arguments) const {
  Strings command{kModprobe};
  command.insert(command.end(), arguments.begin(), arguments.end());
  write_all(STDOUT_FILENO, capture_output(command));
}

void GuestControl::enable_swap(unsigned mib) const {
  if (!fs::exists("/sys/class/zram-control"))
    modprobe({"zram"});
  const std::string name = "zram" + read_line("/sys/class/zram-control/hot_add");
  const std::string device = "/dev/" + name;
  write_file("/sys/block/" + name + "/disksize", fmt::format("{}M", mib));
  capture_output({"/sbin/mkswap", device});
  checked(swapon(device.c_str(), 0), "swapon");
}

}  // namespace kfdctl
