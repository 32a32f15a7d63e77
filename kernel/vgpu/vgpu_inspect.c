// SPDX-License-Identifier: GPL-2.0
/*
 * The virtual GPU's part of kfd_inspect.c. The worker sends a report when it has something to
 * say, and a reader gets the latest, so nobody waits for the engine. A report is only shown.
 * The driver decides nothing by it.
 */
#include <linux/ctype.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "amdkfd/kfd_inspect.h"
#include "amdkfd/kfd_refuse.h"
#include "compat/compat.h"
#include "vgpu_doorbell.h"
#include "vgpu_inspect.h"

static void vgpu_show_report(struct vgpu_queue *queue, struct seq_file *out)
{
	static const char * const names[VGPU_ACTIVITY_COUNT] = {
		[VGPU_ACTIVITY_REST_OF_PACKET] = "rest-of-packet",
		[VGPU_ACTIVITY_HEADER] = "header",
		[VGPU_ACTIVITY_SIGNAL] = "signal",
		[VGPU_ACTIVITY_MEMORY] = "memory",
		[VGPU_ACTIVITY_SCRATCH] = "scratch",
		[VGPU_ACTIVITY_KERNEL] = "kernel",
		[VGPU_ACTIVITY_ERROR] = "error",
	};
	const struct vgpu_queue_report *report;

	guard(mutex)(&queue->base.vm->process->vm_lock);

	report = queue->report;
	if (report)
		seq_printf(out, " activity=%s address=%llu value=%llu text=%s",
			   names[report->activity], report->address, report->value, report->text);
}

void vgpu_inspect_show(struct kfd_queue *base, struct seq_file *out)
{
	struct vgpu_queue *queue = to_vgpu_queue(base);
	size_t doorbell_bytes = kfd_device_doorbell_size(base->vm->dev);
	u64 doorbell = vgpu_doorbell_read(queue);

	seq_printf(out, " doorbell_bytes=%zu", doorbell_bytes);
	if (doorbell != VGPU_DOORBELL_UNRUNG)
		seq_printf(out, " doorbell=%llu", doorbell);
	/* Pairs with the client's release store to the doorbell. */
	smp_rmb();
	kfd_inspect_show_write_pointer(base, out);
	seq_printf(out, " ringing=%d worker=%s", vgpu_doorbell_is_ringing(queue),
		   !READ_ONCE(queue->engine_mm) ? "none" :
		   atomic64_read(&queue->awake_since) ? "awake" : "asleep");
	vgpu_show_report(queue, out);
}

int vgpu_inspect_ioctl_report(struct vgpu_queue *queue, void __user *user)
{
	struct vgpu_queue_report *report __free(kfree) = NULL;
	char *at;

	report = kmalloc(sizeof(*report), GFP_KERNEL_ACCOUNT);
	if (!report)
		return -ENOMEM;
	if (copy_from_user(report, user, sizeof(*report)))
		return -EFAULT;
	if (report->activity >= VGPU_ACTIVITY_COUNT || report->pad)
		return kfd_refuse(-EINVAL, "unknown activity %u, or padding that is not zero",
				  report->activity);
	if (!memchr(report->text, '\0', sizeof(report->text)))
		return kfd_refuse(-EINVAL, "the report's text has no end");

	for (at = report->text; *at; at++)
		if (!isascii(*at) || !isprint(*at))
			*at = '?';

	guard(mutex)(&queue->base.vm->process->vm_lock);
	kfree(queue->report);
	queue->report = report->activity == VGPU_ACTIVITY_NONE ? NULL : no_free_ptr(report);
	return 0;
}

int vgpu_inspect_ioctl_allocation(struct vgpu_queue *queue, void __user *user)
{
	struct vgpu_queue_allocation args;
	struct kfd_allocation nearest;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;

	nearest = kfd_inspect_nearest(queue->base.vm, args.address);
	args.start = nearest.start;
	args.bytes = nearest.bytes;
	args.flags = (nearest.mapped ? VGPU_ALLOCATION_MAPPED : 0) |
		     (nearest.writable ? VGPU_ALLOCATION_WRITABLE : 0) |
		     (nearest.executable ? VGPU_ALLOCATION_EXECUTABLE : 0);
	args.pad = 0;
	return copy_to_user(user, &args, sizeof(args)) ? -EFAULT : 0;
}
