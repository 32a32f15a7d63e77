// SPDX-License-Identifier: MIT
#include "libhsakmt/queues/queues.h"

#include <algorithm>
#include <bit>
#include <cerrno>

namespace hsakmt {
namespace {

constexpr uint64_t kDoorbellsPerProcess = 1024;

// Allocates what a new queue needs, and enters the addresses in the arguments of CREATE_QUEUE.
class QueueBuilder {
 public:
  QueueBuilder(const Machine& machine, Memory& memory, const Gpu& gpu, kfdx_create_queue_args& args)
      : machine_(machine), memory_(memory), gpu_(gpu), node_(machine.node(gpu.node)), args_(args) {}

  // The page is pinned, because the hardware scheduler of gfx11 and later reads the write pointer.
  void add_pointers(Queue& queue) {
    queue.pointers = allocate(
        kPageSize,
        {.ui32 = {
             .NonPaged = 1, .HostAccess = 1, .ExecuteAccess = 1, .Uncached = 1, .GTTAccess = 1}});
    // The CPU updates the write pointer and the GPU the read pointer, so each gets a cache line.
    args_.write_pointer_address = queue.pointers.address();
    args_.read_pointer_address = queue.pointers.address() + 64;
  }

  void add_end_of_pipe(Queue& queue) {
    const uint32_t size =
        kfdkit_eop_bytes(node_.target, args_.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL);
    if (!size)
      return;
    queue.end_of_pipe = allocate(
        size, {.ui32 = {.NonPaged = machine_.discrete, .ExecuteAccess = 1, .CoarseGrain = 1}});
    args_.eop_buffer_address = queue.end_of_pipe.address();
    args_.eop_buffer_size = size;
  }

  void add_save_area(Queue& queue, const SaveAreaLayout& layout, SaveArea::ErrorRoute errors) {
    if (!layout.total())
      return;
    queue.save_area = SaveArea(machine_, memory_, gpu_, layout, errors);
    args_.ctx_save_restore_address = queue.save_area.address();
    args_.ctx_save_restore_size = layout.per_die;
    args_.ctl_stack_size = layout.control_stack;
  }

  void add_cu_mask(Queue& queue) const {
    const HsaNodeProperties& properties = node_.properties;
    const uint32_t cus = properties.NumFComputeCores / std::max(1U, +properties.NumSIMDPerCU);
    const MutexLock lock(queue.mutex);
    queue.cu_mask.assign(cus / 32, UINT32_MAX);
    if (cus % 32)
      queue.cu_mask.push_back((1U << cus % 32) - 1);
  }

 private:
  InternalMemory allocate(uint64_t size, HsaMemFlags flags) {
    return failing_as(HSAKMT_STATUS_NO_MEMORY, [&] {
      return InternalMemory(memory_, machine_, {.node = gpu_.node, .size = size, .flags = flags},
                            gpu_.alone);
    });
  }

  const Machine& machine_;
  Memory& memory_;
  const Gpu& gpu_;
  const Node& node_;
  kfdx_create_queue_args& args_;
};

kfdx_create_queue_args arguments_for(const QueueRequest& request, const Gpu& gpu,
                                     const Driver& driver) {
  kfdx_create_queue_args args{.ring_base_address = request.ring,
                              .ring_size = request.ring_size,
                              .gpu_id = gpu.id,
                              .queue_type = request.type,
                              .queue_percentage = request.percentage,
                              .queue_priority = request.priority};
  if (request.sdma_engine) {
    require(request.type == KFD_IOC_QUEUE_TYPE_SDMA || request.type == KFD_IOC_QUEUE_TYPE_SDMA_XGMI,
            "only an SDMA queue can choose its engine");
    driver.require_version(KFDX_MINOR_SDMA_ENGINE_ID);
    args.queue_type = KFDX_QUEUE_TYPE_SDMA_BY_ENG_ID;
    args.sdma_engine_id = *request.sdma_engine;
  }
  return args;
}

// An ioctl's number includes the size of its argument, and KFD 1.17 appended the engine to this
// one's. The number from the system's header may be from before that, or from after a later
// addition that our structure lacks.
unsigned long ioctl_for(const QueueRequest& request) {
  constexpr bool kSystemsIsLarger =
      sizeof(kfd_ioctl_create_queue_args) > sizeof(kfdx_create_queue_args);
  return request.sdma_engine || kSystemsIsLarger ? KFDX_IOC_CREATE_QUEUE : AMDKFD_IOC_CREATE_QUEUE;
}

// The driver gives one errno for all that can be wrong with a ring, so this finds out which it is.
void fail_if_ring_is_bad(const QueueRequest& request, const Gpu& gpu, const Memory& memory) {
  if (request.ring_size != 0 && !std::has_single_bit(request.ring_size))
    fail(HSAKMT_STATUS_ERROR, "the ring's size, %u bytes, is not a power of two",
         request.ring_size);
  HsaPointerInfo info = {};
  if (!memory.index().describe(request.ring, info))
    fail(HSAKMT_STATUS_ERROR, "the ring at %#lx is in no allocation of this library", request.ring);
  if (std::count(info.MappedNodes, info.MappedNodes + info.NMappedNodes, gpu.node) == 0) {
    fail(HSAKMT_STATUS_ERROR,
         "the ring at %#lx is not mapped on node %u: call hsaKmtMapMemoryToGPU", request.ring,
         gpu.node);
  }
}

[[noreturn]] void fail_unknown(HSA_QUEUEID id) {
  fail(HSAKMT_STATUS_INVALID_PARAMETER, "there is no queue %#lx", id);
}

}  // namespace

uint64_t Queues::doorbell(const Machine& machine, Memory& memory, const Gpu& gpu,
                          const kfdx_create_queue_args& args) {
  const Node& node = machine.node(gpu.node);
  const uint32_t doorbell_size = kfdkit_doorbell_bytes(node.target);
  const uint64_t size = kDoorbellsPerProcess * doorbell_size;
  const uint64_t offset = align_down(args.doorbell_offset, size);
  const uint64_t slot = node.has(KFDKIT_DOORBELL_IS_QUEUE_ID) ? args.queue_id * doorbell_size
                                                              : args.doorbell_offset - offset;

  const MutexLock lock(doorbell_mutex_);
  uint64_t& page = doorbell_pages_[gpu.id];
  // Map the doorbells on the GPU too, so that shaders can submit to queues. Tonga cannot map a
  // range as small as the doorbells.
  if (!page && machine.discrete && !node.has(KFDKIT_32K_MAPPINGS)) {
    try {
      page = memory.map_registers(gpu, KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL, size, offset);
    } catch (const Error& error) {
      log(Level::kWarning, "only the CPU can ring node %u's doorbells: %s", gpu.node, error.what());
    }
  }
  if (!page) {
    void* mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, driver_.fd(),
                         static_cast<off_t>(offset));
    if (mapping == MAP_FAILED)
      fail_errno(HSAKMT_STATUS_ERROR, errno, "cannot map node %u's doorbells", gpu.node);
    page = address_of(mapping);
  }
  return page + slot;
}

