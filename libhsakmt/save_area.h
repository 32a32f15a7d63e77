// SPDX-License-Identifier: MIT
#pragma once

#include "libhsakmt/memory/memory.h"

namespace hsakmt {

// Owns the memory into which a compute queue's waves are saved when it is preempted.
//
// It is large (177 MiB on an MI300X), and Linux keeps all of it present. So where the driver can,
// it is shared virtual memory that starts in VRAM. Otherwise it is a user pointer, in host RAM.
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

  uint64_t address() const { return shared_.start() ? shared_.start() : user_pointer_.address(); }
  const SaveAreaLayout& layout() const { return layout_; }

 private:
  void prepare(ErrorRoute errors) const;

  SaveAreaLayout layout_;
  Addresses shared_;
  InternalMemory user_pointer_;
};

}  // namespace hsakmt
