// SPDX-License-Identifier: GPL-2.0
/*
 * The calls that share buffers between processes, by dma-buf or by IPC name. The dma-bufs
 * of other drivers cannot be imported.
 *
 * A dma-buf that is not open for writing gives no way to write. Importing it creates a
 * read-only alias of the buffer, and every mapping or export of that alias is read-only too.
 */
#include <linux/dma-buf.h>
#include <linux/file.h>
#include <linux/uaccess.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_prime.h>
#include <kfdkit/kfd_ext.h>

#include "kfd_bo.h"
#include "kfd_device.h"
#include "kfd_dmabuf.h"
#include "kfd_ipc.h"
#include "kfd_lifecycle.h"
#include "kfd_memory.h"
#include "kfd_process.h"
#include "kfd_refuse.h"
#include "kfd_share.h"

/* DRM ties a GEM object to one device and one dma-buf, so each import creates an alias. */
struct drm_gem_object *kfd_dmabuf_import(struct drm_device *drm, struct dma_buf *dmabuf)
{
	struct drm_gem_object *gem = kfd_dmabuf_gem(dmabuf);
	struct kfd_process *process;
	struct kfd_bo *bo;

	if (IS_ERR(gem))
		return gem;
	process = kfd_process_find(current->mm);
	if (WARN_ON_ONCE(!process))
		return ERR_PTR(-ESRCH);

	bo = kfd_bo_count_as_gem(kfd_bo_create_alias(process, to_kfd_device(drm), to_kfd_bo(gem),
						     kfd_dmabuf_is_read_only(dmabuf)));
	kfd_process_put(process);
	return IS_ERR(bo) ? ERR_CAST(bo) : &bo->gem;
}

/*
 * An import is charged to the caller's struct kfd_process. Creating that takes mmap_lock, so
 * do it here, before DRM takes a lock that all clients of the GPU share.
 */
int kfd_dmabuf_fd_to_handle(struct drm_device *drm, struct drm_file *file, int fd, u32 *handle)
{
	struct kfd_process *process = kfd_process_get_current(false);

	if (IS_ERR(process))
		return PTR_ERR(process);

	kfd_process_put(process);
	return drm_gem_prime_fd_to_handle(drm, file, fd, handle);
}

/* Returns a reference to the buffer behind one of our dma-bufs, or to a read-only alias of it. */
static struct kfd_bo *kfd_dmabuf_buffer(struct kfd_process *process, int fd)
{
	struct dma_buf *dmabuf = dma_buf_get(fd);
	struct drm_gem_object *gem;
	struct kfd_bo *bo;

	if (IS_ERR(dmabuf))
		return ERR_PTR(kfd_refuse(PTR_ERR(dmabuf), "descriptor %d is no dma-buf", fd));

	gem = kfd_dmabuf_gem(dmabuf);
	if (IS_ERR(gem)) {
		bo = ERR_CAST(gem);
	} else {
		bo = to_kfd_bo(gem)->origin;
		bo = kfd_dmabuf_is_read_only(dmabuf) ?
		     kfd_bo_create_alias(process, kfd_bo_device(bo), bo, true) : kfd_bo_get(bo);
	}
	dma_buf_put(dmabuf);
	return bo;
}

/* Only VRAM and GTT can be shared. */
static struct kfd_bo *kfd_shareable_buffer(struct kfd_process *process, u64 handle)
{
	struct kfd_memory *memory = kfd_memory_find(process, handle);

	if (!memory)
		return ERR_PTR(kfd_refuse_handle(-EINVAL, handle));
	if (!memory->bo || memory->bo->domain == KFD_DOMAIN_REGISTERS)
		return ERR_PTR(kfd_refuse(-EPERM, "user pointers and registers cannot be shared"));
	return memory->bo;
}

int kfd_ioctl_export_dmabuf(struct kfd_process *process, void *data)
{
	struct kfdx_export_dmabuf_args *args = data;
	struct kfd_bo *bo = kfd_shareable_buffer(process, args->handle);
	struct dma_buf *dmabuf;
	int fd;

	if (IS_ERR(bo))
		return PTR_ERR(bo);

	dmabuf = kfd_bo_export(&bo->gem,
			       bo->flags & KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE ? O_RDWR : O_RDONLY);
	if (IS_ERR(dmabuf))
		return PTR_ERR(dmabuf);

	fd = dma_buf_fd(dmabuf, args->flags & O_CLOEXEC);
	if (fd < 0) {
		dma_buf_put(dmabuf);
		return fd;
	}
	args->dmabuf_fd = fd;
	return 0;
}

int kfd_ioctl_get_dmabuf_info(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_get_dmabuf_info_args *args = data;
	struct drm_amdgpu_gem_metadata metadata;
	u32 room = args->metadata_size;
	struct kfd_bo *bo;

	if (!process->vm_count)
		return kfd_refuse(-EINVAL, "it has no GPU");
	bo = kfd_dmabuf_buffer(process, args->dmabuf_fd);
	if (IS_ERR(bo))
		return PTR_ERR(bo);

	args->size = bo->gem.size;
	kfd_bo_get_metadata(bo, &metadata);
	args->metadata_size = metadata.data.data_size_bytes;
	args->gpu_id = kfd_bo_device(bo)->gpu_id;
	args->flags = bo->flags & (KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_GTT |
				   KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC);
	kfd_bo_put(bo);

	if (!args->metadata_ptr)
		return 0;
	if (args->metadata_size > room)
		return kfd_refuse(-EINVAL, "the metadata has %u bytes", args->metadata_size);
	return copy_to_user(u64_to_user_ptr(args->metadata_ptr), metadata.data.data,
			    args->metadata_size) ? -EFAULT : 0;
}

int kfd_ioctl_import_dmabuf(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_import_dmabuf_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);
	struct kfd_bo *bo;

	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	bo = kfd_dmabuf_buffer(process, args->dmabuf_fd);
	if (IS_ERR(bo))
		return PTR_ERR(bo);
	return kfd_memory_import(vm, bo, args->va_addr, &args->handle);
}

int kfd_ioctl_ipc_export(struct kfd_process *process, void *data)
{
	struct kfdx_ipc_export_args *args = data;
	struct kfd_bo *bo;

	if (kfd_process_lacks_ipc(process))
		return kfd_refuse(-ENOTTY, "one of its GPUs has the option ipc=off");
	bo = kfd_shareable_buffer(process, args->handle);
	if (IS_ERR(bo))
		return PTR_ERR(bo);
	if (!kfd_process_vm(process, args->gpu_id))
		return kfd_refuse_gpu_id(args->gpu_id);

	return kfd_ipc_publish(&bo->gem, &bo->ipc, args->flags, args->share_handle);
}

int kfd_ioctl_ipc_import(struct kfd_process *process, void *data)
{
	struct kfdx_ipc_import_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);
	struct drm_gem_object *gem;
	struct kfd_bo *bo;

	if (kfd_process_lacks_ipc(process))
		return kfd_refuse(-ENOTTY, "one of its GPUs has the option ipc=off");
	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	gem = kfd_ipc_find(args->share_handle, &args->flags);
	if (!gem)
		return kfd_refuse(-EINVAL, "no buffer has that IPC handle");

	bo = to_kfd_bo(gem);
	args->mmap_offset = 0;
	if (kfd_bo_device(bo) == vm->dev)
		args->mmap_offset = drm_vma_node_offset_addr(&bo->gem.vma_node);
	return kfd_memory_import(vm, bo, args->va_addr, &args->handle);
}
