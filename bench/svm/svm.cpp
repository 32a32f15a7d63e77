// SPDX-License-Identifier: MIT
//
// What shared virtual memory costs, beside the CPU's own copies and page faults. VRAM would be no
// peer, because a virtual GPU's VRAM is host RAM too.
#include "tests/kfdtest/support/svm.h"

#include <fmt/core.h>

#include <random>

#include "bench/compare.h"
#include "tests/kfdtest/support/aql_queue.h"

namespace kfdkit::test {
namespace {

void report(std::string_view name, std::string_view peer, Pair time) {
  fmt::print("{:<40}{:9.1f} ms    {:<8}{:9.1f} ms    ratio {:.2f}\n", name, time.ours * 1e3, peer,
             time.peer * 1e3, time.ours / time.peer);
}

template <class Queue>
void bench_warm_copy(const Gpu& gpu, std::string_view name, size_t size) {
  const OwnPages shared(2 * size);
  Queue queue(gpu);
  queue.fill(shared.address(), 1, size);
  const Work by_gpu = [&] {
    queue.copy(shared.address() + size, shared.address(), size);
    require(queue.finish());
  };
  // The peer has pages of its own, so that the check below sees only the GPU's copy.
  const OwnPages other(2 * size);
  std::ranges::fill(other.dwords(), 1);
  const Work by_cpu = [&] { copy_on_two_threads(other.data + size, other.data, size); };
  report(name, "memcpy", compare(by_gpu, by_cpu, 21, 1));
  require(shared.dwords().back() == 1);
}

// Each side stores one dword to each page of a fresh mapping, so nearly all its time is faults.
void bench_first_touch(const Gpu& gpu, std::string_view name, int advice) {
  AqlQueue queue(gpu);
  const auto time = [advice](const std::function<void(const Pages&)>& touch) {
    const OwnPages pages(256 * kMiB);
    pages.advise(advice);
    const double taken = seconds([&] { touch(pages); });
    require(pages.part(pages.count() - 1, 1).dwords()[0] == 1);
    return taken;
  };

  std::vector<double> gpu_times, cpu_times;
  for (int turn = 0; turn < 7; ++turn) {
    gpu_times.push_back(time([&](const Pages& pages) {
      queue.dispatch("touch", pages.count(), {pages.data});
      require(queue.finish());
    }));
    cpu_times.push_back(time([](const Pages& pages) {
      for (size_t page = 0; page < pages.count(); ++page)
        store(pages.part(page, 1).dwords()[0], 1);
    }));
  }
  report(name, "CPU", {median(gpu_times), median(cpu_times)});
}

// Every second page gets attributes of its own, and so is a range. Each call picks a range at
// random, and the value that is set keeps changing, so that the driver has work to do.
void bench_attributes() {
  constexpr int kCalls = 2000;
  Pair fewest = {};
  for (const size_t ranges : {1'000, 10'000, 100'000}) {
    const OwnPages pages(2 * ranges * kPage);
    for (size_t range = 0; range < ranges; ++range)
      pages.part(2 * range, 1).set({{HSA_SVM_ATTR_GRANULARITY, 0}});

    std::minstd_rand random;
    const auto any = [&] { return pages.part(2 * (random() % ranges), 1); };
    const Pair time = compare(
        [&] {
          for (uint32_t call = 0; call < kCalls; ++call)
            any().set({{HSA_SVM_ATTR_GRANULARITY, call % 9}});
        },
        [&] {
          for (int call = 0; call < kCalls; ++call)
            require(any().get(HSA_SVM_ATTR_GRANULARITY).value < 9);
        },
        11, 1);
    fewest = fewest.ours == 0 ? time : fewest;
    fmt::print(
        "{:>7} ranges: set {:5.1f} us, get {:5.1f} us; ratios to 1,000 ranges {:.2f}, {:.2f}\n",
        ranges, time.ours / kCalls * 1e6, time.peer / kCalls * 1e6, time.ours / fewest.ours,
        time.peer / fewest.peer);
  }
}

}  // namespace
}  // namespace kfdkit::test

int main() try {
  using namespace kfdkit::test;

  if (open_gpus().empty())
    throw std::runtime_error("there is no GPU; `kfdctl run` provides one");
  const Gpu& gpu = open_gpus().front();
  KFD_CHECK(hsaKmtSetXNACKMode(1));
  bench_warm_copy<AqlQueue>(gpu, "warm copy of 8 MiB by a kernel", 8 * kMiB);
  bench_warm_copy<SdmaQueue>(gpu, "warm copy of 32 MiB by SDMA", 32 * kMiB);
  bench_first_touch(gpu, "first touch of 256 MiB, huge pages", MADV_HUGEPAGE);
  bench_first_touch(gpu, "first touch of 256 MiB, small pages", MADV_NOHUGEPAGE);
  bench_attributes();
} catch (const std::exception& error) {
  fmt::print(stderr, "bench-svm: {}\n", error.what());
  return EXIT_FAILURE;
}
