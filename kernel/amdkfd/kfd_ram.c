// SPDX-License-Identifier: GPL-2.0
/*
 * The RAM that the driver holds for a process: the pages of its buffers, its GPU page
 * tables and its objects. None of it can be reclaimed, so two rules keep one client
 * from making the OOM killer end others:
 *
 *  - That RAM counts in the process's resident set, as RssShmem. The OOM killer then picks the
 *    process whose death would free it.
 *  - It stops growing before the machine runs out. The last sixteenth of RAM is a
 *    reserve: its first half serves processes that hold little, and its second half
 *    only users who hold little in all their processes together.
 *
 * The counts leave out the XArrays that point to objects, so they are a little low. That does
 * no harm: whether RAM is short is decided from the kernel's own estimate of available memory.
 */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/swap.h>

#include "compat/compat.h"
#include "kfd_process.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_user.h"

#define KFD_RAM_RESERVE_DIVISOR	16
#define KFD_MAX_RAM_RESERVE	SZ_1G
/* A process or a user holds "little" if it holds less than the reserve divided by this. */
#define KFD_RAM_LITTLE_DIVISOR	4

static s64 kfd_ram_available(void)
{
	long swappable = min_t(long, get_nr_swap_pages(), global_node_page_state(NR_ANON_MAPPED));

	return PFN_PHYS(si_mem_available() + swappable);
}

bool kfd_ram_may_grow(struct kfd_process *process)
{
	s64 reserve = min_t(s64, PFN_PHYS(totalram_pages()) / KFD_RAM_RESERVE_DIVISOR,
			    KFD_MAX_RAM_RESERVE);
	s64 little = reserve / KFD_RAM_LITTLE_DIVISOR;

	process = kfd_process_client(process);
	if (atomic64_read(&process->user->ram_held) < little)
		return true;
	if (atomic64_read(&process->ram_held) < little)
		reserve /= 2;
	return kfd_ram_available() > reserve;
}

/* Adds @bytes, which may be negative, to the process's count without checking any limit. */
void kfd_ram_add(struct kfd_process *process, s64 bytes)
{
	long pages;
	s64 held;

	process = kfd_process_client(process);
	atomic64_add(bytes, &process->user->ram_held);
	held = atomic64_add_return(bytes, &process->ram_held);
	pages = PFN_DOWN(held) - PFN_DOWN(held - bytes);
	if (pages)
		mm_add_shmem_pages(process->mm, pages);
}

bool kfd_ram_take(struct kfd_process *process, size_t bytes)
{
	if (!kfd_ram_may_grow(process)) {
		kfd_refuse(-ENOMEM, "RAM is short, and its user holds %lld MiB in the driver",
			   atomic64_read(&process->user->ram_held) / SZ_1M);
		return false;
	}
	kfd_ram_add(process, bytes);
	return true;
}

/* Allocates an object that counts for the process and for the caller's cgroup, or returns NULL. */
void *kfd_ram_zalloc(struct kfd_process *process, size_t size)
{
	void *object;

	if (!kfd_ram_take(process, size))
		return NULL;

	object = kvzalloc(size, GFP_KERNEL_ACCOUNT);
	if (!object)
		kfd_ram_return(process, size);
	return object;
}

/* Undoes kfd_ram_zalloc(), and does nothing for NULL. May sleep. */
void kfd_ram_free(struct kfd_process *process, const void *object, size_t size)
{
	if (!object)
		return;

	kvfree(object);
	kfd_ram_return(process, size);
}

/* kfdctl looks for these words in a guest's log. */
void kfd_warn_out_of_memory(pid_t pid)
{
	pr_warn_ratelimited(KBUILD_MODNAME ": out of memory for the GPU work of process %d\n", pid);
}
