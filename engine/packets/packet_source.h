// SPDX-License-Identifier: MIT
#pragma once

#include "engine/packets/fields.h"

namespace kfdkit::engine {

// Where packets of varying length come from, one after another.
class PacketSource {
 public:
  virtual ~PacketSource() = default;

  // Waits until the current packet's first `count` dwords are submitted, and returns a copy that
  // lasts until the next call. No dword is read twice, so the client cannot change a packet's
  // header after its length is known.
  virtual Dwords fetch(size_t count) = 0;
  // Tells the client that the current packet has been read. Call it before an interrupt, because a
  // client that wakes up takes the packet's room in the ring to be free.
  virtual void release_packet() = 0;
  // Releases the current packet, and steps over it.
  virtual void finish_packet() = 0;
};

}  // namespace kfdkit::engine
