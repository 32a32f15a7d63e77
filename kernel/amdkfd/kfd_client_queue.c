// SPDX-License-Identifier: GPL-2.0
/*
 * The queues that clients create with CREATE_QUEUE, and the ioctls that change them. A queue's
 * buffers are checked as strictly as Linux 6.12 and 7.3 check them, so that a thunk which
 * passes here also passes there.
 */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include <kfdkit/kfd_ext.h>

#include "kfd_client_queue.h"
#include "kfd_device.h"
#include "kfd_listing.h"
#include "kfd_mmap.h"
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_refuse.h"
#include "kfd_svm_ops.h"
#include "kfd_vm.h"

#define KFD_MIN_EOP_BYTES	SZ_4K
#define KFD_MAX_CU_MASK_BITS	1024
/* The limit on queues of all kinds for one process on one GPU, as in Linux. */
#define KFD_MAX_QUEUES		127

/*
 * Finds the mapping that is exactly one of a queue's buffers, and keeps it from being unmapped
 * until kfd_buffer_release(). The buffer must start in the mapping's first page and have as
 * many pages as the mapping, or half as many if the mapping is doubled. Returns NULL if there
 * is no such mapping.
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

	if (!queue->vm->process->svm ||
	    !kfd_svm_ops->is_always_mapped(queue->vm, first, first + pages - 1))
		return kfd_queue_find(queue, KFD_BUFFER_SAVE_AREA, queue->save_area,
				      PFN_PHYS(pages));

	queue->shared_save_pages = pages;
	return 0;
}

/*
 * Where an AQL ring is mapped twice in a row, the size that the client gives counts both. On
 * other GPUs a metadata ring may follow. Only gfx12.1 reads that, so here it just takes room.
 */
static u64 kfd_ring_memory_bytes(const struct kfd_queue *queue, u32 ring_bytes)
{
	bool doubled = queue->aql && kfd_device_has(queue->vm->dev, KFDKIT_DOUBLED_AQL_RING);

	return doubled ? ring_bytes / 2 : (u64)ring_bytes + queue->metadata_bytes;
}

/*
 * A compute queue's ring must be executable, because the command processor fetches packets as
 * a shader core fetches code. SDMA engines need only read access.
 */
static bool kfd_ring_is_denied(const struct kfd_queue *queue)
{
	return queue->engine == KFD_ENGINE_COMPUTE && !queue->buffers[KFD_BUFFER_RING]->executable;
}

static int kfd_queue_find_buffers(struct kfd_queue *queue, const struct kfd_queue_desc *desc)
{
	struct kfdkit_save_area_sizes sizes = kfd_device_save_area(queue->vm->dev);
	int err;

	err = kfd_queue_find(queue, KFD_BUFFER_WRITE_POINTER, queue->write_pointer, PAGE_SIZE) ?:
	      kfd_queue_find(queue, KFD_BUFFER_READ_POINTER, queue->read_pointer, PAGE_SIZE) ?:
	      kfd_queue_find(queue, KFD_BUFFER_RING, queue->ring,
			     kfd_ring_memory_bytes(queue, desc->ring_bytes));
	if (err || queue->engine != KFD_ENGINE_COMPUTE)
		return err;

	queue->ring_denied = kfd_ring_is_denied(queue);
	if (desc->eop) {
		if (desc->eop_bytes < KFD_MIN_EOP_BYTES || desc->eop_bytes > U32_MAX)
			return kfd_refuse(-EINVAL, "an EOP buffer cannot have %llu bytes",
					  desc->eop_bytes);
		err = kfd_queue_find(queue, KFD_BUFFER_EOP, desc->eop, PAGE_ALIGN(desc->eop_bytes));
		if (err)
			return err;
	}

	if (desc->control_stack_bytes != sizes.control_stack)
		return kfd_refuse(-EINVAL, "the control stack must have %u bytes, not %u",
				  sizes.control_stack, desc->control_stack_bytes);
	if (desc->save_area_bytes < sizes.context)
		return kfd_refuse(-EINVAL, "the save area needs %u bytes, and has %u", sizes.context,
				  desc->save_area_bytes);
	queue->save_area = desc->save_area;
	return kfd_queue_find_save_area(queue, (u64)desc->save_area_bytes + sizes.debugger);
}

