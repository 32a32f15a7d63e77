// SPDX-License-Identifier: MIT
#pragma once

#include <sched.h>

#include <thread>

namespace kfdctl {

// Keeps the fast guest on one of the host's CPUs at a time.
//
// Its kernel, its processes and the file server are separate tasks of the host, which wake each
// other for each system call, fault and file access. The host would wake each on an idle CPU. That
// costs more than the work itself, above all if the host is a virtual machine.
//
// The host cannot balance tasks that are pinned. So a thread of this class looks out for an idle
// CPU, and moves them all there if theirs is busy.
class CpuKeeper {
 public:
  // Neither may be waited for while this object exists.
  CpuKeeper(pid_t kernel, pthread_t file_server);

 private:
  void look_for_idle_cpus(const std::stop_token& stop, int home) const;
  void move_guest(int cpu) const;

  const pid_t kernel_;
  const pthread_t file_server_;
  cpu_set_t allowed_{};
  std::jthread scout_;
};

}  // namespace kfdctl
