// SPDX-License-Identifier: MIT
#include "tools/kfdctl/module/cards.h"

#include <fcntl.h>
#include <kfdkit/gpu_options.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/output.h"
#include "tools/kfdctl/kfd/topology.h"
#include "tools/kfdctl/module/gpu_spec.h"
#include "tools/kfdctl/module/module.h"

namespace kfdctl {
namespace {

struct Die {
  uint64_t card = 0;
  std::string spec;
  std::string address;
  std::optional<TopologyNode> node;

  // Reads one of the module's sysfs files about PCIe atomics on this GPU.
  std::string atomics(const char* file) const {
    return read_line(fs::path("/") / kAtomicsSysfs / address / file);
  }
};

// A bay is one of the module's fixed slots for a virtual card: a numbered folder in configfs.
std::map<uint64_t, fs::path> find_bays() {
  auto bays = numbered_entries(fs::path("/sys/kernel/config") / KFDKIT_CONFIGFS_NAME);
  if (!bays.empty())
    return bays;
  if (!fs::exists(kModuleSysfs))
    fail("the module is not loaded; run 'sudo modprobe {}', or use 'kfdctl run'", kModuleName);
  if (read_line(fs::path(kModuleSysfs) / "parameters/atomics_only") == "Y")
    fail("the module was loaded with atomics_only, and so has no GPUs");
  fail("configfs is not mounted; run 'sudo mount -t configfs none /sys/kernel/config'");
}

std::vector<Die> read_dies() {
  const auto bays = find_bays();
  const Topology topology = read_topology("/");
  std::vector<Die> dies;
  for (const auto& [card, bay] : bays) {
    std::istringstream addresses(read_file(bay / "addresses"));
    for (std::string address; addresses >> address;) {
      Die& die = dies.emplace_back(Die{card, read_line(bay / "gpu"), address, {}});
      for (const TopologyNode& node : topology) {
        if (node.gpu_id && node.address().text() == address)
          die.node = node;
      }
    }
  }
  return dies;
}

// Returns zero or the module's errno.
int write_bay(const fs::path& bay, std::string_view text) {
  try {
    write_all(open_file(bay / "gpu", O_WRONLY).get(), text);
    return 0;
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::permission_denied)
      fail("only root can add and remove GPUs");
    return error.code().value();
  }
}

fs::path find_bay(const std::string& id) {
  const auto bays = find_bays();
  for (const auto& [card, bay] : bays) {
    if (id == std::to_string(card))
      return bay;
  }
  for (const Die& die : read_dies()) {
    if (id == die.address || (die.node && id == std::to_string(die.node->gpu_id)))
      return bays.at(die.card);
  }
  fail("there is no GPU '{}'; see 'kfdctl gpu list'", id);
}

void warn_about_atomics(uint64_t card) {
  for (const Die& die : read_dies()) {
    if (die.card != card || die.atomics("verdict") == "works")
      continue;
    complain(fmt::format("{} {}, because of {}: {}", die.address,
                         die.node ? "has no PCIe atomics" : "gets no KFD node",
                         die.atomics("blocked_by"), die.atomics("reason")));
  }
}

Json die_json(const Die& die) {
  const std::string blocker = die.atomics("blocked_by");
  return {{"id", die.card},
          {"profile", die.spec},
          {"address", die.address},
          {"node", die.node ? Json(die.node->id) : Json()},
          {"gpu_id", die.node ? Json(die.node->gpu_id) : Json()},
          {"atomics",
           {{"verdict", die.atomics("verdict")},
            {"blocked_by", blocker == "none" ? Json() : Json(blocker)}}}};
}

}  // namespace

void add_card(const std::string& spec) {
  check_gpu_spec(spec);
  for (const auto& [card, bay] : find_bays()) {
    const int error = write_bay(bay, spec);
    if (error == EEXIST)
      continue;
    if (error == ENOSPC)
      break;
    if (error)
      fail("cannot add {}: {}; see the kernel log", spec, std::strerror(error));
    fmt::print("{}\n", card);
    return warn_about_atomics(card);
  }
  fail("there is no room for {}: the module has at most {} GPUs", spec, KFDKIT_MAX_GPUS);
}

void remove_card(const std::string& id) {
  using namespace std::chrono_literals;

  const fs::path bay = find_bay(id);
  // The kernel closes the files of a process a moment after its exit.
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  int error = 0;
  while ((error = write_bay(bay, KFDKIT_EMPTY_BAY)) == EBUSY &&
         std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(20ms);

  if (error == EBUSY)
    fail("GPU {} is in use; 'kfdctl ps' lists the processes that may have it open", id);
  if (error == ENODEV)
    fail("there is no GPU '{}'; see 'kfdctl gpu list'", id);
  if (error)
    fail("cannot remove GPU {}: {}", id, std::strerror(error));
}

void print_cards(bool json) {
  const std::vector<Die> dies = read_dies();
  if (json) {
    Json list = Json::array();
    for (const Die& die : dies)
      list.push_back(die_json(die));
    return print_json({{"gpus", list}});
  }
  std::vector<Strings> rows{
      {"ID", "PROFILE", "ADDRESS", "NODE", "GPU-ID", "ATOMICS", "BLOCKED-BY"}};
  for (const Die& die : dies) {
    rows.push_back({std::to_string(die.card), die.spec, die.address,
                    die.node ? std::to_string(die.node->id) : "none",
                    die.node ? std::to_string(die.node->gpu_id) : "none", die.atomics("verdict"),
                    die.atomics("blocked_by")});
  }
  print_table(rows);
}

void print_gpu_profiles() {
  std::vector<Strings> rows{{"PROFILE", "TARGET", "CUS", "WAVE", "VRAM", "DESCRIPTION"}};
  for (const kfdkit_gpu_profile& gpu : kfdkit_gpu_profiles) {
    const kfdkit_target& target = *kfdkit_profile_target(&gpu);
    rows.push_back({gpu.name, target.name, std::to_string(gpu.compute_units),
                    std::to_string(target.cu->wave_size),
                    format_bytes(uint64_t{gpu.vram_mib} << 20), gpu.description});
  }
  print_table(rows);
  fmt::print("\nOptions, which follow the profile:\n");
  print_table(describe_gpu_options());
}

}  // namespace kfdctl
