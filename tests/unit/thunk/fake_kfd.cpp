// SPDX-License-Identifier: MIT
#include "tests/unit/thunk/fake_kfd.h"

#include <amdgpu.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <pwd.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cstdarg>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <span>
#include <utility>

#include "common/system_error.h"

namespace {

using std::to_string;

constexpr char kTopology[] = "/sys/devices/virtual/kfd/kfd/topology/";

FakeKfd* fake = nullptr;
int instances = 0;
std::mutex mutex;

std::string line(const char* key, uint64_t value) { return key + (" " + to_string(value)) + "\n"; }

int with_errno(int result) {
  if (result >= 0)
    return result;
  errno = -result;
  return -1;
}

}  // namespace

FakeKfd::FakeKfd() : root_(std::filesystem::temp_directory_path() / "fake-kfd-XXXXXX") {
  if (!mkdtemp(root_.data()))
    kfdkit::throw_errno("mkdtemp");
  memory_ = kfdkit::checked(memfd_create("fake-kfd", MFD_CLOEXEC), "memfd_create");
  kfdkit::checked(ftruncate(memory_, off_t{1} << 44), "ftruncate");
  if (instances++ == 0)
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  fake = this;
}

FakeKfd::~FakeKfd() {
  hsaKmtReleaseSystemProperties();
  fake = nullptr;
  close(memory_);
  std::filesystem::remove_all(root_);
}

void FakeKfd::write(const std::string& path, const std::string& text) const {
  std::filesystem::create_directories(std::filesystem::path(path_of(path)).parent_path());
  std::ofstream(path_of(path)) << text;
}

void FakeKfd::remove(const std::string& path) const { std::filesystem::remove_all(path_of(path)); }

uint32_t FakeKfd::add_cpus(int numa_node, const std::vector<uint32_t>& cpus, bool with_caches) {
  std::string all;
  for (const uint32_t cpu : cpus)
    all += (all.empty() ? "" : ",") + to_string(cpu);
  for (const uint32_t cpu : cpus) {
    const std::string folder = "/sys/devices/system/cpu/cpu" + to_string(cpu);
    cpuinfo_ += "processor\t: " + to_string(cpu) + "\nmodel name\t: Model " + to_string(numa_node) +
                "\napicid\t\t: " + to_string(2 * cpu) + "\n\n";
    write(folder + "/online", "1\n");
    write("/sys/devices/system/node/node" + to_string(numa_node) + "/cpu" + to_string(cpu), "");
    for (int index = 0; with_caches && index < 2; ++index) {
      const std::string cache = folder + "/cache/index" + to_string(index) + "/";
      write(cache + "shared_cpu_list",
            index ? all : to_string(cpu & ~1) + "-" + to_string(cpu | 1));
      write(cache + "size", index ? "2048K\n" : "32K\n");
      write(cache + "level", to_string(index + 1));
      write(cache + "type", index ? "Unified\n" : "Data\n");
    }
  }
  nodes_.push_back({.properties = line("cpu_cores_count", cpus.size()) +
                                  line("cpu_core_id_base", 2 * cpus.front())});
  return nodes_.size() - 1;
}

uint32_t FakeKfd::add_gpu(const FakeGpu& gpu) {
  const uint32_t node = nodes_.size();
  const uint32_t simds = gpu.gfx >= 100000 ? 2 : 4;
  nodes_.push_back({gpu_id(node), gpu.gfx,
                    gpu.more + line("simd_count", gpu.cus * simds) + line("simd_per_cu", simds) +
                        line("array_count", gpu.engines) + line("simd_arrays_per_engine", 1) +
                        line("lds_size_in_kb", 64) + line("gfx_target_version", gpu.gfx) +
                        line("device_id", gpu.device_id) + line("drm_render_minor", 127 + node) +
                        line("capability", gpu.capability) + line("num_xcc", gpu.dies)});
  if (gpu.host != node) {
    link(node, gpu.host, HSA_IOLINKTYPE_PCIEXPRESS, 20);
    link(gpu.host, node, HSA_IOLINKTYPE_PCIEXPRESS, 20);
  }
  return node;
}

void FakeKfd::link(uint32_t from, uint32_t to, HSA_IOLINKTYPE type, uint32_t weight,
                   const std::string& more) {
  nodes_.at(from).links.push_back(line("type", type) + line("node_from", from) +
                                  line("node_to", to) + line("weight", weight) + more);
}

