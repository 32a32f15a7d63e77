// SPDX-License-Identifier: MIT
// A process's GPU-visible memory. It outlives snapshots and closes, as the driver's side does.
//
// The class is implemented by subject: allocate.cpp, register.cpp, map.cpp and share.cpp.
#pragma once

#include <map>

#include "libhsakmt/machine.h"
#include "libhsakmt/memory/index.h"
#include "libhsakmt/memory/scratch.h"

namespace hsakmt {

struct Request {
  uint32_t node = 0;
  uint64_t size = 0;
  HsaMemFlags flags{};
  uint64_t alignment = 0;
  uint64_t fixed = 0;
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

  uint64_t allocate(const Machine& machine, Request request);
  // `kind` is KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL or _MMIO_REMAP. Without an offset on /dev/kfd, the
  // driver's is used. The pages are mapped on the GPU and its peers, and stay for good.
  uint64_t map_registers(const Gpu& gpu, uint32_t kind, uint64_t size, uint64_t offset = 0);
  void free(uint64_t address);
  void prepare_for_fork();
  void replace_cpu_page(uint64_t page, bool with_buffer);

  // `gpus` may be empty. With `as_svm`, a user pointer is only the fallback.
  void register_range(const Machine& machine, Range range, HsaMemFlags flags, const GpuSet* gpus,
                      bool as_svm);
  void deregister(const Machine& machine, uint64_t address);

  // Without `gpus`, this adds the usual ones. With them, it leaves exactly those. The result is the
  // GPU address of the program's own memory, and 0 for ours.
  uint64_t map(const Machine& machine, Range range, const GpuSet* gpus = nullptr);
  void unmap(const Machine& machine, uint64_t address);

  int export_dmabuf(Range range, uint64_t& offset);
  // Without GPUs, the buffer gets a handle and no addresses.
  HsaGraphicsResourceInfo import_dmabuf(const Machine& machine, int fd, const GpuSet* gpus);
  void export_shared(const Machine& machine, Range range, HsaSharedMemoryHandle& handle);
  Range import_shared(const Machine& machine, const HsaSharedMemoryHandle& handle,
                      const GpuSet* gpus);

 private:
  uint64_t reserve_addresses(const Request& request, bool for_vram);
  uint64_t allocate_plain(const Machine& machine, const Request& request);
  uint64_t allocate_host(const Machine& machine, const Request& request);
  uint64_t allocate_vram(const Machine& machine, const Gpu& gpu, const Request& request);
  uint32_t driver_flags(HsaMemFlags flags) const;
  uint64_t publish(const Index::Description& description, Backing backing);
  void release(Locked allocation);

  bool register_as_svm(Range range, HsaMemFlags flags);
  Backing user_pointer_buffer(const Gpu& gpu, Range range, HsaMemFlags flags);
  void drop_registrations(Locked allocation, uint64_t count);
  bool deregister_one_of_several(uint64_t start);
  void release_if_all_deregistered(uint64_t start);

  void map_as_svm(Range range, const GpuSet& gpus);
  uint64_t map_user(const Machine& machine, Allocation& allocation);
  void map_on(Allocation& allocation, const GpuSet* gpus);
  void unmap_from(Allocation& allocation, const GpuSet* gpus);

  const Driver& driver_;
  const Settings& settings_;
  GpuSets& sets_;
  AddressSpace space_;
  Index index_;
  Scratch scratch_;

  // For each CPU address at which several user pointers start, how many of their registrations have
  // been undone by that address alone.
  Mutex<Rank::kSharedStarts> shared_starts_mutex_;
  std::map<uint64_t, uint64_t> undone_at_start_;
  Shared<bool> any_undone_at_start_;  // lets other deregistrations skip the lock
};

// Owns a mapped allocation that the library needs for itself.
class InternalMemory {
 public:
  InternalMemory() = default;
  InternalMemory(Memory& memory, const Machine& machine, const Request& request,
                 const GpuSet* gpus);
  InternalMemory(InternalMemory&& other) noexcept { swap(other); }
  InternalMemory& operator=(InternalMemory other) noexcept {
    swap(other);
    return *this;
  }
  ~InternalMemory();

  uint64_t address() const { return address_; }
  // Keeps the memory for the life of the process.
  uint64_t keep() { return std::exchange(address_, 0); }

 private:
  InternalMemory(Memory& memory, const Machine& machine, uint64_t address)
      : memory_(&memory), machine_(&machine), address_(address) {}
  void swap(InternalMemory& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(machine_, other.machine_);
    std::swap(address_, other.address_);
  }

  Memory* memory_ = nullptr;
  const Machine* machine_ = nullptr;
  uint64_t address_ = 0;
};

// Reads a byte of each page, so that a bad pointer faults here and not on a GPU.
void touch_pages(Range range);

}  // namespace hsakmt
