// SPDX-License-Identifier: MIT
#pragma once

#include <array>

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

  HsaEvent& create(const Machine& machine, Memory& memory, const HsaEventDescriptor& descriptor,
                   bool manual_reset);
  void destroy(HsaEvent& event);

 private:
  // Creates an event, and sets up the event page on the way.
  [[gnu::noinline]] void create_with_page(const Machine& machine, Memory& memory,
                                          kfd_ioctl_create_event_args& args) REQUIRES(mutex_);
  // Undoes a creation that cannot be completed.
  void discard(uint32_t id) const;
  HsaEvent& storage_for(uint32_t id);

  const Driver& driver_;
  RankedMutex<Rank::kEventPage> mutex_;
  Published<uint64_t> page_;  // 0 until it is set up; written under mutex_
  // Signal events, by id. Other events have larger ids, and are on the heap. The driver gives an id
  // to one event at a time, so an entry needs no lock. Entries are uninitialised until they are
  // used.
  std::array<HsaEvent, KFD_SIGNAL_EVENT_LIMIT> signals_;
};

// If the driver's record of a wait holds a memory fault or a GPU reset, copies it into the event.
[[gnu::noinline]] void deliver_exception(const Machine& machine, const Memory& memory,
                                         const kfdx_event_data& data, HsaEventData& event);

}  // namespace hsakmt
