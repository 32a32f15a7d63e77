// SPDX-License-Identifier: GPL-2.0
/*
 * Doorbells. A client rings one with a plain store, so a sleeping engine has to
 * be told: the page is "armed" by removing the client's mapping of it, and the
 * fault that follows wakes whoever waits for the doorbell at that address.
 *
 * The fault maps the page again, and from then on its other doorbells can ring
 * unseen. So while any queue still sleeps, a work item soon arms the page again and
 * then compares their doorbells. Arming always comes before comparing: a store
 * either lands before the comparison, or faults.
 *
 * The engine can wake before the store that faulted is tried again. If it went back
 * to sleep and armed the page at once, then on one CPU that store would never land.
 * So it leaves that arming to the work item too.
 *
 * A GPU can ring doorbells too. Its stores are not trapped, so once a GPU has
 * touched the doorbells, the work item polls them for as long as any queue sleeps.
 */
#include <linux/delay.h>
#include <linux/slab.h>

#include "amdkfd/kfd_bo.h"
#include "amdkfd/kfd_vm.h"
#include "compat/compat.h"
#include "vgpu_doorbell.h"

#define VGPU_DOORBELL_PAGES	(KFD_DOORBELL_COUNT * sizeof(u64) / PAGE_SIZE)	/* at most */
/* Long enough for a burst of rings to share one fault. */
#define VGPU_REARM_US		100
/* How long a client on a busy machine may take from a doorbell's fault to its store. */
#define VGPU_STORE_PATIENCE	(5 * HZ)

struct vgpu_sleeper {
	struct list_head link;
	struct vgpu_queue *queue;
	u64 seen;
	bool woken;
};

struct vgpu_doorbells {
	struct kfd_bo *bo;
	struct page *pages[VGPU_DOORBELL_PAGES];
	struct delayed_work rearm;
	struct mutex lock;	/* guards the rest */
	bool mapped[VGPU_DOORBELL_PAGES];
	bool rung_by_gpu;
	struct list_head sleepers;
};

static struct vgpu_doorbells *vgpu_doorbells_of(struct vgpu_queue *queue)
{
	return queue->base.doorbells->trap_data;
}

static size_t vgpu_doorbell_size(const struct vgpu_queue *queue)
{
	return kfd_device_doorbell_size(queue->base.vm->dev);
}

/* In bytes from the first doorbell. */
unsigned int vgpu_doorbell_offset(const struct vgpu_queue *queue)
{
	return queue->base.doorbell * vgpu_doorbell_size(queue);
}

struct page *vgpu_doorbell_page(struct vgpu_queue *queue)
{
	return vgpu_doorbells_of(queue)->pages[PFN_DOWN(vgpu_doorbell_offset(queue))];
}

static void *vgpu_doorbell(struct vgpu_queue *queue)
{
	return page_address(vgpu_doorbell_page(queue)) + offset_in_page(vgpu_doorbell_offset(queue));
}

u64 vgpu_doorbell_read(struct vgpu_queue *queue)
{
	if (vgpu_doorbell_size(queue) == sizeof(s32))
		return READ_ONCE(*(s32 *)vgpu_doorbell(queue));
	return READ_ONCE(*(u64 *)vgpu_doorbell(queue));
}

void vgpu_doorbell_reset(struct vgpu_queue *queue)
{
	memset(vgpu_doorbell(queue), (u8)VGPU_DOORBELL_UNRUNG, vgpu_doorbell_size(queue));
}

static void vgpu_sleeper_wake(struct vgpu_sleeper *sleeper)
{
	list_del_init(&sleeper->link);
	WRITE_ONCE(sleeper->woken, true);
	wake_up_interruptible(&sleeper->queue->wake);
}

static void vgpu_doorbells_arm(struct vgpu_doorbells *doorbells)
{
	struct vgpu_sleeper *sleeper, *next;
	unsigned int i;

	lockdep_assert_held(&doorbells->lock);

	if (list_empty(&doorbells->sleepers))
		return;

	for (i = 0; i < VGPU_DOORBELL_PAGES; i++) {
		if (doorbells->mapped[i])
			kfd_bo_zap_cpu(doorbells->bo, i);
		doorbells->mapped[i] = false;
	}

	list_for_each_entry_safe(sleeper, next, &doorbells->sleepers, link)
		if (vgpu_doorbell_read(sleeper->queue) != sleeper->seen)
			vgpu_sleeper_wake(sleeper);

	if (doorbells->rung_by_gpu)
		queue_delayed_work(system_dfl_wq, &doorbells->rearm, 1);
}

static void vgpu_doorbells_rearm(struct work_struct *work)
{
	struct vgpu_doorbells *doorbells = container_of(work, struct vgpu_doorbells, rearm.work);

	/* A delayed work item could wait no less than a whole tick. */
	usleep_range(VGPU_REARM_US, 2 * VGPU_REARM_US);
	guard(mutex)(&doorbells->lock);
	vgpu_doorbells_arm(doorbells);
}

static bool vgpu_doorbell_store_is_due(struct vgpu_queue *queue)
{
	lockdep_assert_held(&vgpu_doorbells_of(queue)->lock);

	return queue->ring_fault.happened && queue->ring_fault.value == vgpu_doorbell_read(queue);
}

