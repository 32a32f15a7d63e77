// SPDX-License-Identifier: MIT
// A Context is one open /dev/kfd and everything made through it: snapshots, memory, queues, events
// and traces. Every function in api/ receives the context that it works on, and contexts share
// nothing. Which context the exported functions use is the business of process.h.
#pragma once

#include "libhsakmt/base/settings.h"
#include "libhsakmt/counters/traces.h"
#include "libhsakmt/events/events.h"
#include "libhsakmt/process/snapshots.h"
#include "libhsakmt/queues/queues.h"

namespace hsakmt {

// What the calls so far have revealed about the runtime (ROCr) that uses this context.
struct Runtime {
  Published<bool> announced;         // from hsaKmtRuntimeEnable() to hsaKmtRuntimeDisable()
  Published<uint32_t> capabilities;  // the driver's answer to hsaKmtRuntimeEnable()
  Published<bool> asked_for_capabilities;

  // No call passes ROCr's version, so it is inferred. Every ROCr announces itself as it starts.
  // From 6.1 on it then calls hsaKmtGetRuntimeCapabilities(), which ROCm 5.2 does not have.
  bool is_rocm5() const { return announced && !asked_for_capabilities; }
};

class Context {
 public:
  // Opens /dev/kfd. The GPUs are set up later, by the first snapshot.
  explicit Context(const Settings& chosen) : settings(chosen) {}
  // The driver keeps its side of a context until the process exits, and callers hold pointers into
  // ours (node lists, counter tables, doorbells). So a context is never destroyed.
  ~Context() = delete;

  // For calls that take node ids. Fails unless the caller holds a snapshot to give them a meaning.
  const Machine& held_machine() const { return snapshots.held(); }
  // For calls that take no node ids, and so work whether or not the caller holds a snapshot.
  const Machine& latest_machine() { return snapshots.latest(); }
  Memory& memory() { return snapshots.memory(); }

  // The driver's id for a node of the held snapshot. That is 0 for a CPU node, and the driver then
  // decides whether the call is valid for a CPU.
  uint32_t gpu_id_at(uint32_t node) const { return held_machine().node(node).gpu_id(); }
  // The GPUs at these nodes of the held snapshot. Fails for an empty list or a CPU node.
  const GpuSet* gpus_at(const uint32_t* nodes, uint64_t count);

  Driver driver;
  const Settings settings;
  GpuSets sets;
  Snapshots snapshots{driver, settings, sets};
  Events events{driver};
  Queues queues{driver};
  Traces traces;
  Runtime runtime;
};

}  // namespace hsakmt
