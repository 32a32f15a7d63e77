// SPDX-License-Identifier: GPL-2.0
/*
 * User-mode queues. Their buffers are checked as strictly as Linux 6.12 and 7.3
 * check them, so that a thunk which passes here passes there.
 */
#include <linux/log2.h>
#include <linux/uaccess.h>

#include "kfd_bo.h"
#include "kfd_ioctls.h"
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_svm_ops.h"
#include "kfd_user.h"

#define KFD_MIN_EOP_BYTES	SZ_4K
#define KFD_MAX_CU_MASK_BITS	1024
/* Of all kinds, for one process on one GPU. That is what silicon's scheduler takes. */
#define KFD_MAX_QUEUES		127
/* Of one user on all GPUs. Each is a thread of the engine, which RLIMIT_NPROC does not count. */
#define KFD_MAX_USER_QUEUES	2048
/* The RAM that a queue counts as: its status page, its files in sysfs, and that thread. */
#define KFD_QUEUE_BYTES		SZ_64K

static int kfd_queue_charge(struct kfd_process *process)
{
	if (!atomic_add_unless(&process->user->queues, 1, KFD_MAX_USER_QUEUES))
		return kfd_refuse(-ENOSPC, "its user has %d queues", KFD_MAX_USER_QUEUES);
	if (kfd_ram_take(process, KFD_QUEUE_BYTES))
		return 0;

	atomic_dec(&process->user->queues);
	return -ENOMEM;
}

static void kfd_queue_uncharge(struct kfd_process *process)
{
	kfd_ram_return(process, KFD_QUEUE_BYTES);
	atomic_dec(&process->user->queues);
}

static void kfd_queue_free(struct kref *ref)
{
	struct kfd_queue *queue = container_of(ref, struct kfd_queue, ref);
	struct kfd_bo *doorbells = queue->doorbells;
	struct kfd_vm *vm = queue->vm;

	vm->dev->ops->free_queue(queue);
	kfd_bo_put(doorbells);
	kfd_queue_uncharge(vm->process);
	kfd_process_put(vm->process);
}

void kfd_queue_put(struct kfd_queue *queue)
{
	kref_put(&queue->ref, kfd_queue_free);
}

enum kfd_queue_state kfd_queue_state(struct kfd_queue *queue)
{
	lockdep_assert_held(&queue->vm->process->vm_lock);

	if (kfd_queue_is_gone(queue))
		return KFD_QUEUE_GONE;
	if (queue->holds || queue->vm->process->queue_holds)
		return KFD_QUEUE_SUSPENDED;
	return KFD_QUEUE_ACTIVE;
}

/**
 * kfd_queue_set_hold() - Set or release one hold of a queue that was started.
 * @queue: The queue.
 * @hold: The hold that the caller owns. All others stay as they are.
 * @held: Whether to set it.
 *
 * The GPU is told even if the hold does not change, so it also picks up any setting of the
 * queue that the caller has just changed.
 */
void kfd_queue_set_hold(struct kfd_queue *queue, enum kfd_hold hold, bool held)
{
	lockdep_assert_held(&queue->vm->process->vm_lock);

	queue->holds = held ? queue->holds | hold : queue->holds & ~hold;
	queue->vm->dev->ops->update_queue(queue);
}

/* Tells the GPU of a change that concerns every queue of the VM. */
void kfd_queue_update_all(struct kfd_vm *vm)
{
	struct kfd_queue *queue;

	lockdep_assert_held(&vm->process->vm_lock);

	list_for_each_entry(queue, &vm->queues, link)
		vm->dev->ops->update_queue(queue);
}

/**
 * kfd_queues_set_hold() - Set or release one hold of all queues of a process.
 * @process: The process. The hold also applies to queues that it creates later.
 * @hold: The hold that the caller owns. It must be one that only suspends a queue.
 * @held: Whether to set it.
 */
