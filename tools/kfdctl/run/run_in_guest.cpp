// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run/run_in_guest.h"

#include <fcntl.h>

#include <csignal>
#include <random>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/module/module.h"
#include "tools/kfdctl/run/accelerators.h"
#include "tools/kfdctl/run/report.h"
#include "tools/kfdctl/share/nodes.h"
#include "tools/kfdctl/vm/folders.h"
#include "tools/kfdctl/vm/initramfs.h"
#include "tools/kfdctl/vm/memory.h"
#include "tools/kfdctl/vm/provide.h"

namespace kfdctl {
namespace {

// Adds a folder that is writable by default, unless it is "/". Containers and services often have
// "/" as their working or home folder, and that must not make the whole host writable.
void add_usual_folder(std::vector<fs::path>& folders, const std::string& folder) {
  if (std::error_code missing; fs::is_directory(folder, missing) && fs::canonical(folder) != "/")
    folders.push_back(fs::canonical(folder));
}

// RADV, Mesa's Vulkan driver for AMD's GPUs, fails on a guest's DRM nodes, which call themselves
// amdgpu and cannot draw. Debian 12's Vulkan loader would then drop the software renderer too.
Environment without_radv(Environment environment) {
  if (!environment.get("VK_LOADER_DRIVERS_DISABLE"))
    environment.assign("VK_LOADER_DRIVERS_DISABLE=radeon_icd*");
  return environment;
}

GuestFolders choose_folders(const RunOptions& options, const Environment& environment) {
  std::vector<fs::path> shares;
  std::vector<fs::path> private_folders{"/run"};
  for (const std::string& folder : options.shares)
    shares.push_back(fs::canonical(folder));
  add_usual_folder(shares, ".");
  if (!options.private_folders)
    add_usual_folder(shares, environment.get("HOME").value_or(""));
  for (const std::string& folder :
       Strings{"/tmp", "/var/tmp", "/dev/shm", environment.get("TMPDIR").value_or("")})
    add_usual_folder(options.private_folders ? private_folders : shares, folder);
  return plan_folders(shares, private_folders);
}

// A random pid base, which is most likely far from the pids of the host and of other runs.
int choose_last_pid() {
  constexpr int kMargin = 100'000;
  std::random_device random;
  return std::uniform_int_distribution(kMargin, GuestSpec::kPids - kMargin)(random);
}

// One run of a command. It may take several boots.
class GuestRun {
 public:
  GuestRun(const RunOptions& options, const Layout& layout, const Environment& environment)
      : options_(options),
        layout_(layout),
        memory_mib_(options.memory_mib ? options.memory_mib : default_memory_mib()) {
    signal(SIGXFSZ, SIG_IGN);
    spec_.last_pid = choose_last_pid();
    spec_.hostname = read_line("/proc/sys/kernel/hostname");
    spec_.gpus = gpus_parameter(options.gpus);
    spec_.engine = options.find_engine(layout).value_or("");
    spec_.log_packets = options.log_packets;
    spec_.other_root = !options.root.empty();
    spec_.network = options.network;
    if (options.network) {
      spec_.host_ports = listening_ports();
      resolver_ = memory_file(resolver_configuration());
    }
    export_folders(choose_folders(options, environment));
    if (!options.kernel_log.empty())
      log_file_ = open_file(options.kernel_log, O_WRONLY | O_CREAT | O_TRUNC);

    spec_.process = caller_.process();
    spec_.process.command = options.command;
    spec_.process.environment = without_radv(environment).entries();
    caller_.export_files(exports_);
    exports_.caller_is_root = options.as_root && geteuid() != 0;
  }

  int run() {
    constexpr int kBoots = 3;

    Accelerators accelerators(options_, layout_);
    Outcome outcome;
    while (const std::unique_ptr<Launcher> launcher = accelerators.next()) {
      launcher->require_room_for_memory(memory_mib_);
      const UniqueFd initramfs = build_initramfs(*launcher);
      if (const std::optional<std::string> notice = accelerators.emulation_notice())
        complain(*notice);
      int boots = 0;
      do {
        outcome = boot(*launcher, initramfs);
      } while (!outcome.started && ++boots < kBoots && launcher->worth_booting_again(outcome.log));
      if (!outcome.did_not_boot())
        break;
      // The file server cleared it, and the next launcher may create files.
      umask(spec_.process.umask);
    }
    return report_outcome(outcome, exports_.record, options_,
                          Environment(spec_.process.environment), memory_mib_);
  }

