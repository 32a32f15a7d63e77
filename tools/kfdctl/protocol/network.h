// SPDX-License-Identifier: MIT
//
// The network between a guest and the libslirp stack in kfdctl. The addresses are those of QEMU's
// user networking. On the channel, each Ethernet frame is preceded by its size as a uint32_t.
#pragma once

#include <arpa/inet.h>

#include "tools/kfdctl/base/files.h"

namespace kfdctl::network {

constexpr const char* kPrefix = "10.0.2.0";
constexpr const char* kMask = "255.255.255.0";
constexpr const char* kHost = "10.0.2.2";  // the router, and the host's own loopback
constexpr const char* kNameServer = "10.0.2.3";
constexpr const char* kGuest = "10.0.2.15";
constexpr int kMtu = 32768;  // large, because the cost is per frame and not per byte
constexpr size_t kLargestFrame = 65536;

inline in_addr address(const char* text) { return {inet_addr(text)}; }

inline void send_frame(int channel, std::string_view frame) {
  const auto size = static_cast<uint32_t>(frame.size());
  write_all(channel, std::string(reinterpret_cast<const char*>(&size), sizeof(size)).append(frame));
}

// Returns false once the other end is gone.
inline bool receive_frame(int channel, std::string& frame) {
  uint32_t size = 0;
  if (!read_exactly(channel, &size, sizeof(size)) || size > kLargestFrame)
    return false;
  frame.resize(size);
  return read_exactly(channel, frame.data(), size);
}

}  // namespace kfdctl::network
