// SPDX-License-Identifier: MIT
#pragma once

#include <sched.h>

#include <cstddef>

namespace kfdkit::engine {

// The command line of kfd-engined. main.cpp describes each member.
struct Options {
  size_t max_threads = CPU_SETSIZE;
  int boost = 0;
  int ready_fd = -1;
  bool log_clients = false;
  bool log_packets = false;
  bool exit_on_crash = false;
};

}  // namespace kfdkit::engine