void kfd_queues_set_hold(struct kfd_process *process, enum kfd_hold hold, bool held)
{
	struct kfd_vm *vm;

	lockdep_assert_held(&process->vm_lock);

	process->queue_holds = held ? process->queue_holds | hold : process->queue_holds & ~hold;
	kfd_for_each_vm(vm, process)
		kfd_queue_update_all(vm);
}

/* The process has unmapped these pages. Nothing can refuse that, as it can for a buffer. */
void kfd_queue_lose_save_areas(struct kfd_process *process, unsigned long first,
			       unsigned long last)
{
	struct kfd_queue *queue;
	struct kfd_vm *vm;

	lockdep_assert_held(&process->vm_lock);

	kfd_for_each_vm(vm, process) {
		list_for_each_entry(queue, &vm->queues, link) {
			unsigned long start = PFN_DOWN(queue->save_area);

			if (!queue->shared_save_pages || last < start ||
			    first >= start + queue->shared_save_pages)
				continue;
			kfd_queue_set_hold(queue, KFD_HOLD_SAVE_AREA_LOST, true);
		}
	}
}

/*
 * A buffer starts in the first page of a mapping, and has as many pages as the
 * mapping. Each half of a doubled one counts alone.
 */
static struct kfd_mapping *kfd_buffer_use(struct kfd_vm *vm, u64 address, u64 size)
{
	unsigned long first = PFN_DOWN(address), pages = PFN_UP(size);
	struct kfd_mapping *mapping = kfd_vm_find(vm, first, first);

	if (!mapping || mapping->node.start != first ||
	    mapping->node.last != first + (pages << mapping->doubled) - 1)
		return NULL;

	mapping->queue_uses++;
	return mapping;
}

static void kfd_buffer_release(struct kfd_mapping *mapping)
{
	if (mapping)
		mapping->queue_uses--;
}

static int kfd_queue_find(struct kfd_queue *queue, enum kfd_queue_buffer which, u64 address,
			  u64 size)
{
	static const char * const names[KFD_BUFFER_COUNT] = {
		[KFD_BUFFER_RING] = "ring",
		[KFD_BUFFER_READ_POINTER] = "read pointer",
		[KFD_BUFFER_WRITE_POINTER] = "write pointer",
		[KFD_BUFFER_EOP] = "EOP buffer",
		[KFD_BUFFER_SAVE_AREA] = "save area",
	};

	queue->buffers[which] = kfd_buffer_use(queue->vm, address, size);
	if (!queue->buffers[which])
		return kfd_refuse(-EINVAL, "the %s at %#llx is not one whole mapping of %llu bytes",
				  names[which], address, size);
	return 0;
}

static int kfd_queue_find_save_area(struct kfd_queue *queue, u64 size)
{
	unsigned long first = PFN_DOWN(queue->save_area), pages = PFN_UP(size);

	if (!kfd_svm_ops->is_always_mapped(queue->vm, first, first + pages - 1))
		return kfd_queue_find(queue, KFD_BUFFER_SAVE_AREA, queue->save_area,
				      PFN_PHYS(pages));

	queue->shared_save_pages = pages;
	return 0;
}

/* The size of an AQL ring on gfx8 counts its memory twice. */
static u32 kfd_ring_memory_bytes(const struct kfd_queue *queue, u32 ring_bytes)
{
	return queue->aql && kfd_device_is_gfx8(queue->vm->dev) ? ring_bytes / 2 : ring_bytes;
}

/* The command processor fetches packets as a shader core fetches code. SDMA engines only read. */
static bool kfd_ring_is_denied(const struct kfd_queue *queue)
{
	return queue->engine == KFD_ENGINE_COMPUTE && !queue->buffers[KFD_BUFFER_RING]->executable;
}

