// SPDX-License-Identifier: MIT
#include <bit>

#include "libhsakmt/api/api.h"

using namespace hsakmt;

namespace {

void allocate(uint32_t node, uint64_t size, uint64_t alignment, HsaMemFlags flags, void** address) {
  Process& process = Process::opened();
  const auto& bits = flags.ui32;
  if (bits.Contiguous)
    process.driver.require_version(KFDX_MINOR_CONTIGUOUS);
  const Machine& machine = process.snapshot();
  machine.node(node);

  static constexpr uint64_t kPageSizes[] = {4 << 10, 64 << 10, 2 << 20, 1 << 30};
  const uint64_t page = kPageSizes[bits.PageSize];
  require(!alignment || (std::has_single_bit(alignment) && alignment >= page),
          "the alignment must be a power of two, and at least a page");
  void*& result = required(address, "address");
  require(size && size % page == 0, "the size must be one or more pages of the size in the flags");
  require(!bits.FixedAddress || result, "FixedAddress needs an address");
  const uint64_t fixed = bits.FixedAddress ? address_of(result) : 0;
  result = nullptr;
  require(!bits.ExtendedCoherent || !(bits.CoarseGrain || bits.Uncached),
          "ExtendedCoherent excludes CoarseGrain and Uncached");
  if (bits.Scratch && alignment)
    fail(HSAKMT_STATUS_NOT_IMPLEMENTED, "scratch is always aligned to 64 KiB");
  result = pointer_to(process.memory().allocate(machine, {node, size, flags, alignment, fixed}));
}

uint32_t cache_policy(uint32_t caching) {
  require(caching == HSA_CACHING_CACHED || caching == HSA_CACHING_NONCACHED,
          "a policy is either cached or not cached");
  return caching == HSA_CACHING_CACHED ? KFD_IOC_CACHE_POLICY_COHERENT
                                       : KFD_IOC_CACHE_POLICY_NONCOHERENT;
}

const Machine& discrete_machine(Process& process) {
  const Machine& machine = process.machine();
  if (!machine.discrete)
    fail(HSAKMT_STATUS_NOT_SUPPORTED, "no GPU here has page tables of its own");
  return machine;
}

uint64_t non_null(const void* address) {
  if (!address)
    fail(HSAKMT_STATUS_ERROR, "the address is NULL");
  return address_of(address);
}

void map(Process& process, Range range, const GpuSet* gpus, HSAuint64* gpu_address) {
  if (gpu_address)
    *gpu_address = 0;
  const uint64_t result = process.memory().map(process.machine(), range, gpus);
  if (gpu_address)
    *gpu_address = result;
}

void unmap(uint64_t address) {
  Process& process = Process::opened();
  // Runtimes unmap what they failed to allocate.
  if (address)
    process.memory().unmap(process.machine(), address);
}

// HIP 5.2 files registered memory under its CPU address and under its GPU address, and aborts in
// hipHostUnregister() if the two are equal, as they are for shared virtual memory. Later releases
// let kernels use the CPU address. One process cannot have some of each, because Linux refuses a
// user pointer to pages that have been shared virtual memory.
void register_range(Process& process, const Machine& machine, Range range, HsaMemFlags flags,
                    const GpuSet* gpus) {
  const bool as_svm = machine.svm && !process.runtime.is_rocm5();
  process.memory().register_range(machine, range, flags, gpus, as_svm);
}

constexpr HsaMemFlags kCoarse{.ui32 = {.CoarseGrain = 1}};

}  // namespace

HSAKMT_STATUS hsaKmtAllocMemory(HSAuint32 node, HSAuint64 size, HsaMemFlags flags, void** address) {
  return guarded([&] { allocate(node, size, 0, flags, address); });
}

HSAKMT_STATUS hsaKmtAllocMemoryAlign(HSAuint32 node, HSAuint64 size, HSAuint64 alignment,
                                     HsaMemFlags flags, void** address) {
  return guarded([&] { allocate(node, size, alignment, flags, address); });
}

HSAKMT_STATUS hsaKmtFreeMemory(void* address, HSAuint64) {
  return guarded([&] { Process::opened().memory().free(non_null(address)); });
}

HSAKMT_STATUS hsaKmtAvailableMemory(HSAuint32 node, HSAuint64* bytes) {
  return guarded([&] {
    const Process& process = Process::opened();
    process.driver.require_version(KFDX_MINOR_AVAILABLE_MEMORY);
    kfd_ioctl_get_available_memory_args args{.gpu_id = driver_id(process, node)};
    process.driver.call(AMDKFD_IOC_AVAILABLE_MEMORY, args);
    required(bytes, "bytes") = args.available;
  });
}

