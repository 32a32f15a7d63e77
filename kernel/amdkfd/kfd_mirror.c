// SPDX-License-Identifier: GPL-2.0
/*
 * A process's own pages in a GPU page table. Nothing is pinned: HMM takes a
 * snapshot when the GPU faults, and an MMU notifier empties the entries before
 * the kernel moves, shares, cleans or frees a page.
 *
 * mmu_interval_read_begin() waits for the invalidations that began before a fault
 * did, and later ones mark the fault stale. Its sequence number is not checked
 * at the end, because that also changes for pages that the fault does not span.
 *
 * To move or reclaim one page, the kernel calls the notifier of every user pointer that
 * covers it, and other processes wait for that. So each user pointer goes into the first
 * of a fixed number of layers in which it overlaps no other. That bounds the calls for one
 * address. A page of a file can be mapped at many, so a user's number of user pointers
 * beyond the first few layers is limited too.
 */
#include <linux/hmm.h>
#include <linux/memremap.h>
#include <linux/oom.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "kfd_mirror.h"
#include "kfd_process.h"
#include "kfd_quota.h"
#include "kfd_ram.h"
#include "kfd_reaper.h"
#include "kfd_refuse.h"
#include "kfd_user.h"

#define KFD_VM_DEVICE_MEMORY	(VM_IO | VM_PFNMAP | VM_MIXEDMAP)
/* How long a store to a user pointer that has become read-only waits before it tries again. */
#define KFD_READ_ONLY_RETRY_MS	10
/* A program may register each dword of a page by itself. */
#define KFD_USERPTR_LAYERS	1024
#define KFD_FIRST_DEEP_LAYER	4
#define KFD_MAX_DEEP_USERPTRS	(1 << 16)
#define KFD_LAYER_SHIFT		(BITS_PER_LONG - PAGE_SHIFT)

/* A USERPTR allocation: the same CPU pages at one address on each GPU. */
struct kfd_userptr {
	struct kref ref;
	struct mmu_interval_notifier notifier;
	struct kfd_process *process;
	struct interval_tree_node place;	/* its layer's number, above its CPU pages */
	struct kfd_write_watch watch;
	long page_offset;
	unsigned long repeat;	/* if not zero, they show again this many GPU pages later */
};

/*
 * Returns -EFAULT unless every byte lies in a mapping that HMM can mirror. With @write,
 * also what a write fault of HMM's would: -EFAULT for PROT_NONE, or -EPERM for read-only.
 */
int kfd_mirror_check(struct mm_struct *mm, unsigned long start, unsigned long end, bool write)
{
	struct vm_area_struct *vma;

	mmap_assert_locked(mm);

	for (; start < end; start = vma->vm_end) {
		vma = vma_lookup(mm, start);
		if (!vma)
			return kfd_refuse(-EFAULT, "nothing is mapped at %#lx", start);
		if (vma->vm_flags & KFD_VM_DEVICE_MEMORY)
			return kfd_refuse(-EFAULT, "%#lx is the memory of a device", start);
		if (write && !(vma->vm_flags & VM_READ))
			return kfd_refuse(-EFAULT, "%#lx is not readable", start);
		if (write && !(vma->vm_flags & VM_WRITE))
			return kfd_refuse(-EPERM, "%#lx is read-only", start);
	}
	return 0;
}

/*
 * Turns HMM's snapshot into entries, and tells which pages need a write fault.
 *
 * The GPU's stores set no dirty bit that reclaim can see, so a clean page of a
 * file, or one under MADV_FREE, would be dropped with them in it. Each page has
 * to be dirtied as a store by the CPU would. Cleaning it invalidates our entry.
 * The page's flags do not tell which are safe: MADV_FREE changes them only later.
 */
