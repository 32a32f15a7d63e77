// SPDX-License-Identifier: MIT
#pragma once

#include "libhsakmt/memory/memory.h"

namespace hsakmt {

// Whether user space may set and reset an event of this type. Only the driver sets the other types.
inline bool is_signal(HSA_EVENTTYPE type) {
  return type == HSA_EVENTTYPE_SIGNAL || type == HSA_EVENTTYPE_DEBUG_EVENT;
}

// Creates events. Each signal event has a slot in the context's event page. A GPU writes to the
// slot before it raises an interrupt, and so tells the driver which event to set.
class Events {
 public:
  explicit Events(const Driver& driver) : driver_(driver) {}

  void create(const Machine& machine, Memory& memory, const HsaEventDescriptor& descriptor,
              bool manual_reset, HsaEvent& event);

 private:
  // Creates an event, and sets up the event page on the way.
  [[gnu::noinline]] void create_with_page(const Machine& machine, Memory& memory,
                                          kfd_ioctl_create_event_args& args) REQUIRES(mutex_);

  const Driver& driver_;
  RankedMutex<Rank::kEventPage> mutex_;
  Published<uint64_t> page_;  // 0 until it is set up; written under mutex_
};

// If the driver's record of a wait holds a memory fault or a GPU reset, copies it into the event.
[[gnu::noinline]] void deliver_exception(const Machine& machine, const Memory& memory,
                                         const kfdx_event_data& data, HsaEventData& event);

}  // namespace hsakmt
