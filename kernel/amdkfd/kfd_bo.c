// SPDX-License-Identifier: GPL-2.0
/*
 * Buffers in VRAM and GTT. Both are ordinary RAM, allocated and zeroed when the
 * CPU or a GPU first touches it, so a card may be far larger than its host.
 * Creating a buffer only reserves its size. If RAM then runs out, the access
 * fails: SIGBUS for the CPU, a memory fault for a GPU. Both are logged.
 */
#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/vmalloc.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_drv.h>

#include "compat/compat.h"
#include "compat/uml.h"
#include "kfd_bo.h"
#include "kfd_gem.h"
#include "kfd_process.h"
#include "kfd_quota.h"
#include "kfd_share.h"

#define KFD_MAX_GEM_BUFFERS	(1 << 18)

/* Guards the metadata of every buffer. Takes no other lock. */
static DEFINE_SPINLOCK(kfd_bo_metadata_lock);

/* Returns a page of the buffer, or NULL if there is no memory for it. */
struct page *kfd_bo_page(struct kfd_bo *bo, pgoff_t index)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	struct mem_cgroup *old_memcg;
	struct page *page, *other;

	bo = bo->origin;
	page = xa_load(&bo->pages, index);
	if (page)
		return page;
	if (!kfd_quota_may_touch(bo->creator->process))
		return NULL;

	old_memcg = set_active_memcg(bo->memcg);
	page = alloc_page(gfp | __GFP_ZERO);
	other = page ? xa_cmpxchg(&bo->pages, index, NULL, page, gfp) : NULL;
	set_active_memcg(old_memcg);
	if (!other) {
		atomic_long_add(!!page, &bo->creator->process->buffer_pages);
		return page;
	}

	__free_page(page);
	return xa_is_err(other) ? NULL : other;
}

static vm_fault_t kfd_bo_fault(struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	struct kfd_bo *bo = to_kfd_bo(vma->vm_private_data);
	pgoff_t index = vmf->pgoff - drm_vma_node_start(&bo->gem.vma_node);
	pgoff_t end = min(ALIGN(index + 1, KFD_BO_FAULT_PAGES), kfd_bo_page_count(bo));
	pgprot_t prot = pgprot_start_dirty(vma->vm_page_prot);
	unsigned long address = vmf->address;
	vm_fault_t ret = VM_FAULT_SIGBUS;

	if (bo->trap)
		return bo->trap->cpu_fault(bo, vmf, index);

	for (; index < end && address < vma->vm_end; index++, address += PAGE_SIZE) {
		struct page *page = kfd_bo_page(bo, index);
		vm_fault_t inserted;

		if (!page && address == vmf->address)
			kfd_warn_out_of_memory(task_tgid_nr(current));
		inserted = page ? vmf_insert_pfn_prot(vma, address, page_to_pfn(page), prot) :
				  VM_FAULT_SIGBUS;
		if (address == vmf->address)
			ret = inserted;
		if (inserted != VM_FAULT_NOPAGE)
			break;
	}
	return ret;
}

/* For debuggers, which reach even VRAM that is mapped PROT_NONE this way. */
static int kfd_bo_access(struct vm_area_struct *vma, unsigned long address, void *data, int length,
			 int write)
{
	struct kfd_bo *bo = to_kfd_bo(vma->vm_private_data);
	pgoff_t index = linear_page_index(vma, address) - drm_vma_node_start(&bo->gem.vma_node);
	struct page *page;

	if (bo->domain == KFD_DOMAIN_REGISTERS)
		return -EIO;
	/* A read-only dma-buf stays read-only. A private mapping can only be PROT_NONE. */
	if (write && (vma->vm_flags & (VM_MAYSHARE | VM_MAYWRITE)) == VM_MAYSHARE)
		return -EIO;

	page = kfd_bo_page(bo, index);
	if (!page)
		return -ENOMEM;

	length = min_t(int, length, PAGE_SIZE - offset_in_page(address));
	if (write)
		memcpy_to_page(page, offset_in_page(address), data, length);
	else
		memcpy_from_page(data, page, offset_in_page(address), length);
	return length;
}

