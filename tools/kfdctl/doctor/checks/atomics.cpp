// SPDX-License-Identifier: MIT
// Answers two questions for each GPU. First, do its PCIe atomic operations reach host memory? They
// do if the root port completes both 32-bit and 64-bit atomics, every switch port routes them, and
// no upstream port blocks them on egress. The root port's routing bit and the GPU's completer bits
// do not matter. Second, if they do not reach memory, does KFD reject the chip or keep it with
// reduced function?
#include "tools/kfdctl/doctor/checks/atomics.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/kfdctl/doctor/base/check.h"
#include "tools/kfdctl/doctor/machine/machine.h"
#include "tools/kfdctl/doctor/pci/lspci.h"

namespace kfdctl {
namespace {

using Role = Express::Role;

constexpr std::string_view kAttachToRootPort =
    "in a virtual machine, attach it to a PCIe root port (QEMU: -machine q35)";
constexpr std::string_view kReplaceBoard =
    "the GPU needs a CPU and board with a root port that completes atomics, and none is in sight "
    "here";

bool has_role(const Hop& hop, Role role) {
  return hop.device->express && hop.device->express->role == role;
}

// Why a port stops atomics. Empty if it carries them, or if the deciding bit is not known.
std::string find_fault(const Express& port) {
  if (port.role == Role::kRoot && (port.completes_32 == false || port.completes_64 == false)) {
    const char* size = port.completes_32 == true   ? "64-bit "
                       : port.completes_64 == true ? "32-bit "
                                                   : "";
    return fmt::format("does not complete {}atomics", size);
  }
  if (port.role == Role::kUpstream && port.blocks_egress == true)
    return "blocks atomics on egress";
  if ((port.role == Role::kUpstream || port.role == Role::kDownstream ||
       port.role == Role::kSwitchPort) &&
      port.routes_atomics == false)
    return "does not route atomics";
  return "";
}

bool has_bits_that_count(const std::optional<Express>& port) {
  if (!port)
    return false;
  switch (port->role) {
    case Role::kRoot:
      return port->completes_32.has_value() && port->completes_64.has_value();
    case Role::kUpstream:
      return port->routes_atomics.has_value() && port->blocks_egress.has_value();
    case Role::kDownstream:
      return port->routes_atomics.has_value();
    case Role::kSwitchPort:
      return port->routes_atomics.has_value() && port->blocks_egress == false;
    default:
      return true;
  }
}

std::vector<Hop> trace_path(const PciTree& tree, const PciDevice& gpu) {
  std::vector<Hop> path;
  for (const PciDevice* device = &gpu; device; device = tree.bridge_above(*device)) {
    Hop& hop = path.emplace_back(Hop{device});
    if (device->express)
      hop.fault = find_fault(*device->express);
    if (has_role(hop, Role::kRoot))
      break;
  }
  std::reverse(path.begin(), path.end());
  return path;
}

// A few root ports that complete atomics: empty ports first, then ports that hold a GPU card. The
// others come last, because they may lead to a built-in device and not to a slot.
Strings find_good_slots(const PciTree& tree) {
  constexpr size_t kMostSlots = 3;
  enum Rank { kFree, kHoldsCard, kHoldsOther };
  std::map<const PciDevice*, Rank> ranks;
  for (const PciDevice& device : tree.devices()) {
    const Hop top = trace_path(tree, device).front();
    if (!has_role(top, Role::kRoot) || !has_bits_that_count(top.device->express) ||
        !top.fault.empty())
      continue;
    Rank& rank = ranks.try_emplace(top.device, kFree).first->second;
    const Chip* chip = device.chip();
    if (device.is_gpu == true && !(chip && chip->integrated))
      rank = kHoldsCard;
    else if (top.device != &device && rank == kFree)
      rank = kHoldsOther;
  }
  Strings slots;
  for (const Rank wanted : {kFree, kHoldsCard, kHoldsOther}) {
    for (const auto& [port, rank] : ranks) {
      if (rank == wanted && slots.size() < kMostSlots)
        slots.push_back(port->address.text() + (rank == kFree ? "" : " (in use)"));
    }
  }
  return slots;
}

// Why KFD refuses this GPU regardless of its PCIe path, if it does.
std::optional<Atomics> refuse_chip(const Gpu& gpu, bool allows_experiments) {
  if (!gpu.chip || !gpu.nodes.empty())
    return std::nullopt;
  Atomics result{.verdict = AtomicsVerdict::kRejected, .effect = "ROCm does not list it"};
  if (gpu.chip->support == Chip::Support::kNever) {
    result.reason = fmt::format("KFD has no support for {}", gpu.chip->name);
    result.advice = gpu.chip->gfx.version ? kUseMesa : "get a newer GPU for ROCm";
  } else if (gpu.chip->support == Chip::Support::kExperimental && !allows_experiments) {
    result.reason = fmt::format("KFD takes {} only with a boot option", gpu.chip->name);
    result.advice = kBootForHawaii;
  } else if (gpu.chip->support == Chip::Support::kTaken && gpu.is_virtual_function() &&
             !gpu.chip->takes_virtual_functions) {
    result.reason = fmt::format("KFD takes no virtual function of {}", gpu.chip->name);
    result.advice = kPassWholeGpu;
  } else {
    return std::nullopt;
  }
  return result;
}

class Judge {
 public:
  Judge(const PciTree& tree, const FileSet& files)
      : tree_(tree), files_(files), good_slots_(find_good_slots(tree)) {}

