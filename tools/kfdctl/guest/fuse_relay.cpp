// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/fuse_relay.h"

#include <linux/fuse.h>
#include <sys/ioctl.h>

#include <deque>
#include <tuple>

#include "common/mapping.h"
#include "common/mutex.h"
#include "guest/linux/include/uapi/linux/hostfd.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/guest/channels.h"

namespace kfdctl {
namespace {

class FuseRelay {
 public:
  FuseRelay(UniqueFd device, UniqueFd channel)
      : device_(std::move(device)), channel_(std::move(channel)) {}

  [[noreturn]] void pass_requests() {
    const auto buffer = kfdkit::Mapping::anonymous(GuestSpec::kLargestFileMessage);
    for (;;) {
      const ssize_t size = read(device_.get(), buffer.data(), buffer.size());
      if (size >= 0)
        write_all(channel_.get(), {reinterpret_cast<const char*>(buffer.data()), size_t(size)});
      else if (!no_request_is_lost())
        kfdkit::throw_errno("/dev/fuse");
    }
  }

  // One read usually brings a whole reply, and may bring several.
  void pass_replies() {
    const auto mapping = kfdkit::Mapping::anonymous(2 * GuestSpec::kLargestFileMessage);
    char* const buffer = reinterpret_cast<char*>(mapping.data());
    size_t filled = 0;
    while (const ssize_t size = kfdkit::checked(
               TEMP_FAILURE_RETRY(read(channel_.get(), buffer + filled, mapping.size() - filled)),
               kChannelName)) {
      std::string_view rest(buffer, filled + size);
      for (fuse_out_header header{}; rest.size() >= sizeof(header);) {
        rest.copy(reinterpret_cast<char*>(&header), sizeof(header));
        if (rest.size() < header.len)
          break;
        if (header.unique != 0)
          deliver(rest.substr(0, header.len));
        else
          queue_notice(rest.substr(0, header.len));
        rest.remove_prefix(header.len);
      }
      filled = rest.size();
      if (rest.data() != buffer)
        std::copy(rest.begin(), rest.end(), buffer);
    }
  }

  // System calls are slow in the fast guest, so its kernel implements the two loops above itself.
  void pass_requests_in_kernel() {
    const auto buffer = kfdkit::Mapping::anonymous(GuestSpec::kLargestFileMessage);
    hostfd_relay relay = describe(buffer);
    while (ioctl(channel_.get(), HOSTFD_PASS_REQUESTS, &relay) < 0) {
      if (!no_request_is_lost())
        kfdkit::throw_errno(kChannelName);
    }
  }

  void pass_replies_in_kernel() {
    const auto buffer = kfdkit::Mapping::anonymous(GuestSpec::kLargestFileMessage);
    hostfd_relay relay = describe(buffer);
    while (
        const size_t size = kfdkit::checked(
            TEMP_FAILURE_RETRY(ioctl(channel_.get(), HOSTFD_PASS_REPLIES, &relay)), kChannelName))
      queue_notice({reinterpret_cast<const char*>(buffer.data()), size});
  }

  // Writing a FUSE notification can block until other requests are answered, so notifications have
  // their own thread.
  [[noreturn]] void pass_notices() {
    for (;;)
      deliver(wait_for_notice());
  }

 private:
  static constexpr const char* kChannelName = "the channel for files";

  static bool no_request_is_lost() { return errno == EINTR || errno == ENOENT || errno == ENOMEM; }

  hostfd_relay describe(const kfdkit::Mapping& buffer) const {
    return {.buffer = reinterpret_cast<uintptr_t>(buffer.data()),
            .size = static_cast<uint32_t>(buffer.size()),
            .fuse_fd = device_.get(),
            .filled = 0,
            .sent = 0};
  }

  // Errors are ignored: the kernel refuses a message whose request or file no longer exists.
  void deliver(std::string_view message) {
    std::ignore = write(device_.get(), message.data(), message.size());
  }

  std::string wait_for_notice() {
    const kfdkit::MutexLock lock(mutex_);
    while (notices_.empty())
      notice_came_.wait(mutex_);
    std::string notice = std::move(notices_.front());
    notices_.pop_front();
    return notice;
  }

  void queue_notice(std::string_view notice) {
    const kfdkit::MutexLock lock(mutex_);
    notices_.emplace_back(notice);
    notice_came_.notify_one();
  }

  const UniqueFd device_;
  const UniqueFd channel_;
  kfdkit::Mutex mutex_;  // no other lock is taken while it is held
  kfdkit::ConditionVariable notice_came_;
  std::deque<std::string> notices_ GUARDED_BY(mutex_);
};

}  // namespace

void start_fuse_relay(UniqueFd device, UniqueFd channel, GuestSpec::Ports ports) {
  const auto relay = std::make_shared<FuseRelay>(std::move(device), std::move(channel));
  if (ports == GuestSpec::Ports::kHostFd) {
    start_relay([relay] { relay->pass_requests_in_kernel(); });
    start_relay([relay] { relay->pass_replies_in_kernel(); });
  } else {
    start_relay([relay] { relay->pass_requests(); });
    start_relay([relay] { relay->pass_replies(); });
  }
  start_relay([relay] { relay->pass_notices(); });
}

}  // namespace kfdctl
