// SPDX-License-Identifier: MIT
// Creating and changing queues, and the trap handler that their waves run.
#pragma once

#include <optional>

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

void create_queue(Context& context, uint32_t node, HSA_QUEUE_TYPE type, uint32_t percentage,
                  HSA_QUEUE_PRIORITY priority, std::optional<uint32_t> sdma_engine, void* ring,
                  uint64_t ring_size, const HsaEvent* error_event, HsaQueueResource* resource);
void update_queue(Context& context, HSA_QUEUEID id, uint32_t percentage,
                  HSA_QUEUE_PRIORITY priority, void* ring, uint64_t ring_size);
void destroy_queue(Context& context, HSA_QUEUEID id);
void ring_doorbell(Context& context, HSA_QUEUEID id);
void set_queue_cu_mask(Context& context, HSA_QUEUEID id, uint32_t bits, const uint32_t* mask);
void get_queue_info(Context& context, HSA_QUEUEID id, HsaQueueInfo* info);
void allocate_queue_gws(Context& context, HSA_QUEUEID id, uint32_t count, uint32_t* first);
void set_trap_handler(Context& context, uint32_t node, void* handler, void* buffer);

}  // namespace hsakmt::api
