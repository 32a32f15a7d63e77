/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_BO_H
#define KFD_BO_H

#include <drm/drm_gem.h>

#include "kfd_device.h"
#include "kfd_types.h"

struct drm_amdgpu_gem_metadata;

/* Where a buffer is used densely, a fault allocates an aligned run of this many pages. */
#define KFD_BO_FAULT_PAGES	16

/**
 * struct kfd_bo_trap - Hooks for a GPU that has to notice accesses to a buffer, such as
 * doorbells.
 * @cpu_fault: Replaces the CPU's fault handler. @index is the page in the buffer.
 * @gpu_fault: The buffer is about to enter a GPU's page table.
 * @free: The buffer is about to be freed.
 */
struct kfd_bo_trap {
	vm_fault_t (*cpu_fault)(struct kfd_bo *bo, struct vm_fault *vmf, pgoff_t index);
	void (*gpu_fault)(struct kfd_bo *bo);
	void (*free)(struct kfd_bo *bo);
};

/**
 * struct kfd_bo - A buffer whose pages the driver owns.
 * @gem: Gives it a reference count, and an offset for mmap() on a render node.
 * @domain: The kind of memory, which decides the quota that it counts against.
 * @flags: The KFD_IOC_ALLOC_MEM_FLAGS_* that it was allocated with.
 * @read_only: It is an alias through which nobody may write.
 * @gem_flags: The AMDGPU_GEM_CREATE_* flags, if it was made on a render node.
 * @gem_alignment: The alignment that GEM_CREATE was asked for, or zero.
 * @gem_domains: The AMDGPU_GEM_DOMAIN_* that a render node was last told it prefers, or zero.
 * @metadata: What GEM_METADATA has stored, or NULL. See kfd_bo_identity().
 * @pages: The pages that were touched so far, by index. They stay until the buffer is freed.
 * @memcg: The cgroup that is charged for @pages, whichever process touches them first.
 * @maker: The process that created this object and is charged for its RAM. Holds a reference.
 * @creator: The VM of @maker whose quota the buffer counts against. NULL for an alias.
 * @origin: For an alias, the buffer that has the pages. Otherwise itself.
 * @trap: Optional, set by the GPU that created the buffer.
 * @trap_data: For @trap's use.
 * @counts_as_gem: It is counted in the gem_count of @maker.
 * @gem_mappings: How many GPU mappings were made through its GEM handles.
 * @close_handle: Called when a GEM handle is closed. NULL until GEM_VA first maps the buffer.
 * @ipc: Its IPC name, or NULL if it has not been exported. See kfd_ipc.c.
 */
struct kfd_bo {
	struct drm_gem_object gem;
	enum kfd_domain domain;
	u32 flags;
	bool read_only;
	u64 gem_flags;
	u64 gem_alignment;
	u32 gem_domains;
	struct drm_amdgpu_gem_metadata *metadata;
	struct xarray pages;
	struct mem_cgroup *memcg;
	struct kfd_process *maker;
	struct kfd_vm *creator;
	struct kfd_bo *origin;
	const struct kfd_bo_trap *trap;
	void *trap_data;
	bool counts_as_gem;
	atomic_t gem_mappings;
	void (*close_handle)(struct kfd_bo *bo, struct drm_file *file);
	struct kfd_ipc_name *ipc;
};

static inline struct kfd_bo *to_kfd_bo(struct drm_gem_object *gem)
{
	return container_of(gem, struct kfd_bo, gem);
}

static inline struct kfd_device *kfd_bo_device(const struct kfd_bo *bo)
{
	return to_kfd_device(bo->gem.dev);
}

/*
 * Returns the buffer that holds the metadata and the other GEM properties of @bo. In Linux, an
 * import on the exporter's GPU is the very same object, and one on another GPU is a new object.
 */
static inline struct kfd_bo *kfd_bo_identity(struct kfd_bo *bo)
{
	return bo->gem.dev == bo->origin->gem.dev ? bo->origin : bo;
}

static inline unsigned long kfd_bo_page_count(const struct kfd_bo *bo)
{
	return bo->gem.size >> PAGE_SHIFT;
}

/* Returns a page of the buffer if it was touched before, or else NULL. */
static inline struct page *kfd_bo_touched_page(struct kfd_bo *bo, pgoff_t index)
{
	return xa_load(&bo->origin->pages, index);
}

static inline struct kfd_bo *kfd_bo_get(struct kfd_bo *bo)
{
	drm_gem_object_get(&bo->gem);
	return bo;
}

static inline void kfd_bo_put(struct kfd_bo *bo)
{
	if (bo)
		drm_gem_object_put(&bo->gem);
}

struct kfd_bo *kfd_bo_create(struct kfd_vm *vm, enum kfd_domain domain, u64 size);
struct kfd_bo *kfd_bo_create_alias(struct kfd_process *process, struct kfd_device *dev,
				   struct kfd_bo *origin, bool read_only);
struct kfd_bo *kfd_bo_count_as_gem(struct kfd_bo *bo);
struct dma_buf *kfd_bo_export(struct drm_gem_object *gem, int flags);
struct page *kfd_bo_page(struct kfd_bo *bo, pgoff_t index);
bool kfd_bo_is_dense_at(struct kfd_bo *bo, pgoff_t index);
void kfd_bo_release_mappings(struct mm_struct *mm);
void *kfd_bo_vmap(struct kfd_bo *bo, size_t size);
int kfd_bo_mmap_registers(struct kfd_bo *bo, struct file *drm_file, struct vm_area_struct *vma);
int kfd_bo_set_metadata(struct kfd_bo *bo, const struct drm_amdgpu_gem_metadata *metadata);
void kfd_bo_get_metadata(struct kfd_bo *bo, struct drm_amdgpu_gem_metadata *metadata);
void kfd_bo_zap_cpu(struct kfd_bo *bo, pgoff_t index);

#endif /* KFD_BO_H */
