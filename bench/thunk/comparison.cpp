// SPDX-License-Identifier: MIT
#include "bench/thunk/comparison.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <queue>
#include <utility>

#include "common/system_error.h"
#include "common/unique_fd.h"

namespace {

using kfdkit::checked;

constexpr size_t kMostCounted = 100;
// The first batches of a turn refill the caches and the TLB.
constexpr int kBatchesInTurn = 5;

// What a child sends for each measurement. The times are those of a whole batch.
struct Sample {
  char name[80] = {};
  double operations = 0;
  double microseconds = INFINITY;
  double bare_microseconds = INFINITY;
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

// One measurement of one library.
struct Row {
  std::string name;
  double system_calls = 0;
  // The microseconds of one operation in each process, and their excess over the bare ioctls.
  std::vector<double> times;
  std::vector<double> beyond_bare;

  // The best process is the least disturbed. But its luck outweighs a difference of a few percent,
  // so rows that are nearly all ioctls take the median.
  double time() const { return beyond_bare.empty() ? std::ranges::min(times) : median(times); }
};

using Column = std::vector<Row>;  // the rows of one library

double microseconds_of(const Meter::Work& work, size_t operations) {
  const auto start = std::chrono::steady_clock::now();
  work(operations);
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
      .count();
}

[[noreturn]] void become_child(const Workload& workload, const Library& library, bool counting) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // if another child fails, this one must not stay stopped
  setenv("LD_BIND_NOW", "1", 1);
  for (const std::string& variable : library.environment)
    putenv(const_cast<char*>(variable.c_str()));
  if (workload.environment)
    putenv(const_cast<char*>(workload.environment));
  if (counting)
    ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe");
  const char* mode = counting ? "--count" : "--time";
  if (const char* loader = library.loader.c_str(); *loader)
    execl(loader, loader, self.c_str(), mode, workload.name, nullptr);
  else
    execl(self.c_str(), self.c_str(), mode, workload.name, nullptr);
  _exit(127);
}

class Child {
 public:
  Child(const Workload& workload, const Library& library, bool counting) {
    int ends[2];
    checked(pipe2(ends, O_CLOEXEC), "pipe");
    output_ = kfdkit::UniqueFd(ends[0]);
    const kfdkit::UniqueFd input(ends[1]);
    pid_ = checked(fork(), "fork");
    if (pid_ == 0) {
      dup2(input.get(), STDOUT_FILENO);
      dup2(messages_.get(), STDERR_FILENO);
      become_child(workload, library, counting);
    }
  }

  pid_t pid() const { return pid_; }

  // Waits for the child to stop, and returns the signal that stopped it, or 0 if it has ended.
  int wait() const {
    int status = 0;
    checked(waitpid(pid_, &status, WUNTRACED), "waitpid");
    if (WIFSTOPPED(status))
      return WSTOPSIG(status);
    if (status != 0) {
      std::array<char, 4096> text{};
      checked(pread(messages_.get(), text.data(), text.size() - 1, 0), "read");
      throw std::runtime_error(fmt::format("a workload failed:\n{}", text.data()));
    }
    return 0;
  }

  // What the child has measured. Call it after the child has ended.
  std::vector<Sample> samples() const {
    std::vector<Sample> samples;
    for (Sample sample; read(output_.get(), &sample, sizeof(sample)) == sizeof(sample);)
      samples.push_back(sample);
    return samples;
  }

