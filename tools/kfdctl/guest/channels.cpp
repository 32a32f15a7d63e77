// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/channels.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/reboot.h>
#include <termios.h>

#include <thread>

#include "tools/kfdctl/base/failure.h"

namespace kfdctl {
namespace {

using namespace std::chrono_literals;

// A virtio port appears, and then connects, some time after its driver has loaded. QEMU numbers our
// ports from 1.
UniqueFd open_virtio_port(int number) {
  for (;; std::this_thread::sleep_for(2ms)) {
    for (const fs::path& entry : fs::directory_iterator("/sys/class/virtio-ports")) {
      if (!entry.native().ends_with(fmt::format("p{}", number)))
        continue;
      UniqueFd port(open(("/dev" / entry.filename()).c_str(), O_RDWR | O_CLOEXEC));
      if (!port)
        continue;
      // POLLHUP until connected; the host sends no data first.
      while (wait_readable(port.get(), 0ms))
        std::this_thread::sleep_for(2ms);
      return port;
    }
  }
}

}  // namespace

UniqueFd open_channel(GuestSpec::Ports ports, GuestSpec::Channel channel) {
  if (ports == GuestSpec::Ports::kVirtio)
    return open_virtio_port(channel + 1);
  return open_file(fmt::format("/dev/hostfd{}", int{channel}), O_RDWR);
}

void give_up(std::string_view reason) {
  complain(reason);
  tcdrain(STDERR_FILENO);
  reboot(RB_AUTOBOOT);
  _exit(kExitFailure);
}

void start_relay(std::function<void()> relay) {
  std::thread([relay = std::move(relay)] {
    const sched_param priority{.sched_priority = 1};
    sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK, &priority);
    try {
      relay();
    } catch (const std::exception& error) {
      give_up(error.what());
    }
  }).detach();
}

}  // namespace kfdctl
