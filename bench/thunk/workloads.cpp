// SPDX-License-Identifier: MIT
#include "bench/thunk/workloads.h"

#include <hsakmt/hsakmt.h>

#include <algorithm>
#include <atomic>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "common/mapping.h"

namespace {

constexpr size_t kPage = 4096;
constexpr size_t kLive = 10000;
constexpr HsaMemFlags kHost{.ui32 = {.HostAccess = 1}};
constexpr HsaMemFlags kVram{.ui32 = {.NonPaged = 1, .CoarseGrain = 1}};

void check(HSAKMT_STATUS status, int line = __builtin_LINE()) {
  if (status != HSAKMT_STATUS_SUCCESS)
    throw std::runtime_error("status " + std::to_string(status) + " at line " +
                             std::to_string(line));
}

// Returns the first GPU's node.
uint32_t start() {
  HsaSystemProperties system;
  check(hsaKmtOpenKFD());
  check(hsaKmtAcquireSystemProperties(&system));
  for (uint32_t node = 0; node < system.NumNodes; ++node) {
    HsaNodeProperties properties;
    check(hsaKmtGetNodeProperties(node, &properties));
    if (properties.NumFComputeCores)
      return node;
  }
  throw std::runtime_error("there is no GPU");
}

char* allocate(size_t size, uint32_t node = 0, HsaMemFlags flags = kHost) {
  void* address = nullptr;
  check(hsaKmtAllocMemory(node, size, flags, &address));
  return static_cast<char*>(address);
}

char* allocate_mapped(size_t size, uint32_t node = 0, HsaMemFlags flags = kHost) {
  char* address = allocate(size, node, flags);
  check(hsaKmtMapMemoryToGPU(address, size, nullptr));
  return address;
}

void cycle(size_t size, uint32_t node = 0, HsaMemFlags flags = kHost) {
  char* address = allocate_mapped(size, node, flags);
  check(hsaKmtUnmapMemoryToGPU(address));
  check(hsaKmtFreeMemory(address, size));
}

template <class Step>
auto each(Step step) {
  return [step](size_t count) {
    for (size_t i = 0; i < count; ++i)
      step();
  };
}

void shuffle(std::vector<char*>& pointers) { std::ranges::shuffle(pointers, std::mt19937(1)); }

void grow(std::vector<char*>& pointers, size_t count) {
  while (pointers.size() < count)
    pointers.push_back(allocate(kPage));
  shuffle(pointers);
}

// Makes pointer queries for an address inside each range in turn, and checks the answers.
auto queries(const std::vector<char*>& pointers, HSA_POINTER_TYPE expected) {
  return [&pointers, expected](size_t count) {
    HsaPointerInfo info;
    for (size_t i = 0, at = 0; i < count; ++i, at = at + 1 < pointers.size() ? at + 1 : 0) {
      hsaKmtQueryPointerInfo(pointers[at] + 100, &info);
      if (info.Type != expected || (expected && info.CPUAddress != pointers[at]))
        throw std::runtime_error("a query gave the wrong answer");
    }
  };
}

void lookups(const Meter& meter) {
  start();
  std::vector<char*> live;
  grow(live, kLive);
  meter.measure("query, 10,000 allocations", kLive, 30, queries(live, HSA_POINTER_ALLOCATED));

  const auto beside = [&](const std::string& name, const std::function<void()>& step) {
    std::atomic<bool> busy = false;
    const std::jthread other([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); busy = true)
        step();
    });
    while (!busy)
      std::this_thread::yield();
    // One long batch: the best of several would be one in which the other thread did not run.
    meter.measure(name, 30 * kLive, 1, queries(live, HSA_POINTER_ALLOCATED));
  };
  beside("  while another thread maps and frees", [] { cycle(256 * kPage); });
  // A control. The other thread takes none of the library's locks, so any slowdown comes from TLB
  // flushes, which are slow on an emulated CPU.
  beside("  while it calls only mmap and munmap", [] {
    const kfdkit::Mapping page(kPage, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE);
  });
}

void registered_lookups(const Meter& meter, const std::string& mode) {
  start();
  std::vector<char*> live;
  grow(live, kLive);
  std::vector<char> own(2 * kLive * kPage);
  std::vector<char*> registered;
  std::vector<char*> unknown;
  for (size_t i = 0; i < kLive; ++i) {
    registered.push_back(&own[2 * i * kPage]);
    unknown.push_back(registered.back() + kPage);
    check(hsaKmtRegisterMemory(registered.back(), kPage / 2));
  }
  shuffle(registered);
  shuffle(unknown);
  meter.measure("  with 10,000 registered ranges (" + mode + ")", 1000, 5,
                queries(live, HSA_POINTER_ALLOCATED));
  // Neither our library nor AMD's keeps a record of a range that it registered as shared virtual
  // memory.
  const bool svm = mode == "HSA_USE_SVM=1";
  meter.measure("    of those registered ranges", kLive, 10,
                queries(registered, svm ? HSA_POINTER_UNKNOWN : HSA_POINTER_REGISTERED_USER));
  meter.measure("    of unknown addresses between them", 1000, 5,
                queries(unknown, HSA_POINTER_UNKNOWN));
}

void fragmented(const Meter& meter) {
  start();
  std::vector<char*> small(2 * kLive);
  for (char*& page : small)
    page = allocate(kPage);
  for (size_t i = 0; i < small.size(); i += 2)
    check(hsaKmtFreeMemory(small[i], kPage));
  meter.measure("allocate, among 10,000 holes in a reserved range", kLive, 1,
                each([] { allocate(2 * kPage); }));
}

