// SPDX-License-Identifier: GPL-2.0
/*
 * The system calls for memory policies, which Linux has only with CONFIG_NUMA. HIP refuses
 * hipHostMallocNumaUser without them. With one node every valid policy places pages alike, so a
 * policy is checked and has no effect. A thread remembers its own, and a mapping does not.
 */
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/syscalls.h>
#include <linux/uaccess.h>
#include <uapi/linux/mempolicy.h>

#define MAX_MASK_BITS	(PAGE_SIZE * BITS_PER_BYTE)

static bool mode_has_nodes(int mode)
{
	return mode != MPOL_DEFAULT && mode != MPOL_LOCAL;
}

/* Returns the mode that takes effect, with its flags, or an error. A mask has @maxnode - 1 bits. */
static int check_policy(int mode, const unsigned long __user *mask, unsigned long maxnode)
{
	unsigned long bits = mask && maxnode ? maxnode - 1 : 0, nodes = 0;
	int plain = mode & ~MPOL_MODE_FLAGS;

	if (plain < 0 || plain >= MPOL_MAX || bits > MAX_MASK_BITS ||
	    (mode & MPOL_USER_NODEMASK_FLAGS) == MPOL_USER_NODEMASK_FLAGS)
		return -EINVAL;
	if (bits && get_user(nodes, mask))
		return -EFAULT;
	if (bits < BITS_PER_LONG)
		nodes &= BIT(bits) - 1;

	if (plain == MPOL_PREFERRED && !nodes)
		return MPOL_LOCAL;
	if (mode_has_nodes(plain))
		return nodes & BIT(0) ? mode : -EINVAL;
	return nodes ? -EINVAL : plain;
}

static bool is_mapped(unsigned long start, unsigned long end)
{
	struct vm_area_struct *vma;

	guard(mmap_read_lock)(current->mm);

	for (; start < end; start = vma->vm_end) {
		vma = vma_lookup(current->mm, start);
		if (!vma)
			return false;
	}
	return true;
}

SYSCALL_DEFINE3(set_mempolicy, int, mode, const unsigned long __user *, nmask,
		unsigned long, maxnode)
{
	mode = check_policy(mode, nmask, maxnode);
	if (mode < 0)
		return mode;

	current_thread_info()->mempolicy = mode;
	return 0;
}

SYSCALL_DEFINE6(mbind, unsigned long, start, unsigned long, len, unsigned long, mode,
		const unsigned long __user *, nmask, unsigned long, maxnode, unsigned int, flags)
{
	unsigned long end = start + PAGE_ALIGN(len);
	int checked = check_policy(mode, nmask, maxnode);

	if (checked < 0)
		return checked;
	if ((flags & ~MPOL_MF_VALID) || !PAGE_ALIGNED(start) || end < start)
		return -EINVAL;
	return is_mapped(start, end) ? 0 : -EFAULT;
}

SYSCALL_DEFINE5(get_mempolicy, int __user *, policy, unsigned long __user *, nmask,
		unsigned long, maxnode, unsigned long, addr, unsigned long, flags)
{
	int mode = flags & (MPOL_F_ADDR | MPOL_F_MEMS_ALLOWED) ? MPOL_DEFAULT :
								 current_thread_info()->mempolicy;
	unsigned long nodes = (flags & MPOL_F_MEMS_ALLOWED) || mode_has_nodes(mode);
	unsigned long bytes = BITS_TO_LONGS(maxnode - 1) * sizeof(long);

	if ((flags & ~(MPOL_F_NODE | MPOL_F_ADDR) && flags != MPOL_F_MEMS_ALLOWED) ||
	    (addr && !flags) || (nmask && maxnode - 1 > MAX_MASK_BITS))
		return -EINVAL;
	if ((flags & MPOL_F_ADDR) && (addr >= TASK_SIZE || !is_mapped(addr, addr + 1)))
		return -EFAULT;

	if (policy && put_user(flags & MPOL_F_NODE ? 0 : mode, policy))
		return -EFAULT;
	if (nmask && bytes && (clear_user(nmask, bytes) || put_user(nodes, nmask)))
		return -EFAULT;
	return 0;
}
