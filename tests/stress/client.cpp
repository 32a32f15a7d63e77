// SPDX-License-Identifier: MIT
#include "tests/stress/client.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/kfdtest/support/svm.h"

namespace kfdkit::test {
namespace {

class MixedClient {
 public:
  explicit MixedClient(uint32_t seed) : random_(seed) {
    for (const Gpu& gpu : gpus_) {
      compute_.emplace_back(gpu);
      sdma_.emplace_back(gpu);
    }
  }

  void do_a_job() {
    constexpr std::array kJobs = {
        &MixedClient::through_vram,      &MixedClient::through_shared_pages,
        &MixedClient::through_an_import, &MixedClient::from_own_memory,
        &MixedClient::add_atomically,    &MixedClient::use_a_new_queue};
    size_ = kPage << random_() % 9;
    pattern_ = random_();
    (this->*kJobs[random_() % kJobs.size()])();
  }

 private:
  size_t any_gpu() { return random_() % gpus_.size(); }
  bool coin() { return random_() % 2 == 0; }

  // Copies with SDMA or with a kernel, on a random GPU.
  void copy(Address target, Address source) {
    const size_t gpu = any_gpu();
    if (coin()) {
      sdma_[gpu].copy(target, source, size_);
      ASSERT_TRUE(sdma_[gpu].finish(kPatienceUnderLoad));
    } else {
      compute_[gpu].copy(target, source, size_);
      ASSERT_TRUE(compute_[gpu].finish(kPatienceUnderLoad));
    }
  }

  void expect_pattern_at(Address source) {
    const Buffer seen = coin() ? Buffer::host(size_) : Buffer::pinned(size_);
    copy(seen.data(), source);
    EXPECT_TRUE(has_pattern(seen.as(), pattern_));
  }

  void put_pattern_at(Address target) {
    const Buffer source = Buffer::host(size_);
    write_pattern(source.as(), pattern_);
    copy(target, source.data());
  }

  Buffer vram_for_all() {
    Buffer vram = Buffer::vram(gpus_[any_gpu()], size_);
    std::vector<uint32_t> nodes(gpus_.size());
    std::ranges::transform(gpus_, nodes.begin(), &Gpu::node);
    vram.map(nodes);
    return vram;
  }

  void through_vram() {
    const Buffer vram = vram_for_all();
    put_pattern_at(vram.data());
    expect_pattern_at(vram.data());
  }

  void through_shared_pages() {
    const OwnPages pages(size_);
    for (const Gpu& gpu : gpus_)
      pages.allow(gpu);
    put_pattern_at(pages.data);
    if (coin())
      pages.prefetch(gpus_[any_gpu()].node);
    else
      pages.advise(MADV_PAGEOUT);
    expect_pattern_at(pages.data);
    EXPECT_TRUE(has_pattern(pages.dwords(), pattern_));
  }

  void through_an_import() {
    std::optional<Buffer> vram = vram_for_all();
    put_pattern_at(vram->data());
    HsaSharedMemoryHandle handle = {};
    KFD_CHECK(hsaKmtShareMemory(vram->data(), size_, &handle));
    void* imported = nullptr;
    HSAuint64 size = 0;
    KFD_CHECK(hsaKmtRegisterSharedHandle(&handle, &imported, &size));
    KFD_CHECK(hsaKmtMapMemoryToGPU(imported, size, nullptr));
    vram.reset();
    expect_pattern_at(imported);
    KFD_CHECK(hsaKmtUnmapMemoryToGPU(imported));
    KFD_CHECK(hsaKmtDeregisterMemory(imported));
  }

  void from_own_memory() {
    const OwnPages pages(size_);
    const Registration registration(pages.data, pages.size);
    write_pattern(pages.dwords(), pattern_);
    pages.advise(MADV_PAGEOUT);
    expect_pattern_at(registration.gpu_address());
  }

  void add_atomically() {
    constexpr uint32_t kItems = 256, kTimes = 20, kOwn = 1000;
    const Buffer counter = Buffer::host(kPage);
    for (AqlQueue& queue : compute_)
      queue.dispatch("atomic_add", kItems, {counter.data(), kTimes});
    for (uint32_t done = 0; done < kOwn; ++done)
      ++std::atomic_ref(counter[0]);
    for (const AqlQueue& queue : compute_)
      ASSERT_TRUE(queue.finish(kPatienceUnderLoad));
    EXPECT_EQ(counter[0], gpus_.size() * kItems * kTimes + kOwn);
  }

  void use_a_new_queue() {
    const Buffer buffer = Buffer::host(size_);
    AqlQueue queue(gpus_[any_gpu()]);
    queue.fill(buffer.data(), pattern_, size_);
    queue.suspend();
    queue.resume();
    ASSERT_TRUE(queue.finish(kPatienceUnderLoad));
    EXPECT_TRUE(all_equal(buffer.as(), pattern_));
  }

  static constexpr milliseconds kPatienceUnderLoad = 4 * kPatience;

  const std::vector<Gpu>& gpus_ = open_gpus();
  std::mt19937 random_;
  std::deque<AqlQueue> compute_;
  std::deque<SdmaQueue> sdma_;
  size_t size_ = 0;
  uint32_t pattern_ = 0;
};

}  // namespace

void be_mixed_client(uint32_t seed, const std::function<bool()>& go_on) {
  alarm(0);  // Cancels the time limit of Child, which a soak would exceed.
  KFD_CHECK(hsaKmtSetXNACKMode(seed % 2));
  MixedClient client(seed);
  do
    client.do_a_job();
  while (!testing::Test::HasFailure() && go_on());
}

Crowd::Crowd(size_t clients, const std::function<void()>& prepare)
    : shared_((1 + clients) * sizeof(uint64_t), PROT_READ | PROT_WRITE,
              MAP_SHARED | MAP_ANONYMOUS) {
  for (size_t seed = 1; seed <= clients; ++seed) {
    clients_.emplace_back([&](const Channel&) {
      if (prepare)
        prepare();
      EXPECT_NO_THROW(be_mixed_client(seed, [&] {
        ++std::atomic_ref(words()[seed]);
        return load(words()[kStop]) == 0;
      }));
      store(words()[kStop], 1);
    });
  }
}

std::span<uint64_t> Crowd::words() const {
  return {reinterpret_cast<uint64_t*>(shared_.data()), shared_.size() / sizeof(uint64_t)};
}

bool Crowd::advances() const {
  return std::ranges::all_of(words().subspan(1), [&](uint64_t& jobs) {
    const uint64_t before = load(jobs);
    const auto stopped = [&] { return load(words()[kStop]) != 0; };
    return eventually([&] { return load(jobs) != before || stopped(); }, 4 * kPatience) &&
           !stopped();
  });
}

uint64_t Crowd::finish() {
  store(words()[kStop], 1);
  for (Child& client : clients_)
    client.join();
  return std::accumulate(words().begin() + 1, words().end(), uint64_t{0});
}

}  // namespace kfdkit::test
