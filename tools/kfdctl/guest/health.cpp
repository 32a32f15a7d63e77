// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/health.h"

#include <thread>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/files.h"

namespace kfdctl {

// A command can silence the console, but not these taint flags: bad page, oops, warning, soft
// lockup.
void check_taint() {
  constexpr unsigned long kBugs = 1 << 5 | 1 << 7 | 1 << 9 | 1 << 14;
  if (std::stoul(read_line("/proc/sys/kernel/tainted")) & kBugs)
    fail("the guest's kernel is tainted by a warning or an oops");
}

// lockdep turns itself off after a report. It also does so, without a warning, when its tables are
// full.
void check_lockdep() {
  const fs::path statistics = "/proc/lockdep_stats";
  if (!fs::exists(statistics))
    return;
  const std::string text = read_file(statistics);
  if (text.at(text.find_first_of("01", text.find(" debug_locks:"))) != '1')
    fail("lockdep has turned itself off in the guest");
}

// kmemleak reports an object only once it is 5 s old, and has not changed between two scans.
void check_for_leaks() {
  const fs::path control = "/sys/kernel/debug/kmemleak";
  if (!fs::exists(control))
    return;
  write_file(control, "scan");
  std::this_thread::sleep_for(std::chrono::seconds(5));
  write_file(control, "scan");
  if (const std::string leaks = read_file(control); !leaks.empty())
    fail("the guest's kernel has leaked memory:\n{:.4000}", leaks);
}

}  // namespace kfdctl
