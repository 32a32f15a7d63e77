// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/host_files.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include <condition_variable>
#include <deque>
#include <thread>
#include <tuple>

#include "common/mapping.h"
#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/guest/channels.h"
#include "tools/kfdctl/guest/mounts.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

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
      else if (errno != EINTR && errno != ENOENT && errno != ENOMEM)  // these lose no request
        kfdkit::throw_errno("/dev/fuse");
    }
  }

  // One read usually brings a whole reply, and may bring several.
  void pass_replies() {
    const auto mapping = kfdkit::Mapping::anonymous(2 * GuestSpec::kLargestFileMessage);
    char* const buffer = reinterpret_cast<char*>(mapping.data());
    size_t filled = 0;
    while (const ssize_t size = checked(
               TEMP_FAILURE_RETRY(read(channel_.get(), buffer + filled, mapping.size() - filled)),
               "the channel for files")) {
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

  // Delivering a notice can wait for replies, so it must not hold them up.
  [[noreturn]] void pass_notices() {
    for (;;) {
      std::unique_lock lock(mutex_);
      notice_came_.wait(lock, [this] { return !notices_.empty(); });
      const std::string notice = std::move(notices_.front());
      notices_.pop_front();
      lock.unlock();
      deliver(notice);
    }
  }

 private:
  // The kernel refuses a message whose request or file has gone, and that is no fault.
  void deliver(std::string_view message) {
    std::ignore = write(device_.get(), message.data(), message.size());
  }

  void queue_notice(std::string_view notice) {
    const std::lock_guard lock(mutex_);
    notices_.emplace_back(notice);
    notice_came_.notify_one();
  }

  const UniqueFd device_;
  const UniqueFd channel_;
  std::mutex mutex_;  // guards notices_; nothing is locked under it
  std::condition_variable notice_came_;
  std::deque<std::string> notices_;
};

}  // namespace

void mount_host_files(UniqueFd channel) {
  UniqueFd device = open_file("/dev/fuse", O_RDWR);
  mount_at(kExportsFolder, "fuse", "kfdctl", MS_NODEV,
           fmt::format("fd={},rootmode=40000,user_id=0,group_id=0,allow_other", device.get()));
  fs::permissions(fs::path(kExportsFolder).parent_path(), fs::perms::owner_all);
  const auto relay = std::make_shared<FuseRelay>(std::move(device), std::move(channel));
  start_relay([relay] { relay->pass_requests(); });
  start_relay([relay] { relay->pass_replies(); });
  start_relay([relay] { relay->pass_notices(); });

  // The top folder has the host's time. A guest's own clock can be a second off, which make
  // notices.
  struct stat top {};
  checked(stat(kExportsFolder, &top), kExportsFolder);
  checked(clock_settime(CLOCK_REALTIME, &top.st_mtim), "clock_settime");

  // Each request is a round trip to the host, and HIP reads much of LLVM's libraries at each start.
  write_file(fmt::format("/sys/class/bdi/0:{}/read_ahead_kb", minor(top.st_dev)), "512");

  // Stores to mapped files reach the host after a second, instead of half a minute.
  write_file("/proc/sys/vm/dirty_expire_centisecs", "50");
  write_file("/proc/sys/vm/dirty_writeback_centisecs", "50");
  mount_at("/sys/fs/fuse/connections", "fusectl", "fusectl");
}

bool host_files_are_busy() {
  struct stat top {};
  return stat(kExportsFolder, &top) == 0 &&
         read_line(fmt::format("/sys/fs/fuse/connections/{}/waiting", minor(top.st_dev))) != "0";
}

// For FUSE, sync() only starts the writing.
void flush_host_files() {
  sync();
  while (host_files_are_busy())
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

}  // namespace kfdctl
