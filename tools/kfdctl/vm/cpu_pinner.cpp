// SPDX-License-Identifier: MIT
//
// Errors of the calls that set an affinity are ignored. They fail for a process that has just
// exited, or on a host that forbids them, and the guest works on any CPU.
#include "tools/kfdctl/vm/cpu_pinner.h"

#include <fmt/format.h>

#include <condition_variable>
#include <fstream>

namespace kfdctl {
namespace {

constexpr std::chrono::milliseconds kLookPeriod{40};
// A single sample could fall into a short pause of another program.
constexpr int kLooksBeforeMoving = 3;

cpu_set_t only(int cpu) {
  cpu_set_t set{};
  CPU_SET(cpu, &set);
  return set;
}

void set_affinity(pid_t task, const cpu_set_t& cpus) {
  sched_setaffinity(task, sizeof(cpus), &cpus);
}

// Returns false if the thread has been asked to stop.
bool sleep_until_next_look(const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, kLookPeriod,
                                                 [&] { return stop.stop_requested(); });
}

}  // namespace

CpuPinner::CpuPinner(pid_t kernel, pthread_t file_server)
    : kernel_(kernel), file_server_(file_server) {
  if (sched_getaffinity(0, sizeof(allowed_), &allowed_) != 0 || CPU_COUNT(&allowed_) == 1)
    return;
  const int home = sched_getcpu();
  move_guest(home);
  scout_ =
      std::jthread([this, home](const std::stop_token& stop) { look_for_idle_cpus(stop, home); });
}

// This relies on the host's scheduler: a thread that goes to sleep on the guest's CPU wakes up on
// another CPU only if the guest's is busy and the other is idle.
void CpuPinner::look_for_idle_cpus(const std::stop_token& stop, int home) const {
  for (int woke_elsewhere = 0;;) {
    set_affinity(0, only(home));
    set_affinity(0, allowed_);
    if (!sleep_until_next_look(stop))
      return;
    const int cpu = sched_getcpu();
    woke_elsewhere = cpu == home ? 0 : woke_elsewhere + 1;
    if (woke_elsewhere == kLooksBeforeMoving) {
      woke_elsewhere = 0;
      home = cpu;
      move_guest(home);
    }
  }
}

// The kernel process is moved before its children are listed, because new children inherit its
// affinity.
void CpuPinner::move_guest(int cpu) const {
  const cpu_set_t set = only(cpu);
  pthread_setaffinity_np(file_server_, sizeof(set), &set);
  set_affinity(kernel_, set);
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", kernel_));
  for (pid_t child = 0; children >> child;)
    set_affinity(child, set);
}

}  // namespace kfdctl
