// SPDX-License-Identifier: GPL-2.0
/* A queue's file, through which the engine runs it. Nothing the engine says is trusted. */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <kfdkit/kfd_ext.h>

#include "amdkfd/kfd_errors.h"
#include "amdkfd/kfd_events.h"
#include "amdkfd/kfd_process.h"
#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_ring.h"
#include "amdkfd/kfd_vm.h"
#include "compat/compat.h"
#include "vgpu_context.h"
#include "vgpu_doorbell.h"
#include "vgpu_inspect.h"
#include "vgpu_queue.h"
#include "vgpu_window.h"

/* KFD's codes above this one concern a device or a process. */
#define VGPU_LAST_QUEUE_EXCEPTION	31
/* How long GET_QUEUE_WAVE_STATE waits for the engine. Linux gives a GPU 9 s to preempt a queue. */
#define VGPU_SAVE_TIMEOUT		(9 * HZ)

struct kfd_queue *vgpu_queue_alloc(struct kfd_vm *vm)
{
	struct vgpu_queue *queue = kzalloc(sizeof(*queue), GFP_KERNEL_ACCOUNT);

	if (!queue)
		return NULL;

	queue->status = (void *)get_zeroed_page(GFP_KERNEL_ACCOUNT);
	if (!queue->status)
		goto err_queue;
	queue->context = vgpu_context_hold(vm);
	if (!queue->context)
		goto err_status;

	INIT_LIST_HEAD(&queue->pending);
	INIT_LIST_HEAD(&queue->windows);
	init_waitqueue_head(&queue->wake);
	return &queue->base;

err_status:
	free_page((unsigned long)queue->status);
err_queue:
	kfree(queue);
	return NULL;
}

void vgpu_queue_free(struct kfd_queue *base)
{
	struct vgpu_queue *queue = to_vgpu_queue(base);

	if (queue->engine_mm)
		mmdrop(queue->engine_mm);
	vgpu_context_drop(queue->context);
	kfree(queue->saved);
	kfree(queue->report);
	free_page((unsigned long)queue->status);
	kfree(queue);
}

void vgpu_queue_update(struct kfd_queue *base)
{
	static const u32 states[] = {
		[KFD_QUEUE_ACTIVE] = VGPU_QUEUE_ACTIVE,
		[KFD_QUEUE_SUSPENDED] = VGPU_QUEUE_SUSPENDED,
		[KFD_QUEUE_GONE] = VGPU_QUEUE_GONE,
	};
	struct vgpu_queue *queue = to_vgpu_queue(base);
	enum kfd_queue_state state = kfd_queue_state(base);

	WRITE_ONCE(queue->status->state, states[state]);
	vgpu_queue_raise_generation(queue);
	if (state == KFD_QUEUE_GONE) {
		vgpu_context_withdraw(queue);
		vgpu_windows_revoke(queue);
	}
}

void vgpu_queue_start(struct kfd_queue *base)
{
	vgpu_doorbell_reset(to_vgpu_queue(base));
	vgpu_queue_update(base);
	vgpu_context_offer(to_vgpu_queue(base));
}

static struct mutex *vgpu_queue_lock(struct vgpu_queue *queue)
{
	return &queue->base.vm->process->vm_lock;
}

static bool vgpu_queue_has_no_waves(struct kfd_queue *base)
{
	return kfd_queue_is_gone(base) || (base->holds & KFD_HOLD_SAVE_AREA_LOST);
}

/*
 * A queue that its client has suspended is unloaded, as on a real GPU. Other holds, such
 * as an eviction, are short and frequent. For them the waves stay in the engine, unless
 * the client asks to see them.
 */
static bool vgpu_queue_should_unload(struct vgpu_queue *queue)
{
	struct kfd_queue *base = &queue->base;

	return kfd_queue_state(base) == KFD_QUEUE_SUSPENDED && !vgpu_queue_has_no_waves(base) &&
	       ((base->holds & KFD_HOLD_CLIENT) || queue->wave_state_waiters);
}

/*
 * GET_QUEUE_WAVE_STATE: waits until the worker has unloaded the queue. Returns -EINVAL if
 * the queue runs again by then, as for any active queue, and -ETIME if the worker is late.
 */
