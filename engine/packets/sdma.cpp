// SPDX-License-Identifier: MIT
#include "engine/packets/sdma.h"

#include <cwchar>

#include "engine/base/bits.h"
#include "engine/packets/copier.h"
#include "engine/packets/ring.h"
#include "engine/queue/queue_error.h"

namespace kfdkit::engine {
namespace {

// The low half of a packet's header.
constexpr uint32_t operation(uint32_t opcode, uint32_t sub_opcode = 0) {
  return sub_opcode << 8 | opcode;
}

enum class SdmaOperation : uint32_t {
  kNop = operation(0),
  kCopyLinear = operation(1),
  kCopyRectangle = operation(1, 4),
  kWriteLinear = operation(2),
  kFence = operation(5),
  kTrap = operation(6),
  kPoll = operation(8),
  kAtomic = operation(10),
  kFill = operation(11),
  kGlobalTimestamp = operation(13, 2),
  kCacheControl = operation(17, 1),
};

// One side of a rectangle copy, in bytes.
struct Surface {
  Surface(Dwords words, unsigned element_shift, const kfdkit_sdma_format& format)
      : pitch((uint64_t{bits(words[3], format.last_pitch_bit, format.first_pitch_bit)} + 1)
              << element_shift),
        slice((uint64_t{bits(words[4], 27, 0)} + 1) << element_shift),
        origin(qword(words, 0) + (bits(words[2], 13, 0) << element_shift) +
               bits(words[2], 29, 16) * pitch + bits(words[3], format.depth_bits - 1, 0) * slice) {}

  uint64_t row(uint32_t y, uint32_t z) const { return origin + y * pitch + z * slice; }

  uint64_t pitch;
  uint64_t slice;
  uint64_t origin;
};

class SdmaProcessor {
 public:
  SdmaProcessor(Queue& queue, PacketSource& source, size_t max_threads)
      : queue_(queue), memory_(queue.memory()), source_(source), copier_(queue, max_threads > 1) {}

  void run_packet() {
    const uint32_t header = source_.fetch(1)[0];
    check_resumed({&header, 1});
    execute(header);
    parts_reached_ = queue_.progress().sdma_parts_done = 0;
    source_.finish_packet();
  }

 private:
  const kfdkit_sdma_format& format() const { return queue_.target().emulation->sdma; }
  uint32_t count(uint32_t word, unsigned width) const {
    return bits(word, width - 1, 0) + format().count_bias;
  }
  uint32_t byte_count(uint32_t word) const { return count(word, format().byte_count_bits); }

  void execute(uint32_t header) {
    switch (static_cast<SdmaOperation>(bits(header, 15, 0))) {
      case SdmaOperation::kNop:
        source_.fetch(1 + bits(header, 29, 16));
        return;
      case SdmaOperation::kCopyLinear:
        return copy_linear(source_.fetch(bit(header, 27) ? 9 : 7));  // A broadcast has two targets.
      case SdmaOperation::kCopyRectangle:
        return copy_rectangle(source_.fetch(13));
      case SdmaOperation::kWriteLinear:
        return write(source_.fetch(4 + count(source_.fetch(4)[3], format().dword_count_bits)), 4);
      case SdmaOperation::kFence:
        return write(source_.fetch(4), 3);
      case SdmaOperation::kTrap:
        return trap(source_.fetch(2));
      case SdmaOperation::kPoll:
        return poll(source_.fetch(6));
      case SdmaOperation::kAtomic:
        return atomic(source_.fetch(8));
      case SdmaOperation::kFill:
        return fill(source_.fetch(5));
      case SdmaOperation::kGlobalTimestamp:
        return timestamp(source_.fetch(3));
      case SdmaOperation::kCacheControl:
        source_.fetch(5);  // The host's caches are coherent.
        return;
      default:
        throw QueueError(cause::kPacket, "unsupported SDMA packet: opcode {}, sub-opcode {}",
                         bits(header, 7, 0), bits(header, 15, 8));
    }
  }

  void check_resumed(Dwords packet) {
    if (queue_.progress().sdma_parts_done != 0)
      queue_.progress().sdma_packet.require_same(packet);
  }

  // Call it for each packet that runs in parts, before the first part.
  void begin_parts(Dwords packet) {
    check_resumed(packet);
    queue_.progress().sdma_packet.remember(packet);
  }

  // Calls part(offset, size) for pieces that are contiguous on the host, with a preemption point
  // before each. A packet that is resumed skips the pieces that it has done, because repeating an
  // overlapping copy would change its result.
  template <class Part>
  void in_parts(uint64_t size, Part part) {
    uint64_t& parts_done = queue_.progress().sdma_parts_done;
    for (uint64_t done = 0; done < size; done += AddressSpace::kContiguous) {
      if (parts_reached_++ < parts_done)
        continue;
      queue_.preemption_point();
      part(done, std::min(size - done, AddressSpace::kContiguous));
      ++parts_done;
    }
  }

