// SPDX-License-Identifier: MIT
#pragma once

#include <kfdkit/kfd_ext.h>
#include <sys/ioctl.h>

#include <initializer_list>

#include "common/unique_fd.h"
#include "libhsakmt/base/error.h"
#include "libhsakmt/base/sync.h"

namespace hsakmt {

// The status that an API function returns when an ioctl fails with a certain errno.
struct ErrnoStatus {
  int error;
  HSAKMT_STATUS status;
};

// An open /dev/kfd.
class Driver {
 public:
  Driver();

  int fd() const { return fd_.get(); }
  HsaVersionInfo version() const { return version_; }
  // Whether the driver has KFD 1.`minor` or later.
  bool has(unsigned minor) const { return version_.KernelInterfaceMinorVersion >= minor; }
  void require_version(unsigned minor) const;

  // Returns the ioctl's result, or a negative errno. It retries after EINTR, and by default also
  // after EAGAIN.
  enum OnEagain { kRetryEagain, kReturnEagain };
  [[gnu::always_inline]] int attempt(unsigned long request, void* args,
                                     OnEagain on_eagain = kRetryEagain) const noexcept {
    assert_may_block();
    const int result = ioctl(fd(), request, args);
    if (result < 0 || logging(Level::kDebug)) [[unlikely]]
      return retry_and_log(request, args, on_eagain, result);
    return result;
  }

  // Like attempt(), but throws an Error with the status `failure`.
  template <class Args>
  int call(unsigned long request, Args& args, HSAKMT_STATUS failure = HSAKMT_STATUS_ERROR) const {
    const int result = attempt(request, &args);
    if (result < 0)
      refused(request, result, failure);
    return result;
  }

  // Like attempt(), but throws an Error whose status depends on the errno. An errno that is not
  // listed gives HSAKMT_STATUS_ERROR.
  void call(unsigned long request, void* args, std::initializer_list<ErrnoStatus> statuses) const;

  // Throws the Error for a negative `result` of attempt().
  [[noreturn, gnu::noinline]] static void refused(unsigned long request, int result,
                                                  HSAKMT_STATUS status);

  // For a forked child. The driver refuses its calls, and its copy of the descriptor would keep the
  // parent's GPU state alive after the parent has exited.
  void close() { fd_ = {}; }

 private:
  // The rare part of attempt(). `result` and errno are those of the first try.
  [[gnu::noinline]] int retry_and_log(unsigned long request, void* args, OnEagain on_eagain,
                                      int result) const noexcept;

  kfdkit::UniqueFd fd_;
  HsaVersionInfo version_{};
};

}  // namespace hsakmt