static int kfd_mirror_convert(struct kfd_fault *fault, bool write, unsigned long *unwritten)
{
	unsigned long i;

	/* A frame that is still mapped now has a struct page until the grace period. */
	guard(rcu)();
	if (READ_ONCE(fault->stale))
		return -EAGAIN;

	for (i = 0; i <= fault->last - fault->first; i++) {
		struct page *page = hmm_pfn_to_page(fault->ptes[i]);
		bool writable = write && (fault->ptes[i] & HMM_PFN_WRITE);

		if (is_device_private_page(page)) {
			/* It is read-only after fork(), and only a CPU fault can copy it. */
			__assign_bit(i, unwritten,
				     fault->write && !writable && fault->first + i == fault->page);
			page = READ_ONCE(page->zone_device_data);
		} else {
			/* One dirty bit serves a whole huge page. */
			__assign_bit(i, unwritten, writable &&
				     (!i || IS_ALIGNED(page_to_pfn(page),
						       BIT(hmm_pfn_to_map_order(fault->ptes[i])))));
		}
		fault->ptes[i] = kfd_pte(page_to_pfn(page), writable);
	}
	return 0;
}

static int kfd_mirror_snapshot(struct kfd_fault *fault, const struct kfd_mirror_request *request,
			       bool write)
{
	struct hmm_range range = {
		.notifier = request->notifier,
		.notifier_seq = mmu_interval_read_begin(request->notifier),
		.start = PFN_PHYS(fault->first + request->page_offset),
		.end = PFN_PHYS(fault->last + 1 + request->page_offset),
		.hmm_pfns = fault->ptes,
		.default_flags = HMM_PFN_REQ_FAULT | (write ? HMM_PFN_REQ_WRITE : 0),
		.dev_private_owner = request->device_owner,
	};
	DECLARE_BITMAP(unwritten, KFD_FAULT_PAGES) = {};
	unsigned long i;
	int err;

	err = hmm_range_fault(&range) ?: kfd_mirror_convert(fault, write, unwritten);
	if (err)
		return err == -EBUSY ? -EAGAIN : err;

	for_each_set_bit(i, unwritten, KFD_FAULT_PAGES) {
		err = fixup_user_fault(request->notifier->mm, range.start + PFN_PHYS(i),
				       FAULT_FLAG_WRITE, NULL);
		if (err)
			return err;
	}
	return 0;
}

static int kfd_mirror_gather(struct kfd_fault *fault, const struct kfd_mirror_request *request)
{
	struct vm_area_struct *vma;
	bool write;
	int err;

	vma = vma_lookup(request->notifier->mm, (fault->page + request->page_offset) << PAGE_SHIFT);
	if (!vma || !(vma->vm_flags & VM_READ) || (vma->vm_flags & KFD_VM_DEVICE_MEMORY))
		return -EFAULT;

	write = request->writable && (vma->vm_flags & VM_WRITE);
	if (fault->write && !write)
		return -EPERM;
	write &= fault->write || request->expect_write;

	/* The VMA may start below GPU page zero. */
	kfd_fault_narrow(fault, max_t(long, PFN_DOWN(vma->vm_start) - request->page_offset, 0),
			 PFN_DOWN(vma->vm_end) - 1 - request->page_offset);
	err = kfd_mirror_snapshot(fault, request, write);
	if (!err || err == -EAGAIN)
		return err;

	/* A neighbour may be to blame, such as one past the end of a file. */
	kfd_fault_narrow(fault, fault->page, fault->page);
	err = kfd_mirror_snapshot(fault, request, fault->write);
	if (err != -EFAULT)
		return err;

	/* HMM gives -EFAULT for a lack of memory too. A plain fault tells the two apart. */
	err = fixup_user_fault(request->notifier->mm, PFN_PHYS(fault->page + request->page_offset),
			       FAULT_FLAG_REMOTE | (fault->write ? FAULT_FLAG_WRITE : 0), NULL);
	return err ?: kfd_mirror_snapshot(fault, request, fault->write);
}

/**
 * kfd_mirror_fault() - Resolve a fault with the process's own pages.
 * @fault: The fault, whose span @request's notifier covers.
 * @request: How.
 *
 * The caller keeps the address space alive, and does not hold its mmap_lock.
 *
 * Return: As for kfd_fault_commit(), -EFAULT if the CPU could not read there
 * either, or -EPERM for a write to what is read-only.
 */