static int kfd_queue_find_buffers(struct kfd_queue *queue,
				  const struct kfdx_create_queue_args *args)
{
	struct kfd_save_area_sizes sizes = kfd_device_save_area(queue->vm->dev);
	int err;

	err = kfd_queue_find(queue, KFD_BUFFER_WRITE_POINTER, queue->write_pointer, PAGE_SIZE) ?:
	      kfd_queue_find(queue, KFD_BUFFER_READ_POINTER, queue->read_pointer, PAGE_SIZE) ?:
	      kfd_queue_find(queue, KFD_BUFFER_RING, queue->ring,
			     kfd_ring_memory_bytes(queue, args->ring_size));
	if (err || queue->engine != KFD_ENGINE_COMPUTE)
		return err;

	queue->ring_denied = kfd_ring_is_denied(queue);
	if (args->eop_buffer_address) {
		if (args->eop_buffer_size < KFD_MIN_EOP_BYTES || args->eop_buffer_size > U32_MAX)
			return kfd_refuse(-EINVAL, "an EOP buffer cannot have %llu bytes",
					  args->eop_buffer_size);
		err = kfd_queue_find(queue, KFD_BUFFER_EOP, args->eop_buffer_address,
				     PAGE_ALIGN(args->eop_buffer_size));
		if (err)
			return err;
	}

	if (args->ctl_stack_size != sizes.control_stack)
		return kfd_refuse(-EINVAL, "the control stack must have %u bytes, not %u",
				  sizes.control_stack, args->ctl_stack_size);
	if (args->ctx_save_restore_size < sizes.context)
		return kfd_refuse(-EINVAL, "the save area needs %u bytes, and has %u", sizes.context,
				  args->ctx_save_restore_size);
	queue->save_area = args->ctx_save_restore_address;
	return kfd_queue_find_save_area(queue, (u64)args->ctx_save_restore_size + sizes.debugger);
}

/* What CREATE_QUEUE and UPDATE_QUEUE have in common. Rounds a small ring up. */
static int kfd_check_queue_settings(u64 ring, u32 *ring_bytes, u32 percentage, u32 priority)
{
	/* The bits above the percentage choose a die, of which there is one. */
	if ((u8)percentage > KFD_MAX_QUEUE_PERCENTAGE)
		return kfd_refuse(-EINVAL, "the percentage is %u", (u8)percentage);
	if (priority > KFD_MAX_QUEUE_PRIORITY)
		return kfd_refuse(-EINVAL, "the priority %u is above %d", priority,
				  KFD_MAX_QUEUE_PRIORITY);
	if (!access_ok(u64_to_user_ptr(ring), sizeof(u64)))
		return kfd_refuse(-EFAULT, "the ring at %#llx is outside user space", ring);
	if (*ring_bytes && !is_power_of_2(*ring_bytes))
		return kfd_refuse(-EINVAL, "the ring's size %u is not a power of two", *ring_bytes);

	*ring_bytes = max_t(u32, *ring_bytes, KFDX_MIN_QUEUE_RING_SIZE);
	return 0;
}

/* Any percentage but zero lets a queue run at full speed. */
static bool kfd_client_suspends(u64 ring, u32 percentage)
{
	return !ring || !(u8)percentage;
}

/* Returns an enum kfd_engine, or an error. */
static int kfd_pick_engine(const struct kfdkit_gpu_profile *info,
			   const struct kfdx_create_queue_args *args)
{
	switch (args->queue_type) {
	case KFD_IOC_QUEUE_TYPE_COMPUTE:
	case KFD_IOC_QUEUE_TYPE_COMPUTE_AQL:
		return KFD_ENGINE_COMPUTE;
	case KFD_IOC_QUEUE_TYPE_SDMA:
		return KFD_ENGINE_SDMA;
	case KFD_IOC_QUEUE_TYPE_SDMA_XGMI:
		return KFD_ENGINE_XGMI_SDMA;
	case KFDX_QUEUE_TYPE_SDMA_BY_ENG_ID:
		if (args->sdma_engine_id >= info->sdma_engines + info->xgmi_sdma_engines)
			return kfd_refuse(-EINVAL, "the GPU has no SDMA engine %u",
					  args->sdma_engine_id);
		return args->sdma_engine_id < info->sdma_engines ? KFD_ENGINE_SDMA :
								   KFD_ENGINE_XGMI_SDMA;
	default:
		return kfd_refuse(-EOPNOTSUPP, "queue type %u is unknown", args->queue_type);
	}
}

