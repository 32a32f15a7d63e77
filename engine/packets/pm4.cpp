// SPDX-License-Identifier: MIT
#include "engine/packets/pm4.h"

#include "engine/packets/compute_registers.h"
#include "engine/queue/queue_error.h"

namespace kfdkit::engine {
namespace {

enum Opcode : uint32_t {
  kNop = 0x10,
  kDispatchDirect = 0x15,
  kWriteData = 0x37,
  kWaitRegMem = 0x3c,
  kIndirectBuffer = 0x3f,
  kEventWrite = 0x46,
  kReleaseMem = 0x49,
  kAcquireMem = 0x58,
  kSetShReg = 0x76,
};

// SET_SH_REG counts registers from a point this far before the first COMPUTE_* register.
constexpr uint32_t kFirstComputeRegister = 0x200;

enum Register : size_t {
  kStartX = 0x04,
  kNumThreadX = 0x07,
  kProgramLow = 0x0c,
  kProgramHigh = 0x0d,
  kRsrc1 = 0x12,
  kRsrc2 = 0x13,
  kTmpringSize = 0x18,
  kUserData = 0x40,
};

// Bits of a dispatch's initiator.
enum Initiator : unsigned {
  kShaderEnabled = 0,
  kPartialWorkgroups = 1,
  kStartAtZero = 2,
  kSizeInWorkItems = 5,
  kWave32 = 15,
};

// A type 2 packet is one dword of filler.
uint32_t opcode(uint32_t header) { return bits(header, 31, 30) == 2 ? kNop : bits(header, 15, 8); }

size_t packet_dwords(uint32_t header) {
  constexpr uint32_t kHeaderOnly = 0x3fff;

  const uint32_t type = bits(header, 31, 30);
  const uint32_t count = bits(header, 29, 16);
  if (type < 2)
    throw QueueError(cause::kPacket, "{:#010x} is not the header of a PM4 compute packet", header);
  return type == 2 || (opcode(header) == kNop && count == kHeaderOnly) ? 1 : count + 2;
}

Dwords at_least(size_t dwords, Dwords packet) {
  if (packet.size() < dwords)
    throw QueueError(cause::kPacket, "PM4 packet {:#x} has {} dwords, and needs {}",
                     opcode(packet[0]), packet.size(), dwords);
  return packet;
}

using IndirectBuffer = Pm4Progress::IndirectBuffer;

IndirectBuffer buffer_named_by(Dwords packet) {
  return {qword(at_least(4, packet), 1) & 0xffff'ffff'fffc, bits(packet[3], 19, 0)};
}

void fetch_packet(AddressSpace& memory, const IndirectBuffer& buffer,
                  std::vector<uint32_t>& packet) {
  const auto header = memory.read<uint32_t>(buffer.address);
  const size_t size = packet_dwords(header);
  if (size > buffer.dwords)
    throw QueueError(cause::kPacket, "the PM4 packet at {:#x} runs past its indirect buffer",
                     buffer.address);
  packet.resize(size);
  memory.read(buffer.address, packet.data(), size * sizeof(uint32_t));
  packet[0] = header;  // The client may have changed the header since the size was taken from it.
}

}  // namespace

bool Pm4Processor::is_indirect_buffer(uint32_t header) {
  return bits(header, 31, 30) == 3 && opcode(header) == kIndirectBuffer;
}

void Pm4Processor::run_ring() {
  Ring& ring = ring_.emplace(queue_);
  // The queue was unloaded inside an indirect buffer. The ring's packet is not fetched again: an
  // interrupt may have released it, and the client may have overwritten it since.
  if (progress_.depth != 0) {
    finish_indirect();
    ring.finish_packet();
  }
  for (;; ring.finish_packet()) {
    // The header is checked first, because a longer packet would wait for the rest of its dwords.
    const uint32_t header = ring.fetch(1)[0];
    check_resumed({&header, 1});
    const Dwords packet = ring.fetch(packet_dwords(header));
    check_resumed(packet);
    run_packet(packet);
  }
}

// Only the dispatch that started a preempted grid may run next. Packets in an AQL slot need no such
// check, because the AQL processor compares the whole slot.
void Pm4Processor::check_resumed(Dwords packet) {
  if (queue_.progress().grid.preempted != 0)
    progress_.dispatch.require_same(packet);
}

void Pm4Processor::run_slot(Dwords packets) {
  uint32_t& done = progress_.slot_dwords_done;
  while (done < packets.size()) {
    const size_t size = packet_dwords(packets[done]);
    if (size > packets.size() - done)
      throw QueueError(cause::kPacket, "PM4 packet {:#x} runs past its slot",
                       opcode(packets[done]));
    run_packet(packets.subspan(done, size));
    done += size;
  }
  done = 0;
}

void Pm4Processor::run_packet(Dwords packet) {
  if (is_indirect_buffer(packet[0]))
    return run_indirect(packet);
  execute(packet);
}

void Pm4Processor::run_indirect(Dwords packet) {
  if (progress_.depth == 0)  // Otherwise this packet is being resumed.
    progress_.buffers[progress_.depth++] = buffer_named_by(packet);
  finish_indirect();
}

void Pm4Processor::finish_indirect() {
  constexpr unsigned kChain = 20;

  std::vector<uint32_t> packet;
  while (progress_.depth != 0) {
    IndirectBuffer& buffer = progress_.buffers[progress_.depth - 1];
    if (buffer.dwords == 0) {
      --progress_.depth;
      continue;
    }
    queue_.preemption_point();
    fetch_packet(queue_.memory(), buffer, packet);
    check_resumed(packet);
    const size_t bytes = packet.size() * sizeof(uint32_t);
    if (has_packet_trait(queue_.target(), KFDKIT_PACKETS_EXECUTABLE_IBS))
      queue_.memory().require_executable(buffer.address, bytes);

    // The buffer advances only after the packet has run, so that a preempted packet is fetched
    // again.
    const IndirectBuffer rest = {buffer.address + bytes, buffer.dwords - packet.size()};
    if (!is_indirect_buffer(packet[0])) {
      execute(packet);
      buffer = rest;
    } else if (bit(at_least(4, packet)[3], kChain)) {
      buffer = buffer_named_by(packet);
    } else if (progress_.depth < progress_.buffers.size()) {
      buffer = rest;
      progress_.buffers[progress_.depth++] = buffer_named_by(packet);
    } else {
      throw QueueError(cause::kPacket, "indirect buffers nest more than {} deep",
                       progress_.buffers.size());
    }
  }
}

void Pm4Processor::execute(Dwords packet) {
  switch (opcode(packet[0])) {
    case kNop:
    // These flush caches or wait for earlier dispatches. The host's caches are coherent, the
    // shader core notices changed code by itself, and earlier dispatches have finished.
    case kAcquireMem:
    case kEventWrite:
      return;
    case kWriteData:
      return write_data(at_least(5, packet));
    case kWaitRegMem:
      return wait_for_memory(at_least(7, packet));
    case kReleaseMem:
      return release_memory(at_least(7, packet));
    case kSetShReg:
      return set_registers(at_least(3, packet));
    case kDispatchDirect:
      return dispatch(at_least(5, packet));
    default:
      throw QueueError(cause::kPacket, "unsupported PM4 packet: opcode {:#x}", opcode(packet[0]));
  }
}

void Pm4Processor::write_data(Dwords packet) {
  constexpr uint32_t kL2 = 2;
  constexpr uint32_t kMemory = 5;
  constexpr unsigned kOneAddress = 16;

  const uint32_t destination = bits(packet[1], 11, 8);
  if (destination != kL2 && destination != kMemory)
    throw QueueError(cause::kPacket, "WRITE_DATA's destination {} is not memory", destination);
  write_dwords(queue_.memory(), qword(packet, 2),
               bit(packet[1], kOneAddress) ? packet.last(1) : packet.subspan(4));
}

void Pm4Processor::wait_for_memory(Dwords packet) {
  constexpr uint32_t kPlainWaitOnMemory = 1;

  if (bits(packet[1], 7, 4) != kPlainWaitOnMemory)
    throw QueueError(cause::kPacket, "WAIT_REG_MEM can only wait for memory");
  poll_dword(queue_, qword(packet, 2), packet[5], bits(packet[1], 2, 0), packet[4]);
}

void Pm4Processor::release_memory(Dwords packet) {
  enum Data { kNoData, kDword, kQword, kGpuClock, kPerformanceClock };
  enum Interrupt { kNever, kOnly, kAfterWrite, kWriteAlone, kWithContext };

  const uint32_t data = bits(packet[2], 31, 29);
  const uint32_t interrupt = bits(packet[2], 26, 24);
  if (data > kPerformanceClock || interrupt > kWithContext || bit(packet[2], 17))
    throw QueueError(cause::kPacket, "RELEASE_MEM has the unsupported selectors {:#010x}",
                     packet[2]);

  // The ring is released before the data is written, and not only before the interrupt: another
  // queue's interrupt may wake the client, which then sees the data and reuses the ring.
  const bool interrupts = interrupt != kNever && interrupt != kWriteAlone;
  if (interrupts && ring_)
    ring_->release_packet();

  const uint64_t address = qword(packet, 3);
  if (data == kDword)
    queue_.memory().store_release(address, packet[5]);
  else if (data != kNoData)
    queue_.memory().store_release(address, data == kQword ? qword(packet, 5) : queue_.timestamp());
  if (interrupts)
    queue_.interrupt(packet.size() > 7 ? packet[7] : packet[5]);
}

void Pm4Processor::set_registers(Dwords packet) {
  const uint32_t first = bits(packet[1], 15, 0);
  const Dwords values = packet.subspan(2);
  auto& registers = progress_.registers;
  if (first < kFirstComputeRegister ||
      first - kFirstComputeRegister + values.size() > registers.size())
    throw QueueError(cause::kPacket, "SET_SH_REG of {} registers at {:#x} leaves COMPUTE_*",
                     values.size(), first);
  std::copy(values.begin(), values.end(), &registers[first - kFirstComputeRegister]);
}

void Pm4Processor::dispatch(Dwords packet) {
  const uint32_t initiator = packet[4];
  if (!bit(initiator, kShaderEnabled))
    return;

  const kfdkit_target& target = queue_.target();
  const auto& registers = progress_.registers;
  Grid grid = make_grid(queue_.info());
  isa::Dispatch& dispatch = grid.dispatch;
  dispatch.entry = (uint64_t{bits(registers[kProgramHigh], 7, 0)} << 32 | registers[kProgramLow])
                   << 8;
  dispatch.has_kernel_descriptor = false;
  dispatch.rsrc1 = registers[kRsrc1];
  dispatch.rsrc2 = registers[kRsrc2];
  dispatch.rsrc3 = registers[target.emulation->rsrc3_register];
  dispatch.lds_bytes = bits(dispatch.rsrc2, 23, 15) * target.emulation->lds_granule_bytes;
  dispatch.wave32 = has_isa_trait(target, KFDKIT_ISA_WAVE32) && bit(initiator, kWave32);
  std::copy_n(&registers[kUserData], dispatch.user_sgprs.size(), dispatch.user_sgprs.begin());
  if (uses_scratch(dispatch))
    set_scratch(grid, registers[kTmpringSize]);

  for (size_t axis = 0; axis < grid.size.size(); ++axis) {
    const uint64_t size = packet[1 + axis];
    const uint32_t whole = bits(registers[kNumThreadX + axis], 15, 0);
    const uint32_t partial = bits(registers[kNumThreadX + axis], 31, 16);
    dispatch.workgroup_size[axis] = whole;
    grid.first_workgroup[axis] = bit(initiator, kStartAtZero) ? 0 : registers[kStartX + axis];
    if (bit(initiator, kSizeInWorkItems))
      grid.size[axis] = size;
    else if (bit(initiator, kPartialWorkgroups) && size != 0 && partial != 0)
      grid.size[axis] = (size - 1) * whole + std::min(partial, whole);
    else
      grid.size[axis] = size * whole;
  }
  progress_.dispatch.remember(packet);
  scheduler_.run(grid);
}

}  // namespace kfdkit::engine
