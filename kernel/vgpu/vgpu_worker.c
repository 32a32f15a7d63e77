// SPDX-License-Identifier: GPL-2.0
/* A context's file, through which one worker of the engine gets the queues of one client. */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/oom.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "amdkfd/kfd_errors.h"
#include "amdkfd/kfd_lifecycle.h"
#include "amdkfd/kfd_process.h"
#include "amdkfd/kfd_ram.h"
#include "amdkfd/kfd_refuse.h"
#include "vgpu_context.h"
#include "vgpu_crashes.h"
#include "vgpu_queue.h"
#include "vgpu_stderr.h"
#include "vgpu_worker.h"

/* The bits of a wait status that hold the fatal signal. */
#define VGPU_EXIT_SIGNAL_MASK	0x7f

static void vgpu_queue_lose(struct vgpu_queue *queue)
{
	kfd_queue_report_lost(&queue->base);
	kfd_queue_put(&queue->base);
}

static int vgpu_worker_attach(struct vgpu_context *context)
{
	int err = kfd_process_exclude_current();

	if (err)
		return err;
	if (cmpxchg(&context->worker_mm, NULL, current->mm))
		return kfd_refuse(-EBUSY, "the context has a worker already");

	mmgrab(current->mm);
	return READ_ONCE(context->ended) ? kfd_refuse(-ENODEV, "the context has ended") : 0;
}

static int vgpu_worker_describe_client(const struct vgpu_client *client, void __user *user)
{
	struct vgpu_client_info *info __free(kfree) = kzalloc(sizeof(*info), GFP_KERNEL);

	BUILD_BUG_ON(sizeof(client->cpus) > sizeof(info->cpus));

	if (!info)
		return -ENOMEM;
	info->pid = pid_nr(client->tgid);
	info->nice = client->nice;
	info->lowest_nice = client->lowest_nice;
	bitmap_to_arr64(info->cpus, cpumask_bits(&client->cpus), nr_cpu_ids);
	return copy_to_user(user, info, sizeof(*info)) ? -EFAULT : 0;
}

static int vgpu_worker_accept(struct vgpu_context *context)
{
	struct vgpu_queue *queue;
	int fd;

	/* Checked only for the first queue: an administrator may move the worker later. */
	if (!READ_ONCE(context->served) && !vgpu_cgroups_contain_current(&context->client.cgroups))
		return kfd_refuse(-EXDEV, "the worker is not in its client's cgroups");

	queue = vgpu_context_wait(context);
	if (IS_ERR(queue))
		return PTR_ERR(queue);

	WRITE_ONCE(context->served, true);
	fd = vgpu_queue_open(queue);
	if (fd < 0)
		vgpu_queue_lose(queue);
	return fd;
}

static int vgpu_worker_message(const struct vgpu_client *client, const char __user *user)
{
	char *text = strndup_user(user, VGPU_MESSAGE_MAX);
	int err;

	if (IS_ERR(text))
		return kfd_refuse(PTR_ERR(text), "the message cannot be read, or is too long");
	err = vgpu_stderr_print(client, text, true);
	kfree(text);
	return err;
}

static long vgpu_worker_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct vgpu_context *context = file->private_data;
	void __user *user = (void __user *)arg;

	if (cmd == VGPU_CONTEXT_IOC_ATTACH)
		return vgpu_worker_attach(context);
	if (READ_ONCE(context->worker_mm) != current->mm)
		return kfd_refuse(-EPERM, "the caller has not attached to the context");

	switch (cmd) {
	case VGPU_CONTEXT_IOC_CLIENT:
		return vgpu_worker_describe_client(&context->client, user);
	case VGPU_CONTEXT_IOC_CGROUP:
		return vgpu_cgroups_name_missing(&context->client.cgroups, user);
	case VGPU_IOC_ACCEPT:
		return vgpu_worker_accept(context);
	case VGPU_CONTEXT_IOC_MESSAGE:
		return vgpu_worker_message(&context->client, user);
	default:
		return kfd_refuse(-ENOTTY, "a context has no ioctl %#x", cmd);
	}
}

/*
 * A dying worker flushes all its files before it releases any. So this explains
 * the death before its queues' release resets the GPU, and the runtime aborts.
 */
static int vgpu_worker_flush(struct file *file, fl_owner_t owner)
{
	struct vgpu_context *context = file->private_data;
	int signal = current->exit_code & VGPU_EXIT_SIGNAL_MASK;
	pid_t pid = pid_nr(context->client.tgid);
	char text[96];

	if (!(current->flags & PF_EXITING) || !signal)
		return 0;

	if (signal != SIGKILL) {
		vgpu_crashes_add(context->client.tgid);
		snprintf(text, sizeof(text), "pid %d: its worker crashed with signal %d", pid, signal);
	} else if (tsk_is_oom_victim(current)) {
		kfd_warn_out_of_memory(pid);
		snprintf(text, sizeof(text), "pid %d: its worker was killed: out of memory", pid);
	} else {
		return 0;
	}
	/* Do not wait for room: an exiting task cannot be interrupted by a signal. */
	vgpu_stderr_print(&context->client, text, false);
	return 0;
}

static int vgpu_worker_release(struct inode *inode, struct file *file)
{
	struct vgpu_context *context = file->private_data;
	struct vgpu_queue *queue;

	if (context->worker_mm) {
		/*
		 * A new worker might fail in the same way, for ever. So report one queue
		 * as lost, which stops all of the client's queues on this GPU.
		 */
		queue = context->served ? NULL : vgpu_context_take(context);
		if (queue)
			vgpu_queue_lose(queue);
		mmdrop(context->worker_mm);
	}
	context->worker_mm = NULL;
	context->served = false;
	vgpu_context_return(context);
	return 0;
}

static const struct file_operations vgpu_worker_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = vgpu_worker_ioctl,
	.flush = vgpu_worker_flush,
	.release = vgpu_worker_release,
};

/* Waits for a context that needs a worker, and returns a descriptor for it. */
int vgpu_worker_open(void)
{
	struct vgpu_context *context = vgpu_context_accept();
	int fd;

	if (IS_ERR(context))
		return PTR_ERR(context);

	fd = anon_inode_getfd("kfd-context", &vgpu_worker_fops, context, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		vgpu_context_return(context);
	return fd;
}
