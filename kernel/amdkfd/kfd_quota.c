// SPDX-License-Identifier: GPL-2.0
/*
 * How much VRAM and GTT is promised to buffers, and to whose. The last part of
 * each is kept for processes that have little, so that a greedy one cannot keep
 * the others from starting. A buffer counts for its creator as long as it lives.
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

struct kfd_pool {
	u64 size;
	atomic64_t *used;
	atomic64_t *own;
};

static atomic64_t kfd_gtt_promised;

u64 kfd_gtt_size(void)
{
	return PFN_PHYS(totalram_pages());
}

u64 kfd_gtt_used(void)
{
	return atomic64_read(&kfd_gtt_promised);
}

static struct kfd_pool kfd_pool_of(struct kfd_vm *vm, enum kfd_domain domain)
{
	if (domain == KFD_DOMAIN_VRAM)
		return (struct kfd_pool) {
			kfd_device_vram_size(vm->dev), &vm->dev->vram_used, &vm->vram_promised,
		};
	return (struct kfd_pool) { kfd_gtt_size(), &kfd_gtt_promised, &vm->process->gtt_promised };
}

static u64 kfd_pool_left(const struct kfd_pool *pool, s64 used)
{
	s64 reserve = min_t(u64, pool->size / KFD_RESERVE_DIVISOR, KFD_MAX_RESERVE);
	s64 share = reserve / KFD_RESERVE_SHARES - atomic64_read(pool->own);
	s64 unused = pool->size - used;

	return max3(unused - reserve, min(share, unused), 0LL);
}

/* The largest buffer that the process could create now. */
u64 kfd_quota_left(struct kfd_vm *vm, enum kfd_domain domain)
{
	struct kfd_pool pool = kfd_pool_of(vm, domain);

	return kfd_pool_left(&pool, atomic64_read(pool.used));
}

bool kfd_quota_take(struct kfd_vm *vm, enum kfd_domain domain, u64 bytes)
{
	struct kfd_pool pool = kfd_pool_of(vm, domain);
	s64 used = atomic64_read(pool.used);

	lockdep_assert_held(&vm->process->lock);

	do {
		if (bytes > kfd_pool_left(&pool, used))
			return false;
	} while (!atomic64_try_cmpxchg(pool.used, &used, used + bytes));

	atomic64_add(bytes, pool.own);
	if (domain == KFD_DOMAIN_VRAM)
		kfd_svm_ops->trim_vram(vm->dev);
	return true;
}

void kfd_quota_return(struct kfd_vm *vm, enum kfd_domain domain, u64 bytes)
{
	struct kfd_pool pool = kfd_pool_of(vm, domain);

	atomic64_sub(bytes, pool.own);
	atomic64_sub(bytes, pool.used);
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
