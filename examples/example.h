// SPDX-License-Identifier: MIT
//
// What all the examples need: checking calls, opening the driver, memory and events.
#pragma once

#include <hsakmt/hsakmt.h>
#include <hsakmt/hsakmt_status.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace example {

inline constexpr uint32_t kPage = 4096;
inline constexpr uint32_t kPatienceMs = 60'000;

inline void require(bool good, const char* complaint) {
  if (!good) {
    std::fprintf(stderr, "%s\n", complaint);
    std::exit(EXIT_FAILURE);
  }
}

inline void check(HSAKMT_STATUS status, const char* call) {
  if (status != HSAKMT_STATUS_SUCCESS) {
    std::fprintf(stderr, "%s failed: %s\n", call, hsakmt_status_text(status));
    std::exit(EXIT_FAILURE);
  }
}
#define CHECK(call) example::check(call, #call)

// Opens the driver, and returns the node of the first GPU from gfx9 to `newest`. The packets of
// gfx8 differ, and its doorbells have only 32 bits.
inline uint32_t open_gpu(uint32_t newest) {
  // At this level the library explains each failure. A level that the user has set wins.
  setenv("HSAKMT_DEBUG_LEVEL", "3", 0);
  CHECK(hsaKmtOpenKFD());
  HsaSystemProperties system = {};
  CHECK(hsaKmtAcquireSystemProperties(&system));
  for (uint32_t node = 0; node < system.NumNodes; ++node) {
    HsaNodeProperties properties = {};
    CHECK(hsaKmtGetNodeProperties(node, &properties));
    const uint32_t major = properties.EngineId.ui32.Major;
    if (properties.NumFComputeCores != 0 && major >= 9 && major <= newest)
      return node;
  }
  std::fprintf(stderr, "this example needs a GPU of %s\n", newest == 9 ? "gfx9" : "gfx9 or gfx10");
  std::exit(EXIT_FAILURE);
}

// A zeroed page of the host's memory, which the GPUs see at the same address. It is executable, as
// code and the rings of compute queues must be.
class Page {
 public:
  Page() {
    HsaMemFlags flags = {};
    flags.ui32.HostAccess = flags.ui32.ExecuteAccess = 1;
    CHECK(hsaKmtAllocMemory(0, kPage, flags, &data_));
    CHECK(hsaKmtMapMemoryToGPU(data_, kPage, nullptr));
  }
  Page(const Page&) = delete;
  ~Page() {
    CHECK(hsaKmtUnmapMemoryToGPU(data_));
    CHECK(hsaKmtFreeMemory(data_, kPage));
  }

  template <class T = uint32_t>
  T* as() const {
    return static_cast<T*>(data_);
  }
  uint64_t address() const { return reinterpret_cast<uintptr_t>(data_); }

 private:
  void* data_ = nullptr;
};

// To set an event, a GPU writes the event's id to its mailbox, and then raises an interrupt.
class Event {
 public:
  Event() {
    HsaEventDescriptor descriptor = {};
    descriptor.EventType = HSA_EVENTTYPE_SIGNAL;
    CHECK(hsaKmtCreateEvent(&descriptor, false, false, &event_));
  }
  Event(const Event&) = delete;
  ~Event() { CHECK(hsaKmtDestroyEvent(event_)); }

  uint32_t id() const { return event_->EventId; }
  uint64_t mailbox() const { return event_->EventData.HWData2; }
  void wait() const { CHECK(hsaKmtWaitOnEvent(event_, kPatienceMs)); }

 private:
  HsaEvent* event_ = nullptr;
};

inline uint32_t low(uint64_t address) { return address; }
inline uint32_t high(uint64_t address) { return address >> 32; }

}  // namespace example