int kfd_mirror_fault(struct kfd_fault *fault, const struct kfd_mirror_request *request)
{
	struct mm_struct *mm = request->notifier->mm;
	int err;

	err = mmap_read_lock_killable(mm);
	if (err)
		return err;
	err = kfd_mirror_gather(fault, request);
	mmap_read_unlock(mm);

	return err ?: kfd_fault_commit(fault);
}

static bool kfd_userptr_invalidate(struct mmu_interval_notifier *notifier,
				   const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct kfd_userptr *userptr = container_of(notifier, struct kfd_userptr, notifier);
	unsigned long first = PFN_DOWN(max(range->start, notifier->interval_tree.start));
	unsigned long last = PFN_DOWN(min(range->end - 1, notifier->interval_tree.last));
	struct kfd_process *process = userptr->process;
	unsigned long lost = 0;
	struct kfd_vm *vm;

	first -= userptr->page_offset;
	last += userptr->repeat - userptr->page_offset;
	if (!mmu_notifier_range_blockable(range))
		return kfd_reaper_invalidate(process, first, last, 0, notifier, sequence);

	guard(mutex)(&process->vm_lock);
	mmu_interval_set_seq(notifier, sequence);
	kfd_for_each_vm(vm, process)
		lost |= kfd_vm_invalidate_tagged(vm, first, last, 0);

	/*
	 * Linux evicts for any invalidation, but it has faulted all pages in. Here a first
	 * store may cause one too, so those count only if a GPU had the page, or if they
	 * come from mprotect() or fork().
	 */
	if (range->event == MMU_NOTIFY_PROTECTION_VMA)
		kfd_evict_until_writable(process, &userptr->watch);
	else if (range->event == MMU_NOTIFY_PROTECTION_PAGE ||
		 (lost && range->event != MMU_NOTIFY_RELEASE))
		kfd_evict(process, KFD_QUEUE_EVICTION_TRIGGER_USERPTR);
	return true;
}

static const struct mmu_interval_notifier_ops kfd_userptr_notifier_ops = {
	.invalidate = kfd_userptr_invalidate,
};

static int kfd_userptr_take_place(struct kfd_userptr *userptr)
{
	struct interval_tree_node *place = &userptr->place;
	struct kfd_process *process = userptr->process;
	unsigned long layer;

	guard(mutex)(&process->vm_lock);

	for (layer = 0; layer < KFD_USERPTR_LAYERS; layer++) {
		place->start = layer << KFD_LAYER_SHIFT | PFN_DOWN(userptr->watch.start);
		place->last = place->start + PFN_DOWN(userptr->watch.end - userptr->watch.start) - 1;
		if (!interval_tree_iter_first(&process->userptrs, place->start, place->last))
			break;
	}
	if (layer == KFD_USERPTR_LAYERS)
		return kfd_refuse(-ENOMEM, "%d user pointers overlap that at %#lx", KFD_USERPTR_LAYERS,
				  userptr->watch.start);
	if (layer >= KFD_FIRST_DEEP_LAYER &&
	    !atomic_add_unless(&process->user->deep_userptrs, 1, KFD_MAX_DEEP_USERPTRS))
		return kfd_refuse(-ENOMEM, "its user has %d user pointers that overlap many others",
				  KFD_MAX_DEEP_USERPTRS);

	interval_tree_insert(place, &process->userptrs);
	return 0;
}

static void kfd_userptr_leave_place(struct kfd_userptr *userptr)
{
	if (userptr->place.start >> KFD_LAYER_SHIFT >= KFD_FIRST_DEEP_LAYER)
		atomic_dec(&userptr->process->user->deep_userptrs);

	guard(mutex)(&userptr->process->vm_lock);
	interval_tree_remove(&userptr->place, &userptr->process->userptrs);
	list_del(&userptr->watch.link);
}

static int kfd_userptr_register(struct kfd_userptr *userptr)
{
	const struct kfd_write_watch *span = &userptr->watch;
	struct mm_struct *mm = userptr->process->mm;
	int err;

	if (mmap_read_lock_killable(mm))
		return -EINTR;
	err = kfd_mirror_check(mm, span->start, span->end, true);
	mmap_read_unlock(mm);

	err = err ?: kfd_userptr_take_place(userptr);
	if (err)
		return err;

	err = mmu_interval_notifier_insert(&userptr->notifier, mm, span->start,
					   span->end - span->start, &kfd_userptr_notifier_ops);
	if (err)
		kfd_userptr_leave_place(userptr);
	return err;
}

