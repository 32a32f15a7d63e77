// SPDX-License-Identifier: MIT
#include "engine/packets/sdma.h"

#include <cwchar>

#include "engine/packets/describe.h"
#include "engine/packets/ring.h"
#include "engine/queue/queue_error.h"

namespace kfdkit::engine {
namespace {

void refuse_byte_swaps(uint32_t swap) {
  if (swap != 0)
    throw QueueError(cause::kPacket, "an SDMA copy that swaps bytes is not supported");
}

// The host copies and fills in any order, but a fault is to name the first bad address, as that of
// a DMA engine would. So after a fault this throws for the first page that is bad in the same way.
template <class Access>
void blame_first_bad_page(AddressSpace& memory, uint64_t target, uint64_t source, size_t size,
                          Access access) {
  try {
    access();
  } catch (const MemoryFault& fault) {
    const uint64_t start = fault.access == MemoryFault::Access::kWrite ? target : source;
    if (!fault.out_of_memory && fault.address - start < size)
      memory.probe(start, fault.address - start + 1, fault.access);
    throw;
  }
}

}  // namespace

void SdmaProcessor::run() {
  for (;;)
    run_packet();
}

std::string SdmaProcessor::describe_packet() const {
  return source_->fetched().empty() ? ""
                                    : describe_sdma(source_->fetched(), format(), source_->place());
}

void SdmaProcessor::run_packet() {
  const uint32_t header = source_->fetch(1)[0];
  check_resumed({&header, 1});
  const bool known = sdma::Packets::find(
      sdma::operation_of(header), [this]<class Packet>(std::type_identity<Packet>) {
        const Dwords start = source_->fetch(Packet::kDwords);
        const Dwords packet =
            source_->fetch(Packet::kDwords + Packet::extra_dwords(start, format()));
        queue_.begin_packet();
        execute(Packet(packet, format()));
      });
  if (!known)
    throw QueueError(cause::kPacket, "unsupported SDMA packet: opcode {}, sub-opcode {}",
                     bits(header, 7, 0), bits(header, 15, 8));
  parts_reached_ = queue_.progress().sdma_parts_done = 0;
  source_->finish_packet();
}

void SdmaProcessor::check_resumed(Dwords packet) {
  if (queue_.progress().sdma_parts_done != 0)
    queue_.progress().sdma_packet.require_same(packet);
}

// Call it for each packet that runs in parts, before the first part.
void SdmaProcessor::begin_parts(Dwords packet) {
  check_resumed(packet);
  queue_.progress().sdma_packet.remember(packet);
}

// Calls part(offset, size) for pieces that are contiguous on the host, with a preemption point
// before each. A packet that is resumed skips the pieces that it has done, because repeating an
// overlapping copy would change its result.
template <class Part>
void SdmaProcessor::in_parts(uint64_t size, Part part) {
  uint64_t& parts_done = queue_.progress().sdma_parts_done;
  for (uint64_t done = 0; done < size; done += AddressSpace::kContiguous) {
    if (parts_reached_++ < parts_done)
      continue;
    queue_.preemption_point();
    part(done, std::min(size - done, AddressSpace::kContiguous));
    ++parts_done;
  }
}

void SdmaProcessor::copy(uint64_t target, uint64_t source, uint64_t size) {
  in_parts(size, [&](uint64_t offset, size_t part) {
    blame_first_bad_page(memory_, target + offset, source + offset, part,
                         [&] { copier_.copy(target + offset, source + offset, part); });
  });
}

template <class Fill>
void SdmaProcessor::fill(uint64_t target, uint64_t size, Fill fill_part) {
  in_parts(size, [&](uint64_t offset, size_t part) {
    const uint64_t start = target + offset;
    blame_first_bad_page(memory_, start, start, part, [&] {
      memory_.guarded([&] { fill_part(memory_.host_for_stores(start), part); });
    });
  });
}

void SdmaProcessor::execute(const sdma::CopyLinear& packet) {
  begin_parts(packet.dwords);
  refuse_byte_swaps(packet.swap);
  copy(packet.target, packet.source, packet.bytes);
  if (packet.broadcast)
    copy(packet.second_target, packet.source, packet.bytes);
}

void SdmaProcessor::execute(const sdma::CopyRectangle& packet) {
  constexpr uint64_t kLargestElement = 16;

  begin_parts(packet.dwords);
  if (packet.element_bytes > kLargestElement)
    throw QueueError(cause::kPacket, "an SDMA rectangle has elements of {} bytes",
                     packet.element_bytes);
  refuse_byte_swaps(packet.swap);

  const auto row = [&](const sdma::CopyRectangle::Surface& side, uint32_t y, uint32_t z) {
    return side.base +
           (side.x + (side.y + y) * side.pitch + (side.z + z) * side.slice) * packet.element_bytes;
  };
  for (uint32_t z = 0; z < packet.depth; ++z) {
    for (uint32_t y = 0; y < packet.height; ++y)
      copy(row(packet.target, y, z), row(packet.source, y, z), packet.width * packet.element_bytes);
  }
}

void SdmaProcessor::execute(const sdma::WriteLinear& packet) {
  write_dwords(memory_, packet.target, packet.values);
}

void SdmaProcessor::execute(const sdma::Fence& packet) {
  write_dwords(memory_, packet.target, packet.values);
}

void SdmaProcessor::execute(const sdma::Trap& packet) {
  source_->release_packet();
  queue_.interrupt(packet.event_id);
}

// The only register that a user queue polls is the one that flushes the host data path (HDP). A
// virtual GPU has no such cache, so that poll ends at once.
void SdmaProcessor::execute(const sdma::Poll& packet) {
  if (packet.memory)
    poll_dword(queue_, packet.source, packet.mask, packet.function, packet.reference);
}

void SdmaProcessor::execute(const sdma::Atomic& packet) {
  if (packet.function == sdma::Atomic::kAdd32)
    memory_.add(packet.target, static_cast<uint32_t>(packet.operand));
  else if (packet.function == sdma::Atomic::kAdd64)
    memory_.add(packet.target, packet.operand);
  else
    throw QueueError(cause::kPacket, "unsupported SDMA atomic operation {}", packet.function);
}

void SdmaProcessor::execute(const sdma::Fill& packet) {
  begin_parts(packet.dwords);
  if (packet.element == sdma::Fill::kByte) {
    fill(packet.target, packet.bytes, [&](std::byte* start, size_t bytes) {
      std::memset(start, static_cast<uint8_t>(packet.value), bytes);
    });
  } else if (packet.element == sdma::Fill::kDword) {
    // The low two bits of the address and of the count mean nothing here.
    fill(packet.target & ~uint64_t{3}, (packet.bytes + 3) & ~3U,
         [&](std::byte* start, size_t bytes) {
           static_assert(sizeof(wchar_t) == sizeof(uint32_t));
           std::wmemset(reinterpret_cast<wchar_t*>(start), static_cast<wchar_t>(packet.value),
                        bytes / sizeof(uint32_t));
         });
  } else {
    throw QueueError(cause::kPacket, "an SDMA fill has the unknown element size {}",
                     packet.element);
  }
}

void SdmaProcessor::execute(const sdma::Timestamp& packet) {
  memory_.store_release(packet.target, queue_.timestamp());
}

}  // namespace kfdkit::engine
