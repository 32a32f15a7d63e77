// SPDX-License-Identifier: MIT
#pragma once

#include "libhsakmt/memory/memory.h"

namespace hsakmt {

// The driver sets the other kinds itself.
inline bool is_signal(HSA_EVENTTYPE type) {
  return type == HSA_EVENTTYPE_SIGNAL || type == HSA_EVENTTYPE_DEBUG_EVENT;
}

// Each signal event has a mailbox in the event page, which a GPU writes before it interrupts.
class Events {
 public:
  explicit Events(const Driver& driver) : driver_(driver) {}

  void create(const Machine& machine, Memory& memory, const HsaEventDescriptor& descriptor,
              bool manual_reset, HsaEvent& event);

 private:
  void create_first(const Machine& machine, Memory& memory, kfd_ioctl_create_event_args& args);

  const Driver& driver_;
  Mutex<Rank::kEventPage> mutex_;
  Shared<uint64_t> page_;
};

// Copies a fault or a reset from the driver's record into the event, if there is one.
void deliver_exception(const Machine& machine, const Memory& memory, const kfdx_event_data& data,
                       HsaEventData& event);

}  // namespace hsakmt
