// SPDX-License-Identifier: MIT
// Whatever is read here may end up in an archive that the user publishes, so only the part of each
// file that a check needs is kept.
#include "tools/kfdctl/doctor/machine/survey.h"

#include <fmt/format.h>
#include <sys/klog.h>

#include <algorithm>

#include "tools/kfdctl/base/environment.h"
#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/base/boot_options.h"
#include "tools/kfdctl/doctor/log/excerpt.h"
#include "tools/kfdctl/doctor/machine/device_access.h"
#include "tools/kfdctl/doctor/machine/installed_rocm.h"
#include "tools/kfdctl/doctor/machine/runtime_probe.h"
#include "tools/kfdctl/doctor/machine/visibility.h"
#include "tools/kfdctl/doctor/pci/sysfs_pci.h"
#include "tools/kfdctl/kfd/topology.h"

namespace kfdctl {
namespace {

bool is_gpu_variable(std::string_view name) {
  return name.starts_with("HSA_OVERRIDE_GFX_VERSION") || name == "HSA_XNACK" ||
         std::ranges::count(kVisibilityVariables, name);
}

std::string keep_amdgpu_rules(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    line = trim(take_until(line, '#'));
    const std::string_view command = take_word(line);
    if (take_word(line) != "amdgpu")
      continue;
    // An install command may be anybody's script. One that runs modprobe still loads the module.
    if (command == "blacklist" || command == "alias" ||
        (command == "install" && !contains(line, "modprobe")))
      kept += fmt::format("{} amdgpu\n", command);
  }
  return kept;
}

// The rest of a release's name is free text, which may name whoever built the kernel.
std::string keep_kernel_version(std::string_view release) {
  return fmt::format("{}{}\n", release.substr(0, release.find_first_not_of("0123456789.")),
                     contains(lower_case(release), "microsoft") ? "-microsoft" : "");
}

// "container_t" of SELinux's "user:role:container_t:level", or AppArmor's "(enforce)".
std::string keep_security_type(std::string_view label) {
  if (contains(label, "(enforce)"))
    return "(enforce)\n";
  take_until(label, ':');
  take_until(label, ':');
  return fmt::format("{}\n", take_until(label, ':'));
}

// Most files are there only on some machines, and some only for root.
void copy_if_readable(const fs::path& root, const fs::path& path, FileSet& files,
                      std::string (*keep)(std::string_view) = nullptr) try {
  const std::string text = read_small_file(root / path);
  if (const std::string kept = keep ? keep(text) : text; !kept.empty())
    files.put(path, kept);
} catch (const std::system_error&) {
  // Expected: the checks treat a missing file as unknown.
}

void copy_settings(const fs::path& root, FileSet& files) {
  copy_if_readable(root, kCommandLineFile, files, keep_gpu_options);
  copy_if_readable(root, kKernelReleaseFile, files, keep_kernel_version);
  copy_if_readable(root, kSecurityLabelFile, files, keep_security_type);
  copy_if_readable(root, kSelinuxEnforceFile, files);
  copy_if_readable(root, kNoRetryFile, files);
  copy_if_readable(root, kExperimentsFile, files);
  copy_if_readable(root, kSchedulerFile, files);
  std::set<fs::path> names;
  for (const fs::path folder : kModprobeFolders) {
    for (const fs::path& file : entries_of(root / folder)) {
      if (file.extension() == ".conf" && names.insert(file.filename()).second)
        copy_if_readable(root, folder / file.filename(), files, keep_amdgpu_rules);
    }
  }
  for (const fs::path& gpu : entries_of(root / kAtomicsSysfs)) {
    for (const char* name : {"verdict", "blocked_by", "reason"})
      copy_if_readable(root, kAtomicsSysfs / gpu.filename() / name, files);
  }
}

// Many distributions let only root read the kernel log.
void copy_kernel_log(FileSet& files) {
  constexpr int kReadAll = 3;
  constexpr int kSizeOfBuffer = 10;
  std::string log(std::max(klogctl(kSizeOfBuffer, nullptr, 0), 0), '\0');
  const int size = klogctl(kReadAll, log.data(), static_cast<int>(log.size()));
  if (size > 0)
    files.put(kKernelLogFile, keep_gpu_messages(log.substr(0, size)));
}

}  // namespace

Machine survey_machine(const fs::path& root) {
  Machine machine;
  for (const std::string& path : Strings{kKfdSysfs, our_module_path(), "sys/module/amdgpu",
                                         "dev/dxg", ".dockerenv", "run/.containerenv"}) {
    if (std::error_code denied; fs::exists(root / path, denied))
      machine.present.insert(path);
  }
  const Environment environment = Environment::of_this_process();
  for (std::string_view value : environment.entries()) {
    if (const std::string_view name = take_until(value, '='); is_gpu_variable(name))
      machine.variables.emplace(name, value);
  }
  copy_pci_devices(root, machine.files);
  copy_topology(root, machine.files);
  copy_settings(root, machine.files);

  if (machine.has_kfd() && fs::exists(root / "dev")) {
    machine.devices["/dev/kfd"] = try_device(root, "/dev/kfd");
    for (const TopologyNode& node : parse_topology(machine.files)) {
      if (node.gpu_id)
        machine.devices[node.render_node()] = try_device(root, node.render_node());
    }
  }

  const bool is_this_machine = fs::equivalent(root, "/");
  if (is_this_machine) {
    copy_kernel_log(machine.files);
    machine.runtime = probe_runtime(library_path(&environment), rocm_folders(root, &environment),
                                    machine.has_kfd() || machine.is_wsl());
  }
  machine.rocm =
      find_installed_rocm(root, is_this_machine ? &environment : nullptr, machine.runtime);
  return machine;
}

}  // namespace kfdctl
