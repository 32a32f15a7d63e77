// SPDX-License-Identifier: MIT
#include "libhsakmt/api/queues.h"

#include <cerrno>

namespace hsakmt::api {
namespace {

// Spreads the API's priorities, -3 to 3, over the driver's 0 to 15.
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
  // The driver accepts a smaller ring, but the GPU then runs past the point where the program
  // wraps.
  if (size != 0 && size < KFDX_MIN_QUEUE_RING_SIZE) {
    log(Level::kNotice,
        "a ring of %lu bytes is too small: the GPU wraps at %u bytes at the earliest", size,
        KFDX_MIN_QUEUE_RING_SIZE);
  }
  return size;
}

}  // namespace

void create_queue(Context& context, uint32_t node, HSA_QUEUE_TYPE type, uint32_t percentage,
                  HSA_QUEUE_PRIORITY priority, std::optional<uint32_t> sdma_engine, void* ring,
                  uint64_t ring_size, const HsaEvent* error_event, HsaQueueResource* resource) {
  QueueRequest request{.ring = address_of(ring),
                       .ring_size = driver_ring_size(ring_size),
                       .percentage = percentage,
                       .priority = driver_priority(priority),
                       .error_event = error_event};
  const Machine& machine = context.held_machine();
  const Gpu& gpu = machine.gpu(node, HSAKMT_STATUS_INVALID_NODE_UNIT);
  if (type == HSA_QUEUE_SDMA_BY_ENG_ID) {
    require(sdma_engine.has_value(), "only hsaKmtCreateQueueExt() can name an SDMA engine");
    request.sdma_engine = sdma_engine;
    type = HSA_QUEUE_SDMA;
  }
  request.type = driver_type(type);
  context.queues.create(machine, context.memory(), gpu, request, required(resource, "resource"));
}

void update_queue(Context& context, HSA_QUEUEID id, uint32_t percentage,
                  HSA_QUEUE_PRIORITY priority, void* ring, uint64_t ring_size) {
  kfd_ioctl_update_queue_args args{.ring_base_address = address_of(ring),
                                   .queue_id = context.queues.find(id)->driver_id,
                                   .ring_size = driver_ring_size(ring_size),
                                   .queue_percentage = percentage,
                                   .queue_priority = driver_priority(priority)};
  context.driver.call(AMDKFD_IOC_UPDATE_QUEUE, args);
}

void destroy_queue(Context& context, HSA_QUEUEID id) { context.queues.destroy(id); }

void ring_doorbell(Context& context, HSA_QUEUEID id) { context.queues.ring(id); }

void set_queue_cu_mask(Context& context, HSA_QUEUEID id, uint32_t bits, const uint32_t* mask) {
  require(mask && bits && bits % 32 == 0, "the mask must be one or more 32-bit words");
  const std::shared_ptr<Queue> queue = context.queues.find(id);
  kfd_ioctl_set_cu_mask_args args{
      .queue_id = queue->driver_id, .num_cu_mask = bits, .cu_mask_ptr = address_of(mask)};
  const MutexLock lock(queue->mutex);
  context.driver.call(AMDKFD_IOC_SET_CU_MASK, args);
  // The caller may be passing back the array from hsaKmtGetQueueInfo().
  if (mask != queue->cu_mask.data())
    queue->cu_mask.assign(mask, mask + bits / 32);
  queue->cu_mask.resize(bits / 32);
}

void get_queue_info(Context& context, HSA_QUEUEID id, HsaQueueInfo* info) {
  HsaQueueInfo& out = required(info, "info");
  const std::shared_ptr<Queue> queue = context.queues.find(id);
  const uint64_t start = queue->save_area.address();
  if (!start)
    fail(HSAKMT_STATUS_ERROR, "the queue has no waves to save");
  kfd_ioctl_get_queue_wave_state_args args{.ctl_stack_address = start,
                                           .queue_id = queue->driver_id};
  context.driver.call(AMDKFD_IOC_GET_QUEUE_WAVE_STATE, args);
  // The control stack grows down from where the waves' state begins.
  const uint64_t waves = start + queue->save_area.layout().control_stack;
  const MutexLock lock(queue->mutex);
  out = {.NumCUAssigned = static_cast<uint32_t>(queue->cu_mask.size() * 32),
         .CUMaskInfo = queue->cu_mask.data(),
         .UserContextSaveArea = pointer_to<HSAuint32>(waves),
         .SaveAreaSizeInBytes = args.save_area_used_size,
         .ControlStackTop = pointer_to<HSAuint32>(waves - args.ctl_stack_used_size),
         .ControlStackUsedInBytes = args.ctl_stack_used_size,
         .SaveAreaHeader = pointer_to<HsaUserContextSaveAreaHeader>(start)};
}

void allocate_queue_gws(Context& context, HSA_QUEUEID id, uint32_t count, uint32_t* first) {
  kfd_ioctl_alloc_queue_gws_args args{.queue_id = context.queues.find(id)->driver_id,
                                      .num_gws = count};
  context.driver.call(AMDKFD_IOC_ALLOC_QUEUE_GWS, &args,
                      {{EINVAL, HSAKMT_STATUS_INVALID_PARAMETER},
                       {EBUSY, HSAKMT_STATUS_OUT_OF_RESOURCES},
                       {ENODEV, HSAKMT_STATUS_NOT_SUPPORTED}});
  if (first)
    *first = args.first_gws;
}

void set_trap_handler(Context& context, uint32_t node, void* handler, void* buffer) {
  kfd_ioctl_set_trap_handler_args args{.tba_addr = address_of(handler),
                                       .tma_addr = address_of(buffer),
                                       .gpu_id = context.gpu_id_at(node)};
  context.driver.call(AMDKFD_IOC_SET_TRAP_HANDLER, args);
}

}  // namespace hsakmt::api