int vgpu_queue_save_waves(struct kfd_queue *base, struct kfd_saved_waves *saved)
{
	struct vgpu_queue *queue = to_vgpu_queue(base);
	long left;

	scoped_guard(mutex, vgpu_queue_lock(queue)) {
		if (vgpu_queue_has_no_waves(base))
			return 0;
		queue->wave_state_waiters++;
		vgpu_queue_raise_generation(queue);
	}

	left = wait_event_interruptible_timeout(queue->wake, !READ_ONCE(queue->loaded) ||
						READ_ONCE(queue->status->state) != VGPU_QUEUE_SUSPENDED,
						VGPU_SAVE_TIMEOUT);

	guard(mutex)(vgpu_queue_lock(queue));
	queue->wave_state_waiters--;
	if (vgpu_queue_has_no_waves(base))
		return 0;
	if (left < 0)
		return left;
	/* The engine may have saved the waves, and loaded them again before we took the lock. */
	if (queue->loaded && left)
		return kfd_refuse(-EINVAL, "the queue was resumed during the call");
	if (queue->loaded)
		return kfd_refuse(-ETIME, "the engine has not saved the waves in time");

	if (queue->saved) {
		saved->control_stack = queue->saved->control_stack_used;
		saved->wave_state = queue->saved->wave_state_used;
	}
	return 0;
}

static enum vgpu_queue_format vgpu_queue_format(const struct kfd_queue *base)
{
	if (base->engine == KFD_ENGINE_COMPUTE)
		return base->aql ? VGPU_QUEUE_AQL : VGPU_QUEUE_PM4;
	return base->runs_jobs ? VGPU_QUEUE_SDMA_JOBS : VGPU_QUEUE_SDMA;
}

static struct vgpu_queue_info vgpu_queue_describe(struct vgpu_queue *queue)
{
	struct kfd_queue *base = &queue->base;
	struct kfd_vm *vm = base->vm;
	struct kfdkit_save_area_sizes sizes = kfd_device_save_area(vm->dev);
	const struct kfdkit_gpu_profile *gpu = &vm->dev->info;

	guard(mutex)(&vm->process->vm_lock);

	return (struct vgpu_queue_info) {
		.ring_address = base->ring,
		.read_pointer_address = base->read_pointer,
		.write_pointer_address = base->write_pointer,
		.save_area_address = base->save_area,
		.lds_aperture = kfd_vm_layout(vm->dev).lds,
		.scratch_aperture = kfd_vm_layout(vm->dev).scratch,
		.scratch_base = vm->scratch_base,
		.trap_handler = vm->trap_handler,
		.trap_memory = vm->trap_memory,
		.ring_bytes = atomic64_read(&base->ring_bytes),
		.save_area_bytes = sizes.context,
		.control_stack_bytes = sizes.control_stack,
		.format = vgpu_queue_format(base),
		.flags = (vm->process->runtime_enabled ? VGPU_QUEUE_INFO_EXCEPTIONS : 0) |
			 (vm->gws_queue == base ? VGPU_QUEUE_INFO_GWS : 0) |
			 (base->ring_denied ? VGPU_QUEUE_INFO_RING_DENIED : 0) |
			 (vgpu_windows_are_stale(queue) ? VGPU_QUEUE_INFO_STALE_WINDOWS : 0) |
			 (vm->has_stores_only ? VGPU_QUEUE_INFO_STORE_WINDOWS : 0) |
			 (vgpu_queue_should_unload(queue) ? VGPU_QUEUE_INFO_UNLOAD : 0),
		.generation = queue->status->generation,
		.doorbell_index = base->doorbell,
		.doorbell_offset = offset_in_page(vgpu_doorbell_offset(queue)),
		.priority = base->priority,
		.enabled_cus = base->enabled_cus,
		.shader_engines = gpu->shader_engines,
		.shader_clock_mhz = vm->dev->info.clock_mhz,
		.gfx_target_version = gpu->gfx_target_version,
		.gpu_id = vm->dev->gpu_id,
		.pid = vm->process->pid,
		.queue_id = base->id,
	};
}

static int vgpu_queue_ioctl_info(struct vgpu_queue *queue, void __user *user)
{
	struct vgpu_queue_info info = vgpu_queue_describe(queue);

	return copy_to_user(user, &info, sizeof(info)) ? -EFAULT : 0;
}

/* A queue counts as busy from each wake-up until it sleeps again. */
static void vgpu_queue_set_awake(struct vgpu_queue *queue, bool awake)
{
	bool compute = queue->base.engine == KFD_ENGINE_COMPUTE;
	struct kfd_vm *vm = queue->base.vm;
	u64 now = ktime_get_ns();
	u64 since = atomic64_xchg(&queue->awake_since, awake ? now : 0);

	if (awake != !!since) {
		kfd_load_change(&vm->dev->load, awake ? 1 : -1);
		kfd_load_change(compute ? &vm->compute_load : &vm->sdma_load, awake ? 1 : -1);
	}
	if (since && now > since && !compute)
		atomic64_add((now - since) / NSEC_PER_USEC, &vm->sdma_us);
}

static int vgpu_queue_ioctl_wait(struct vgpu_queue *queue, void __user *user)
{
	struct vgpu_queue_wait args;
	int err;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;

	vgpu_queue_set_awake(queue, false);
	err = vgpu_doorbell_wait(queue, &args);
	vgpu_queue_set_awake(queue, true);
	return err;
}