static const struct vm_operations_struct kfd_bo_vm_ops = {
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
	.fault = kfd_bo_fault,
	.access = kfd_bo_access,
};

static int kfd_bo_mmap(struct drm_gem_object *gem, struct vm_area_struct *vma)
{
	if (to_kfd_bo(gem)->origin->gem_flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS)
		return -EPERM;

	/* Old thunks map hidden VRAM private and PROT_NONE. Nothing can be copied on write. */
	if (vma_is_cow_mapping(vma)) {
		if (vma->vm_flags & VM_ACCESS_FLAGS)
			return -EINVAL;
		vm_flags_clear(vma, VM_MAYWRITE);
	}
	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP);
	return 0;
}

static void kfd_bo_free(struct drm_gem_object *gem)
{
	struct kfd_bo *bo = to_kfd_bo(gem);
	struct drm_device *drm = gem->dev;
	unsigned long index;
	struct page *page;

	kfd_ipc_forget(bo);
	if (bo->trap)
		bo->trap->free(bo);

	xa_for_each(&bo->pages, index, page) {
		__free_page(page);
		atomic_long_dec(&bo->creator->process->buffer_pages);
		cond_resched();
	}
	xa_destroy(&bo->pages);
	mem_cgroup_put(bo->memcg);
	kfree(bo->metadata);

	if (bo->gem_maker) {
		atomic_dec(&bo->gem_maker->gem_count);
		kfd_process_put(bo->gem_maker);
	}
	if (bo->origin == bo) {
		kfd_quota_return(bo->creator, bo->domain, gem->size);
		kfd_process_put(bo->creator->process);
	} else {
		kfd_bo_put(bo->origin);
	}
	drm_gem_object_release(gem);
	kfree(bo);
	drm_dev_put(drm);
}

static const struct drm_gem_object_funcs kfd_bo_funcs = {
	.free = kfd_bo_free,
	.close = kfd_gem_close,
	.export = kfd_dmabuf_export,
	.mmap = kfd_bo_mmap,
	.vm_ops = &kfd_bo_vm_ops,
};

/* Takes over the reservation or, with an @origin, a reference to it. */
static struct kfd_bo *kfd_bo_init(struct kfd_bo *bo, struct kfd_device *dev, enum kfd_domain domain,
				  u64 size, struct kfd_bo *origin)
{
	int err;

	drm_dev_get(&dev->drm);
	drm_gem_private_object_init(&dev->drm, &bo->gem, size);
	bo->gem.funcs = &kfd_bo_funcs;
	bo->domain = domain;
	bo->origin = origin ?: bo;
	bo->memcg = get_mem_cgroup_from_mm(current->mm);
	xa_init_flags(&bo->pages, XA_FLAGS_ACCOUNT);

	err = drm_gem_create_mmap_offset(&bo->gem);
	if (err) {
		kfd_bo_put(bo);
		return ERR_PTR(err);
	}
	return bo;
}

/* @size is a whole number of pages. */
struct kfd_bo *kfd_bo_create(struct kfd_vm *vm, enum kfd_domain domain, u64 size)
{
	struct kfd_bo *bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);

	if (!bo || !kfd_quota_take(vm, domain, size)) {
		kfree(bo);
		return ERR_PTR(-ENOMEM);
	}
	kfd_process_get(vm->process);
	bo->creator = vm;
	return kfd_bo_init(bo, vm->dev, domain, size, NULL);
}

/* Another GEM object for the same pages, which may belong to another GPU. */
struct kfd_bo *kfd_bo_create_alias(struct kfd_device *dev, struct kfd_bo *origin)
{
	struct kfd_bo *bo = kzalloc(sizeof(*bo), GFP_KERNEL_ACCOUNT);

	if (!bo)
		return ERR_PTR(-ENOMEM);

	origin = kfd_bo_get(origin->origin);
	bo->flags = origin->flags;
	return kfd_bo_init(bo, dev, origin->domain, origin->gem.size, origin);
}

