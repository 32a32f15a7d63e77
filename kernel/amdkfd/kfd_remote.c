// SPDX-License-Identifier: GPL-2.0
/*
 * Copies a few bytes to or from the address space of another process.
 *
 * The copy runs in a kernel thread that borrows the address space. The other process can stall
 * a page fault for ever, and a kernel thread cannot be killed. So the thread copies with page
 * faults disabled, and the caller, who can be killed, faults the pages in.
 */
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>

#include "compat/compat.h"
#include "kfd_remote.h"

/* Reclaim can take a page between the fault and the copy, but rarely several times in a row. */
#define KFD_REMOTE_ATTEMPTS	8

/* A copy of a few bytes from or to a CPU address of another process. */
struct kfd_remote_copy {
	struct work_struct work;
	struct mm_struct *mm;
	u64 address;
	void *data;
	size_t size;
	bool write;
	long result;
};

/* Runs in a kernel thread, because only those can use kthread_use_mm(). */
static void kfd_remote_copy_work(struct work_struct *work)
{
	struct kfd_remote_copy *copy = container_of(work, struct kfd_remote_copy, work);
	void __user *user = u64_to_user_ptr(copy->address);

	kthread_use_mm(copy->mm);
	copy->result = copy->write ? copy_to_user_nofault(user, copy->data, copy->size) :
				     copy_from_user_nofault(copy->data, user, copy->size);
	kthread_unuse_mm(copy->mm);
}

static int kfd_remote_fault(const struct kfd_remote_copy *copy)
{
	unsigned int flags = FAULT_FLAG_REMOTE | (copy->write ? FAULT_FLAG_WRITE : 0);
	bool unlocked;	/* Passing this to fixup_user_fault() makes it killable. */
	int err;

	if (mmap_read_lock_killable(copy->mm))
		return -EINTR;
	err = fixup_user_fault(copy->mm, copy->address, flags, &unlocked) ?:
	      fixup_user_fault(copy->mm, copy->address + copy->size - 1, flags, &unlocked);
	mmap_read_unlock(copy->mm);
	return err;
}

/*
 * Anonymous memory is the only kind whose fault the process cannot stall. Even userfaultfd fails
 * it at once, because it may not be retried.
 */
static int kfd_remote_fault_anonymous(const struct kfd_remote_copy *copy)
{
	struct vm_area_struct *vma;
	int err = -EFAULT;

	if (!mmap_read_trylock(copy->mm))
		return -EBUSY;
	vma = vma_lookup(copy->mm, copy->address);
	if (vma && vma_is_anonymous(vma))
		err = fixup_user_fault(copy->mm, copy->address, FAULT_FLAG_REMOTE, NULL);
	mmap_read_unlock(copy->mm);
	return err;
}

static int kfd_remote_run(struct kfd_remote_copy *copy,
			  int (*fault)(const struct kfd_remote_copy *copy))
{
	unsigned int attempts = KFD_REMOTE_ATTEMPTS;

	INIT_WORK_ONSTACK(&copy->work, kfd_remote_copy_work);
	do {
		queue_work(system_dfl_wq, &copy->work);
		flush_work(&copy->work);
	} while (copy->result && --attempts && !fault(copy));
	destroy_work_on_stack(&copy->work);
	return copy->result;
}

/* The caller holds @mm with mmget(). Returns 0 or a negative errno. */
int kfd_remote_copy(struct mm_struct *mm, u64 address, void *data, size_t size, bool write)
{
	struct kfd_remote_copy copy = {
		.mm = mm, .address = address, .data = data, .size = size, .write = write,
	};

	return kfd_remote_run(&copy, kfd_remote_fault);
}

/* Reads an aligned word, unless that would mean waiting for the process. @mm may be dead. */
bool kfd_remote_peek(struct mm_struct *mm, u64 address, u64 *word)
{
	struct kfd_remote_copy copy = {
		.mm = mm, .address = address, .data = word, .size = sizeof(*word),
	};
	int err;

	if (!mmget_not_zero(mm))
		return false;
	err = kfd_remote_run(&copy, kfd_remote_fault_anonymous);
	mmput_async(mm);
	return !err;
}
