// SPDX-License-Identifier: MIT
#include <numaif.h>

#include <cerrno>
#include <climits>

#include "libhsakmt/memory/memory.h"

namespace hsakmt {
namespace {

constexpr int kReadWrite = PROT_READ | PROT_WRITE;

// The driver maps an AQL ring twice in a row, so that gfx7 and gfx8 can read past its end instead
// of wrapping around.
uint64_t gpu_size(const AllocationRequest& request) {
  return request.flags.ui32.AQLQueueMemory ? 2 * request.size : request.size;
}

void bind_to_numa_node(Range range, int node, bool strictly) {
  constexpr int kBits = sizeof(unsigned long) * CHAR_BIT;
  constexpr int kStaticNodes = 1 << 15;  // MPOL_F_STATIC_NODES: a cpuset must not renumber the node
  std::vector<unsigned long> mask(node / kBits + 1);
  mask.back() = 1UL << node % kBits;
  const int mode = (strictly ? MPOL_BIND : MPOL_PREFERRED) | kStaticNodes;
  if (mbind(pointer_to(range.start), range.size, mode, mask.data(), node + 2, 0) == 0)
    return;
  // EPERM is never fatal, because containers often forbid mbind() altogether.
  if (strictly && errno != EPERM) {
    fail_errno(HSAKMT_STATUS_ERROR, errno,
               "NUMA node %d cannot supply memory, and NoSubstitute forbids another", node);
  }
  log(Level::kInfo, "the memory at %#lx is not bound to NUMA node %d", range.start, node);
}

void place_pages(const Machine& machine, const AllocationRequest& request, uint64_t start) {
  const int numa_node = machine.node(request.node).numa_node;
  if (numa_node >= 0 && !request.flags.ui32.NoNUMABind)
    bind_to_numa_node({start, request.size}, numa_node, request.flags.ui32.NoSubstitute);
  if (request.size >= kHugePageSize)
    madvise(pointer_to(start), request.size, MADV_HUGEPAGE);
}

void map_for_cpu(Backing& backing, const Gpu& gpu, uint64_t size, int protection) {
  backing.device_fd = gpu.render->fd();
  backing.protection = protection;
  const Range whole = backing.addresses.range();
  for (Range view{whole.start, size}; view.start < whole.end(); view.start += size)
    map_device_pages(view, protection, backing.device_fd, backing.buffer.mmap_offset());
}

}  // namespace

uint64_t Memory::allocate(const Machine& machine, AllocationRequest request) {
  const Gpu* gpu = machine.gpu_at(request.node);
  auto& flags = request.flags.ui32;
  if (flags.Scratch) {
    return scratch_.allocate(machine.gpu(request.node, HSAKMT_STATUS_NO_MEMORY), machine.discrete,
                             request.size, request.fixed);
  }
  const bool wants_vram = gpu && flags.NonPaged && !flags.GTTAccess;
  if (request.size >= kUserAddressEnd) {
    fail(wants_vram ? HSAKMT_STATUS_NO_MEMORY : HSAKMT_STATUS_ERROR,
         "no address space holds %lu bytes", request.size);
  }
  if (flags.OnlyAddress)
    return reserve_addresses(request, wants_vram);
  if (wants_vram && !settings_.zero_frame_buffer)
    return allocate_vram(machine, *gpu, request);
  if (wants_vram)
    flags.CoarseGrain = 1;
  return failing_as(HSAKMT_STATUS_ERROR, [&] {
    return machine.discrete ? allocate_host(machine, request) : allocate_plain(machine, request);
  });
}

uint32_t Memory::driver_flags(HsaMemFlags flags) const {
  // Everything is executable, because runtimes put code into memory that they do not mark as such.
  uint32_t result = KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE;
  if (!flags.ui32.ReadOnly)
    result |= kWritable;
  if (!flags.ui32.CoarseGrain || settings_.disable_cache)
    result |= KFD_IOC_ALLOC_MEM_FLAGS_COHERENT;
  if (flags.ui32.Uncached || flags.ui32.AQLQueueMemory || settings_.disable_cache)
    result |= KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED;
  if (flags.ui32.AQLQueueMemory)
    result |= KFD_IOC_ALLOC_MEM_FLAGS_AQL_QUEUE_MEM;
  if (flags.ui32.ExtendedCoherent)
    result |= KFDX_ALLOC_MEM_FLAGS_EXT_COHERENT;
  return result;
}

// OnlyAddress: ROCr reserves addresses on a CPU node, and later maps buffers there through libdrm.
uint64_t Memory::reserve_addresses(const AllocationRequest& request, bool for_vram) {
  require(!request.flags.ui32.NoAddress, "OnlyAddress and NoAddress exclude each other");
  Backing backing;
  backing.addresses = failing_as(for_vram ? HSAKMT_STATUS_NO_MEMORY : HSAKMT_STATUS_ERROR, [&] {
    return space_.take({.size = gpu_size(request),
                        .alignment = request.alignment,
                        .fixed = request.fixed,
                        .coherent = !for_vram && !request.flags.ui32.CoarseGrain});
  });
  return add_to_index({HSA_POINTER_RESERVED_ADDR, request.node, request.flags}, std::move(backing));
}

// Host memory where GPUs use the CPU's page tables. The driver needs no buffer for it.
uint64_t Memory::allocate_plain(const Machine& machine, const AllocationRequest& request) {
  const auto& flags = request.flags.ui32;
  const int protection =
      PROT_READ | (flags.ReadOnly ? 0 : PROT_WRITE) | (flags.ExecuteAccess ? PROT_EXEC : 0);
  Backing backing{.addresses = space_.take({.size = request.size,
                                            .alignment = request.alignment,
                                            .fixed = request.fixed,
                                            .protection = protection})};
  place_pages(machine, request, backing.addresses.start());
  return add_to_index({.node = request.node, .flags = request.flags}, std::move(backing));
}

// Host memory for GPUs with page tables of their own. Paged memory is anonymous memory that the
// driver takes as a user pointer. Other memory is pinned, and comes from the driver (GTT).
uint64_t Memory::allocate_host(const Machine& machine, const AllocationRequest& request) {
  const auto& flags = request.flags.ui32;
  const Gpu* asked = machine.gpu_at(request.node);
  const Gpu& owner = asked ? *asked : machine.gpus.front();
  const bool paged = !flags.NonPaged && settings_.userptr_for_paged;
  Backing backing{.addresses = space_.take({.size = gpu_size(request),
                                            .alignment = request.alignment,
                                            .fixed = request.fixed,
                                            .coherent = !flags.CoarseGrain,
                                            .protection = paged ? kReadWrite : PROT_NONE})};
  const uint64_t start = backing.addresses.start();
  if (paged)
    place_pages(machine, request, start);
  backing.withhold_at_fork = paged && request.size < kHugePageSize;
  if (paged && flags.AQLQueueMemory)
    map_fresh_pages({start + request.size, request.size}, PROT_NONE);
  const uint32_t kind = paged ? KFD_IOC_ALLOC_MEM_FLAGS_USERPTR : KFD_IOC_ALLOC_MEM_FLAGS_GTT;
  backing.buffer = Buffer(driver_, {.va_addr = start,
                                    .size = gpu_size(request),
                                    .mmap_offset = paged ? start : 0,
                                    .gpu_id = owner.id,
                                    .flags = kind | driver_flags(request.flags)});
  if (!paged && flags.HostAccess)
    map_for_cpu(backing, owner, request.size, kReadWrite);
  return add_to_index({.node = flags.GTTAccess ? 0 : request.node, .flags = request.flags},
                      std::move(backing));
}

uint64_t Memory::allocate_vram(const Machine& machine, const Gpu& gpu,
                               const AllocationRequest& request) {
  const auto& flags = request.flags.ui32;
  if (!machine.discrete && !machine.node(gpu.node).has(KFDKIT_FULL_ADDRESS_SPACE))
    fail(HSAKMT_STATUS_NO_MEMORY, "behind an IOMMU, gfx7 and gfx8 can use only host memory");

  const uint64_t size = gpu_size(request);
  Backing backing{.addresses = flags.NoAddress ? space_.take_placeholder(size)
                                               : space_.take({.size = size,
                                                              .alignment = request.alignment,
                                                              .fixed = request.fixed})};
  uint32_t kind = KFD_IOC_ALLOC_MEM_FLAGS_VRAM;
  if (flags.HostAccess)
    kind |= KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC;
  if (flags.Contiguous)
    kind |= KFDX_ALLOC_MEM_FLAGS_CONTIGUOUS;
  backing.buffer = Buffer(driver_, {.va_addr = backing.addresses.gpu_address(),
                                    .size = size,
                                    .gpu_id = gpu.id,
                                    .flags = kind | driver_flags(request.flags)});
  // Without HostAccess the mapping is PROT_NONE: the program cannot use it, but a debugger reads
  // VRAM through it.
  if (!flags.NoAddress)
    map_for_cpu(backing, gpu, request.size, flags.HostAccess ? kReadWrite : PROT_NONE);
  return add_to_index({.node = gpu.node, .flags = request.flags}, std::move(backing));
}

uint64_t Memory::map_registers(const Gpu& gpu, uint32_t kind, uint64_t size, uint64_t offset) {
  Backing backing{.addresses = space_.take({.size = size, .coherent = true})};
  backing.buffer = Buffer(driver_, {.va_addr = backing.addresses.start(),
                                    .size = size,
                                    .gpu_id = gpu.id,
                                    .flags = kind | kWritable | KFD_IOC_ALLOC_MEM_FLAGS_COHERENT});
  map_device_pages(backing.addresses.range(), kReadWrite, driver_.fd(),
                   offset ? offset : backing.buffer.mmap_offset());
  const uint64_t address = add_to_index(
      {.node = gpu.node, .flags = {.ui32 = {.NonPaged = 1, .HostAccess = 1}}}, std::move(backing));
  LockedAllocation allocation = index_.containing(address);
  try {
    map_on(allocation, gpu.peers);
  } catch (const Error&) {
    unmap_from(allocation, allocation->mapped);
    release(std::move(allocation));
    throw;
  }
  return address;
}

uint64_t Memory::add_to_index(const Index::Description& description, Backing backing) {
  const uint64_t start = backing.addresses.start();
  index_.insert(description, backing);
  return start;
}

void Memory::release(LockedAllocation allocation) {
  allocation.backing().buffer.free();
  const Backing backing = index_.remove(std::move(allocation));
}

void Memory::free(uint64_t address) {
  if (LockedAllocation allocation = index_.starting_at(address)) {
    if (allocation.registrations() > 1)
      --allocation.registrations();
    else
      release(std::move(allocation));
    return;
  }
  if (!scratch_.free(address))
    fail(HSAKMT_STATUS_MEMORY_NOT_REGISTERED, "no allocation starts at %#lx", address);
}

// A fork write-protects the pages that the child inherits. If GPUs use those pages, Linux stops all
// queues of the process until it has copied them. Small allocations hold the rings and signals, so
// the child must not inherit them; AMD's library does the same. Marking them at the fork, and not
// when they are allocated, saves a system call for each allocation.
void Memory::prepare_for_fork() {
  index_.for_each([](const LockedAllocation& allocation) {
    Backing& backing = allocation.backing();
    if (std::exchange(backing.withhold_at_fork, false))
      madvise(pointer_to(backing.addresses.start()), backing.addresses.range().size, MADV_DONTFORK);
  });
}

void Memory::replace_cpu_page(uint64_t page, bool with_buffer) {
  const LockedAllocation allocation = index_.containing(page);
  if (!allocation || page % kPageSize)
    fail(HSAKMT_STATUS_ERROR, "%#lx is no page of an allocation", page);
  const Backing& backing = allocation.backing();
  if (backing.device_fd < 0)
    return;  // the page is anonymous memory already
  if (with_buffer) {
    map_device_pages({page, kPageSize}, backing.protection, backing.device_fd,
                     backing.buffer.mmap_offset() + page - backing.addresses.start());
  } else {
    map_fresh_pages({page, kPageSize}, kReadWrite);
  }
}

}  // namespace hsakmt
