// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/qemu.h"

#include <fmt/format.h>

#include <thread>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

constexpr const char* kProgram = "qemu-system-x86_64";
// The newest option that we use, i8042=off, came with QEMU 7.0.
constexpr uint64_t kLeastMajorVersion = 7;
// FSRM must be off if ERMS is. QEMU 10 would offer FSRM alone, and Linux 6.1 then hangs at boot.
constexpr const char* kEmulatedCpu = "max,la57=off,erms=off,fsrm=off";

void append(Strings& to, const Strings& more) { to.insert(to.end(), more.begin(), more.end()); }

Strings processors(const QemuLauncher::Hardware& hardware) {
  // A socket for each CPU fits any NUMA layout.
  Strings arguments{"-smp", fmt::format("{},sockets={}", hardware.cpus,
                                        hardware.numa_nodes > 1 ? hardware.cpus : 1)};
  // Emulated CPUs spin while they wait for each other, so a guest with far more CPU threads than
  // the host has cores would never boot. In single-threaded mode, a spinning CPU yields to the
  // next.
  const bool crowded = hardware.cpus > 2 * std::thread::hardware_concurrency();
  if (hardware.kvm)
    append(arguments, {"-accel", "kvm", "-cpu", "host"});
  else
    append(arguments,
           {"-accel", crowded ? "tcg,thread=single" : "tcg,thread=multi", "-cpu", kEmulatedCpu});
  return arguments;
}

// Splits `total` into `parts` nearly equal ranges, and returns where range `index` begins.
unsigned run_start(unsigned total, unsigned parts, unsigned index) {
  return static_cast<unsigned>(uint64_t{total} * index / parts);
}

// reserve=off keeps memory that the guest never touches from counting against the host's commit
// limit.
Strings memory(const QemuLauncher::Hardware& hardware, unsigned total_mib) {
  Strings arguments{"-m", fmt::format("{}M", total_mib)};
  const unsigned nodes = hardware.numa_nodes;
  for (unsigned node = 0; node < nodes; ++node) {
    const unsigned mib = run_start(total_mib, nodes, node + 1) - run_start(total_mib, nodes, node);
    append(arguments,
           {"-object", fmt::format("memory-backend-ram,id=ram{},size={}M,reserve=off", node, mib)});
    if (nodes == 1)
      append(arguments, {"-machine", "memory-backend=ram0"});
    else
      append(arguments, {"-numa", fmt::format("node,memdev=ram{},cpus={}-{}", node,
                                              run_start(hardware.cpus, nodes, node),
                                              run_start(hardware.cpus, nodes, node + 1) - 1)});
  }
  return arguments;
}

std::string kernel_command_line(const BootOptions& boot) {
  Strings words{
      "console=ttyS0,115200",
      // A busy host keeps the guest's CPUs waiting, which must not look like a fault.
      "no_timer_check tsc=reliable watchdog_thresh=60 rcupdate.rcu_cpu_stall_timeout=120",
      // A throw-away guest has nothing to protect, and these cost much under emulation.
      "mitigations=off nokaslr init_on_alloc=0 cryptomgr.notests",
  };
  append(words, boot.kernel_arguments);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

std::optional<std::string> QemuLauncher::obstacle() {
  const std::optional<fs::path> program = find_program(kProgram);
  if (!program)
    return fmt::format(
        "{} is not in PATH; install QEMU {}.0 or newer, on Debian with 'apt-get install "
        "qemu-system-x86'",
        kProgram, kLeastMajorVersion);

  constexpr std::string_view kOpening = "QEMU emulator version ";
  std::string banner;
  try {
    banner = capture_output({*program, "--version"});
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  const std::string_view version =
      std::string_view(banner).substr(banner.starts_with(kOpening) ? kOpening.size() : 0);
  const std::optional<uint64_t> major = parse_number(version.substr(0, version.find('.')));
  if (!major)
    return fmt::format("'{} --version' names no version of QEMU", program->native());
  if (*major < kLeastMajorVersion)
    return fmt::format("{} is QEMU {}; install {}.0 or newer", program->native(),
                       version.substr(0, version.find_first_of(" \n")), kLeastMajorVersion);
  return std::nullopt;
}

std::unique_ptr<Child> QemuLauncher::start(const BootOptions& boot) const {
  Strings arguments{kProgram, "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"};
  append(arguments, {"-machine", "q35,sata=off,smbus=off,i8042=off,vmport=off,smm=off"});
  append(arguments, processors(hardware_));
  append(arguments, memory(hardware_, boot.memory_mib));
  append(arguments, {"-kernel", kernel_.image, "-append", kernel_command_line(boot)});
  append(arguments, {"-initrd", fmt::format("/proc/self/fd/{}", boot.initramfs)});

  append(arguments, {"-chardev", fmt::format("socket,id=console,fd={}", boot.console), "-serial",
                     "chardev:console"});
  // Port 0 is kept for a console.
  append(arguments,
         {"-device", fmt::format("virtio-serial-pci,max_ports={}", boot.channels.size() + 1)});
  for (size_t port = 1; const int fd : boot.channels) {
    append(arguments, {"-chardev", fmt::format("socket,id=port{},fd={}", port, fd), "-device",
                       fmt::format("virtserialport,chardev=port{0},nr={0}", port)});
    ++port;
  }

  Child::Options options{
      .output = boot.messages, .error = boot.messages, .inherited = boot.channels};
  options.inherited.insert(options.inherited.end(), {boot.initramfs, boot.console});
  return std::make_unique<Child>(arguments, options);
}

}  // namespace kfdctl
