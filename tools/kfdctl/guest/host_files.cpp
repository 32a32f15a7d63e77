// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/host_files.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/sysmacros.h>

#include <thread>

#include "common/system_error.h"
#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/guest/channels.h"
#include "tools/kfdctl/guest/fuse_relay.h"
#include "tools/kfdctl/guest/mounts.h"

namespace kfdctl {

using kfdkit::checked;

void mount_host_files(GuestSpec::Ports ports) {
  UniqueFd channel = open_channel(ports, GuestSpec::kFiles);
  UniqueFd device = open_file("/dev/fuse", O_RDWR);
  mount_at(kExportsFolder, "fuse", "kfdctl", MS_NODEV,
           fmt::format("fd={},rootmode=40000,user_id=0,group_id=0,allow_other", device.get()));
  fs::permissions(fs::path(kExportsFolder).parent_path(), fs::perms::owner_all);
  start_fuse_relay(std::move(device), std::move(channel), ports);

  // The file server reports the host's current time as the top folder's mtime. The guest's own
  // clock can be a second off, which make would notice.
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

// On FUSE, sync() only starts the write-back, so this also waits for the requests to finish.
void flush_host_files() {
  sync();
  while (host_files_are_busy())
    std::this_thread::sleep_for(std::chrono::microseconds(200));
}

}  // namespace kfdctl