/*
 * Linux takes a write fault on every page here, even if GPUs may only read. This has
 * the same limit and errors, but leaves each page alone until a GPU first needs it.
 */
struct kfd_userptr *kfd_userptr_create(struct kfd_process *process, u64 cpu_address,
				       u64 gpu_address, u64 size, bool doubled)
{
	struct kfd_userptr *userptr;
	u64 end;
	int err;

	if (!cpu_address || !PAGE_ALIGNED(cpu_address) ||
	    check_add_overflow(cpu_address, size, &end))
		return ERR_PTR(kfd_refuse(-EINVAL, "%#llx+%#llx is not a run of the CPU's pages",
					  cpu_address, size));

	userptr = kfd_ram_zalloc(process, sizeof(*userptr));
	if (!userptr || !kfd_quota_take_resident(process, size)) {
		kfd_ram_free(process, userptr, sizeof(*userptr));
		return ERR_PTR(-ENOMEM);
	}

	kref_init(&userptr->ref);
	userptr->process = process;
	INIT_LIST_HEAD(&userptr->watch.link);
	userptr->watch.start = cpu_address;
	userptr->watch.end = end;
	userptr->page_offset = PFN_DOWN(cpu_address) - PFN_DOWN(gpu_address);
	userptr->repeat = doubled ? PFN_DOWN(size) : 0;
	err = kfd_userptr_register(userptr);
	if (err) {
		kfd_quota_return_resident(process, size);
		kfd_ram_free(process, userptr, sizeof(*userptr));
		return ERR_PTR(err);
	}
	return userptr;
}

static void kfd_userptr_free(struct kref *ref)
{
	struct kfd_userptr *userptr = container_of(ref, struct kfd_userptr, ref);

	mmu_interval_notifier_remove(&userptr->notifier);
	kfd_userptr_leave_place(userptr);
	kfd_quota_return_resident(userptr->process, userptr->watch.end - userptr->watch.start);
	kfd_ram_free(userptr->process, userptr, sizeof(*userptr));
}

void kfd_userptr_get(struct kfd_userptr *userptr)
{
	kref_get(&userptr->ref);
}

/* May wait for a notifier, so never under vm_lock. */
void kfd_userptr_put(struct kfd_userptr *userptr)
{
	if (!userptr)
		return;

	lockdep_assert_not_held(&userptr->process->vm_lock);
	kref_put(&userptr->ref, kfd_userptr_free);
}

/*
 * Silicon would have been stopped before this store. Here the queues take a moment to
 * pause, and mprotect() tells no notifier of pages that nobody has touched yet.
 */
static int kfd_userptr_await_write(struct kfd_userptr *userptr)
{
	scoped_guard(mutex, &userptr->process->vm_lock)
		kfd_evict_until_writable(userptr->process, &userptr->watch);
	schedule_timeout_killable(msecs_to_jiffies(KFD_READ_ONLY_RETRY_MS));
	return -EAGAIN;
}

int kfd_userptr_fault(struct kfd_userptr *userptr, struct kfd_fault *fault, bool writable)
{
	struct kfd_mirror_request request = {
		.notifier = &userptr->notifier,
		.page_offset = userptr->page_offset,
		.writable = writable,
		.expect_write = true,
	};
	struct mm_struct *mm = userptr->process->mm;
	int err;

	if (userptr->repeat) {
		unsigned long first = PFN_DOWN(userptr->notifier.interval_tree.start) -
				      userptr->page_offset;

		if (fault->page >= first + userptr->repeat) {
			first += userptr->repeat;
			request.page_offset -= userptr->repeat;
		}
		kfd_fault_narrow(fault, first, first + userptr->repeat - 1);
	}

	/* A new entry would keep the OOM reaper from its work. */
	if (check_stable_address_space(mm) || !mmget_not_zero(mm))
		return -ESRCH;
	err = kfd_mirror_fault(fault, &request);
	mmput_async(mm);
	return err == -EPERM ? kfd_userptr_await_write(userptr) : err;
}
