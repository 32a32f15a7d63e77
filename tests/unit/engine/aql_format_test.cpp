// SPDX-License-Identifier: MIT
//
// Checks the engine's declarations of AQL's structures against ROCr's headers, at compile time.
// Those headers lack COMPUTE_PGM_RSRC3, the preloading of arguments, the wave size and AMD's packet
// for PM4 buffers. Only running ROCr and compiled kernels tests these.
#include "engine/packets/aql_format.h"

#include <hsa/amd_hsa_kernel_code.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>

namespace kfdkit::engine::aql {
namespace {

#define SAME_FIELD(Ours, ours, Theirs, theirs)                      \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(Theirs::theirs))
#define SAME_NUMBER(ours, theirs) static_assert(int64_t{ours} == int64_t{theirs})

SAME_NUMBER(kVendor, HSA_PACKET_TYPE_VENDOR_SPECIFIC);
SAME_NUMBER(kInvalid, HSA_PACKET_TYPE_INVALID);
SAME_NUMBER(kKernelDispatch, HSA_PACKET_TYPE_KERNEL_DISPATCH);
SAME_NUMBER(kBarrierAnd, HSA_PACKET_TYPE_BARRIER_AND);
SAME_NUMBER(kBarrierOr, HSA_PACKET_TYPE_BARRIER_OR);
SAME_NUMBER(kBarrierValue, HSA_AMD_PACKET_TYPE_BARRIER_VALUE);

SAME_FIELD(Packet, vendor_format, hsa_amd_vendor_packet_header_t, AmdFormat);
SAME_FIELD(Packet, completion_signal, hsa_kernel_dispatch_packet_t, completion_signal);

using HsaDispatch = hsa_kernel_dispatch_packet_t;
static_assert(sizeof(DispatchPacket) == sizeof(HsaDispatch));
static_assert(offsetof(DispatchPacket, workgroup_size) == offsetof(HsaDispatch, workgroup_size_x));
static_assert(offsetof(DispatchPacket, grid_size) == offsetof(HsaDispatch, grid_size_x));
SAME_FIELD(DispatchPacket, setup, HsaDispatch, setup);
SAME_FIELD(DispatchPacket, private_segment_size, HsaDispatch, private_segment_size);
SAME_FIELD(DispatchPacket, group_segment_size, HsaDispatch, group_segment_size);
SAME_FIELD(DispatchPacket, kernel_object, HsaDispatch, kernel_object);
SAME_FIELD(DispatchPacket, kernarg_address, HsaDispatch, kernarg_address);

SAME_FIELD(BarrierPacket, signals, hsa_barrier_and_packet_t, dep_signal);
SAME_FIELD(BarrierPacket, signals, hsa_barrier_or_packet_t, dep_signal);

SAME_FIELD(BarrierValuePacket, signal, hsa_amd_barrier_value_packet_t, signal);
SAME_FIELD(BarrierValuePacket, value, hsa_amd_barrier_value_packet_t, value);
SAME_FIELD(BarrierValuePacket, mask, hsa_amd_barrier_value_packet_t, mask);
SAME_FIELD(BarrierValuePacket, condition, hsa_amd_barrier_value_packet_t, cond);
SAME_NUMBER(BarrierValuePacket::kEqual, HSA_SIGNAL_CONDITION_EQ);
SAME_NUMBER(BarrierValuePacket::kNotEqual, HSA_SIGNAL_CONDITION_NE);
SAME_NUMBER(BarrierValuePacket::kLess, HSA_SIGNAL_CONDITION_LT);
SAME_NUMBER(BarrierValuePacket::kGreaterOrEqual, HSA_SIGNAL_CONDITION_GTE);

SAME_FIELD(Signal, value, amd_signal_t, value);
SAME_FIELD(Signal, mailbox, amd_signal_t, event_mailbox_ptr);
SAME_FIELD(Signal, event_id, amd_signal_t, event_id);
SAME_FIELD(Signal, start_time, amd_signal_t, start_ts);
SAME_FIELD(Signal, end_time, amd_signal_t, end_ts);

struct WholeQueue {
  std::array<std::byte, kReadIndexOffset> head;
  QueueTail tail;
};
#define SAME_QUEUE_FIELD(ours, theirs)                                              \
  static_assert(offsetof(WholeQueue, tail.ours) == offsetof(amd_queue_t, theirs) && \
                sizeof(QueueTail::ours) == sizeof(amd_queue_t::theirs))
SAME_QUEUE_FIELD(read_index, read_dispatch_id);
SAME_QUEUE_FIELD(tmpring_size, compute_tmpring_size);
SAME_QUEUE_FIELD(scratch_descriptor, scratch_resource_descriptor);
SAME_QUEUE_FIELD(scratch_location, scratch_backing_memory_location);
SAME_QUEUE_FIELD(properties, queue_properties);
SAME_QUEUE_FIELD(inactive_signal, queue_inactive_signal);
SAME_NUMBER(QueueTail::kProfiling, AMD_QUEUE_PROPERTIES_ENABLE_PROFILING);
SAME_NUMBER(QueueTail::kUseScratchOnce, AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE);

SAME_FIELD(KernelDescriptor, entry_offset, amd_kernel_code_t, kernel_code_entry_byte_offset);
SAME_FIELD(KernelDescriptor, rsrc1, amd_kernel_code_t, compute_pgm_rsrc1);
SAME_FIELD(KernelDescriptor, rsrc2, amd_kernel_code_t, compute_pgm_rsrc2);
static_assert(offsetof(KernelDescriptor, properties) ==
              offsetof(amd_kernel_code_t, kernel_code_properties));
#define SAME_USER_SGPR(ours, theirs) \
  SAME_NUMBER(KernelDescriptor::ours, AMD_KERNEL_CODE_PROPERTIES_ENABLE_SGPR_##theirs##_SHIFT)
SAME_USER_SGPR(kScratchDescriptor, PRIVATE_SEGMENT_BUFFER);
SAME_USER_SGPR(kDispatchPointer, DISPATCH_PTR);
SAME_USER_SGPR(kQueuePointer, QUEUE_PTR);
SAME_USER_SGPR(kKernargPointer, KERNARG_SEGMENT_PTR);
SAME_USER_SGPR(kDispatchId, DISPATCH_ID);
SAME_USER_SGPR(kFlatScratchInit, FLAT_SCRATCH_INIT);
SAME_USER_SGPR(kPrivateSegmentSize, PRIVATE_SEGMENT_SIZE);
SAME_USER_SGPR(kWorkgroupCountX, GRID_WORKGROUP_COUNT_X);

}  // namespace
}  // namespace kfdkit::engine::aql
