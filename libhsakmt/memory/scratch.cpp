// SPDX-License-Identifier: MIT
#include "libhsakmt/memory/scratch.h"

#include <algorithm>

namespace hsakmt {
namespace {

constexpr int kUnitShift = 16;  // the hardware's base register counts units of 64 KiB
constexpr uint64_t kUnit = 1 << kUnitShift;

}  // namespace

uint64_t Scratch::allocate(const Gpu& gpu, bool discrete, uint64_t size, uint64_t fixed) {
  const MutexLock lock(mutex_);
  if (areas_.contains(gpu.id))
    fail(HSAKMT_STATUS_NO_MEMORY, "node %u has a scratch range already", gpu.node);
  if (fixed % kUnit)
    fail(HSAKMT_STATUS_NO_MEMORY, "a scratch range must start at a multiple of 64 KiB");
  Addresses addresses = space_.take({.size = align_up(size, kUnit),
                                     .alignment = kUnit,
                                     .fixed = fixed,
                                     .protection = discrete ? PROT_NONE : PROT_READ | PROT_WRITE});
  const uint64_t start = addresses.start();
  kfd_ioctl_set_scratch_backing_va_args args{.va_addr = start >> kUnitShift, .gpu_id = gpu.id};
  driver_.call(AMDKFD_IOC_SET_SCRATCH_BACKING_VA, args, HSAKMT_STATUS_NO_MEMORY);
  if (!lowest_start_ || start < lowest_start_)
    lowest_start_ = start;
  highest_end_ = std::max<uint64_t>(highest_end_, addresses.range().end());
  areas_[gpu.id] = {.gpu = &gpu, .discrete = discrete, .addresses = std::move(addresses)};
  return start;
}

Scratch::Area* Scratch::find(uint64_t address) {
  for (auto& [id, area] : areas_) {
    if (area.addresses.range().contains(address))
      return &area;
  }
  return nullptr;
}

bool Scratch::map_part(Range part) {
  const MutexLock lock(mutex_);
  Area* area = find(part.start);
  if (!area || !area->discrete)
    return area != nullptr;
  if (!part.size || part.start % kPageSize || !area->addresses.range().contains(part))
    fail(HSAKMT_STATUS_ERROR, "a part of scratch must start at a page and end inside the range");
  part = part.pages();
  if (auto next = area->parts.lower_bound(part.end()); next != area->parts.begin()) {
    const auto& [start, previous] = *--next;
    if (start + previous.size > part.start)
      fail(HSAKMT_STATUS_ERROR, "the scratch at %#lx is mapped already", start);
  }

  const auto entry = area->parts.try_emplace(part.start, Part{.size = part.size}).first;
  Buffer& buffer = entry->second.buffer;
  try {
    buffer = Buffer(driver_, {.va_addr = part.start,
                              .size = part.size,
                              .gpu_id = area->gpu->id,
                              .flags = KFD_IOC_ALLOC_MEM_FLAGS_VRAM | kWritable});
    // A debugger reads private memory through this mapping.
    map_device_pages(part, PROT_NONE, area->gpu->render->fd(), buffer.mmap_offset());
    buffer.map(*area->gpu->alone).check();
  } catch (const Error& error) {
    area->parts.erase(entry);
    clear_pages(part);
    throw error.with(HSAKMT_STATUS_ERROR);
  }
  return true;
}

void Scratch::drop(Area& area, Parts::iterator part) {
  part->second.buffer.unmap(*area.gpu->alone).check();
  clear_pages({part->first, part->second.size});
  area.parts.erase(part);
}

bool Scratch::unmap_part(uint64_t address) {
  const MutexLock lock(mutex_);
  Area* area = find(address);
  if (!area || !area->discrete)
    return area != nullptr;
  const auto part = area->parts.find(address);
  if (part == area->parts.end())
    fail(HSAKMT_STATUS_ERROR, "no mapped part of scratch starts at %#lx", address);
  drop(*area, part);
  return true;
}

bool Scratch::free(uint64_t address) {
  const MutexLock lock(mutex_);
  Area* area = find(address);
  if (!area)
    return false;
  while (!area->parts.empty())
    drop(*area, area->parts.begin());
  areas_.erase(area->gpu->id);
  return true;
}

}  // namespace hsakmt
