// SPDX-License-Identifier: GPL-2.0
/*
 * How much memory is promised to processes, and to which. There are three kinds
 * of pool, with Linux's limits:
 *
 *  - the VRAM of each GPU;
 *  - GTT: buffers in RAM, which include an APU's VRAM;
 *  - resident RAM: all that silicon could not take a fault on, so that Linux keeps
 *    it in RAM. That is GTT, user pointers, and shared memory without XNACK.
 *
 * The last part of each pool is kept for processes that have little, so that a
 * greedy one cannot keep the others from starting. A buffer counts for its creator
 * as long as it lives.
 */
#include <linux/mm.h>
#include <linux/swap.h>

#include "kfd_process.h"
#include "kfd_quota.h"
#include "kfd_svm_ops.h"

#define KFD_RESERVE_DIVISOR	32
#define KFD_RAM_RESERVE_DIVISOR	16
#define KFD_MAX_RESERVE		SZ_1G
/* The reserve is enough for this many processes. */
#define KFD_RESERVE_SHARES	4
/* The RAM that Linux keeps from GPUs, on top of a 64th. */
#define KFD_SYSTEM_RAM		(SZ_1G + SZ_512M)
/* Room for the save areas of a runtime's queues, which the reserve of a small machine lacks. */
#define KFD_RESIDENT_OVERDRAFT	SZ_512M
#define KFD_MAX_POOLS		3

struct kfd_pool {
	u64 size;
	atomic64_t *used;
	atomic64_t *own;
	/* Processes that have less than this may together take as much beyond the common part. */
	s64 overdraft;
};

static atomic64_t kfd_gtt_promised;
static atomic64_t kfd_resident_promised;

u64 kfd_gtt_size(void)
{
	return PFN_PHYS(totalram_pages() / 2);
}

u64 kfd_gtt_used(void)
{
	return atomic64_read(&kfd_gtt_promised);
}

/*
 * Linux's fixed part would take half of a small guest, in which the save areas of a
 * few queues already promise hundreds of MiB that they never touch. So it shrinks.
 */
static struct kfd_pool kfd_resident_pool(struct kfd_process *process)
{
	u64 ram = PFN_PHYS(totalram_pages());

	return (struct kfd_pool) {
		ram - ram / 64 - min_t(u64, KFD_SYSTEM_RAM, ram / KFD_RAM_RESERVE_DIVISOR),
		&kfd_resident_promised, &process->resident_promised,
		min_t(u64, KFD_RESIDENT_OVERDRAFT, ram / 4),
	};
}

/* Gives the pools that a buffer counts in, and returns how many they are. */
static unsigned int kfd_pools_of(struct kfd_vm *vm, enum kfd_domain domain, struct kfd_pool *pools)
{
	unsigned int count = 0;

	if (domain == KFD_DOMAIN_VRAM)
		pools[count++] = (struct kfd_pool) {
			kfd_device_vram_size(vm->dev), &vm->dev->vram_used, &vm->vram_promised,
		};
	if (domain != KFD_DOMAIN_VRAM || vm->dev->info.apu) {
		pools[count++] = (struct kfd_pool) {
			kfd_gtt_size(), &kfd_gtt_promised, &vm->process->gtt_promised,
		};
		pools[count++] = kfd_resident_pool(vm->process);
	}
	return count;
}

static u64 kfd_pool_left(const struct kfd_pool *pool, s64 used)
{
	s64 reserve = min_t(u64, pool->size / KFD_RESERVE_DIVISOR, KFD_MAX_RESERVE);
	s64 own = atomic64_read(pool->own), common = pool->size - reserve - used;
	/* Once the common part is gone, the overdraft is next, and the reserve comes last. */
	s64 credit = min(pool->overdraft - own, common + pool->overdraft);
	s64 share = min(reserve / KFD_RESERVE_SHARES - own, common + pool->overdraft + reserve);

	return max3(common, max(credit, share), 0LL);
}

static bool kfd_pool_take(const struct kfd_pool *pool, u64 bytes)
{
	s64 used = atomic64_read(pool->used);

	do {
		if (bytes > kfd_pool_left(pool, used))
			return false;
	} while (!atomic64_try_cmpxchg(pool->used, &used, used + bytes));

	atomic64_add(bytes, pool->own);
	return true;
}

static void kfd_pools_return(const struct kfd_pool *pools, unsigned int count, u64 bytes)
{
	while (count--) {
		atomic64_sub(bytes, pools[count].own);
		atomic64_sub(bytes, pools[count].used);
	}
}

/* The largest buffer that the process could create now. */
u64 kfd_quota_left(struct kfd_vm *vm, enum kfd_domain domain)
{
	struct kfd_pool pools[KFD_MAX_POOLS];
	unsigned int i, count = kfd_pools_of(vm, domain, pools);
	u64 left = U64_MAX;

	for (i = 0; i < count; i++)
		left = min(left, kfd_pool_left(&pools[i], atomic64_read(pools[i].used)));
	return left;
}

bool kfd_quota_take(struct kfd_vm *vm, enum kfd_domain domain, u64 bytes)
{
	struct kfd_pool pools[KFD_MAX_POOLS];
	unsigned int i, count = kfd_pools_of(vm, domain, pools);

	lockdep_assert_held(&vm->process->lock);

	for (i = 0; i < count; i++) {
		if (!kfd_pool_take(&pools[i], bytes)) {
			kfd_pools_return(pools, i, bytes);
			return false;
		}
	}

	if (domain == KFD_DOMAIN_VRAM)
		kfd_svm_ops->trim_vram(vm->dev);
	return true;
}

void kfd_quota_return(struct kfd_vm *vm, enum kfd_domain domain, u64 bytes)
{
	struct kfd_pool pools[KFD_MAX_POOLS];

	kfd_pools_return(pools, kfd_pools_of(vm, domain, pools), bytes);
}

/* For the process's own pages. Neither function sleeps. */
bool kfd_quota_take_resident(struct kfd_process *process, u64 bytes)
{
	struct kfd_pool pool = kfd_resident_pool(process);

	if (kfd_pool_take(&pool, bytes))
		return true;

	pr_info_ratelimited(KBUILD_MODNAME ": process %d cannot register %llu MiB more: GPUs may keep %llu MiB of RAM resident\n",
			    process->pid, DIV_ROUND_UP_ULL(bytes, SZ_1M), pool.size / SZ_1M);
	return false;
}

void kfd_quota_return_resident(struct kfd_process *process, u64 bytes)
{
	struct kfd_pool pool = kfd_resident_pool(process);

	kfd_pools_return(&pool, 1, bytes);
}

/*
 * Whether the process's buffers may have one more page of RAM. The OOM killer
 * does not see these pages and would pick others, so stop before it has to.
 */
bool kfd_quota_may_touch(struct kfd_process *process)
{
	long reserve = min_t(long, totalram_pages() / KFD_RAM_RESERVE_DIVISOR,
			     PFN_DOWN(KFD_MAX_RESERVE));
	long swappable;

	if (atomic_long_read(&process->buffer_pages) < reserve / KFD_RESERVE_SHARES)
		return true;

	swappable = min_t(long, get_nr_swap_pages(), global_node_page_state(NR_ANON_MAPPED));
	return si_mem_available() + swappable > reserve;
}
