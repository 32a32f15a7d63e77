// SPDX-License-Identifier: MIT
#include "engine/memory/address_space.h"

#include <fmt/core.h>
#include <kfdkit/vgpu_engine.h>
#include <ucontext.h>

#include <algorithm>
#include <csetjmp>
#include <csignal>

namespace kfdkit {
namespace {

static_assert(AddressSpace::kWindowSize + AddressSpace::kContiguous <= VGPU_WINDOW_LIMIT);
static_assert(uint64_t{1} << AddressSpace::kAddressBits == VGPU_MMAP_STORES);

// One call of guarded() on this thread.
struct Guard {
  Guard() : outer(std::exchange(innermost, this)) {}
  Guard(const Guard&) = delete;
  ~Guard() { innermost = outer; }

  static inline thread_local Guard* innermost = nullptr;

  Guard* const outer;
  sigjmp_buf resume;
  const std::byte* volatile pointer = nullptr;
  volatile bool write = false;
  volatile bool out_of_memory = false;
};

void on_fault(int signal, siginfo_t* info, void* context) {
  constexpr greg_t kWriteBit = 1 << 1;  // of x86's page-fault error code

  // A signal that another process sends with kill() is not a GPU page fault.
  Guard* guard = Guard::innermost;
  if (!guard || info->si_code <= 0) {
    std::signal(signal, SIG_DFL);
    raise(signal);
    return;
  }
  guard->pointer = static_cast<const std::byte*>(info->si_addr);
  // When the driver sends the signal, the CPU's error code is missing and si_errno replaces it.
  guard->write = (info->si_errno & VGPU_FAULT_WRITE) != 0 ||
                 (static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & kWriteBit) != 0;
  guard->out_of_memory = (info->si_errno & VGPU_FAULT_NO_MEMORY) != 0;
  siglongjmp(guard->resume, 1);
}

void install_fault_handler() {
  struct sigaction action = {};
  action.sa_sigaction = on_fault;
  // SA_NODEFER saves restoring the signal mask, which would cost each guarded() a system call.
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  for (int signal : {SIGBUS, SIGSEGV})
    checked(sigaction(signal, &action, nullptr), "sigaction");
}

const char* verb(MemoryFault::Access access) {
  switch (access) {
    case MemoryFault::Access::kWrite:
      return "write";
    case MemoryFault::Access::kExecute:
      return "execute";
    default:
      return "read";
  }
}

}  // namespace

MemoryFault::MemoryFault(uint64_t address, Access access, bool out_of_memory)
    : std::runtime_error(
          out_of_memory
              ? fmt::format("out of memory: no RAM is left for the valid GPU address {:#x}",
                            address)
              : fmt::format("cannot {} GPU address {:#x}", verb(access), address)),
      address(address),
      access(access),
      out_of_memory(out_of_memory) {}

AddressSpace::AddressSpace(WindowMapper mapper, CodeRanges::Source* code)
    : mapper_(std::move(mapper)), table_(Mapping::anonymous(2 * kWindows * sizeof(std::byte*))) {
  if (code)
    code_.emplace(*code);
  static std::once_flag installed;
  std::call_once(installed, install_fault_handler);
}

void AddressSpace::read(uint64_t address, void* data, size_t size) {
  guarded([&] {
    for (size_t done = 0; done < size; done += kContiguous)
      std::memcpy(static_cast<std::byte*>(data) + done, host(address + done),
                  std::min(size - done, kContiguous));
  });
}

void AddressSpace::write(uint64_t address, const void* data, size_t size) {
  guarded([&] {
    for (size_t done = 0; done < size; done += kContiguous)
      std::memcpy(host_for_stores(address + done), static_cast<const std::byte*>(data) + done,
                  std::min(size - done, kContiguous));
  });
}

void AddressSpace::probe(uint64_t address, uint64_t size, MemoryFault::Access access) try {
  constexpr uint64_t kPageMask = 4095;

  guarded([&] {
    for (uint64_t at = address; at - address < size; at = (at | kPageMask) + 1) {
      // x86 needs the right to write even if the comparison fails.
      if (uint8_t zero = 0; access == MemoryFault::Access::kWrite)
        std::atomic_ref(*reinterpret_cast<uint8_t*>(host_for_stores(at)))
            .compare_exchange_strong(zero, 0);
      else [[maybe_unused]]
        const uint8_t byte = *reinterpret_cast<volatile uint8_t*>(host(at));
    }
  });
} catch (const MemoryFault& fault) {
  // QEMU's emulation of that instruction loads first, so its fault looks like that of a read.
  throw MemoryFault(fault.address, access, fault.out_of_memory);
}

void AddressSpace::require_executable(uint64_t address, uint64_t size) {
  if (const auto denied = code_ ? code_->first_denied(address, size) : std::nullopt)
    throw MemoryFault(*denied, MemoryFault::Access::kExecute);
}

std::byte* AddressSpace::map_window(uint64_t first_slot, uint64_t address) {
  if (address >> kAddressBits != 0)
    throw MemoryFault(address, MemoryFault::Access::kRead);

  const uint64_t index = first_slot + (address >> kWindowBits);
  const MutexLock lock(mutex_);
  if (std::byte* window = slot(index).load(std::memory_order_relaxed))
    return window;
  const uint64_t base = index << kWindowBits;
  windows_.push_back({base, mapper_(base, kWindowSize + kContiguous)});
  std::byte* window = windows_.back().mapping.data();
  slot(index).store(window, std::memory_order_release);  // Pairs with the load in in_windows().
  return window;
}

void AddressSpace::unmap_windows() {
  const MutexLock lock(mutex_);
  for (const Window& window : windows_)
    slot(window.base >> kWindowBits).store(nullptr, std::memory_order_relaxed);
  windows_.clear();
}

void AddressSpace::run_guarded(void (*body)(void*), void* context) {
  Guard guard;
  if (sigsetjmp(guard.resume, 0) != 0)
    throw MemoryFault(gpu_address(guard.pointer),
                      guard.write ? MemoryFault::Access::kWrite : MemoryFault::Access::kRead,
                      guard.out_of_memory);
  body(context);
}

uint64_t AddressSpace::gpu_address(const std::byte* pointer) {
  const MutexLock lock(mutex_);
  for (const auto& [base, mapping] : windows_) {
    const uintptr_t offset =
        reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(mapping.data());
    if (offset < mapping.size())
      return base % VGPU_MMAP_STORES + offset;
  }
  fmt::print(stderr, "kfd-engined: internal error: fault at host address {}\n",
             static_cast<const void*>(pointer));
  std::abort();
}

}  // namespace kfdkit
