// SPDX-License-Identifier: GPL-2.0
/*
 * Buffers shared between processes, by dma-buf or by IPC name.
 *
 * Our dma-bufs serve our own GPUs and mmap(). Other devices cannot attach, and
 * theirs cannot be imported. An IPC name is 128 random bits: knowing it is the
 * permission. It lasts as long as its buffer, but does not keep that alive.
 *
 * A dma-buf that is not open for writing gives no way to write. Importing it makes
 * a read-only alias of the buffer, which passes that on to all that is made from it.
 */
#include <linux/dma-buf.h>
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_prime.h>

#include "kfd_bo.h"
#include "kfd_ioctls.h"
#include "kfd_memory.h"
#include "kfd_process.h"
#include "kfd_refuse.h"
#include "kfd_share.h"

struct kfd_ipc_name {
	struct hlist_node hash;
	u32 name[4];
	u32 flags;	/* the exporter's, for the importer */
	struct kfd_bo *bo;
};

/* Guards the table and every buffer's name. Takes no other lock. */
static DEFINE_MUTEX(kfd_ipc_lock);
static DEFINE_HASHTABLE(kfd_ipc_names, 10);

static int kfd_dmabuf_attach(struct dma_buf *dmabuf, struct dma_buf_attachment *attachment)
{
	return kfd_refuse(-EOPNOTSUPP, "other devices cannot use our buffers");
}

static bool kfd_dmabuf_is_read_only(const struct dma_buf *dmabuf)
{
	return !(dmabuf->file->f_mode & FMODE_WRITE);
}

static int kfd_dmabuf_mmap(struct dma_buf *dmabuf, struct vm_area_struct *vma)
{
	/* /proc/PID/mem writes through a private mapping, and nothing here is copied on write. */
	if (kfd_dmabuf_is_read_only(dmabuf) && !(vma->vm_flags & VM_MAYSHARE))
		return kfd_refuse(-EACCES, "a mapping of a read-only dma-buf must be shared");
	return drm_gem_prime_mmap(dmabuf->priv, vma);
}

static const struct dma_buf_ops kfd_dmabuf_ops = {
	.attach = kfd_dmabuf_attach,
	/* Required, but never reached without an attachment. */
	.map_dma_buf = drm_gem_map_dma_buf,
	.unmap_dma_buf = drm_gem_unmap_dma_buf,
	.release = drm_gem_dmabuf_release,
	.mmap = kfd_dmabuf_mmap,
};

struct dma_buf *kfd_dmabuf_export(struct drm_gem_object *gem, int flags)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);

	info.ops = &kfd_dmabuf_ops;
	info.size = gem->size;
	info.flags = to_kfd_bo(gem)->read_only ? flags & ~O_ACCMODE : flags;
	info.priv = gem;
	info.resv = gem->resv;
	return drm_gem_dmabuf_export(gem->dev, &info);
}

/* DRM ties a GEM object to one device and one dma-buf, so each import gets its own. */
struct drm_gem_object *kfd_dmabuf_import(struct drm_device *drm, struct dma_buf *dmabuf)
{
	struct kfd_process *process;
	struct kfd_bo *bo;

	if (dmabuf->ops != &kfd_dmabuf_ops)
		return ERR_PTR(kfd_refuse(-EINVAL, "the dma-buf is another driver's"));
	process = kfd_process_find(current->mm);
	if (WARN_ON_ONCE(!process))
		return ERR_PTR(-ESRCH);

	bo = kfd_bo_count_as_gem(kfd_bo_create_alias(process, to_kfd_device(drm),
						     to_kfd_bo(dmabuf->priv),
						     kfd_dmabuf_is_read_only(dmabuf)));
	kfd_process_put(process);
	return IS_ERR(bo) ? ERR_CAST(bo) : &bo->gem;
}

