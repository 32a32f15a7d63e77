// SPDX-License-Identifier: GPL-2.0
/* Reports a GPU's faults, exceptions and lost queues to the process that caused them. */
#include <linux/sched/mm.h>

#include <kfdkit/kfd_ext.h>

#include "kfd_device.h"
#include "kfd_errors.h"
#include "kfd_events.h"
#include "kfd_queue.h"
#include "kfd_ram.h"
#include "kfd_remote.h"
#include "kfd_ring.h"
#include "kfd_smi.h"

/*
 * Stops, for good, every queue that the process has on this queue's GPU. Returns false if
 * there is nothing to report, because @queue was gone already or its process is exiting.
 */
static bool kfd_queue_stop_siblings(struct kfd_queue *queue)
{
	struct kfd_vm *vm = queue->vm;

	guard(mutex)(&vm->process->vm_lock);

	if (kfd_queue_is_gone(queue))
		return false;
	kfd_ring_reset(vm);
	list_for_each_entry(queue, &vm->queues, link)
		kfd_queue_set_hold(queue, KFD_HOLD_ERROR, true);
	return atomic_read(&vm->process->mm->mm_users);
}

/**
 * kfd_queue_report_fault() - A queue touched an address that cannot be resolved.
 * @queue: The queue.
 * @address: The GPU address.
 * @cause: Why the access failed.
 *
 * KFD's memory event has no flag for a page that may not be read, or for a lack of RAM. It then
 * names no cause at all, which ROCr prints as "Unknown".
 *
 * Return: 0, or -ENODEV if the queue was already gone, which explains the failed access.
 */
int kfd_queue_report_fault(struct kfd_queue *queue, u64 address, enum kfd_fault_cause cause)
{
	static const char * const words[] = {
		[KFD_FAULT_NOT_MAPPED] = "not mapped",
		[KFD_FAULT_READ_ONLY] = "read-only",
		[KFD_FAULT_UNREADABLE] = "not readable",
		[KFD_FAULT_NO_EXECUTE] = "not executable",
	};
	struct kfd_process *process = queue->vm->process;
	struct kfd_device *dev = queue->vm->dev;
	const struct kfd_hsa_memory_exception_data fault = {
		.failure.NotPresent = cause == KFD_FAULT_NOT_MAPPED,
		.failure.ReadOnly = cause == KFD_FAULT_READ_ONLY,
		.failure.NoExecute = cause == KFD_FAULT_NO_EXECUTE,
		.va = address & PAGE_MASK,
		.gpu_id = dev->gpu_id,
	};

	if (!kfd_queue_stop_siblings(queue))
		return -ENODEV;

	if (cause == KFD_FAULT_NO_MEMORY)
		kfd_warn_out_of_memory(process->pid);
	else
		dev_info_ratelimited(dev->drm.dev, "GPU memory fault in process %d: %#llx is %s\n",
				     process->pid, address, words[cause]);
	kfd_smi_report(dev, process, KFD_SMI_EVENT_VMFAULT, "%x:%s", process->pid, process->name);
	kfd_events_memory_fault(&process->events, &fault);
	return 0;
}

/*
 * The GPU can no longer run a queue, so report a GPU reset to the queue's process. Other
 * processes are not told: their queues keep running, and any client can cause this with a bad
 * packet.
 */
void kfd_queue_report_lost(struct kfd_queue *queue)
{
	struct kfd_process *process = queue->vm->process;
	struct kfd_device *dev = queue->vm->dev;
	/* Of Linux's causes, this is the one for a queue that its hardware scheduler has lost. */
	const char *cause = "HWS hang";
	int number;

	if (!kfd_queue_stop_siblings(queue))
		return;

	number = atomic_inc_return(&dev->resets);
	kfd_smi_report(dev, process, KFD_SMI_EVENT_GPU_PRE_RESET, "%x %s", number, cause);
	kfd_events_gpu_reset(&process->events, dev->gpu_id);
	kfd_smi_report(dev, process, KFD_SMI_EVENT_GPU_POST_RESET, "%x %s", number, cause);
}

/**
 * kfd_queue_report_exception() - Tell a runtime that asked for it why a queue stopped.
 * @queue: The queue.
 * @code: One of KFD's exception codes, from 1 to 64.
 *
 * The header of the queue's save area holds the address of a status word, and the id of an
 * event. This sets the exception's bit in that word, and then sets the event.
 *
 * Return: 0, -ENODEV if the process has exited, or an error if the header, the word or the
 * event is not valid.
 */
int kfd_queue_report_exception(struct kfd_queue *queue, unsigned int code)
{
	struct kfd_process *process = queue->vm->process;
	struct kfdx_save_area_header header;
	struct mm_struct *mm = process->mm;
	u64 word = 0;
	int err;

	if (!mmget_not_zero(mm))
		return -ENODEV;

	err = kfd_remote_copy(mm, queue->save_area, &header, sizeof(header), false) ?:
	      kfd_remote_copy(mm, header.err_payload_addr, &word, sizeof(word), false);
	word |= KFDX_EC_MASK(code);
	err = err ?: kfd_remote_copy(mm, header.err_payload_addr, &word, sizeof(word), true);
	mmput_async(mm);
	return err ?: kfd_events_set(&process->events, header.err_event_id);
}
