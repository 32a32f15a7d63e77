// SPDX-License-Identifier: GPL-2.0
/* AMDKFD_IOC_SVM: setting and getting attributes. A call that fails changes nothing. */
#include <linux/sched/signal.h>

#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_mirror.h"
#include "amdkfd/kfd_page_table.h"
#include "amdkfd/kfd_process.h"
#include "amdkfd/kfd_ram.h"
#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_vm.h"
#include "svm.h"
#include "svm_ioctl.h"
#include "svm_migrate.h"
#include "svm_ranges.h"
#include "svm_report.h"

#define SVM_MAX_GRANULARITY	0x3f

/**
 * struct svm_change - All attributes of one call, folded together.
 * @defaults: What a page starts from if it is not registered.
 * @mask: The bits of each member that the call sets.
 * @value: The new values of those bits.
 */
struct svm_change {
	struct svm_attrs defaults;
	struct svm_attrs mask;
	struct svm_attrs value;
};

#define svm_change_bits(change, member, bits, to) do {				\
	(change)->mask.member |= (bits);					\
	(change)->value.member = ((change)->value.member & ~(bits)) | (to);	\
} while (0)

/* Returns the location of a GPU, or -EINVAL. */
static int svm_parse_gpu(struct kfd_process *process, u32 gpu_id)
{
	struct kfd_vm *vm = kfd_process_vm(process, gpu_id);

	if (!vm)
		return kfd_refuse(-EINVAL, "the process has no GPU %#x", gpu_id);
	if (!kfd_device_has_svm(vm->dev))
		return kfd_refuse(-EINVAL, "GPU %#x has no shared virtual memory", gpu_id);
	return svm_gpu_index(vm);
}

static int svm_parse_location(struct kfd_process *process, u32 id)
{
	return id == KFD_IOCTL_SVM_LOCATION_SYSMEM ? SVM_LOCATION_RAM : svm_parse_gpu(process, id);
}

static int svm_change_add(struct svm_change *change, struct kfd_process *process,
			  const struct kfd_ioctl_svm_attribute *attr)
{
	int where;

	switch (attr->type) {
	case KFD_IOCTL_SVM_ATTR_PREFERRED_LOC:
		where = attr->value == KFD_IOCTL_SVM_LOCATION_UNDEFINED ?
			SVM_LOCATION_NONE : svm_parse_location(process, attr->value);
		svm_change_bits(change, preferred, U8_MAX, where);
		return min(where, 0);
	case KFD_IOCTL_SVM_ATTR_PREFETCH_LOC:
		where = svm_parse_location(process, attr->value);
		svm_change_bits(change, prefetch, U8_MAX, where);
		return min(where, 0);
	case KFD_IOCTL_SVM_ATTR_ACCESS:
	case KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE:
	case KFD_IOCTL_SVM_ATTR_NO_ACCESS:
		where = svm_parse_gpu(process, attr->value);
		if (where < 0)
			return where;
		svm_change_bits(change, access, BIT(where),
				attr->type == KFD_IOCTL_SVM_ATTR_ACCESS ? BIT(where) : 0);
		svm_change_bits(change, in_place, BIT(where),
				attr->type == KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE ? BIT(where) : 0);
		return 0;
	case KFD_IOCTL_SVM_ATTR_SET_FLAGS:
		svm_change_bits(change, flags, attr->value, attr->value);
		return 0;
	case KFD_IOCTL_SVM_ATTR_CLR_FLAGS:
		svm_change_bits(change, flags, attr->value, 0);
		return 0;
	case KFD_IOCTL_SVM_ATTR_GRANULARITY:
		svm_change_bits(change, granularity, U8_MAX,
				min_t(u32, attr->value, SVM_MAX_GRANULARITY));
		return 0;
	default:
		return kfd_refuse(-EINVAL, "there is no attribute %u", attr->type);
	}
}

static void svm_change_apply(struct svm_attrs *attrs, const void *data)
{
	const struct svm_change *change = data;
	const struct svm_attrs *mask = &change->mask, *value = &change->value;
	const struct svm_attrs old = attrs->registered ? *attrs : change->defaults;

	attrs->flags = (old.flags & ~mask->flags) | value->flags;
	attrs->access = (old.access & ~mask->access) | value->access;
	attrs->in_place = (old.in_place & ~mask->in_place) | value->in_place;
	attrs->preferred = mask->preferred ? value->preferred : old.preferred;
	attrs->prefetch = mask->prefetch ? value->prefetch : old.prefetch;
	attrs->granularity = mask->granularity ? value->granularity : old.granularity;
	attrs->registered = true;
}

/* Whether a GPU's entries may allow more than the new attributes do, or have the wrong tags. */
static bool svm_change_revokes(const struct svm_change *change, const struct kfd_vm *vm)
{
	u16 denied = change->mask.access & ~(change->value.access | change->value.in_place);

	return (denied & BIT(svm_gpu_index(vm))) ||
	       (change->value.flags & KFD_IOCTL_SVM_FLAG_GPU_RO) ||
	       (change->mask.flags & KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED);
}

