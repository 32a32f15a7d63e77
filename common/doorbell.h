// SPDX-License-Identifier: MIT
//
// Recognises the mistakes that a program can make when it submits packets, from a queue's doorbell
// and pointers. The engine warns of them, and `kfdctl ps` shows them. docs/runtimes.md has the
// rules.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kfdkit {

enum class DoorbellMistake {
  kNone,
  // A correct program never gets into one of these states.
  kHalfStored,
  kDwordsForBytes,
  kBytesForDwords,
  kWritePointerLags,
  // A correct program passes through these while it submits. They are mistakes only if they last.
  kNotRung,
  kPartOfPacket,
};

// Read the members in their order. A program stores the write pointer before the doorbell, so then
// the write pointer is never older.
struct QueuePointers {
  enum class Format { kAql, kPm4, kSdma };

  bool operator==(const QueuePointers&) const = default;

  Format format = Format::kAql;
  uint64_t ring_bytes = 0;
  bool narrow = false;  // The doorbell has 32 bits, and PM4's and SDMA's wraps with the ring.
  uint64_t read = 0;
  std::optional<uint64_t> doorbell{};  // Empty until it is first rung.
  uint64_t write = 0;
  bool ignores_valid_packet = false;  // AQL: the next header is valid, but the queue sleeps.
  bool awaits_rest = false;           // PM4, SDMA: the doorbell covers only a part of a packet.
};

inline bool is_certain(DoorbellMistake mistake) {
  return mistake != DoorbellMistake::kNone && mistake < DoorbellMistake::kNotRung;
}

// An AQL doorbell should be below the write pointer. One that equals it is common and harmless.
inline DoorbellMistake find_aql_mistake(const QueuePointers& queue) {
  if (queue.read > queue.write || (!queue.narrow && queue.doorbell > queue.write))
    return DoorbellMistake::kWritePointerLags;
  return queue.ignores_valid_packet && queue.write > queue.read ? DoorbellMistake::kNotRung
                                                                : DoorbellMistake::kNone;
}

inline DoorbellMistake find_mistake(const QueuePointers& queue) {
  using enum DoorbellMistake;
  constexpr uint64_t kDword = sizeof(uint32_t);

  // A doorbell starts with all bits set.
  if (!queue.narrow && queue.doorbell.value_or(0) >> 32 == UINT32_MAX)
    return kHalfStored;
  if (queue.format == QueuePointers::Format::kAql)
    return find_aql_mistake(queue);

  const bool sdma = queue.format == QueuePointers::Format::kSdma;
  const uint64_t doorbell = queue.doorbell.value_or(0);
  if (sdma && doorbell % kDword != 0)
    return kDwordsForBytes;

  const uint64_t capacity = sdma ? queue.ring_bytes : queue.ring_bytes / kDword;
  const auto position = [&](uint64_t pointer) {
    return queue.narrow ? (pointer - queue.read) & (capacity - 1) : pointer;
  };
  if (position(queue.write) < position(doorbell))
    return !sdma && doorbell == queue.write * kDword ? kBytesForDwords : kWritePointerLags;
  if (position(queue.write) > position(doorbell))
    return kNotRung;
  return queue.awaits_rest ? kPartOfPacket : kNone;
}

// A sentence for the developer, or an empty string for kNone.
inline std::string explain(DoorbellMistake mistake, const QueuePointers& queue) {
  using enum DoorbellMistake;
  using enum QueuePointers::Format;

  const std::string doorbell = "the doorbell is " + std::to_string(queue.doorbell.value_or(0));
  const std::string write = "the write pointer is " + std::to_string(queue.write);
  const std::string units =
      queue.format == kSdma  ? "an SDMA queue's doorbell and write pointer count bytes, not dwords"
      : queue.format == kPm4 ? "a PM4 queue's doorbell and write pointer count dwords, not bytes"
      : queue.narrow         ? "an AQL queue's doorbell and write pointer count packets"
                             : "an AQL queue's write pointer counts packets, and its doorbell "
                               "takes the index of the last";
  switch (mistake) {
    case kNone:
      break;
    case kHalfStored:
      return "only the low 32 bits of the doorbell were stored, and this GPU's doorbells have 64: "
             "use Queue_DoorBell_aql for every type of queue";
    case kDwordsForBytes:
      return doorbell + ", which is no multiple of 4: " + units;
    case kBytesForDwords:
      return doorbell + ", but " + write + ": " + units;
    case kWritePointerLags:
      return doorbell + ", but " + write + ": store the write pointer before the doorbell; " +
             units;
    case kNotRung:
      if (!queue.doorbell)
        return write + ", but the doorbell was never rung";
      return write + ", but " + doorbell + ": ring it after each submission; " + units;
    case kPartOfPacket:
      return doorbell + ", which is in the middle of a packet: check the packet's length; " + units;
  }
  return {};
}

}  // namespace kfdkit
