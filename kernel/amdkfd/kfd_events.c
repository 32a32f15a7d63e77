// SPDX-License-Identifier: GPL-2.0
/*
 * Events, which threads sleep on until a GPU or another thread sets them.
 *
 * A signal event has a 64-bit slot in the signal page, and its id is the slot's index. A GPU
 * overwrites the slot and raises an interrupt; the driver resets the slot and sets the event.
 * Events of other kinds have ids from 2^30 on, and only the driver sets them.
 *
 * Setting an event satisfies all its waiters, and gives each a copy of the event's data at
 * once. A woken waiter therefore never looks at the event again, and destroying an event only
 * has to fail the waiters that are still on its list.
 */
#include <linux/kfd_ioctl.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "compat/compat.h"
#include "kfd_bo.h"
#include "kfd_events.h"
#include "kfd_memory.h"
#include "kfd_mmap.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"

#define KFD_SLOT_IDLE		U64_MAX
#define KFD_SIGNAL_PAGE_BYTES	(KFD_SIGNAL_EVENT_LIMIT * sizeof(u64))
/* Early AMD thunks map only this many slots, and only after creating their first event. */
#define KFD_UNMAPPED_SLOTS	256
#define KFD_FIRST_OTHER_EVENT	BIT(30)
#define KFD_MAX_OTHER_EVENTS	4096
#define KFD_MAX_WAITED_EVENTS	(KFD_SIGNAL_EVENT_LIMIT + KFD_MAX_OTHER_EVENTS)
/*
 * The limit on waiters, summed over a process's threads. It bounds the time for which setting
 * an event holds a spinlock.
 */
#define KFD_MAX_WAITERS		(1 << 17)
#define KFD_WAIT_FOREVER	U32_MAX

#define kfd_refuse_event_id(id)	kfd_refuse(-EINVAL, "it has no suitable event with the id %u", id)

/* The part of struct kfd_event_data that the driver fills in. */
union kfd_event_payload {
	struct kfd_hsa_memory_exception_data memory;
	struct kfd_hsa_hw_exception_data reset;
	u64 age;	/* starts at 1, and rises with each set */
};

struct kfd_event {
	u32 type;
	bool auto_reset;
	bool is_set;
	union kfd_event_payload payload;
	struct list_head waiters;
};

/* A WAIT_EVENTS call (struct kfd_wait) has one of these for each event that it waits for. */
struct kfd_waiter {
	struct list_head link;
	struct kfd_wait *wait;
	u32 id;
	bool satisfied;
	size_t payload_bytes;	/* how much goes back to user space */
	union kfd_event_payload payload;
};

struct kfd_wait {
	struct task_struct *task;
	unsigned int missing;	/* events that must still be set */
	bool failed;
	unsigned int count;
	struct kfd_waiter waiters[];
};

static bool kfd_event_has_slot(u32 type)
{
	return type == KFD_IOC_EVENT_SIGNAL || type == KFD_IOC_EVENT_DEBUG_EVENT;
}

static void kfd_waiter_satisfy(struct kfd_waiter *waiter, const struct kfd_event *event)
{
	list_del_init(&waiter->link);
	waiter->satisfied = true;
	waiter->payload = event->payload;
	if (waiter->wait->missing && !--waiter->wait->missing)
		wake_up_process(waiter->wait->task);
}

static void kfd_event_set(struct kfd_events *events, struct kfd_event *event)
{
	struct kfd_waiter *waiter, *next;

	lockdep_assert_held(&events->lock);

	event->is_set = !event->auto_reset || list_empty(&event->waiters);
	if (event->type == KFD_IOC_EVENT_SIGNAL)
		event->payload.age++;
	list_for_each_entry_safe(waiter, next, &event->waiters, link)
		kfd_waiter_satisfy(waiter, event);
}

static int kfd_event_destroy(struct kfd_process *process, u32 id)
{
	struct kfd_events *events = &process->events;
	struct kfd_waiter *waiter, *next;
	struct kfd_event *event;

	spin_lock(&events->lock);
	event = xa_erase(&events->table, id);
	if (!event) {
		spin_unlock(&events->lock);
		return kfd_refuse_event_id(id);
	}

	list_for_each_entry_safe(waiter, next, &event->waiters, link) {
		list_del_init(&waiter->link);
		waiter->wait->failed = true;
		wake_up_process(waiter->wait->task);
	}
	spin_unlock(&events->lock);
	kfd_ram_free(process, event, sizeof(*event));
	return 0;
}

