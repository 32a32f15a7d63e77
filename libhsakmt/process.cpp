// SPDX-License-Identifier: MIT
// Opening, closing and forking. snapshot.cpp has the rest of the class.
#include "libhsakmt/process.h"

#include <pthread.h>

#include <algorithm>
#include <span>

namespace hsakmt {
namespace {

Mutex<Rank::kLifecycle> lifecycle;
// It guards these.
Process* current = nullptr;
Process* inherited = nullptr;
pid_t owner = 0;
uint64_t opens = 0;
uint64_t inherited_opens = 0;  // A child may close these, until it opens the driver itself.

}  // namespace

// Leaves the lifecycle lock held, for the parent and the child to release.
void Process::prepare_for_fork() {
  lifecycle.lock();
  if (current && current->memory_ && owner == getpid())
    current->memory_->prepare_for_fork();
}

void Process::abandon_in_child() {
  opened_ = nullptr;
  inherited_opens += std::exchange(opens, 0);
  if (current) {
    current->driver.close();
    inherited = std::exchange(current, nullptr);
  }
}

// This waits for the child's own open. Until then it can read what it inherited, and a child
// that only calls exec() should not risk libdrm's lock.
void Process::release_inheritance() {
  devices_.clear();
  if (memory_ && memory_->space().is_reserved())
    munmap(pointer_to(memory_->space().range().start), memory_->space().range().size);
}

bool Process::open() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    pthread_atfork(
        prepare_for_fork, [] { lifecycle.unlock(); },
        [] {
          abandon_in_child();
          lifecycle.unlock();
        });
  });

  const std::lock_guard lock(lifecycle);
  // The clone system call forks without running those handlers.
  if (const pid_t self = getpid(); std::exchange(owner, self) != self)
    abandon_in_child();
  if (opens > 0) {
    ++opens;
    return false;
  }
  set_log_level(log_level_from_environment());
  // A child may go on with the node ids of a snapshot that its parent held.
  const bool continues = inherited && inherited->held_;
  if (inherited)
    std::exchange(inherited, nullptr)->release_inheritance();
  if (!current)
    current = new Process;
  if (continues)
    current->held_ = &current->read_machine();
  opens = 1;
  inherited_opens = 0;
  opened_ = current;
  return true;
}

void Process::close() {
  const std::lock_guard lock(lifecycle);
  if (inherited_opens > 0) {
    --inherited_opens;
    return;
  }
  opened();
  if (--opens == 0)
    opened_ = nullptr;
}

const Machine& Process::acquire_snapshot() {
  if (const Machine* held = held_)
    return *held;
  const std::lock_guard lock(lifecycle);
  if (!held_)
    held_ = &read_machine();
  return *held_;
}

void Process::release_snapshot() {
  const std::lock_guard lock(lifecycle);
  for (Process* process : {current, inherited}) {
    if (process)
      process->held_ = nullptr;
  }
}

const Machine& Process::first_machine() {
  const std::lock_guard lock(lifecycle);
  return latest_ ? *latest_ : read_machine();
}

bool Process::all_gpus_have(HSA_CAPABILITY wanted) {
  const auto judge = [wanted](const Topology& topology) {
    bool any = false;
    for (const Node& node : topology.nodes) {
      if (node.gpu_id() && (node.properties.Capability.Value & wanted.Value) != wanted.Value)
        return false;
      any |= node.gpu_id() != 0;
    }
    return any;
  };
  if (const Machine* latest = latest_)
    return judge(latest->topology);
  const std::lock_guard lock(lifecycle);
  return judge(read_topology(Detail::kNodes, [&](Node& node) { return admit(node); }));
}

const GpuSet* Process::gpus_at(const uint32_t* nodes, uint64_t count) {
  require(nodes && count, "the list of nodes is empty");
  const Machine& machine = snapshot();
  const GpuSet* gpus = machine.gpu(nodes[0], HSAKMT_STATUS_ERROR).alone;
  if (count == 1)
    return gpus;
  if (std::ranges::equal(std::span(nodes, count), machine.all->nodes))
    return machine.all;
  std::vector<GpuSets::Member> members;
  for (const uint32_t node : std::span(nodes, count))
    members.push_back({node, machine.gpu(node, HSAKMT_STATUS_ERROR).id});
  return sets.of(std::move(members));
}

}  // namespace hsakmt
