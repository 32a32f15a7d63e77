// SPDX-License-Identifier: MIT
#include <climits>

#include "libhsakmt/api/api.h"

using namespace hsakmt;

namespace {

const GpuSet* optional_gpus(Process& process, const uint32_t* nodes, uint64_t count) {
  return nodes || count ? process.gpus_at(nodes, count) : process.sets.none();
}

void import_shared(const HsaSharedMemoryHandle* handle, void** address, HSAuint64* size,
                   uint64_t node_count, const uint32_t* nodes) {
  Process& process = Process::opened();
  require(handle, "handle is NULL");
  const GpuSet* gpus = optional_gpus(process, nodes, node_count);
  require(address && size, "address or size is NULL");
  const Range range = process.memory().import_shared(process.machine(), *handle, gpus);
  *address = pointer_to(range.start);
  *size = range.size;
}

void copy_across(kfdx_cross_memory_copy_args args, HSAuint64* copied) {
  if (copied)
    *copied = 0;
  if (!args.src_array_ptr || !args.src_count || !args.dst_array_ptr || !args.dst_count)
    fail(HSAKMT_STATUS_ERROR, "a list of ranges is empty");
  const Driver& driver = Process::opened(HSAKMT_STATUS_ERROR).driver;
  const int result = driver.attempt(KFDX_IOC_CROSS_MEMORY_COPY, &args);
  if (copied)
    *copied = args.bytes_copied;
  if (result < 0)
    Driver::refused(KFDX_IOC_CROSS_MEMORY_COPY, result, HSAKMT_STATUS_ERROR);
}

}  // namespace

HSAKMT_STATUS hsaKmtExportDMABufHandle(void* address, HSAuint64 size, int* fd, HSAuint64* offset) {
  return guarded([&] {
    Process& process = Process::opened();
    process.driver.require_version(KFDX_MINOR_EXPORT_DMABUF);
    require(fd && offset, "fd or offset is NULL");
    *fd = process.memory().export_dmabuf({address_of(address), size}, *offset);
  });
}

HSAKMT_STATUS hsaKmtRegisterGraphicsHandleToNodes(HSAuint64 fd, HsaGraphicsResourceInfo* info,
                                                  HSAuint64 node_count, HSAuint32* nodes) {
  return guarded([&] {
    Process& process = Process::opened();
    const GpuSet* gpus = optional_gpus(process, nodes, node_count);
    HsaGraphicsResourceInfo& out = required(info, "info");
    if (fd > INT_MAX)
      fail(HSAKMT_STATUS_ERROR, "%#lx is no file descriptor", fd);
    out = process.memory().import_dmabuf(process.machine(), static_cast<int>(fd), gpus);
  });
}

HSAKMT_STATUS hsaKmtShareMemory(void* address, HSAuint64 size, HsaSharedMemoryHandle* handle) {
  return guarded([&] {
    Process& process = Process::opened();
    process.memory().export_shared(process.machine(), {address_of(address), size},
                                   required(handle, "handle"));
  });
}

HSAKMT_STATUS hsaKmtRegisterSharedHandle(const HsaSharedMemoryHandle* handle, void** address,
                                         HSAuint64* size) {
  return guarded([&] { import_shared(handle, address, size, 0, nullptr); });
}

HSAKMT_STATUS hsaKmtRegisterSharedHandleToNodes(const HsaSharedMemoryHandle* handle, void** address,
                                                HSAuint64* size, HSAuint64 node_count,
                                                HSAuint32* nodes) {
  return guarded([&] { import_shared(handle, address, size, node_count, nodes); });
}

HSAKMT_STATUS hsaKmtProcessVMRead(HSAuint32 pid, HsaMemoryRange* local, HSAuint64 local_count,
                                  HsaMemoryRange* remote, HSAuint64 remote_count,
                                  HSAuint64* copied) {
  return guarded([&] {
    copy_across({pid, 0, address_of(remote), remote_count, address_of(local), local_count}, copied);
  });
}

HSAKMT_STATUS hsaKmtProcessVMWrite(HSAuint32 pid, HsaMemoryRange* local, HSAuint64 local_count,
                                   HsaMemoryRange* remote, HSAuint64 remote_count,
                                   HSAuint64* copied) {
  return guarded([&] {
    copy_across({pid, KFDX_CROSS_MEMORY_WRITE, address_of(local), local_count, address_of(remote),
                 remote_count},
                copied);
  });
}

HSAKMT_STATUS hsaKmtMapGraphicHandle(HSAuint32, HSAuint64, HSAuint64, HSAuint64, HSAuint64,
                                     HSAuint64*) {
  return guarded([] {
    fail(HSAKMT_STATUS_NOT_IMPLEMENTED, "retired: use hsaKmtRegisterGraphicsHandleToNodes()");
  });
}
