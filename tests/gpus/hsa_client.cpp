// SPDX-License-Identifier: MIT
// A ROCr program for the tests in this folder. It prints a line for each GPU, with its target, its
// compute units and how many of them a cooperative launch gets. Then it obeys its arguments:
//   vram   allocate 16 MiB on each GPU, fill them with a kernel, copy some back and compare
//   svm    prefetch 8 MiB of its own memory to the first GPU
//   queue  create a queue on each GPU, and raise its priority
//   wait   print "waiting", and wait for the end of its input
//   busy   like `wait`, but keep filling the first GPU's 16 MiB meanwhile
//   again  repeat the fill and the comparison, and check the prefetched memory
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr size_t kVramBytes = 16 << 20;
constexpr size_t kSharedBytes = 8 << 20;
constexpr size_t kWords = 4099;
constexpr uint32_t kSharedValue = 0x5ca1ab1e;

void require(bool condition, const char* what) {
  if (!condition)
    throw std::runtime_error(what);
}

#define CHECK(call) require((call) == HSA_STATUS_SUCCESS, #call " failed")

template <class T>
T info(hsa_agent_t agent, int attribute) {
  T value{};
  CHECK(hsa_agent_get_info(agent, static_cast<hsa_agent_info_t>(attribute), &value));
  return value;
}

std::vector<hsa_agent_t> agents(hsa_device_type_t type) {
  std::vector<hsa_agent_t> found;
  CHECK(hsa_iterate_agents(
      [](hsa_agent_t agent, void* all) {
        static_cast<std::vector<hsa_agent_t>*>(all)->push_back(agent);
        return HSA_STATUS_SUCCESS;
      },
      &found));
  std::erase_if(found, [type](hsa_agent_t agent) {
    return info<hsa_device_type_t>(agent, HSA_AGENT_INFO_DEVICE) != type;
  });
  return found;
}

uint32_t* allocate(hsa_agent_t agent, size_t bytes) {
  hsa_amd_memory_pool_t first{};
  hsa_amd_agent_iterate_memory_pools(
      agent,
      [](hsa_amd_memory_pool_t pool, void* out) {
        *static_cast<hsa_amd_memory_pool_t*>(out) = pool;
        return HSA_STATUS_INFO_BREAK;
      },
      &first);
  void* memory = nullptr;
  CHECK(hsa_amd_memory_pool_allocate(first, bytes, 0, &memory));
  return static_cast<uint32_t*>(memory);
}

template <class Start>
void run_and_wait(Start start) {
  hsa_signal_t done{};
  CHECK(hsa_signal_create(1, 0, nullptr, &done));
  CHECK(start(done));
  while (hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                   HSA_WAIT_STATE_BLOCKED) > 0) {
  }
  CHECK(hsa_signal_destroy(done));
}

class Gpu {
 public:
  Gpu(hsa_agent_t agent, hsa_agent_t cpu)
      : agent_(agent),
        cpu_(cpu),
        vram_(allocate(agent, kVramBytes)),
        host_(allocate(cpu, (kWords + 1) * sizeof(uint32_t))) {
    CHECK(hsa_amd_agents_allow_access(1, &agent, nullptr, host_));
  }

  void fill_and_compare() {
    ++value_;
    CHECK(hsa_amd_memory_fill(vram_, value_, kWords + 1));
    run_and_wait([this](hsa_signal_t done) {
      return hsa_amd_memory_async_copy(host_, cpu_, vram_, agent_, kWords * sizeof(uint32_t), 0,
                                       nullptr, done);
    });
    require(std::count(host_, host_ + kWords, value_) == kWords, "the copy has wrong values");
    require(host_[kWords] == 0, "the copy is too long");
  }

  void fill_all() { CHECK(hsa_amd_memory_fill(vram_, value_, kVramBytes / sizeof(uint32_t))); }

 private:
  hsa_agent_t agent_;
  hsa_agent_t cpu_;
  uint32_t* vram_;
  uint32_t* host_;
  uint32_t value_ = 0x01020304;
};

uint32_t* prefetch_own_memory(hsa_agent_t gpu) {
  void* memory =
      mmap(nullptr, kSharedBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED, "mmap failed");
  std::fill_n(static_cast<uint32_t*>(memory), kSharedBytes / sizeof(uint32_t), kSharedValue);
  run_and_wait([&](hsa_signal_t done) {
    return hsa_amd_svm_prefetch_async(memory, kSharedBytes, gpu, 0, nullptr, done);
  });
  return static_cast<uint32_t*>(memory);
}

void raise_priority_of_a_queue(hsa_agent_t gpu) {
  hsa_queue_t* queue = nullptr;
  CHECK(hsa_queue_create(gpu, 4096, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
  CHECK(hsa_amd_queue_set_priority(queue, HSA_AMD_QUEUE_PRIORITY_HIGH));
  CHECK(hsa_queue_destroy(queue));
}

}  // namespace

int main(int argc, char** argv) try {
  struct Name {
    char text[64];
  };

  CHECK(hsa_init());
  const std::vector<hsa_agent_t> found = agents(HSA_DEVICE_TYPE_GPU);
  for (const hsa_agent_t gpu : found) {
    std::printf("%s %u %u\n", info<Name>(gpu, HSA_AGENT_INFO_NAME).text,
                info<uint32_t>(gpu, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT),
                info<uint32_t>(gpu, HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT));
  }

  std::vector<Gpu> gpus;
  const uint32_t* shared = nullptr;
  for (const std::string& step : std::vector<std::string>(argv + 1, argv + argc)) {
    if (step == "vram") {
      for (const hsa_agent_t gpu : found)
        gpus.emplace_back(gpu, agents(HSA_DEVICE_TYPE_CPU).at(0)).fill_and_compare();
    } else if (step == "svm") {
      shared = prefetch_own_memory(found.at(0));
    } else if (step == "queue") {
      std::for_each(found.begin(), found.end(), raise_priority_of_a_queue);
    } else if (step == "wait") {
      std::puts("waiting");
      std::fflush(stdout);
      while (std::getchar() != EOF) {
      }
    } else if (step == "busy") {
      std::puts("waiting");
      std::fflush(stdout);
      for (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 0) == 0;)
        gpus.at(0).fill_all();
    } else {
      require(step == "again", "unknown argument");
      for (Gpu& gpu : gpus)
        gpu.fill_and_compare();
      const size_t words = shared ? kSharedBytes / sizeof(uint32_t) : 0;
      require(std::all_of(shared, shared + words, [](uint32_t v) { return v == kSharedValue; }),
              "the prefetched memory has changed");
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "hsa_client: %s\n", error.what());
  return 1;
}