static int vgpu_queue_ioctl_code(struct vgpu_queue *queue, void __user *user)
{
	struct vgpu_queue_code args;
	unsigned long first, last;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;

	args.start = 0;
	args.end = 0;
	if (kfd_vm_find_code(queue->base.vm, PFN_DOWN(args.address), &first, &last)) {
		args.start = PFN_PHYS(first);
		args.end = PFN_PHYS(last + 1);
	}
	return copy_to_user(user, &args, sizeof(args)) ? -EFAULT : 0;
}

static enum kfd_fault_cause vgpu_fault_cause(struct kfd_vm *vm, unsigned long page, u32 flags)
{
	unsigned long first, last;

	if (flags & VGPU_FAULT_NO_MEMORY)
		return KFD_FAULT_NO_MEMORY;
	if ((flags & VGPU_FAULT_WRITE) && kfd_vm_fault(vm, page, KFD_ACCESS_STORE) == -EPERM)
		return KFD_FAULT_READ_ONLY;
	if ((flags & VGPU_FAULT_EXECUTE) && !kfd_vm_find_code(vm, page, &first, &last) &&
	    !kfd_vm_fault(vm, page, KFD_ACCESS_LOAD))
		return KFD_FAULT_NO_EXECUTE;
	return kfd_vm_is_unreadable(vm, page) ? KFD_FAULT_UNREADABLE : KFD_FAULT_NOT_MAPPED;
}

static int vgpu_queue_ioctl_fault(struct vgpu_queue *queue, void __user *user)
{
	enum kfd_fault_cause cause;
	struct vgpu_queue_fault args;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	if (args.pad ||
	    (args.flags & ~(VGPU_FAULT_WRITE | VGPU_FAULT_EXECUTE | VGPU_FAULT_NO_MEMORY)))
		return kfd_refuse(-EINVAL, "unknown flags %#x, or padding that is not zero", args.flags);

	cause = vgpu_fault_cause(queue->base.vm, PFN_DOWN(args.address), args.flags);
	return kfd_queue_report_fault(&queue->base, args.address, cause);
}

/* Takes ownership of @saved, which is NULL if the queue has never run. */
static void vgpu_queue_set_unloaded(struct vgpu_queue *queue, struct vgpu_queue_saved *saved)
{
	lockdep_assert_held(vgpu_queue_lock(queue));

	queue->saved = saved;
	WRITE_ONCE(queue->loaded, false);
	wake_up_interruptible(&queue->wake);
}

static int vgpu_queue_ioctl_unload(struct vgpu_queue *queue, void __user *user)
{
	struct kfdkit_save_area_sizes sizes = kfd_device_save_area(queue->base.vm->dev);
	struct vgpu_queue_saved *saved __free(kfree) = NULL;

	saved = kmalloc(sizeof(*saved), GFP_KERNEL_ACCOUNT);
	if (!saved)
		return -ENOMEM;
	if (copy_from_user(saved, user, sizeof(*saved)))
		return -EFAULT;
	if (saved->control_stack_used > sizes.control_stack - sizeof(struct kfdx_save_area_header) ||
	    saved->wave_state_used > sizes.context - sizes.control_stack)
		return kfd_refuse(-EINVAL, "the saved waves do not fit the save area");

	guard(mutex)(vgpu_queue_lock(queue));
	if (!queue->loaded)
		return kfd_refuse(-EINVAL, "the queue is not loaded");
	vgpu_queue_set_unloaded(queue, no_free_ptr(saved));
	return 0;
}

/*
 * The state is checked under the lock, so a suspended queue that GET_QUEUE_WAVE_STATE
 * has found unloaded stays unloaded, and the engine cannot miss an edit of its save area.
 */
static int vgpu_queue_ioctl_load(struct vgpu_queue *queue, void __user *user)
{
	struct vgpu_queue_saved *saved __free(kfree) = NULL;

	scoped_guard(mutex, vgpu_queue_lock(queue)) {
		if (queue->loaded)
			return kfd_refuse(-EBUSY, "the queue is loaded already");
		if (kfd_queue_state(&queue->base) != KFD_QUEUE_ACTIVE)
			return 0;
		swap(saved, queue->saved);
		WRITE_ONCE(queue->loaded, true);
	}

	/* The copy may wait for memory, which nothing may do under the lock. */
	if (!(saved ? copy_to_user(user, saved, sizeof(*saved)) : clear_user(user, sizeof(*saved))))
		return 1;

	/* Undo the load, unless another thread of the worker has unloaded newer progress. */
	guard(mutex)(vgpu_queue_lock(queue));
	if (queue->loaded)
		vgpu_queue_set_unloaded(queue, no_free_ptr(saved));
	return -EFAULT;
}

