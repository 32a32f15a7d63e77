// SPDX-License-Identifier: MIT
#include "engine/serve.h"

#include "engine/packets/aql.h"
#include "engine/packets/job_buffers.h"
#include "engine/packets/sdma.h"

namespace kfdkit::engine {
namespace {

Cause cause_of(const isa::ShaderError& error) {
  constexpr uint32_t kAbortTrapId = 2;

  switch (error.kind) {
    case isa::ShaderError::Kind::kBadDispatch:
      return cause::kRegisters;
    case isa::ShaderError::Kind::kBadState:
      return cause::kSavedState;
    case isa::ShaderError::Kind::kIllegalInstruction:
      return cause::kIllegalInstruction;
    case isa::ShaderError::Kind::kTrap:
      return error.trap_id == kAbortTrapId ? cause::kAbort : cause::kTrap;
    default:
      return cause::kApertureViolation;
  }
}

// Where a bad address is in relation to the client's memory, as a clause. Empty if none is near.
std::string describe_surroundings(const MemoryFault& fault, const vgpu_queue_allocation& near) {
  if (near.bytes == 0)
    return {};
  const std::string allocation =
      fmt::format("the allocation of {} bytes at {:#x}", near.bytes, near.start);
  const uint64_t offset = fault.address - near.start;
  if (fault.address < near.start)
    return fmt::format("; the address is {} bytes before {}", -offset, allocation);
  if (offset >= near.bytes)
    return fmt::format("; the address is {} bytes past the end of {}", offset - near.bytes,
                       allocation);

  const char* reason = "";
  if ((near.flags & VGPU_ALLOCATION_MAPPED) == 0)
    reason = ", which is not mapped on this GPU";
  else if (fault.access == MemoryFault::Access::kWrite &&
           (near.flags & VGPU_ALLOCATION_WRITABLE) == 0)
    reason = ", which is read-only";
  else if (fault.access == MemoryFault::Access::kExecute &&
           (near.flags & VGPU_ALLOCATION_EXECUTABLE) == 0)
    reason = ", which is not executable";
  return fmt::format("; the address is at offset {:#x} of {}{}", offset, allocation, reason);
}

// All that the engine holds for a queue while it is loaded.
class LoadedQueue {
 public:
  LoadedQueue(QueueHandle& handle, const ShaderConfig& config, Monitor& monitor)
      : handle_(handle),
        monitor_(monitor),
        max_threads_(config.max_threads),
        queue_(handle, monitor),
        scheduler_(queue_, config) {
    monitor_.describe_packets_with([this] { return describe_packet(); });
  }
  LoadedQueue(const LoadedQueue&) = delete;
  ~LoadedQueue() { monitor_.describe_packets_with({}); }

  // Runs the queue from `saved` on. Returns true if the queue is to be unloaded, with its new
  // progress in `saved`, and false if its handle is to be closed.
  bool run(vgpu_queue_saved& saved) {
    try {
      run_until_error(saved);
    } catch (const QueueUnloaded&) {
      return unload(saved);
    } catch (const QueueGone&) {
      throw;
    } catch (const std::exception& error) {
      // The engine ran out of a resource, or could not report an error.
      if (handle_.status().state != VGPU_QUEUE_GONE)
        announce(error);
    }
    return false;
  }

 private:
  // Each error is logged before it is reported, because a runtime that learns of it aborts.
  void run_until_error(const vgpu_queue_saved& saved) {
    try {
      queue_.progress() = QueueProgress::decode(saved);
      if (queue_.progress().failed != 0)
        queue_.idle();
      run_packets();
    } catch (const MemoryFault& fault) {
      report_fault(fault, fault);
    } catch (const isa::ShaderError& error) {
      if (error.fault)
        report_fault(*error.fault, error);
      else
        report_error(cause_of(error), error);
    } catch (const QueueError& error) {
      report_error(error.cause, error);
    }
  }

  bool unload(vgpu_queue_saved& saved) {
    if (queue_.progress().failed == 0)
      monitor_.clear_report();
    try {
      scheduler_.unload();
    } catch (const MemoryFault& fault) {
      report_fault(fault, fault);
      return false;
    }
    saved = queue_.progress().encode();
    return true;
  }