/*
 * Checks that a range may be SVM. The answer is valid only while the caller
 * keeps holding the process's lock and mmap_lock.
 */
static int svm_check_span(struct kfd_process *process, const struct kfd_ioctl_svm_args *args)
{
	struct kfd_vm *vm;
	u64 end;
	int err;

	if (check_add_overflow(args->start_addr, args->size, &end))
		return kfd_refuse(-EOVERFLOW, "the range wraps");
	if (end > KFD_VM_END)
		return kfd_refuse(-EFAULT, "the range ends beyond a GPU's addresses");

	err = kfd_mirror_check(process->mm, args->start_addr, end, false);
	if (err)
		return err;

	kfd_for_each_vm(vm, process)
		if (kfd_vm_find(vm, PFN_DOWN(args->start_addr), PFN_DOWN(end) - 1))
			return kfd_refuse(-EADDRINUSE, "GPU %#x has a buffer in the range",
					  vm->dev->gpu_id);
	return 0;
}

static int svm_change_commit(struct kfd_svm *svm, struct svm_change *change, unsigned long first,
			     unsigned long last, struct svm_spares *spares)
{
	struct kfd_vm *vm;
	int err;

	guard(mutex)(&svm->update_lock);

	if (svm_ranges_are_full(&svm->ranges))
		return kfd_refuse(-ENOMEM, "attributes would change at more than %d places",
				  SVM_MAX_BOUNDARIES);
	if (!kfd_ram_may_grow(svm->process))
		return kfd_refuse(-ENOMEM, "RAM is too short for more ranges");
	if (!svm->process->xnack) {
		err = svm_charge(svm, svm->ranges.registered +
				 svm_ranges_count_new(&svm->ranges, first, last), false);
		if (err)
			return err;
	}

	change->defaults = svm_default_attrs(svm->process);
	svm_ranges_update(&svm->ranges, first, last, spares, svm_change_apply, change);
	svm_count_boundaries(svm, svm->ranges.count);

	guard(mutex)(&svm->process->vm_lock);

	kfd_for_each_vm(vm, svm->process) {
		if (svm_change_revokes(change, vm))
			kfd_vm_invalidate_tagged(vm, first, last, KFD_PTE_SVM);
		if (change->mask.flags & ~change->value.flags & KFD_IOCTL_SVM_FLAG_GPU_EXEC)
			kfd_vm_forget_shared_code(vm);
	}
	return 0;
}

static bool svm_has_acquired_vm(const struct kfd_process *process)
{
	const struct kfd_vm *vm;

	lockdep_assert_held(&process->lock);

	kfd_for_each_vm(vm, process)
		if (vm->drm_file)
			return true;
	return false;
}

static int svm_set(struct kfd_process *process, const struct kfd_ioctl_svm_args *args,
		   unsigned long first, unsigned long last)
{
	struct svm_change change = {};
	struct svm_spares spares = {};
	unsigned int i;
	int err;

	if (!svm_has_acquired_vm(process))
		return kfd_refuse(-EINVAL, "ACQUIRE_VM has to come first");

	for (i = 0; i < args->nattr; i++) {
		err = svm_change_add(&change, process, &args->attrs[i]);
		if (err)
			return err;
	}

	err = svm_spares_fill(&spares, GFP_KERNEL_ACCOUNT) ?: mmap_read_lock_killable(process->mm);
	if (!err) {
		err = svm_check_span(process, args) ?:
		      svm_change_commit(process->svm, &change, first, last, &spares);
		mmap_read_unlock(process->mm);
	}
	svm_spares_free(&spares);
	return err;
}

/*
 * Returns the attributes that all registered pages of a range have in common, and sets
 * @any_flags to the union of their flags.
 */
static struct svm_attrs svm_intersect(struct kfd_svm *svm, unsigned long first, unsigned long last,
				      u32 *any_flags)
{
	struct svm_attrs all = svm_default_attrs(svm->process);
	struct svm_range range;

	*any_flags = all.flags;
	svm_for_each_range(range, &svm->ranges, first, last) {
		const struct svm_attrs *one = &range.attrs;

		if (!one->registered)
			continue;
		if (!all.registered) {
			all = *one;
			*any_flags = 0;
		}

		*any_flags |= one->flags;
		all.flags &= one->flags;
		all.access &= one->access;
		all.in_place &= one->in_place;
		all.granularity = min(all.granularity, one->granularity);
		if (all.preferred != one->preferred)
			all.preferred = SVM_LOCATION_NONE;
		if (all.prefetch != one->prefetch)
			all.prefetch = SVM_LOCATION_NONE;
	}
	return all;
}

static int svm_answer(struct kfd_process *process, const struct svm_attrs *all, u32 any_flags,
		      struct kfd_ioctl_svm_attribute *attr)
{
	int gpu;

