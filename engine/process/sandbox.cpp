// SPDX-License-Identifier: MIT
#include "engine/process/sandbox.h"

#include <fmt/core.h>
#include <kfdkit/vgpu_engine.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <memory>
#include <vector>

#include "common/system_error.h"

namespace kfdkit::engine {
namespace {

void keep_capabilities(const char* text) {
  const std::unique_ptr<_cap_struct, int (*)(void*)> set(cap_from_text(text), cap_free);
  checked(set ? cap_set_proc(set.get()) : -1, fmt::format("cannot set the capabilities {}", text));
}

// If the hard limit cannot be raised, as under some service managers, this raises the soft limit
// as far as the hard limit.
void raise_limit(int resource, rlim_t wanted) {
  rlimit limit = {};
  checked(getrlimit(resource, &limit), "getrlimit");
  limit.rlim_cur = limit.rlim_max;
  if (const rlimit higher = {wanted, wanted};
      wanted <= limit.rlim_max || setrlimit(resource, &higher) < 0)
    checked(setrlimit(resource, &limit), "setrlimit");
}

class SystemCallFilter {
 public:
  // A refused call fails with ENOSYS, so that the C library falls back to an older one, for example
  // from clone3 to clone.
  SystemCallFilter() : filter_(seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), seccomp_release) {
    check(filter_ ? 0 : -ENOMEM);
  }

  void allow(int call, const std::vector<scmp_arg_cmp>& only_if = {}) {
    check(seccomp_rule_add_array(filter_.get(), SCMP_ACT_ALLOW, call, only_if.size(),
                                 only_if.data()));
  }
  void load() { check(seccomp_load(filter_.get())); }

 private:
  static void check(int result) {
    if (result < 0)
      throw std::system_error(-result, std::generic_category(), "cannot filter system calls");
  }

  const std::unique_ptr<void, void (*)(void*)> filter_;
};

scmp_arg_cmp has_bits(unsigned argument, uint64_t mask, uint64_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

scmp_arg_cmp equals(unsigned argument, uint64_t value) { return {argument, SCMP_CMP_EQ, value, 0}; }

}  // namespace

void limit_supervisor() {
  constexpr rlim_t kAnyNiceValue = 40;   // Each worker lowers this to what its client may have.
  constexpr rlim_t kDescriptors = 2048;  // One for each queue of a client.

  raise_limit(RLIMIT_NOFILE, kDescriptors);
  raise_limit(RLIMIT_NICE, kAnyNiceValue);
  // Each queue has a stack and a table of windows. Both are large and nearly untouched, so huge
  // pages would waste memory.
  checked(prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0), "prctl");
  checked(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl");
  keep_capabilities("cap_dac_override=ep");  // A user owns the files of a delegated cgroup.
}

void confine_worker() {
  keep_capabilities("=");
  checked(prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "prctl");

  SystemCallFilter filter;
  for (const int call : {SCMP_SYS(brk),
                         SCMP_SYS(clock_gettime),
                         SCMP_SYS(clock_nanosleep),
                         SCMP_SYS(close),
                         SCMP_SYS(exit),
                         SCMP_SYS(exit_group),
                         SCMP_SYS(futex),
                         SCMP_SYS(getpid),
                         SCMP_SYS(gettid),
                         SCMP_SYS(getpriority),
                         SCMP_SYS(madvise),
                         SCMP_SYS(mremap),
                         SCMP_SYS(munmap),
                         SCMP_SYS(restart_syscall),
                         SCMP_SYS(rseq),
                         SCMP_SYS(rt_sigaction),
                         SCMP_SYS(rt_sigprocmask),
                         SCMP_SYS(rt_sigreturn),
                         SCMP_SYS(sched_getaffinity),
                         SCMP_SYS(sched_yield),
                         SCMP_SYS(set_robust_list)})
    filter.allow(call);
  for (const int call : {SCMP_SYS(mmap), SCMP_SYS(mprotect)})
    filter.allow(call, {has_bits(2, PROT_EXEC, 0)});
  filter.allow(SCMP_SYS(clone), {has_bits(0, CLONE_THREAD, CLONE_THREAD)});
  filter.allow(SCMP_SYS(ioctl),
               {has_bits(1, _IOC_TYPEMASK << _IOC_TYPESHIFT, VGPU_IOC_MAGIC << _IOC_TYPESHIFT)});
  filter.allow(SCMP_SYS(setpriority), {equals(0, PRIO_PROCESS), equals(1, 0)});
  filter.allow(SCMP_SYS(tgkill), {equals(0, getpid())});
  filter.allow(SCMP_SYS(write), {equals(0, STDERR_FILENO)});
  filter.load();
}

}  // namespace kfdkit::engine