 private:
  pid_t pid_;
  kfdkit::UniqueFd output_;
  // Its standard error is shown only if it fails, because ROCr 7 reports each load of libdtif.so
  // there.
  kfdkit::UniqueFd messages_{checked(memfd_create("messages", MFD_CLOEXEC), "memfd_create")};
};

// Waits for a traced child to end. It sends itself SIGUSR1 before and after each measurement, and
// the result is the number of system-call stops in each.
std::vector<size_t> count_stops(const Child& child) {
  std::vector<size_t> stops;
  bool counting = false;
  while (const int signal = child.wait()) {
    if (signal == SIGUSR1) {
      counting = !counting;
      if (counting)
        stops.push_back(0);
    } else if (signal == SIGTRAP && counting) {
      ++stops.back();
    }
    const long passed = signal == SIGUSR1 || signal == SIGTRAP ? 0 : signal;
    ptrace(counting ? PTRACE_SYSCALL : PTRACE_CONT, child.pid(), nullptr, passed);
  }
  return stops;
}

void count_system_calls(const Workload& workload, const Library& library, Column& column) {
  const Child child(workload, library, true);
  const std::vector<size_t> stops = count_stops(child);
  // Each system call stops the child twice. The kill() that ends the measurement is subtracted.
  for (size_t i = 0; const Sample& sample : child.samples()) {
    column.at(i).system_calls = (static_cast<double>(stops.at(i)) / 2 - 1) / sample.operations;
    ++i;
  }
}

void record_times(const std::vector<Sample>& samples, Column& column) {
  column.resize(samples.size());
  for (size_t i = 0; const Sample& sample : samples) {
    Row& row = column[i++];
    row.name = sample.name;
    row.times.push_back(sample.microseconds / sample.operations);
    if (std::isfinite(sample.bare_microseconds))
      row.beyond_bare.push_back((sample.microseconds - sample.bare_microseconds) /
                                sample.operations);
  }
}

// Times one child for each column. A child ends its turn by stopping itself.
void time_round(const Workload& workload, std::span<const Library> libraries,
                std::span<Column> columns) {
  std::deque<Child> children;
  std::queue<const Child*> stopped;
  const auto finish_turn = [&](const Child& child) {
    if (child.wait() != 0)
      stopped.push(&child);
  };
  for (const Library& library : libraries)
    finish_turn(children.emplace_back(workload, library, false));
  for (; !stopped.empty(); stopped.pop()) {
    kill(stopped.front()->pid(), SIGCONT);
    finish_turn(*stopped.front());
  }
  for (size_t i = 0; i < children.size(); ++i)
    record_times(children[i].samples(), columns[i]);
}

void print_heading(std::span<const Library> peers) {
  fmt::print("Microseconds and system calls for each operation.{}\n",
             peers.empty() ? "" : " A ratio is the peer's time over ours.");
  for (const Library& peer : peers) {
    if (!peer.loader.empty())
      fmt::print("{} runs on the C library of its own release of Debian.\n", peer.name);
  }
  fmt::print("{:<58} {:>11} {:>7}", "", "ours", "calls");
  for (const Library& peer : peers)
    fmt::print(" | {:>11} {:>9} {:>7}", peer.name, "ratio", "calls");
  fmt::print("\n");
}

void print_row(const std::vector<Column>& columns, size_t number) {
  const Row& ours = columns[0][number];
  const auto peers = std::span(columns).subspan(1);
  fmt::print("{:<58} {:>11.3f}", ours.name, ours.time());
  if (!peers.empty())
    fmt::print(" {:>7.1f}", ours.system_calls);
  for (const Column& rows : peers) {
    const Row& theirs = rows.at(number);
    fmt::print(" | {:>11.3f} {:>8.2f}x {:>7.1f}", theirs.time(), theirs.time() / ours.time(),
               theirs.system_calls);
  }
  fmt::print("\n");
  if (ours.beyond_bare.empty())
    return;
  fmt::print("{:<58} {:>11.3f}", "    of which outside the ioctls", median(ours.beyond_bare));
  int gap = 8;
  for (const Column& rows : peers)
    fmt::print("{:{}} | {:>11.3f}", "", std::exchange(gap, 18), median(rows[number].beyond_bare));
  fmt::print("\n");
}

}  // namespace

void Meter::measure(const std::string& name, size_t operations, int repeats, const Work& work,
                    const Work& bare) const {
  Sample sample;
  name.copy(sample.name, sizeof(sample.name) - 1);
  if (counting_) {
    operations = std::min(operations, kMostCounted);
    const pid_t self = getpid();
    kill(self, SIGUSR1);
    work(operations);
    kill(self, SIGUSR1);
  }
  for (int i = 0; i < repeats && !counting_; ++i) {
    if (i % kBatchesInTurn == 0)
      raise(SIGSTOP);
    sample.microseconds = std::min(sample.microseconds, microseconds_of(work, operations));
    if (bare)
      sample.bare_microseconds =
          std::min(sample.bare_microseconds, microseconds_of(bare, operations));
  }
  sample.operations = static_cast<double>(operations);
  checked(write(STDOUT_FILENO, &sample, sizeof(sample)), "write");
}

void compare(std::span<const Workload> workloads, std::span<const Library> libraries) {
  print_heading(libraries.subspan(1));
  for (const Workload& workload : workloads) {
    fflush(stdout);
    std::vector<Column> columns(workload.alone ? 1 : libraries.size());
    for (int round = 0; round < workload.rounds; ++round)
      time_round(workload, libraries.first(columns.size()), columns);
    // System calls are of interest only in a comparison.
    for (size_t i = 0; i < columns.size() && !workload.alone; ++i)
      count_system_calls(workload, libraries[i], columns[i]);
    for (size_t number = 0; number < columns[0].size(); ++number)
      print_row(columns, number);
  }
}

bool run_as_child(std::span<const char* const> arguments, std::span<const Workload> workloads) {
  const std::string_view mode = arguments.size() == 2 ? arguments[0] : "";
  if (mode != "--count" && mode != "--time")
    return false;
  named(arguments[1], workloads).run(Meter(mode == "--count"));
  return true;
}

const Workload& named(std::string_view name, std::span<const Workload> workloads) {
  const auto found = std::ranges::find(workloads, name, &Workload::name);
  if (found == workloads.end())
    throw std::runtime_error(fmt::format("there is no workload '{}'", name));
  return *found;
}
