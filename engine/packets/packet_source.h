// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace kfdkit::engine {

// The engine's private copy of a PM4 or SDMA packet.
using Dwords = std::span<const uint32_t>;

// The 64-bit value whose low half is at `index`.
constexpr uint64_t qword(Dwords words, size_t index) {
  return uint64_t{words[index + 1]} << 32 | words[index];
}

// A stream of PM4 or SDMA packets, which vary in length.
class PacketSource {
 public:
  virtual ~PacketSource() = default;

  // Waits until the current packet's first `count` dwords are submitted, and returns a copy that
  // lasts until the next call. No dword is read twice, so the client cannot change a packet's
  // header after its length is known.
  virtual Dwords fetch(size_t count) = 0;
  // Tells the client that the current packet has been read. Call it before an interrupt, because a
  // client that wakes up assumes that the packet's space in the ring is free.
  virtual void release_packet() = 0;
  // Releases the current packet, and steps over it.
  virtual void finish_packet() = 0;

  // For messages: as much of the current packet as has been fetched, and where it is.
  virtual Dwords fetched() const = 0;
  virtual std::string place() const = 0;
};

}  // namespace kfdkit::engine