/* The checks that CREATE_QUEUE and UPDATE_QUEUE share. Rounds a small ring's size up. */
static int kfd_check_queue_settings(u64 ring, u32 *ring_bytes, u32 percentage, u32 priority)
{
	/* The bits above the low byte choose a compute die (XCC). Every GPU here has only one. */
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

/* The further checks of CREATE_QUEUE that need no GPU. */
static int kfd_check_new_queue(const struct kfd_queue_desc *desc)
{
	const u64 addresses[] = { desc->read_pointer, desc->write_pointer, desc->eop, desc->save_area };
	unsigned int i;

	if (desc->metadata_bytes && !is_power_of_2(desc->metadata_bytes))
		return kfd_refuse(-EINVAL, "the metadata ring's size %u is not a power of two",
				  desc->metadata_bytes);
	for (i = 0; i < ARRAY_SIZE(addresses); i++)
		if (!access_ok(u64_to_user_ptr(addresses[i]), sizeof(u32)))
			return kfd_refuse(-EFAULT, "%#llx is outside user space", addresses[i]);
	return 0;
}

/* Any percentage but zero lets a queue run at full speed. */
static bool kfd_client_suspends(u64 ring, u32 percentage)
{
	return !ring || !(u8)percentage;
}

/*
 * Claims one of the GPU's SDMA queue slots, which all processes share. Slot N belongs to
 * engine N modulo the number of engines of its kind, so that consecutive queues spread over
 * the engines.
 */
static int kfd_queue_take_sdma_slot(struct kfd_queue *queue, const struct kfd_queue_desc *desc)
{
	struct kfd_device *dev = queue->vm->dev;
	bool xgmi = queue->engine == KFD_ENGINE_XGMI_SDMA;
	unsigned int engines = xgmi ? dev->info.xgmi_sdma_engines : dev->info.sdma_engines;
	unsigned int slot = 0, step = 1;

	if (desc->sdma_engine != KFD_ANY_SDMA_ENGINE) {
		slot = desc->sdma_engine;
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

/* Undoes kfd_queue_set_up(), even if that failed halfway, and drops the process's reference. */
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

static int kfd_queue_set_up(struct kfd_queue *queue, const struct kfd_queue_desc *desc)
{
	const u32 last_doorbell = KFD_DOORBELL_COUNT - 1;
	struct kfd_vm *vm = queue->vm;
	int err;

	queue->doorbell = -1;
	err = kfd_queue_find_buffers(queue, desc);
	if (!err && queue->engine != KFD_ENGINE_COMPUTE)
		err = kfd_queue_take_sdma_slot(queue, desc);
	if (err)
		return err;

	if (xa_alloc(&vm->process->queues, &queue->id, queue, xa_limit_31b, GFP_KERNEL))
		return -ENOMEM;

	if (kfd_device_has(vm->dev, KFDKIT_DOORBELL_IS_QUEUE_ID))
		queue->doorbell = ida_alloc_range(&vm->doorbell_ids, queue->id,
						  min(queue->id, last_doorbell), GFP_KERNEL);
	else
		queue->doorbell = ida_alloc_max(&vm->doorbell_ids, last_doorbell, GFP_KERNEL);
	if (queue->doorbell < 0)
		return kfd_refuse(-ENOMEM, "there is no doorbell for queue %u", queue->id);
	return kfd_queue_publish(queue);
}

/**
 * kfd_client_queue_create() - Check the buffers of a new queue, and start it.
 * @vm: The address space, which ACQUIRE_VM has set up and whose process is locked.
 * @desc: The queue's settings.
 *
 * Return: The queue, which belongs to the process's table of queues, or an ERR_PTR().
 */
struct kfd_queue *kfd_client_queue_create(struct kfd_vm *vm, const struct kfd_queue_desc *desc)
{
	struct kfd_queue *queue;
	int err;

	lockdep_assert_held(&vm->process->lock);

	if (vm->queue_count == KFD_MAX_QUEUES)
		return ERR_PTR(kfd_refuse(-ENOSPC, "it has %d queues on the GPU", KFD_MAX_QUEUES));
	queue = kfd_queue_alloc(vm, desc->engine);
	if (IS_ERR(queue))
		return queue;

	vm->queue_count++;
	queue->aql = desc->aql;
	queue->read_pointer = desc->read_pointer;
	queue->write_pointer = desc->write_pointer;
	queue->ring = desc->ring;
	queue->metadata_bytes = desc->aql ? desc->metadata_bytes : 0;
	atomic64_set(&queue->ring_bytes, desc->ring_bytes);
	queue->priority = desc->priority;
	queue->holds = desc->suspended ? KFD_HOLD_CLIENT : 0;

	err = kfd_queue_set_up(queue, desc);
	if (err) {
		kfd_queue_tear_down(queue);
		return ERR_PTR(err);
	}

	guard(mutex)(&vm->process->vm_lock);
	kfd_queue_start(queue);
	return queue;
}

/* The ioctl numbers SDMA engines across both kinds, with those for XGMI last. */
static int kfd_parse_queue_type(struct kfd_queue_desc *desc, const struct kfdkit_gpu_profile *info,
				const struct kfdx_create_queue_args *args)
{
	bool xgmi = args->sdma_engine_id >= info->sdma_engines;

	desc->sdma_engine = KFD_ANY_SDMA_ENGINE;
	desc->aql = args->queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;

	switch (args->queue_type) {
	case KFD_IOC_QUEUE_TYPE_COMPUTE:
	case KFD_IOC_QUEUE_TYPE_COMPUTE_AQL:
		desc->engine = KFD_ENGINE_COMPUTE;
		return 0;
	case KFD_IOC_QUEUE_TYPE_SDMA:
		desc->engine = KFD_ENGINE_SDMA;
		return 0;
	case KFD_IOC_QUEUE_TYPE_SDMA_XGMI:
		desc->engine = KFD_ENGINE_XGMI_SDMA;
		return 0;
	case KFDX_QUEUE_TYPE_SDMA_BY_ENG_ID:
		if (args->sdma_engine_id >= info->sdma_engines + info->xgmi_sdma_engines)
			return kfd_refuse(-EINVAL, "the GPU has no SDMA engine %u",
					  args->sdma_engine_id);
		desc->engine = xgmi ? KFD_ENGINE_XGMI_SDMA : KFD_ENGINE_SDMA;
		desc->sdma_engine = args->sdma_engine_id - (xgmi ? info->sdma_engines : 0);
		return 0;
	default:
		return kfd_refuse(-EOPNOTSUPP, "queue type %u is unknown", args->queue_type);
	}
}

int kfd_ioctl_create_queue(struct kfd_process *process, void *data)
{
	struct kfdx_create_queue_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);
	struct kfd_queue_desc desc = {
		.suspended = kfd_client_suspends(args->ring_base_address, args->queue_percentage),
		.priority = args->queue_priority,
		.ring = args->ring_base_address,
		.metadata_bytes = args->metadata_ring_size,
		.read_pointer = args->read_pointer_address,
		.write_pointer = args->write_pointer_address,
		.eop = args->eop_buffer_address,
		.eop_bytes = args->eop_buffer_size,
		.save_area = args->ctx_save_restore_address,
		.save_area_bytes = args->ctx_save_restore_size,
		.control_stack_bytes = args->ctl_stack_size,
	};
	struct kfd_queue *queue;
	int err;

	err = kfd_check_queue_settings(args->ring_base_address, &args->ring_size,
				       args->queue_percentage, args->queue_priority) ?:
	      kfd_check_new_queue(&desc);
	if (err)
		return err;
	desc.ring_bytes = args->ring_size;
	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	if (!vm->drm_file)
		return kfd_refuse_unacquired(-ESRCH);
	err = kfd_parse_queue_type(&desc, &vm->dev->info, args);
	if (err)
		return err;

	queue = kfd_client_queue_create(vm, &desc);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	args->queue_id = queue->id;
	args->doorbell_offset = kfd_mmap_offset(KFD_MMAP_DOORBELLS, vm->dev->gpu_id);
	if (!kfd_device_has(vm->dev, KFDKIT_DOORBELL_IS_QUEUE_ID))
		args->doorbell_offset += queue->doorbell * kfd_device_doorbell_size(vm->dev);
	return 0;
}

static void kfd_queue_destroy(struct kfd_queue *queue)
{
	scoped_guard(mutex, &queue->vm->process->vm_lock)
		kfd_queue_stop(queue);
	kfd_queue_tear_down(queue);
}

void kfd_client_queues_destroy(struct kfd_process *process)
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
	/* Linux returns EFAULT for an unknown queue, and for a bad ring below. */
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

/* A workgroup processor is an even compute unit and the next one. */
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
	if (kfd_device_has(queue->vm->dev, KFDKIT_WORKGROUP_PROCESSORS) &&
	    kfd_cu_mask_splits_a_pair(mask, bits))
		return kfd_refuse(-EINVAL, "the mask splits a workgroup processor");

	guard(mutex)(&process->vm_lock);
	queue->enabled_cus = bitmap_weight(mask, queue->vm->dev->info.compute_units);
	queue->vm->dev->ops->update_queue(queue);
	return 0;
}

/*
 * Global wave sync (GWS) lets workgroups wait for each other. Only one queue of a process on a
 * GPU may have it, and that queue gets all of its resources.
 */
int kfd_ioctl_alloc_queue_gws(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_alloc_queue_gws_args *args = data;
	struct kfd_queue *queue = xa_load(&process->queues, args->queue_id);
	struct kfd_vm *vm;

	if (!queue)
		return kfd_refuse_queue_id(-EINVAL, args->queue_id);
	if (!kfd_device_has(queue->vm->dev, KFDKIT_GWS))
		return kfd_refuse(-ENODEV, "%s has no global wave sync", queue->vm->dev->target->name);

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