void FakeKfd::publish() {
  const std::string top = kTopology;
  write("/proc/cpuinfo", cpuinfo_);
  write(top + "generation_id", to_string(++generation_));
  write(top + "system_properties", line("platform_oem", 1) + line("platform_id", 2));
  for (size_t number = 0; number < nodes_.size(); ++number) {
    const Node& node = nodes_[number];
    const std::string folder = top + "nodes/" + to_string(number) + "/";
    write(folder + "gpu_id", to_string(node.gpu_id) + "\n");
    write(folder + "properties",
          node.properties + line("mem_banks_count", 1) + line("io_links_count", node.links.size()));
    write(folder + "mem_banks/0/properties",
          line("heap_type", node.gpu_id ? 1 : 0) + line("size_in_bytes", 1024 * kMiB));
    for (size_t i = 0; i < node.links.size(); ++i)
      write(folder + "io_links/" + to_string(i) + "/properties", node.links[i]);
  }
}

std::vector<std::string> FakeKfd::sent_bytes(unsigned long request) const {
  const std::lock_guard lock(mutex);
  const auto found = sent_.find(_IOC_NR(request));
  return found == sent_.end() ? std::vector<std::string>() : found->second;
}

const FakeKfd::Buffer& FakeKfd::buffer_at(uint64_t address) const {
  for (const auto& [handle, buffer] : buffers) {
    if (buffer.args.va_addr == address)
      return buffer;
  }
  throw std::runtime_error("the driver has no buffer at that address");
}

int FakeKfd::open_error(const std::string& path) const {
  for (const auto& [end, error] : open_errors) {
    if (path.ends_with(end))
      return error;
  }
  return 0;
}

int FakeKfd::open_device(const std::string& path) {
  if (generation_ == 0)
    publish();
  if (const int error = open_error(path))
    return with_errno(-error);
  const int fd = fcntl(memory_, F_DUPFD_CLOEXEC, 0);
  if (path == "/dev/kfd")
    kfd_fd = fd;
  return fd;
}

int FakeKfd::ioctl(unsigned long request, void* args) {
  {
    const std::lock_guard lock(mutex);
    sent_[_IOC_NR(request)].emplace_back(static_cast<char*>(args), _IOC_SIZE(request));
    if (fail_countdown) {
      if (--fail_countdown == 0)
        return -ENOMEM;
    }
  }
  const auto handler = handlers_.find(_IOC_NR(request));
  const int result = handler == handlers_.end() ? kGoOn : handler->second(args);
  const std::lock_guard lock(mutex);
  return result == kGoOn ? model(request, args) : result;
}

int FakeKfd::list_apertures(kfd_ioctl_get_process_apertures_new_args& args) const {
  auto* out =
      reinterpret_cast<kfd_process_device_apertures*>(args.kfd_process_device_apertures_ptr);
  uint32_t count = 0;
  for (const Node& node : nodes_) {
    if (!node.gpu_id || count++ >= args.num_of_nodes)
      continue;
    const uint64_t limit = (1ULL << (node.gfx < 90000 ? 36 : 47)) - 1;
    *out++ = {1ULL << 48, (1ULL << 48) + UINT32_MAX,
              2ULL << 48, (2ULL << 48) + UINT32_MAX,
              16 * kPage, limit,
              node.gpu_id};
  }
  args.num_of_nodes = count;
  return 0;
}

int FakeKfd::change_mappings(kfd_ioctl_map_memory_to_gpu_args& args, bool map) {
  std::set<uint32_t>& mapped = buffers.at(args.handle).mapped;
  const std::span ids(reinterpret_cast<const uint32_t*>(args.device_ids_array_ptr), args.n_devices);
  for (; args.n_success < ids.size(); ++args.n_success) {
    if (map)
      mapped.insert(ids[args.n_success]);
    else if (!mapped.erase(ids[args.n_success]))
      return -EINVAL;
  }
  return 0;
}

