// SPDX-License-Identifier: MIT
#pragma once

#include <sched.h>

#include <thread>

namespace kfdctl {

// Pins the fast guest to one host CPU at a time.
//
// The guest's kernel, its processes and the file server are separate host tasks, which wake each
// other for every system call, page fault and file access. The host would wake each on an idle CPU.
// That wake-up costs more than the work itself, especially if the host is a virtual machine.
//
// The host cannot balance pinned tasks. So a thread of this class watches for an idle CPU, and
// moves all the tasks there if their own CPU is busy.
class CpuPinner {
 public:
  // The kernel process must not be reaped, nor the thread joined, while this object exists.
  CpuPinner(pid_t kernel, pthread_t file_server);

 private:
  void look_for_idle_cpus(const std::stop_token& stop, int home) const;
  void move_guest(int cpu) const;

  const pid_t kernel_;
  const pthread_t file_server_;
  cpu_set_t allowed_{};
  std::jthread scout_;
};

}  // namespace kfdctl
