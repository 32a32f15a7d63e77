// SPDX-License-Identifier: MIT
// Loads ROCr with dlopen(), and makes a queue on each GPU. Succeeds once all of ROCr's threads
// sleep, as they do if it has interrupts. It then starts ROCr again, and does the same.
#include <dlfcn.h>
#include <hsa/hsa.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

void* rocr = nullptr;
std::vector<hsa_queue_t*> queues;

#define HSA(name, ...) \
  check(reinterpret_cast<decltype(&name)>(dlsym(rocr, #name))(__VA_ARGS__) == 0, #name)

void check(bool succeeded, const char* what) {
  if (!succeeded) {
    printf("failed: %s\n", what);
    exit(1);
  }
}

hsa_status_t make_queue(hsa_agent_t agent, void*) {
  hsa_device_type_t type;
  HSA(hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type);
  if (type == HSA_DEVICE_TYPE_GPU)
    HSA(hsa_queue_create, agent, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0,
        &queues.emplace_back());
  return HSA_STATUS_SUCCESS;
}

bool other_threads_sleep() {
  int sleeping = 0;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string stat;
    std::getline(std::ifstream(task.path() / "stat"), stat);
    if (stat.find(") S ") != std::string::npos)
      ++sleeping;
    else if (task.path().filename() != std::to_string(getpid()))
      return false;
  }
  return sleeping > 0;
}

}  // namespace

int main() {
  rocr = dlopen("libhsa-runtime64.so.1", RTLD_NOW);
  check(rocr, "loading ROCr");
  for (int start = 0; start < 2; ++start) {
    HSA(hsa_init);
    HSA(hsa_iterate_agents, make_queue, nullptr);
    for (int tenths = 0; !other_threads_sleep(); ++tenths) {
      check(tenths < 50, "a thread spins");
      usleep(100'000);
    }
    for (; !queues.empty(); queues.pop_back())
      HSA(hsa_queue_destroy, queues.back());
    HSA(hsa_shut_down);
  }
}
