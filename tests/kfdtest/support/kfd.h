// SPDX-License-Identifier: MIT
//
// RAII wrappers for libhsakmt's objects. Any call that fails throws KfdError.
#pragma once

#include <hsakmt/hsakmt.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/unique_fd.h"

// ROCm 5.2 lacks these, so they may be null.
#pragma weak hsaKmtAvailableMemory
#pragma weak hsaKmtExportDMABufHandle
#pragma weak hsaKmtGetAMDGPUDeviceHandle
#pragma weak hsaKmtOpenSMI
#pragma weak hsaKmtWaitOnEvent_Ext

namespace kfdkit::test {

using std::chrono::milliseconds;

inline constexpr size_t kPage = 4096;
inline constexpr size_t kMiB = size_t{1} << 20;
// How long anything that should happen may take, on an emulated and busy machine.
inline constexpr milliseconds kPatience{60'000};
// How long a test watches for something that should not happen.
inline constexpr milliseconds kGlance{100};

class KfdError : public std::runtime_error {
 public:
  KfdError(HSAKMT_STATUS status, const char* call);

  HSAKMT_STATUS status;
};

void check(HSAKMT_STATUS status, const char* call);
#define KFD_CHECK(call) ::kfdkit::test::check(call, #call)

// Polls `condition`. False if it still fails after `limit`.
[[nodiscard]] bool eventually(const std::function<bool()>& condition,
                              milliseconds limit = kPatience);

// Accesses to a word that a GPU uses at the same time.
template <class T>
T load(T& word) {
  return std::atomic_ref(word).load();
}
template <class T>
void store(T& word, std::type_identity_t<T> value) {
  std::atomic_ref(word).store(value);
}

// An address as a GPU takes it, from a number or a pointer.
struct Address {
  Address(uint64_t value) : value(value) {}
  template <class T>
  Address(T* pointer) : value(reinterpret_cast<uintptr_t>(pointer)) {}

  uint32_t low() const { return value; }
  uint32_t high() const { return value >> 32; }

  uint64_t value;
};

struct Gpu {
  std::string target() const;  // Such as "gfx90a".
  // The first memory bank of that type.
  std::optional<HsaMemoryProperties> heap(HSA_HEAPTYPE type) const;
  std::vector<HsaIoLinkProperties> links() const;
  size_t vram_bytes() const;
  // False on gfx8, whose doorbells have 32 bits.
  bool has_wide_doorbells() const { return properties.Capability.ui32.DoorbellType == 2; }

  // What the driver has counted for the calling process on this GPU, in sysfs.
  uint64_t own_vram_bytes() const;
  uint64_t own_counter(const std::string& name) const;  // "faults", "page_in" or "page_out".

  uint32_t node;
  HsaNodeProperties properties;
};

// Opens the driver, once in each process, and lists the GPUs. Empty if there is no driver.
const std::vector<Gpu>& open_gpus();
uint32_t driver_minor_version();
size_t ram_bytes();

// Memory from hsaKmtAllocMemory(), mapped for GPUs at the address that the CPU uses.
class Buffer {
 public:
  // Host memory is mapped on every GPU, and VRAM on its own. Sizes are rounded up to pages.
  static Buffer host(size_t size);
  static Buffer pinned(size_t size);
  static Buffer vram(const Gpu& gpu, size_t size);
  // Host memory that GPUs see twice in a row, as gfx8 wants of an AQL ring. size() counts one.
  static Buffer doubled(size_t size);
  // Allocates without mapping on any GPU.
  Buffer(uint32_t node, size_t size, HsaMemFlags flags);

  void map();
  void map(std::vector<uint32_t> nodes);
  void unmap();
  UniqueFd export_dma_buf() const;

  void* data() const { return data_.get(); }
  size_t size() const { return data_.get_deleter().size; }
  uint64_t address(size_t offset = 0) const { return Address(data()).value + offset; }
  template <class T = uint32_t>
  std::span<T> as() const {
    return {static_cast<T*>(data()), size() / sizeof(T)};
  }
  uint32_t& operator[](size_t dword) const { return as()[dword]; }

 private:
  struct Free {
    void operator()(void* data) const;
    size_t size;
  };

  std::unique_ptr<void, Free> data_;
};

// The program's own memory, registered and mapped on every GPU.
class Registration {
 public:
  Registration(void* data, size_t size);

  uint64_t gpu_address() const { return gpu_address_; }

 private:
  std::unique_ptr<void, void (*)(void*)> data_;
  uint64_t gpu_address_ = 0;
};

class Event {
 public:
  enum Reset { kAutoReset, kManualReset };

  explicit Event(HSA_EVENTTYPE type = HSA_EVENTTYPE_SIGNAL, Reset reset = kAutoReset);

  HsaEvent* get() const { return event_.get(); }
  HsaEvent* operator->() const { return get(); }
  // False after a timeout.
  [[nodiscard]] bool wait(milliseconds limit = kPatience) const;

 private:
  std::unique_ptr<HsaEvent, HSAKMT_STATUS (*)(HsaEvent*)> event_;
};

// Catches GPU page faults. Construct it before the faulting access. A fault ends all of the
// process's queues on that GPU for good, so provoke one only in a child process.
class FaultWatcher {
 public:
  [[nodiscard]] std::optional<HsaMemoryAccessFault> wait(milliseconds limit = kPatience) const;

 private:
  Event event_{HSA_EVENTTYPE_MEMORY};
};

}  // namespace kfdkit::test
