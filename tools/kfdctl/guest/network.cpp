// SPDX-License-Identifier: MIT
#include "tools/kfdctl/guest/network.h"

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <net/route.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include <cstring>
#include <thread>
#include <tuple>

#include "common/system_error.h"
#include "tools/kfdctl/guest/channels.h"
#include "tools/kfdctl/protocol/network.h"

namespace kfdctl {
namespace {

using kfdkit::checked;

constexpr const char* kInterface = "eth0";

UniqueFd make_tcp_socket() {
  return UniqueFd(checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"));
}

sockaddr endpoint(const char* address, uint16_t port = 0) {
  return std::bit_cast<sockaddr>(sockaddr_in{AF_INET, htons(port), network::address(address), {}});
}

void configure(int fd, const char* interface, unsigned long setting, ifreq request) {
  std::strcpy(request.ifr_name, interface);
  checked(ioctl(fd, setting, &request), interface);
}

void add_route_to_host() {
  const UniqueFd any = make_tcp_socket();
  const auto set = [&](unsigned long setting, const decltype(ifreq::ifr_ifru)& value) {
    configure(any.get(), kInterface, setting, {{}, value});
  };
  set(SIOCSIFMTU, {.ifru_mtu = network::kMtu});
  set(SIOCSIFADDR, {.ifru_addr = endpoint(network::kGuest)});
  set(SIOCSIFNETMASK, {.ifru_netmask = endpoint(network::kMask)});
  set(SIOCSIFFLAGS, {.ifru_flags = IFF_UP});
  rtentry route{};
  route.rt_dst = route.rt_genmask = endpoint("0.0.0.0");
  route.rt_gateway = endpoint(network::kHost);
  route.rt_flags = RTF_UP | RTF_GATEWAY;
  checked(ioctl(any.get(), SIOCADDRT, &route), "cannot add the default route");
}

void copy_until_end(int from, int to) {
  const int on = 1;
  setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  std::vector<char> buffer(network::kLargestFrame);
  ssize_t size = 0;
  while ((size = read(from, buffer.data(), buffer.size())) > 0 &&
         send(to, buffer.data(), size, MSG_NOSIGNAL) == size) {
  }
  shutdown(to, size == 0 ? SHUT_WR : SHUT_RDWR);
}

void forward_connection(const UniqueFd& client, uint16_t port) {
  const UniqueFd server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr host = endpoint(network::kHost, port);
  if (connect(server.get(), &host, sizeof(host)) < 0)
    return;
  const std::jthread upstream(copy_until_end, client.get(), server.get());
  copy_until_end(server.get(), client.get());
}

void forward_port(uint16_t port) {
  UniqueFd listener = make_tcp_socket();
  const sockaddr local = endpoint("127.0.0.1", port);
  checked(bind(listener.get(), &local, sizeof(local)), "bind");
  checked(listen(listener.get(), SOMAXCONN), "listen");
  std::thread([listener = std::move(listener), port] {
    for (;;) {
      if (UniqueFd client(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)); client)
        std::thread(forward_connection, std::move(client), port).detach();
    }
  }).detach();
}

}  // namespace

void raise_loopback() {
  configure(make_tcp_socket().get(), "lo", SIOCSIFFLAGS, {{}, {.ifru_flags = IFF_UP}});
}

void connect_network(UniqueFd channel_fd, const std::vector<uint16_t>& host_ports) {
  const auto channel = std::make_shared<UniqueFd>(std::move(channel_fd));
  const auto tap = std::make_shared<UniqueFd>(open_file("/dev/net/tun", O_RDWR));
  configure(tap->get(), kInterface, TUNSETIFF, {{}, {.ifru_flags = IFF_TAP | IFF_NO_PI}});
  add_route_to_host();

  start_relay([channel, tap] {
    std::string frame(network::kLargestFrame, '\0');
    for (;;) {
      const ssize_t size = checked(read(tap->get(), frame.data(), frame.size()), kInterface);
      network::send_frame(channel->get(), std::string_view(frame).substr(0, size));
    }
  });
  start_relay([channel, tap] {
    // A frame that does not fit the guest's queue is dropped, as on any network.
    for (std::string frame; network::receive_frame(channel->get(), frame);)
      std::ignore = write(tap->get(), frame.data(), frame.size());
  });
  for (const uint16_t port : host_ports)
    forward_port(port);
}

}  // namespace kfdctl