  template <class Part>
  void in_guarded_parts(uint64_t size, Part part) {
    in_parts(size,
             [&](uint64_t offset, size_t bytes) { memory_.guarded([&] { part(offset, bytes); }); });
  }

  void copy(uint64_t target, uint64_t source, uint64_t size) {
    in_parts(size, [&](uint64_t offset, size_t part) {
      copier_.copy(target + offset, source + offset, part);
    });
  }

  static void refuse_byte_swaps(uint32_t parameters) {
    if (bits(parameters, 17, 16) != 0 || bits(parameters, 25, 24) != 0)
      throw QueueError(cause::kPacket, "an SDMA copy that swaps bytes is not supported");
  }

  void copy_linear(Dwords packet) {
    begin_parts(packet);
    refuse_byte_swaps(packet[2]);
    for (size_t target = 5; target < packet.size(); target += 2)
      copy(qword(packet, target), qword(packet, 3), byte_count(packet[1]));
  }

  void copy_rectangle(Dwords packet) {
    constexpr unsigned kLargestElementShift = 4;

    begin_parts(packet);
    const unsigned shift = bits(packet[0], 31, 29);
    if (shift > kLargestElementShift)
      throw QueueError(cause::kPacket, "an SDMA rectangle has elements of {} bytes", 1U << shift);
    refuse_byte_swaps(packet[12]);

    const Surface source(packet.subspan(1), shift, format());
    const Surface target(packet.subspan(6), shift, format());
    const uint32_t width = (bits(packet[11], 13, 0) + 1) << shift;
    for (uint32_t z = 0; z <= bits(packet[12], format().depth_bits - 1, 0); ++z) {
      for (uint32_t y = 0; y <= bits(packet[11], 29, 16); ++y)
        copy(target.row(y, z), source.row(y, z), width);
    }
  }

  void write(Dwords packet, size_t first_data) {
    write_dwords(memory_, qword(packet, 1), packet.subspan(first_data));
  }

  void trap(Dwords packet) {
    source_.release_packet();
    queue_.interrupt(bits(packet[1], 27, 0));
  }

  void poll(Dwords packet) {
    // The only register that a user queue polls is the one that flushes the host data path
    // (HDP). A virtual GPU has no such cache, so that poll ends at once.
    if (bit(packet[0], 31))
      poll_dword(queue_, qword(packet, 1), packet[4], bits(packet[0], 30, 28), packet[3]);
  }

  void atomic(Dwords packet) {
    constexpr uint32_t kAdd32 = 15;
    constexpr uint32_t kAdd64 = 47;

    const uint32_t function = bits(packet[0], 31, 25);
    if (function == kAdd32)
      memory_.add(qword(packet, 1), packet[3]);
    else if (function == kAdd64)
      memory_.add(qword(packet, 1), qword(packet, 3));
    else
      throw QueueError(cause::kPacket, "unsupported SDMA atomic operation {}", function);
  }

  void fill(Dwords packet) {
    constexpr uint32_t kBytes = 0;
    constexpr uint32_t kDwords = 2;

    begin_parts(packet);
    const uint64_t target = qword(packet, 1);
    const uint32_t size = byte_count(packet[4]);
    const uint32_t unit = bits(packet[0], 31, 30);
    if (unit == kBytes) {
      in_guarded_parts(size, [&](uint64_t offset, size_t part) {
        std::memset(memory_.host_for_stores(target + offset), static_cast<uint8_t>(packet[3]),
                    part);
      });
    } else if (unit == kDwords) {
      // The low two bits of the address and of the count mean nothing here.
      in_guarded_parts((size + 3) & ~3U, [&](uint64_t offset, size_t part) {
        static_assert(sizeof(wchar_t) == sizeof(uint32_t));
        std::wmemset(
            reinterpret_cast<wchar_t*>(memory_.host_for_stores((target & ~uint64_t{3}) + offset)),
            static_cast<wchar_t>(packet[3]), part / sizeof(uint32_t));
      });
    } else {
      throw QueueError(cause::kPacket, "an SDMA fill has the unknown element size {}", unit);
    }
  }

  void timestamp(Dwords packet) { memory_.store_release(qword(packet, 1), queue_.timestamp()); }

  Queue& queue_;
  AddressSpace& memory_;
  PacketSource& source_;
  Copier copier_;
  uint64_t parts_reached_ = 0;  // In the current packet, skipped ones included.
};

}  // namespace

void run_sdma_packets(Queue& queue, PacketSource&& source, size_t max_threads) {
  for (SdmaProcessor processor(queue, source, max_threads);;)
    processor.run_packet();
}

}  // namespace kfdkit::engine
