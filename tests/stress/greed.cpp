// SPDX-License-Identifier: MIT
#include "tests/stress/greed.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include "common/system_error.h"

namespace kfdkit::test {

// read() does the writing, so that a page which the driver refuses gives EFAULT instead of SIGBUS.
size_t touch_until_refused(const Buffer& buffer, size_t from) {
  const UniqueFd zeroes(checked(open("/dev/zero", O_RDONLY | O_CLOEXEC), "/dev/zero"));
  const std::span bytes = buffer.as<char>();
  size_t done = from;
  while (done < bytes.size() && read(zeroes.get(), &bytes[done], 1) == 1)
    done += kPage;
  return done;
}

size_t until_refused(const std::function<void()>& take) {
  for (size_t count = 0;; ++count) {
    try {
      take();
    } catch (const KfdError&) {
      return count;
    }
  }
}

UniqueFd copy_descriptor(const Child& child, int fd) {
  const UniqueFd process(checked(syscall(SYS_pidfd_open, child.pid(), 0), "pidfd_open"));
  return UniqueFd(checked(syscall(SYS_pidfd_getfd, process.get(), fd, 0), "pidfd_getfd"));
}

}  // namespace kfdkit::test