/* Allocates a signal page, or returns NULL. It is vmalloc memory, which is mapped page by page. */
static u64 *kfd_signal_page_alloc(struct kfd_process *process)
{
	u64 *slots;

	if (!kfd_ram_take(process, KFD_SIGNAL_PAGE_BYTES))
		return NULL;

	slots = __vmalloc(KFD_SIGNAL_PAGE_BYTES, GFP_KERNEL_ACCOUNT);
	if (!slots)
		kfd_ram_return(process, KFD_SIGNAL_PAGE_BYTES);
	return slots;
}

void kfd_events_init(struct kfd_events *events)
{
	spin_lock_init(&events->lock);
	xa_init_flags(&events->table, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
}

void kfd_events_release(struct kfd_process *process)
{
	struct kfd_events *events = &process->events;
	struct kfd_event *event;
	unsigned long id;

	/* With the events gone, an interrupt no longer looks at their slots. */
	xa_for_each(&events->table, id, event)
		kfd_event_destroy(process, id);
	xa_destroy(&events->table);

	if (events->page_bo)
		vunmap(events->slots);
	else
		kfd_ram_free(process, events->slots, KFD_SIGNAL_PAGE_BYTES);
	kfd_bo_put(events->page_bo);
}

static int kfd_events_use_page(struct kfd_events *events, u64 *slots, unsigned int count)
{
	if (!slots)
		return -ENOMEM;

	memset64(slots, KFD_SLOT_IDLE, KFD_SIGNAL_EVENT_LIMIT);
	spin_lock(&events->lock);
	events->slots = slots;
	events->slot_count = count;
	spin_unlock(&events->lock);
	return 0;
}

static int kfd_events_use_buffer(struct kfd_process *process, u64 handle)
{
	struct kfd_memory *memory = kfd_memory_find(process, handle);
	struct kfd_events *events = &process->events;
	int err;

	if (events->slots)
		return kfd_refuse(-EINVAL, "it has a signal page already");
	if (!memory)
		return kfd_refuse_handle(-EINVAL, handle);
	if (!memory->bo || memory->bo->domain != KFD_DOMAIN_GTT ||
	    memory->bo->gem.size < KFD_SIGNAL_PAGE_BYTES)
		return kfd_refuse(-EINVAL, "a signal page is %zu bytes of GTT", KFD_SIGNAL_PAGE_BYTES);
	if (memory->bo->read_only)
		return kfd_refuse(-EINVAL, "the buffer came from a read-only dma-buf");

	events->page_bo = memory->bo;
	err = kfd_events_use_page(events, kfd_bo_vmap(memory->bo, KFD_SIGNAL_PAGE_BYTES),
				  KFD_SIGNAL_EVENT_LIMIT);
	if (err) {
		events->page_bo = NULL;
		return err;
	}
	kfd_bo_get(memory->bo);
	events->page_handle = handle;
	return 0;
}

/* Maps a signal page that the driver allocated. */
int kfd_events_mmap(struct kfd_events *events, struct vm_area_struct *vma)
{
	unsigned long size = vma->vm_end - vma->vm_start, offset;
	void *slots;
	int err;

	spin_lock(&events->lock);
	slots = events->page_bo ? NULL : events->slots;
	spin_unlock(&events->lock);
	if (!slots)
		return kfd_refuse(-EINVAL, "the driver has made it no signal page");
	if (size > KFD_SIGNAL_PAGE_BYTES)
		return kfd_refuse(-EINVAL, "the signal page has %zu bytes", KFD_SIGNAL_PAGE_BYTES);

	/* remap_vmalloc_range() needs vmalloc_user(), which charges no cgroup. */
	for (offset = 0; offset < size; offset += PAGE_SIZE) {
		err = vm_insert_page(vma, vma->vm_start + offset, vmalloc_to_page(slots + offset));
		if (err)
			return err;
	}

	vm_flags_set(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP);
	WRITE_ONCE(events->slot_count, size / sizeof(*events->slots));
	return 0;
}

int kfd_ioctl_create_event(struct kfd_process *process, void *data)
{
	struct xa_limit ids = XA_LIMIT(KFD_FIRST_OTHER_EVENT,
				       KFD_FIRST_OTHER_EVENT + KFD_MAX_OTHER_EVENTS - 1);
	struct kfd_ioctl_create_event_args *args = data;
	bool has_slot = kfd_event_has_slot(args->event_type);
	struct kfd_events *events = &process->events;
	struct kfd_event *event;
	int err = 0;

	if (args->event_page_offset)
		err = kfd_events_use_buffer(process, args->event_page_offset);
	else if (has_slot && !events->slots)
		err = kfd_events_use_page(events, kfd_signal_page_alloc(process), KFD_UNMAPPED_SLOTS);
	if (err)
		return err;

	event = kfd_ram_zalloc(process, sizeof(*event));
	if (!event)
		return -ENOMEM;

	event->type = args->event_type;
	event->auto_reset = args->auto_reset;
	INIT_LIST_HEAD(&event->waiters);
	if (has_slot) {
		event->payload.age = 1;
		ids = XA_LIMIT(1, READ_ONCE(events->slot_count) - 1);
	}
	err = xa_alloc(&events->table, &args->event_id, event, ids, GFP_KERNEL);
	if (err) {
		kfd_ram_free(process, event, sizeof(*event));
		return err == -EBUSY ? kfd_refuse(-ENOSPC, "it has %u events of that kind",
						  ids.max - ids.min + 1) : err;
	}

	args->event_trigger_data = args->event_id;
	args->event_page_offset = 0;
	if (has_slot) {
		WRITE_ONCE(events->slots[args->event_id], KFD_SLOT_IDLE);
		args->event_page_offset = kfd_mmap_offset(KFD_MMAP_EVENTS, 0);
		args->event_slot_index = args->event_id;
	}
	return 0;
}

int kfd_ioctl_destroy_event(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_destroy_event_args *args = data;

	return kfd_event_destroy(process, args->event_id);
}

static struct kfd_event *kfd_find_signal_event(struct kfd_events *events, u32 id)
{
	struct kfd_event *event = xa_load(&events->table, id);

	lockdep_assert_held(&events->lock);

	return event && event->type == KFD_IOC_EVENT_SIGNAL ? event : NULL;
}

/* Sets a signal event, or returns -EINVAL. */
int kfd_events_set(struct kfd_events *events, u32 id)
{
	struct kfd_event *event;

	spin_lock(&events->lock);
	event = kfd_find_signal_event(events, id);
	if (event)
		kfd_event_set(events, event);
	spin_unlock(&events->lock);
	return event ? 0 : kfd_refuse_event_id(id);
}

int kfd_ioctl_set_event(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_set_event_args *args = data;

	return kfd_events_set(&process->events, args->event_id);
}

int kfd_ioctl_reset_event(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_reset_event_args *args = data;
	struct kfd_event *event;

	spin_lock(&process->events.lock);
	event = kfd_find_signal_event(&process->events, args->event_id);
	if (event)
		event->is_set = false;
	spin_unlock(&process->events.lock);
	return event ? 0 : kfd_refuse_event_id(args->event_id);
}

/* Sets the events from @first to @last whose slots a GPU has written. */
static bool kfd_events_scan(struct kfd_events *events, unsigned long first, unsigned long last)
{
	struct kfd_event *event;
	bool found = false;
	unsigned long id;

	xa_for_each_range(&events->table, id, event, first, last) {
		if (READ_ONCE(events->slots[id]) == KFD_SLOT_IDLE)
			continue;
		/*
		 * xchg() is a full barrier. If it erases a second write by the GPU, whatever
		 * the GPU did before that write is visible to the waiters when they wake.
		 */
		xchg(&events->slots[id], KFD_SLOT_IDLE);
		kfd_event_set(events, event);
		found = true;
	}
	return found;
}

/* Handles a GPU's interrupt. It has written some slot, most likely number @hint. */
void kfd_events_interrupt(struct kfd_events *events, u32 hint)
{
	spin_lock(&events->lock);
	if (hint >= KFD_SIGNAL_EVENT_LIMIT || !kfd_events_scan(events, hint, hint))
		kfd_events_scan(events, 0, KFD_SIGNAL_EVENT_LIMIT - 1);
	spin_unlock(&events->lock);
}

/* Sets every event of @type, with @payload as its data. Returns whether there was any. */
static bool kfd_events_broadcast(struct kfd_events *events, u32 type,
				 const union kfd_event_payload *payload)
{
	struct kfd_event *event;
	bool found = false;
	unsigned long id;

	spin_lock(&events->lock);
	xa_for_each_start(&events->table, id, event, KFD_FIRST_OTHER_EVENT) {
		if (event->type != type)
			continue;
		event->payload = *payload;
		kfd_event_set(events, event);
		found = true;
	}
	spin_unlock(&events->lock);
	return found;
}

void kfd_events_memory_fault(struct kfd_events *events,
			     const struct kfd_hsa_memory_exception_data *fault)
{
	const union kfd_event_payload payload = { .memory = *fault };

	kfd_events_broadcast(events, KFD_IOC_EVENT_MEMORY, &payload);
}

/*
 * Runtimes before ROCm 6 have no event for a reset, and would wait for ever. If the process
 * has no such event, report the reset as a memory fault.
 */
void kfd_events_gpu_reset(struct kfd_events *events, u32 gpu_id)
{
	const struct kfd_hsa_memory_exception_data hang = {
		.gpu_id = gpu_id,
		.ErrorType = KFD_MEM_ERR_GPU_HANG,
	};
	const union kfd_event_payload payload = {
		.reset = {
			.reset_type = KFD_HW_EXCEPTION_WHOLE_GPU_RESET,
			.reset_cause = KFD_HW_EXCEPTION_GPU_HANG,
			.gpu_id = gpu_id,
		},
	};

	if (!kfd_events_broadcast(events, KFD_IOC_EVENT_HW_EXCEPTION, &payload))
		kfd_events_memory_fault(events, &hang);
}

static void kfd_wait_free(struct kfd_process *process, struct kfd_wait *wait)
{
	kfd_ram_free(process, wait, struct_size(wait, waiters, wait->count));
}

static struct kfd_wait *kfd_wait_create(struct kfd_process *process,
					const struct kfd_event_data __user *entries, u32 count, bool all)
{
	struct kfd_event_data entry;
	struct kfd_wait *wait;
	size_t size;
	u32 i;

	if (count > KFD_MAX_WAITED_EVENTS)
		return ERR_PTR(kfd_refuse(-EINVAL, "a process cannot have %u events", count));

	/*
	 * A wait that fits in a page takes less than its thread's stack, so allow it even if
	 * RAM is short.
	 */
	size = struct_size(wait, waiters, count);
	if (size > PAGE_SIZE && !kfd_ram_may_grow(process))
		return ERR_PTR(kfd_refuse(-ENOMEM, "RAM is too short to wait for %u events", count));
	wait = kvzalloc(size, GFP_KERNEL_ACCOUNT);
	if (!wait)
		return ERR_PTR(-ENOMEM);
	kfd_ram_add(process, size);

	wait->task = current;
	wait->count = count;
	wait->missing = all ? count : min(count, 1U);
	for (i = 0; i < count; i++) {
		struct kfd_waiter *waiter = &wait->waiters[i];

		if (copy_from_user(&entry, &entries[i], sizeof(entry))) {
			kfd_wait_free(process, wait);
			return ERR_PTR(-EFAULT);
		}
		INIT_LIST_HEAD(&waiter->link);
		waiter->wait = wait;
		waiter->id = entry.event_id;
		memcpy(&waiter->payload, &entry.memory_exception_data, sizeof(waiter->payload));
	}
	return wait;
}

static void kfd_waiter_start(struct kfd_waiter *waiter, struct kfd_event *event)
{
	bool ready = event->is_set;

	if (event->type == KFD_IOC_EVENT_MEMORY) {
		waiter->payload_bytes = sizeof(waiter->payload.memory);
	} else if (event->type == KFD_IOC_EVENT_HW_EXCEPTION) {
		waiter->payload_bytes = sizeof(waiter->payload.reset);
	} else if (event->type == KFD_IOC_EVENT_SIGNAL && waiter->payload.age) {
		/*
		 * The caller passed the age that it last saw, so it also learns of a set that
		 * another thread has consumed.
		 */
		waiter->payload_bytes = sizeof(waiter->payload.age);
		ready |= waiter->payload.age != event->payload.age;
	}

	event->is_set &= !event->auto_reset;
	if (ready)
		kfd_waiter_satisfy(waiter, event);
	else
		list_add_tail(&waiter->link, &event->waiters);
}

/* An interrupted wait will be restarted, so set the auto-reset events that it consumed again. */
static void kfd_wait_undo(struct kfd_events *events, struct kfd_wait *wait)
{
	unsigned int i;

	for (i = 0; i < wait->count; i++) {
		struct kfd_event *event = xa_load(&events->table, wait->waiters[i].id);

		if (wait->waiters[i].satisfied && event && event->auto_reset)
			kfd_event_set(events, event);
	}
}

/* Returns 0, -ETIME, -ERESTARTSYS, or why the wait is refused. */
static int kfd_wait_run(struct kfd_events *events, struct kfd_wait *wait, long *timeout)
	__must_hold(&events->lock)
{
	unsigned int i;

	if (events->waiters + wait->count > KFD_MAX_WAITERS)
		return kfd_refuse(-ENOMEM, "its threads wait for %u events", events->waiters);
	for (i = 0; i < wait->count; i++)
		if (!xa_load(&events->table, wait->waiters[i].id))
			return kfd_refuse_event_id(wait->waiters[i].id);

	events->waiters += wait->count;
	for (i = 0; i < wait->count; i++)
		kfd_waiter_start(&wait->waiters[i], xa_load(&events->table, wait->waiters[i].id));

	while (wait->missing && !wait->failed && *timeout && !signal_pending(current)) {
		__set_current_state(TASK_INTERRUPTIBLE);
		spin_unlock(&events->lock);
		*timeout = schedule_timeout(*timeout);
		spin_lock(&events->lock);
	}

	for (i = 0; i < wait->count; i++)
		list_del(&wait->waiters[i].link);
	events->waiters -= wait->count;

	if (wait->failed)
		return kfd_refuse(-EIO, "an event was destroyed during the wait");
	if (!wait->missing)
		return 0;
	if (!*timeout)
		return -ETIME;
	kfd_wait_undo(events, wait);
	return -ERESTARTSYS;
}

int kfd_ioctl_wait_events(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_wait_events_args *args = data;
	struct kfd_event_data __user *entries = u64_to_user_ptr(args->events_ptr);
	bool forever = args->timeout == KFD_WAIT_FOREVER;
	long timeout = MAX_SCHEDULE_TIMEOUT;
	struct kfd_wait *wait;
	unsigned int i;
	int err;

	/* Add one jiffy, because the current one is partly over. */
	if (!forever)
		timeout = msecs_to_jiffies(min_t(u32, args->timeout, S32_MAX)) + !!args->timeout;

	args->wait_result = KFD_IOC_WAIT_RESULT_FAIL;
	wait = kfd_wait_create(process, entries, args->num_events, args->wait_for_all);
	if (IS_ERR(wait))
		return PTR_ERR(wait);

	spin_lock(&process->events.lock);
	err = kfd_wait_run(&process->events, wait, &timeout);
	spin_unlock(&process->events.lock);
	for (i = 0; !err && i < wait->count; i++) {
		struct kfd_waiter *waiter = &wait->waiters[i];

		if (waiter->satisfied &&
		    copy_to_user(&entries[i], &waiter->payload, waiter->payload_bytes))
			err = -EFAULT;
	}
	kfd_wait_free(process, wait);

	if (err == -ERESTARTSYS && !forever)
		args->timeout = jiffies_to_msecs(timeout - 1);
	if (err && err != -ETIME)
		return err;
	args->wait_result = err ? KFD_IOC_WAIT_RESULT_TIMEOUT : KFD_IOC_WAIT_RESULT_COMPLETE;
	return 0;
}