  void judge(Gpu& gpu) const {
    gpu.path = trace_path(tree_, *gpu.device);
    if (const std::optional<Atomics> refusal =
            refuse_chip(gpu, files_.line(kExperimentsFile) == "1")) {
      gpu.atomics = *refusal;
      gpu.is_refused_anywhere = true;
      return;
    }
    std::optional<bool> reach_memory = check_path(gpu);
    // The GPU has stopped answering, so what the drivers found when they started it no longer
    // holds.
    if (!gpu.device->answers)
      return;
    if (!reach_memory)
      reach_memory = ask_module(gpu);
    if (!gpu.nodes.empty())
      ask_kfd(gpu, reach_memory);
    if (!reach_memory)
      return;
    if (gpu.nodes.empty() && (!gpu.chip || gpu.chip->support == Chip::Support::kUnknown)) {
      gpu.atomics.effect = "whether KFD takes the GPU depends on its chip, which is not known";
      gpu.atomics.advice = gpu.device->device_id ? kReadTheLog : ask_for_more();
    } else if (*reach_memory) {
      gpu.atomics = {.verdict = AtomicsVerdict::kWorks, .reason = gpu.atomics.reason};
    } else {
      state_consequence(gpu);
    }
  }

 private:
  // Whether atomics reach memory. Nothing if the PCI tree does not tell.
  std::optional<bool> check_path(Gpu& gpu) const {
    Atomics& result = gpu.atomics;
    const Gfx gfx = gpu.gfx().value_or(Gfx{});
    if (!gpu.device->answers) {
      result.reason =
          "the GPU does not answer: its registers read as all ones. It is powered off, or has "
          "fallen off the bus";
      result.advice = kKeepItPowered;
      return std::nullopt;
    }
    if (gpu.is_virtual_function()) {
      result.reason = "this is a virtual function, which takes the answer from its host";
      result.advice =
          gpu.nodes.empty()
              ? "run 'kfdctl doctor' on the host, or in the guest with the driver loaded"
              : "run 'kfdctl doctor' on the host, whose path and driver decide";
      return std::nullopt;
    }
    if (gpu.is_integrated() && has_trait(gfx, KFDKIT_APU_BYPASSES_PCIE)) {
      result.reason = "this APU reaches memory without PCIe";
      return true;
    }
    if (has_trait(gfx, KFDKIT_NO_PCIE_ATOMICS)) {
      result.reason = "KFD never uses PCIe atomics on this chip";
      result.advice = kReplaceHawaii;
      return false;
    }
    if (gpu.is_integrated() && find_target(gfx)) {
      result.reason = "KFD asks PCIe atomics of this APU, which has no root port to give them";
      result.advice = kUseMesa;
      return false;
    }
    return check_ports(gpu);
  }

