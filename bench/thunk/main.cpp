// SPDX-License-Identifier: MIT
// Usage: bench-thunk FOLDER [WORKLOAD]...
//
// Runs this same program against the libhsakmt in FOLDER and the system's, in turn.
#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "bench/thunk/workloads.h"
#include "common/system_error.h"
#include "common/unique_fd.h"

namespace {

using kfdkit::checked;

constexpr size_t kMostCounted = 100;

// What a child sends for each measurement.
struct Sample {
  char name[80];
  double operations;
  double nanoseconds;
};

struct Row {
  std::string name;
  double nanoseconds = INFINITY;
  double system_calls = 0;
};

// The child sends itself SIGUSR1 before and after what is to be counted.
std::vector<size_t> follow(pid_t child) {
  std::vector<size_t> stops;
  bool counting = false;
  for (;;) {
    int status = 0;
    checked(waitpid(child, &status, 0), "waitpid");
    if (!WIFSTOPPED(status)) {
      if (status != 0)
        throw std::runtime_error("a workload failed");
      return stops;
    }
    const int signal = WSTOPSIG(status);
    if (signal == SIGUSR1) {
      counting = !counting;
      if (counting)
        stops.push_back(0);
    } else if (signal == SIGTRAP && counting) {
      ++stops.back();
    }
    const long passed = signal == SIGUSR1 || signal == SIGTRAP ? 0 : signal;
    ptrace(counting ? PTRACE_SYSCALL : PTRACE_CONT, child, nullptr, passed);
  }
}

// `folder` is null for the system's library.
void run(const Workload& workload, const char* folder, bool counting, std::vector<Row>& rows) {
  int ends[2];
  checked(pipe(ends), "pipe");
  const kfdkit::UniqueFd from_child(ends[0]);
  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    setenv("LD_LIBRARY_PATH", folder ? folder : "", 1);
    setenv("LD_BIND_NOW", "1", 1);
    if (workload.environment)
      putenv(const_cast<char*>(workload.environment));
    if (counting)
      ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    execl("/proc/self/exe", "bench-thunk", counting ? "--count" : "--time", workload.name, nullptr);
    _exit(127);
  }
  close(ends[1]);
  const std::vector<size_t> stops = follow(child);
  Sample sample;
  for (size_t i = 0; read(from_child.get(), &sample, sizeof(sample)) == sizeof(sample); ++i) {
    rows.resize(std::max(rows.size(), i + 1));
    rows[i].name = sample.name;
    // A call stops the child twice, and the closing kill() is not the workload's.
    if (counting)
      rows[i].system_calls = (static_cast<double>(stops.at(i)) / 2 - 1) / sample.operations;
    else
      rows[i].nanoseconds = std::min(rows[i].nanoseconds, sample.nanoseconds / sample.operations);
  }
}

void compare(const Workload& workload, const char* folder) {
  std::vector<Row> ours;
  std::vector<Row> theirs;
  for (int round = workload.ours_only ? 1 : 0; round <= workload.rounds; ++round) {
    run(workload, folder, round == 0, ours);
    if (!workload.ours_only)
      run(workload, nullptr, round == 0, theirs);
  }
  for (size_t i = 0; i < ours.size(); ++i) {
    fmt::print("{:<58} {:>11.3f}", ours[i].name, ours[i].nanoseconds / 1000);
    if (!workload.ours_only) {
      fmt::print(" {:>11.3f} {:>8.2f}x {:>8.1f} {:>8.1f}", theirs.at(i).nanoseconds / 1000,
                 theirs[i].nanoseconds / ours[i].nanoseconds, ours[i].system_calls,
                 theirs[i].system_calls);
    }
    fmt::print("\n");
  }
  fflush(stdout);
}

const Workload& named(std::string_view name) {
  const auto found = std::ranges::find(workloads(), name, &Workload::name);
  if (found == workloads().end())
    throw std::runtime_error(fmt::format("there is no workload '{}'", name));
  return *found;
}

}  // namespace

void Meter::measure(const std::string& name, size_t operations, int repeats,
                    const std::function<void(size_t)>& work) const {
  Sample sample{{}, 0, INFINITY};
  name.copy(sample.name, sizeof(sample.name) - 1);
  if (counting_) {
    operations = std::min(operations, kMostCounted);
    const pid_t self = getpid();
    kill(self, SIGUSR1);
    work(operations);
    kill(self, SIGUSR1);
  }
  for (int i = 0; i < repeats && !counting_; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work(operations);
    const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
    sample.nanoseconds = std::min(sample.nanoseconds, spent.count());
  }
  sample.operations = static_cast<double>(operations);
  checked(write(STDOUT_FILENO, &sample, sizeof(sample)), "write");
}

int main(int argc, char** argv) try {
  if (argc < 2)
    throw std::runtime_error("usage: bench-thunk FOLDER [WORKLOAD]...");
  const std::string_view first = argv[1];
  if (argc == 3 && (first == "--count" || first == "--time")) {
    named(argv[2]).run(Meter(first == "--count"));
    return 0;
  }
  checked(access(fmt::format("{}/libhsakmt.so.1", first).c_str(), R_OK), first);
  fmt::print("{:<58} {:>23} {:>9} {:>17}\n", "", "microseconds each", "", "system calls");
  fmt::print("{:<58} {:>11} {:>11} {:>9} {:>8} {:>8}\n", "", "ours", "system's", "ratio", "ours",
             "system's");
  fflush(stdout);
  for (int i = 2; i < argc; ++i)
    compare(named(argv[i]), argv[1]);
  for (const Workload& workload : workloads().first(argc == 2 ? workloads().size() : 0))
    compare(workload, argv[1]);
  return 0;
} catch (const std::exception& failure) {
  fprintf(stderr, "bench-thunk: %s\n", failure.what());
  return 1;
}
