// SPDX-License-Identifier: MIT
//
// A queue's view of GPU memory. A window is a mapping, made by the driver, of 4 GiB of the client's
// GPU address space. The host's MMU does the checking: a GPU address becomes a pointer into a
// window, and touching what the client has not mapped raises a signal, which guarded() turns into
// an exception. No GPU address, whatever its value, yields a pointer outside the windows.
//
// A GPU's page can be writable but not readable, and the host's cannot. So once a client has such
// pages, plain stores go through a second set of windows, and only those show them.
#pragma once

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "common/mapping.h"
#include "common/mutex.h"
#include "engine/memory/code_ranges.h"

namespace kfdkit {

class MemoryFault : public std::runtime_error {
 public:
  enum class Access { kRead, kWrite, kExecute };

  MemoryFault(uint64_t address, Access access, bool out_of_memory = false);

  uint64_t address;
  Access access;
  bool out_of_memory;  // The address is valid, but there was no RAM for its page.
};

class AddressSpace {
 public:
  static constexpr unsigned kAddressBits = 48;
  static constexpr unsigned kWindowBits = 32;
  static constexpr uint64_t kWindowSize = uint64_t{1} << kWindowBits;
  // Each window overlaps the next by this much, so an access up to this size is never split.
  static constexpr size_t kContiguous = size_t{4} << 20;

  // Maps `size` bytes of GPU memory from address `base`, to which a store window has
  // VGPU_MMAP_STORES added. Called when a window is first used.
  using WindowMapper = std::function<Mapping(uint64_t base, size_t size)>;

  // If `code` is null, all readable memory is executable.
  explicit AddressSpace(WindowMapper mapper, CodeRanges::Source* code = nullptr);

  // The host address of `address`, valid for kContiguous bytes. Touch it only inside guarded().
  // Throws MemoryFault if the address has more than kAddressBits. Thread-safe.
  std::byte* host(uint64_t address) { return in_windows(0, address); }
  // The same, for a pointer that is only stored through.
  std::byte* host_for_stores(uint64_t address) { return in_windows(first_store_slot_, address); }
  std::byte* host(uint64_t address, bool only_stores) {
    return in_windows(only_stores ? first_store_slot_ : 0, address);
  }

  // The word at `address`. Touch it only inside guarded() too. Like the hardware, this ignores the
  // low bits of an address that is not aligned.
  template <class T>
  std::atomic_ref<T> atomic(uint64_t address) {
    return std::atomic_ref(*reinterpret_cast<T*>(host(address - address % sizeof(T))));
  }

  // Runs `body` and throws MemoryFault if it touches a bad address. A fault leaves `body` by
  // longjmp, so no object with a destructor may be live in it across an access. Calls may nest.
  template <class Body>
  void guarded(Body body) {
    run_guarded([](void* context) { (*static_cast<Body*>(context))(); }, &body);
  }

  // Frees the windows' page tables. No other thread may be using this object, and all pointers from
  // host() become invalid.
  void unmap_windows();
  // Sends plain stores through store windows from now on. No other thread may be using this object.
  void use_store_windows() { first_store_slot_ = kWindows; }

  // Accesses of any size. They call guarded() themselves.
  void read(uint64_t address, void* data, size_t size);
  void write(uint64_t address, const void* data, size_t size);
  // Throws MemoryFault for the first of these bytes that cannot be read, or cannot be written.
  // Changes none of them.
  void probe(uint64_t address, uint64_t size, MemoryFault::Access access);
  // Throws MemoryFault unless all of these bytes are executable. Touches none of them.
  void require_executable(uint64_t address, uint64_t size);

  template <class T>
  requires std::is_trivially_copyable_v<T> T read(uint64_t address) {
    static_assert(sizeof(T) <= kContiguous);
    T value;
    guarded([&] { std::memcpy(&value, host(address), sizeof value); });
    return value;
  }

  // Atomic accesses, for words that the client uses concurrently. They call guarded() themselves.
  template <std::integral T>
  T load_acquire(uint64_t address) {
    T value;
    guarded([&] { value = atomic<T>(address).load(std::memory_order_acquire); });
    return value;
  }
  template <std::integral T>
  void store_release(uint64_t address, T value) {
    guarded([&] {
      std::atomic_ref(*reinterpret_cast<T*>(host_for_stores(address - address % sizeof(T))))
          .store(value, std::memory_order_release);
    });
  }
  template <std::integral T>
  void add(uint64_t address, T value) {
    guarded([&] { atomic<T>(address).fetch_add(value); });
  }

 private:
  static constexpr uint64_t kWindows = uint64_t{1} << (kAddressBits - kWindowBits);

  struct Window {
    uint64_t base;
    Mapping mapping;
  };

  std::atomic_ref<std::byte*> slot(uint64_t index) const {
    return std::atomic_ref(reinterpret_cast<std::byte**>(table_.data())[index]);
  }
  std::byte* in_windows(uint64_t first_slot, uint64_t address) {
    const uint64_t index = address >> kWindowBits;
    std::byte* window =
        index < kWindows ? slot(first_slot + index).load(std::memory_order_acquire) : nullptr;
    if (!window) [[unlikely]]
      window = map_window(first_slot, address);
    return window + address % kWindowSize;
  }
  std::byte* map_window(uint64_t first_slot, uint64_t address);
  void run_guarded(void (*body)(void*), void* context);
  uint64_t gpu_address(const std::byte* pointer);

  const WindowMapper mapper_;
  std::optional<CodeRanges> code_;
  // The start of each window by the upper bits of its address, and then that of each store window.
  const Mapping table_;
  uint64_t first_store_slot_ = 0;
  Mutex mutex_;  // Never held across an access to GPU memory.
  std::vector<Window> windows_ GUARDED_BY(mutex_);
};

}  // namespace kfdkit
