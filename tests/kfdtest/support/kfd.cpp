// SPDX-License-Identifier: MIT
#include "tests/kfdtest/support/kfd.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <thread>

namespace kfdkit::test {
namespace {

std::vector<Gpu> list_gpus() {
  const HSAKMT_STATUS opened = hsaKmtOpenKFD();
  if (opened == HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED)
    return {};
  check(opened, "hsaKmtOpenKFD()");

  // In a forked child, AMD's thunk 6.2 would return the parent's properties and set up no GPU.
  KFD_CHECK(hsaKmtReleaseSystemProperties());
  HsaSystemProperties system = {};
  KFD_CHECK(hsaKmtAcquireSystemProperties(&system));
  std::vector<Gpu> gpus;
  for (uint32_t node = 0; node < system.NumNodes; ++node) {
    Gpu gpu = {node, {}};
    KFD_CHECK(hsaKmtGetNodeProperties(node, &gpu.properties));
    if (gpu.properties.NumFComputeCores != 0)
      gpus.push_back(gpu);
  }
  return gpus;
}

HsaMemFlags host_accessible(bool non_paged) {
  HsaMemFlags flags = {};
  flags.ui32.HostAccess = 1;
  flags.ui32.ExecuteAccess = 1;
  flags.ui32.NonPaged = non_paged;
  return flags;
}

// Reads a number from the sysfs folder that the driver keeps for the calling process.
uint64_t read_own_file(const std::string& name) {
  const std::string path = fmt::format("/sys/class/kfd/kfd/proc/{}/{}", getpid(), name);
  uint64_t value = 0;
  if (!(std::ifstream(path) >> value))
    throw std::runtime_error("cannot read " + path);
  return value;
}

}  // namespace

KfdError::KfdError(HSAKMT_STATUS status, const char* call)
    : std::runtime_error(fmt::format("{} returned status {}", call, static_cast<int>(status))),
      status(status) {}

void check(HSAKMT_STATUS status, const char* call) {
  if (status != HSAKMT_STATUS_SUCCESS)
    throw KfdError(status, call);
}

bool eventually(const std::function<bool()>& condition, milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline)
      return condition();
    std::this_thread::sleep_for(milliseconds(1));
  }
  return true;
}

std::string Gpu::target() const {
  const auto id = properties.EngineId.ui32;
  return fmt::format("gfx{}{:x}{:x}", +id.Major, +id.Minor, +id.Stepping);
}

std::optional<HsaMemoryProperties> Gpu::heap(HSA_HEAPTYPE type) const {
  std::vector<HsaMemoryProperties> banks(properties.NumMemoryBanks);
  KFD_CHECK(hsaKmtGetNodeMemoryProperties(node, banks.size(), banks.data()));
  for (const HsaMemoryProperties& bank : banks) {
    if (bank.HeapType == type && bank.SizeInBytes != 0)
      return bank;
  }
  return std::nullopt;
}

std::vector<HsaIoLinkProperties> Gpu::links() const {
  std::vector<HsaIoLinkProperties> links(properties.NumIOLinks);
  KFD_CHECK(hsaKmtGetNodeIoLinkProperties(node, links.size(), links.data()));
  return links;
}

size_t Gpu::vram_bytes() const {
  const auto visible = heap(HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC);
  return (visible ? visible : heap(HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE)).value().SizeInBytes;
}

uint64_t Gpu::own_vram_bytes() const {
  return read_own_file(fmt::format("vram_{}", +properties.KFDGpuID));
}

uint64_t Gpu::own_counter(const std::string& name) const {
  return read_own_file(fmt::format("counters_{}/{}", +properties.KFDGpuID, name));
}

const std::vector<Gpu>& open_gpus() {
  static pid_t opener = 0;
  static std::vector<Gpu> gpus;
  if (opener != getpid()) {
    // Assigned in place, so that a forked child can go on using references into it.
    const std::vector<Gpu> found = list_gpus();
    gpus.assign(found.begin(), found.end());
    opener = getpid();
  }
  return gpus;
}

