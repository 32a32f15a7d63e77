// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/qemu.h"

#include <fmt/format.h>

#include <fstream>
#include <thread>

#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/guest/spec.h"
#include "tools/kfdctl/layout.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;

void append(Strings& to, const Strings& more) { to.insert(to.end(), more.begin(), more.end()); }

std::string escape_commas(const std::string& text) {
  std::string escaped;
  for (const char character : text)
    escaped.append(character == ',' ? 2 : 1, character);
  return escaped;
}

// Emulated CPUs spin for each other, so far more threads than the host can run would never boot.
// On one thread a spinning CPU gives way to the next.
std::string emulator(unsigned cpus) {
  return cpus > 2 * std::thread::hardware_concurrency() ? "tcg,thread=single" : "tcg,thread=multi";
}

Strings bare_machine(const fs::path& qemu, const fs::path& kernel_image, bool kvm, unsigned cpus) {
  Strings arguments{qemu, "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"};
  append(arguments, {"-machine", "q35,sata=off,smbus=off,i8042=off,vmport=off,smm=off"});
  append(arguments, {"-kernel", kernel_image});
  if (kvm)
    append(arguments, {"-accel", "kvm", "-cpu", "host"});
  else
    append(arguments, {"-accel", emulator(cpus), "-cpu", "max,la57=off,erms=off"});
  return arguments;
}

// With no root file system the kernel panics at the end of its boot, and QEMU exits.
bool probe_kvm(const fs::path& qemu, const fs::path& kernel_image) {
  Strings arguments = bare_machine(qemu, kernel_image, true, 1);
  append(arguments, {"-m", "512", "-append", "panic=-1"});
  Child guest(arguments, {});
  return wait_readable(guest.pidfd(), 5s) && guest.wait() == 0;
}

Strings export_folder(const std::string& tag, const std::string& folder, bool writable) {
  return {"-fsdev",
          fmt::format("local,id={},path={},security_model=none,multidevs=remap,readonly={}", tag,
                      escape_commas(folder), writable ? "off" : "on"),
          "-device", fmt::format("virtio-9p-pci,fsdev={0},mount_tag={0}", tag)};
}

// Deals out `total` in `parts` nearly equal runs, and returns where run `index` begins.
unsigned run_start(unsigned total, unsigned parts, unsigned index) {
  return static_cast<unsigned>(uint64_t{total} * index / parts);
}

Strings numa_layout(const Machine& machine) {
  Strings arguments;
  const unsigned nodes = machine.numa_nodes;
  for (unsigned node = 0; node < nodes; ++node) {
    const unsigned mib =
        run_start(machine.memory_mib, nodes, node + 1) - run_start(machine.memory_mib, nodes, node);
    append(arguments,
           {"-object", fmt::format("memory-backend-ram,id=ram{},size={}M", node, mib), "-numa",
            fmt::format("node,memdev=ram{},cpus={}-{}", node, run_start(machine.cpus, nodes, node),
                        run_start(machine.cpus, nodes, node + 1) - 1)});
  }
  return arguments;
}

std::string kernel_command_line(const Machine& machine) {
  Strings words{
      "console=ttyS0,115200 printk.time=1",
      machine.verbose_console ? "loglevel=8" : "loglevel=5",
      "oops=panic panic=-1",
      // A busy host keeps the guest's CPUs waiting, which must not look like a fault.
      "no_timer_check tsc=reliable watchdog_thresh=60 rcupdate.rcu_cpu_stall_timeout=120",
      // A throw-away guest has nothing to protect, and these cost much under emulation.
      "mitigations=off nokaslr init_on_alloc=0 cryptomgr.notests",
  };
  append(words, machine.kernel_arguments);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

fs::path find_qemu() {
  const std::optional<fs::path> qemu = find_program("qemu-system-x86_64");
  if (!qemu)
    fail("qemu-system-x86_64 is not in PATH; install it with 'apt-get install qemu-system-x86'");
  return *qemu;
}

bool kvm_works(const fs::path& qemu, const fs::path& kernel_image) {
  if (access("/dev/kvm", R_OK | W_OK) != 0)
    return false;
  const std::string boot = read_line("/proc/sys/kernel/random/boot_id");
  const fs::path folder = cache_folder();
  std::string probed_boot;
  bool works = false;
  if (!folder.empty() && std::ifstream(folder / "kvm") >> probed_boot >> works &&
      probed_boot == boot)
    return works;

  works = probe_kvm(qemu, kernel_image);
  std::error_code read_only;  // then the next run probes again
  if (!folder.empty()) {
    fs::create_directories(folder, read_only);
    std::ofstream(folder / "kvm") << boot << ' ' << works << '\n';
  }
  return works;
}

Strings Machine::command_line(const fs::path& qemu) const {
  Strings arguments = bare_machine(qemu, kernel_image, kvm, cpus);
  append(arguments, {"-m", fmt::format("{}M", memory_mib)});
  // A socket for each CPU fits any NUMA layout.
  append(arguments, {"-smp", fmt::format("{},sockets={}", cpus, numa_nodes > 1 ? cpus : 1)});
  if (numa_nodes > 1)
    append(arguments, numa_layout(*this));
  append(arguments, {"-initrd", fmt::format("/proc/self/fd/{}", initramfs)});
  append(arguments, {"-append", kernel_command_line(*this)});

  append(arguments, {"-chardev", fmt::format("socket,id=console,fd={}", console)});
  append(arguments, {"-chardev", fmt::format("socket,id=link,fd={}", link)});
  append(arguments, {"-serial", "chardev:console"});
  if (virtio_link)
    append(arguments,
           {"-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=link"});
  else
    append(arguments, {"-serial", "chardev:link"});

  append(arguments, export_folder(GuestSpec::kRootTag, "/", false));
  for (size_t i = 0; i < shares.size(); ++i)
    append(arguments, export_folder(GuestSpec::share_tag(i), shares[i], true));
  return arguments;
}

}  // namespace kfdctl
