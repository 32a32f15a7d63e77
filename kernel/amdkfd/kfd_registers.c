// SPDX-License-Identifier: GPL-2.0
/*
 * The GPU registers that a process can map: its doorbells, and the MMIO page. Each kind is
 * a buffer that is created on first use, and that the VM keeps until the process exits.
 */
#include <linux/fs.h>
#include <linux/mm.h>

#include "kfd_bo.h"
#include "kfd_device.h"
#include "kfd_refuse.h"
#include "kfd_registers.h"

static struct kfd_bo *kfd_vm_keep(struct kfd_bo **slot, struct kfd_bo *bo)
{
	if (IS_ERR(bo))
		return bo;

	/* Pairs with kfd_mmap_registers(), which cannot take the process's lock. */
	smp_store_release(slot, bo);
	return bo;
}

/* Returns the VM's doorbells, creating them on first use. The caller gets no reference. */
struct kfd_bo *kfd_vm_doorbells(struct kfd_vm *vm)
{
	lockdep_assert_held(&vm->process->lock);

	return vm->doorbells ?: kfd_vm_keep(&vm->doorbells, vm->dev->ops->create_doorbells(vm));
}

/*
 * Returns the VM's MMIO page, creating it on first use. On a real GPU its registers flush
 * write buffers. Memory here is coherent, so a page of plain RAM will do.
 */
struct kfd_bo *kfd_vm_mmio(struct kfd_vm *vm)
{
	lockdep_assert_held(&vm->process->lock);

	return vm->mmio ?: kfd_vm_keep(&vm->mmio, kfd_bo_create(vm, KFD_DOMAIN_REGISTERS, PAGE_SIZE));
}

int kfd_mmap_registers(struct kfd_vm *vm, bool doorbells, struct vm_area_struct *vma)
{
	struct kfd_bo **slot, *bo;

	if (!vm)
		return kfd_refuse(-ENODEV, "the offset names no GPU of its own");

	slot = doorbells ? &vm->doorbells : &vm->mmio;
	/* Pairs with kfd_vm_keep(). A VM has its render node before it has registers. */
	bo = smp_load_acquire(slot);
	if (!bo)
		return kfd_refuse(-EINVAL, "it has not allocated these registers");
	return kfd_bo_mmap_registers(bo, vm->drm_file, vma);
}