 private:
  void export_folders(const GuestFolders& folders) {
    spec_.private_folders = folders.private_folders;
    spec_.shares_on_top = folders.shares_on_top;
    View* commands = &(exports_.view.children[GuestSpec::kHostRoot] = folders.view("/"));
    if (spec_.other_root)
      commands = &(exports_.view.children[GuestSpec::kOtherRoot] = view_other_root(folders));
    if (resolver_)
      commands->put("/etc/resolv.conf", path_of_descriptor(resolver_.get()), false);
  }

  View view_other_root(const GuestFolders& folders) const {
    const fs::path root = fs::canonical(options_.root);
    View view = folders.view(root);
    for (const std::string& share : options_.shares) {
      if (const fs::path folder = fs::canonical(share); is_within(folder, root))
        view.put(folder == root ? "" : folder.lexically_relative(root), folder, true);
    }
    const std::optional<fs::path> thunk = options_.find_thunk_folder(layout_);
    if (thunk && !folders.is_shared(*thunk))
      view.put(*thunk, *thunk, false);
    return view;
  }

  std::vector<fs::path> choose_modules(const Launcher& launcher) {
    const GuestKernel& kernel = launcher.kernel();
    Strings features{"fuse", "overlay"};
    if (options_.network)
      features.emplace_back("tun");
    if (options_.driver == "amdgpu")
      features.emplace_back("amdgpu");
    ModuleList modules(kernel);
    for (const std::string& name : launcher.needed_modules(features)) {
      if (!modules.add(name))
        fail("Linux {} has no {}; build it in, or install the modules into {}", kernel.release,
             name, kernel.modules_folder().native());
    }
    if (options_.driver == "ours") {
      spec_.module =
          options_.module.empty() ? provide_module(kernel, layout_) : fs::absolute(options_.module);
      modules.add_dependencies_of(spec_.module);
    }
    return modules.files();
  }

  UniqueFd build_initramfs(const Launcher& launcher) {
    spec_.ports = launcher.ports();
    spec_.kernel_root = launcher.kernel().root;
    spec_.boot_modules.clear();
    const std::vector<fs::path> modules = choose_modules(launcher);
    Initramfs initramfs;
    initramfs.add_file("init", read_file(layout_.guest_init()), 0755);
    for (const fs::path& file : modules) {
      spec_.boot_modules.push_back(file.stem());  // without the suffix of a compressor
      initramfs.add_file(spec_.boot_modules.back(), read_module(file));
    }
    initramfs.add_file(GuestSpec::kInitramfsPath, spec_.serialize());
    return memory_file(std::move(initramfs).finish());
  }

  Outcome boot(const Launcher& launcher, const UniqueFd& initramfs) {
    // Signals are caught, and the timeout starts, only at the first boot. Before that, Ctrl-C must
    // be able to interrupt a download or a build.
    if (!signals_) {
      signals_.emplace(spec_.process.ignored_signals);
      signal(SIGPIPE, SIG_IGN);
      if (options_.timeout_seconds)
        deadline_ = GuestSession::Clock::now() + std::chrono::seconds(options_.timeout_seconds);
    }
    Strings arguments{"console_msg_format=syslog", "printk.time=1", "oops=panic", "panic=-1",
                      log_file_ ? "loglevel=8" : "loglevel=5"};
    arguments.insert(arguments.end(), options_.kernel_arguments.begin(),
                     options_.kernel_arguments.end());
    return GuestSession(
               launcher, {memory_mib_, arguments, initramfs.get()},
               {caller_, *signals_, exports_, options_.network, deadline_, log_file_.get()})
        .run();
  }

  const RunOptions& options_;
  const Layout& layout_;
  const unsigned memory_mib_;
  Caller caller_{options_.as_root};
  GuestSpec spec_;
  Exports exports_;
  UniqueFd resolver_;
  UniqueFd log_file_;
  std::optional<SignalCatcher> signals_;
  GuestSession::Clock::time_point deadline_ = GuestSession::Clock::time_point::max();
};

}  // namespace

int run_in_guest(const RunOptions& options, const Layout& layout, const Environment& environment) {
  return GuestRun(options, layout, environment).run();
}

}  // namespace kfdctl
