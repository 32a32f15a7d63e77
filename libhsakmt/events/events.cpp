// SPDX-License-Identifier: MIT
#include "libhsakmt/events/events.h"

#include <cerrno>
#include <new>

#include "libhsakmt/memory/internal_memory.h"

namespace hsakmt {
namespace {

constexpr uint64_t kEventPageSize = KFD_SIGNAL_EVENT_LIMIT * sizeof(uint64_t);

void explain_fault(const Memory& memory, const HsaMemoryAccessFault& fault) {
  const char* deed = fault.Failure.ReadOnly    ? "wrote to read-only memory"
                     : fault.Failure.NoExecute ? "fetched code from data"
                     : fault.Failure.ECC       ? "met an ECC error"
                                               : "found no page";
  HsaPointerInfo info{};
  if (!memory.index().describe(fault.VirtualAddress, info)) {
    log(Level::kError, "node %u %s at %#lx, which is in no allocation", fault.NodeId, deed,
        fault.VirtualAddress);
    return;
  }
  log(Level::kError, "node %u %s at %#lx, in %lu bytes at %#lx that are mapped on %u GPUs",
      fault.NodeId, deed, fault.VirtualAddress, info.SizeInBytes, info.GPUAddress,
      info.NMappedNodes);
}

}  // namespace

void Events::discard(uint32_t id) const {
  kfd_ioctl_destroy_event_args args{.event_id = id};
  driver_.attempt(AMDKFD_IOC_DESTROY_EVENT, &args);
}

HsaEvent& Events::storage_for(uint32_t id) {
  if (id < signals_.size())
    return signals_[id];
  auto* event = new (std::nothrow) HsaEvent;
  if (!event) {
    discard(id);
    throw std::bad_alloc();
  }
  return *event;
}

void Events::create_with_page(const Machine& machine, Memory& memory,
                              kfd_ioctl_create_event_args& args) {
  // A GPU with page tables of its own must have the page mapped in them, so we allocate the page
  // and give it to the driver. For an APU behind an IOMMU, the driver allocates it.
  if (machine.discrete) {
    const HsaMemFlags flags{
        .ui32 = {.NonPaged = 1, .HostAccess = 1, .ExecuteAccess = 1, .Uncached = 1}};
    InternalMemory page(memory, machine, {.size = kEventPageSize, .flags = flags}, machine.all);
    args.event_page_offset = memory.index().containing(page.address()).backing().buffer.handle();
    driver_.call(AMDKFD_IOC_CREATE_EVENT, args);
    page_ = page.keep();
    return;
  }
  driver_.call(AMDKFD_IOC_CREATE_EVENT, args);
  if (!args.event_page_offset)
    return;
  void* page = mmap(nullptr, kEventPageSize, PROT_READ | PROT_WRITE, MAP_SHARED, driver_.fd(),
                    static_cast<off_t>(args.event_page_offset));
  if (page == MAP_FAILED) {
    const int error = errno;
    discard(args.event_id);
    fail_errno(HSAKMT_STATUS_ERROR, error, "cannot map the event page");
  }
  page_ = address_of(page);
}

HsaEvent& Events::create(const Machine& machine, Memory& memory,
                         const HsaEventDescriptor& descriptor, bool manual_reset) {
  kfd_ioctl_create_event_args args{.event_type = descriptor.EventType,
                                   .auto_reset = !manual_reset,
                                   .node_id = descriptor.NodeId};
  if (page_) {
    driver_.call(AMDKFD_IOC_CREATE_EVENT, args);
  } else {
    const MutexLock lock(mutex_);
    if (page_)  // another thread set it up while this one waited
      driver_.call(AMDKFD_IOC_CREATE_EVENT, args);
    else
      create_with_page(machine, memory, args);
  }

  HsaEvent& event = storage_for(args.event_id);
  event = {.EventId = args.event_id};
  HsaEventData& data = event.EventData;
  data.EventType = descriptor.EventType;
  data.EventData.SyncVar = descriptor.SyncVar;
  data.HWData1 = args.event_id;
  data.HWData3 = args.event_trigger_data;
  if (is_signal(descriptor.EventType) && args.event_page_offset)
    data.HWData2 = page_ + args.event_slot_index * sizeof(uint64_t);
  return event;
}

void Events::destroy(HsaEvent& event) {
  // After the ioctl, another thread may get this id and its entry.
  const uint32_t id = event.EventId;
  kfd_ioctl_destroy_event_args args{.event_id = id};
  driver_.call(AMDKFD_IOC_DESTROY_EVENT, args);
  if (id >= signals_.size())
    delete &event;
}

void deliver_exception(const Machine& machine, const Memory& memory, const kfdx_event_data& data,
                       HsaEventData& event) {
  const auto node_of = [&](uint32_t gpu_id) {
    return machine.known_gpu(gpu_id, HSAKMT_STATUS_INVALID_NODE_UNIT).node;
  };
  const kfd_hsa_memory_exception_data& fault = data.memory_exception_data;
  const kfd_hsa_hw_exception_data& reset = data.hw_exception_data;
  if (event.EventType == HSA_EVENTTYPE_MEMORY && fault.gpu_id) {
    event.EventData.MemoryAccessFault = {
        .NodeId = node_of(fault.gpu_id),
        .VirtualAddress = fault.va,
        .Failure = {.NotPresent = fault.failure.NotPresent != 0,
                    .ReadOnly = fault.failure.ReadOnly != 0,
                    .NoExecute = fault.failure.NoExecute != 0,
                    .ECC = fault.ErrorType == KFD_MEM_ERR_SRAM_ECC ||
                           fault.ErrorType == KFD_MEM_ERR_POISON_CONSUMED,
                    .Imprecise = fault.failure.imprecise != 0,
                    .ErrorType = fault.ErrorType},
        .Flags = HSA_EVENTID_MEMORY_FATAL_PROCESS};
    explain_fault(memory, event.EventData.MemoryAccessFault);
  } else if (event.EventType == HSA_EVENTTYPE_HW_EXCEPTION && reset.gpu_id) {
    event.EventData.HwException = {
        .NodeId = node_of(reset.gpu_id),
        .ResetType = reset.reset_type,
        .MemoryLost = reset.memory_lost,
        .ResetCause = static_cast<HSA_EVENTID_HW_EXCEPTION_CAUSE>(reset.reset_cause)};
  }
}

}  // namespace hsakmt