  std::optional<bool> check_ports(Gpu& gpu) const {
    Atomics& result = gpu.atomics;
    const Hop& self = gpu.path.back();
    if (self.device->express && !has_role(self, Role::kEndpoint) &&
        !has_role(self, Role::kIntegrated)) {
      result.reason = "the GPU does not appear as a PCI Express endpoint";
      result.advice = kAttachToRootPort;
      return false;
    }
    // One port that stops atomics decides the result, even if the other ports' bits are missing.
    const auto blocker =
        std::ranges::find_if(gpu.path, [](const Hop& hop) { return !hop.fault.empty(); });
    const bool has_root = has_role(gpu.path.front(), Role::kRoot);
    if (blocker != gpu.path.end() && (has_root || !requests_atomics(gpu))) {
      result.blocked_by = blocker->device->address;
      result.reason =
          fmt::format("the {} port {} {}", has_role(*blocker, Role::kRoot) ? "root" : "switch",
                      result.blocked_by->text(), blocker->fault);
      const std::optional<std::string> advice = advise(*blocker);
      result.needs_other_board = !advice;
      result.advice = advice.value_or(std::string(kReplaceBoard));
      return false;
    }
    if (!has_root && requests_atomics(gpu)) {
      result.reason = "no root port is in sight, but atomic requests are enabled (ReqEn+)";
      return true;
    }
    for (const Hop& hop : gpu.path) {
      if (!has_bits_that_count(hop.device->express)) {
        result.reason = fmt::format(
            fmt::runtime(hop.device->answers
                             ? "the capabilities of {} are missing, cut short or damaged"
                             : "the bridge {} does not answer"),
            hop.device->address.text());
        result.advice = ask_for_more();
        return std::nullopt;
      }
    }
    if (!has_root)
      return check_rootless(gpu);
    result.reason = "every hop carries PCIe atomics";
    return true;
  }

  static bool requests_atomics(const Gpu& gpu) {
    return gpu.device->express && gpu.device->express->requests_atomics == true;
  }

  std::optional<bool> check_rootless(Gpu& gpu) const {
    Atomics& result = gpu.atomics;
    const PciAddress& top = gpu.path.front().device->address;
    if (!tree_.whole() && top.bus != 0 && !has_role(gpu.path.back(), Role::kIntegrated)) {
      result.reason = fmt::format("the bridge above {} is missing", top.text());
    } else if (!gpu.device->express->requests_atomics.has_value()) {
      result.reason = "the GPU has no root port, and its own atomics bits are missing";
    } else {
      result.reason =
          "the GPU has no root port, and no hypervisor has enabled its atomic requests. Linux 6.12 "
          "does not notice that, and lists it, but the GPU sends no atomics";
      result.advice = kAttachToRootPort;
      return false;
    }
    result.advice = ask_for_more();
    return std::nullopt;
  }

  // How to avoid the port. Nothing if no slot of this board would do.
  std::optional<std::string> advise(const Hop& blocker) const {
    if (!has_role(blocker, Role::kRoot))
      return "connect the GPU without this switch, which may be the chipset or a riser: use a slot "
             "that is wired straight to the CPU";
    if (blocker.device->vendor_id == kQemuVendor)
      return "pass the GPU's function 0 alone, without its audio function, and use QEMU 8.1 or "
             "later; the host's own path must carry atomics too";
    if (good_slots_.empty())
      return std::nullopt;
    return fmt::format(
        "if the GPU is a card, move it to the slot of a root port that completes atomics: {}",
        fmt::join(good_slots_, ", "));
  }

  std::string ask_for_more() const {
    return tree_.whole() ? "run 'sudo kfdctl doctor'" : ask_for_whole_dump();
  }

  // Falls back to the verdict that our module publishes in sysfs, which needs no root.
  std::optional<bool> ask_module(Gpu& gpu) const {
    const auto line = [&](const char* name) {
      return files_.line(fmt::format("{}/{}/{}", kAtomicsSysfs, gpu.device->address.text(), name));
    };
    const std::string verdict = line("verdict");
    if (verdict.empty() || verdict == "unknown")
      return std::nullopt;
    gpu.atomics.reason = "the kernel reports that " + line("reason");
    const std::optional<PciAddress> blocker = PciAddress::parse(line("blocked_by"));
    for (Hop& hop : gpu.path) {
      if (hop.device->address == blocker) {
        gpu.atomics.blocked_by = blocker;
        hop.fault = "stops atomics";
      }
    }
    return verdict == "works";
  }

  // KFD makes the same check, and flags the GPU's link to its CPU if the check fails. A GPU that is
  // linked to the CPU by XGMI needs no PCIe atomics.
  static void ask_kfd(Gpu& gpu, std::optional<bool>& reach_memory) {
    const std::vector<NodeLink>& links = gpu.nodes.front()->links;
    const auto pcie = std::ranges::find_if(
        links, [](const NodeLink& link) { return link.direct && link.type == "PCIe"; });
    const auto xgmi = std::ranges::find_if(
        links, [](const NodeLink& link) { return link.direct && link.type == "XGMI"; });
    Atomics& result = gpu.atomics;
    if (pcie == links.end() && xgmi != links.end()) {
      result.reason = "KFD reports a link to the CPU by XGMI, which needs no PCIe atomics";
      reach_memory = true;
    } else if (pcie != links.end() && (!reach_memory || (pcie->atomics && !gpu.chip))) {
      // An unknown chip may be an APU, whose PCIe path does not matter.
      result.reason =
          fmt::format("KFD reports a link {} atomics", pcie->atomics ? "with" : "without");
      reach_memory = pcie->atomics;
    } else if (pcie != links.end() && *reach_memory && !pcie->atomics && !gpu.is_integrated()) {
      result.reason += ", but KFD reports a link without them";
      result.advice =
          "restart the machine, since amdgpu looks at the path only when it starts the GPU";
      reach_memory = false;
    }
  }