  [[noreturn]] void run_packets() {
    const vgpu_queue_info& info = queue_.info();
    switch (info.format) {
      case VGPU_QUEUE_AQL:
        aql_.emplace(queue_, scheduler_).run();
      case VGPU_QUEUE_PM4:
        pm4_.emplace(queue_, scheduler_).run_ring();
      case VGPU_QUEUE_SDMA:
        sdma_.emplace(queue_, std::make_unique<Ring>(queue_), max_threads_).run();
      case VGPU_QUEUE_SDMA_JOBS:
        sdma_.emplace(queue_, std::make_unique<JobBuffers>(queue_), max_threads_).run();
      default:
        throw QueueError(cause::kPacket, "the queue has the unknown format {}", info.format);
    }
  }

  std::string describe_packet() const {
    if (aql_)
      return aql_->describe_packet();
    if (pm4_)
      return pm4_->describe_packet();
    return sdma_ ? sdma_->describe_packet() : "";
  }

  // Tells the client, and keeps the text for `kfdctl ps`.
  void announce(const std::exception& error, const MemoryFault* fault = nullptr) {
    std::string kernel = aql_ ? aql_->kernel_name() : "";
    if (scheduler_.unfinished_entry() != 0)
      kernel += fmt::format("{}at {:#x}", kernel.empty() ? "" : " ", scheduler_.unfinished_entry());
    std::string text = reason_of(error) + (kernel.empty() ? "" : ", in the kernel " + kernel);
    if (fault)
      text += describe_surroundings(*fault, handle_.nearest_allocation(fault->address));
    text = monitor_.with_packet(std::move(text));
    monitor_.report({VGPU_ACTIVITY_ERROR, fault ? fault->address : 0, 0, text});
    monitor_.say(queue_.info(), text);
  }

  // Destroying a queue makes its accesses fail too, and only the driver can tell the difference.
  void report_fault(const MemoryFault& fault, const std::exception& error) {
    if (handle_.status().state == VGPU_QUEUE_GONE)
      return;
    announce(error, &fault);
    handle_.report_fault(fault);
  }

  void report_error(Cause cause, const std::exception& error) {
    announce(error);
    if ((handle_.info().flags & VGPU_QUEUE_INFO_EXCEPTIONS) != 0 &&
        queue_.info().save_area_address != 0)
      handle_.report_exception(cause.exception_code);
    else if (!aql_ || !aql_->report(cause))
      return;
    queue_.progress().failed = 1;
    queue_.progress().grid.preempted = 0;  // The waves of a failed dispatch are dropped.
    queue_.idle();
  }

  QueueHandle& handle_;
  Monitor& monitor_;
  const size_t max_threads_;
  Queue queue_;
  Scheduler scheduler_;
  // The one for the queue's format. It outlives an error, so that it can describe its packet.
  std::optional<AqlProcessor> aql_;
  std::optional<Pm4Processor> pm4_;
  std::optional<SdmaProcessor> sdma_;
};

void load_when_active(QueueHandle& handle, vgpu_queue_saved& saved) {
  for (;;) {
    const vgpu_queue_status status = handle.status();
    if (status.state == VGPU_QUEUE_GONE)
      throw QueueGone();
    if (status.state == VGPU_QUEUE_ACTIVE && handle.load(saved))
      return;
    handle.wait(handle.doorbell(), status.generation, 0);
  }
}

}  // namespace

const char* reason_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what();
}

void serve(QueueHandle& handle, const ShaderConfig& config, const Log& log, bool log_packets) {
  Monitor monitor(handle, log, log_packets);
  try {
    for (vgpu_queue_saved saved = {};; handle.unload(saved)) {
      load_when_active(handle, saved);
      if (!LoadedQueue(handle, config, monitor).run(saved))
        return;
    }
  } catch (const QueueGone&) {
    // Expected: this is how every healthy queue ends.
  }
}

}  // namespace kfdkit::engine
