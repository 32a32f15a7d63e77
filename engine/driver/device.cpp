// SPDX-License-Identifier: MIT
#include "engine/driver/device.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/ioctl.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "engine/driver/target.h"

namespace kfdkit::engine {
namespace {

constexpr size_t kHostPageBytes = 4096;

template <class Argument>
int call(const UniqueFd& fd, unsigned long request, Argument argument, std::string_view what) {
  const int result = TEMP_FAILURE_RETRY(ioctl(fd.get(), request, argument));
  if (result < 0 && errno == ENODEV)
    throw QueueGone();
  return checked(result, what);
}

class DeviceQueue final : public QueueHandle {
 public:
  explicit DeviceQueue(UniqueFd fd)
      : fd_(std::move(fd)),
        status_(map(VGPU_MMAP_STATUS, kHostPageBytes, PROT_READ)),
        doorbells_(map(VGPU_MMAP_DOORBELL, kHostPageBytes, PROT_READ)) {
    const vgpu_queue_info settings = info();
    doorbell_ = doorbells_.data() + settings.doorbell_offset;
    narrow_doorbell_ = !kfdkit_target_has(&target_of(settings), KFDKIT_WIDE_DOORBELLS);
  }

  // Pairs with the client's release store to the doorbell.
  uint64_t doorbell() const override {
    if (narrow_doorbell_)
      return std::atomic_ref(*static_cast<int32_t*>(doorbell_)).load(std::memory_order_acquire);
    return std::atomic_ref(*static_cast<uint64_t*>(doorbell_)).load(std::memory_order_acquire);
  }

  // The driver writes the state before the generation, so read them the other way round.
  vgpu_queue_status status() const override {
    auto* page = reinterpret_cast<vgpu_queue_status*>(status_.data());
    const uint32_t generation = std::atomic_ref(page->generation).load(std::memory_order_acquire);
    return {std::atomic_ref(page->state).load(std::memory_order_acquire), generation};
  }

  vgpu_queue_info info() override {
    vgpu_queue_info info = {};
    call(fd_, VGPU_QUEUE_IOC_INFO, &info, "cannot read the queue's settings");
    return info;
  }

  Mapping map_window(uint64_t base, size_t size) override {
    return map(base, size, PROT_READ | PROT_WRITE);
  }

  CodeRanges::Range executable_range(uint64_t address) override {
    vgpu_queue_code code = {address, 0, 0};
    call(fd_, VGPU_QUEUE_IOC_CODE, &code, "cannot ask whether memory is executable");
    return {code.start, code.end};
  }

  bool wait(uint64_t doorbell, uint32_t generation, uint32_t timeout_ms) override {
    vgpu_queue_wait seen = {doorbell, generation, timeout_ms};
    return call(fd_, VGPU_QUEUE_IOC_WAIT, &seen, "cannot wait for the doorbell") != 0;
  }

  void interrupt(uint32_t event_id) override {
    call(fd_, VGPU_QUEUE_IOC_INTERRUPT, uint64_t{event_id}, "cannot interrupt");
  }

  void report_fault(const MemoryFault& fault) override {
    vgpu_queue_fault report = {fault.address, 0, 0};
    if (fault.access == MemoryFault::Access::kWrite)
      report.flags = VGPU_FAULT_WRITE;
    else if (fault.access == MemoryFault::Access::kExecute)
      report.flags = VGPU_FAULT_EXECUTE;
    if (fault.out_of_memory)
      report.flags |= VGPU_FAULT_NO_MEMORY;
    call(fd_, VGPU_QUEUE_IOC_FAULT, &report, "cannot report a fault");
  }

  void report_exception(uint32_t code) override {
    call(fd_, VGPU_QUEUE_IOC_EXCEPTION, uint64_t{code}, "cannot report an exception");
  }

  bool report_activity(const vgpu_queue_report& report) override {
    return ioctl(fd_.get(), VGPU_QUEUE_IOC_REPORT, &report) == 0;
  }

  vgpu_queue_allocation nearest_allocation(uint64_t address) override {
    vgpu_queue_allocation nearest = {address, 0, 0, 0, 0};
    call(fd_, VGPU_QUEUE_IOC_ALLOCATION, &nearest, "cannot look for an allocation");
    return nearest;
  }

