// SPDX-License-Identifier: GPL-2.0
/*
 * VRAM as Linux's memory manager sees it: device-private pages, which the CPU cannot map. Each
 * one in use is backed by a page of RAM that holds its contents.
 *
 * Page frames are added a chunk at a time, because the struct pages of a 64 GiB card would
 * take 1 GiB. /proc/iomem shows each chunk under the name of its GPU.
 *
 * SVM pages get the VRAM that buffers leave free. They may outlive their process, in a child
 * after fork(), so each holds a reference to the struct kfd_process and to the module.
 *
 * The kernel charges a device-private page to its cgroup and counts it in the RSS, so its
 * backing page is not charged again. But it cannot be swapped, so the device-private pages of
 * all GPUs together may take only half of RAM.
 */
#include <linux/ioport.h>
#include <linux/memremap.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include <drm/drm_managed.h>

#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_process.h"
#include "compat/compat.h"
#include "svm.h"
#include "svm_vram.h"

#define SVM_CHUNK_BYTES	SZ_128M
#define SVM_CHUNK_PAGES	(SVM_CHUNK_BYTES / PAGE_SIZE)

/**
 * struct svm_frame - A page frame.
 * @link: In the free or the used list of its GPU.
 * @pfn: Its number.
 * @vm: The VM that migrated the page into this frame, or NULL if the frame is free.
 * @page: The page's number in that VM's process, when it was last seen.
 * @occupied: The page has arrived and not left. The frame stays allocated a little after the
 *	page has left, and its backing page may by then be mapped by itself. Under the page's
 *	lock.
 */
struct svm_frame {
	struct list_head link;
	unsigned long pfn;
	struct kfd_vm *vm;
	unsigned long page;
	bool occupied;
};

struct svm_chunk {
	struct dev_pagemap pagemap;
	struct kfd_device *dev;
	struct list_head link;
	struct svm_frame frames[SVM_CHUNK_PAGES];
};

/**
 * struct svm_vram - The device-private pages of one GPU.
 * @ops: The operations of each chunk's pagemap.
 * @grow_lock: Held to change @chunks and @total.
 * @chunks: Each struct svm_chunk.
 * @total: How many frames they have.
 * @lock: Guards the rest. Innermost, and may be taken in any context.
 * @free: The frames that are not in use.
 * @used: The frames that are in use, oldest first.
 * @used_count: The length of @used.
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

/* The frames in use on all GPUs. */
static atomic_long_t svm_frames_used;

static struct svm_chunk *svm_chunk_of(struct page *page)
{
	return container_of(page_pgmap(page), struct svm_chunk, pagemap);
}

static struct svm_frame *svm_chunk_frame(struct svm_chunk *chunk, unsigned long pfn)
{
	return &chunk->frames[pfn - PFN_DOWN(chunk->pagemap.range.start)];
}

static struct svm_frame *svm_frame_of(struct page *page)
{
	return svm_chunk_frame(svm_chunk_of(page), page_to_pfn(page));
}

/* The GPU that has a page, or NULL if it is in RAM. */
struct kfd_device *svm_vram_device(struct page *page)
{
	if (!is_device_private_page(page) || page_pgmap(page)->owner != SVM_VRAM_OWNER)
		return NULL;
	return svm_chunk_of(page)->dev;
}

static void svm_frame_follow(struct svm_vram *vram, struct svm_frame *frame, struct mm_struct *mm,
			     unsigned long page)
{
	if (READ_ONCE(frame->page) == page)
		return;

	spin_lock_irq(&vram->lock);
	if (frame->vm && frame->vm->process->mm == mm)
		WRITE_ONCE(frame->page, page);
	spin_unlock_irq(&vram->lock);
}

/**
 * svm_vram_seen_at() - Record where a frame is mapped, and find the GPU that owns it.
 * @pfn: Any frame number. The caller need not hold its page.
 * @mm: The address space in which it was seen.
 * @page: The page number at which it was seen.
 *
 * mremap() does not tell notifiers where it moves a page. This is how eviction learns the new
 * address.
 *
 * Return: The gpu_id of the VRAM that has the frame, or zero.
 */
u32 svm_vram_seen_at(unsigned long pfn, struct mm_struct *mm, unsigned long page)
{
	struct dev_pagemap *pagemap = get_dev_pagemap(pfn);
	u32 gpu_id = 0;

	if (pagemap && pagemap->owner == SVM_VRAM_OWNER) {
		struct svm_chunk *chunk = container_of(pagemap, struct svm_chunk, pagemap);

		svm_frame_follow(chunk->dev->svm, svm_chunk_frame(chunk, pfn), mm, page);
		gpu_id = chunk->dev->gpu_id;
	}
	put_dev_pagemap(pagemap);
	return gpu_id;
}

/*
 * Records that a page has migrated into @page. The caller holds the page's lock, as it must
 * for svm_vram_vacate() and svm_vram_is_occupied().
 */
void svm_vram_occupy(struct page *page)
{
	struct svm_frame *frame = svm_frame_of(page);

	frame->occupied = true;
	atomic64_inc(&frame->vm->pages_in);
}