/*
 * All processes share a GPU's SDMA queues. Slot N of a kind belongs to the engine N
 * modulo the number of such engines, so that queues spread over them.
 */
static int kfd_queue_take_sdma_slot(struct kfd_queue *queue,
				    const struct kfdx_create_queue_args *args)
{
	struct kfd_device *dev = queue->vm->dev;
	bool xgmi = queue->engine == KFD_ENGINE_XGMI_SDMA;
	unsigned int engines = xgmi ? dev->info.xgmi_sdma_engines : dev->info.sdma_engines;
	unsigned int slot = 0, step = 1;

	if (args->queue_type == KFDX_QUEUE_TYPE_SDMA_BY_ENG_ID) {
		slot = args->sdma_engine_id - (xgmi ? dev->info.sdma_engines : 0);
		step = engines;
	}

	for (; slot < engines * dev->info.queues_per_sdma_engine; slot += step) {
		if (!test_and_set_bit(slot, dev->sdma_slots[queue->engine])) {
			queue->sdma_slot = slot;
			return 0;
		}
	}
	return kfd_refuse(-ENOMEM, "no SDMA queue of the GPU is free");
}

/* Returns a queue that has no ring and no doorbell, and does not run yet. */
struct kfd_queue *kfd_queue_alloc(struct kfd_vm *vm, enum kfd_engine engine)
{
	struct kfd_bo *doorbells = kfd_vm_doorbells(vm);
	struct kfd_queue *queue;
	int err;

	err = PTR_ERR_OR_ZERO(doorbells) ?: kfd_queue_charge(vm->process);
	if (err)
		return ERR_PTR(err);
	queue = vm->dev->ops->alloc_queue(vm);
	if (!queue) {
		kfd_queue_uncharge(vm->process);
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&queue->ref);
	kfd_process_get(vm->process);
	queue->vm = vm;
	queue->engine = engine;
	queue->sdma_slot = -1;
	queue->doorbells = kfd_bo_get(doorbells);
	queue->enabled_cus = vm->dev->info.compute_units;
	return queue;
}

void kfd_queue_start(struct kfd_queue *queue)
{
	lockdep_assert_held(&queue->vm->process->vm_lock);

	list_add_tail(&queue->link, &queue->vm->queues);
	queue->vm->dev->ops->start_queue(queue);
}

/* Undoes kfd_queue_start(). The queue touches no memory afterwards. */
void kfd_queue_stop(struct kfd_queue *queue)
{
	struct kfd_vm *vm = queue->vm;

	lockdep_assert_held(&vm->process->vm_lock);

	if (vm->gws_queue == queue)
		vm->gws_queue = NULL;
	kfd_queue_set_hold(queue, KFD_HOLD_DESTROYED, true);
	list_del(&queue->link);
}

/* Undoes kfd_queue_set_up(), however far that came. */
static void kfd_queue_tear_down(struct kfd_queue *queue)
{
	struct kfd_vm *vm = queue->vm;
	unsigned int i;

	if (xa_cmpxchg(&vm->process->queues, queue->id, queue, NULL, 0) == queue)
		kfd_queue_unpublish(queue);
	for (i = 0; i < KFD_BUFFER_COUNT; i++)
		kfd_buffer_release(queue->buffers[i]);
	if (queue->doorbell >= 0)
		ida_free(&vm->doorbell_ids, queue->doorbell);
	if (queue->sdma_slot >= 0)
		clear_bit(queue->sdma_slot, vm->dev->sdma_slots[queue->engine]);
	vm->queue_count--;
	kfd_queue_put(queue);
}

