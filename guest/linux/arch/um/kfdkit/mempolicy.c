// SPDX-License-Identifier: GPL-2.0
/*
 * The system calls for memory policies, which Linux has only with CONFIG_NUMA. HIP refuses
 * hipHostMallocNumaUser without them. With one node every valid policy places pages alike, so a
 * policy is checked and has no effect. A thread remembers its own, and a mapping does not.
 */
#include <linux/capability.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/syscalls.h>
#include <linux/uaccess.h>
#include <uapi/linux/mempolicy.h>

#define MAX_MASK_BITS	(PAGE_SIZE * BITS_PER_BYTE)
#define NODE_ZERO	BIT(0)
#define OTHER_NODES	BIT(1)

static bool mode_has_nodes(int mode)
{
	return mode != MPOL_DEFAULT && mode != MPOL_LOCAL;
}

static bool mode_interleaves(int mode)
{
	mode &= ~MPOL_MODE_FLAGS;
	return mode == MPOL_INTERLEAVE || mode == MPOL_WEIGHTED_INTERLEAVE;
}

/* Returns which of NODE_ZERO and OTHER_NODES a mask has, or an error. It has @maxnode - 1 bits. */
static int read_mask(const unsigned long __user *mask, unsigned long maxnode)
{
	unsigned long bits = mask ? maxnode - 1 : 0, first, word;
	int nodes = 0;

	if (bits > MAX_MASK_BITS)
		return -EINVAL;

	for (first = 0; first < bits; first += BITS_PER_LONG) {
		if (get_user(word, mask++))
			return -EFAULT;
		if (bits - first < BITS_PER_LONG)
			word &= BIT(bits - first) - 1;
		if (!first && (word & BIT(0)))
			nodes |= NODE_ZERO;
		else if (word)
			nodes |= OTHER_NODES;
	}
	return nodes;
}

/* Returns the mode that takes effect, with its flags, or an error. */
static int check_policy(int mode, const unsigned long __user *mask, unsigned long maxnode)
{
	int plain = mode & ~MPOL_MODE_FLAGS, nodes = read_mask(mask, maxnode);
	bool may_balance = plain == MPOL_BIND || plain == MPOL_PREFERRED_MANY;

	if (plain < 0 || plain >= MPOL_MAX || ((mode & MPOL_F_NUMA_BALANCING) && !may_balance) ||
	    (mode & MPOL_USER_NODEMASK_FLAGS) == MPOL_USER_NODEMASK_FLAGS)
		return -EINVAL;
	if (nodes < 0)
		return nodes;

	if (plain == MPOL_DEFAULT)
		return nodes ? -EINVAL : MPOL_DEFAULT;
	if (plain == MPOL_LOCAL || (plain == MPOL_PREFERRED && !nodes))
		return nodes || mode != plain ? -EINVAL : MPOL_LOCAL;
	/* Relative node numbers are taken modulo the number of nodes, so each means node 0. */
	if (mode & MPOL_F_RELATIVE_NODES)
		return nodes ? mode : -EINVAL;
	return nodes & NODE_ZERO ? mode : -EINVAL;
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
	if ((flags & MPOL_MF_MOVE_ALL) && !capable(CAP_SYS_NICE))
		return -EPERM;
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
	    (addr && !(flags & (MPOL_F_ADDR | MPOL_F_MEMS_ALLOWED))) ||
	    (flags == MPOL_F_NODE && !mode_interleaves(mode)) ||
	    (nmask && maxnode - 1 > MAX_MASK_BITS))
		return -EINVAL;
	if ((flags & MPOL_F_ADDR) && (addr >= TASK_SIZE || !is_mapped(addr, addr + 1)))
		return -EFAULT;

	if (policy && put_user(flags & MPOL_F_NODE ? 0 : mode, policy))
		return -EFAULT;
	if (nmask && bytes && (clear_user(nmask, bytes) || put_user(nodes, nmask)))
		return -EFAULT;
	return 0;
}
