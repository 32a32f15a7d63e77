// SPDX-License-Identifier: GPL-2.0
/*
 * Buffer objects (BOs) in VRAM and in GTT, which is system memory that GPUs can reach. Here
 * both are ordinary RAM. A page is allocated and zeroed when the CPU or a GPU first touches
 * it, so a card may have far more VRAM than its host has RAM. Creating a buffer only counts
 * its size against a quota. If RAM then runs out, the access fails: the CPU gets SIGBUS, and a
 * GPU a memory fault. Both are logged.
 *
 * An alias is a second GEM object for the pages of another buffer, its origin. Importing a
 * dma-buf creates an alias.
 */
#include <linux/file.h>
#include <linux/highmem.h>
#include <linux/kfd_ioctl.h>
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/scatterlist.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_drv.h>

#include "compat/compat.h"
#include "compat/uml.h"
#include "kfd_bo.h"
#include "kfd_device.h"
#include "kfd_dmabuf.h"
#include "kfd_ipc.h"
#include "kfd_process.h"
#include "kfd_quota.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_user.h"

#define KFD_MAX_GEM_BUFFERS	(1 << 18)
/*
 * The limit on the total size of one user's aliases. Each alias takes its own range of the
 * 2^62 mmap() offsets that all clients of a GPU share.
 */
#define KFD_MAX_ALIAS_BYTES	BIT_ULL(50)
/*
 * A buffer is "dense" at a page if at least this many pages are allocated
 * within this distance of it.
 */
#define KFD_NEIGHBOURS		2UL
/* A tile split of N stands for 64 << N bytes. */
#define KFD_MAX_TILE_SPLIT	6

/* Guards the metadata of every buffer. Takes no other lock. */
static DEFINE_SPINLOCK(kfd_bo_metadata_lock);

/* Returns a page of the buffer, allocating it on first use, or NULL if there is no memory. */
struct page *kfd_bo_page(struct kfd_bo *bo, pgoff_t index)
{
	const gfp_t gfp = GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN;
	struct page *page = kfd_bo_touched_page(bo, index), *other;
	struct mem_cgroup *old_memcg;

	if (page)
		return page;
	bo = bo->origin;
	if (!kfd_ram_may_grow(bo->maker))
		return NULL;

	old_memcg = set_active_memcg(bo->memcg);
	page = alloc_page(gfp | __GFP_ZERO);
	other = page ? xa_cmpxchg(&bo->pages, index, NULL, page, gfp) : NULL;
	set_active_memcg(old_memcg);
	if (!other) {
		kfd_ram_add(bo->maker, page ? PAGE_SIZE : 0);
		return page;
	}

	__free_page(page);
	return xa_is_err(other) ? NULL : other;
}

/*
 * Whether a fault on a page should allocate all KFD_BO_FAULT_PAGES pages around it. That saves
 * most faults of a program that goes through a buffer in order, but would multiply the RAM of
 * a program that touches scattered pages. Allocated neighbours indicate the first kind.
 */
bool kfd_bo_is_dense_at(struct kfd_bo *bo, pgoff_t index)
{
	unsigned int touched = 0;
	unsigned long neighbour;
	struct page *page;

	xa_for_each_range(&bo->origin->pages, neighbour, page, index - min(index, KFD_NEIGHBOURS),
			  index + KFD_NEIGHBOURS)
		touched += neighbour != index;
	return touched >= KFD_NEIGHBOURS;
}

static vm_fault_t kfd_bo_fault(struct vm_fault *vmf)
{
	struct vm_area_struct *vma = vmf->vma;
	struct kfd_bo *bo = to_kfd_bo(vma->vm_private_data);
	pgoff_t index = vmf->pgoff - drm_vma_node_start(&bo->gem.vma_node);
	pgoff_t end = min(ALIGN(index + 1, KFD_BO_FAULT_PAGES), kfd_bo_page_count(bo));
	pgprot_t prot = pgprot_start_dirty(vma->vm_page_prot);
	unsigned long address = vmf->address;
	struct page *page;
	vm_fault_t ret;
	bool dense;

	if (bo->trap)
		return bo->trap->cpu_fault(bo, vmf, index);

	page = kfd_bo_page(bo, index);
	if (!page) {
		kfd_warn_out_of_memory(task_tgid_nr(current));
		return VM_FAULT_SIGBUS;
	}
	ret = vmf_insert_pfn_prot(vma, address, page_to_pfn(page), prot);

	dense = kfd_bo_is_dense_at(bo, index);
	while (ret == VM_FAULT_NOPAGE && ++index < end && (address += PAGE_SIZE) < vma->vm_end) {
		page = dense ? kfd_bo_page(bo, index) : kfd_bo_touched_page(bo, index);
		if (!page || vmf_insert_pfn_prot(vma, address, page_to_pfn(page), prot) != ret)
			break;
	}
	return ret;
}

