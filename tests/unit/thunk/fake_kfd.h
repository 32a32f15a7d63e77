// SPDX-License-Identifier: MIT
// A machine for the library to run on, without a kernel driver: a sysfs tree in a temporary folder,
// and a model of the ioctls. The linker sends the library's system calls here (see CMakeLists.txt).
#pragma once

#include <hsakmt/hsakmt.h>
#include <kfdkit/kfd_ext.h>

#include <atomic>
#include <cstring>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

constexpr uint64_t kPage = 4096;
constexpr uint64_t kMiB = 1 << 20;
constexpr uint32_t kSvmCapable = 1U << 27;
constexpr uint32_t kDebugFirmware = 1U << 29;

struct FakeGpu {
  uint32_t gfx = 90010;
  uint32_t device_id = 0;
  uint32_t cus = 8;
  uint32_t engines = 1;
  uint32_t dies = 1;
  uint32_t capability = 0;
  uint32_t host = 0;  // the CPU node that it is plugged into
  std::string more;   // extra lines for its properties file; they win over the usual ones
};

class FakeKfd {
 public:
  // Each instance looks like a new process to the library, whose next open creates a new context.
  FakeKfd();
  FakeKfd(const FakeKfd&) = delete;
  ~FakeKfd();

  static uint32_t gpu_id(uint32_t sysfs_node) { return 0x100 + sysfs_node; }

  // These return the node's number in sysfs. A CPU's APIC id is twice its number, pairs of CPUs
  // share an L1 cache, and those of a node share an L2.
  uint32_t add_cpus(int numa_node, const std::vector<uint32_t>& cpus, bool with_caches = true);
  uint32_t add_gpu(const FakeGpu& gpu = {});
  void link(uint32_t from, uint32_t to, HSA_IOLINKTYPE type, uint32_t weight,
            const std::string& more = "");
  // Writes the nodes into the sysfs tree. The first open of a device does so automatically.
  void publish();
  void write(const std::string& path, const std::string& text) const;
  void remove(const std::string& path) const;

  // What the library sent with each ioctl of that number.
  template <class Args>
  std::vector<Args> sent(unsigned long request) const {
    std::vector<Args> result;
    for (const std::string& bytes : sent_bytes(request))
      memcpy(&result.emplace_back(), bytes.data(), sizeof(Args));
    return result;
  }
  std::vector<std::string> sent_bytes(unsigned long request) const;

  // Runs `handler` before the model, for each ioctl of that number. The handler returns the ioctl's
  // result, a negative errno, or kGoOn to let the model answer.
  static constexpr int kGoOn = INT32_MAX;
  template <class Args>
  void on(unsigned long request, const std::function<int(Args&)>& handler) {
    handlers_[_IOC_NR(request)] = [=](void* args) { return handler(*static_cast<Args*>(args)); };
  }
  // Makes the ioctl fail with `error` from now on, or work again if `error` is 0.
  void refuse(unsigned long request, int error) {
    handlers_[_IOC_NR(request)] = [=](void*) { return error ? -error : kGoOn; };
  }

  struct Buffer {
    kfd_ioctl_alloc_memory_of_gpu_args args{};
    std::set<uint32_t> mapped;
  };
  const Buffer& buffer_at(uint64_t address) const;

  struct Binding {
    int mode;
    int node;
  };

  uint32_t minor_version = 17;
  std::map<std::string, int> open_errors;  // by the end of a path
  int fail_countdown = 0;                  // if N > 0, the Nth ioctl from now fails with ENOMEM
  int mbind_error = 0;
  bool user_in_group = false;  // the user is in the group of the device files, "render"
  std::map<uint64_t, Buffer> buffers;
  std::set<uint32_t> queues;
  std::vector<Binding> bindings;
  std::vector<uint64_t> perf_configs;
  int kfd_fd = -1;  // from the latest open of /dev/kfd
  std::atomic<int> last_ioctl_fd = -1;

  // For the __wrap_ functions in fake_kfd.cpp.
  std::string path_of(const std::string& path) const { return root_ + path; }
  int open_error(const std::string& path) const;
  int open_device(const std::string& path);
  int ioctl(unsigned long request, void* args);

 private:
  struct Node {
    uint32_t gpu_id = 0;
    uint32_t gfx = 0;
    std::string properties;
    std::vector<std::string> links;
  };

  int model(unsigned long request, void* args);
  int list_apertures(kfd_ioctl_get_process_apertures_new_args& args) const;
  int change_mappings(kfd_ioctl_map_memory_to_gpu_args& args, bool map);

  std::string root_;
  std::string cpuinfo_;
  std::vector<Node> nodes_;
  int generation_ = 0;
  int memory_ = -1;  // a memfd that stands in for every device file
  uint64_t next_offset_ = kMiB;
  uint32_t next_id_ = 1;
  std::map<unsigned, std::function<int(void*)>> handlers_;
  std::map<unsigned, std::vector<std::string>> sent_;
};
