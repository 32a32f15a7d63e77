// SPDX-License-Identifier: MIT
#include "engine/packets/aql.h"

#include <bit>

#include "engine/packets/aql_signal.h"
#include "engine/packets/compute_registers.h"
#include "engine/packets/describe.h"
#include "engine/packets/kernel_name.h"
#include "engine/schedule/occupancy.h"

namespace kfdkit::engine {
namespace {

using Descriptor = aql::KernelDescriptor;
using Slot = std::array<uint32_t, sizeof(aql::Packet) / sizeof(uint32_t)>;

void set_shape(Grid& grid, const aql::DispatchPacket& packet) {
  const uint32_t dimensions = bits(packet.setup, 1, 0);
  if (dimensions == 0)
    throw QueueError(cause::kDimensions, "a dispatch has no dimensions");
  for (uint32_t axis = 0; axis < grid.size.size(); ++axis) {
    const uint32_t least = axis < dimensions ? 0 : 1;
    grid.size[axis] = std::max(packet.grid_size[axis], least);
    grid.dispatch.workgroup_size[axis] = std::max<uint32_t>(packet.workgroup_size[axis], least);
  }
}

// Fills the user SGPRs that a kernel asks for, without gaps. Values that do not fit are dropped.
class UserSgprs {
 public:
  UserSgprs(isa::Dispatch& dispatch, const Descriptor& descriptor)
      : rest_(std::as_writable_bytes(std::span(dispatch.user_sgprs))),
        wanted_(descriptor.properties) {}

  template <class T>
  void offer(unsigned property, const T& value) {
    if (!bit(wanted_, property))
      return;
    const std::span room = take(sizeof value);
    std::memcpy(room.data(), &value, room.size());
  }

  std::span<std::byte> take(size_t bytes) {
    const std::span room = rest_.first(std::min(bytes, rest_.size()));
    rest_ = rest_.subspan(room.size());
    return room;
  }