uint32_t driver_minor_version() {
  HsaVersionInfo version = {};
  KFD_CHECK(hsaKmtGetVersion(&version));
  return version.KernelInterfaceMinorVersion;
}

size_t ram_bytes() { return sysconf(_SC_PHYS_PAGES) * kPage; }

Buffer Buffer::host(size_t size) {
  Buffer buffer(0, size, host_accessible(false));
  buffer.map();
  return buffer;
}

Buffer Buffer::pinned(size_t size) {
  Buffer buffer(0, size, host_accessible(true));
  buffer.map();
  return buffer;
}

Buffer Buffer::doubled(size_t size) {
  HsaMemFlags flags = host_accessible(false);
  flags.ui32.AQLQueueMemory = 1;
  Buffer buffer(0, size, flags);
  buffer.map();
  return buffer;
}

Buffer Buffer::vram(const Gpu& gpu, size_t size) {
  HsaMemFlags flags = host_accessible(true);
  flags.ui32.HostAccess = gpu.heap(HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC).has_value();
  flags.ui32.CoarseGrain = 1;
  flags.ui32.NoSubstitute = 1;
  Buffer buffer(gpu.node, size, flags);
  buffer.map({gpu.node});
  return buffer;
}

Buffer::Buffer(uint32_t node, size_t size, HsaMemFlags flags)
    : data_(nullptr, {(size + kPage - 1) / kPage * kPage}) {
  void* data = nullptr;
  KFD_CHECK(hsaKmtAllocMemory(node, this->size(), flags, &data));
  data_.reset(data);
}

void Buffer::map() { KFD_CHECK(hsaKmtMapMemoryToGPU(data(), size(), nullptr)); }

void Buffer::map(std::vector<uint32_t> nodes) {
  KFD_CHECK(hsaKmtMapMemoryToGPUNodes(data(), size(), nullptr, {}, nodes.size(), nodes.data()));
}

void Buffer::unmap() { KFD_CHECK(hsaKmtUnmapMemoryToGPU(data())); }

UniqueFd Buffer::export_dma_buf() const {
  int fd = -1;
  HSAuint64 offset = 1;
  KFD_CHECK(hsaKmtExportDMABufHandle(data(), size(), &fd, &offset));
  UniqueFd dma_buf(fd);
  if (offset != 0)
    throw std::runtime_error("the buffer is not at the start of its dma-buf");
  return dma_buf;
}

void Buffer::Free::operator()(void* data) const {
  hsaKmtUnmapMemoryToGPU(data);
  hsaKmtFreeMemory(data, size);
}

Registration::Registration(void* data, size_t size)
    : data_(nullptr, [](void* registered) {
        hsaKmtUnmapMemoryToGPU(registered);
        hsaKmtDeregisterMemory(registered);
      }) {
  KFD_CHECK(hsaKmtRegisterMemory(data, size));
  data_.reset(data);
  KFD_CHECK(hsaKmtMapMemoryToGPU(data, size, &gpu_address_));
}

Event::Event(HSA_EVENTTYPE type, Reset reset) : event_(nullptr, hsaKmtDestroyEvent) {
  HsaEventDescriptor descriptor = {};
  descriptor.EventType = type;
  HsaEvent* event = nullptr;
  KFD_CHECK(hsaKmtCreateEvent(&descriptor, reset == kManualReset, false, &event));
  event_.reset(event);
}

bool Event::wait(milliseconds limit) const {
  const HSAKMT_STATUS status = hsaKmtWaitOnEvent(get(), limit.count());
  if (status == HSAKMT_STATUS_WAIT_TIMEOUT)
    return false;
  check(status, "hsaKmtWaitOnEvent()");
  return true;
}

std::optional<HsaMemoryAccessFault> FaultWatcher::wait(milliseconds limit) const {
  if (!event_.wait(limit))
    return std::nullopt;
  return event_->EventData.EventData.MemoryAccessFault;
}

}  // namespace kfdkit::test
