/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How the stub, which runs inside the host process of a guest's address space, changes mappings.
 *
 * Pages share a host mapping only if they are physically consecutive, and the host allows a
 * process vm.max_map_count mappings. So the host's mappings are treated as a TLB: when the host
 * refuses a change, all are dropped, and um_fault_around() brings back those that are still used.
 * Acting on the refusal itself works at any limit, also one that changes while the guest runs.
 */
#ifndef __UM_STUB_MAP_H
#define __UM_STUB_MAP_H

/*
 * Unmaps all guest addresses, which end at the stub's code page. That splits no
 * mapping, so the host cannot refuse it.
 */
static __always_inline long stub_unmap_all(void)
{
	return stub_syscall2(__NR_munmap, 0, (unsigned long)get_stub_data() - UM_KERN_PAGE_SIZE);
}

/* MAP_POPULATE saves the host a fault for each page. */
static __always_inline long stub_try_map(const struct stub_syscall *sc, int fd)
{
	return stub_syscall6(STUB_MMAP_NR, sc->mem.addr, sc->mem.length, sc->mem.prot,
			     MAP_SHARED | MAP_FIXED | MAP_POPULATE, fd, sc->mem.offset);
}

static __always_inline long stub_map(const struct stub_syscall *sc, int fd)
{
	long res = stub_try_map(sc, fd);

	if (res == -ENOMEM && !stub_unmap_all())
		res = stub_try_map(sc, fd);
	return res;
}

/* Unmapping the middle of a mapping splits it, so this too can hit vm.max_map_count. */
static __always_inline long stub_unmap(const struct stub_syscall *sc)
{
	long res = stub_syscall2(__NR_munmap, sc->mem.addr, sc->mem.length);

	return res == -ENOMEM ? stub_unmap_all() : res;
}

#endif