void register_cycle(const Meter& meter, const std::string& mode) {
  std::vector<char> own(16 * kPage);
  meter.measure("register, map, unmap, deregister (" + mode + ")", 50, 10, each([&] {
                  check(hsaKmtRegisterMemory(own.data(), own.size()));
                  check(hsaKmtMapMemoryToGPU(own.data(), own.size(), nullptr));
                  check(hsaKmtUnmapMemoryToGPU(own.data()));
                  check(hsaKmtDeregisterMemory(own.data()));
                }));
}

void memory_calls(const Meter& meter) {
  const uint32_t gpu = start();
  meter.measure("allocate, map, unmap, free: 4 KiB of host memory", 50, 10,
                each([] { cycle(kPage); }));
  meter.measure("  64 KiB of host memory", 50, 10, each([] { cycle(16 * kPage); }));
  meter.measure("  4 MiB of host memory", 5, 10, each([] { cycle(1024 * kPage); }));
  meter.measure("  64 KiB of VRAM", 50, 10, each([&] { cycle(16 * kPage, gpu, kVram); }));
  register_cycle(meter, "HSA_USE_SVM=0");
}

void other_calls(const Meter& meter) {
  const uint32_t gpu = start();
  char* ring = allocate_mapped(kPage);
  auto* pointers = reinterpret_cast<HSAuint64*>(allocate_mapped(kPage));
  const auto queue = [&](HSA_QUEUE_TYPE type) {
    return each([=] {
      HsaQueueResource resource{.Queue_write_ptr_aql = pointers + 7,
                                .Queue_read_ptr_aql = pointers + 16};
      check(hsaKmtCreateQueue(gpu, type, 100, HSA_QUEUE_PRIORITY_NORMAL, ring, kPage, nullptr,
                              &resource));
      check(hsaKmtDestroyQueue(resource.QueueId));
    });
  };
  meter.measure("create, destroy: AQL queue", 2, 5, queue(HSA_QUEUE_COMPUTE_AQL));
  meter.measure("  SDMA queue", 10, 10, queue(HSA_QUEUE_SDMA));

  HsaEventDescriptor signal{.EventType = HSA_EVENTTYPE_SIGNAL};
  HsaEvent* event = nullptr;
  check(hsaKmtCreateEvent(&signal, false, false, &event));
  meter.measure("  event", 200, 20, each([&] {
                  HsaEvent* brief = nullptr;
                  check(hsaKmtCreateEvent(&signal, false, false, &brief));
                  check(hsaKmtDestroyEvent(brief));
                }));
  meter.measure("set an event, wait for it", 200, 20, each([&] {
                  check(hsaKmtSetEvent(event));
                  check(hsaKmtWaitOnEvent(event, 1000));
                }));
  HsaClockCounters clocks;
  meter.measure("clock counters", 500, 20,
                each([&] { check(hsaKmtGetClockCounters(gpu, &clocks)); }));
  HsaNodeProperties properties;
  meter.measure("node properties", 2000, 20,
                each([&] { check(hsaKmtGetNodeProperties(gpu, &properties)); }));
  meter.measure("set user data", 2000, 20,
                each([&] { check(hsaKmtSetMemoryUserData(ring, ring)); }));
}

void scaling(const Meter& meter, const std::string& mode) {
  start();
  std::vector<char*> live;
  grow(live, 1000);
  const std::vector<char*> first = live;
  for (const size_t thousands : {1, 10, 100}) {
    grow(live, thousands * 1000);
    const std::string among = ", " + std::to_string(thousands) + ",000 allocations" + mode;
    meter.measure("query" + among, 100000, 5, queries(live, HSA_POINTER_ALLOCATED));
    // The index has grown, but these queries touch the same memory each time.
    meter.measure("  of the first 1,000", 100000, 5, queries(first, HSA_POINTER_ALLOCATED));
    meter.measure("allocate, map, unmap, free" + among, 50, 20, each([] { cycle(kPage); }));
  }
}

constexpr Workload kWorkloads[] = {
    {"lookups", nullptr, 4, Peers::kAll, lookups},
    {"user-pointers", "HSA_USE_SVM=0", 1, Peers::kAll,
     [](const Meter& meter) { registered_lookups(meter, "HSA_USE_SVM=0"); }},
    {"svm-pointers", "HSA_USE_SVM=1", 1, Peers::kWithSvm,
     [](const Meter& meter) { registered_lookups(meter, "HSA_USE_SVM=1"); }},
    {"fragmented", "HSA_RESERVE_SVM=1", 1, Peers::kAll, fragmented},
    {"memory", "HSA_USE_SVM=0", 15, Peers::kAll, memory_calls},
    {"svm-register", "HSA_USE_SVM=1", 5, Peers::kWithSvm,
     [](const Meter& meter) {
       start();
       register_cycle(meter, "HSA_USE_SVM=1");
     }},
    {"calls", nullptr, 15, Peers::kAll, other_calls},
    {"open", nullptr, 7, Peers::kAll,
     [](const Meter& meter) {
       const std::string cpus = std::to_string(std::thread::hardware_concurrency());
       meter.measure("open to first snapshot, " + cpus + " CPUs", 1, 1, each(start));
     }},
    {"scaling", nullptr, 1, Peers::kNone, [](const Meter& meter) { scaling(meter, ""); }},
    {"scaling-reserved", "HSA_RESERVE_SVM=1", 1, Peers::kNone,
     [](const Meter& meter) { scaling(meter, ", reserved"); }},
};

}  // namespace

std::span<const Workload> workloads() { return kWorkloads; }