static int kfd_queue_set_up(struct kfd_queue *queue, const struct kfdx_create_queue_args *args)
{
	const u32 last_doorbell = KFD_DOORBELL_COUNT - 1;
	struct kfd_vm *vm = queue->vm;
	int err;

	queue->doorbell = -1;
	err = kfd_queue_find_buffers(queue, args);
	if (!err && queue->engine != KFD_ENGINE_COMPUTE)
		err = kfd_queue_take_sdma_slot(queue, args);
	if (err)
		return err;

	if (xa_alloc(&vm->process->queues, &queue->id, queue, xa_limit_31b, GFP_KERNEL))
		return -ENOMEM;

	/* On gfx8, the queue's id is all that tells a thunk which doorbell to ring. */
	if (kfd_device_is_gfx8(vm->dev))
		queue->doorbell = ida_alloc_range(&vm->doorbell_ids, queue->id,
						  min(queue->id, last_doorbell), GFP_KERNEL);
	else
		queue->doorbell = ida_alloc_max(&vm->doorbell_ids, last_doorbell, GFP_KERNEL);
	if (queue->doorbell < 0)
		return kfd_refuse(-ENOMEM, "there is no doorbell for queue %u", queue->id);
	return kfd_queue_publish(queue);
}

int kfd_ioctl_create_queue(struct kfd_process *process, void *data)
{
	struct kfdx_create_queue_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);
	struct kfd_queue *queue;
	struct kfd_device *dev;
	int engine, err;

	err = kfd_check_queue_settings(args->ring_base_address, &args->ring_size,
				       args->queue_percentage, args->queue_priority);
	if (err)
		return err;
	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	if (!vm->drm_file)
		return kfd_refuse_unacquired(-ESRCH);

	dev = vm->dev;
	engine = kfd_pick_engine(&dev->info, args);
	if (engine < 0)
		return engine;
	if (vm->queue_count == KFD_MAX_QUEUES)
		return kfd_refuse(-ENOSPC, "it has %d queues on the GPU", KFD_MAX_QUEUES);
	queue = kfd_queue_alloc(vm, engine);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	vm->queue_count++;
	queue->aql = args->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
	queue->read_pointer = args->read_pointer_address;
	queue->write_pointer = args->write_pointer_address;
	queue->ring = args->ring_base_address;
	atomic64_set(&queue->ring_bytes, args->ring_size);
	queue->priority = args->queue_priority;
	if (kfd_client_suspends(queue->ring, args->queue_percentage))
		queue->holds = KFD_HOLD_CLIENT;

	err = kfd_queue_set_up(queue, args);
	if (err) {
		kfd_queue_tear_down(queue);
		return err;
	}

	args->queue_id = queue->id;
	args->doorbell_offset = kfd_mmap_offset(KFD_MMAP_DOORBELLS, dev->gpu_id);
	if (!kfd_device_is_gfx8(dev))
		args->doorbell_offset += queue->doorbell * kfd_device_doorbell_size(dev);

	guard(mutex)(&process->vm_lock);
	kfd_queue_start(queue);
	return 0;
}

static void kfd_queue_destroy(struct kfd_queue *queue)
{
	scoped_guard(mutex, &queue->vm->process->vm_lock)
		kfd_queue_stop(queue);
	kfd_queue_tear_down(queue);
}

void kfd_queue_destroy_all(struct kfd_process *process)
{
	struct kfd_queue *queue;
	unsigned long id;

	xa_for_each(&process->queues, id, queue)
		kfd_queue_destroy(queue);
	xa_destroy(&process->queues);
}

int kfd_ioctl_destroy_queue(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_destroy_queue_args *args = data;
	struct kfd_queue *queue = xa_load(&process->queues, args->queue_id);

	if (!queue)
		return kfd_refuse_queue_id(-EINVAL, args->queue_id);

	kfd_queue_destroy(queue);
	return 0;
}

