// SPDX-License-Identifier: GPL-2.0
/*
 * How a queue reaches the engine. It waits in its context, and a context with
 * waiting queues and no worker waits for the engine. Both wait as long as it
 * takes, so clients and engines start in any order.
 */
#include <linux/anon_inodes.h>
#include <linux/module.h>
#include <linux/oom.h>
#include <linux/pid_namespace.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "amdkfd/kfd_process.h"
#include "vgpu.h"

/* The bits of a wait status that hold the fatal signal. */
#define VGPU_EXIT_SIGNAL_MASK	0x7f

/**
 * struct vgpu_worker - A context's file.
 * @context: The context, with a reference.
 * @mm: The process that has attached, with mmgrab(), or NULL.
 * @served: It has accepted a queue.
 */
struct vgpu_worker {
	struct vgpu_context *context;
	struct mm_struct *mm;
	bool served;
};

/* Guards the list, and most of each context. Nests inside vm_lock. */
static DEFINE_SPINLOCK(vgpu_engine_lock);
static LIST_HEAD(vgpu_offers);
static DECLARE_WAIT_QUEUE_HEAD(vgpu_offer_wait);

static void vgpu_context_free(struct kref *ref)
{
	struct vgpu_context *context = container_of(ref, struct vgpu_context, ref);

	put_pid(context->tgid);
	mmdrop(context->mm);
	kfree(context);
}

/* Does nothing if the VM has one. */
int vgpu_context_create(struct kfd_vm *vm)
{
	struct vgpu_context *context;

	lockdep_assert_held(&vm->process->lock);

	if (vm->gpu_data)
		return 0;
	context = kzalloc(sizeof(*context), GFP_KERNEL_ACCOUNT);
	if (!context)
		return -ENOMEM;

	kref_init(&context->ref);
	context->tgid = get_pid(task_tgid(current));
	context->mm = vm->process->mm;
	mmgrab(context->mm);
	init_waitqueue_head(&context->wake);
	INIT_LIST_HEAD(&context->offer);
	INIT_LIST_HEAD(&context->pending);
	vm->gpu_data = context;
	return 0;
}

/* Follows a change of the context, and drops the lock. */
static void vgpu_context_changed(struct vgpu_context *context)
	__releases(&vgpu_engine_lock)
{
	lockdep_assert_held(&vgpu_engine_lock);

	if (context->accepted || list_empty(&context->pending)) {
		list_del_init(&context->offer);
	} else if (list_empty(&context->offer)) {
		list_add_tail(&context->offer, &vgpu_offers);
		wake_up_interruptible(&vgpu_offer_wait);
	}
	if (context->ended || !list_empty(&context->pending))
		wake_up_interruptible(&context->wake);
	spin_unlock(&vgpu_engine_lock);
}

void vgpu_context_end(struct kfd_vm *vm)
{
	struct vgpu_context *context = vm->gpu_data;

	if (!context)
		return;

	spin_lock(&vgpu_engine_lock);
	WRITE_ONCE(context->ended, true);
	vgpu_context_changed(context);
	kref_put(&context->ref, vgpu_context_free);
}

/* A queue that is in its VM's list keeps the process from ending the context. */
void vgpu_context_offer(struct vgpu_queue *queue)
{
	struct vgpu_context *context = queue->base.vm->gpu_data;

	spin_lock(&vgpu_engine_lock);
	list_add_tail(&queue->pending, &context->pending);
	vgpu_context_changed(context);
}

void vgpu_context_withdraw(struct vgpu_queue *queue)
{
	spin_lock(&vgpu_engine_lock);
	list_del_init(&queue->pending);
	vgpu_context_changed(queue->base.vm->gpu_data);
}

/* Returns a reference to a queue that was waiting, or NULL. */
static struct vgpu_queue *vgpu_context_take(struct vgpu_context *context)
{
	struct vgpu_queue *queue;

	spin_lock(&vgpu_engine_lock);
	queue = list_first_entry_or_null(&context->pending, struct vgpu_queue, pending);
	if (queue) {
		list_del_init(&queue->pending);
		kfd_queue_get(&queue->base);
	}
	spin_unlock(&vgpu_engine_lock);
	return queue;
}

static void vgpu_queue_lose(struct vgpu_queue *queue)
{
	kfd_queue_report_lost(&queue->base);
	kfd_queue_put(&queue->base);
}

static int vgpu_worker_accept(struct vgpu_worker *worker)
{
	struct vgpu_context *context = worker->context;
	struct vgpu_queue *queue;
	int fd;

	while (!(queue = vgpu_context_take(context))) {
		if (READ_ONCE(context->ended))
			return -ENODEV;
		if (wait_event_interruptible(context->wake, READ_ONCE(context->ended) ||
					     !list_empty(&context->pending)))
			return -EINTR;
	}

	WRITE_ONCE(worker->served, true);
	fd = vgpu_queue_open(queue);
	if (fd < 0)
		vgpu_queue_lose(queue);
	return fd;
}

