// SPDX-License-Identifier: MIT
// All the memory that a context's GPUs can access. It outlives snapshots and closes, as the
// driver's side of it does.
//
// An allocation is a range of addresses (address_space.h), usually with one of the driver's buffers
// behind it (buffer.h), and a record in the index (index.h). A GPU can access the buffer only after
// it has been mapped on that GPU, which is a separate step.
//
// The member functions are in four files, by subject: allocate.cpp, register.cpp, map.cpp and
// share.cpp.
#pragma once

#include <map>

#include "libhsakmt/driver/machine.h"
#include "libhsakmt/memory/index.h"
#include "libhsakmt/memory/scratch.h"

namespace hsakmt {

struct AllocationRequest {
  uint32_t node = 0;
  uint64_t size = 0;
  HsaMemFlags flags{};
  uint64_t alignment = 0;  // 0 chooses an alignment that suits the size
  uint64_t fixed = 0;      // the address, if the caller chooses it
};

class Memory {
 public:
  Memory(const Driver& driver, const Settings& settings, GpuSets& sets, Range reach,
         uint64_t alignment)
      : driver_(driver),
        settings_(settings),
        sets_(sets),
        space_(reach, alignment, settings),
        index_(sets.none()),
        scratch_(driver, space_) {}

  const Driver& driver() const { return driver_; }
  AddressSpace& space() { return space_; }
  const Index& index() const { return index_; }

  uint64_t allocate(const Machine& machine, AllocationRequest request);
  // Maps device registers for the CPU, the GPU and the GPU's peers, for the life of the context.
  // `kind` is KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL or _MMIO_REMAP. `offset` is the registers' mmap()
  // offset in /dev/kfd; 0 means the offset that the driver returns for the buffer.
  uint64_t map_registers(const Gpu& gpu, uint32_t kind, uint64_t size, uint64_t offset = 0);
  void free(uint64_t address);
  void prepare_for_fork();
  // For AddressSanitizer: maps anonymous memory over one page of a buffer's CPU mapping, or with
  // `with_buffer` maps the buffer's page there again.
  void replace_cpu_page(uint64_t page, bool with_buffer);

  // Makes the program's own memory mappable on `gpus`, or on all GPUs if that set is empty. With
  // `as_svm` it tries shared virtual memory first, and falls back on a user pointer.
  void register_range(const Machine& machine, Range range, HsaMemFlags flags, const GpuSet* gpus,
                      bool as_svm);
  void deregister(const Machine& machine, uint64_t address);

  // With `gpus`, leaves the memory mapped on exactly those GPUs. Without, maps it on the GPUs that
  // it is registered to, or else on all that can reach it. Returns the GPU address of registered
  // memory, and 0 for memory that we allocated.
  uint64_t map(const Machine& machine, Range range, const GpuSet* gpus = nullptr);
  void unmap(const Machine& machine, uint64_t address);

  int export_dmabuf(Range range, uint64_t& offset);
  // Unless it is to be `addressable`, the buffer gets a placeholder instead of addresses.
  HsaGraphicsResourceInfo import_dmabuf(const Machine& machine, int fd, const GpuSet* gpus,
                                        bool addressable);
  void export_ipc(const Machine& machine, Range range, HsaSharedMemoryHandle& handle);
  Range import_ipc(const Machine& machine, const HsaSharedMemoryHandle& handle, const GpuSet* gpus);

 private:
  uint64_t reserve_addresses(const AllocationRequest& request, bool for_vram);
  uint64_t allocate_plain(const Machine& machine, const AllocationRequest& request);
  uint64_t allocate_host(const Machine& machine, const AllocationRequest& request);
  uint64_t allocate_vram(const Machine& machine, const Gpu& gpu, const AllocationRequest& request);
  uint32_t driver_flags(HsaMemFlags flags) const;
  uint64_t add_to_index(const Index::Description& description, Backing backing);
  void release(LockedAllocation allocation);

  bool register_again(Range range, const GpuSet* gpus);
  bool register_as_svm(Range range, HsaMemFlags flags);
  [[gnu::noinline]] void register_as_user_pointer(const Gpu& gpu, Range range, HsaMemFlags flags,
                                                  const GpuSet* gpus);
  Backing user_pointer_buffer(const Gpu& gpu, Range range, HsaMemFlags flags);
  [[gnu::noinline]] void drop_registrations(LockedAllocation allocation, uint64_t count);
  [[gnu::noinline]] void deregister_one_of_several(uint64_t start);
  [[gnu::noinline]] void release_if_all_deregistered(uint64_t start) REQUIRES(same_start_mutex_);

  void map_as_svm(Range range, const GpuSet& gpus);
  uint64_t map_user(const Machine& machine, const LockedAllocation& allocation);
  [[gnu::noinline]] void map_on(const LockedAllocation& allocation, const GpuSet* gpus);
  [[gnu::noinline]] void unmap_from(const LockedAllocation& allocation, const GpuSet* gpus);

  const Driver& driver_;
  const Settings& settings_;
  GpuSets& sets_;
  AddressSpace space_;
  Index index_;
  Scratch scratch_;

  // For each CPU address at which several user pointers start, the number of deregistrations that
  // named only that address and are still to be carried out. register.cpp explains why.
  RankedMutex<Rank::kSameStart> same_start_mutex_;
  std::map<uint64_t, uint64_t> undone_at_start_ GUARDED_BY(same_start_mutex_);
  // Lets deregistrations skip the mutex while the map is empty.
  Published<bool> any_undone_at_start_;
};

}  // namespace hsakmt
