// SPDX-License-Identifier: GPL-2.0
/*
 * VRAM as the memory manager sees it: device-private pages, which the CPU cannot
 * map. Each one in use has a page of RAM behind it, as buffers in VRAM have.
 *
 * Page frames are added a chunk at a time, because those of a 64 GiB card would
 * take 1 GiB. /proc/iomem shows each chunk under the name of its GPU.
 *
 * Shared pages get the VRAM that buffers leave. They may outlive their process,
 * in a child after fork(), and so each holds a reference to its state.
 */
#include <linux/ioport.h>
#include <linux/memremap.h>
#include <linux/slab.h>

#include <drm/drm_managed.h>

#include "compat/compat.h"
#include "svm_migrate.h"
#include "svm_vram.h"

#define SVM_CHUNK_BYTES	SZ_128M
#define SVM_CHUNK_PAGES	(SVM_CHUNK_BYTES / PAGE_SIZE)

/* A page frame: who has it, and which of their pages it was given out for. */
struct svm_frame {
	struct list_head link;
	unsigned long pfn;
	struct kfd_vm *vm;
	unsigned long page;
};

struct svm_chunk {
	struct dev_pagemap pagemap;
	struct kfd_device *dev;
	struct list_head link;
	struct svm_frame frames[SVM_CHUNK_PAGES];
};

/**
 * struct svm_vram - The device-private pages of one GPU.
 * @ops: For each chunk.
 * @grow_lock: Guards @chunks and @total. Outside every mmap_lock.
 * @chunks: Each struct svm_chunk.
 * @total: How many frames they have.
 * @lock: Guards the rest. Innermost, and may be taken in any context.
 * @free: The frames that are not in use.
 * @used: The others, oldest first.
 * @used_count: How many those are.
 * @closed: The GPU is going away, and takes no more pages.
 */
struct svm_vram {
	struct dev_pagemap_ops ops;

	struct mutex grow_lock;
	struct list_head chunks;
	unsigned long total;

	spinlock_t lock;
	struct list_head free;
	struct list_head used;
	unsigned long used_count;
	bool closed;
};

static struct svm_chunk *svm_chunk_of(struct page *page)
{
	return container_of(page_pgmap(page), struct svm_chunk, pagemap);
}

static struct svm_frame *svm_frame_of(struct page *page)
{
	struct svm_chunk *chunk = svm_chunk_of(page);

	return &chunk->frames[page_to_pfn(page) - PFN_DOWN(chunk->pagemap.range.start)];
}

/* The GPU that has a page, or NULL if it is in RAM. */
struct kfd_device *svm_vram_device(struct page *page)
{
	if (!is_device_private_page(page) || page_pgmap(page)->owner != SVM_VRAM_OWNER)
		return NULL;
	return svm_chunk_of(page)->dev;
}

/* Who brought in a page that the caller holds. */
struct kfd_vm *svm_vram_user(struct page *page)
{
	return svm_frame_of(page)->vm;
}

long svm_vram_used(struct kfd_device *dev)
{
	return READ_ONCE(dev->svm->used_count);
}

/* How many more pages fit. Negative if buffers have taken the room of some that are in. */
long svm_vram_room(struct kfd_device *dev)
{
	u64 bytes = max_t(s64, kfd_device_vram_size(dev) - atomic64_read(&dev->vram_used), 0);

	return (READ_ONCE(dev->svm->closed) ? 0 : PFN_DOWN(bytes)) - svm_vram_used(dev);
}

static struct svm_frame *svm_frame_take(struct kfd_vm *vm, unsigned long page)
{
	struct svm_vram *vram = vm->dev->svm;
	struct svm_frame *frame;

	lockdep_assert_held(&vram->lock);

	frame = list_first_entry_or_null(&vram->free, struct svm_frame, link);
	if (!frame || svm_vram_room(vm->dev) <= 0)
		return NULL;

	kfd_process_get(vm->process);
	frame->vm = vm;
	frame->page = page;
	list_move_tail(&frame->link, &vram->used);
	WRITE_ONCE(vram->used_count, vram->used_count + 1);
	return frame;
}

/* Returns a locked page with undefined contents, or NULL. The kernel will charge for it. */
struct page *svm_vram_alloc(struct kfd_vm *vm, unsigned long page)
{
	struct page *contents = alloc_page(GFP_HIGHUSER | __GFP_NORETRY | __GFP_NOWARN);
	struct svm_frame *frame = NULL;
	struct page *device_page;

	if (!contents)
		return NULL;

	scoped_guard(spinlock_irqsave, &vm->dev->svm->lock)
		frame = svm_frame_take(vm, page);
	if (!frame) {
		put_page(contents);
		return NULL;
	}

	atomic64_add(PAGE_SIZE, &vm->vram_bytes);
	device_page = pfn_to_page(frame->pfn);
	WRITE_ONCE(device_page->zone_device_data, contents);
	zone_device_page_init(device_page, page_pgmap(device_page), 0);
	return device_page;
}

static void svm_vram_free(struct page *page)
{
	struct svm_frame *frame = svm_frame_of(page);
	struct kfd_vm *vm = frame->vm;
	struct svm_vram *vram = vm->dev->svm;

	put_page(svm_contents(page));
	atomic64_sub(PAGE_SIZE, &vm->vram_bytes);
	scoped_guard(spinlock_irqsave, &vram->lock) {
		list_move(&frame->link, &vram->free);
		WRITE_ONCE(vram->used_count, vram->used_count - 1);
	}
	kfd_process_put(vm->process);
}