static long vgpu_queue_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct vgpu_queue *queue = file->private_data;
	void __user *user = (void __user *)arg;

	if (queue->engine_mm != current->mm)
		return kfd_refuse(-EPERM, "another process has accepted the queue");
	/* The last packet may have made its client destroy the queue, and still be awaited. */
	if (cmd == VGPU_QUEUE_IOC_INTERRUPT) {
		kfd_events_interrupt(&queue->base.vm->process->events, arg);
		return 0;
	}
	if (READ_ONCE(queue->status->state) == VGPU_QUEUE_GONE)
		return kfd_refuse(-ENODEV, "the queue is gone");

	switch (cmd) {
	case VGPU_QUEUE_IOC_INFO:
		return vgpu_queue_ioctl_info(queue, user);
	case VGPU_QUEUE_IOC_WAIT:
		return vgpu_queue_ioctl_wait(queue, user);
	case VGPU_QUEUE_IOC_FAULT:
		return vgpu_queue_ioctl_fault(queue, user);
	case VGPU_QUEUE_IOC_EXCEPTION:
		if (!arg || arg > VGPU_LAST_QUEUE_EXCEPTION)
			return kfd_refuse(-EINVAL, "%lu is no exception code of a queue", arg);
		return kfd_queue_report_exception(&queue->base, arg);
	case VGPU_QUEUE_IOC_CODE:
		return vgpu_queue_ioctl_code(queue, user);
	case VGPU_QUEUE_IOC_UNLOAD:
		return vgpu_queue_ioctl_unload(queue, user);
	case VGPU_QUEUE_IOC_LOAD:
		return vgpu_queue_ioctl_load(queue, user);
	case VGPU_QUEUE_IOC_NEXT:
		return kfd_ring_finish_buffer(&queue->base);
	case VGPU_QUEUE_IOC_REPORT:
		return vgpu_inspect_ioctl_report(queue, user);
	case VGPU_QUEUE_IOC_ALLOCATION:
		return vgpu_inspect_ioctl_allocation(queue, user);
	default:
		return kfd_refuse(-ENOTTY, "a queue has no ioctl %#x", cmd);
	}
}

/* The mapping holds the file, and so the queue and both its pages. */
static int vgpu_mmap_read_only(struct vm_area_struct *vma, struct page *page)
{
	if (vma_pages(vma) != 1 || (vma->vm_flags & VM_WRITE))
		return kfd_refuse(-EINVAL, "the mapping must be one read-only page");

	vm_flags_clear(vma, VM_MAYWRITE);
	vm_flags_set(vma, VM_DONTCOPY);
	return remap_pfn_range(vma, vma->vm_start, page_to_pfn(page), PAGE_SIZE, vma->vm_page_prot);
}

static int vgpu_queue_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct vgpu_queue *queue = file->private_data;

	if (queue->engine_mm != vma->vm_mm)
		return kfd_refuse(-EPERM, "another process has accepted the queue");
	if (!(vma->vm_flags & VM_SHARED))
		return kfd_refuse(-EINVAL, "the mapping must be shared");

	if (vma->vm_pgoff == PFN_DOWN(VGPU_MMAP_STATUS))
		return vgpu_mmap_read_only(vma, virt_to_page(queue->status));
	if (vma->vm_pgoff == PFN_DOWN(VGPU_MMAP_DOORBELL))
		return vgpu_mmap_read_only(vma, vgpu_doorbell_page(queue));
	if (vma->vm_pgoff < PFN_DOWN(VGPU_MMAP_STORES + VGPU_ADDRESS_LIMIT))
		return vgpu_window_mmap(queue, vma);
	return kfd_refuse(-EINVAL, "a queue has nothing to map at page %#lx", vma->vm_pgoff);
}

static int vgpu_queue_release(struct inode *inode, struct file *file)
{
	struct vgpu_queue *queue = file->private_data;

	vgpu_queue_set_awake(queue, false);
	kfd_queue_report_lost(&queue->base);
	kfd_queue_put(&queue->base);
	return 0;
}

static const struct file_operations vgpu_queue_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = vgpu_queue_ioctl,
	.mmap = vgpu_queue_mmap,
	.release = vgpu_queue_release,
};

/* Gives the queue to the calling worker. Returns a descriptor, which takes over a reference. */
int vgpu_queue_open(struct vgpu_queue *queue)
{
	int fd;

	mmgrab(current->mm);
	WRITE_ONCE(queue->engine_mm, current->mm);
	vgpu_queue_set_awake(queue, true);
	fd = anon_inode_getfd("kfd-queue", &vgpu_queue_fops, queue, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		vgpu_queue_set_awake(queue, false);
	return fd;
}
