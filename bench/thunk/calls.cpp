// SPDX-License-Identifier: MIT
// Usage: bench-thunk OURS PEERS [WORKLOAD]...
//
// Compares the calls of the libhsakmt.so.1 in the folder OURS with AMD's. Each subfolder of PEERS
// holds one of those, and is named after its version (see fetch-peers).
#include <fcntl.h>
#include <hsakmt/hsakmt.h>
#include <kfdkit/kfd_ext.h>
#include <sched.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <fstream>
#include <random>
#include <stdexcept>
#include <thread>
#include <vector>

#include "bench/thunk/comparison.h"
#include "common/mapping.h"
#include "common/system_error.h"
#include "common/unique_fd.h"

namespace {

namespace fs = std::filesystem;
using kfdkit::checked;

constexpr size_t kPage = 4096;
constexpr size_t kLive = 10000;
constexpr int kBatches = 50;  // for rows whose libraries differ by a few percent
constexpr HsaMemFlags kHost{.ui32 = {.HostAccess = 1}};
constexpr HsaMemFlags kVram{.ui32 = {.NonPaged = 1, .CoarseGrain = 1}};

[[noreturn]] void failed(int status, int line) {
  throw std::runtime_error("status " + std::to_string(status) + " at line " + std::to_string(line));
}

// Checks the result of a call of the thunk, or of an ioctl.
void check(int status, int line = __builtin_LINE()) {
  if (status != 0)
    failed(status, line);
}

// Each release of AMD's library adds fields, but the first two stay where they are.
struct NodeProperties : HsaNodeProperties {
  std::array<char, 256> room;
};

// Returns the first GPU's node.
uint32_t start() {
  HsaSystemProperties system;
  check(hsaKmtOpenKFD());
  check(hsaKmtAcquireSystemProperties(&system));
  for (uint32_t node = 0; node < system.NumNodes; ++node) {
    NodeProperties properties;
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

void shuffle(std::vector<char*>& pointers) { std::ranges::shuffle(pointers, std::mt19937(1)); }

void grow(std::vector<char*>& pointers, size_t count) {
  while (pointers.size() < count)
    pointers.push_back(allocate(kPage));
  shuffle(pointers);
}

// Makes pointer queries for an address inside each range in turn, and checks the answers.
Meter::Work queries(const std::vector<char*>& pointers, HSA_POINTER_TYPE expected) {
  return [all = std::span(pointers), expected](size_t left) {
    HsaPointerInfo info;
    for (size_t count = 0; left != 0; left -= count) {
      count = std::min(left, all.size());
      for (char* pointer : all.first(count)) {
        hsaKmtQueryPointerInfo(pointer + 100, &info);
        if (info.Type != expected || (expected && info.CPUAddress != pointer))
          throw std::runtime_error("a query gave the wrong answer");
      }
    }
  };
}

// QEMU sizes each CPU's TLB by its recent use. Libraries that take turns on one CPU get the same
// size.
void run_on_cpu(int cpu) {
  cpu_set_t set{};
  CPU_SET(cpu, &set);
  checked(sched_setaffinity(0, sizeof(set), &set), "the lookups need two CPUs");
}

void lookups(const Meter& meter) {
  run_on_cpu(1);
  start();
  std::vector<char*> live;
  grow(live, kLive);
  meter.measure("query, 10,000 allocations", kLive, 50, queries(live, HSA_POINTER_ALLOCATED));

  const auto beside = [&](const std::string& name, const std::function<void()>& step) {
    std::atomic<bool> busy = false;
    const std::jthread other([&](const std::stop_token& stop) {
      run_on_cpu(0);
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
  run_on_cpu(1);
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
  const bool svm = mode == "HSA_USE_SVM=1";
  // For an address in no user pointer, AMD's library goes through all of them, which takes long.
  const int repeats = svm ? 50 : 5;
  // Neither our library nor AMD's keeps a record of a range that it registered as shared virtual
  // memory.
  meter.measure("  with 10,000 registered ranges (" + mode + ")", 1000, repeats,
                queries(live, HSA_POINTER_ALLOCATED));
  meter.measure("    of those registered ranges", kLive, 50,
                queries(registered, svm ? HSA_POINTER_UNKNOWN : HSA_POINTER_REGISTERED_USER));
  meter.measure("    of unknown addresses between them", 1000, repeats,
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

Meter::Work register_cycle(std::span<std::byte> own) {
  return each([=] {
    check(hsaKmtRegisterMemory(own.data(), own.size()));
    check(hsaKmtMapMemoryToGPU(own.data(), own.size(), nullptr));
    check(hsaKmtUnmapMemoryToGPU(own.data()));
    check(hsaKmtDeregisterMemory(own.data()));
  });
}

void memory_calls(const Meter& meter) {
  const uint32_t gpu = start();
  meter.measure("allocate, map, unmap, free: 4 KiB of host memory", 50, 10,
                each([] { cycle(kPage); }));
  meter.measure("  64 KiB of host memory", 50, 10, each([] { cycle(16 * kPage); }));
  meter.measure("  4 MiB of host memory", 5, 10, each([] { cycle(1024 * kPage); }));
  meter.measure("  64 KiB of VRAM", 50, 10, each([&] { cycle(16 * kPage, gpu, kVram); }));
  std::vector<std::byte> own(16 * kPage);
  meter.measure("register, map, unmap, deregister (HSA_USE_SVM=0)", 50, 10, register_cycle(own));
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
  NodeProperties properties;
  meter.measure("node properties", 2000, 20,
                each([&] { check(hsaKmtGetNodeProperties(gpu, &properties)); }));
  meter.measure("set user data", 2000, 20,
                each([&] { check(hsaKmtSetMemoryUserData(ring, ring)); }));
}

// The driver without a thunk. All descriptors that a process opens on /dev/kfd share one state.
struct BareDriver {
  explicit BareDriver(uint32_t node) {
    std::ifstream("/sys/class/kfd/kfd/topology/nodes/" + std::to_string(node) + "/gpu_id") >>
        gpu_id;
  }

  kfdkit::UniqueFd kfd{checked(open("/dev/kfd", O_RDWR | O_CLOEXEC), "/dev/kfd")};
  uint32_t gpu_id = 0;
};

void measure_svm_registration(const Meter& meter, const BareDriver& bare) {
  const kfdkit::Mapping mapping(16 * kPage, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE);
  const std::span own(mapping.data(), mapping.size());
  const auto set = [&](std::initializer_list<kfd_ioctl_svm_attribute> attributes) {
    std::array<uint64_t, 8> room;
    auto& args = *new (room.data()) kfd_ioctl_svm_args;
    args.start_addr = reinterpret_cast<uintptr_t>(own.data());
    args.size = own.size();
    args.op = KFD_IOCTL_SVM_OP_SET_ATTR;
    args.nattr = attributes.size();
    std::ranges::copy(attributes, args.attrs);
    check(ioctl(bare.kfd.get(),
                AMDKFD_IOC_SVM + (args.nattr * sizeof(args.attrs[0]) << _IOC_SIZESHIFT), &args));
  };
  meter.measure("register, map, unmap, deregister (HSA_USE_SVM=1)", 20, kBatches,
                register_cycle(own), each([&] {
                  set({{KFD_IOCTL_SVM_ATTR_CLR_FLAGS, KFD_IOCTL_SVM_FLAG_COHERENT},
                       {KFD_IOCTL_SVM_ATTR_CLR_FLAGS, KFDX_SVM_FLAG_EXT_COHERENT}});
                  set({{KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE, bare.gpu_id}});
                }));
}

void measure_events(const Meter& meter, const BareDriver& bare) {
  HsaEventDescriptor signal{.EventType = HSA_EVENTTYPE_SIGNAL};
  HsaEvent* event = nullptr;
  check(hsaKmtCreateEvent(&signal, false, false, &event));
  meter.measure("create, destroy: event", 50, kBatches, each([&] {
                  HsaEvent* brief = nullptr;
                  check(hsaKmtCreateEvent(&signal, false, false, &brief));
                  check(hsaKmtDestroyEvent(brief));
                }),
                each([&] {
                  kfd_ioctl_create_event_args create{.event_type = KFD_IOC_EVENT_SIGNAL,
                                                     .auto_reset = 1};
                  check(ioctl(bare.kfd.get(), AMDKFD_IOC_CREATE_EVENT, &create));
                  kfd_ioctl_destroy_event_args destroy{.event_id = create.event_id};
                  check(ioctl(bare.kfd.get(), AMDKFD_IOC_DESTROY_EVENT, &destroy));
                }));
  meter.measure("set an event, wait for it", 50, kBatches, each([&] {
                  check(hsaKmtSetEvent(event));
                  check(hsaKmtWaitOnEvent(event, 1000));
                }),
                each([&] {
                  kfd_ioctl_set_event_args set{.event_id = event->EventId};
                  check(ioctl(bare.kfd.get(), AMDKFD_IOC_SET_EVENT, &set));
                  kfd_event_data data{.event_id = event->EventId};
                  kfd_ioctl_wait_events_args wait{.events_ptr = reinterpret_cast<uintptr_t>(&data),
                                                  .num_events = 1,
                                                  .wait_for_all = 1,
                                                  .timeout = 1000};
                  check(ioctl(bare.kfd.get(), AMDKFD_IOC_WAIT_EVENTS, &wait));
                }));
}

// Calls for which every thunk must make the same ioctls, and which spend nearly all their time in
// them.
void thin_calls(const Meter& meter) {
  const uint32_t gpu = start();
  const BareDriver bare(gpu);
  measure_svm_registration(meter, bare);
  measure_events(meter, bare);
  HsaClockCounters clocks;
  meter.measure("clock counters", 100, kBatches,
                each([&] { check(hsaKmtGetClockCounters(gpu, &clocks)); }), each([&] {
                  kfd_ioctl_get_clock_counters_args args{.gpu_id = bare.gpu_id};
                  check(ioctl(bare.kfd.get(), AMDKFD_IOC_GET_CLOCK_COUNTERS, &args));
                }));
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
    {"lookups", nullptr, 5, lookups},
    {"user-pointers", "HSA_USE_SVM=0", 5,
     [](const Meter& meter) { registered_lookups(meter, "HSA_USE_SVM=0"); }},
    {"svm-pointers", "HSA_USE_SVM=1", 5,
     [](const Meter& meter) { registered_lookups(meter, "HSA_USE_SVM=1"); }},
    {"fragmented", "HSA_RESERVE_SVM=1", 1, fragmented},
    {"memory", "HSA_USE_SVM=0", 15, memory_calls},
    {"calls", nullptr, 15, other_calls},
    {"thin-calls", "HSA_USE_SVM=1", 41, thin_calls},
    {"open", nullptr, 7,
     [](const Meter& meter) {
       const std::string cpus = std::to_string(std::thread::hardware_concurrency());
       meter.measure("open to first snapshot, " + cpus + " CPUs", 1, 1, each(start));
     }},
    {"scaling", nullptr, 1, [](const Meter& meter) { scaling(meter, ""); }, true},
    {"scaling-reserved", "HSA_RESERVE_SVM=1", 1,
     [](const Meter& meter) { scaling(meter, ", reserved"); }, true},
};

Library library_in(const fs::path& folder, const std::string& name) {
  checked(access((folder / "libhsakmt.so.1").c_str(), R_OK), folder.native());
  // A peer that needs a later C library than the host's brings that library and its loader.
  const fs::path loader = folder / "ld-linux-x86-64.so.2";
  return {name, {"LD_LIBRARY_PATH=" + folder.native()}, fs::exists(loader) ? loader : fs::path()};
}

void add_peers(const fs::path& folder, std::vector<Library>& libraries) {
  std::error_code missing;
  std::vector<fs::path> peers(fs::directory_iterator(folder, missing), {});
  if (peers.empty())
    throw std::runtime_error(folder.native() + " has no peers; fetch-peers gets them");
  std::ranges::sort(peers);
  for (const fs::path& peer : peers)
    libraries.push_back(library_in(peer, "AMD's " + peer.filename().native()));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::span<const char* const> arguments(argv + 1, argc - 1);
  if (run_as_child(arguments, kWorkloads))
    return 0;
  if (arguments.size() < 2)
    throw std::runtime_error("usage: bench-thunk OURS PEERS [WORKLOAD]...");
  std::vector<Workload> chosen;
  for (const char* name : arguments.subspan(2))
    chosen.push_back(named(name, kWorkloads));
  if (chosen.empty())
    chosen.assign(std::begin(kWorkloads), std::end(kWorkloads));
  std::vector<Library> libraries{library_in(arguments[0], "ours")};
  if (!std::ranges::all_of(chosen, &Workload::alone))
    add_peers(arguments[1], libraries);
  compare(chosen, libraries);
  return 0;
} catch (const std::exception& failure) {
  fprintf(stderr, "bench-thunk: %s\n", failure.what());
  return 1;
}
