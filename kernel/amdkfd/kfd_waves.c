// SPDX-License-Identifier: GPL-2.0
/* GET_QUEUE_WAVE_STATE: where the waves of a suspended queue are in its save area. */
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include <kfdkit/kfd_ext.h>

#include "kfd_device.h"
#include "kfd_queue.h"
#include "kfd_refuse.h"
#include "kfd_types.h"
#include "kfd_waves.h"

/* Returns a reference, because the GPU is asked with no lock held. */
static struct kfd_queue *kfd_get_inactive_queue(struct kfd_process *process, u32 id)
{
	struct kfd_queue *queue;

	lockdep_assert_held(&process->lock);

	queue = xa_load(&process->queues, id);
	if (!queue)
		return ERR_PTR(kfd_refuse_queue_id(-EFAULT, id));	/* Linux's errno */
	if (queue->engine != KFD_ENGINE_COMPUTE)
		return ERR_PTR(kfd_refuse(-EINVAL, "an SDMA queue has no waves"));

	guard(mutex)(&process->vm_lock);
	if (kfd_queue_state(queue) == KFD_QUEUE_ACTIVE)
		return ERR_PTR(kfd_refuse(-EINVAL, "the queue is not suspended"));
	kfd_queue_get(queue);
	return queue;
}

/*
 * Writes the header that locates the saved waves to @address. If that is not the save area
 * itself, the control stack is copied there too.
 */
static int kfd_describe_waves(struct kfd_queue *queue, const struct kfd_saved_waves *saved,
			      u64 address)
{
	u32 middle = kfd_device_save_area(queue->vm->dev).control_stack;
	const struct kfdx_save_area_header header = {
		.control_stack_offset = middle - saved->control_stack,
		.control_stack_size = saved->control_stack,
		.wave_state_offset = middle + saved->wave_state,
		.wave_state_size = saved->wave_state,
	};
	void __user *user = u64_to_user_ptr(address);
	void *stack;
	int err = 0;

	if (copy_to_user(user, &header, offsetofend(struct kfdx_save_area_header, wave_state_size)))
		return -EFAULT;
	if (address == queue->save_area || !saved->control_stack)
		return 0;

	stack = vmemdup_user(u64_to_user_ptr(queue->save_area) + header.control_stack_offset,
			     saved->control_stack);
	if (IS_ERR(stack))
		return PTR_ERR(stack);
	if (copy_to_user(user + header.control_stack_offset, stack, saved->control_stack))
		err = -EFAULT;
	kvfree(stack);
	return err;
}

int kfd_ioctl_get_wave_state(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_get_queue_wave_state_args *args = data;
	struct kfd_saved_waves saved = {};
	struct kfd_queue *queue;
	int err;

	if (mutex_lock_killable(&process->lock))
		return -EINTR;
	queue = kfd_get_inactive_queue(process, args->queue_id);
	mutex_unlock(&process->lock);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	err = queue->vm->dev->ops->save_waves(queue, &saved) ?:
	      kfd_describe_waves(queue, &saved, args->ctl_stack_address);
	kfd_queue_put(queue);
	args->ctl_stack_used_size = saved.control_stack;
	args->save_area_used_size = saved.wave_state;
	return err;
}
