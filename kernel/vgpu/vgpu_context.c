// SPDX-License-Identifier: GPL-2.0
/*
 * Hands new queues to the engine. A context is one client on one GPU, and has one worker
 * process. A new queue waits in its context until the worker accepts it. A context that
 * has queues and no worker waits until the engine accepts it. Neither wait has a
 * timeout, so clients and the engine can start in any order.
 *
 * A worker is confined, and cannot follow a client that moves to another cgroup or
 * changes its scheduling. So the client's next queue starts a new context, which
 * becomes the VM's gpu_data. The earlier one ends with its last queue.
 */
#include <linux/slab.h>

#include "amdkfd/kfd_process.h"
#include "amdkfd/kfd_refuse.h"
#include "vgpu_context.h"
#include "vgpu_queue_types.h"

/* Guards the list, and most of each context. Nests inside vm_lock. */
static DEFINE_SPINLOCK(vgpu_engine_lock);
static LIST_HEAD(vgpu_offers);
static DECLARE_WAIT_QUEUE_HEAD(vgpu_offer_wait);

static void vgpu_context_free(struct kref *ref)
{
	struct vgpu_context *context = container_of(ref, struct vgpu_context, ref);

	vgpu_client_release(&context->client);
	kfree(context);
}

/* Call after each change of a context. Offers it to the engine if it needs a worker. */
static void vgpu_context_changed(struct vgpu_context *context)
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
}

static void vgpu_context_mark_ended(struct vgpu_context *context)
{
	WRITE_ONCE(context->ended, true);
	list_del_init(&context->siblings);
	vgpu_context_changed(context);
}

/* Drops one of the context's holders. */
void vgpu_context_drop(struct vgpu_context *context)
{
	bool last;

	spin_lock(&vgpu_engine_lock);
	last = !--context->holders;
	if (last)
		vgpu_context_mark_ended(context);
	spin_unlock(&vgpu_engine_lock);

	if (last)
		kref_put(&context->ref, vgpu_context_free);
}

/* Returns a context that describes the caller, with one holder, or NULL. */
static struct vgpu_context *vgpu_context_alloc(void)
{
	struct vgpu_context *context = kzalloc(sizeof(*context), GFP_KERNEL_ACCOUNT);

	if (!context)
		return NULL;

	kref_init(&context->ref);
	vgpu_client_record(&context->client);
	init_waitqueue_head(&context->wake);
	context->holders = 1;
	INIT_LIST_HEAD(&context->siblings);
	INIT_LIST_HEAD(&context->offer);
	INIT_LIST_HEAD(&context->pending);
	return context;
}

/* Makes the VM's latest context one that describes the caller as it is now. */
static int vgpu_context_refresh(struct kfd_vm *vm)
{
	struct vgpu_context *latest = vm->gpu_data, *fresh = vgpu_context_alloc();
	int err;

	if (!fresh)
		return -ENOMEM;
	if (latest && vgpu_clients_equal(&latest->client, &fresh->client)) {
		vgpu_context_drop(fresh);
		return 0;
	}

	err = vgpu_client_admit(&fresh->client, kfd_process_client(vm->process)->user);
	if (err) {
		vgpu_context_drop(fresh);
		return err;
	}

	vm->gpu_data = fresh;
	if (latest) {
		spin_lock(&vgpu_engine_lock);
		list_add(&fresh->siblings, &latest->siblings);
		spin_unlock(&vgpu_engine_lock);
		vgpu_context_drop(latest);
	}
	return 0;
}

/* Returns the context for a queue that the caller makes, with a holder for that queue, or NULL. */
struct vgpu_context *vgpu_context_hold(struct kfd_vm *vm)
{
	struct vgpu_context *context;

	lockdep_assert_held(&vm->process->lock);

	if (vgpu_context_refresh(vm))
		return NULL;

	context = vm->gpu_data;
	spin_lock(&vgpu_engine_lock);
	context->holders++;
	spin_unlock(&vgpu_engine_lock);
	return context;
}

/* The client has exited, so its workers end at once, even those that still hold a queue. */
void vgpu_context_end_all(struct kfd_vm *vm)
{
	struct vgpu_context *latest = vm->gpu_data, *context, *next;

	if (!latest)
		return;

	spin_lock(&vgpu_engine_lock);
	list_for_each_entry_safe(context, next, &latest->siblings, siblings)
		vgpu_context_mark_ended(context);
	vgpu_context_mark_ended(latest);
	spin_unlock(&vgpu_engine_lock);
	vgpu_context_drop(latest);
}

void vgpu_context_offer(struct vgpu_queue *queue)
{
	spin_lock(&vgpu_engine_lock);
	list_add_tail(&queue->pending, &queue->context->pending);
	vgpu_context_changed(queue->context);
	spin_unlock(&vgpu_engine_lock);
}

void vgpu_context_withdraw(struct vgpu_queue *queue)
{
	spin_lock(&vgpu_engine_lock);
	list_del_init(&queue->pending);
	vgpu_context_changed(queue->context);
	spin_unlock(&vgpu_engine_lock);
}

/* Returns a reference to a queue that was waiting, or NULL. */
struct vgpu_queue *vgpu_context_take(struct vgpu_context *context)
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

/* Like vgpu_context_take(), but waits for a queue. Fails with -ENODEV or -EINTR. */
struct vgpu_queue *vgpu_context_wait(struct vgpu_context *context)
{
	struct vgpu_queue *queue;
	int err;

	err = wait_event_interruptible(context->wake, (queue = vgpu_context_take(context)) ||
				       READ_ONCE(context->ended));
	if (err)
		return ERR_PTR(-EINTR);
	return queue ?: ERR_PTR(kfd_refuse(-ENODEV, "the context has ended"));
}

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

/* Waits for a context that needs a worker, and lends it to the caller. Fails with -EINTR. */
struct vgpu_context *vgpu_context_accept(void)
{
	struct vgpu_context *context;
	int err;

	err = wait_event_interruptible(vgpu_offer_wait, (context = vgpu_take_offer()));
	return err ? ERR_PTR(-EINTR) : context;
}

/* Undoes vgpu_context_accept(). If queues wait in the context, it is offered again. */
void vgpu_context_return(struct vgpu_context *context)
{
	spin_lock(&vgpu_engine_lock);
	context->accepted = false;
	vgpu_context_changed(context);
	spin_unlock(&vgpu_engine_lock);
	kref_put(&context->ref, vgpu_context_free);
}
