// SPDX-License-Identifier: MIT
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <optional>

#include "libhsakmt/queues/save_area.h"

namespace hsakmt {

struct QueueRequest {
  uint32_t type = 0;  // a KFD_IOC_QUEUE_TYPE_*
  uint64_t ring = 0;
  uint32_t ring_size = 0;
  uint32_t percentage = 0;
  uint32_t priority = 0;  // on the driver's scale
  const HsaEvent* error_event = nullptr;
  // The engine that an SDMA queue must run on; by default the driver chooses. This needs KFD 1.17.
  std::optional<uint32_t> sdma_engine;
};

// What ring() needs to know of a queue.
struct Doorbell {
  uint64_t address = 0;
  uint64_t write_pointer_address = 0;
  bool wide = false;  // 64 bits, not 32
  bool aql = false;
};

struct Queue {
  uint32_t driver_id = 0;
  Doorbell doorbell;
  InternalMemory pointers;     // holds the read and write pointers; an AQL queue brings its own
  InternalMemory end_of_pipe;  // where the firmware keeps pending end-of-pipe actions
  SaveArea save_area;

  RankedMutex<Rank::kQueue> mutex;
  std::vector<uint32_t> cu_mask GUARDED_BY(mutex);
};

// A context's queues, by the ids that the API hands out.
class Queues {
 public:
  explicit Queues(const Driver& driver) : driver_(driver) {}

  // `resource` brings an AQL queue's read and write pointers, and receives the new queue.
  void create(const Machine& machine, Memory& memory, const Gpu& gpu, const QueueRequest& request,
              HsaQueueResource& resource);
  void destroy(HSA_QUEUEID id);
  // Stores to the queue's doorbell the value that follows from its write pointer.
  void ring(HSA_QUEUEID id) const;
  std::shared_ptr<Queue> find(HSA_QUEUEID id) const;

 private:
  using Table = std::map<HSA_QUEUEID, std::shared_ptr<Queue>>;

  // The address of a new queue's doorbell. Maps the GPU's doorbells if this is its first queue.
  uint64_t doorbell(const Machine& machine, Memory& memory, const Gpu& gpu,
                    const kfdx_create_queue_args& args);

  const Driver& driver_;
  std::atomic_flag warned_of_undersized_;

  RankedMutex<Rank::kDoorbells> doorbell_mutex_;
  std::map<uint32_t, uint64_t> doorbell_pages_ GUARDED_BY(doorbell_mutex_);  // by GPU id

  mutable RankedMutex<Rank::kQueueTable> table_mutex_;
  Table table_ GUARDED_BY(table_mutex_);
  // Ids are never reused, so that the id of a destroyed queue is always refused.
  HSA_QUEUEID last_id_ GUARDED_BY(table_mutex_) = 0;
};

}  // namespace hsakmt
