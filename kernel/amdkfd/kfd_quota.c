// SPDX-License-Identifier: GPL-2.0
/*
 * How much memory is promised to processes, and to which. A promise takes no RAM
 * until a page is touched, which kfd_ram.c limits. There are three kinds of pool,
 * with Linux's sizes:
 *
 *  - the VRAM of each GPU;
 *  - GTT: buffers in RAM, which include an APU's VRAM;
 *  - resident RAM: all that silicon could not take a fault on, so that Linux keeps
 *    it in RAM. That is GTT, user pointers, and shared memory without XNACK.
 *
 * Linux serves them in the order of the requests. Two rules here keep a greedy client
 * from stopping the others:
 *
 *  - The last part of each pool is a reserve for processes that have little.
 *  - Each user is guaranteed a part of each pool, even if other users have taken all
 *    of it, and its reserve too. The pool is then overcommitted.
 *
 * A buffer counts for its creator as long as it lives.
 */
#include <linux/mm.h>
#include <linux/sizes.h>

#include "kfd_device.h"
#include "kfd_process.h"
#include "kfd_quota.h"
#include "kfd_refuse.h"
#include "kfd_svm_ops.h"
#include "kfd_user.h"

#define KFD_RESERVE_DIVISOR	32
#define KFD_MAX_RESERVE		SZ_1G
/* The reserve is enough for this many processes, unless each would get too little to start. */
#define KFD_RESERVE_SHARES	4
/* ROCr takes VRAM in blocks of 2 MiB, after some pages for its queues. */
#define KFD_ENOUGH_TO_START	SZ_4M
#define KFD_MIN_RESERVE_DIVISOR	8
/* A user's guarantee. It has room for the save areas of a runtime's queues. */
#define KFD_GUARANTEE_DIVISOR	4
#define KFD_MAX_GUARANTEE	SZ_512M
/* The RAM that Linux keeps from GPUs, on top of a 64th, and its most as a part of RAM here. */
#define KFD_SYSTEM_RAM		(SZ_1G + SZ_512M)
#define KFD_SYSTEM_RAM_DIVISOR	16
#define KFD_MAX_POOLS		3

/**
 * struct kfd_pool - A pool, as one process sees it.
 * @name: For messages.
 * @size: In bytes.
 * @all: How much is promised to all processes.
 * @user: How much of that to those of its user.
 * @process: How much of that to itself.
 * @overdraft: Processes that have less than this may together take as much beyond the
 *	common part, before they come to the reserve.
 */
struct kfd_pool {
	const char *name;
	s64 size;
	atomic64_t *all;
	atomic64_t *user;
	atomic64_t *process;
	s64 overdraft;
};

/* Makes a check and the promise that follows it one step. Takes no other lock. */
static DEFINE_SPINLOCK(kfd_promise_lock);
static atomic64_t kfd_gtt_promised;
static atomic64_t kfd_resident_promised;

u64 kfd_gtt_size(void)
{
	return PFN_PHYS(totalram_pages() / 2);
}

u64 kfd_gtt_used(void)
{
	return min_t(u64, atomic64_read(&kfd_gtt_promised), kfd_gtt_size());
}

static s64 kfd_guarantee(s64 size)
{
	return min_t(s64, size / KFD_GUARANTEE_DIVISOR, KFD_MAX_GUARANTEE);
}

/*
 * Linux's fixed part would take half of a small guest, in which the save areas of a
 * few queues already promise hundreds of MiB that they never touch. So it shrinks,
 * and the overdraft makes room for those of one more process.
 */
static struct kfd_pool kfd_resident_pool(struct kfd_process *process)
{
	s64 ram = PFN_PHYS(totalram_pages());

	return (struct kfd_pool) {
		.name = "resident RAM",
		.size = ram - ram / 64 - min_t(s64, KFD_SYSTEM_RAM, ram / KFD_SYSTEM_RAM_DIVISOR),
		.all = &kfd_resident_promised,
		.user = &process->user->resident_promised,
		.process = &process->resident_promised,
		.overdraft = kfd_guarantee(ram),
	};
}

