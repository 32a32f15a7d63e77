// SPDX-License-Identifier: MIT
#pragma once

#include "libhsakmt/memory/internal_memory.h"

namespace hsakmt {

// Owns the memory into which a compute queue's waves are saved when it is preempted.
//
// The area is large (177 MiB on an MI300X), and Linux keeps all of it resident. To spare host RAM,
// it is shared virtual memory that starts out in VRAM if the driver allows that. Otherwise it is a
// user pointer, in host RAM.
class SaveArea {
 public:
  // Where the trap handler reports the queue's errors.
  struct ErrorRoute {
    const HsaEvent* event = nullptr;
    volatile HSAint64* reason = nullptr;
  };

  SaveArea() = default;
  SaveArea(const Machine& machine, Memory& memory, const Gpu& gpu, const SaveAreaLayout& layout,
           ErrorRoute errors);

  uint64_t address() const { return svm_.start() ? svm_.start() : user_pointer_.address(); }
  const SaveAreaLayout& layout() const { return layout_; }

 private:
  // Writes each die's header, and keeps the area from being inherited by a child.
  void prepare(ErrorRoute errors) const;

  SaveAreaLayout layout_;
  // At most one of these two is in use.
  Addresses svm_;
  InternalMemory user_pointer_;
};

}  // namespace hsakmt