/*
 * An import counts for the caller's process. Creating that takes mmap_lock, so it is
 * done here, before DRM takes a lock that all clients of the GPU share.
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
	struct kfd_bo *bo;

	if (IS_ERR(dmabuf))
		return ERR_PTR(kfd_refuse(PTR_ERR(dmabuf), "descriptor %d is no dma-buf", fd));

	if (dmabuf->ops == &kfd_dmabuf_ops) {
		bo = to_kfd_bo(dmabuf->priv)->origin;
		bo = kfd_dmabuf_is_read_only(dmabuf) ?
		     kfd_bo_create_alias(process, kfd_bo_device(bo), bo, true) : kfd_bo_get(bo);
	} else {
		bo = ERR_PTR(kfd_refuse(-EINVAL, "the dma-buf is another driver's"));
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

	dmabuf = kfd_dmabuf_export(&bo->gem,
				   bo->flags & KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE ?
				   O_RDWR : O_RDONLY);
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

/* The buffer's last reference is gone, so nobody else can be naming it. */
void kfd_ipc_forget(struct kfd_bo *bo)
{
	if (!bo->ipc)
		return;

	scoped_guard(mutex, &kfd_ipc_lock)
		hash_del(&bo->ipc->hash);
	kfree(bo->ipc);
}

int kfd_ioctl_ipc_export(struct kfd_process *process, void *data)
{
	struct kfdx_ipc_export_args *args = data;
	struct kfd_ipc_name *name __free(kfree) = NULL;
	struct kfd_bo *bo;

	if (kfd_process_lacks_ipc(process))
		return kfd_refuse(-ENOTTY, "one of its GPUs has the option ipc=off");
	bo = kfd_shareable_buffer(process, args->handle);
	if (IS_ERR(bo))
		return PTR_ERR(bo);
	if (!kfd_process_vm(process, args->gpu_id))
		return kfd_refuse_gpu_id(args->gpu_id);

	name = kzalloc(sizeof(*name), GFP_KERNEL_ACCOUNT);
	if (!name)
		return -ENOMEM;
	get_random_bytes(name->name, sizeof(name->name));
	name->flags = args->flags;
	name->bo = bo;

	guard(mutex)(&kfd_ipc_lock);
	if (!bo->ipc) {
		bo->ipc = no_free_ptr(name);
		hash_add(kfd_ipc_names, &bo->ipc->hash, bo->ipc->name[0]);
	}
	memcpy(args->share_handle, bo->ipc->name, sizeof(args->share_handle));
	return 0;
}

/* The time that this takes does not tell how much of a guess was right. */
static bool kfd_ipc_name_is(const u32 name[4], const u32 guess[4])
{
	u32 difference = 0;
	unsigned int i;

	for (i = 0; i < 4; i++) {
		difference |= name[i] ^ guess[i];
		OPTIMIZER_HIDE_VAR(difference);
	}
	return !difference;
}

/* Returns a reference to the buffer of that name, or NULL. */
static struct kfd_bo *kfd_ipc_find(const u32 wanted[4])
{
	struct kfd_ipc_name *name;

	guard(mutex)(&kfd_ipc_lock);

	hash_for_each_possible(kfd_ipc_names, name, hash, wanted[0])
		if (kfd_ipc_name_is(name->name, wanted) &&
		    kref_get_unless_zero(&name->bo->gem.refcount))
			return name->bo;
	return NULL;
}

int kfd_ioctl_ipc_import(struct kfd_process *process, void *data)
{
	struct kfdx_ipc_import_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);
	struct kfd_bo *bo;

	if (kfd_process_lacks_ipc(process))
		return kfd_refuse(-ENOTTY, "one of its GPUs has the option ipc=off");
	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	bo = kfd_ipc_find(args->share_handle);
	if (!bo)
		return kfd_refuse(-EINVAL, "no buffer has that IPC handle");

	args->flags = bo->ipc->flags;
	args->mmap_offset = 0;
	if (kfd_bo_device(bo) == vm->dev)
		args->mmap_offset = drm_vma_node_offset_addr(&bo->gem.vma_node);
	return kfd_memory_import(vm, bo, args->va_addr, &args->handle);
}
