// SPDX-License-Identifier: MIT
// Usage: bench-thunk OURS PEERS [WORKLOAD]...
//
// Compares the libhsakmt in the folder OURS with AMD's, of which PEERS has a subfolder for each
// version (see fetch-peers). For each workload and library it runs this same program as a child,
// once traced to count system calls and several times timed. The libraries take turns, so that a
// slow moment of the machine does not fall on one of them alone.
#include <fmt/core.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "bench/thunk/workloads.h"
#include "common/system_error.h"
#include "common/text.h"
#include "common/unique_fd.h"

namespace {

namespace fs = std::filesystem;
using kfdkit::checked;

constexpr size_t kMostCounted = 100;

// What a child sends for each measurement.
struct Sample {
  char name[80];
  double operations;
  double nanoseconds;
};

struct Library {
  std::string version;  // AMD's; empty for ours
  fs::path folder;

  // A peer that needs a later C library than the host's brings that library and its loader.
  fs::path loader() const { return folder / "ld-linux-x86-64.so.2"; }
  bool has_svm() const {
    std::string_view rest = version;
    return kfdkit::parse_number(kfdkit::take_until(rest, '.')) >= 6U;
  }
};

struct Row {
  std::string name;
  double nanoseconds = INFINITY;
  double system_calls = 0;
};

// Waits for the child to exit. A traced child sends itself SIGUSR1 before and after each
// measurement, and the result is the number of system-call stops in each.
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

void run(const Workload& workload, const Library& library, bool counting, std::vector<Row>& rows) {
  int ends[2];
  checked(pipe(ends), "pipe");
  const kfdkit::UniqueFd from_child(ends[0]);
  const pid_t child = checked(fork(), "fork");
  if (child == 0) {
    dup2(ends[1], STDOUT_FILENO);
    setenv("LD_LIBRARY_PATH", library.folder.c_str(), 1);
    setenv("LD_BIND_NOW", "1", 1);
    if (workload.environment)
      putenv(const_cast<char*>(workload.environment));
    if (counting)
      ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    const fs::path self = fs::read_symlink("/proc/self/exe");
    const char* mode = counting ? "--count" : "--time";
    if (const fs::path loader = library.loader(); fs::exists(loader))
      execl(loader.c_str(), loader.c_str(), self.c_str(), mode, workload.name, nullptr);
    else
      execl(self.c_str(), "bench-thunk", mode, workload.name, nullptr);
    _exit(127);
  }
  close(ends[1]);
  const std::vector<size_t> stops = follow(child);
  Sample sample;
  for (size_t i = 0; read(from_child.get(), &sample, sizeof(sample)) == sizeof(sample); ++i) {
    rows.resize(std::max(rows.size(), i + 1));
    rows[i].name = sample.name;
    // Each system call stops the child twice. The kill() that ends the measurement is subtracted.
    if (counting)
      rows[i].system_calls = (static_cast<double>(stops.at(i)) / 2 - 1) / sample.operations;
    else
      rows[i].nanoseconds = std::min(rows[i].nanoseconds, sample.nanoseconds / sample.operations);
  }
}

std::vector<Library> find_peers(const fs::path& folder) {
  std::vector<Library> peers;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing))
    peers.push_back({entry.path().filename(), entry.path()});
  if (peers.empty())
    throw std::runtime_error(fmt::format("{} has no peers; fetch-peers gets them", folder.c_str()));
  std::ranges::sort(peers, {}, &Library::version);
  return peers;
}

void print_heading(const std::vector<Library>& peers) {
  fmt::print("Microseconds and system calls for each operation.\n");
  if (!peers.empty()) {
    fmt::print(
        "A ratio is the peer's time over ours. '-' marks a peer that would do different work.\n");
  }
  for (const Library& peer : peers) {
    if (fs::exists(peer.loader()))
      fmt::print("AMD's {} runs on the C library of its own release of Debian.\n", peer.version);
  }
  fmt::print("{:<58} {:>11} {:>7}", "", "ours", "calls");
  for (const Library& peer : peers)
    fmt::print(" | {:>11} {:>9} {:>7}", "AMD's " + peer.version, "ratio", "calls");
  fmt::print("\n");
  fflush(stdout);
}

void compare(const Workload& workload, const Library& our_library,
             const std::vector<Library>& peers) {
  const bool alone = workload.peers == Peers::kNone;
  std::vector<Row> ours;
  std::vector<std::vector<Row>> theirs(peers.size());
  // Round 0 counts system calls, which are of interest only in a comparison.
  for (int round = alone ? 1 : 0; round <= workload.rounds; ++round) {
    run(workload, our_library, round == 0, ours);
    for (size_t peer = 0; peer < peers.size() && !alone; ++peer) {
      if (workload.peers == Peers::kAll || peers[peer].has_svm())
        run(workload, peers[peer], round == 0, theirs[peer]);
    }
  }
  for (size_t i = 0; i < ours.size(); ++i) {
    fmt::print("{:<58} {:>11.3f}", ours[i].name, ours[i].nanoseconds / 1000);
    if (!alone) {
      fmt::print(" {:>7.1f}", ours[i].system_calls);
      for (const std::vector<Row>& rows : theirs) {
        if (rows.empty()) {
          fmt::print(" | {0:>11} {0:>9} {0:>7}", "-");
        } else {
          fmt::print(" | {:>11.3f} {:>8.2f}x {:>7.1f}", rows.at(i).nanoseconds / 1000,
                     rows[i].nanoseconds / ours[i].nanoseconds, rows[i].system_calls);
        }
      }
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
  if (argc < 3)
    throw std::runtime_error("usage: bench-thunk OURS PEERS [WORKLOAD]...");
  const std::string_view first = argv[1];
  if (argc == 3 && (first == "--count" || first == "--time")) {
    named(argv[2]).run(Meter(first == "--count"));
    return 0;
  }
  checked(access(fmt::format("{}/libhsakmt.so.1", first).c_str(), R_OK), first);
  std::vector<Workload> chosen;
  for (int i = 3; i < argc; ++i)
    chosen.push_back(named(argv[i]));
  if (chosen.empty())
    chosen.assign(workloads().begin(), workloads().end());
  const bool needs_peers = std::ranges::any_of(
      chosen, [](const Workload& workload) { return workload.peers != Peers::kNone; });
  const std::vector<Library> peers = needs_peers ? find_peers(argv[2]) : std::vector<Library>();
  print_heading(peers);
  for (const Workload& workload : chosen)
    compare(workload, {.folder = first}, peers);
  return 0;
} catch (const std::exception& failure) {
  fprintf(stderr, "bench-thunk: %s\n", failure.what());
  return 1;
}
