// SPDX-License-Identifier: MIT
#include "libhsakmt/process/snapshots.h"

#include <algorithm>
#include <cerrno>

namespace hsakmt {
namespace {

std::map<uint32_t, kfd_process_device_apertures> read_apertures(const Driver& driver) {
  kfd_ioctl_get_process_apertures_new_args args{};
  driver.call(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, args);
  std::vector<kfd_process_device_apertures> list(args.num_of_nodes);
  args.kfd_process_device_apertures_ptr = address_of(list.data());
  driver.call(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, args);
  list.resize(args.num_of_nodes);
  std::map<uint32_t, kfd_process_device_apertures> apertures;
  for (const kfd_process_device_apertures& entry : list)
    apertures[entry.gpu_id] = entry;
  return apertures;
}

Range from_limits(uint64_t base, uint64_t limit) { return {base, limit - base + 1}; }

// False for gfx7 and gfx8 APUs behind an IOMMU, whose own page tables cover only addresses above
// those of the CPU.
bool shares_cpu_addresses(const kfd_process_device_apertures& apertures) {
  return apertures.gpuvm_limit < kUserAddressEnd;
}

}  // namespace

const Machine& Snapshots::acquire() {
  if (const Machine* held = held_)
    return *held;
  const MutexLock lock(mutex_);
  if (!held_)
    held_ = &take();
  return *held_;
}

void Snapshots::release() {
  const MutexLock lock(mutex_);
  held_ = nullptr;
}

const Machine& Snapshots::take_first() {
  const MutexLock lock(mutex_);
  return latest_ ? *latest_ : take();
}

bool Snapshots::all_gpus_have(HSA_CAPABILITY wanted) {
  const auto judge = [wanted](const Topology& topology) {
    bool any = false;
    for (const Node& node : topology.nodes) {
      if (node.gpu_id() && (node.properties.Capability.Value & wanted.Value) != wanted.Value)
        return false;
      any |= node.gpu_id() != 0;
    }
    return any;
  };
  if (const Machine* latest = latest_)
    return judge(latest->topology);
  const MutexLock lock(mutex_);
  return judge(read_usable_topology(Detail::kNodes));
}

// The analysis cannot follow a mutex that one fork handler locks and another unlocks.
void Snapshots::before_fork() NO_THREAD_SAFETY_ANALYSIS {
  mutex_.lock();
  if (memory_)
    memory_->prepare_for_fork();
}

void Snapshots::after_fork() NO_THREAD_SAFETY_ANALYSIS { mutex_.unlock(); }

void Snapshots::release_inheritance() {
  const MutexLock lock(mutex_);
  setups_.clear();
  if (memory_ && memory_->space().is_reserved())
    munmap(pointer_to(memory_->space().range().start), memory_->space().range().size);
}

Topology Snapshots::read_usable_topology(Detail detail) {
  return read_topology(detail, [this](Node& node) REQUIRES(mutex_) { return admit(node); });
}

// Opens the GPU's render node, or says why this process cannot use the GPU.
WhyHidden Snapshots::admit(Node& node) {
  const uint32_t id = node.gpu_id();
  node.properties.Capability.ui32.SVMAPISupported &= settings_.use_svm;
  if (apertures_.empty())
    apertures_ = read_apertures(driver_);
  const auto found = apertures_.find(id);
  if (found == apertures_.end())
    return "the driver has not given it to this process, which may have started before it appeared";
  const kfd_process_device_apertures& apertures = found->second;
  if (memory_ && shares_cpu_addresses(apertures) &&
      !from_limits(apertures.gpuvm_base, apertures.gpuvm_limit).contains(memory_->space().range()))
    return "it cannot reach the addresses that this process already uses";
  try {
    // Older drivers refuse to acquire an address space that a graphics library in the process
    // already uses, so there we need an open file of our own.
    const bool use_libdrm_file = driver_.has(KFDX_MINOR_GEM_VA);
    const GpuSetup& setup =
        setups_.try_emplace(id, +node.properties.DrmRenderMinor, use_libdrm_file).first->second;
    setup.render.describe(node.properties);
    return std::nullopt;
  } catch (const Error& error) {
    if (error.cause() == EPERM)
      return kNotInContainer;
    if (error.cause() == ENOENT)
      return "no render node in /dev/dri, as in a container that was given other GPUs";
    if (error.cause() == EACCES)
      return error.what();
    throw;
  }
}

// Hiding a GPU is always reported, because the later GPUs take its node id and a job could run on
// the wrong card. Each GPU is reported once. GPUs with the same reason share a line, because a
// container may hide many.
void Snapshots::report_hidden(const Topology& topology) {
  std::map<std::string, std::vector<uint32_t>> by_reason;
  for (const auto& [number, reason] : topology.hidden) {
    if (reported_hidden_.insert(number).second)
      by_reason[reason].push_back(number);
  }
  for (const auto& [reason, numbers] : by_reason) {
    std::string list;
    for (const uint32_t number : numbers)
      list += (list.empty() ? "" : ", ") + std::to_string(number);
    // log() truncates long lines, so the list is limited to leave room for the reason.
    log(Level::kNotice, "hiding the %s %.160s: %s",
        numbers.size() == 1 ? "GPU of sysfs node" : "GPUs of sysfs nodes", list.c_str(),
        reason.c_str());
  }
}

// Creates memory_ for the addresses that all GPUs can reach, and acquires each new GPU's address
// space.
void Snapshots::set_up_memory(const Machine& machine) {
  uint64_t start = kPageSize;
  uint64_t end = kUserAddressEnd;
  uint64_t alignment = kPageSize;
  for (const Gpu& gpu : machine.gpus) {
    const kfd_process_device_apertures& apertures = apertures_.at(gpu.id);
    if (!shares_cpu_addresses(apertures))
      continue;
    start = std::max<uint64_t>(start, apertures.gpuvm_base);
    end = std::min<uint64_t>(end, apertures.gpuvm_limit + 1);
    alignment =
        std::max<uint64_t>(alignment, kfdkit_buffer_alignment(machine.node(gpu.node).target));
  }
  if (!memory_)
    memory_.emplace(driver_, settings_, sets_, Range{start, std::max(start, end) - start},
                    alignment);

  for (const Gpu& gpu : machine.gpus) {
    GpuSetup& setup = setups_.at(gpu.id);
    if (setup.acquired)
      continue;
    kfd_ioctl_acquire_vm_args acquire{.drm_fd = static_cast<uint32_t>(setup.render.fd()),
                                      .gpu_id = gpu.id};
    driver_.call(AMDKFD_IOC_ACQUIRE_VM, acquire);
    // From gfx9 on the driver ignores the coherent range, but the call is still needed to set up
    // the shaders' LDS and scratch apertures.
    const Range coherent = memory_->space().coherent_range();
    kfd_ioctl_set_memory_policy_args policy{
        .alternate_aperture_base = coherent.start,
        .alternate_aperture_size = coherent.size,
        .gpu_id = gpu.id,
        .default_policy =
            static_cast<uint32_t>(settings_.disable_cache ? KFD_IOC_CACHE_POLICY_COHERENT
                                                          : KFD_IOC_CACHE_POLICY_NONCOHERENT),
        .alternate_policy = KFD_IOC_CACHE_POLICY_COHERENT};
    // The name of the last field depends on the age of Linux's header.
    auto& [base, size, id, default_policy, alternate_policy, process_flags] = policy;
    if (settings_.high_precision && driver_.has(KFDX_MINOR_PROCESS_FLAGS))
      process_flags = KFDX_PROC_FLAG_MFMA_HIGH_PRECISION;
    if (shares_cpu_addresses(apertures_.at(gpu.id)))
      driver_.call(AMDKFD_IOC_SET_MEMORY_POLICY, policy);
    setup.acquired = true;
  }
}

// Fills in the members of a Machine that follow from its topology.
void Snapshots::link_gpus(Machine& machine) {
  const std::vector<Node>& nodes = machine.topology.nodes;
  std::vector<GpuSets::Member> all;
  std::vector<std::vector<GpuSets::Member>> linked_to(nodes.size());
  machine.svm = driver_.has(KFDX_MINOR_SVM);
  for (uint32_t id = 0; id < nodes.size(); ++id) {
    const Node& node = nodes[id];
    if (!node.gpu_id())
      continue;
    const GpuSets::Member self{id, node.gpu_id()};
    all.push_back(self);
    linked_to[id].push_back(self);
    for (const HsaIoLinkProperties& link : node.links)
      linked_to[link.NodeTo].push_back(self);
    machine.discrete |= node.properties.NumCPUCores == 0;
    machine.svm &= node.properties.Capability.ui32.SVMAPISupported;
  }
  for (const GpuSets::Member& self : all) {
    machine.gpus.push_back({.id = self.id,
                            .node = self.node,
                            .render = &setups_.at(self.id).render,
                            .alone = sets_.of({self}),
                            .peers = sets_.of(linked_to[self.node])});
  }
  machine.all = sets_.of(all);
}

// The API reports a GPU's address ranges as further memory banks, which sysfs does not list.
void Snapshots::add_heaps(const Machine& machine, const Gpu& gpu, Node& node) {
  const auto add = [&](HSA_HEAPTYPE type, Range range) {
    HsaMemoryProperties& bank = node.banks.emplace_back();
    bank.HeapType = type;
    bank.VirtualBaseAddress = range.start;
    bank.SizeInBytes = range.size;
  };
  const kfd_process_device_apertures& apertures = apertures_.at(gpu.id);
  add(HSA_HEAPTYPE_GPU_LDS, {apertures.lds_base, node.properties.LDSSizeInKB * uint64_t{1024}});
  add(HSA_HEAPTYPE_GPU_SCRATCH, from_limits(apertures.scratch_base, apertures.scratch_limit));
  if (!machine.discrete && !node.has(KFDKIT_FULL_ADDRESS_SPACE))
    return;
  add(HSA_HEAPTYPE_DEVICE_SVM, memory_->space().range());

  std::optional<uint64_t>& mmio = setups_.at(gpu.id).mmio;
  try {
    if (!mmio)
      mmio = memory_->map_registers(gpu, KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP, kPageSize);
  } catch (const Error& error) {
    log(Level::kInfo, "node %u has no page of HDP flush registers: %s", gpu.node, error.what());
    mmio = 0;
  }
  if (*mmio)
    add(HSA_HEAPTYPE_MMIO_REMAP, {*mmio, kPageSize});
}

const Machine& Snapshots::take() {
  Machine machine;
  machine.topology = read_usable_topology(Detail::kEverything);
  report_hidden(machine.topology);
  overrides_.apply(machine.topology);
  link_gpus(machine);
  set_up_memory(machine);
  for (const Gpu& gpu : machine.gpus)
    add_heaps(machine, gpu, machine.topology.nodes[gpu.node]);
  for (Node& node : machine.topology.nodes) {
    node.properties.NumMemoryBanks = node.banks.size();
    node.properties.NumCaches = node.caches.size();
    node.properties.NumIOLinks = node.links.size();
  }

  // Snapshots are never freed, so an equal earlier one is reused.
  const auto same = std::ranges::find(machines_, machine.topology, &Machine::topology);
  latest_ = same != machines_.end() ? &*same : &machines_.emplace_back(std::move(machine));
  return *latest_;
}

}  // namespace hsakmt