  static void state_consequence(Gpu& gpu) {
    Atomics& result = gpu.atomics;
    const Gfx gfx = gpu.gfx().value_or(Gfx{});
    if (has_trait(gfx, KFDKIT_NEEDS_PCIE_ATOMICS) && gpu.nodes.empty()) {
      result.verdict = AtomicsVerdict::kRejected;
      result.effect =
          "KFD skips the GPU, whatever its firmware, so ROCm does not list it. Graphics still "
          "works";
      gpu.is_refused_anywhere = gpu.is_integrated();
      return;
    }
    result.verdict = AtomicsVerdict::kDegraded;
    result.effect = fmt::format(
        "KFD keeps the GPU, but {}. Atomics on host memory are not atomic against the CPU",
        kLostHostcalls);
    if (result.needs_other_board) {
      result.advice =
          fmt::format("try the program's newest build, which may do without hostcall. Otherwise {}",
                      kReplaceBoard);
    }
    const kfdkit_target* target = find_target(gfx);
    if (target && target->mec_without_atomics && gpu.nodes.empty()) {
      result.effect += fmt::format(". With MEC firmware older than {}, KFD skips it",
                                   target->mec_without_atomics);
    }
  }

  const PciTree& tree_;
  const FileSet& files_;
  Strings good_slots_;
};

// KFD puts the index of a GPU's partition in the function bits of the node's address. The PCI
// device itself is function 0, unless it is a virtual function.
PciAddress address_of_gpu(const TopologyNode& node, const std::set<PciAddress>& gpus) {
  PciAddress address = node.address();
  if (!gpus.contains(address))
    address.function = 0;
  return address;
}

std::set<PciAddress> addresses_of_gpus(const std::vector<PciDevice>& devices) {
  std::set<PciAddress> addresses;
  for (const PciDevice& device : devices) {
    if (device.is_amd_gpu())
      addresses.insert(device.address);
  }
  return addresses;
}

}  // namespace

std::optional<Gfx> Gpu::gfx() const {
  if (!nodes.empty() && nodes.front()->gfx().version)
    return nodes.front()->gfx();
  return chip && chip->gfx.version ? std::optional(chip->gfx) : std::nullopt;
}

bool Gpu::is_virtual_function() const {
  return device->is_virtual_function ||
         (device->device_id ? kfdctl::is_virtual_function(*device->device_id)
                            : names_virtual_function(device->name));
}

void add_gpus_of_kfd(const Topology& topology, std::vector<PciDevice>& devices) {
  std::set<PciAddress> known = addresses_of_gpus(devices);
  std::map<PciAddress, size_t> on_bus;
  for (size_t index = 0; index < devices.size(); ++index)
    on_bus.try_emplace(devices[index].address, index);
  for (const TopologyNode& node : topology) {
    const PciAddress address = address_of_gpu(node, known);
    if (!node.gpu_id || !known.insert(address).second)
      continue;
    // A device that does not answer is on the bus, but has no ids.
    const auto silent = on_bus.find(address);
    PciDevice& device = silent != on_bus.end() ? devices[silent->second] : devices.emplace_back();
    device.address = address;
    device.vendor_id = kAmdGraphicsVendor;
    device.device_id = node.property("device_id");
    device.is_gpu = true;
  }
}

std::vector<Gpu> judge_gpus(const PciTree& tree, const Topology& topology, const FileSet& files) {
  const std::set<PciAddress> addresses = addresses_of_gpus(tree.devices());
  std::map<PciAddress, NodeList> nodes;
  for (const TopologyNode& node : topology) {
    if (node.gpu_id)
      nodes[address_of_gpu(node, addresses)].push_back(&node);
  }
  const Judge judge(tree, files);
  std::vector<Gpu> gpus;
  for (const PciDevice& device : tree.devices()) {
    if (device.is_amd_gpu())
      judge.judge(gpus.emplace_back(Gpu{&device, device.chip(), nodes[device.address]}));
  }
  return gpus;
}

}  // namespace kfdctl
