// SPDX-License-Identifier: MIT
//
// What a queue costs, beside the same work without one. Each ratio is our time over the peer's.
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

// Another process, which answers each request at once. It waits for requests as the engine waits
// for a doorbell: it polls for a while after the last one, and only then sleeps. The client always
// sleeps until it has the answer, as it does on a signal's event.
class Echo {
 public:
  Echo() : pid_(checked(fork(), "fork")) {
    if (pid_ != 0)
      return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (;;) {
      wait_for_request();
      store(word(), kAnswered);
      syscall(SYS_futex, &word(), FUTEX_WAKE, 1);
    }
  }
  Echo(const Echo&) = delete;
  ~Echo() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  void round_trip() const {
    if (std::atomic_ref(word()).exchange(kAsked) == kAsleep)
      syscall(SYS_futex, &word(), FUTEX_WAKE, 1);
    sleep_while(kAsked);
  }

 private:
  enum State : uint32_t { kAnswered, kAsked, kAsleep };
  static constexpr std::chrono::microseconds kPollTime{300};  // As in the engine.

  uint32_t& word() const { return *reinterpret_cast<uint32_t*>(page_.data()); }
  void sleep_while(State state) const {
    while (load(word()) == state)
      syscall(SYS_futex, &word(), FUTEX_WAIT, state, nullptr);
  }
  void wait_for_request() const {
    const auto deadline = std::chrono::steady_clock::now() + kPollTime;
    while (load(word()) == kAnswered && std::chrono::steady_clock::now() < deadline) {
    }
    uint32_t expected = kAnswered;
    if (std::atomic_ref(word()).compare_exchange_strong(expected, kAsleep))
      sleep_while(kAsleep);
  }

  const Mapping page_{kPage, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS};
  const pid_t pid_;
};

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
    fmt::print("{:<28}{:9.1f} us    {:<18}{:9.1f} us    ratio {:.2f}\n", name, time.ours * 1e6,
               "polling echo", time.peer * 1e6, time.ours / time.peer);
  };
  report("empty dispatch", compare(dispatch, ping_pong, 21, 300));
  report("empty dispatch, from idle", compare(dispatch, ping_pong, 21, 5, milliseconds(5)));
}

void bench_copy(const Gpu& gpu) {
  constexpr size_t kSize = 64 * kMiB;
  const Buffer source = Buffer::host(kSize), target = Buffer::host(kSize);
  const Buffer vram = Buffer::vram(gpu, kSize);
  std::memset(source.data(), 1, kSize);
  SdmaQueue queue(gpu);

  const Work sdma = [&] {
    queue.copy(vram.data(), source.data(), kSize);
    require(queue.finish());
  };
  const Pair time = compare(
      sdma, [&] { copy_on_two_threads(target.data(), source.data(), kSize); }, 11, 1);
  fmt::print("{:<28}{:9.0f} MB/s  {:<18}{:9.0f} MB/s  ratio {:.2f}\n", "SDMA, 64 MiB to VRAM",
             kSize / time.ours / 1e6, "memcpy, 2 threads", kSize / time.peer / 1e6,
             time.ours / time.peer);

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