int FakeKfd::model(unsigned long request, void* data) {
  // As in Linux, the size of the argument does not select the ioctl.
  switch (request == KFDX_IOC_CREATE_QUEUE ? AMDKFD_IOC_CREATE_QUEUE : request) {
    case AMDKFD_IOC_GET_VERSION:
      *static_cast<kfd_ioctl_get_version_args*>(data) = {1, minor_version};
      return 0;
    case AMDKFD_IOC_GET_PROCESS_APERTURES_NEW:
      return list_apertures(*static_cast<kfd_ioctl_get_process_apertures_new_args*>(data));
    case AMDKFD_IOC_ALLOC_MEMORY_OF_GPU: {
      auto& args = *static_cast<kfd_ioctl_alloc_memory_of_gpu_args*>(data);
      args.handle = uint64_t{args.gpu_id} << 32 | next_id_++;
      buffers[args.handle] = {args};
      args.mmap_offset = std::exchange(next_offset_, next_offset_ + args.size);
      return 0;
    }
    case AMDKFD_IOC_FREE_MEMORY_OF_GPU: {
      const uint64_t handle = *static_cast<uint64_t*>(data);
      return buffers.at(handle).mapped.empty() && buffers.erase(handle) ? 0 : -EBUSY;
    }
    case AMDKFD_IOC_MAP_MEMORY_TO_GPU:
    case AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU:
      return change_mappings(*static_cast<kfd_ioctl_map_memory_to_gpu_args*>(data),
                             request == AMDKFD_IOC_MAP_MEMORY_TO_GPU);
    case KFDX_IOC_EXPORT_DMABUF: {
      const int fd = dup(memory_);
      static_cast<kfdx_export_dmabuf_args*>(data)->dmabuf_fd = fd;
      return fd < 0 ? -errno : 0;
    }
    case AMDKFD_IOC_CREATE_QUEUE: {
      auto& args = *static_cast<kfd_ioctl_create_queue_args*>(data);
      while (!queues.insert(args.queue_id).second)
        ++args.queue_id;
      const bool numbered = nodes_.at(args.gpu_id - gpu_id(0)).gfx < 90000;
      args.doorbell_offset = 16 * kPage + (numbered ? 0 : 0x1000 + 8 * args.queue_id);
      return 0;
    }
    case AMDKFD_IOC_DESTROY_QUEUE:
      return queues.erase(*static_cast<uint32_t*>(data)) ? 0 : -EINVAL;
    case AMDKFD_IOC_CREATE_EVENT: {
      auto& args = *static_cast<kfd_ioctl_create_event_args*>(data);
      args.event_id = args.event_trigger_data = next_id_++;
      args.event_slot_index = args.event_id % KFD_SIGNAL_EVENT_LIMIT;
      args.event_page_offset = args.event_type == KFD_IOC_EVENT_SIGNAL ? 32 * kPage : 0;
      return 0;
    }
    default:
      return 0;
  }
}

extern "C" {

int __real_open(const char* path, int flags, ...);
int __real_openat(int folder, const char* path, int flags, ...);
int __real_stat(const char* path, struct stat* status);
pid_t __real_getpid();
long __real_syscall(long number, ...);

int __wrap_open(const char* path, int flags, mode_t mode) {
  const std::string_view name = path;
  if (fake && (name == "/dev/kfd" || name.starts_with("/dev/dri/")))
    return fake->open_device(path);
  return __real_open(path, flags, mode);
}

int __wrap_openat(int folder, const char* path, int flags, mode_t mode) {
  if (const int error = fake ? fake->open_error(path) : 0)
    return with_errno(-error);
  return __real_openat(folder, fake && *path == '/' ? fake->path_of(path).c_str() : path, flags,
                       mode);
}

int __wrap_stat(const char* path, struct stat* status) {
  const bool device = fake && std::string_view(path).starts_with("/dev/");
  return __real_stat(device ? fake->path_of(path).c_str() : path, status);
}

int __wrap_getgrgid_r(gid_t gid, group* storage, char*, size_t, group** result) {
  static char name[] = "render";
  static char* members[2];
  members[0] = fake->user_in_group ? getpwuid(geteuid())->pw_name : nullptr;
  *storage = {.gr_name = name, .gr_gid = gid, .gr_mem = members};
  *result = storage;
  return 0;
}

// Each FakeKfd changes the pid, so that the library believes it was forked and starts afresh.
pid_t __wrap_getpid() { return __real_getpid() + (instances << 22); }

// A perf event is an eventfd whose count is 1000 times the counter's number.
long __wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  if (number != SYS_perf_event_open)
    return __real_syscall(number, a, b, c, d, e, f);
  const auto& attributes = *reinterpret_cast<const perf_event_attr*>(a);
  fake->perf_configs.push_back(uint64_t{attributes.type} << 32 | attributes.config);
  return eventfd(1000 * attributes.config, EFD_CLOEXEC);
}

int __wrap_ioctl(int fd, unsigned long request, void* args) {
  fake->last_ioctl_fd.store(fd, std::memory_order_relaxed);
  return _IOC_TYPE(request) == AMDKFD_IOCTL_BASE ? with_errno(fake->ioctl(request, args)) : 0;
}

long __wrap_mbind(void*, unsigned long, int mode, const unsigned long* mask, unsigned long bits,
                  unsigned) {
  const std::lock_guard lock(mutex);
  // Linux reads one bit less than it is told to.
  for (unsigned node = 0; node + 1 < bits; ++node) {
    if (mask[node / 64] >> node % 64 & 1)
      fake->bindings.push_back({mode & 0xff, static_cast<int>(node)});
  }
  return with_errno(-fake->mbind_error);
}

int __wrap_amdgpu_device_initialize(int, uint32_t*, uint32_t*, amdgpu_device_handle*) {
  return -EINVAL;
}
}