void svm_vram_vacate(struct page *page)
{
	struct svm_frame *frame = svm_frame_of(page);

	frame->occupied = false;
	atomic64_inc(&frame->vm->pages_out);
}

bool svm_vram_is_occupied(struct page *page)
{
	return svm_frame_of(page)->occupied;
}

long svm_vram_used(struct kfd_device *dev)
{
	return READ_ONCE(dev->svm->used_count);
}

/* How many more pages fit in VRAM. Negative if pages must be evicted for buffers. */
long svm_vram_room(struct kfd_device *dev)
{
	u64 bytes = max_t(s64, kfd_device_vram_size(dev) - atomic64_read(&dev->vram_used), 0);
	long in_vram = (READ_ONCE(dev->svm->closed) ? 0 : PFN_DOWN(bytes)) - svm_vram_used(dev);
	long in_ram = totalram_pages() / 2 - atomic_long_read(&svm_frames_used);

	return min(in_vram, in_ram);
}

static struct svm_frame *svm_frame_take(struct kfd_vm *vm, unsigned long page)
{
	struct svm_vram *vram = vm->dev->svm;
	struct svm_frame *frame;

	lockdep_assert_held(&vram->lock);

	frame = list_first_entry_or_null(&vram->free, struct svm_frame, link);
	if (!frame || svm_vram_room(vm->dev) <= 0)
		return NULL;

	__module_get(THIS_MODULE);
	kfd_process_get(vm->process);
	frame->vm = vm;
	WRITE_ONCE(frame->page, page);
	list_move_tail(&frame->link, &vram->used);
	WRITE_ONCE(vram->used_count, vram->used_count + 1);
	atomic_long_inc(&svm_frames_used);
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

	frame->occupied = false;
	put_page(svm_contents(page));
	atomic_long_dec(&svm_frames_used);
	atomic64_sub(PAGE_SIZE, &vm->vram_bytes);
	scoped_guard(spinlock_irqsave, &vram->lock) {
		frame->vm = NULL;
		list_move(&frame->link, &vram->free);
		WRITE_ONCE(vram->used_count, vram->used_count - 1);
	}
	kfd_process_put(vm->process);
	/* The caller holds the pagemap, so svm_vram_fini() waits for this function to return. */
	module_put(THIS_MODULE);
}

#ifdef HAVE_FOLIO_FREE
static void svm_vram_free_folio(struct folio *folio)
{
	svm_vram_free(&folio->page);
}
#endif

/*
 * Picks up to @wanted of the oldest pages for eviction. They move to the end of the list, so
 * that a page which cannot be evicted is not picked again at once.
 */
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
	struct svm_chunk *chunk;
	struct resource *region;

	/*
	 * Not charged to a cgroup: all clients share a chunk, and it takes under 3% of the
	 * memory that it describes.
	 */
	chunk = kvzalloc(sizeof(*chunk), GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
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

static bool svm_vram_lacks_frames(struct kfd_device *dev)
{
	unsigned long total = READ_ONCE(dev->svm->total);

	return !READ_ONCE(dev->svm->closed) && PFN_PHYS(total) < kfd_device_vram_size(dev) &&
	       svm_vram_used(dev) + SVM_BATCH_PAGES > total;
}

static void svm_vram_add_frames(struct kfd_device *dev)
{
	struct svm_vram *vram = dev->svm;
	struct svm_chunk *chunk;
	LIST_HEAD(frames);
	unsigned int i;

	lockdep_assert_held(&vram->grow_lock);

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

	spin_lock_irq(&vram->lock);
	list_splice_tail(&frames, &vram->free);
	WRITE_ONCE(vram->total, vram->total + SVM_CHUNK_PAGES);
	spin_unlock_irq(&vram->lock);
}

/* Adds a chunk if there are too few free frames for a batch, unless all VRAM has frames already. */
void svm_vram_grow(struct kfd_device *dev)
{
	if (!svm_vram_lacks_frames(dev) || mutex_lock_killable(&dev->svm->grow_lock))
		return;
	if (svm_vram_lacks_frames(dev))
		svm_vram_add_frames(dev);
	mutex_unlock(&dev->svm->grow_lock);
}

/* The state is freed with the DRM device, because processes keep using a removed GPU. */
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

/* Frees the chunks of a GPU whose VRAM is closed and empty. */
void svm_vram_fini(struct kfd_device *dev)
{
	struct svm_chunk *chunk, *next;

	guard(mutex)(&dev->svm->grow_lock);

	scoped_guard(spinlock_irqsave, &dev->svm->lock)
		INIT_LIST_HEAD(&dev->svm->free);

	/* memunmap_pages() waits for an RCU grace period. kfd_mirror_convert() relies on that. */
	list_for_each_entry_safe(chunk, next, &dev->svm->chunks, link) {
		list_del(&chunk->link);
		memunmap_pages(&chunk->pagemap);
		release_mem_region(chunk->pagemap.range.start, SVM_CHUNK_BYTES);
		kvfree(chunk);
	}
}