int kfd_ioctl_update_queue(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_update_queue_args *args = data;
	struct kfd_queue *queue = xa_load(&process->queues, args->queue_id);
	int err;

	err = kfd_check_queue_settings(args->ring_base_address, &args->ring_size,
				       args->queue_percentage, args->queue_priority);
	if (err)
		return err;
	/* EFAULT is Linux's errno, here and for a bad ring. */
	if (!queue)
		return kfd_refuse_queue_id(-EFAULT, args->queue_id);

	if (args->ring_base_address) {
		struct kfd_mapping *ring;

		ring = kfd_buffer_use(queue->vm, args->ring_base_address,
				       kfd_ring_memory_bytes(queue, args->ring_size));
		if (!ring)
			return kfd_refuse(-EFAULT, "the ring at %#llx is not one whole mapping",
					  args->ring_base_address);
		kfd_buffer_release(queue->buffers[KFD_BUFFER_RING]);
		queue->buffers[KFD_BUFFER_RING] = ring;
	}

	guard(mutex)(&process->vm_lock);
	queue->ring = args->ring_base_address;
	queue->ring_denied = kfd_ring_is_denied(queue);
	atomic64_set(&queue->ring_bytes, args->ring_size);
	queue->priority = args->queue_priority;
	kfd_queue_set_hold(queue, KFD_HOLD_CLIENT,
			   kfd_client_suspends(queue->ring, args->queue_percentage));
	return 0;
}

/* From gfx10 on, an even compute unit and the next form a workgroup processor. */
static bool kfd_cu_mask_splits_a_pair(const unsigned long *mask, unsigned int bits)
{
	unsigned int cu;

	for (cu = 0; cu < bits; cu += 2)
		if (test_bit(cu, mask) != test_bit(cu + 1, mask))
			return true;
	return false;
}

int kfd_ioctl_set_cu_mask(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_set_cu_mask_args *args = data;
	struct kfd_queue *queue = xa_load(&process->queues, args->queue_id);
	u32 bits = min_t(u32, args->num_cu_mask, KFD_MAX_CU_MASK_BITS);
	DECLARE_BITMAP(mask, KFD_MAX_CU_MASK_BITS) = {};

	if (!args->num_cu_mask || args->num_cu_mask % 32)
		return kfd_refuse(-EINVAL, "a mask has a multiple of 32 bits, not %u",
				  args->num_cu_mask);
	if (copy_from_user(mask, u64_to_user_ptr(args->cu_mask_ptr), bits / BITS_PER_BYTE))
		return -EFAULT;
	if (!queue)
		return kfd_refuse_queue_id(-EFAULT, args->queue_id);
	if (queue->vm->dev->info.gfx_target_version >= KFD_GFX10 &&
	    kfd_cu_mask_splits_a_pair(mask, bits))
		return kfd_refuse(-EINVAL, "the mask splits a workgroup processor");

	guard(mutex)(&process->vm_lock);
	queue->enabled_cus = bitmap_weight(mask, queue->vm->dev->info.compute_units);
	queue->vm->dev->ops->update_queue(queue);
	return 0;
}

/* One queue of a process may have the GPU's global wave sync, and gets all of it. */
int kfd_ioctl_alloc_queue_gws(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_alloc_queue_gws_args *args = data;
	struct kfd_queue *queue = xa_load(&process->queues, args->queue_id);
	struct kfd_vm *vm;

	if (!queue)
		return kfd_refuse_queue_id(-EINVAL, args->queue_id);
	if (kfd_device_is_gfx8(queue->vm->dev))
		return kfd_refuse(-ENODEV, "gfx8 has no global wave sync");

	guard(mutex)(&process->vm_lock);

	vm = queue->vm;
	if (args->num_gws && vm->gws_queue)
		return kfd_refuse(-EBUSY, "queue %u has the global wave sync", vm->gws_queue->id);
	if (!args->num_gws && vm->gws_queue != queue)
		return kfd_refuse(-EINVAL, "the queue has no global wave sync to give back");

	vm->gws_queue = args->num_gws ? queue : NULL;
	args->first_gws = 0;
	vm->dev->ops->update_queue(queue);
	return 0;
}
