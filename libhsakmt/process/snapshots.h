// SPDX-License-Identifier: MIT
// Takes a context's snapshots of the topology, and sets up the GPUs that appear in them.
//
// A snapshot (a Machine) is what sysfs describes, plus what only the driver and libdrm know.
// Setting up a GPU means opening its render node and acquiring its GPU address space. That happens
// once, and lasts through later snapshots. A snapshot that fails halfway can be taken again.
//
// The context's Memory is created by the first snapshot, because the addresses that it may use
// depend on what the GPUs can reach.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>

#include "libhsakmt/memory/memory.h"
#include "libhsakmt/topology/overrides.h"
#include "libhsakmt/topology/reader.h"

namespace hsakmt {

class Snapshots {
 public:
  Snapshots(const Driver& driver, const Settings& settings, GpuSets& sets)
      : driver_(driver), settings_(settings), sets_(sets) {}

  // The caller "holds" a snapshot from acquire() to release(). Acquisitions are not counted.
  const Machine& acquire();
  void release();
  bool is_held() const { return held_ != nullptr; }
  const Machine& held() const {
    const Machine* held = held_;
    if (!held)
      fail(HSAKMT_STATUS_INVALID_NODE_UNIT, "call hsaKmtAcquireSystemProperties() first");
    return *held;
  }
  // The latest snapshot, even if it was released. Takes one if there has been none.
  const Machine& latest() {
    const Machine* latest = latest_;
    return latest ? *latest : take_first();
  }
  // memory_ never changes after the first snapshot, so once latest() returns it needs no lock.
  Memory& memory() NO_THREAD_SAFETY_ANALYSIS {
    latest();
    return *memory_;
  }
  // Whether there are GPUs and all have these capabilities. Acquires no GPU address space.
  bool all_gpus_have(HSA_CAPABILITY wanted);

  // Between these two no snapshot can be under way, so a child inherits a consistent copy. Parent
  // and child both call after_fork().
  void before_fork();
  void after_fork();
  // In a child: closes the parent's render nodes, and unmaps the parent's reserved addresses.
  void release_inheritance();

 private:
  // What is kept of a GPU from one snapshot to the next.
  struct GpuSetup {
    GpuSetup(int render_minor, bool use_libdrm_file) : render(render_minor, use_libdrm_file) {}

    RenderNode render;
    bool acquired = false;         // its GPU address space is ours
    std::optional<uint64_t> mmio;  // where its HDP flush registers are mapped; 0 if it has none
  };

  [[gnu::noinline]] const Machine& take_first();
  const Machine& take() REQUIRES(mutex_);
  Topology read_usable_topology(Detail detail) REQUIRES(mutex_);
  WhyHidden admit(Node& node) REQUIRES(mutex_);
  void report_hidden(const Topology& topology) REQUIRES(mutex_);
  void set_up_memory(const Machine& machine) REQUIRES(mutex_);
  void link_gpus(Machine& machine) REQUIRES(mutex_);
  void add_heaps(const Machine& machine, const Gpu& gpu, Node& node) REQUIRES(mutex_);

  const Driver& driver_;
  const Settings& settings_;
  GpuSets& sets_;

  RankedMutex<Rank::kSnapshots> mutex_;
  Published<const Machine*> held_;    // written under mutex_
  Published<const Machine*> latest_;  // written under mutex_
  std::list<Machine> machines_ GUARDED_BY(mutex_);
  std::map<uint32_t, kfd_process_device_apertures> apertures_ GUARDED_BY(mutex_);  // by GPU id
  std::map<uint32_t, GpuSetup> setups_ GUARDED_BY(mutex_);                         // by GPU id
  std::set<uint32_t> reported_hidden_ GUARDED_BY(mutex_);  // by node number in sysfs
  GfxOverrides overrides_ GUARDED_BY(mutex_);
  std::optional<Memory> memory_ GUARDED_BY(mutex_);
};

}  // namespace hsakmt