#ifdef HAVE_FOLIO_FREE
static void svm_vram_free_folio(struct folio *folio)
{
	svm_vram_free(&folio->page);
}
#endif

/* Picks up to @wanted pages. They count as new, so that any which stay are not picked again. */
bool svm_vram_pick_victims(struct kfd_device *dev, unsigned long wanted,
			   struct svm_victims *victims)
{
	struct svm_vram *vram = dev->svm;
	struct svm_frame *oldest;

	spin_lock_irq(&vram->lock);
	oldest = list_first_entry_or_null(&vram->used, struct svm_frame, link);
	if (!oldest) {
		spin_unlock_irq(&vram->lock);
		return false;
	}

	victims->process = kfd_process_get(oldest->vm->process);
	victims->first = oldest->page;
	victims->count = 0;
	do {
		victims->pfns[victims->count++] = oldest->pfn;
		list_move_tail(&oldest->link, &vram->used);
		oldest = list_first_entry(&vram->used, struct svm_frame, link);
	} while (victims->count < min_t(unsigned long, wanted, SVM_BATCH_PAGES) &&
		 oldest->vm->process == victims->process &&
		 oldest->page == victims->first + victims->count);
	spin_unlock_irq(&vram->lock);
	return true;
}

static struct svm_chunk *svm_chunk_create(struct kfd_device *dev)
{
	struct svm_chunk *chunk = kvzalloc(sizeof(*chunk), GFP_KERNEL);
	struct resource *region;

	if (!chunk)
		return NULL;

	region = request_free_mem_region(&iomem_resource, SVM_CHUNK_BYTES, dev_name(dev->drm.dev));
	if (IS_ERR(region))
		goto err_free;

	chunk->dev = dev;
	chunk->pagemap.type = MEMORY_DEVICE_PRIVATE;
	chunk->pagemap.range = (struct range){ region->start, region->end };
	chunk->pagemap.nr_range = 1;
	chunk->pagemap.ops = &dev->svm->ops;
	chunk->pagemap.owner = SVM_VRAM_OWNER;
	if (!IS_ERR(memremap_pages(&chunk->pagemap, NUMA_NO_NODE)))
		return chunk;

	release_mem_region(region->start, SVM_CHUNK_BYTES);
err_free:
	kvfree(chunk);
	return NULL;
}

/* Sees to it that there are frames for a batch, if the VRAM is large enough for more. */
void svm_vram_grow(struct kfd_device *dev)
{
	struct svm_vram *vram = dev->svm;
	struct svm_chunk *chunk;
	LIST_HEAD(frames);
	unsigned int i;

	guard(mutex)(&vram->grow_lock);

	if (READ_ONCE(vram->closed) || PFN_PHYS(vram->total) >= kfd_device_vram_size(dev) ||
	    svm_vram_used(dev) + SVM_BATCH_PAGES <= vram->total)
		return;

	chunk = svm_chunk_create(dev);
	if (!chunk) {
		dev_warn_once(dev->drm.dev, "cannot add VRAM pages: shared memory stays in RAM\n");
		return;
	}

	for (i = 0; i < SVM_CHUNK_PAGES; i++) {
		chunk->frames[i].pfn = PFN_DOWN(chunk->pagemap.range.start) + i;
		list_add_tail(&chunk->frames[i].link, &frames);
	}
	list_add(&chunk->link, &vram->chunks);
	vram->total += SVM_CHUNK_PAGES;

	spin_lock_irq(&vram->lock);
	list_splice_tail(&frames, &vram->free);
	spin_unlock_irq(&vram->lock);
}

/* The state lasts as long as the GPU's own, because processes keep a removed GPU. */
int svm_vram_init(struct kfd_device *dev, vm_fault_t (*cpu_fault)(struct vm_fault *vmf))
{
	struct svm_vram *vram = drmm_kzalloc(&dev->drm, sizeof(*vram), GFP_KERNEL);

	if (!vram)
		return -ENOMEM;

#ifdef HAVE_FOLIO_FREE
	vram->ops.folio_free = svm_vram_free_folio;
#else
	vram->ops.page_free = svm_vram_free;
#endif
	vram->ops.migrate_to_ram = cpu_fault;
	mutex_init(&vram->grow_lock);
	INIT_LIST_HEAD(&vram->chunks);
	spin_lock_init(&vram->lock);
	INIT_LIST_HEAD(&vram->free);
	INIT_LIST_HEAD(&vram->used);
	dev->svm = vram;
	return 0;
}

/* From now on the GPU has room for no page at all. */
void svm_vram_close(struct kfd_device *dev)
{
	spin_lock_irq(&dev->svm->lock);
	WRITE_ONCE(dev->svm->closed, true);
	spin_unlock_irq(&dev->svm->lock);
}

/* It is closed and empty. */
void svm_vram_fini(struct kfd_device *dev)
{
	struct svm_chunk *chunk, *next;

	guard(mutex)(&dev->svm->grow_lock);

	scoped_guard(spinlock_irqsave, &dev->svm->lock)
		INIT_LIST_HEAD(&dev->svm->free);

	/* Unmapping takes a grace period, which is what svm_peek() and the mirror rely on. */
	list_for_each_entry_safe(chunk, next, &dev->svm->chunks, link) {
		list_del(&chunk->link);
		memunmap_pages(&chunk->pagemap);
		release_mem_region(chunk->pagemap.range.start, SVM_CHUNK_BYTES);
		kvfree(chunk);
	}
}
