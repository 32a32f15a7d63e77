// SPDX-License-Identifier: MIT
// /dev/kvm may open and still be useless: some hosts that are virtual machines themselves interpret
// the guest one instruction at a time. So this times a short loop in a minimal virtual machine. It
// measures CPU time, which does not depend on the host's load, so the result needs no caching.
#include "tools/kfdctl/vm/kvm.h"

#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include <array>
#include <chrono>
#include <cstring>

#include "common/mapping.h"
#include "tools/kfdctl/base/files.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;
using kfdkit::checked;

constexpr const char* kKvmDevice = "/dev/kvm";

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

class BareMachine {
 public:
  explicit BareMachine(const UniqueFd& kvm)
      : machine_(checked(TEMP_FAILURE_RETRY(ioctl(kvm.get(), KVM_CREATE_VM, 0)), kKvmDevice)),
        cpu_(checked(ioctl(machine_.get(), KVM_CREATE_VCPU, 0), kKvmDevice)),
        state_(sizeof(kvm_run), PROT_READ | PROT_WRITE, MAP_SHARED, cpu_.get()) {
    // In real mode: again: dec %cx; jnz again; hlt
    constexpr std::array<uint8_t, 4> kLoop{0x49, 0x75, 0xfd, 0xf4};
    std::memcpy(memory_.data(), kLoop.data(), kLoop.size());
    const kvm_userspace_memory_region region{0, 0, 0, memory_.size(),
                                             reinterpret_cast<uintptr_t>(memory_.data())};
    checked(ioctl(machine_.get(), KVM_SET_USER_MEMORY_REGION, &region), kKvmDevice);
    kvm_sregs segments{};
    checked(ioctl(cpu_.get(), KVM_GET_SREGS, &segments), kKvmDevice);
    segments.cs.base = segments.cs.selector = 0;
    checked(ioctl(cpu_.get(), KVM_SET_SREGS, &segments), kKvmDevice);
  }

  // Returns the CPU time that the loop takes, or the maximum duration if it does not reach its hlt.
  std::chrono::nanoseconds loop(uint16_t rounds) {
    kvm_regs registers{};
    registers.rcx = rounds;
    registers.rflags = 2;  // this bit is always set
    checked(ioctl(cpu_.get(), KVM_SET_REGS, &registers), kKvmDevice);
    const auto start = thread_cpu_time();
    checked(TEMP_FAILURE_RETRY(ioctl(cpu_.get(), KVM_RUN, 0)), kKvmDevice);
    const bool halted = reinterpret_cast<kvm_run*>(state_.data())->exit_reason == KVM_EXIT_HLT;
    return halted ? thread_cpu_time() - start : std::chrono::nanoseconds::max();
  }

 private:
  kfdkit::Mapping memory_ = kfdkit::Mapping::anonymous(4096);
  UniqueFd machine_;
  UniqueFd cpu_;
  kfdkit::Mapping state_;
};

}  // namespace

std::optional<std::string> kvm_obstacle() {
  // A real CPU runs these rounds in a microsecond, and entering a nested guest takes some tens of
  // microseconds. An interpreter needs a millisecond or more.
  constexpr uint16_t kRounds = 2000;
  constexpr auto kLimit = 300us;

  try {
    BareMachine machine(open_file(kKvmDevice, O_RDWR));
    machine.loop(1);  // takes the page faults
    if (machine.loop(kRounds) < kLimit || machine.loop(kRounds) < kLimit)
      return std::nullopt;
    return "this host's KVM does not run guests at native speed";
  } catch (const std::system_error& error) {
    return error.what();
  }
}

}  // namespace kfdctl