  bool load(vgpu_queue_saved& saved) override {
    return call(fd_, VGPU_QUEUE_IOC_LOAD, &saved, "cannot load the queue") != 0;
  }

  void unload(const vgpu_queue_saved& saved) override {
    call(fd_, VGPU_QUEUE_IOC_UNLOAD, &saved, "cannot unload the queue");
  }

  void finish_buffer() override {
    call(fd_, VGPU_QUEUE_IOC_NEXT, 0, "cannot finish a job's buffer");
  }

 private:
  Mapping map(uint64_t offset, size_t size, int protection) {
    try {
      return {size, protection, MAP_SHARED, fd_.get(), offset};
    } catch (const std::system_error& error) {
      if (error.code().value() == ENODEV)
        throw QueueGone();
      throw;
    }
  }

  const UniqueFd fd_;
  const Mapping status_;
  const Mapping doorbells_;
  void* doorbell_ = nullptr;
  bool narrow_doorbell_ = false;
};

}  // namespace

std::string explain_open_failure(int error) {
  switch (error) {
    case ENOENT:
    case ENODEV:
    case ENXIO:
      return VGPU_ENGINE_DEVICE " is missing: load kfdkit's kernel module, or use `kfdctl run`";
    case EACCES:
    case EPERM:
      return "no permission to open " VGPU_ENGINE_DEVICE ": the engine has to run as root";
    case EBUSY:
      return VGPU_ENGINE_DEVICE " is busy: another kfd-engined is running already";
    default:
      return fmt::format("cannot open {}: {}", VGPU_ENGINE_DEVICE,
                         std::generic_category().message(error));
  }
}

void check_module_version() {
  if (!std::filesystem::exists(std::filesystem::path(VGPU_SYSFS_VERSION).parent_path()))
    throw std::runtime_error(explain_open_failure(ENOENT));
  unsigned version = 0;
  std::ifstream(VGPU_SYSFS_VERSION) >> version;
  if (version != VGPU_INTERFACE_VERSION)
    throw std::runtime_error(
        fmt::format("the loaded module has interface version {}, and this engine {}: install both "
                    "from one release, and run `systemctl restart kfdkit`",
                    version, VGPU_INTERFACE_VERSION));
}

Device::Device() {
  check_module_version();
  fd_ = UniqueFd(open(VGPU_ENGINE_DEVICE, O_RDWR | O_CLOEXEC));
  if (!fd_)
    throw std::runtime_error(explain_open_failure(errno));
}

UniqueFd Device::accept() {
  return UniqueFd(
      call(fd_, VGPU_IOC_ACCEPT, uint64_t{VGPU_INTERFACE_VERSION}, "cannot accept a client"));
}

Context::Context(UniqueFd fd) : fd_(std::move(fd)) {
  call(fd_, VGPU_CONTEXT_IOC_ATTACH, 0UL, "cannot attach");
  call(fd_, VGPU_CONTEXT_IOC_CLIENT, &client_, "cannot read the client's settings");
}

std::optional<vgpu_cgroup> Context::missing_cgroup(uint32_t index) const {
  vgpu_cgroup cgroup = {};
  cgroup.index = index;
  if (ioctl(fd_.get(), VGPU_CONTEXT_IOC_CGROUP, &cgroup) == 0)
    return cgroup;
  if (errno != ENOENT)
    throw_errno("cannot find the client's cgroup");
  return std::nullopt;
}

UniqueFd Context::accept() {
  try {
    return UniqueFd(call(fd_, VGPU_IOC_ACCEPT, 0UL, "cannot accept a queue"));
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::cross_device_link)
      throw std::runtime_error("the client's cgroup was replaced by another of the same name");
    throw;
  }
}

Context::Delivery Context::tell(std::string_view line) const noexcept {
  std::array<char, VGPU_MESSAGE_MAX> text = {};  // On the stack, because memory may have run out.
  line.copy(text.data(), text.size() - 1);
  if (TEMP_FAILURE_RETRY(ioctl(fd_.get(), VGPU_CONTEXT_IOC_MESSAGE, text.data())) == 0)
    return Delivery::kWritten;
  return errno == ENODEV ? Delivery::kClientGone : Delivery::kFailed;
}

std::unique_ptr<QueueHandle> open_queue(UniqueFd queue) {
  return std::make_unique<DeviceQueue>(std::move(queue));
}

}  // namespace kfdkit::engine
