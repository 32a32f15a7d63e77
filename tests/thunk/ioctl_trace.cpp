// SPDX-License-Identifier: MIT
// With LD_PRELOAD, this appends a line to the file $IOCTL_TRACE for each KFD ioctl: its name, the
// arguments that were sent, and the errno. So that two runs can be compared, an address is printed
// only as present or absent, and a handle as the kind and size of its buffer.
#include <fcntl.h>
#include <fmt/format.h>
#include <kfdkit/kfd_ext.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <cerrno>
#include <cstdarg>
#include <cstring>
#include <map>
#include <mutex>
#include <span>

namespace {

// Programs make ioctls from their exit handlers too.
auto& mutex = *new std::mutex;
auto& buffers = *new std::map<uint64_t, std::string>;

template <class T>
const T& as(const void* args) {
  return *static_cast<const T*>(args);
}

const char* presence(uint64_t address) { return address ? "set" : "0"; }

std::string buffer_named(uint64_t handle) {
  const std::lock_guard lock(mutex);
  const auto found = buffers.find(handle);
  return found == buffers.end() ? "imported" : found->second;
}

std::string describe_buffer(const kfd_ioctl_alloc_memory_of_gpu_args& args) {
  static constexpr const char* kKinds[] = {"VRAM", "GTT", "USERPTR", "DOORBELL", "MMIO"};
  return fmt::format("{} size={:#x}", kKinds[__builtin_ctz(args.flags | 16)], args.size);
}

std::string describe_allocation(const kfd_ioctl_alloc_memory_of_gpu_args& args) {
  // A buffer must be aligned, at one end or the other, for the GPU to use large fragments.
  const uint64_t fragment = std::min<uint64_t>(std::bit_floor(uint64_t{args.size}), 2 << 20);
  const bool aligned =
      fragment && (args.va_addr % fragment == 0 || (args.va_addr + args.size) % fragment == 0);
  return fmt::format("{} gpu={:#x} flags={:#x} aligned={} in_place={}", describe_buffer(args),
                     args.gpu_id, args.flags, aligned, args.mmap_offset == args.va_addr);
}

std::string describe_mapping(const kfd_ioctl_map_memory_to_gpu_args& args) {
  const std::span ids(reinterpret_cast<const uint32_t*>(args.device_ids_array_ptr), args.n_devices);
  return fmt::format("{} gpus={:#x}", buffer_named(args.handle), fmt::join(ids, ","));
}

std::string describe_queue(const kfd_ioctl_create_queue_args& args) {
  return fmt::format(
      "gpu={:#x} type={} ring={:#x} share={} priority={} eop={:#x} context={:#x} "
      "stack={:#x} save_area={} pointers={},{}",
      args.gpu_id, args.queue_type, args.ring_size, args.queue_percentage, args.queue_priority,
      args.eop_buffer_size, args.ctx_save_restore_size, args.ctl_stack_size,
      presence(args.ctx_save_restore_address), presence(args.read_pointer_address),
      presence(args.write_pointer_address));
}

std::string describe_svm(const kfd_ioctl_svm_args& args) {
  std::string text = fmt::format("op={}", args.op);
  for (const kfd_ioctl_svm_attribute& attribute : std::span(args.attrs, args.nattr))
    text += fmt::format(" {}={:#x}", attribute.type, attribute.value);
  return text;
}

// The arguments as 32-bit words, with a letter for each: "x" shows it, "a" takes two as an address,
// and "-" passes over a result or an id that the driver chose.
std::string words(const void* args, std::string_view layout) {
  std::string text;
  const auto* word = static_cast<const uint32_t*>(args);
  for (const char letter : layout) {
    if (letter == 'x')
      text += fmt::format(" {:#x}", *word);
    if (letter == 'a')
      text += fmt::format(" {}", presence(word[0] | word[1]));
    word += letter == 'a' ? 2 : 1;
  }
  return text;
}

std::string describe(unsigned number, const void* args) {
  static const auto& plain = *new std::map<unsigned, std::pair<const char*, const char*>>{
      {0x01, {"GET_VERSION", ""}},
      {0x03, {"DESTROY_QUEUE", ""}},
      {0x04, {"SET_MEMORY_POLICY", "aaxxx"}},
      {0x05, {"GET_CLOCK_COUNTERS", "--------x"}},
      {0x07, {"UPDATE_QUEUE", "a-xxx"}},
      {0x08, {"CREATE_EVENT", "a-xxx"}},
      {0x09, {"DESTROY_EVENT", ""}},
      {0x0a, {"SET_EVENT", ""}},
      {0x0b, {"RESET_EVENT", ""}},
      {0x0c, {"WAIT_EVENTS", "axxx"}},
      {0x0d, {"DBG_REGISTER", "x"}},
      {0x0e, {"DBG_UNREGISTER", "x"}},
      {0x0f, {"DBG_ADDRESS_WATCH", "axx"}},
      {0x10, {"DBG_WAVE_CONTROL", "axx"}},
      {0x11, {"SET_SCRATCH_BACKING_VA", "ax"}},
      {0x12, {"GET_TILE_CONFIG", "aaxxx"}},
      {0x13, {"SET_TRAP_HANDLER", "aax"}},
      {0x14, {"GET_PROCESS_APERTURES_NEW", "a"}},
      {0x15, {"ACQUIRE_VM", "-x"}},
      {0x1a, {"SET_CU_MASK", "-xa"}},
      {0x1b, {"GET_QUEUE_WAVE_STATE", "a"}},
      {0x1c, {"GET_DMABUF_INFO", "--ax"}},
      {0x1d, {"IMPORT_DMABUF", "a--x"}},
      {0x1e, {"ALLOC_QUEUE_GWS", "-x"}},
      {0x1f, {"SMI_EVENTS", "x"}},
      {0x21, {"SET_XNACK_MODE", "x"}},
      {0x23, {"AVAILABLE_MEMORY", "--x"}},
      {0x24, {"EXPORT_DMABUF", "--x"}},
      {0x25, {"RUNTIME_ENABLE", "ax"}},
      {0x26, {"DBG_TRAP", "-x"}},
      {0x80, {"IPC_IMPORT_HANDLE", "--a------x"}},
      {0x81, {"IPC_EXPORT_HANDLE", "------xx"}},
      {0x82, {"OLD_DBG_TRAP", "--a-x"}},
      {0x83, {"CROSS_MEMORY_COPY", "-xax-ax"}},
      {0x84, {"RLC_SPM", "axxxx"}},
      {0x85, {"PC_SAMPLE", "axxxx"}}};
  switch (number) {
    case 0x02:
      return "CREATE_QUEUE " + describe_queue(as<kfd_ioctl_create_queue_args>(args));
    case 0x16:
      return "ALLOC " + describe_allocation(as<kfd_ioctl_alloc_memory_of_gpu_args>(args));
    case 0x17:
      return "FREE " + buffer_named(as<uint64_t>(args));
    case 0x18:
      return "MAP " + describe_mapping(as<kfd_ioctl_map_memory_to_gpu_args>(args));
    case 0x19:
      return "UNMAP " + describe_mapping(as<kfd_ioctl_map_memory_to_gpu_args>(args));
    case 0x20:
      return "SVM " + describe_svm(as<kfd_ioctl_svm_args>(args));
    default:
      const auto found = plain.find(number);
      return found == plain.end() ? fmt::format("{:#x}", number)
                                  : found->second.first + words(args, found->second.second);
  }
}

}  // namespace

extern "C" int ioctl(int fd, unsigned long request, ...) noexcept {
  va_list rest;
  va_start(rest, request);
  void* args = va_arg(rest, void*);
  va_end(rest);
  const char* path = getenv("IOCTL_TRACE");
  if (_IOC_TYPE(request) != AMDKFD_IOCTL_BASE || !path)
    return static_cast<int>(syscall(SYS_ioctl, fd, request, args));

  std::string line = describe(_IOC_NR(request), args);
  const int result = static_cast<int>(syscall(SYS_ioctl, fd, request, args));
  const int error = errno;
  line += fmt::format(" -> {}\n", result < 0 ? strerrorname_np(error) : "0");
  const std::lock_guard lock(mutex);
  if (request == AMDKFD_IOC_ALLOC_MEMORY_OF_GPU && result == 0) {
    const auto& allocation = as<kfd_ioctl_alloc_memory_of_gpu_args>(args);
    buffers[allocation.handle] = describe_buffer(allocation);
  } else if (request == AMDKFD_IOC_FREE_MEMORY_OF_GPU && result == 0) {
    buffers.erase(as<uint64_t>(args));
  }
  static const int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);
  if (write(file, line.data(), line.size()) < 0)
    abort();
  errno = error;
  return result;
}