/* Whether the client seems to be in the middle of ringing the doorbell. */
bool vgpu_doorbell_is_ringing(struct vgpu_queue *queue)
{
	guard(mutex)(&vgpu_doorbells_of(queue)->lock);
	return vgpu_doorbell_store_is_due(queue) &&
	       time_is_after_jiffies(queue->ring_fault.time + VGPU_STORE_PATIENCE);
}

/* VGPU_QUEUE_IOC_WAIT. Returns 1 after the timeout, 0 after a change, or -EINTR. */
int vgpu_doorbell_wait(struct vgpu_queue *queue, const struct vgpu_queue_wait *args)
{
	long left, timeout = args->timeout_ms ? msecs_to_jiffies(args->timeout_ms) :
						MAX_SCHEDULE_TIMEOUT;
	struct vgpu_doorbells *doorbells = vgpu_doorbells_of(queue);
	struct vgpu_sleeper sleeper = { .queue = queue, .seen = args->doorbell };

	if (mutex_lock_killable(&doorbells->lock))
		return -EINTR;
	list_add(&sleeper.link, &doorbells->sleepers);
	if (vgpu_doorbell_store_is_due(queue))
		mod_delayed_work(system_dfl_wq, &doorbells->rearm, 0);
	else
		vgpu_doorbells_arm(doorbells);
	mutex_unlock(&doorbells->lock);

	do {
		left = wait_event_interruptible_timeout(queue->wake, READ_ONCE(sleeper.woken) ||
							READ_ONCE(queue->status->generation) !=
							args->generation, timeout);
	} while (!left && vgpu_doorbell_is_ringing(queue));

	guard(mutex)(&doorbells->lock);
	list_del(&sleeper.link);
	return left < 0 ? -EINTR : !left;
}

static vm_fault_t vgpu_doorbells_cpu_fault(struct kfd_bo *bo, struct vm_fault *vmf, pgoff_t index)
{
	int doorbell = (index * PAGE_SIZE + offset_in_page(vmf->real_address)) /
		       kfd_device_doorbell_size(kfd_bo_device(bo));
	struct vgpu_doorbells *doorbells = bo->trap_data;
	struct vgpu_sleeper *sleeper, *next;
	vm_fault_t ret;

	guard(mutex)(&doorbells->lock);

	ret = vmf_insert_pfn(vmf->vma, vmf->address, page_to_pfn(doorbells->pages[index]));
	doorbells->mapped[index] = true;

	list_for_each_entry_safe(sleeper, next, &doorbells->sleepers, link) {
		if (sleeper->queue->base.doorbell != doorbell)
			continue;
		sleeper->queue->ring_fault = (struct vgpu_ring_fault) {
			.happened = true,
			.value = vgpu_doorbell_read(sleeper->queue),
			.time = jiffies,
		};
		vgpu_sleeper_wake(sleeper);
	}
	if (!list_empty(&doorbells->sleepers))
		mod_delayed_work(system_dfl_wq, &doorbells->rearm, 0);
	return ret;
}

static void vgpu_doorbells_gpu_fault(struct kfd_bo *bo)
{
	struct vgpu_doorbells *doorbells = bo->trap_data;

	guard(mutex)(&doorbells->lock);
	doorbells->rung_by_gpu = true;
	queue_delayed_work(system_dfl_wq, &doorbells->rearm, 0);
}

/* Every queue holds the buffer, so no sleeper is left, and the work will not requeue itself. */
static void vgpu_doorbells_free(struct kfd_bo *bo)
{
	struct vgpu_doorbells *doorbells = bo->trap_data;

	cancel_delayed_work_sync(&doorbells->rearm);
	kfree(doorbells);
}

static const struct kfd_bo_trap vgpu_doorbells_trap = {
	.cpu_fault = vgpu_doorbells_cpu_fault,
	.gpu_fault = vgpu_doorbells_gpu_fault,
	.free = vgpu_doorbells_free,
};

struct kfd_bo *vgpu_doorbells_create(struct kfd_vm *vm)
{
	struct vgpu_doorbells *doorbells __free(kfree) = NULL;
	struct kfd_bo *bo;
	unsigned int i;

	doorbells = kzalloc(sizeof(*doorbells), GFP_KERNEL_ACCOUNT);
	if (!doorbells)
		return ERR_PTR(-ENOMEM);

	bo = kfd_bo_create(vm, KFD_DOMAIN_REGISTERS,
			   KFD_DOORBELL_COUNT * kfd_device_doorbell_size(vm->dev));
	if (IS_ERR(bo))
		return bo;

	for (i = 0; i < kfd_bo_page_count(bo); i++) {
		doorbells->pages[i] = kfd_bo_page(bo, i);
		if (!doorbells->pages[i]) {
			kfd_bo_put(bo);
			return ERR_PTR(-ENOMEM);
		}
	}

	doorbells->bo = bo;
	INIT_DELAYED_WORK(&doorbells->rearm, vgpu_doorbells_rearm);
	mutex_init(&doorbells->lock);
	INIT_LIST_HEAD(&doorbells->sleepers);
	bo->trap = &vgpu_doorbells_trap;
	bo->trap_data = no_free_ptr(doorbells);
	return bo;
}
