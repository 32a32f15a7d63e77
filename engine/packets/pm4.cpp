// SPDX-License-Identifier: MIT
#include "engine/packets/pm4.h"

#include "engine/packets/compute_registers.h"
#include "engine/packets/describe.h"
#include "engine/queue/queue_error.h"

namespace kfdkit::engine {
namespace {

size_t packet_dwords(uint32_t header) {
  const size_t dwords = pm4_format::dwords_of(header);
  if (dwords == 0)
    throw QueueError(cause::kPacket, "{:#010x} is not the header of a PM4 compute packet", header);
  return dwords;
}

template <class Packet>
Packet decode(Dwords packet) {
  if (packet.size() < Packet::kDwords)
    throw QueueError(cause::kPacket, "PM4 packet {:#x} has {} dwords, and needs {}",
                     Packet::kOpcode, packet.size(), Packet::kDwords);
  return Packet(packet);
}

template <class Packet>
constexpr bool kHasEffect =
    !std::is_same_v<Packet, pm4_format::Nop> && !std::is_same_v<Packet, pm4_format::AcquireMem> &&
    !std::is_same_v<Packet, pm4_format::EventWrite> &&
    !std::is_same_v<Packet, pm4_format::IndirectBuffer>;

using IndirectBuffer = Pm4Progress::IndirectBuffer;

IndirectBuffer buffer_named_by(Dwords packet) {
  const auto named = decode<pm4_format::IndirectBuffer>(packet);
  return {named.start, named.start, named.length};
}

// If this throws, `packet` has as much as could be read, for the message.
void fetch_packet(AddressSpace& memory, const IndirectBuffer& buffer,
                  std::vector<uint32_t>& packet) {
  packet.clear();
  packet.push_back(memory.read<uint32_t>(buffer.address));
  const size_t size = packet_dwords(packet[0]);
  if (size > buffer.dwords)
    throw QueueError(cause::kPacket, "the PM4 packet at {:#x} runs past its indirect buffer",
                     buffer.address);
  packet.resize(size);
  memory.read(buffer.address + sizeof(uint32_t), packet.data() + 1, (size - 1) * sizeof(uint32_t));
}

}  // namespace

bool Pm4Processor::is_indirect_buffer(uint32_t header) {
  return bits(header, 31, 30) == 3 &&
         pm4_format::opcode_of(header) == pm4_format::IndirectBuffer::kOpcode;
}

std::string Pm4Processor::describe_packet() const {
  if (!ring_)
    return {};
  if (progress_.depth != 0)
    return describe_inner_packet(ring_->place());
  return ring_->fetched().empty() ? "" : describe_pm4(ring_->fetched(), ring_->place());
}

std::string Pm4Processor::describe_inner_packet(std::string_view origin) const {
  if (progress_.depth == 0) {
    return inner_.empty() ? ""
                          : describe_pm4(inner_, fmt::format("dword {} of the slot at {}",
                                                             progress_.slot_dwords_done, origin));
  }
  const IndirectBuffer& buffer = progress_.buffers[progress_.depth - 1];
  std::string place = fmt::format("offset {:#x} of the indirect buffer at {:#x}",
                                  buffer.address - buffer.start, buffer.start);
  if (progress_.depth > 1)
    place += fmt::format(", from the indirect buffer at {:#x}", progress_.buffers[0].start);
  return describe_pm4(inner_, fmt::format("{}, from {}", place, origin));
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
    inner_.assign(1, packets[done]);
    const size_t size = packet_dwords(packets[done]);
    if (size > packets.size() - done)
      throw QueueError(cause::kPacket, "PM4 packet {:#x} runs past its slot",
                       pm4_format::opcode_of(packets[done]));
    const Dwords packet = packets.subspan(done, size);
    inner_.assign(packet.begin(), packet.end());
    run_packet(packet);
    done += size;
  }
  inner_.clear();
  done = 0;
}

void Pm4Processor::run_packet(Dwords packet) {
  if (progress_.depth == 0)  // Otherwise an AQL slot is resumed inside an indirect buffer.
    queue_.begin_packet();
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
  while (progress_.depth != 0) {
    IndirectBuffer& buffer = progress_.buffers[progress_.depth - 1];
    if (buffer.dwords == 0) {
      --progress_.depth;
      continue;
    }
    queue_.preemption_point();
    fetch_packet(queue_.memory(), buffer, inner_);
    const Dwords packet = inner_;
    check_resumed(packet);
    const size_t bytes = packet.size() * sizeof(uint32_t);
    if (has_packet_trait(queue_.target(), KFDKIT_PACKETS_EXECUTABLE_IBS))
      queue_.memory().require_executable(buffer.address, bytes);
    queue_.begin_packet();

    // The buffer advances only after the packet has run, so that a preempted packet is fetched
    // again.
    const IndirectBuffer rest = {buffer.start, buffer.address + bytes,
                                 buffer.dwords - packet.size()};
    if (!is_indirect_buffer(packet[0])) {
      execute(packet);
      buffer = rest;
    } else if (decode<pm4_format::IndirectBuffer>(packet).chain) {
      buffer = buffer_named_by(packet);
    } else if (progress_.depth < progress_.buffers.size()) {
      buffer = rest;
      progress_.buffers[progress_.depth++] = buffer_named_by(packet);
    } else {
      throw QueueError(cause::kPacket, "indirect buffers nest more than {} deep",
                       progress_.buffers.size());
    }
  }
  inner_.clear();
}

