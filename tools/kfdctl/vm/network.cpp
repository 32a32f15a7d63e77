// SPDX-License-Identifier: MIT
#include "tools/kfdctl/vm/network.h"

#include <poll.h>
#include <slirp/libslirp.h>
#include <sys/socket.h>

#include <array>
#include <fstream>
#include <set>
#include <sstream>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/protocol/network.h"

namespace kfdctl {
namespace {

constexpr std::array<std::pair<int, short>, 5> kPollEvents{{{SLIRP_POLL_IN, POLLIN},
                                                            {SLIRP_POLL_OUT, POLLOUT},
                                                            {SLIRP_POLL_PRI, POLLPRI},
                                                            {SLIRP_POLL_ERR, POLLERR},
                                                            {SLIRP_POLL_HUP, POLLHUP}}};

int add_to_poll(int fd, int events, void* list) {
  auto& fds = *static_cast<std::vector<pollfd>*>(list);
  fds.push_back({fd, 0, 0});
  for (const auto& [slirp, poll] : kPollEvents)
    fds.back().events |= events & slirp ? poll : 0;
  return static_cast<int>(fds.size() - 1);
}

int polled_events(int index, void* list) {
  int events = 0;
  for (const auto& [slirp, poll] : kPollEvents)
    events |= (*static_cast<std::vector<pollfd>*>(list))[index].revents & poll ? slirp : 0;
  return events;
}

// The timer callbacks stay null: libslirp uses timers only for IPv6, which is turned off here.
SlirpCb slirp_callbacks() {
  SlirpCb callbacks{};
  callbacks.send_packet = [](const void* frame, size_t size, void* channel) -> ssize_t {
    try {
      network::send_frame(*static_cast<int*>(channel), {static_cast<const char*>(frame), size});
    } catch (const std::system_error&) {
      // Expected: the guest is gone, which the next read finds too.
    }
    return static_cast<ssize_t>(size);
  };
  callbacks.guest_error = [](const char*, void*) {};
  callbacks.clock_get_ns = [](void*) -> int64_t {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  callbacks.register_poll_fd = callbacks.unregister_poll_fd = [](int, void*) {};
  callbacks.notify = [](void*) {};
  return callbacks;
}

void run_stack(int channel) {
  SlirpConfig settings{};
  settings.version = 4;
  settings.in_enabled = true;
  settings.vnetwork = network::address(network::kPrefix);
  settings.vnetmask = network::address(network::kMask);
  settings.vhost = network::address(network::kHost);
  settings.vnameserver = network::address(network::kNameServer);
  settings.vdhcp_start = network::address(network::kGuest);
  settings.if_mtu = settings.if_mru = network::kMtu;
  const SlirpCb callbacks = slirp_callbacks();
  const std::unique_ptr<Slirp, void (*)(Slirp*)> slirp(slirp_new(&settings, &callbacks, &channel),
                                                       slirp_cleanup);
  if (!slirp)
    return complain("the guest has no network, because libslirp does not start");

  for (std::string frame;;) {
    std::vector<pollfd> fds{{channel, POLLIN, 0}};
    uint32_t timeout = UINT32_MAX;
    slirp_pollfds_fill(slirp.get(), &timeout, add_to_poll, &fds);
    const bool failed = poll(fds.data(), fds.size(), static_cast<int>(timeout)) < 0;
    slirp_pollfds_poll(slirp.get(), failed, polled_events, &fds);
    if (!fds.front().revents)
      continue;
    if (!network::receive_frame(channel, frame))
      return;
    slirp_input(slirp.get(), reinterpret_cast<const uint8_t*>(frame.data()),
                static_cast<int>(frame.size()));
  }
}

}  // namespace

NetworkStack::NetworkStack(UniqueFd channel)
    : channel_(std::move(channel)), thread_(run_stack, channel_.get()) {}

NetworkStack::~NetworkStack() {
  shutdown(channel_.get(), SHUT_RDWR);
  thread_.join();
}

std::vector<uint16_t> listening_ports() {
  // As proc(5) shows them: 127.0.0.1, any address, any of IPv6 too, and 127.0.0.1 as one of IPv6.
  const std::set<std::string> reachable{"0100007F", std::string(8, '0'), std::string(32, '0'),
                                        "0000000000000000FFFF00000100007F"};
  constexpr std::string_view kListening = "0A";

  std::set<uint16_t> ports;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream sockets(table);
    for (std::string line; std::getline(sockets, line);) {
      std::string index, local, remote, state;
      std::istringstream(line) >> index >> local >> remote >> state;
      const size_t colon = local.find(':');
      if (state == kListening && reachable.contains(local.substr(0, colon)))
        ports.insert(std::stoi(local.substr(colon + 1), nullptr, 16));
    }
  }
  return {ports.begin(), ports.end()};
}

std::string resolver_configuration() {
  std::string text = fmt::format("nameserver {}\n", network::kNameServer);
  std::ifstream host("/etc/resolv.conf");
  for (std::string line; std::getline(host, line);) {
    if (!line.starts_with("nameserver"))
      text += line + '\n';
  }
  return text;
}

}  // namespace kfdctl
