// SPDX-License-Identifier: MIT
// Runs workloads on our thunk and on AMD's, and prints a table of the results.
//
// Two thunks cannot share a process, because the driver accepts only one event page from it. So
// the program runs itself as a child for each workload and library: once traced, to count system
// calls, and several times timed. The timed children take turns every few batches, so that a slow
// moment of the machine does not fall on one library alone.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

// Takes the measurements of a workload. It either times them, or marks their start and end for a
// tracing parent that counts system calls.
class Meter {
 public:
  using Work = std::function<void(size_t operations)>;

  explicit Meter(bool counting) : counting_(counting) {}

  // The result is the best of `repeats` batches. `bare`, if given, makes the same ioctls as `work`
  // without a library. The two take turns, and their difference is the library's own time.
  void measure(const std::string& name, size_t operations, int repeats, const Work& work,
               const Work& bare = {}) const;

 private:
  bool counting_;
};

// The work of which `step` is one operation.
template <class Step>
Meter::Work each(Step step) {
  return [step](size_t operations) {
    for (size_t i = 0; i < operations; ++i)
      step();
  };
}

// A group of measurements that share one process.
struct Workload {
  const char* name;
  const char* environment;  // one NAME=VALUE, or null
  // How many processes are timed. Under emulation, one can be twice as fast as the next.
  int rounds;
  void (*run)(const Meter&);
  bool alone = false;  // it runs on our library only
};

// A thunk, and how a child is made to use it.
struct Library {
  std::string name;
  std::vector<std::string> environment;  // each NAME=VALUE
  std::filesystem::path loader;          // of another C library, if the thunk needs one
};

// `libraries` has ours first, and then the peers.
void compare(std::span<const Workload> workloads, std::span<const Library> libraries);

// If compare() started this process, runs the workload that it asked for and returns true.
bool run_as_child(std::span<const char* const> arguments, std::span<const Workload> workloads);

const Workload& named(std::string_view name, std::span<const Workload> workloads);