void Pm4Processor::execute(Dwords packet) {
  const uint32_t opcode = pm4_format::opcode_of(packet[0]);
  const bool known =
      pm4_format::Packets::find(opcode, [&]<class Packet>(std::type_identity<Packet>) {
        // NOP, ACQUIRE_MEM and EVENT_WRITE have nothing to do. The last two flush caches or wait
        // for earlier dispatches. The host's caches are coherent, the shader core notices changed
        // code by itself, and earlier dispatches have finished. The callers deal with
        // INDIRECT_BUFFER.
        if constexpr (kHasEffect<Packet>)
          execute(decode<Packet>(packet));
      });
  if (!known)
    throw QueueError(cause::kPacket, "unsupported PM4 packet: opcode {:#x}", opcode);
}

void Pm4Processor::execute(const pm4_format::WriteData& packet) {
  if (packet.destination != pm4_format::WriteData::kL2 &&
      packet.destination != pm4_format::WriteData::kMemory)
    throw QueueError(cause::kPacket, "WRITE_DATA's destination {} is not memory",
                     packet.destination);
  write_dwords(queue_.memory(), packet.target,
               packet.one_address ? packet.values.last(1) : packet.values);
}

void Pm4Processor::execute(const pm4_format::WaitRegMem& packet) {
  if (packet.space != pm4_format::WaitRegMem::kMemory || packet.operation != 0)
    throw QueueError(cause::kPacket, "WAIT_REG_MEM can only wait for memory");
  poll_dword(queue_, packet.source, packet.mask, packet.function, packet.reference);
}

void Pm4Processor::execute(const pm4_format::ReleaseMem& packet) {
  using Release = pm4_format::ReleaseMem;

  if (packet.stores > Release::kPerformanceClock || packet.interrupt > Release::kWithContext ||
      packet.destination > Release::kL2)
    throw QueueError(cause::kPacket, "RELEASE_MEM has the unsupported selectors {:#010x}",
                     packet.dwords[2]);

  // The ring is released before the data is written, and not only before the interrupt: another
  // queue's interrupt may wake the client, which then sees the data and reuses the ring.
  const bool interrupts =
      packet.interrupt != Release::kNever && packet.interrupt != Release::kWriteAlone;
  if (interrupts && ring_)
    ring_->release_packet();

  if (packet.stores == Release::kDword)
    queue_.memory().store_release(packet.target, static_cast<uint32_t>(packet.value));
  else if (packet.stores != Release::kNoData)
    queue_.memory().store_release(
        packet.target, packet.stores == Release::kQword ? packet.value : queue_.timestamp());
  if (interrupts)
    queue_.interrupt(packet.event_id);
}

void Pm4Processor::execute(const pm4_format::SetShReg& packet) {
  constexpr uint32_t kFirst = pm4_format::kFirstComputeRegister;

  auto& registers = progress_.registers;
  if (packet.first < kFirst || packet.first - kFirst + packet.values.size() > registers.size())
    throw QueueError(cause::kPacket, "SET_SH_REG of {} registers at {:#x} leaves COMPUTE_*",
                     packet.values.size(), packet.first);
  std::ranges::copy(packet.values, &registers[packet.first - kFirst]);
}

void Pm4Processor::execute(const pm4_format::DispatchDirect& packet) {
  using enum pm4_format::Register;

  if (!packet.enabled)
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
  dispatch.wave32 = has_isa_trait(target, KFDKIT_ISA_WAVE32) && packet.wave32;
  std::copy_n(&registers[kUserData], dispatch.user_sgprs.size(), dispatch.user_sgprs.begin());
  if (uses_scratch(dispatch))
    set_scratch(grid, registers[kTmpringSize]);

  for (size_t axis = 0; axis < grid.size.size(); ++axis) {
    const uint64_t size = packet.size[axis];
    const uint32_t whole = bits(registers[kNumThreadX + axis], 15, 0);
    const uint32_t partial = bits(registers[kNumThreadX + axis], 31, 16);
    dispatch.workgroup_size[axis] = whole;
    grid.first_workgroup[axis] = packet.start_at_zero ? 0 : registers[kStartX + axis];
    if (packet.in_work_items)
      grid.size[axis] = size;
    else if (packet.partial_workgroups && size != 0 && partial != 0)
      grid.size[axis] = (size - 1) * whole + std::min(partial, whole);
    else
      grid.size[axis] = size * whole;
  }
  progress_.dispatch.remember(packet.dwords);
  scheduler_.run(grid);
}

}  // namespace kfdkit::engine
