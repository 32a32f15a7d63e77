// SPDX-License-Identifier: MIT
//
// What a queue costs, beside the cheapest way to do the same without one.
#include <fmt/core.h>
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "bench/compare.h"
#include "common/mapping.h"
#include "tests/kfdtest/support/aql_queue.h"

namespace kfdkit::test {
namespace {

// Another process, which answers each futex wake-up with one of its own.
class Echo {
 public:
  Echo() : pid_(checked(fork(), "fork")) {
    if (pid_ != 0)
      return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) {
      wait_while(kAnswered);
      pass(kAnswered);
    }
  }
  Echo(const Echo&) = delete;
  ~Echo() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  void round_trip() const {
    pass(kAsked);
    wait_while(kAsked);
  }

 private:
  enum State : uint32_t { kAnswered, kAsked };

  uint32_t& word() const { return *reinterpret_cast<uint32_t*>(page_.data()); }
  void pass(State state) const {
    store(word(), state);
    syscall(SYS_futex, &word(), FUTEX_WAKE, 1);
  }
  void wait_while(State state) const {
    while (load(word()) == state)
      syscall(SYS_futex, &word(), FUTEX_WAIT, state, nullptr);
  }

  const Mapping page_{kPage, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS};
  const pid_t pid_;
};

// The client sleeps on the signal's event, as it does on the futex.
void bench_dispatch(const Gpu& gpu, const Echo& echo) {
  AqlQueue queue(gpu);
  const Signal done;
  auto packet = queue.make_dispatch("empty", 1);
  packet.completion_signal = done.handle();
  const Work dispatch = [&] {
    done.value() = 1;
    queue.submit(packet);
    require(done.wait());
  };
  const Work ping_pong = [&] { echo.round_trip(); };

  const auto report = [](const char* name, Pair time) {
    fmt::print("{:<28}{:9.1f} us    futex ping-pong{:9.1f} us    ratio {:.2f}\n", name,
               time.ours * 1e6, time.peer * 1e6, time.ours / time.peer);
  };
  report("empty dispatch", compare(dispatch, ping_pong, 21, 300));
  report("empty dispatch, from idle", compare(dispatch, ping_pong, 21, 5, milliseconds(5)));
}

void bench_copy(const Gpu& gpu) {
  constexpr size_t kSize = 64 * kMiB;
  constexpr size_t kStep = 2 * kMiB;  // What SdmaQueue puts in one packet.
  const Buffer source = Buffer::host(kSize), target = Buffer::host(kSize);
  const Buffer vram = Buffer::vram(gpu, kSize);
  std::memset(source.data(), 1, kSize);
  SdmaQueue queue(gpu);

  const Work sdma = [&] {
    queue.copy(vram.data(), source.data(), kSize);
    require(queue.finish());
  };
  const auto report = [&](const char* name, size_t step) {
    const Work host = [&] {
      for (size_t done = 0; done < kSize; done += step)
        std::memcpy(&target.as<char>()[done], &source.as<char>()[done], step);
    };
    const Pair time = compare(sdma, host, 11, 1);
    fmt::print("{:<28}{:9.0f} MB/s  {:<15}{:9.0f} MB/s  ratio {:.2f}\n", "SDMA, 64 MiB to VRAM",
               kSize / time.ours / 1e6, name, kSize / time.peer / 1e6, time.peer / time.ours);
  };
  report("memcpy", kSize);
  report("memcpy by 2 MiB", kStep);

  std::memset(target.data(), 0, kSize);
  queue.copy(target.data(), vram.data(), kSize);
  require(queue.finish() && std::memcmp(target.data(), source.data(), kSize) == 0);
}

}  // namespace
}  // namespace kfdkit::test

int main() try {
  using namespace kfdkit::test;

  const Echo echo;
  if (open_gpus().empty())
    throw std::runtime_error("there is no GPU; `kfdctl run` provides one");
  bench_dispatch(open_gpus().front(), echo);
  bench_copy(open_gpus().front());
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-queues: {}\n", error.what());
  return EXIT_FAILURE;
}
