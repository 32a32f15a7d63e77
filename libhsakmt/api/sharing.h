// SPDX-License-Identifier: MIT
// Sharing memory with other processes and devices.
#pragma once

#include "libhsakmt/process/context.h"

namespace hsakmt::api {

void export_dmabuf(Context& context, void* address, uint64_t size, int* fd, HSAuint64* offset);
void import_dmabuf(Context& context, uint64_t fd, HsaGraphicsResourceInfo* info,
                   uint64_t node_count, const uint32_t* nodes, HSA_REGISTER_MEM_FLAGS flags);
void export_ipc(Context& context, void* address, uint64_t size, HsaSharedMemoryHandle* handle);
void import_ipc(Context& context, const HsaSharedMemoryHandle* handle, void** address,
                HSAuint64* size, uint64_t node_count, const uint32_t* nodes);
void read_other_process(Context& context, uint32_t pid, HsaMemoryRange* local, uint64_t local_count,
                        HsaMemoryRange* remote, uint64_t remote_count, HSAuint64* copied);
void write_other_process(Context& context, uint32_t pid, HsaMemoryRange* local,
                         uint64_t local_count, HsaMemoryRange* remote, uint64_t remote_count,
                         HSAuint64* copied);

}  // namespace hsakmt::api
