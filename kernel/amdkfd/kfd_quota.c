// SPDX-License-Identifier: GPL-2.0
/*
 * Quotas on the sizes that processes may allocate. Memory is "promised" to a process when it
 * is allocated or registered, like committed memory in Linux. A promise takes no RAM until a
 * page is touched; kfd_ram.c limits that. Promises come from three kinds of pool, with Linux's
 * sizes:
 *
 *  - the VRAM of each GPU;
 *  - GTT: buffers in RAM, which include an APU's VRAM;
 *  - resident RAM: all memory on which a real GPU could not take a fault, so that Linux keeps
 *    it in RAM. That is GTT, user pointers, and SVM without XNACK.
 *
 * Linux serves requests first come, first served. Two rules here keep a greedy client from
 * starving the others:
 *
 *  - The last part of each pool is a reserve for processes that have taken little of it.
 *  - Each user is guaranteed a part of each pool, even if other users have taken all
 *    of it, and its reserve too. The pool is then overcommitted.
 *
 * A buffer counts against its creator's quota until it is freed, even after the creator exits.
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
/* The reserve is split among this many processes, but each gets at least KFD_ENOUGH_TO_START. */
#define KFD_RESERVE_SHARES	4
/* ROCr takes VRAM in blocks of 2 MiB, after some pages for its queues. */
#define KFD_ENOUGH_TO_START	SZ_4M
#define KFD_MIN_RESERVE_DIVISOR	8
/* The part of a pool that each user is guaranteed. It has room for a runtime's save areas. */
#define KFD_GUARANTEE_DIVISOR	4
#define KFD_MAX_GUARANTEE	SZ_512M
/*
 * Linux keeps a 64th of RAM plus KFD_SYSTEM_RAM out of the resident pool. Here the second part
 * is at most RAM / KFD_SYSTEM_RAM_DIVISOR.
 */
#define KFD_SYSTEM_RAM		(SZ_1G + SZ_512M)
#define KFD_SYSTEM_RAM_DIVISOR	16
#define KFD_MAX_POOLS		3

/**
 * struct kfd_pool - A pool, as one process sees it.
 * @name: For messages.
 * @size: In bytes.
 * @all: How much is promised to all processes.
 * @user: How much is promised to all processes of this process's user.
 * @process: How much is promised to this process.
 * @overdraft: An extra amount beyond the pool's size. It is shared by the processes that have
 *	less than this amount, and is used before the reserve.
 */
struct kfd_pool {
	const char *name;
	s64 size;
	atomic64_t *all;
	atomic64_t *user;
	atomic64_t *process;
	s64 overdraft;
};

/* Makes checking the pools and adding to them atomic. Takes no other lock. */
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
 * Linux's fixed 1.5 GiB would take half of a small guest, where the save areas of a few queues
 * are already promised hundreds of MiB that they never touch. So that part shrinks with the
 * RAM, and the overdraft makes room for the save areas of one more process.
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

/* Fills @pools with those that a buffer counts against. Returns their number, or -ENOMEM. */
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
			.process = &kfd_process_vm(process, vm->dev->gpu_id)->vram_promised,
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
	/* Requests are served from the common part, then the overdraft, then the reserve. */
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

/* kfd_quota_take() has allocated the user's VRAM counter, so kfd_pools_of() cannot fail here. */
void kfd_quota_return(struct kfd_vm *vm, enum kfd_domain domain, u64 bytes)
{
	struct kfd_pool pools[KFD_MAX_POOLS];

	kfd_pools_add(pools, kfd_pools_of(vm, domain, pools), -bytes);
}

/* For user pointers and SVM. Neither this nor kfd_quota_return_resident() sleeps. */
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