static int vgpu_worker_attach(struct vgpu_worker *worker)
{
	int err = kfd_process_exclude_current();

	if (err)
		return err;
	if (cmpxchg(&worker->mm, NULL, current->mm))
		return -EBUSY;

	mmgrab(current->mm);
	if (READ_ONCE(worker->context->ended))
		return -ENODEV;
	return task_active_pid_ns(current) == &init_pid_ns ? pid_nr(worker->context->tgid) : 0;
}

static int vgpu_worker_message(struct vgpu_worker *worker, const char __user *user)
{
	char *text = strndup_user(user, VGPU_MESSAGE_MAX);
	int err;

	if (IS_ERR(text))
		return PTR_ERR(text);
	err = vgpu_stderr_print(worker->context, text, true);
	kfree(text);
	return err;
}

static long vgpu_worker_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct vgpu_worker *worker = file->private_data;

	if (cmd == VGPU_CONTEXT_IOC_ATTACH)
		return vgpu_worker_attach(worker);
	if (READ_ONCE(worker->mm) != current->mm)
		return -EPERM;

	switch (cmd) {
	case VGPU_IOC_ACCEPT:
		return vgpu_worker_accept(worker);
	case VGPU_CONTEXT_IOC_MESSAGE:
		return vgpu_worker_message(worker, (const char __user *)arg);
	default:
		return -ENOTTY;
	}
}

/*
 * A dying worker flushes all its files before it releases any. So this explains
 * the death before its queues' release resets the GPU, and the runtime aborts.
 */
static int vgpu_worker_flush(struct file *file, fl_owner_t owner)
{
	struct vgpu_worker *worker = file->private_data;
	struct vgpu_context *context = worker->context;
	int signal = current->exit_code & VGPU_EXIT_SIGNAL_MASK;
	char text[96];

	if (!(current->flags & PF_EXITING) || !signal)
		return 0;

	if (signal != SIGKILL) {
		vgpu_crashes_add(context->tgid);
		snprintf(text, sizeof(text), "pid %d: its worker crashed with signal %d",
			 pid_nr(context->tgid), signal);
	} else if (tsk_is_oom_victim(current)) {
		kfd_warn_out_of_memory(pid_nr(context->tgid));
		snprintf(text, sizeof(text), "pid %d: its worker was killed: out of memory",
			 pid_nr(context->tgid));
	} else {
		return 0;
	}
	/* No signal could end a wait of a task that is exiting. */
	vgpu_stderr_print(context, text, false);
	return 0;
}

static void vgpu_worker_free(struct vgpu_worker *worker)
{
	struct vgpu_context *context = worker->context;
	struct vgpu_queue *queue;

	/* The next worker might fail in the same way, for ever. One loss stops all queues. */
	queue = worker->served ? NULL : vgpu_context_take(context);
	if (queue)
		vgpu_queue_lose(queue);

	spin_lock(&vgpu_engine_lock);
	context->accepted = false;
	vgpu_context_changed(context);

	kref_put(&context->ref, vgpu_context_free);
	if (worker->mm)
		mmdrop(worker->mm);
	kfree(worker);
}

static int vgpu_worker_release(struct inode *inode, struct file *file)
{
	vgpu_worker_free(file->private_data);
	return 0;
}

static const struct file_operations vgpu_worker_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = vgpu_worker_ioctl,
	.flush = vgpu_worker_flush,
	.release = vgpu_worker_release,
};

static struct vgpu_context *vgpu_take_offer(void)
{
	struct vgpu_context *context;

	spin_lock(&vgpu_engine_lock);
	context = list_first_entry_or_null(&vgpu_offers, struct vgpu_context, offer);
	if (context) {
		list_del_init(&context->offer);
		context->accepted = true;
		kref_get(&context->ref);
	}
	spin_unlock(&vgpu_engine_lock);
	return context;
}

/* Waits for a context that needs a worker, and returns a descriptor for it. */
int vgpu_context_accept(void)
{
	struct vgpu_worker *worker = kzalloc(sizeof(*worker), GFP_KERNEL_ACCOUNT);
	int fd;

	if (!worker)
		return -ENOMEM;

	while (!(worker->context = vgpu_take_offer())) {
		if (wait_event_interruptible(vgpu_offer_wait, !list_empty(&vgpu_offers))) {
			kfree(worker);
			return -EINTR;
		}
	}

	fd = anon_inode_getfd("kfd-context", &vgpu_worker_fops, worker, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		vgpu_worker_free(worker);
	return fd;
}
