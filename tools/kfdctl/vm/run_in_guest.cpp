// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/run_in_guest.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/system_error.h"
#include "tools/kfdctl/driver.h"
#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/guest/spec.h"
#include "tools/kfdctl/vm/folders.h"
#include "tools/kfdctl/vm/initramfs.h"
#include "tools/kfdctl/vm/provide.h"
#include "tools/kfdctl/vm/session.h"

namespace kfdctl {
namespace {

constexpr int kDefaultCpuLimit = 4;
constexpr int kBoots = 3;

unsigned count_cpus(const RunOptions& options) {
  if (options.cpus && options.cpus < options.numa_nodes)
    fail("each NUMA node needs a CPU; raise --cpus to {}", options.numa_nodes);
  if (options.cpus)
    return options.cpus;
  cpu_set_t allowed;
  const int host =
      sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : kDefaultCpuLimit;
  return std::max<unsigned>(std::min(host, kDefaultCpuLimit), options.numa_nodes);
}

bool same_file(int first, int second) {
  struct stat a {};
  struct stat b {};
  return fstat(first, &a) == 0 && fstat(second, &b) == 0 && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

void describe_process(const RunOptions& options, const Environment& environment, GuestSpec& spec) {
  spec.command = options.command;
  spec.environment = environment.entries();
  spec.folder = fs::current_path();
  spec.hostname = read_line("/proc/sys/kernel/hostname");
  spec.umask = umask(0);
  umask(spec.umask);
  spec.output_is_terminal = isatty(STDOUT_FILENO);
  spec.error_is_terminal = isatty(STDERR_FILENO);
  spec.error_joins_output = same_file(STDOUT_FILENO, STDERR_FILENO);
}

void describe_folders(const RunOptions& options, const Environment& environment, GuestSpec& spec) {
  std::vector<fs::path> shares{spec.folder};
  for (const std::string& folder : options.shares)
    shares.push_back(fs::canonical(folder));
  std::vector<fs::path> scratch;
  for (const std::string& folder :
       Strings{"/tmp", "/var/tmp", "/run", environment.get("TMPDIR").value_or("")}) {
    if (std::error_code missing; fs::is_directory(folder, missing))
      scratch.push_back(fs::canonical(folder));
  }
  GuestFolders plan = plan_folders(shares, scratch);
  spec.shares = std::move(plan.shares);
  spec.scratch = std::move(plan.scratch);
}

std::vector<fs::path> choose_modules(const RunOptions& options, const Layout& layout,
                                     const Kernel& kernel, GuestSpec& spec) {
  ModuleList modules(kernel);
  Strings required{"virtio_pci", "9pnet_virtio", "9p"};
  if (options.driver == "amdgpu")
    required.emplace_back("amdgpu");
  for (const std::string& name : required) {
    if (!modules.add(name))
      fail("Linux {} has no {}; build it in, or install the modules into {}", kernel.release, name,
           kernel.modules_folder().native());
  }
  spec.virtio_link = modules.add("virtio_console");
  if (!spec.scratch.empty())
    modules.add("overlay");
  if (options.driver == "ours") {
    spec.module =
        options.module.empty() ? provide_module(kernel, layout) : fs::absolute(options.module);
    modules.add_dependencies_of(spec.module);
  }
  return modules.files();
}

UniqueFd build_initramfs(const Layout& layout, const std::vector<fs::path>& modules,
                         GuestSpec& spec) {
  Initramfs initramfs;
  initramfs.add_file("init", read_file(layout.guest_init()), 0755);
  for (const fs::path& file : modules) {
    spec.boot_modules.push_back(file.stem());  // Without the suffix of a compressor.
    initramfs.add_file(spec.boot_modules.back(), read_module(file));
  }
  initramfs.add_file(GuestSpec::kInitramfsPath, spec.serialize());
  return memory_file(std::move(initramfs).finish());
}

}  // namespace

int run_in_guest(const RunOptions& options, const Layout& layout, const Environment& environment) {
  const fs::path qemu = find_qemu();
  const Kernel kernel = provide_kernel(options.kernel, layout);

  GuestSpec spec;
  describe_process(options, environment, spec);
  describe_folders(options, environment, spec);
  spec.kernel_root = kernel.root;
  spec.gpus = gpus_parameter(options.gpus);
  spec.engine = options.find_engine(layout).value_or("");
  const UniqueFd initramfs =
      build_initramfs(layout, choose_modules(options, layout, kernel, spec), spec);

  Machine machine{
      .kernel_image = kernel.image,
      .kernel_arguments = options.kernel_arguments,
      .verbose_console = !options.kernel_log.empty(),
      .memory_mib = options.memory_mib,
      .cpus = count_cpus(options),
      .numa_nodes = options.numa_nodes,
      .shares = spec.shares,
      .virtio_link = spec.virtio_link,
      .initramfs = initramfs.get(),
  };
  machine.kvm =
      options.accelerator == "auto" ? kvm_works(qemu, kernel.image) : options.accelerator == "kvm";
  for (int boot = 1;; ++boot) {
    UniqueFd log_file;
    if (machine.verbose_console)
      log_file = open_file(options.kernel_log, O_WRONLY | O_CREAT | O_TRUNC);
    Session session(qemu, machine, std::chrono::seconds(options.timeout_seconds),
                    std::move(log_file));
    session.run();
    if (machine.kvm || boot == kBoots || !session.boot_misfired())
      return session.verdict();
  }
}

}  // namespace kfdctl