/* The path of ptrace and /proc/PID/mem. Debuggers use it even on VRAM that is mapped PROT_NONE. */
static int kfd_bo_access(struct vm_area_struct *vma, unsigned long address, void *data, int length,
			 int write)
{
	struct kfd_bo *bo = to_kfd_bo(vma->vm_private_data);
	pgoff_t index = linear_page_index(vma, address) - drm_vma_node_start(&bo->gem.vma_node);
	struct page *page;

	if (bo->domain == KFD_DOMAIN_REGISTERS)
		return -EIO;
	/*
	 * Refuse to write through a shared mapping of a read-only file. VM_MAYWRITE says
	 * nothing about a private mapping, because kfd_bo_mmap() always clears it there.
	 */
	if (write && (bo->read_only || (vma->vm_flags & (VM_MAYSHARE | VM_MAYWRITE)) == VM_MAYSHARE))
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

/**
 * kfd_bo_release_mappings() - Drop the buffer references of an exiting address space.
 * @mm: The address space, which has no user left.
 *
 * Linux tells the OOM killer that a victim's memory is free before it closes the victim's
 * VMAs. If the buffers lived until the VMAs are closed, a cgroup's OOM killer could kill a
 * second process in between. kfd_oom.c solves the same problem for the machine-wide OOM
 * killer.
 */
void kfd_bo_release_mappings(struct mm_struct *mm)
{
	VMA_ITERATOR(vmi, mm, 0);
	static const struct vm_operations_struct released_ops;
	struct vm_area_struct *vma;

	mmap_read_lock(mm);
	for_each_vma(vmi, vma) {
		if (vma->vm_ops == &kfd_bo_vm_ops) {
			zap_special_vma_range(vma, vma->vm_start, vma->vm_end - vma->vm_start);
			drm_gem_vm_close(vma);
			vma->vm_ops = &released_ops;
		}
		cond_resched();
	}
	mmap_read_unlock(mm);
}

static int kfd_bo_mmap(struct drm_gem_object *gem, struct vm_area_struct *vma)
{
	struct kfd_bo *bo = to_kfd_bo(gem);

	if (bo->origin->gem_flags & AMDGPU_GEM_CREATE_NO_CPU_ACCESS)
		return kfd_refuse(-EPERM, "the buffer was made with NO_CPU_ACCESS");
	if (bo->read_only) {
		if (vma->vm_flags & VM_WRITE)
			return kfd_refuse(-EACCES, "the buffer came from a read-only dma-buf");
		vm_flags_clear(vma, VM_MAYWRITE);
	}

	/*
	 * Older releases of AMD's thunk map CPU-invisible VRAM as private and PROT_NONE. Allow
	 * only that kind of private mapping, because buffers do not support copy-on-write.
	 */
	if (vma_is_cow_mapping(vma)) {
		if (vma->vm_flags & VM_ACCESS_FLAGS)
			return kfd_refuse(-EINVAL, "a private mapping of a buffer must be PROT_NONE");
		vm_flags_clear(vma, VM_MAYWRITE);
	}
	vm_flags_set(vma, VM_PFNMAP | VM_IO | VM_DONTEXPAND | VM_DONTDUMP);
	return 0;
}

static void kfd_bo_free(struct drm_gem_object *gem)
{
	struct kfd_bo *bo = to_kfd_bo(gem);
	struct kfd_process *maker = bo->maker;
	struct drm_device *drm = gem->dev;
	unsigned long index;
	struct page *page;

	kfd_ipc_forget(bo->ipc);
	if (bo->trap)
		bo->trap->free(bo);

	xa_for_each(&bo->pages, index, page) {
		__free_page(page);
		kfd_ram_return(maker, PAGE_SIZE);
		cond_resched();
	}
	xa_destroy(&bo->pages);
	mem_cgroup_put(bo->memcg);
	kfree(bo->metadata);

	if (bo->counts_as_gem)
		atomic_dec(&maker->gem_count);
	if (bo->origin == bo) {
		kfd_quota_return(bo->creator, bo->domain, gem->size);
	} else {
		atomic64_sub(gem->size, &maker->user->alias_bytes);
		kfd_bo_put(bo->origin);
	}
	drm_gem_object_release(gem);
	kfd_ram_free(maker, bo, sizeof(*bo));
	kfd_process_put(maker);
	drm_dev_put(drm);
}

static void kfd_bo_close(struct drm_gem_object *gem, struct drm_file *file)
{
	struct kfd_bo *bo = to_kfd_bo(gem);
	void (*close_handle)(struct kfd_bo *bo, struct drm_file *file) = READ_ONCE(bo->close_handle);

	if (close_handle)
		close_handle(bo, file);
}

/* Returns an array of the first @count pages, which are allocated if need be, or an ERR_PTR(). */
static struct page **kfd_bo_list_pages(struct kfd_bo *bo, unsigned long count)
{
	struct page **pages;
	unsigned long i;

	/* VRAM may be far larger than RAM. Do not fill RAM only to fail. */
	if (count > totalram_pages())
		return ERR_PTR(kfd_refuse(-ENOMEM, "the buffer is larger than RAM"));
	pages = kvcalloc(count, sizeof(*pages), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!pages)
		return ERR_PTR(-ENOMEM);

	for (i = 0; i < count; i++) {
		pages[i] = fatal_signal_pending(current) ? NULL : kfd_bo_page(bo, i);
		if (!pages[i]) {
			kvfree(pages);
			return ERR_PTR(kfd_refuse(-ENOMEM, "there is no RAM for page %lu of %lu", i, count));
		}
		cond_resched();
	}
	return pages;
}

/* Another device maps the buffer. It cannot take a fault, so it needs all pages at once. */
static struct sg_table *kfd_bo_get_sg_table(struct drm_gem_object *gem)
{
	unsigned long count = kfd_bo_page_count(to_kfd_bo(gem));
	struct page **pages = kfd_bo_list_pages(to_kfd_bo(gem), count);
	struct sg_table *table;
	int err = -ENOMEM;

	if (IS_ERR(pages))
		return ERR_CAST(pages);

	table = kzalloc(sizeof(*table), GFP_KERNEL_ACCOUNT);
	if (table)
		err = sg_alloc_table_from_pages(table, pages, count, 0, gem->size, GFP_KERNEL_ACCOUNT);
	kvfree(pages);
	if (!err)
		return table;

	kfree(table);
	return ERR_PTR(err);
}

/* Exports a buffer as a dma-buf, which is read-only for a read-only alias despite @flags. */
struct dma_buf *kfd_bo_export(struct drm_gem_object *gem, int flags)
{
	if (to_kfd_bo(gem)->gem_flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID)
		return ERR_PTR(kfd_refuse(-EPERM, "the buffer was made for one address space"));
	return kfd_dmabuf_create(gem, to_kfd_bo(gem)->read_only ? flags & ~O_ACCMODE : flags);
}

static const struct drm_gem_object_funcs kfd_bo_funcs = {
	.free = kfd_bo_free,
	.close = kfd_bo_close,
	.export = kfd_bo_export,
	.get_sg_table = kfd_bo_get_sg_table,
	.mmap = kfd_bo_mmap,
	.vm_ops = &kfd_bo_vm_ops,
};

/*
 * The new buffer takes over the quota that the caller has charged or, if it is an alias, the
 * caller's reference to @origin. Both are released on failure.
 */
static struct kfd_bo *kfd_bo_init(struct kfd_bo *bo, struct kfd_device *dev, enum kfd_domain domain,
				  u64 size, struct kfd_bo *origin)
{
	int err;

	drm_dev_get(&dev->drm);
	kfd_process_get(bo->maker);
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

/* Creates a buffer that counts against the quota of @vm. @size is a multiple of PAGE_SIZE. */
struct kfd_bo *kfd_bo_create(struct kfd_vm *vm, enum kfd_domain domain, u64 size)
{
	struct kfd_bo *bo = kfd_ram_zalloc(vm->process, sizeof(*bo));

	if (!bo || !kfd_quota_take(vm, domain, size)) {
		kfd_ram_free(vm->process, bo, sizeof(*bo));
		return ERR_PTR(-ENOMEM);
	}
	bo->maker = vm->process;
	bo->creator = vm;
	return kfd_bo_init(bo, vm->dev, domain, size, NULL);
}

/* Creates an alias of @origin on @dev, which need not be the GPU that owns the pages. */
struct kfd_bo *kfd_bo_create_alias(struct kfd_process *process, struct kfd_device *dev,
				   struct kfd_bo *origin, bool read_only)
{
	struct kfd_bo *bo = kfd_ram_zalloc(process, sizeof(*bo));

	if (!bo)
		return ERR_PTR(-ENOMEM);
	if (atomic64_add_return(origin->gem.size, &process->user->alias_bytes) > KFD_MAX_ALIAS_BYTES) {
		atomic64_sub(origin->gem.size, &process->user->alias_bytes);
		kfd_ram_free(process, bo, sizeof(*bo));
		return ERR_PTR(kfd_refuse(-ENOMEM, "its user has imported 1 PiB of buffers"));
	}

	origin = kfd_bo_get(origin->origin);
	bo->maker = process;
	bo->read_only = read_only;
	bo->flags = origin->flags & ~(read_only ? KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE : 0);
	return kfd_bo_init(bo, dev, origin->domain, origin->gem.size, origin);
}

/*
 * Counts a buffer that was created or imported on a render node against KFD_MAX_GEM_BUFFERS.
 * It has no KFD handle, so the limit on handles does not cover it. @bo may be an ERR_PTR(),
 * which is passed through. A buffer that is over the limit is freed.
 */
struct kfd_bo *kfd_bo_count_as_gem(struct kfd_bo *bo)
{
	if (IS_ERR(bo))
		return bo;

	bo->counts_as_gem = atomic_add_unless(&bo->maker->gem_count, 1, KFD_MAX_GEM_BUFFERS);
	if (bo->counts_as_gem)
		return bo;

	kfd_bo_put(bo);
	return ERR_PTR(kfd_refuse(-ENOMEM, "it has %d buffers on render nodes", KFD_MAX_GEM_BUFFERS));
}

/* Maps the first few pages of a buffer into the kernel, or returns NULL. Undo with vunmap(). */
void *kfd_bo_vmap(struct kfd_bo *bo, size_t size)
{
	struct page **pages = kfd_bo_list_pages(bo, PFN_UP(size));
	void *address;

	if (IS_ERR(pages))
		return NULL;

	address = vmap(pages, PFN_UP(size), VM_MAP, PAGE_KERNEL);
	kvfree(pages);
	return address;
}

/*
 * Registers are mapped through /dev/kfd, at an offset that is the same in every process, so
 * unmapping by offset would hit all processes. Move the VMA to the render node and to the
 * buffer's own offset, where kfd_bo_zap_cpu() finds it.
 */
int kfd_bo_mmap_registers(struct kfd_bo *bo, struct file *drm_file, struct vm_area_struct *vma)
{
	int err;

	if (vma_pages(vma) != kfd_bo_page_count(bo))
		return kfd_refuse(-EINVAL, "these registers take %zu bytes", bo->gem.size);

	err = drm_gem_mmap_obj(&bo->gem, bo->gem.size, vma);
	if (err)
		return err;

	vm_flags_set(vma, VM_DONTCOPY);
	vma->vm_pgoff = drm_vma_node_start(&bo->gem.vma_node);
	vma_set_file(vma, drm_file);
	return 0;
}

/* Metadata is opaque to the driver, which only stores it for processes that share the buffer. */
int kfd_bo_set_metadata(struct kfd_bo *bo, const struct drm_amdgpu_gem_metadata *metadata)
{
	struct drm_amdgpu_gem_metadata *copy;

	if (metadata->data.data_size_bytes > sizeof(metadata->data.data))
		return kfd_refuse(-EINVAL, "metadata has at most %zu bytes",
				  sizeof(metadata->data.data));
	if (kfd_device_has(kfd_bo_device(bo), KFDKIT_TILING_TABLES) &&
	    AMDGPU_TILING_GET(metadata->data.tiling_info, TILE_SPLIT) > KFD_MAX_TILE_SPLIT)
		return kfd_refuse(-EINVAL, "tiles cannot be split at more than 4 KiB");
	if (bo->read_only)
		return kfd_refuse(-EACCES, "the buffer came from a read-only dma-buf");
	copy = kzalloc(sizeof(*copy), GFP_KERNEL_ACCOUNT);
	if (!copy)
		return -ENOMEM;

	copy->data.flags = metadata->data.flags;
	copy->data.tiling_info = metadata->data.tiling_info;
	copy->data.data_size_bytes = metadata->data.data_size_bytes;
	memcpy(copy->data.data, metadata->data.data, metadata->data.data_size_bytes);

	spin_lock(&kfd_bo_metadata_lock);
	swap(kfd_bo_identity(bo)->metadata, copy);
	spin_unlock(&kfd_bo_metadata_lock);
	kfree(copy);
	return 0;
}

/* Fills in @metadata->data, with zeroes if no metadata was set. */
void kfd_bo_get_metadata(struct kfd_bo *bo, struct drm_amdgpu_gem_metadata *metadata)
{
	bo = kfd_bo_identity(bo);
	memset(&metadata->data, 0, sizeof(metadata->data));
	spin_lock(&kfd_bo_metadata_lock);
	if (bo->metadata)
		metadata->data = bo->metadata->data;
	spin_unlock(&kfd_bo_metadata_lock);
}

/* Makes the next CPU access to one page fault. */
void kfd_bo_zap_cpu(struct kfd_bo *bo, pgoff_t index)
{
	loff_t offset = drm_vma_node_offset_addr(&bo->gem.vma_node) + (index << PAGE_SHIFT);

	unmap_mapping_range(bo->gem.dev->anon_inode->i_mapping, offset, PAGE_SIZE, 1);
}
