// SPDX-License-Identifier: MIT
//
// How many workgroups a GPU holds at a time. The engine admits no more than silicon would, so
// kernels that need too many of them resident hang here as they do on a card, and a queue's save
// area, which is as large as the GPU's registers and LDS, always has room for them.
#pragma once

#include <kfdkit/vgpu_engine.h>

#include "engine/isa/core.h"

namespace kfdkit::engine {

// Throws QueueError unless a workgroup's size and LDS are within bounds. Returns its waves.
uint32_t check_workgroup(const isa::Dispatch& dispatch);

// How many such workgroups fit the compute units that the queue may use. Throws QueueError if none.
uint32_t count_resident_workgroups(const isa::Dispatch& dispatch, const vgpu_queue_info& queue);

}  // namespace kfdkit::engine