	switch (attr->type) {
	case KFD_IOCTL_SVM_ATTR_PREFERRED_LOC:
		attr->value = svm_location_id(process, all->preferred);
		return 0;
	case KFD_IOCTL_SVM_ATTR_PREFETCH_LOC:
		attr->value = svm_location_id(process, all->prefetch);
		return 0;
	case KFD_IOCTL_SVM_ATTR_ACCESS:
		gpu = svm_parse_gpu(process, attr->value);
		if (gpu < 0)
			return gpu;
		if (!(all->access & BIT(gpu)))
			attr->type = all->in_place & BIT(gpu) ? KFD_IOCTL_SVM_ATTR_ACCESS_IN_PLACE :
								KFD_IOCTL_SVM_ATTR_NO_ACCESS;
		return 0;
	case KFD_IOCTL_SVM_ATTR_SET_FLAGS:
		attr->value = all->flags;
		return 0;
	case KFD_IOCTL_SVM_ATTR_CLR_FLAGS:
		attr->value = ~any_flags;
		return 0;
	case KFD_IOCTL_SVM_ATTR_GRANULARITY:
		attr->value = all->granularity;
		return 0;
	default:
		return kfd_refuse(-EINVAL, "attribute %u cannot be asked for", attr->type);
	}
}

static int svm_get(struct kfd_process *process, struct kfd_ioctl_svm_args *args,
		   unsigned long first, unsigned long last)
{
	struct svm_attrs all;
	unsigned int i;
	u32 any_flags;
	int err;

	if (mmap_read_lock_killable(process->mm))
		return -EINTR;
	err = svm_check_span(process, args);
	mmap_read_unlock(process->mm);
	if (err)
		return err;

	all = svm_intersect(process->svm, first, last, &any_flags);
	for (i = 0; !err && i < args->nattr; i++)
		err = svm_answer(process, &all, any_flags, &args->attrs[i]);
	return err;
}

/*
 * Plans the prefetch of the range at @move->first, and returns whether it has a prefetch
 * location. The pages go to RAM instead if a GPU that cannot migrate them by faulting could
 * not reach them there.
 */
static bool svm_plan_prefetch(struct kfd_svm *svm, struct svm_move *move, unsigned long last)
{
	struct kfd_process *process = svm->process;
	struct svm_range range;
	struct kfd_vm *vm;
	u16 never_fault;

	guard(mutex)(&process->vm_lock);

	range = svm_find_range(svm, move->first);
	never_fault = range.attrs.in_place | (process->xnack ? 0 : range.attrs.access);
	move->last = min(range.last, last);
	move->to = svm_gpu_at(process, range.attrs.prefetch);
	/* An always-mapped range is usually a queue's save area: large, and rarely written. */
	move->written_only = range.attrs.flags & KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED;
	kfd_for_each_vm(vm, process)
		if ((vm == move->to || (never_fault & BIT(svm_gpu_index(vm)))) &&
		    !svm_reaches(vm, move->to))
			move->to = NULL;
	return range.attrs.prefetch != SVM_LOCATION_NONE;
}

/* A page that cannot move stays where it is, and works there. */
static void svm_prefetch(struct kfd_svm *svm, unsigned long first, unsigned long last)
{
	struct svm_move move = { .first = first, .trigger = KFD_MIGRATE_TRIGGER_PREFETCH };

	for (; move.first <= last && !fatal_signal_pending(current); move.first = move.last + 1) {
		if (svm_plan_prefetch(svm, &move, last) && svm_migrate(svm, &move) < 0)
			return;
		cond_resched();
	}
}

static bool svm_asks_for_prefetch(const struct kfd_ioctl_svm_args *args)
{
	unsigned int i;

	for (i = 0; i < args->nattr; i++)
		if (args->attrs[i].type == KFD_IOCTL_SVM_ATTR_PREFETCH_LOC)
			return args->op == KFD_IOCTL_SVM_OP_SET_ATTR;
	return false;
}

int svm_ioctl(struct kfd_process *process, struct kfd_ioctl_svm_args *args)
{
	unsigned long first = PFN_DOWN(args->start_addr), last = first + PFN_DOWN(args->size) - 1;
	int err;

	if (!args->start_addr || !args->size)
		return kfd_refuse(-EINVAL, "the address or the size is zero");
	if (!PAGE_ALIGNED(args->start_addr | args->size))
		return kfd_refuse(-EINVAL, "the address or the size is no multiple of a page");

	if (mutex_lock_killable(&process->lock))
		return -EINTR;
	if (args->op == KFD_IOCTL_SVM_OP_SET_ATTR)
		err = svm_set(process, args, first, last);
	else if (args->op == KFD_IOCTL_SVM_OP_GET_ATTR)
		err = svm_get(process, args, first, last);
	else
		err = kfd_refuse(-EINVAL, "there is no operation %u", args->op);
	mutex_unlock(&process->lock);

	if (IS_ENABLED(CONFIG_DEVICE_PRIVATE) && !err && svm_asks_for_prefetch(args))
		svm_prefetch(process->svm, first, last);
	return err;
}