HSAKMT_STATUS hsaKmtSetMemoryPolicy(HSAuint32 node, HSAuint32 default_policy,
                                    HSAuint32 alternate_policy, void* alternate_address,
                                    HSAuint64 alternate_size) {
  return guarded([&] {
    const Process& process = Process::opened();
    const Node& target = process.snapshot().node(node);
    // ROCr makes this call for every GPU and expects the answer, so it is not logged.
    if (target.gfx != kKaveri)
      return HSAKMT_STATUS_NOT_IMPLEMENTED;
    kfd_ioctl_set_memory_policy_args args{.alternate_aperture_base = address_of(alternate_address),
                                          .alternate_aperture_size = alternate_size,
                                          .gpu_id = target.gpu_id(),
                                          .default_policy = cache_policy(default_policy),
                                          .alternate_policy = cache_policy(alternate_policy)};
    require((args.alternate_aperture_base | alternate_size) % kPageSize == 0,
            "the range must be whole pages");
    process.driver.call(AMDKFD_IOC_SET_MEMORY_POLICY, args);
    return HSAKMT_STATUS_SUCCESS;
  });
}

HSAKMT_STATUS hsaKmtRegisterMemory(void* address, HSAuint64 size) {
  return guarded([&] {
    Process& process = Process::opened();
    if (const Machine& machine = process.machine(); machine.discrete)
      register_range(process, machine, {address_of(address), size}, kCoarse, process.sets.none());
  });
}

HSAKMT_STATUS hsaKmtRegisterMemoryWithFlags(void* address, HSAuint64 size, HsaMemFlags flags) {
  return guarded([&] {
    Process& process = Process::opened();
    require(!flags.ui32.ExtendedCoherent || !flags.ui32.CoarseGrain,
            "ExtendedCoherent excludes CoarseGrain");
    if (!flags.ui32.HostAccess || flags.ui32.NonPaged)
      fail(HSAKMT_STATUS_NOT_SUPPORTED, "registered memory is paged and has HostAccess");
    register_range(process, discrete_machine(process), {address_of(address), size}, flags,
                   process.sets.none());
  });
}

HSAKMT_STATUS hsaKmtRegisterMemoryToNodes(void* address, HSAuint64 size, HSAuint64 node_count,
                                          HSAuint32* nodes) {
  return guarded([&] {
    Process& process = Process::opened();
    const Machine& machine = discrete_machine(process);
    register_range(process, machine, {address_of(address), size}, kCoarse,
                   process.gpus_at(nodes, node_count));
  });
}

HSAKMT_STATUS hsaKmtDeregisterMemory(void* address) {
  return guarded([&] {
    Process& process = Process::opened();
    process.memory().deregister(process.machine(), address_of(address));
  });
}

HSAKMT_STATUS hsaKmtMapMemoryToGPU(void* address, HSAuint64 size, HSAuint64* gpu_address) {
  return guarded([&] {
    Process& process = Process::opened();
    map(process, {non_null(address), size}, nullptr, gpu_address);
  });
}

HSAKMT_STATUS hsaKmtMapMemoryToGPUNodes(void* address, HSAuint64 size, HSAuint64* gpu_address,
                                        HsaMemMapFlags, HSAuint64 node_count, HSAuint32* nodes) {
  return guarded([&] {
    const Range range{non_null(address), size};
    require(node_count, "the list of nodes is empty");
    Process& process = Process::opened();
    const bool no_choice = !process.machine().discrete && node_count == 1;
    map(process, range, no_choice ? nullptr : process.gpus_at(nodes, node_count), gpu_address);
  });
}

HSAKMT_STATUS hsaKmtUnmapMemoryToGPU(void* address) {
  return guarded([&] { unmap(address_of(address)); });
}

HSAKMT_STATUS hsaKmtUnmapGraphicHandle(HSAuint32, HSAuint64 address, HSAuint64) {
  return guarded([&] { unmap(address); });
}

HSAKMT_STATUS hsaKmtQueryPointerInfo(const void* pointer, HsaPointerInfo* info) {
  return guarded([&] {
    // A runtime looks at the type even after a failure.
    required(info, "info").Type = HSA_POINTER_UNKNOWN;
    if (Process::opened(HSAKMT_STATUS_ERROR).memory().index().describe(address_of(pointer), *info))
      return HSAKMT_STATUS_SUCCESS;
    *info = {};
    return HSAKMT_STATUS_ERROR;
  });
}

HSAKMT_STATUS hsaKmtSetMemoryUserData(const void* address, void* user_data) {
  return guarded([&] {
    const Index& index = Process::opened(HSAKMT_STATUS_ERROR).memory().index();
    const Locked allocation = index.named(address_of(address));
    if (!allocation)
      fail(HSAKMT_STATUS_ERROR, "no allocation starts at %p", address);
    allocation->user_data = user_data;
  });
}

HSAKMT_STATUS hsaKmtReplaceAsanHeaderPage(void* page) {
  return guarded([&] { Process::opened().memory().replace_cpu_page(address_of(page), false); });
}

HSAKMT_STATUS hsaKmtReturnAsanHeaderPage(void* page) {
  return guarded([&] { Process::opened().memory().replace_cpu_page(address_of(page), true); });
}