 private:
  std::span<std::byte> rest_;
  uint32_t wanted_;
};

// Loads the first kernel arguments into the user SGPRs that are left. A kernel that asks for this
// starts with a prologue for firmware that cannot do it, and that prologue is skipped.
void preload_kernargs(AddressSpace& memory, uint64_t kernargs, uint32_t preload, UserSgprs& sgprs,
                      isa::Dispatch& dispatch) {
  constexpr uint64_t kSkippedBytes = 256;

  if (bits(preload, 6, 0) == 0)
    return;
  const std::span room = sgprs.take(bits(preload, 6, 0) * sizeof(uint32_t));
  memory.read(kernargs + bits(preload, 15, 7) * sizeof(uint32_t), room.data(), room.size());
  dispatch.entry += kSkippedBytes;
}

}  // namespace

void AqlProcessor::run() {
  for (uint64_t doorbell = 0; (doorbell = queue_.doorbell()) == VGPU_DOORBELL_UNRUNG;)
    queue_.wait_for_doorbell(doorbell);
  read_index_ = memory_.load_acquire<uint64_t>(queue_.info().read_pointer_address);
  wait_for_runtime();

  for (;;) {
    const aql::Packet& packet = current_.emplace(next_packet());
    current_index_ = read_index_;
    begin_packet(packet);
    const uint64_t signal = is_raw_pm4(packet) ? 0 : packet.completion_signal;
    AqlSignal completion(queue_, signal);
    const bool timed =
        signal != 0 && (read_queue_tail().properties & aql::QueueTail::kProfiling) != 0;
    if (timed && progress_.start_time == 0)
      progress_.start_time = queue_.timestamp();
    execute(packet);
    if (timed)
      completion.set_times(progress_.start_time, queue_.timestamp());
    progress_.start_time = 0;

    // Pairs with the producer's load of the read index, after which it may refill the slot.
    memory_.guarded([&] {
      memory_.atomic<uint16_t>(slot_address()).store(aql::kInvalid, std::memory_order_release);
      memory_.atomic<uint64_t>(queue_.info().read_pointer_address)
          .store(++read_index_, std::memory_order_release);
    });
    if (signal != 0)
      completion.decrement();
    current_.reset();
    if (std::exchange(holds_single_use_scratch_, false))
      return_scratch();
  }
}

bool AqlProcessor::report(Cause cause) {
  const uint64_t signal = read_queue_tail().inactive_signal;
  if (signal != 0)
    AqlSignal(queue_, signal).store(cause.inactive_signal);
  return signal != 0;
}

std::string AqlProcessor::describe_packet() const {
  if (!current_)
    return {};
  const std::string place =
      fmt::format("ring offset {:#x} (index {})",
                  current_index_ * sizeof(aql::Packet) % queue_.info().ring_bytes, current_index_);
  const std::string inner = pm4_.describe_inner_packet(place);
  return inner.empty() ? describe_aql(*current_, memory_, place) : inner;
}

std::string AqlProcessor::kernel_name() const {
  if (!current_ || current_->type != aql::kKernelDispatch)
    return {};
  return find_kernel_name(memory_, std::bit_cast<aql::DispatchPacket>(*current_).kernel_object);
}

uint64_t AqlProcessor::slot_address() const {
  return queue_.ring_address() + read_index_ * sizeof(aql::Packet) % queue_.info().ring_bytes;
}

aql::QueueTail AqlProcessor::read_queue_tail() {
  return memory_.read<aql::QueueTail>(queue_.info().read_pointer_address);
}

// Producers reserve slots in order, but fill them and ring in any order, so the doorbell can go
// backwards or be rung with the value that it has. The doorbell only says that slots are in use.
// The header of the next slot says whether that packet is ready.
aql::Packet AqlProcessor::next_packet() {
  for (;;) {
    const uint64_t doorbell = queue_.doorbell();
    // A 32-bit doorbell holds no packet index, and is rung only after the write pointer has moved.
    if (kfdkit_target_has(&queue_.target(), KFDKIT_WIDE_DOORBELLS))
      progress_.rung_until = std::max(progress_.rung_until, doorbell + 1);
    if (read_index_ < progress_.rung_until)
      break;
    const auto write_index = memory_.load_acquire<uint64_t>(queue_.info().write_pointer_address);
    if (read_index_ < write_index)
      break;
    if (read_index_ > write_index)
      queue_.check_doorbell(doorbell);
    queue_.wait_for_doorbell(doorbell);
  }
  aql::Packet packet = {};
  queue_.poll_until(
      [&] {
        const uint64_t slot = slot_address();
        bool ready = false;
        memory_.guarded([&] {
          // Pairs with the producer's release store of the header.
          ready = memory_.atomic<uint8_t>(slot).load(std::memory_order_acquire) != aql::kInvalid;
          if (ready)
            std::memcpy(&packet, memory_.host(slot), sizeof packet);
        });
        return ready;
      },
      [&] {
        queue_.check_doorbell(queue_.doorbell());
        return Activity{VGPU_ACTIVITY_HEADER, slot_address(), aql::kInvalid,
                        fmt::format("the doorbell or the write pointer covers packet {}, but its "
                                    "header at ring offset {:#x} is still INVALID",
                                    read_index_, slot_address() - queue_.ring_address())};
      });
  return packet;
}

// A packet that was preempted before it had done anything may be replaced. The runtime may also
// edit a dispatch that waits for scratch memory.
void AqlProcessor::begin_packet(const aql::Packet& packet) {
  const auto slot = std::bit_cast<Slot>(packet);
  const QueueProgress& all = queue_.progress();
  if (all.grid.preempted != 0 || all.pm4.depth != 0 || all.pm4.slot_dwords_done != 0 ||
      progress_.signals_at_zero != 0)
    progress_.packet.require_same(slot);
  if (progress_.start_time != 0 && !progress_.packet.matches(slot))
    progress_.start_time = 0;
  progress_.packet.remember(slot);
}

// On some targets a slot may be filled with PM4, whose first header looks like a vendor packet's.
bool AqlProcessor::is_raw_pm4(const aql::Packet& packet) const {
  return has_packet_trait(queue_.target(), KFDKIT_PACKETS_RAW_PM4_IN_AQL) &&
         packet.type == aql::kVendor && bits(std::bit_cast<Slot>(packet)[0], 31, 30) == 3;
}

void AqlProcessor::execute(const aql::Packet& packet) {
  if (is_raw_pm4(packet))
    return pm4_.run_slot(std::bit_cast<Slot>(packet));
  if (queue_.progress().pm4.depth == 0)  // Otherwise it is resumed inside an indirect buffer.
    queue_.begin_packet();
  switch (packet.type) {
    case aql::kKernelDispatch:
      return dispatch(std::bit_cast<aql::DispatchPacket>(packet));
    case aql::kBarrierAnd:
      return wait_for_all(std::bit_cast<aql::BarrierPacket>(packet));
    case aql::kBarrierOr:
      return wait_for_any(std::bit_cast<aql::BarrierPacket>(packet));
    case aql::kVendor:
      if (packet.vendor_format == aql::kIndirectPm4)
        return run_pm4(std::bit_cast<aql::IndirectPm4Packet>(packet));
      if (packet.vendor_format == aql::kBarrierValue)
        return wait_for_value(std::bit_cast<aql::BarrierValuePacket>(packet));
      throw QueueError(cause::kVendorPacket, "AQL packet {} has the unsupported vendor format {}",
                       read_index_, packet.vendor_format);
    default:
      throw QueueError(cause::kPacket, "AQL packet {} has the unsupported type {}", read_index_,
                       packet.type);
  }
}

Activity AqlProcessor::waiting_for(uint64_t signal) {
  const int64_t value = AqlSignal(queue_, signal).load();
  return {VGPU_ACTIVITY_SIGNAL, signal, static_cast<uint64_t>(value),
          fmt::format("the signal {:#x} has the value {}", signal, value)};
}

// Each signal has to be seen at zero once, not all of them at the same time.
void AqlProcessor::wait_for_all(const aql::BarrierPacket& packet) {
  uint32_t& at_zero = progress_.signals_at_zero;
  queue_.poll_until(
      [&] {
        bool all = true;
        for (unsigned index = 0; index < packet.signals.size(); ++index) {
          const uint64_t signal = packet.signals[index];
          if (bit(at_zero, index) || signal == 0 || AqlSignal(queue_, signal).load() == 0)
            at_zero |= 1U << index;
          else
            all = false;
        }
        return all;
      },
      [&] { return waiting_for(packet.signals[std::countr_one(at_zero)]); });
  at_zero = 0;
}

void AqlProcessor::wait_for_any(const aql::BarrierPacket& packet) {
  queue_.poll_until(
      [&] {
        return std::any_of(packet.signals.begin(), packet.signals.end(), [&](uint64_t signal) {
          return signal != 0 && AqlSignal(queue_, signal).load() == 0;
        });
      },
      [&] {
        const auto* first =
            std::ranges::find_if(packet.signals, [](uint64_t signal) { return signal != 0; });
        if (first == packet.signals.end())
          return Activity{VGPU_ACTIVITY_SIGNAL, 0, 0,
                          "a barrier-OR with no signal never completes"};
        return waiting_for(*first);
      });
}

void AqlProcessor::wait_for_value(const aql::BarrierValuePacket& packet) {
  if (packet.signal == 0)
    return;
  AqlSignal signal(queue_, packet.signal);
  queue_.poll_until(
      [&] {
        const int64_t value = signal.load() & packet.mask;
        switch (packet.condition) {
          case aql::BarrierValuePacket::kEqual:
            return value == packet.value;
          case aql::BarrierValuePacket::kNotEqual:
            return value != packet.value;
          case aql::BarrierValuePacket::kLess:
            return value < packet.value;
          case aql::BarrierValuePacket::kGreaterOrEqual:
            return value >= packet.value;
        }
        throw QueueError(cause::kVendorPacket, "AQL packet {} waits for the unknown condition {}",
                         read_index_, static_cast<uint32_t>(packet.condition));
      },
      [&] { return waiting_for(packet.signal); });
}

void AqlProcessor::run_pm4(const aql::IndirectPm4Packet& packet) {
  if (!Pm4Processor::is_indirect_buffer(packet.indirect_buffer[0]))
    throw QueueError(cause::kVendorPacket, "AQL packet {} holds no INDIRECT_BUFFER", read_index_);
  pm4_.run_indirect(packet.indirect_buffer);
}

void AqlProcessor::dispatch(const aql::DispatchPacket& packet) {
  Grid grid = make_grid(queue_.info());
  isa::Dispatch& dispatch = grid.dispatch;
  set_shape(grid, packet);
  if (packet.kernel_object == 0)
    throw QueueError(cause::kCode, "a dispatch names no kernel");

  const auto descriptor = memory_.read<Descriptor>(packet.kernel_object);
  dispatch.entry = packet.kernel_object + descriptor.entry_offset;
  if (dispatch.entry % sizeof(uint32_t) != 0)
    throw QueueError(cause::kCode, "the kernel's entry point {:#x} is misaligned", dispatch.entry);
  dispatch.rsrc1 = descriptor.rsrc1;
  dispatch.rsrc2 = descriptor.rsrc2;
  dispatch.rsrc3 = descriptor.rsrc3;
  dispatch.lds_bytes = packet.group_segment_size;
  dispatch.wave32 = bit(descriptor.properties, Descriptor::kWave32);
  dispatch.packet_slot = read_index_ % (queue_.info().ring_bytes / sizeof packet);

  aql::QueueTail tail = {};
  if (uses_scratch(dispatch))
    tail = obtain_scratch(grid, packet.private_segment_size);
  // INDEX_STRIDE depends on the wave size, so the runtime leaves it blank on targets that have two.
  tail.scratch_descriptor[3] =
      (tail.scratch_descriptor[3] & ~(3U << 21)) | (dispatch.wave32 ? 2U : 3U) << 21;
  // Where FLAT_SCRATCH is a 32-bit offset, the size for each work-item goes in the SGPR beside it.
  if (has_isa_trait(queue_.target(), KFDKIT_ISA_FLAT_SCRATCH_OFFSET))
    tail.scratch_location = static_cast<uint32_t>(tail.scratch_location) |
                            uint64_t{dispatch.scratch_bytes_per_wave / 64} << 32;

  UserSgprs sgprs(dispatch, descriptor);
  sgprs.offer(Descriptor::kScratchDescriptor, tail.scratch_descriptor);
  sgprs.offer(Descriptor::kDispatchPointer, slot_address());
  sgprs.offer(Descriptor::kQueuePointer,
              queue_.info().read_pointer_address - aql::kReadIndexOffset);
  sgprs.offer(Descriptor::kKernargPointer, packet.kernarg_address);
  sgprs.offer(Descriptor::kDispatchId, read_index_);
  sgprs.offer(Descriptor::kFlatScratchInit, tail.scratch_location);
  sgprs.offer(Descriptor::kPrivateSegmentSize, (packet.private_segment_size + 3) & ~3U);
  for (unsigned axis = 0; axis < grid.size.size(); ++axis) {
    const uint32_t whole = std::max(dispatch.workgroup_size[axis], 1U);
    sgprs.offer(Descriptor::kWorkgroupCountX + axis,
                static_cast<uint32_t>((grid.size[axis] + whole - 1) / whole));
  }
  if (has_packet_trait(queue_.target(), KFDKIT_PACKETS_PRELOAD_KERNARGS))
    preload_kernargs(memory_, packet.kernarg_address, descriptor.kernarg_preload, sgprs, dispatch);

  scheduler_.run(grid);
}

// Asks the runtime for scratch memory until the queue has enough. The runtime learns how much by
// reading the packet at the read index.
aql::QueueTail AqlProcessor::obtain_scratch(Grid& grid, uint32_t bytes_per_lane) {
  const uint32_t waves = check_workgroup(grid.dispatch, queue_.target());
  const uint64_t bytes_per_wave = uint64_t{bytes_per_lane} * wave_lanes(grid.dispatch);
  for (;;) {
    const aql::QueueTail tail = read_queue_tail();
    set_scratch(grid, tail.tmpring_size);
    if (grid.dispatch.scratch_bytes_per_wave >= bytes_per_wave && grid.scratch_waves >= waves) {
      holds_single_use_scratch_ = (tail.properties & aql::QueueTail::kUseScratchOnce) != 0;
      return tail;
    }
    if (bytes_per_lane == 0) {
      set_scratch(grid, 0);
      return tail;
    }
    if (tail.inactive_signal == 0)
      throw QueueError(cause::kPacket,
                       "a dispatch needs {} bytes of scratch per work-item, and the queue has "
                       "neither that much nor a signal to ask for it",
                       bytes_per_lane);

    AqlSignal(queue_, tail.inactive_signal)
        .store(grid.dispatch.wave32 ? aql::kNeedScratchWave32 : aql::kNeedScratchWave64);
    progress_.scratch_wait = AqlProgress::kForAllocation;
    wait_for_runtime();
  }
}

void AqlProcessor::return_scratch() {
  AqlSignal(queue_, read_queue_tail().inactive_signal).store(aql::kScratchUsed);
  progress_.scratch_wait = AqlProgress::kForRelease;
  wait_for_runtime();
}

// Waits for the answer to a request about scratch memory, if one is open. A queue that is loaded
// again waits on without repeating the request, which the runtime would take for a second one.
void AqlProcessor::wait_for_runtime() {
  if (progress_.scratch_wait == AqlProgress::kForAllocation) {
    AqlSignal request(queue_, read_queue_tail().inactive_signal);
    queue_.poll_until([&] { return request.load() == 0; },
                      [&] {
                        Activity activity = waiting_for(read_queue_tail().inactive_signal);
                        activity.kind = VGPU_ACTIVITY_SCRATCH;
                        activity.text =
                            "the runtime is to provide scratch memory, and then clear the queue's "
                            "inactive signal: " +
                            activity.text;
                        return activity;
                      });
  } else if (progress_.scratch_wait == AqlProgress::kForRelease) {
    const uint64_t properties =
        queue_.info().read_pointer_address + offsetof(aql::QueueTail, properties);
    queue_.poll_until(
        [&] {
          return (memory_.load_acquire<uint32_t>(properties) & aql::QueueTail::kUseScratchOnce) ==
                 0;
        },
        [&] {
          return Activity{
              VGPU_ACTIVITY_SCRATCH, properties, memory_.load_acquire<uint32_t>(properties),
              "the runtime is to take back scratch memory that it gave for one dispatch"};
        });
  }
  progress_.scratch_wait = AqlProgress::kNone;
}

}  // namespace kfdkit::engine
