// SPDX-License-Identifier: MIT
// Shows which GPUs a HIP program can use, for comparison with the doctor. It lists each device in
// HIP's order, and runs a kernel with printf on it. With HSA_XNACK=1, it also wants XNACK of a
// device whose instruction set has that mode.
#include "check.h"

// Later releases refuse printf on a GPU without atomics. HIP 5.2 goes ahead, and the engine's
// atomics work all the same. So this makes the check of those releases itself, by asking ROCr about
// the link.
#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR == 2
#include <hsa/hsa_ext_amd.h>

static void need_atomics(const hipDeviceProp_t& device) {
  std::vector<hsa_agent_t> agents;
  const auto collect = [](hsa_agent_t agent, void* list) {
    static_cast<std::vector<hsa_agent_t>*>(list)->push_back(agent);
    return HSA_STATUS_SUCCESS;
  };
  const auto take_first = [](hsa_amd_memory_pool_t pool, void* first) {
    *static_cast<hsa_amd_memory_pool_t*>(first) = pool;
    return HSA_STATUS_INFO_BREAK;
  };
  hsa_amd_memory_pool_t host_memory;
  hsa_iterate_agents(collect, &agents);
  hsa_amd_agent_iterate_memory_pools(agents.front(), take_first, &host_memory);
  hsa_amd_memory_pool_link_info_t link{};
  for (const hsa_agent_t agent : agents) {
    int location = 0;
    hsa_agent_get_info(agent, static_cast<hsa_agent_info_t>(HSA_AMD_AGENT_INFO_BDFID), &location);
    if (location == device.pciBusID << 8)
      hsa_amd_agent_memory_pool_get_info(agent, host_memory,
                                         HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, &link);
  }
  CHECK(link.atomic_support_32bit && link.atomic_support_64bit, "the link has no atomics");
}
#else
static void need_atomics(const hipDeviceProp_t&) {}
#endif

__global__ void greet(int* answer, int device) {
  printf("hello from %d\n", device);
  *answer = device + 1;
}

int main() {
  start("every_device");
  int count = 0;
  HIP(hipGetDeviceCount(&count));
  for (int device = 0; device < count; device++) {
    char address[32];
    HIP(hipDeviceGetPCIBusId(address, sizeof address, device));
    printf("device %s\n", address);
  }
  for (int device = 0; device < count; device++) {
    hipDeviceProp_t properties;
    HIP(hipGetDeviceProperties(&properties, device));
    CHECK(!xnack_requested() || !strstr(properties.gcnArchName, "xnack-"), "device %d is a %s",
          device, properties.gcnArchName);
    need_atomics(properties);
    HIP(hipSetDevice(device));
    int* answer = device_alloc<int>(1);
    LAUNCH(greet, 1, 1, 0, 0, answer, device);
    HIP(hipDeviceSynchronize());
    CHECK(to_host(answer, 1)[0] == device + 1, "the kernel did not run on device %d", device);
  }
  return pass("a kernel ran on each");
}
