// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/pollers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cinttypes>
#include <fstream>

namespace kfdctl {
namespace {

constexpr uint64_t kMostDescriptors = 1 << 16;

template <class T>
std::vector<T> read_array(const fs::path& thread, uint64_t address, uint64_t count) {
  std::vector<T> array(std::min(count, kMostDescriptors));
  const UniqueFd memory = open_file(thread / "mem", O_RDONLY);
  if (pread(memory.get(), array.data(), array.size() * sizeof(T), off_t(address)) < 0)
    array.clear();
  return array;
}

// The file descriptors on which a thread waits for input, read from the arguments of the system
// call in which it sleeps.
std::vector<int> polled_descriptors(const fs::path& thread) {
  int call = -1;
  uint64_t first = 0;
  uint64_t second = 0;
  std::sscanf(read_line(thread / "syscall").c_str(), "%d %" SCNx64 " %" SCNx64, &call, &first,
              &second);

  std::vector<int> descriptors;
  if (call == SYS_poll || call == SYS_ppoll) {
    for (const pollfd& entry : read_array<pollfd>(thread, first, second)) {
      if (entry.events & POLLIN)
        descriptors.push_back(entry.fd);
    }
  } else if (call == SYS_select || call == SYS_pselect6) {
    const auto bits = read_array<uint8_t>(thread, second, (first + 7) / 8);
    for (size_t fd = 0; fd < std::min(first, bits.size() * 8); ++fd) {
      if (bits[fd / 8] >> fd % 8 & 1)
        descriptors.push_back(static_cast<int>(fd));
    }
  } else if (call == SYS_epoll_wait || call == SYS_epoll_pwait || call == SYS_epoll_pwait2) {
    std::ifstream entries(thread / "fdinfo" / std::to_string(first));
    int fd = 0;
    unsigned events = 0;
    for (std::string line; std::getline(entries, line);) {
      if (std::sscanf(line.c_str(), "tfd: %d events: %x", &fd, &events) == 2 && (events & POLLIN))
        descriptors.push_back(fd);
    }
  }
  return descriptors;
}

bool process_polls(const fs::path& process, const Strings& files) {
  try {
    for (const fs::path& thread : fs::directory_iterator(process / "task")) {
      for (const int fd : polled_descriptors(thread)) {
        std::error_code closed;
        const std::string file = fs::read_symlink(thread / "fd" / std::to_string(fd), closed);
        if (std::ranges::find(files, file) != files.end())
          return true;
      }
    }
  } catch (const std::system_error&) {
    // Expected: the process ends meanwhile.
  }
  return false;
}

}  // namespace

bool somebody_polls_for_input(const Strings& files) {
  // Kernel threads and this process have session id 0, and are skipped.
  return std::ranges::any_of(numbered_entries("/proc"), [&](const auto& process) {
    return getsid(static_cast<pid_t>(process.first)) > 0 && process_polls(process.second, files);
  });
}

}  // namespace kfdctl
