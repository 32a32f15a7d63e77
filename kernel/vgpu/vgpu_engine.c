// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/kfd-engine, where the engine accepts queues. A queue waits here for as
 * long as it takes an engine to come, so clients and engines start in any order.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched/mm.h>

#include "amdkfd/kfd_process.h"
#include "vgpu.h"

/* Guards the list. Nests inside vm_lock. */
static DEFINE_SPINLOCK(vgpu_engine_lock);
/* It holds no references: a queue is withdrawn before its process lets go of it. */
static LIST_HEAD(vgpu_pending_queues);
static DECLARE_WAIT_QUEUE_HEAD(vgpu_accept_wait);

/* Outermost. */
static DEFINE_MUTEX(vgpu_attach_lock);
static bool vgpu_engine_attached;

void vgpu_engine_offer(struct vgpu_queue *queue)
{
	scoped_guard(spinlock, &vgpu_engine_lock)
		list_add_tail(&queue->pending, &vgpu_pending_queues);
	wake_up_interruptible(&vgpu_accept_wait);
}

void vgpu_engine_withdraw(struct vgpu_queue *queue)
{
	spin_lock(&vgpu_engine_lock);
	list_del_init(&queue->pending);
	spin_unlock(&vgpu_engine_lock);
}

static struct vgpu_queue *vgpu_engine_take(void)
{
	struct vgpu_queue *queue;

	spin_lock(&vgpu_engine_lock);
	queue = list_first_entry_or_null(&vgpu_pending_queues, struct vgpu_queue, pending);
	if (queue) {
		list_del_init(&queue->pending);
		kfd_queue_get(&queue->base);
	}
	spin_unlock(&vgpu_engine_lock);
	return queue;
}

static int vgpu_engine_accept(void)
{
	struct vgpu_queue *queue;
	struct file *file;
	int fd;

	while (!(queue = vgpu_engine_take()))
		if (wait_event_interruptible(vgpu_accept_wait, !list_empty(&vgpu_pending_queues)))
			return -EINTR;

	fd = get_unused_fd_flags(O_CLOEXEC);
	file = fd < 0 ? ERR_PTR(fd) : vgpu_queue_open(queue);
	if (!IS_ERR(file)) {
		fd_install(fd, file);
		return fd;
	}

	if (fd >= 0)
		put_unused_fd(fd);
	kfd_queue_report_lost(&queue->base);
	kfd_queue_put(&queue->base);
	return PTR_ERR(file);
}

static long vgpu_engine_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	if (file->private_data != current->mm)
		return -EPERM;
	return cmd == VGPU_ENGINE_IOC_ACCEPT ? vgpu_engine_accept() : -ENOTTY;
}

static int vgpu_engine_open(struct inode *inode, struct file *file)
{
	int err;

	/* An engine reaches the GPU memory of every client. */
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;

	guard(mutex)(&vgpu_attach_lock);
	if (vgpu_engine_attached)
		return -EBUSY;
	err = kfd_process_exclude_current();
	if (err)
		return err;

	vgpu_engine_attached = true;
	mmgrab(current->mm);
	file->private_data = current->mm;
	return nonseekable_open(inode, file);
}

static int vgpu_engine_release(struct inode *inode, struct file *file)
{
	mmdrop(file->private_data);
	guard(mutex)(&vgpu_attach_lock);
	vgpu_engine_attached = false;
	return 0;
}

static const struct file_operations vgpu_engine_fops = {
	.owner = THIS_MODULE,
	.open = vgpu_engine_open,
	.release = vgpu_engine_release,
	.unlocked_ioctl = vgpu_engine_ioctl,
};

static struct miscdevice vgpu_engine_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kfd-engine",
	.fops = &vgpu_engine_fops,
	.mode = 0600,
};

int vgpu_engine_init(void)
{
	return misc_register(&vgpu_engine_device);
}

void vgpu_engine_exit(void)
{
	misc_deregister(&vgpu_engine_device);
}
