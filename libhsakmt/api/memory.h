// SPDX-License-Identifier: MIT
// Allocating, registering and mapping memory, and pointer queries.
#pragma once

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

void allocate_memory(Context& context, uint32_t node, uint64_t size, uint64_t alignment,
                     HsaMemFlags flags, void** address);
void free_memory(Context& context, void* address);
void get_available_memory(Context& context, uint32_t node, HSAuint64* bytes);
HSAKMT_STATUS set_memory_policy(Context& context, uint32_t node, uint32_t default_policy,
                                uint32_t alternate_policy, void* alternate_address,
                                uint64_t alternate_size);
void register_memory(Context& context, void* address, uint64_t size);
void register_memory_with_flags(Context& context, void* address, uint64_t size, HsaMemFlags flags);
void register_memory_to_nodes(Context& context, void* address, uint64_t size, uint64_t node_count,
                              const uint32_t* nodes);
void deregister_memory(Context& context, void* address);
void map_memory(Context& context, void* address, uint64_t size, HSAuint64* gpu_address);
void map_memory_on_nodes(Context& context, void* address, uint64_t size, HSAuint64* gpu_address,
                         uint64_t node_count, const uint32_t* nodes);
void unmap_memory(Context& context, void* address);
HSAKMT_STATUS query_pointer(Context& context, const void* pointer, HsaPointerInfo* info);
void set_user_data(Context& context, const void* address, void* user_data);
void replace_asan_header_page(Context& context, void* page);
void return_asan_header_page(Context& context, void* page);

}  // namespace hsakmt::api
