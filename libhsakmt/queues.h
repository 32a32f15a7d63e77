// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "libhsakmt/save_area.h"

namespace hsakmt {

struct Queue {
  uint32_t driver_id = 0;
  InternalMemory pointers;     // read and write, unless the caller has its own
  InternalMemory end_of_pipe;  // where the firmware keeps completions that are still due
  SaveArea save_area;

  Mutex<Rank::kQueue> mutex;  // guards the mask
  std::vector<uint32_t> cu_mask;
};

class Queues {
 public:
  explicit Queues(const Driver& driver) : driver_(driver) {}

  // `args` has the ring, the type and the scheduling.
  void create(const Machine& machine, Memory& memory, const Gpu& gpu,
              kfd_ioctl_create_queue_args args, const HsaEvent* error_event,
              HsaQueueResource& resource);
  void destroy(HSA_QUEUEID id);
  std::shared_ptr<Queue> find(HSA_QUEUEID id) const;

 private:
  uint64_t doorbell(const Machine& machine, Memory& memory, const Gpu& gpu,
                    const kfd_ioctl_create_queue_args& args);

  const Driver& driver_;
  std::atomic_flag warned_of_undersized_;

  Mutex<Rank::kDoorbells> doorbell_mutex_;
  std::map<uint32_t, uint64_t> doorbell_pages_;  // by GPU id

  mutable Mutex<Rank::kQueueTable> table_mutex_;
  std::map<HSA_QUEUEID, std::shared_ptr<Queue>> table_;
  HSA_QUEUEID last_id_ = 0;  // ids are not reused, so a stale one is refused
};

}  // namespace hsakmt