/* Gives the pools that a buffer counts in, and returns how many they are, or -ENOMEM. */
static int kfd_pools_of(struct kfd_vm *vm, enum kfd_domain domain, struct kfd_pool *pools)
{
	struct kfd_process *process = kfd_process_client(vm->process);
	int count = 0;

	if (domain == KFD_DOMAIN_VRAM) {
		pools[count] = (struct kfd_pool) {
			.name = "VRAM",
			.size = kfd_device_vram_size(vm->dev),
			.all = &vm->dev->vram_used,
			.user = kfd_user_vram(process->user, vm->dev),
			.process = &vm->vram_promised,
		};
		if (!pools[count++].user)
			return -ENOMEM;
	}
	if (domain != KFD_DOMAIN_VRAM || vm->dev->info.apu) {
		pools[count++] = (struct kfd_pool) {
			.name = "GTT",
			.size = kfd_gtt_size(),
			.all = &kfd_gtt_promised,
			.user = &process->user->gtt_promised,
			.process = &process->gtt_promised,
		};
		pools[count++] = kfd_resident_pool(process);
	}
	return count;
}

static s64 kfd_pool_left(const struct kfd_pool *pool)
{
	s64 start = min_t(s64, pool->size / KFD_MIN_RESERVE_DIVISOR, KFD_ENOUGH_TO_START);
	s64 reserve = clamp_t(s64, pool->size / KFD_RESERVE_DIVISOR, start, KFD_MAX_RESERVE);
	s64 little = max(reserve / KFD_RESERVE_SHARES, start);
	s64 own = atomic64_read(pool->process);
	s64 common = pool->size - reserve - atomic64_read(pool->all);
	/* Once the common part is gone, the overdraft is next, and the reserve comes last. */
	s64 credit = min(pool->overdraft - own, common + pool->overdraft);
	s64 share = min(little - own, common + pool->overdraft + reserve);
	s64 guaranteed = kfd_guarantee(pool->size) - atomic64_read(pool->user);

	return max3(max(common, credit), max(share, guaranteed), 0LL);
}

static void kfd_pools_add(const struct kfd_pool *pools, int count, s64 bytes)
{
	while (count--) {
		atomic64_add(bytes, pools[count].all);
		atomic64_add(bytes, pools[count].user);
		atomic64_add(bytes, pools[count].process);
	}
}

/* Promises @bytes in all of the pools, or in none. */
static int kfd_pools_take(const struct kfd_pool *pools, int count, u64 bytes)
{
	int fitting = 0;

	spin_lock(&kfd_promise_lock);
	while (fitting < count && bytes <= kfd_pool_left(&pools[fitting]))
		fitting++;
	if (fitting == count)
		kfd_pools_add(pools, count, bytes);
	spin_unlock(&kfd_promise_lock);

	if (fitting < count)
		return kfd_refuse(-ENOMEM, "it asks for %llu bytes of %s, and may have %lld more", bytes,
				  pools[fitting].name, kfd_pool_left(&pools[fitting]));
	return 0;
}

/* The largest buffer that the process could create now. */
u64 kfd_quota_left(struct kfd_vm *vm, enum kfd_domain domain)
{
	struct kfd_pool pools[KFD_MAX_POOLS];
	int i, count = kfd_pools_of(vm, domain, pools);
	s64 left = count < 0 ? 0 : S64_MAX;

	for (i = 0; i < count; i++)
		left = min(left, kfd_pool_left(&pools[i]));
	return left;
}

bool kfd_quota_take(struct kfd_vm *vm, enum kfd_domain domain, u64 bytes)
{
	struct kfd_pool pools[KFD_MAX_POOLS];
	int count = kfd_pools_of(vm, domain, pools);

	lockdep_assert_held(&vm->process->lock);

	if (count < 0 || kfd_pools_take(pools, count, bytes))
		return false;

	if (domain == KFD_DOMAIN_VRAM)
		kfd_svm_ops->trim_vram(vm->dev);
	return true;
}

/* The user's count of VRAM exists since kfd_quota_take(), so finding the pools cannot fail. */
void kfd_quota_return(struct kfd_vm *vm, enum kfd_domain domain, u64 bytes)
{
	struct kfd_pool pools[KFD_MAX_POOLS];

	kfd_pools_add(pools, kfd_pools_of(vm, domain, pools), -bytes);
}

/* For the process's own pages. Neither function sleeps. */
bool kfd_quota_take_resident(struct kfd_process *process, u64 bytes)
{
	struct kfd_pool pool = kfd_resident_pool(process);

	if (!kfd_pools_take(&pool, 1, bytes))
		return true;

	pr_info_ratelimited(KBUILD_MODNAME ": process %d cannot register %llu MiB more: GPUs may keep %lld MiB of RAM resident\n",
			    process->pid, DIV_ROUND_UP_ULL(bytes, SZ_1M), pool.size / SZ_1M);
	return false;
}

void kfd_quota_return_resident(struct kfd_process *process, u64 bytes)
{
	struct kfd_pool pool = kfd_resident_pool(process);

	kfd_pools_add(&pool, 1, -bytes);
}
