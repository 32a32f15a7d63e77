// SPDX-License-Identifier: MIT
#include "libhsakmt/api/sharing.h"

#include <climits>

namespace hsakmt::api {
namespace {

const GpuSet* optional_gpus(Context& context, const uint32_t* nodes, uint64_t count) {
  return nodes || count ? context.gpus_at(nodes, count) : context.sets.none();
}

void copy_across(const Driver& driver, kfdx_cross_memory_copy_args args, HSAuint64* copied) {
  if (copied)
    *copied = 0;
  if (!args.src_array_ptr || !args.src_count || !args.dst_array_ptr || !args.dst_count)
    fail(HSAKMT_STATUS_ERROR, "a list of ranges is empty");
  const int result = driver.attempt(KFDX_IOC_CROSS_MEMORY_COPY, &args);
  if (copied)
    *copied = args.bytes_copied;
  if (result < 0)
    Driver::refused(KFDX_IOC_CROSS_MEMORY_COPY, result, HSAKMT_STATUS_ERROR);
}

}  // namespace

void export_dmabuf(Context& context, void* address, uint64_t size, int* fd, HSAuint64* offset) {
  context.driver.require_version(KFDX_MINOR_EXPORT_DMABUF);
  require(fd && offset, "fd or offset is NULL");
  *fd = context.memory().export_dmabuf({address_of(address), size}, *offset);
}

void import_dmabuf(Context& context, uint64_t fd, HsaGraphicsResourceInfo* info,
                   uint64_t node_count, const uint32_t* nodes, HSA_REGISTER_MEM_FLAGS flags) {
  const GpuSet* gpus = optional_gpus(context, nodes, node_count);
  HsaGraphicsResourceInfo& out = required(info, "info");
  if (fd > INT_MAX)
    fail(HSAKMT_STATUS_ERROR, "%#lx is no file descriptor", fd);
  out = context.memory().import_dmabuf(context.latest_machine(), static_cast<int>(fd), gpus,
                                       !gpus->empty() || flags.ui32.requiresVAddr);
}

void export_ipc(Context& context, void* address, uint64_t size, HsaSharedMemoryHandle* handle) {
  context.memory().export_ipc(context.latest_machine(), {address_of(address), size},
                              required(handle, "handle"));
}

void import_ipc(Context& context, const HsaSharedMemoryHandle* handle, void** address,
                HSAuint64* size, uint64_t node_count, const uint32_t* nodes) {
  require(handle, "handle is NULL");
  const GpuSet* gpus = optional_gpus(context, nodes, node_count);
  require(address && size, "address or size is NULL");
  const Range range = context.memory().import_ipc(context.latest_machine(), *handle, gpus);
  *address = pointer_to(range.start);
  *size = range.size;
}

void read_other_process(Context& context, uint32_t pid, HsaMemoryRange* local, uint64_t local_count,
                        HsaMemoryRange* remote, uint64_t remote_count, HSAuint64* copied) {
  copy_across(context.driver,
              {pid, 0, address_of(remote), remote_count, address_of(local), local_count}, copied);
}

void write_other_process(Context& context, uint32_t pid, HsaMemoryRange* local,
                         uint64_t local_count, HsaMemoryRange* remote, uint64_t remote_count,
                         HSAuint64* copied) {
  copy_across(context.driver,
              {pid, KFDX_CROSS_MEMORY_WRITE, address_of(local), local_count, address_of(remote),
               remote_count},
              copied);
}

}  // namespace hsakmt::api
