// SPDX-License-Identifier: MIT
#include "libhsakmt/api/events.h"

#include <array>
#include <vector>

namespace hsakmt::api {
namespace {

HsaEvent& required_event(HsaEvent* event) {
  if (!event)
    fail(HSAKMT_STATUS_INVALID_HANDLE, "the event is NULL");
  return *event;
}

template <unsigned long kRequest, class Args>
void change_signal(const Driver& driver, HsaEvent* event) {
  if (!is_signal(required_event(event).EventData.EventType))
    fail(HSAKMT_STATUS_ERROR, "only the driver sets and resets this kind of event");
  Args args{.event_id = event->EventId};
  driver.call(kRequest, args);
}

}  // namespace

void create_event(Context& context, const HsaEventDescriptor* descriptor, bool manual_reset,
                  bool signaled, HsaEvent** event) {
  const HSA_EVENTTYPE type = required(descriptor, "descriptor").EventType;
  require(type < HSA_EVENTTYPE_MAXID, "the type of event is unknown");
  required(event, "event") = nullptr;
  HsaEvent& created =
      context.events.create(context.latest_machine(), context.memory(), *descriptor, manual_reset);
  // Linux refuses to set a debug event. The event has been created, so that is only a warning.
  kfd_ioctl_set_event_args set{.event_id = created.EventId};
  if (signaled && is_signal(type) && context.driver.attempt(AMDKFD_IOC_SET_EVENT, &set) < 0)
    log(Level::kWarning, "event %u starts unset, because the driver refused", set.event_id);
  *event = &created;
}

void destroy_event(Context& context, HsaEvent* event) {
  context.events.destroy(required_event(event));
}

void set_event(Context& context, HsaEvent* event) {
  change_signal<AMDKFD_IOC_SET_EVENT, kfd_ioctl_set_event_args>(context.driver, event);
}

void reset_event(Context& context, HsaEvent* event) {
  change_signal<AMDKFD_IOC_RESET_EVENT, kfd_ioctl_reset_event_args>(context.driver, event);
}

// KFD cannot read an event's state without consuming it, and the call has no result to fill in.
void query_event_state(Context&, HsaEvent* event) { required_event(event); }

HSAKMT_STATUS wait_for_events(Context& context, HsaEvent** events, uint32_t count, bool all,
                              uint32_t milliseconds, uint64_t* ages) {
  if (!events)
    fail(HSAKMT_STATUS_INVALID_HANDLE, "events is NULL");
  // Most waits are for a few events, and then they stay off the heap.
  std::array<kfdx_event_data, 16> few;
  std::vector<kfdx_event_data> many(count > few.size() ? count : 0);
  kfdx_event_data* records = many.empty() ? few.data() : many.data();
  const auto has_age = [&](uint32_t i) {
    return ages && events[i]->EventData.EventType == HSA_EVENTTYPE_SIGNAL;
  };
  for (uint32_t i = 0; i < count; ++i) {
    records[i] = {.event_id = required_event(events[i]).EventId};
    if (has_age(i))
      records[i].last_event_age = ages[i];
  }

  kfd_ioctl_wait_events_args args{.events_ptr = address_of(records),
                                  .num_events = count,
                                  .wait_for_all = all,
                                  .timeout = milliseconds};
  context.driver.call(AMDKFD_IOC_WAIT_EVENTS, args);
  const bool timed_out = args.wait_result == KFD_IOC_WAIT_RESULT_TIMEOUT;
  for (uint32_t i = 0; i < count; ++i) {
    HsaEventData& data = events[i]->EventData;
    if (has_age(i))
      ages[i] = records[i].last_event_age;
    else if (!timed_out && !is_signal(data.EventType))
      deliver_exception(context.latest_machine(), context.memory(), records[i], data);
  }
  return timed_out ? HSAKMT_STATUS_WAIT_TIMEOUT : HSAKMT_STATUS_SUCCESS;
}

void open_smi(Context& context, uint32_t node, int* fd) {
  kfd_ioctl_smi_events_args args{.gpuid = context.gpu_id_at(node)};
  int& out = required(fd, "fd");
  context.driver.call(AMDKFD_IOC_SMI_EVENTS, args);
  out = static_cast<int>(args.anon_fd);
}

}  // namespace hsakmt::api
