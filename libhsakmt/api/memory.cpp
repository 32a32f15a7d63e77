// SPDX-License-Identifier: MIT
#include "libhsakmt/api/memory.h"

#include <bit>

namespace hsakmt::api {
namespace {

uint32_t cache_policy(uint32_t caching) {
  require(caching == HSA_CACHING_CACHED || caching == HSA_CACHING_NONCACHED,
          "a policy is either cached or not cached");
  return caching == HSA_CACHING_CACHED ? KFD_IOC_CACHE_POLICY_COHERENT
                                       : KFD_IOC_CACHE_POLICY_NONCOHERENT;
}

const Machine& discrete_machine(Context& context) {
  const Machine& machine = context.latest_machine();
  if (!machine.discrete)
    fail(HSAKMT_STATUS_NOT_SUPPORTED, "no GPU here has page tables of its own");
  return machine;
}

uint64_t non_null(const void* address) {
  if (!address)
    fail(HSAKMT_STATUS_ERROR, "the address is NULL");
  return address_of(address);
}

void map_range(Context& context, Range range, const GpuSet* gpus, HSAuint64* gpu_address) {
  if (gpu_address)
    *gpu_address = 0;
  const uint64_t result = context.memory().map(context.latest_machine(), range, gpus);
  if (gpu_address)
    *gpu_address = result;
}

// ROCm 5 gets user pointers even where there is shared virtual memory (SVM). HIP 5.2 records a
// registered range under both its CPU and its GPU address, and aborts in hipHostUnregister() if the
// two are equal, as they are with SVM. Later releases need SVM, because they let kernels use the
// CPU address. The choice cannot be made range by range: Linux refuses a user pointer to pages that
// have ever been SVM.
void register_range(Context& context, const Machine& machine, Range range, HsaMemFlags flags,
                    const GpuSet* gpus) {
  const bool as_svm = machine.svm && !context.runtime.is_rocm5();
  context.memory().register_range(machine, range, flags, gpus, as_svm);
}

constexpr HsaMemFlags kCoarse{.ui32 = {.CoarseGrain = 1}};

}  // namespace

void allocate_memory(Context& context, uint32_t node, uint64_t size, uint64_t alignment,
                     HsaMemFlags flags, void** address) {
  const auto& bits = flags.ui32;
  if (bits.Contiguous)
    context.driver.require_version(KFDX_MINOR_CONTIGUOUS);
  const Machine& machine = context.held_machine();
  machine.node(node);  // fails if there is no such node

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
  result = pointer_to(context.memory().allocate(machine, {node, size, flags, alignment, fixed}));
}

void free_memory(Context& context, void* address) { context.memory().free(non_null(address)); }

void get_available_memory(Context& context, uint32_t node, HSAuint64* bytes) {
  context.driver.require_version(KFDX_MINOR_AVAILABLE_MEMORY);
  kfd_ioctl_get_available_memory_args args{.gpu_id = context.gpu_id_at(node)};
  context.driver.call(AMDKFD_IOC_AVAILABLE_MEMORY, args);
  required(bytes, "bytes") = args.available;
}

HSAKMT_STATUS set_memory_policy(Context& context, uint32_t node, uint32_t default_policy,
                                uint32_t alternate_policy, void* alternate_address,
                                uint64_t alternate_size) {
  const Node& gpu = context.held_machine().node(node);
  // ROCr makes this call for every GPU and expects this status, so it is not logged as a failure.
  if (!gpu.has(KFDKIT_CACHE_POLICIES))
    return HSAKMT_STATUS_NOT_IMPLEMENTED;
  kfd_ioctl_set_memory_policy_args args{.alternate_aperture_base = address_of(alternate_address),
                                        .alternate_aperture_size = alternate_size,
                                        .gpu_id = gpu.gpu_id(),
                                        .default_policy = cache_policy(default_policy),
                                        .alternate_policy = cache_policy(alternate_policy)};
  require((args.alternate_aperture_base | alternate_size) % kPageSize == 0,
          "the range must be whole pages");
  context.driver.call(AMDKFD_IOC_SET_MEMORY_POLICY, args);
  return HSAKMT_STATUS_SUCCESS;
}

void register_memory(Context& context, void* address, uint64_t size) {
  if (const Machine& machine = context.latest_machine(); machine.discrete)
    register_range(context, machine, {address_of(address), size}, kCoarse, context.sets.none());
}

void register_memory_with_flags(Context& context, void* address, uint64_t size, HsaMemFlags flags) {
  require(!flags.ui32.ExtendedCoherent || !flags.ui32.CoarseGrain,
          "ExtendedCoherent excludes CoarseGrain");
  if (!flags.ui32.HostAccess || flags.ui32.NonPaged)
    fail(HSAKMT_STATUS_NOT_SUPPORTED, "registered memory is paged and has HostAccess");
  register_range(context, discrete_machine(context), {address_of(address), size}, flags,
                 context.sets.none());
}

void register_memory_to_nodes(Context& context, void* address, uint64_t size, uint64_t node_count,
                              const uint32_t* nodes) {
  const Machine& machine = discrete_machine(context);
  register_range(context, machine, {address_of(address), size}, kCoarse,
                 context.gpus_at(nodes, node_count));
}

void deregister_memory(Context& context, void* address) {
  context.memory().deregister(context.latest_machine(), address_of(address));
}

void map_memory(Context& context, void* address, uint64_t size, HSAuint64* gpu_address) {
  map_range(context, {non_null(address), size}, nullptr, gpu_address);
}

void map_memory_on_nodes(Context& context, void* address, uint64_t size, HSAuint64* gpu_address,
                         uint64_t node_count, const uint32_t* nodes) {
  const Range range{non_null(address), size};
  require(node_count, "the list of nodes is empty");
  // An APU that uses the CPU's page tables sees all memory, so the node makes no difference.
  const bool any_node = !context.latest_machine().discrete && node_count == 1;
  map_range(context, range, any_node ? nullptr : context.gpus_at(nodes, node_count), gpu_address);
}

void unmap_memory(Context& context, void* address) {
  // NULL is accepted, because runtimes also unmap memory that they failed to allocate.
  if (address)
    context.memory().unmap(context.latest_machine(), address_of(address));
}

HSAKMT_STATUS query_pointer(Context& context, const void* pointer, HsaPointerInfo* info) {
  // Runtimes read the type even after a failure.
  required(info, "info").Type = HSA_POINTER_UNKNOWN;
  if (context.memory().index().describe(address_of(pointer), *info))
    return HSAKMT_STATUS_SUCCESS;
  *info = {};
  return HSAKMT_STATUS_ERROR;
}

void set_user_data(Context& context, const void* address, void* user_data) {
  const LockedAllocation allocation = context.memory().index().starting_at(address_of(address));
  if (!allocation)
    fail(HSAKMT_STATUS_ERROR, "no allocation starts at %p", address);
  allocation->user_data = user_data;
}

void replace_asan_header_page(Context& context, void* page) {
  context.memory().replace_cpu_page(address_of(page), false);
}

void return_asan_header_page(Context& context, void* page) {
  context.memory().replace_cpu_page(address_of(page), true);
}

}  // namespace hsakmt::api
