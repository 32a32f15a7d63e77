// SPDX-License-Identifier: MIT
#include "engine/serve.h"

#include "engine/kernel_name.h"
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

// All that the engine holds for a queue while it is loaded.
class LoadedQueue {
 public:
  LoadedQueue(QueueHandle& handle, const ShaderConfig& config, const Log& log)
      : handle_(handle),
        log_(log),
        max_threads_(config.max_threads),
        queue_(handle),
        scheduler_(queue_, config) {
    if (queue_.info().format == VGPU_QUEUE_AQL)
      aql_.emplace(queue_, scheduler_);
  }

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
        log_(describe(error));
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
        aql_->run();
      case VGPU_QUEUE_PM4:
        Pm4Processor(queue_, scheduler_).run_ring();
      case VGPU_QUEUE_SDMA:
        run_sdma_packets(queue_, Ring(queue_), max_threads_);
      case VGPU_QUEUE_SDMA_JOBS:
        run_sdma_packets(queue_, JobBuffers(queue_), max_threads_);
      default:
        throw QueueError(cause::kPacket, "the queue has the unknown format {}", info.format);
    }
  }

  std::string describe(const std::exception& error) {
    std::string where;
    if (aql_ && aql_->unfinished_kernel() != 0) {
      if (const auto name = find_kernel_name(queue_.memory(), aql_->unfinished_kernel());
          !name.empty())
        where = " " + name;
    }
    if (scheduler_.unfinished_entry() != 0)
      where += fmt::format(" at {:#x}", scheduler_.unfinished_entry());
    const std::string queue = queue_.info().format == VGPU_QUEUE_SDMA_JOBS
                                  ? "a job of the render node"
                                  : fmt::format("queue {}", queue_.info().queue_id);
    return fmt::format("pid {}, {}: {}{}", queue_.info().pid, queue, reason_of(error),
                       where.empty() ? "" : ", in the kernel" + where);
  }

  // Destroying a queue makes its accesses fail too, and only the driver can tell the difference.
  void report_fault(const MemoryFault& fault, const std::exception& error) {
    if (handle_.status().state == VGPU_QUEUE_GONE)
      return;
    log_(describe(error));
    handle_.report_fault(fault);
  }

  void report_error(Cause cause, const std::exception& error) {
    log_(describe(error));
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
  const Log& log_;
  const size_t max_threads_;
  Queue queue_;
  Scheduler scheduler_;
  std::optional<AqlProcessor> aql_;
};

void load_when_active(QueueHandle& handle, vgpu_queue_saved& saved) {
  for (;;) {
    const vgpu_queue_status status = handle.status();
    if (status.state == VGPU_QUEUE_GONE)
      throw QueueGone();
    if (status.state == VGPU_QUEUE_ACTIVE && handle.load(saved))
      return;
    handle.wait(handle.doorbell(), status.generation);
  }
}

}  // namespace

const char* reason_of(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) ? "out of memory" : error.what();
}

void serve(QueueHandle& handle, const ShaderConfig& config, const Log& log) {
  try {
    for (vgpu_queue_saved saved = {};; handle.unload(saved)) {
      load_when_active(handle, saved);
      if (!LoadedQueue(handle, config, log).run(saved))
        return;
    }
  } catch (const QueueGone&) {
    // Expected: this is how every healthy queue ends.
  }
}

}  // namespace kfdkit::engine
