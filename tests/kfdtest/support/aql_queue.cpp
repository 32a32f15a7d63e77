// SPDX-License-Identifier: MIT
#include "tests/kfdtest/support/aql_queue.h"

namespace kfdkit::test {
namespace {

uint32_t aperture_high_word(const Gpu& gpu, HSA_HEAPTYPE type) {
  return gpu.heap(type).value().VirtualBaseAddress >> 32;
}

Buffer make_ring(const Gpu& gpu) {
  constexpr size_t kBytes = AqlQueue::kSlots * sizeof(AqlQueue::Packet);
  return gpu.has_wide_doorbells() ? Buffer::host(kBytes) : Buffer::doubled(kBytes);
}

}  // namespace

Signal::Signal(int64_t value) {
  fields().kind = AMD_SIGNAL_KIND_USER;
  fields().value = value;
  fields().event_mailbox_ptr = event_->EventData.HWData2;
  fields().event_id = event_->EventId;
}

std::atomic_ref<int64_t> Signal::value() const {
  return std::atomic_ref(const_cast<int64_t&>(fields().value));
}

bool Signal::wait(int64_t wanted, milliseconds limit) const {
  while (value() != wanted) {
    if (!event_.wait(limit))
      return false;
  }
  return true;
}

AqlQueue::AqlQueue(const Gpu& gpu) : Queue(make_ring(gpu)), code_(gpu) {
  for (Packet& slot : ring_.as<Packet>())
    slot[0] = HSA_PACKET_TYPE_INVALID;

  amd_queue_t& queue = fields();
  queue.hsa_queue.base_address = ring_.data();
  queue.hsa_queue.size = kSlots;
  queue.group_segment_aperture_base_hi = aperture_high_word(gpu, HSA_HEAPTYPE_GPU_LDS);
  queue.private_segment_aperture_base_hi = aperture_high_word(gpu, HSA_HEAPTYPE_GPU_SCRATCH);
  queue.read_dispatch_id_field_base_byte_offset = offsetof(amd_queue_t, read_dispatch_id);
  queue.queue_properties = AMD_QUEUE_PROPERTIES_IS_PTR64;
  queue.queue_inactive_signal = inactive_.handle();

  resource_.Queue_read_ptr_aql = const_cast<uint64_t*>(&queue.read_dispatch_id);
  resource_.Queue_write_ptr_aql = const_cast<uint64_t*>(&queue.write_dispatch_id);
  resource_.ErrorReason = &error_reason_;
  create(gpu, HSA_QUEUE_COMPUTE_AQL, error_event_.get());
}

uint16_t AqlQueue::header(hsa_packet_type_t type) {
  return type << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER |
         HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
         HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
}

// Leaves one slot free, because a GPU may advance the read index past a packet whose kernel is
// still reading the arguments that belong to that slot.
void AqlQueue::wait_for_slot() const {
  if (!eventually([this] { return write_index_ - read_index() < kSlots - 1; }))
    throw std::runtime_error("the ring stays full");
}

hsa_kernel_dispatch_packet_t AqlQueue::make_dispatch(std::string_view kernel, uint32_t work_items,
                                                     Arguments arguments) {
  wait_for_slot();
  auto* kernarg = reinterpret_cast<Address*>(&arguments_.as<Packet>()[write_index_ % kSlots]);
  std::copy(arguments.begin(), arguments.end(), kernarg);

  const Kernel& descriptor = code_.kernel(kernel);
  hsa_kernel_dispatch_packet_t packet = {};
  packet.header = header(HSA_PACKET_TYPE_KERNEL_DISPATCH);
  packet.setup = 1;
  packet.workgroup_size_x = 64;
  packet.workgroup_size_y = packet.workgroup_size_z = 1;
  packet.grid_size_x = work_items;
  packet.grid_size_y = packet.grid_size_z = 1;
  packet.private_segment_size = descriptor.scratch_bytes;
  packet.group_segment_size = descriptor.lds_bytes;
  packet.kernel_object = Address(&descriptor).value;
  packet.kernarg_address = kernarg;
  return packet;
}

void AqlQueue::submit_dwords(const Packet& packet) {
  wait_for_slot();
  Packet& slot = ring_.as<Packet>()[write_index_ % kSlots];
  std::copy(packet.begin() + 1, packet.end(), slot.begin() + 1);
  store(slot[0], packet[0]);
  ring_doorbell(write_index_ + 1, write_index_);
  ++write_index_;
}

void AqlQueue::dispatch(std::string_view kernel, uint32_t work_items, Arguments arguments) {
  hsa_kernel_dispatch_packet_t packet = make_dispatch(kernel, work_items, arguments);
  packet.completion_signal = pending_.handle();
  ++pending_.value();
  submit(packet);
}

void AqlQueue::copy(Address target, Address source, size_t bytes) {
  dispatch("copy", bytes / sizeof(uint32_t), {target, source});
}

void AqlQueue::fill(Address target, uint32_t value, size_t bytes) {
  dispatch("fill", bytes / sizeof(uint32_t), {target, value});
}

uint64_t AqlQueue::wait_for_exception(milliseconds limit) const {
  return error_event_.wait(limit) ? error_reason_ : 0;
}

}  // namespace kfdkit::test