void Queues::create(const Machine& machine, Memory& memory, const Gpu& gpu,
                    const QueueRequest& request, HsaQueueResource& resource) {
  kfdx_create_queue_args args = arguments_for(request, gpu, driver_);
  const auto queue = std::make_shared<Queue>();
  QueueBuilder builder(machine, memory, gpu, args);
  const bool aql = args.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
  if (aql) {
    args.read_pointer_address = resource.QueueRptrValue;
    args.write_pointer_address = resource.QueueWptrValue;
  } else {
    builder.add_pointers(*queue);
  }
  const Node& node = machine.node(gpu.node);
  const SaveArea::ErrorRoute errors{request.error_event, resource.ErrorReason};
  const bool compute = aql || args.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE;
  if (compute) {
    builder.add_end_of_pipe(*queue);
    builder.add_save_area(*queue, node.save_area, errors);
    builder.add_cu_mask(*queue);
  }

  int result = driver_.attempt(ioctl_for(request), &args);
  if (result == -EINVAL && compute && node.undersized_save_area) {
    builder.add_save_area(*queue, *node.undersized_save_area, errors);
    result = driver_.attempt(ioctl_for(request), &args);
    if (result >= 0 && !warned_of_undersized_.test_and_set()) {
      log(Level::kNotice,
          "this driver allows %s too little room to save its waves, so kernels that use many "
          "registers may fault when preempted: update Linux",
          node.gfx.name().c_str());
    }
  }
  if (result == -EINVAL)
    fail_if_ring_is_bad(request, gpu, memory);
  if (result < 0)
    Driver::refused(AMDKFD_IOC_CREATE_QUEUE, result, HSAKMT_STATUS_ERROR);
  queue->driver_id = args.queue_id;
  try {
    resource.QueueDoorBell = doorbell(machine, memory, gpu, args);
    queue->doorbell = {resource.QueueDoorBell, args.write_pointer_address,
                       node.has(KFDKIT_WIDE_DOORBELLS), aql};
    const MutexLock lock(table_mutex_);
    table_.emplace(++last_id_, queue);
    resource.QueueId = last_id_;
  } catch (const std::exception&) {
    kfd_ioctl_destroy_queue_args undo{.queue_id = args.queue_id};
    driver_.attempt(AMDKFD_IOC_DESTROY_QUEUE, &undo);
    throw;
  }
  resource.QueueRptrValue = args.read_pointer_address;
  resource.QueueWptrValue = args.write_pointer_address;
}

void Queues::destroy(HSA_QUEUEID id) {
  // Taking the entry out first means that only one of two racing calls reaches the driver.
  Table::node_type entry;
  {
    const MutexLock lock(table_mutex_);
    entry = table_.extract(id);
  }
  if (!entry)
    fail_unknown(id);
  kfd_ioctl_destroy_queue_args args{.queue_id = entry.mapped()->driver_id};
  const int result = driver_.attempt(AMDKFD_IOC_DESTROY_QUEUE, &args);
  if (result < 0) {
    // The GPU may still be using the queue's memory, so the queue stays.
    const MutexLock lock(table_mutex_);
    table_.insert(std::move(entry));
    Driver::refused(AMDKFD_IOC_DESTROY_QUEUE, result, HSAKMT_STATUS_ERROR);
  }
}

void Queues::ring(HSA_QUEUEID id) const {
  const Doorbell doorbell = find(id)->doorbell;
  if (!doorbell.wide)
    fail(HSAKMT_STATUS_NOT_SUPPORTED, "store to this queue's 32-bit doorbell yourself");
  const uint64_t end =
      std::atomic_ref(*pointer_to<uint64_t>(doorbell.write_pointer_address)).load();
  if (end == 0)
    return;
  // The packets may be in write-combined memory, whose stores only a full fence puts in order.
  __sync_synchronize();
  // An AQL doorbell takes the index of the last packet, and the others take the write pointer.
  *pointer_to<volatile uint64_t>(doorbell.address) = doorbell.aql ? end - 1 : end;
}

std::shared_ptr<Queue> Queues::find(HSA_QUEUEID id) const {
  const MutexLock lock(table_mutex_);
  const auto found = table_.find(id);
  if (found == table_.end())
    fail_unknown(id);
  return found->second;
}

}  // namespace hsakmt
