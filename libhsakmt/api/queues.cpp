// SPDX-License-Identifier: MIT
#include <cerrno>

#include "libhsakmt/api/api.h"

using namespace hsakmt;

namespace {

uint32_t driver_priority(HSA_QUEUE_PRIORITY priority) {
  require(priority >= HSA_QUEUE_PRIORITY_MINIMUM && priority <= HSA_QUEUE_PRIORITY_MAXIMUM,
          "the priority must be from -3 to 3");
  if (priority == HSA_QUEUE_PRIORITY_MINIMUM)
    return 0;
  return priority == HSA_QUEUE_PRIORITY_MAXIMUM ? KFD_MAX_QUEUE_PRIORITY : 7 + 2 * priority;
}

uint32_t driver_type(HSA_QUEUE_TYPE type) {
  switch (type) {
    case HSA_QUEUE_COMPUTE:
      return KFD_IOC_QUEUE_TYPE_COMPUTE;
    case HSA_QUEUE_COMPUTE_AQL:
      return KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
    case HSA_QUEUE_SDMA:
      return KFD_IOC_QUEUE_TYPE_SDMA;
    case HSA_QUEUE_SDMA_XGMI:
      return KFD_IOC_QUEUE_TYPE_SDMA_XGMI;
    default:
      fail(HSAKMT_STATUS_INVALID_PARAMETER, "no driver has queues of type %u", type);
  }
}

uint32_t driver_ring_size(uint64_t size) {
  require(size <= UINT32_MAX, "a ring must be smaller than 4 GiB");
  return size;
}

}  // namespace

HSAKMT_STATUS hsaKmtCreateQueue(HSAuint32 node, HSA_QUEUE_TYPE type, HSAuint32 percentage,
                                HSA_QUEUE_PRIORITY priority, void* ring, HSAuint64 ring_size,
                                HsaEvent* error_event, HsaQueueResource* resource) {
  return guarded([&] {
    Process& process = Process::opened();
    kfd_ioctl_create_queue_args args{.ring_base_address = address_of(ring),
                                     .ring_size = driver_ring_size(ring_size),
                                     .queue_percentage = percentage,
                                     .queue_priority = driver_priority(priority)};
    const Machine& machine = process.snapshot();
    const Gpu& gpu = machine.gpu(node, HSAKMT_STATUS_INVALID_NODE_UNIT);
    args.queue_type = driver_type(type);
    process.queues.create(machine, process.memory(), gpu, args, error_event,
                          required(resource, "resource"));
  });
}

HSAKMT_STATUS hsaKmtUpdateQueue(HSA_QUEUEID queue, HSAuint32 percentage,
                                HSA_QUEUE_PRIORITY priority, void* ring, HSAuint64 ring_size,
                                HsaEvent*) {
  return guarded([&] {
    const Process& process = Process::opened();
    kfd_ioctl_update_queue_args args{.ring_base_address = address_of(ring),
                                     .queue_id = process.queues.find(queue)->driver_id,
                                     .ring_size = driver_ring_size(ring_size),
                                     .queue_percentage = percentage,
                                     .queue_priority = driver_priority(priority)};
    process.driver.call(AMDKFD_IOC_UPDATE_QUEUE, args);
  });
}

HSAKMT_STATUS hsaKmtDestroyQueue(HSA_QUEUEID queue) {
  return guarded([&] { Process::opened().queues.destroy(queue); });
}

HSAKMT_STATUS hsaKmtSetQueueCUMask(HSA_QUEUEID queue, HSAuint32 bits, HSAuint32* mask) {
  return guarded([&] {
    const Process& process = Process::opened();
    require(mask && bits && bits % 32 == 0, "the mask must be one or more 32-bit words");
    const std::shared_ptr<Queue> found = process.queues.find(queue);
    kfd_ioctl_set_cu_mask_args args{
        .queue_id = found->driver_id, .num_cu_mask = bits, .cu_mask_ptr = address_of(mask)};
    const std::lock_guard lock(found->mutex);
    process.driver.call(AMDKFD_IOC_SET_CU_MASK, args);
    // The caller may be passing back the array from hsaKmtGetQueueInfo().
    if (mask != found->cu_mask.data())
      found->cu_mask.assign(mask, mask + bits / 32);
    found->cu_mask.resize(bits / 32);
  });
}

HSAKMT_STATUS hsaKmtGetQueueInfo(HSA_QUEUEID queue, HsaQueueInfo* info) {
  return guarded([&] {
    const Process& process = Process::opened();
    HsaQueueInfo& out = required(info, "info");
    const std::shared_ptr<Queue> found = process.queues.find(queue);
    const uint64_t start = found->save_area.address();
    if (!start)
      fail(HSAKMT_STATUS_ERROR, "the queue has no waves to save");
    kfd_ioctl_get_queue_wave_state_args args{.ctl_stack_address = start,
                                             .queue_id = found->driver_id};
    process.driver.call(AMDKFD_IOC_GET_QUEUE_WAVE_STATE, args);
    // The control stack grows down from where the waves' state begins.
    const uint64_t waves = start + found->save_area.layout().control_stack;
    const std::lock_guard lock(found->mutex);
    out = {.NumCUAssigned = static_cast<uint32_t>(found->cu_mask.size() * 32),
           .CUMaskInfo = found->cu_mask.data(),
           .UserContextSaveArea = pointer_to<HSAuint32>(waves),
           .SaveAreaSizeInBytes = args.save_area_used_size,
           .ControlStackTop = pointer_to<HSAuint32>(waves - args.ctl_stack_used_size),
           .ControlStackUsedInBytes = args.ctl_stack_used_size,
           .SaveAreaHeader = pointer_to<HsaUserContextSaveAreaHeader>(start)};
  });
}

HSAKMT_STATUS hsaKmtAllocQueueGWS(HSA_QUEUEID queue, HSAuint32 count, HSAuint32* first) {
  return guarded([&] {
    const Process& process = Process::opened();
    kfd_ioctl_alloc_queue_gws_args args{.queue_id = process.queues.find(queue)->driver_id,
                                        .num_gws = count};
    process.driver.call(AMDKFD_IOC_ALLOC_QUEUE_GWS, &args,
                        {{EINVAL, HSAKMT_STATUS_INVALID_PARAMETER},
                         {EBUSY, HSAKMT_STATUS_OUT_OF_RESOURCES},
                         {ENODEV, HSAKMT_STATUS_NOT_SUPPORTED}});
    if (first)
      *first = args.first_gws;
  });
}

HSAKMT_STATUS hsaKmtSetTrapHandler(HSAuint32 node, void* handler, HSAuint64, void* buffer,
                                   HSAuint64) {
  return guarded([&] {
    const Process& process = Process::opened();
    kfd_ioctl_set_trap_handler_args args{.tba_addr = address_of(handler),
                                         .tma_addr = address_of(buffer),
                                         .gpu_id = driver_id(process, node)};
    process.driver.call(AMDKFD_IOC_SET_TRAP_HANDLER, args);
  });
}
