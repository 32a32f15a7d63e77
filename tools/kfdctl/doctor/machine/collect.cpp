// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/machine/collect.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/machine/visibility.h"

namespace kfdctl {

// The names of these members are the keys of the format.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceAccess, error, described, mode, gid, group, user,
                                   mode_allows, listed_in_group, on_nodev_mount)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Agent, address, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RuntimeProbe, asked, load_error, thunk_file, runtime_file,
                                   start_error, started, agents, hip_file, hip_error, hip_answered,
                                   hip_devices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuLibrary, name, path, targets)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InstalledRocm, runtime_file, hip_file, release, libraries)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Machine, present, variables, devices, runtime, rocm)

namespace {

constexpr unsigned kArchiveFormat = 1;
constexpr size_t kMaxManifestKib = 1024;

// A GPU's serial number is replaced by a number derived from its node id. Variables that name the
// serial are rewritten to match, so that they still select the same GPUs.
uint64_t stand_in_for_serial(const TopologyNode& node) { return node.id + 1; }

bool may_be_serial(std::string_view entry) {
  constexpr size_t kLongestNumber = 8;
  const size_t padding = std::min(trim(entry).find_first_not_of("0xX"), trim(entry).size());
  return trim(entry).size() - padding > kLongestNumber || contains(lower_case(entry), "gpu-");
}

std::string hide_serials_in_list(std::string_view list, const NodeList& gpus, bool for_rocr) {
  std::string hidden;
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find_first_of(",\""));
    if (may_be_serial(entry)) {
      const TopologyNode* gpu =
          for_rocr ? find_uuid_for_rocr(trim(entry), gpus) : find_uuid_for_hip(entry, gpus);
      hidden += gpu ? uuid_of(stand_in_for_serial(*gpu)) : "GPU-unknown";
    } else {
      hidden += entry;
    }
    hidden += list.substr(entry.size(), 1);
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
  }
  return hidden;
}

void hide_serials(Machine& machine) {
  const Topology topology = parse_topology(machine.files);
  NodeList gpus;
  for (const TopologyNode& node : topology) {
    if (node.gpu_id)
      gpus.push_back(&node);
    if (node.hidden)
      continue;
    std::string properties;
    for (const auto& [key, value] : node.properties) {
      if (key != "hive_id")
        properties += fmt::format("{} {}\n", key,
                                  key == "unique_id" && value ? stand_in_for_serial(node) : value);
    }
    machine.files.put(fmt::format("{}/{}/properties", kKfdNodes, node.id), properties);
  }
  for (const std::string name : kVisibilityVariables) {
    if (const std::optional<std::string> value = machine.variable(name))
      machine.variables[name] = hide_serials_in_list(*value, gpus, name == kRocrVariable);
  }
}

// Shortens a path to "...", because any folder but the system's own may contain a user's name.
void hide_folders(std::string& path) {
  const bool is_system = std::ranges::any_of(
      std::initializer_list<std::string_view>{"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/",
                                              "/usr/local/lib/", "/opt/rocm/"},
      [&path](std::string_view folder) { return path.starts_with(folder); });
  const std::string_view release = path.starts_with("/opt/rocm-") ? *text_after(path, "-") : "";
  const bool is_release =
      release.substr(std::min(release.find_first_not_of("0123456789."), release.size()))
          .starts_with('/');
  if (is_system || is_release || !contains(path, "/"))
    return;
  // The path may end in a folder too, such as that of rocBLAS's kernels.
  const std::string last = path.substr(path.rfind('/'));
  path = last.starts_with("/lib") && contains(last, ".so") ? "..." + last : "...";
}

// The loader's messages have paths between colons.
void hide_folders_in_message(std::string& message) {
  Strings parts;
  for (std::string_view rest = message; !rest.empty();) {
    const std::string_view part = take_until(rest, ':');
    const size_t slash = std::min(part.find('/'), part.size());
    std::string path(part.substr(slash));
    hide_folders(path);
    parts.push_back(std::string(part.substr(0, slash)) + path);
  }
  message = fmt::format("{}", fmt::join(parts, ":"));
}

// The name of a user's modprobe file may be personal, so only names that packages and installers
// use are kept.
void hide_names_of_rules(FileSet& files) {
  static const std::set<std::string> kCommonNames{"amdgpu.conf", "amdgpu-blacklist.conf",
                                                  "blacklist.conf", "blacklist-amdgpu.conf"};
  for (const char* folder : kModprobeFolders) {
    std::string rules;
    for (const std::string& name : files.list(folder)) {
      if (!kCommonNames.contains(name))
        rules += files.take(fmt::format("{}/{}", folder, name));
    }
    if (!rules.empty())
      files.put(fmt::format("{}/NAME.conf", folder), rules);
  }
}

void hide_names(Machine& machine) {
  hide_names_of_rules(machine.files);
  static const std::set<std::string> kCommonGroups{"",      "root",    "render",
                                                   "video", "nogroup", "nobody"};
  for (auto& [path, access] : machine.devices) {
    if (!access.user.empty())
      access.user = "$USER";
    if (!kCommonGroups.contains(access.group))
      access.group = "GROUP";
  }
  RuntimeProbe& probe = machine.runtime;
  for (std::string* path : {&probe.thunk_file, &probe.runtime_file, &probe.hip_file,
                            &machine.rocm.runtime_file, &machine.rocm.hip_file})
    hide_folders(*path);
  for (GpuLibrary& library : machine.rocm.libraries)
    hide_folders(library.path);
  for (std::string* message : {&probe.load_error, &probe.start_error, &probe.hip_error})
    hide_folders_in_message(*message);
}

}  // namespace

FileSet pack_machine(Machine machine) {
  hide_serials(machine);
  hide_names(machine);
  nlohmann::json manifest = machine;
  manifest["format"] = kArchiveFormat;
  machine.files.put(kManifestFile,
                    manifest.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + '\n');
  return std::move(machine.files);
}

Machine unpack_machine(FileSet files, const std::string& name) try {
  const std::optional<std::string_view> text = files.find(kManifestFile);
  if (!text)
    fail("{} has no {}, so 'kfdctl doctor --collect' did not write it", name, kManifestFile);
  if (text->size() > kMaxManifestKib << 10)
    fail("{} is too large: its {} has more than {} KiB", name, kManifestFile, kMaxManifestKib);
  const nlohmann::json manifest = nlohmann::json::parse(*text);
  if (const auto format = manifest.at("format").get<uint64_t>(); format != kArchiveFormat)
    fail("{} has format {}, and this kfdctl reads format {}; install a newer one", name, format,
         kArchiveFormat);
  auto machine = manifest.get<Machine>();
  machine.files = std::move(files);
  return machine;
} catch (const nlohmann::json::exception& error) {
  fail("the {} of {} is damaged: {}", kManifestFile, name, error.what());
}

}  // namespace kfdctl