/*
 * A buffer that a render node creates or imports has no KFD handle, so the limit on
 * those misses it. This counts it for the caller's process, which must exist. Takes a
 * new buffer or an error, and frees one that is over the limit.
 */
struct kfd_bo *kfd_bo_count_as_gem(struct kfd_bo *bo)
{
	struct kfd_process *process;

	if (IS_ERR(bo))
		return bo;

	process = kfd_process_find(current->mm);
	if (WARN_ON_ONCE(!process)) {
		kfd_bo_put(bo);
		return ERR_PTR(-ESRCH);
	}
	if (atomic_add_unless(&process->gem_count, 1, KFD_MAX_GEM_BUFFERS)) {
		bo->gem_maker = process;
		return bo;
	}

	kfd_process_put(process);
	kfd_bo_put(bo);
	return ERR_PTR(-ENOMEM);
}

/* Maps the first few pages of a buffer into the kernel, or returns NULL. Undo with vunmap(). */
void *kfd_bo_vmap(struct kfd_bo *bo, size_t size)
{
	unsigned long i, count = PFN_UP(size);
	struct page **pages __free(kfree) = kcalloc(count, sizeof(*pages), GFP_KERNEL);

	if (!pages)
		return NULL;

	for (i = 0; i < count; i++) {
		pages[i] = kfd_bo_page(bo, i);
		if (!pages[i])
			return NULL;
	}
	return vmap(pages, count, VM_MAP, PAGE_KERNEL);
}

/*
 * Registers are mapped through /dev/kfd, at an offset that is the same in every
 * process. Move the mapping to the render node, where kfd_bo_zap_cpu() finds it.
 */
int kfd_bo_mmap_registers(struct kfd_bo *bo, struct file *drm_file, struct vm_area_struct *vma)
{
	int err;

	if (vma_pages(vma) != kfd_bo_page_count(bo))
		return -EINVAL;

	err = drm_gem_mmap_obj(&bo->gem, bo->gem.size, vma);
	if (err)
		return err;

	vm_flags_set(vma, VM_DONTCOPY);
	vma->vm_pgoff = drm_vma_node_start(&bo->gem.vma_node);
	vma_set_file(vma, drm_file);
	return 0;
}

/* The driver only keeps this for those who share the buffer. */
int kfd_bo_set_metadata(struct kfd_bo *bo, const struct drm_amdgpu_gem_metadata *metadata)
{
	struct drm_amdgpu_gem_metadata *copy;

	if (metadata->data.data_size_bytes > sizeof(metadata->data.data))
		return -EINVAL;
	copy = kzalloc(sizeof(*copy), GFP_KERNEL_ACCOUNT);
	if (!copy)
		return -ENOMEM;

	copy->data.flags = metadata->data.flags;
	copy->data.tiling_info = metadata->data.tiling_info;
	copy->data.data_size_bytes = metadata->data.data_size_bytes;
	memcpy(copy->data.data, metadata->data.data, metadata->data.data_size_bytes);

	spin_lock(&kfd_bo_metadata_lock);
	swap(bo->origin->metadata, copy);
	spin_unlock(&kfd_bo_metadata_lock);
	kfree(copy);
	return 0;
}

/* Fills in the member called data. */
void kfd_bo_get_metadata(struct kfd_bo *bo, struct drm_amdgpu_gem_metadata *metadata)
{
	memset(&metadata->data, 0, sizeof(metadata->data));
	spin_lock(&kfd_bo_metadata_lock);
	if (bo->origin->metadata)
		metadata->data = bo->origin->metadata->data;
	spin_unlock(&kfd_bo_metadata_lock);
}

/* Makes the next CPU access to one page fault. */
void kfd_bo_zap_cpu(struct kfd_bo *bo, pgoff_t index)
{
	loff_t offset = drm_vma_node_offset_addr(&bo->gem.vma_node) + (index << PAGE_SHIFT);

	unmap_mapping_range(bo->gem.dev->anon_inode->i_mapping, offset, PAGE_SIZE, 1);
}
