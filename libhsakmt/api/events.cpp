// SPDX-License-Identifier: MIT
#include <algorithm>
#include <array>

#include "libhsakmt/api/api.h"

using namespace hsakmt;

namespace {

HsaEvent& handle(HsaEvent* event) {
  if (!event)
    fail(HSAKMT_STATUS_INVALID_HANDLE, "the event is NULL");
  return *event;
}

template <class Args>
void change_signal(unsigned long request, HsaEvent* event) {
  const Driver& driver = Process::opened().driver;
  if (!is_signal(handle(event).EventData.EventType))
    fail(HSAKMT_STATUS_ERROR, "only the driver sets and resets this kind of event");
  Args args{.event_id = event->EventId};
  driver.call(request, args);
}

HSAKMT_STATUS wait_for(HsaEvent** events, uint32_t count, bool all, uint32_t milliseconds,
                       uint64_t* ages) {
  Process& process = Process::opened();
  if (!events)
    fail(HSAKMT_STATUS_INVALID_HANDLE, "events is NULL");
  std::array<kfdx_event_data, 16> few;
  std::vector<kfdx_event_data> many(count > few.size() ? count : 0);
  kfdx_event_data* records = many.empty() ? few.data() : many.data();
  const auto has_age = [&](uint32_t i) {
    return ages && events[i]->EventData.EventType == HSA_EVENTTYPE_SIGNAL;
  };
  for (uint32_t i = 0; i < count; ++i) {
    records[i] = {.event_id = handle(events[i]).EventId};
    if (has_age(i))
      records[i].last_event_age = ages[i];
  }

  kfd_ioctl_wait_events_args args{.events_ptr = address_of(records),
                                  .num_events = count,
                                  .wait_for_all = all,
                                  .timeout = milliseconds};
  process.driver.call(AMDKFD_IOC_WAIT_EVENTS, args);
  const bool timed_out = args.wait_result == KFD_IOC_WAIT_RESULT_TIMEOUT;
  for (uint32_t i = 0; i < count; ++i) {
    if (has_age(i))
      ages[i] = records[i].last_event_age;
    else if (!timed_out && !is_signal(events[i]->EventData.EventType))
      deliver_exception(process.machine(), process.memory(), records[i], events[i]->EventData);
  }
  return timed_out ? HSAKMT_STATUS_WAIT_TIMEOUT : HSAKMT_STATUS_SUCCESS;
}

HSAKMT_STATUS wait_for_one(HsaEvent* event, uint32_t milliseconds, uint64_t* age) {
  handle(event);
  return wait_for(&event, 1, true, milliseconds, age);
}

}  // namespace

HSAKMT_STATUS hsaKmtCreateEvent(HsaEventDescriptor* descriptor, bool manual_reset, bool signaled,
                                HsaEvent** event) {
  return guarded([&] {
    Process& process = Process::opened();
    const HSA_EVENTTYPE type = required(descriptor, "descriptor").EventType;
    require(type < HSA_EVENTTYPE_MAXID, "the type of event is unknown");
    required(event, "event") = nullptr;
    auto created = std::make_unique<HsaEvent>();
    process.events.create(process.machine(), process.memory(), *descriptor, manual_reset, *created);
    // Linux sets no debug event, and the event exists all the same.
    kfd_ioctl_set_event_args set{.event_id = created->EventId};
    if (signaled && is_signal(type) && process.driver.attempt(AMDKFD_IOC_SET_EVENT, &set) < 0)
      log(Level::kWarning, "event %u starts unset, because the driver refused", set.event_id);
    *event = created.release();
  });
}

HSAKMT_STATUS hsaKmtDestroyEvent(HsaEvent* event) {
  return guarded([&] {
    const Driver& driver = Process::opened().driver;
    kfd_ioctl_destroy_event_args args{.event_id = handle(event).EventId};
    driver.call(AMDKFD_IOC_DESTROY_EVENT, args);
    delete event;
  });
}

HSAKMT_STATUS hsaKmtSetEvent(HsaEvent* event) {
  return guarded([&] { change_signal<kfd_ioctl_set_event_args>(AMDKFD_IOC_SET_EVENT, event); });
}

HSAKMT_STATUS hsaKmtResetEvent(HsaEvent* event) {
  return guarded([&] { change_signal<kfd_ioctl_reset_event_args>(AMDKFD_IOC_RESET_EVENT, event); });
}

HSAKMT_STATUS hsaKmtQueryEventState(HsaEvent* event) {
  return guarded([&] {
    Process::opened();
    handle(event);
  });
}

HSAKMT_STATUS hsaKmtWaitOnEvent(HsaEvent* event, HSAuint32 milliseconds) {
  return guarded([&] { return wait_for_one(event, milliseconds, nullptr); });
}

HSAKMT_STATUS hsaKmtWaitOnEvent_Ext(HsaEvent* event, HSAuint32 milliseconds, uint64_t* age) {
  return guarded([&] { return wait_for_one(event, milliseconds, age); });
}

HSAKMT_STATUS hsaKmtWaitOnMultipleEvents(HsaEvent* events[], HSAuint32 count, bool all,
                                         HSAuint32 milliseconds) {
  return guarded([&] { return wait_for(events, count, all, milliseconds, nullptr); });
}

HSAKMT_STATUS hsaKmtWaitOnMultipleEvents_Ext(HsaEvent* events[], HSAuint32 count, bool all,
                                             HSAuint32 milliseconds, uint64_t* ages) {
  return guarded([&] { return wait_for(events, count, all, milliseconds, ages); });
}

HSAKMT_STATUS hsaKmtOpenSMI(HSAuint32 node, int* fd) {
  return guarded([&] {
    const Process& process = Process::opened();
    kfd_ioctl_smi_events_args args{.gpuid = driver_id(process, node)};
    int& out = required(fd, "fd");
    process.driver.call(AMDKFD_IOC_SMI_EVENTS, args);
    out = static_cast<int>(args.anon_fd);
  });
}
