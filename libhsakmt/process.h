// SPDX-License-Identifier: MIT
// All of the library's state. A Process is made at the first open and never destroyed, because the
// driver keeps its side until the process exits; a close only makes calls fail. A forked child
// abandons its copy, whose locks other threads may have held, and makes a new one when it opens.
#pragma once

#include <list>
#include <map>
#include <set>

#include "libhsakmt/counters/traces.h"
#include "libhsakmt/events.h"
#include "libhsakmt/memory/memory.h"
#include "libhsakmt/queues.h"

namespace hsakmt {

// What we know of the runtime above us.
struct Runtime {
  Shared<bool> announced;         // from hsaKmtRuntimeEnable() to hsaKmtRuntimeDisable()
  Shared<uint32_t> capabilities;  // the driver's answer to that
  Shared<bool> asked_for_capabilities;

  // Every ROCr announces itself as it starts. From 6.1 on it then asks for the capabilities, a
  // call that ROCm 5.2 does not have. No call passes a version.
  bool is_rocm5() const { return announced && !asked_for_capabilities; }
};

class Process {
 public:
  // Returns false if the driver was open already.
  static bool open();
  static void close();
  static Process& opened(HSAKMT_STATUS if_closed = HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED) {
    Process* process = opened_;
    if (!process)
      fail(if_closed, "call hsaKmtOpenKFD() first, and again in a forked child");
    return *process;
  }

  const Machine& acquire_snapshot();
  static void release_snapshot();
  // For the calls that name nodes.
  const Machine& snapshot() const {
    const Machine* held = held_;
    if (!held)
      fail(HSAKMT_STATUS_INVALID_NODE_UNIT, "call hsaKmtAcquireSystemProperties() first");
    return *held;
  }
  // For those that do not: the latest snapshot, even if released, or else a first one.
  const Machine& machine() {
    const Machine* latest = latest_;
    return latest ? *latest : first_machine();
  }
  // Whether there are GPUs and all have these capabilities. It sets none of them up.
  bool all_gpus_have(HSA_CAPABILITY wanted);

  // It exists from the first snapshot on.
  Memory& memory() {
    machine();
    return *memory_;
  }
  const GpuSet* gpus_at(const uint32_t* nodes, uint64_t count);

  Driver driver;
  const Settings settings = Settings::from_environment();
  GpuSets sets;
  Events events{driver};
  Queues queues{driver};
  Traces traces;
  Runtime runtime;

 private:
  // What stays of a GPU from one snapshot to the next.
  struct Device {
    Device(int render_minor, bool shared) : render(render_minor, shared) {}

    RenderNode render;
    bool acquired = false;
    std::optional<uint64_t> mmio;  // 0 if the GPU has no such page
  };

  static void prepare_for_fork();
  static void abandon_in_child();
  void release_inheritance();

  const Machine& first_machine();
  const Machine& read_machine();
  WhyHidden admit(Node& node);
  void report_hidden(const Topology& topology);
  void set_up_memory(const Machine& machine);
  void link_gpus(Machine& machine);
  void add_heaps(const Machine& machine, const Gpu& gpu, Node& node);

  static inline Shared<Process*> opened_;

  // The lifecycle lock guards writes to all of these.
  Shared<const Machine*> held_;
  Shared<const Machine*> latest_;
  std::list<Machine> machines_;
  std::map<uint32_t, kfd_process_device_apertures> apertures_;  // by GPU id
  std::map<uint32_t, Device> devices_;
  std::set<uint32_t> reported_hidden_;  // by number in sysfs
  std::optional<Memory> memory_;
};

}  // namespace hsakmt
