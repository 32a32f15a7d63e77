// SPDX-License-Identifier: GPL-2.0
/* Passes a GPU's reports of what went wrong on to the process, and to no other. */
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "kfd_ioctls.h"
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_smi.h"

struct kfd_exception {
	struct work_struct work;
	struct kfd_queue *queue;
	u64 mask;
	int result;
};

/* Stops every queue that the process has on the GPU, unless this one is gone already. */
static bool kfd_queue_stop_siblings(struct kfd_queue *queue)
{
	struct kfd_vm *vm = queue->vm;

	guard(mutex)(&vm->process->vm_lock);

	if (queue->stopped)
		return false;
	list_for_each_entry(queue, &vm->queues, link)
		queue->stopped = true;
	kfd_queue_update_all(vm);
	return true;
}

/**
 * kfd_queue_report_fault() - A queue touched an address that cannot be resolved.
 * @queue: The queue.
 * @address: The GPU address.
 * @read_only: The page exists, but the queue tried to write to it.
 *
 * Return: 0, or -ENODEV if the queue was gone, which is why it failed.
 */
int kfd_queue_report_fault(struct kfd_queue *queue, u64 address, bool read_only)
{
	struct kfd_process *process = queue->vm->process;
	struct kfd_device *dev = queue->vm->dev;
	const struct kfd_hsa_memory_exception_data fault = {
		.failure = { .NotPresent = !read_only, .ReadOnly = read_only },
		.va = address & PAGE_MASK,
		.gpu_id = dev->gpu_id,
	};

	if (!kfd_queue_stop_siblings(queue))
		return -ENODEV;

	dev_info_ratelimited(dev->drm.dev, "GPU memory fault in process %d: %#llx is %s\n",
			     process->pid, address, read_only ? "read-only" : "not mapped");
	kfd_smi_report(dev, process->pid, KFD_SMI_EVENT_VMFAULT, "%x:%s", process->pid,
		       process->name);
	kfd_events_memory_fault(&process->events, &fault);
	return 0;
}

/* The GPU can no longer run a queue, through no fault of the process. */
void kfd_queue_report_lost(struct kfd_queue *queue)
{
	struct kfd_device *dev = queue->vm->dev;
	int number;

	if (!kfd_queue_stop_siblings(queue))
		return;

	number = atomic_inc_return(&dev->resets);
	kfd_smi_report(dev, 0, KFD_SMI_EVENT_GPU_PRE_RESET, "%x", number);
	kfd_events_gpu_reset(&queue->vm->process->events, dev->gpu_id);
	kfd_smi_report(dev, 0, KFD_SMI_EVENT_GPU_POST_RESET, "%x", number);
}

static int kfd_exception_write(struct kfd_queue *queue, u64 mask)
{
	struct kfdx_save_area_header __user *header = u64_to_user_ptr(queue->save_area);
	u64 __user *word;
	u64 address, old;
	u32 event_id;

	if (get_user(address, &header->err_payload_addr) ||
	    get_user(event_id, &header->err_event_id))
		return -EFAULT;

	word = u64_to_user_ptr(address);
	if (get_user(old, word) || put_user(old | mask, word))
		return -EFAULT;
	return kfd_events_set(&queue->vm->process->events, event_id);
}

/* The addresses are the CPU's, and only a kernel thread can borrow an address space. */
static void kfd_exception_work(struct work_struct *work)
{
	struct kfd_exception *exception = container_of(work, struct kfd_exception, work);
	struct mm_struct *mm = exception->queue->vm->process->mm;

	if (!mmget_not_zero(mm))
		return;

	kthread_use_mm(mm);
	exception->result = kfd_exception_write(exception->queue, exception->mask);
	kthread_unuse_mm(mm);
	mmput_async(mm);
}

/**
 * kfd_queue_report_exception() - Tell a runtime that asked for it why a queue stopped.
 * @queue: The queue.
 * @code: One of KFD's exception codes, from 1 to 64.
 *
 * Return: 0, -ENODEV if the process has exited, or the error that came of
 * following the header of the queue's save area.
 */
int kfd_queue_report_exception(struct kfd_queue *queue, unsigned int code)
{
	struct kfd_exception exception = {
		.queue = queue,
		.mask = KFDX_EC_MASK(code),
		.result = -ENODEV,
	};

	INIT_WORK_ONSTACK(&exception.work, kfd_exception_work);
	queue_work(system_unbound_wq, &exception.work);
	flush_work(&exception.work);
	destroy_work_on_stack(&exception.work);
	return exception.result;
}
