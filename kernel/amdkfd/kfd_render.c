// SPDX-License-Identifier: GPL-2.0
/*
 * The GPU address space (VM) of each open file of a GPU's DRM nodes.
 *
 * As in Linux, every file has a VM of its own. It is created on first use, inside a private
 * struct kfd_process that has nothing else. Only the process that created it may use it,
 * because that process is charged for its work.
 *
 * ACQUIRE_VM replaces that VM with the caller's KFD VM, and moves the mappings over. From then
 * on the whole file serves that process alone, even if the descriptor is inherited or passed
 * on.
 */
#include <linux/file.h>
#include <linux/kfd_ioctl.h>

#include <drm/drm_drv.h>

#include "kfd_device.h"
#include "kfd_lifecycle.h"
#include "kfd_process.h"
#include "kfd_refuse.h"
#include "kfd_render.h"
#include "kfd_ring.h"
#include "kfd_smi.h"
#include "kfd_vm.h"

static void kfd_render_drop_vm(struct kfd_vm *vm)
{
	if (vm && vm->process->is_private)
		kfd_process_end_child(vm->process);
	else if (vm)
		kfd_process_put(vm->process);
}

static void kfd_render_set_vm(struct kfd_render_file *render, struct kfd_vm *vm)
{
	spin_lock(&render->peek_lock);
	render->vm = vm;
	spin_unlock(&render->peek_lock);
}

static int kfd_render_check_maker(struct kfd_render_file *render)
{
	lockdep_assert_held(&render->lock);

	if (render->vm->process->mm != current->mm)
		return kfd_refuse(-EACCES, "the file's address space is another process's");
	return 0;
}

static int kfd_render_prepare_vm(struct kfd_render_file *render)
{
	struct kfd_process *process;

	lockdep_assert_held(&render->lock);

	if (render->vm)
		return kfd_render_check_maker(render);

	process = kfd_process_create_private(render->dev);
	if (IS_ERR(process))
		return PTR_ERR(process);
	kfd_render_set_vm(render, &process->vms[0]);
	return 0;
}

/* Drops the VM of a file that is being closed. */
void kfd_render_release_vm(struct kfd_render_file *render)
{
	kfd_render_drop_vm(render->vm);
	render->vm = NULL;
}

/* Returns the file's VM, which is created if need be, with the file and the VM's process locked. */
struct kfd_vm *kfd_render_lock_vm(struct kfd_render_file *render)
{
	int err;

	if (mutex_lock_killable(&render->lock))
		return ERR_PTR(-EINTR);

	err = kfd_render_prepare_vm(render) ?: mutex_lock_killable(&render->vm->process->lock);
	if (err) {
		mutex_unlock(&render->lock);
		return ERR_PTR(err);
	}
	if (render->vm->process->released) {
		kfd_render_unlock_vm(render);
		return ERR_PTR(kfd_refuse(-ENODEV, "the context that acquired the file has ended"));
	}
	return render->vm;
}

/*
 * Like kfd_render_lock_vm(), for a file that has a VM already. Any process that has the file
 * may call this, because unmapping is charged to nobody.
 */
struct kfd_vm *kfd_render_lock_vm_to_unmap(struct kfd_render_file *render)
{
	if (mutex_lock_killable(&render->lock))
		return ERR_PTR(-EINTR);

	if (mutex_lock_killable(&render->vm->process->lock)) {
		mutex_unlock(&render->lock);
		return ERR_PTR(-EINTR);
	}
	return render->vm;
}

void kfd_render_unlock_vm(struct kfd_render_file *render)
{
	mutex_unlock(&render->vm->process->lock);
	mutex_unlock(&render->lock);
}

/* Returns the file's address space with a reference to its process, or NULL if it has none. */
struct kfd_vm *kfd_render_get_vm(struct kfd_render_file *render)
{
	struct kfd_vm *vm;

	if (mutex_lock_killable(&render->lock))
		return ERR_PTR(-EINTR);
	vm = render->vm;
	if (vm)
		kfd_process_get(vm->process);
	mutex_unlock(&render->lock);
	return vm;
}

/* Waits for the jobs submitted so far, with no lock held. Returns false if the file has no VM. */
bool kfd_render_wait_for_jobs(struct kfd_render_file *render)
{
	struct kfd_vm *vm = kfd_render_get_vm(render);

	if (IS_ERR_OR_NULL(vm))
		return false;

	kfd_ring_drain(vm);
	kfd_process_put(vm->process);
	return true;
}

/* Copies the mappings and job numbers of @from into the empty VM @to: all, or none. */
static int kfd_render_copy_vm(struct kfd_vm *to, struct kfd_vm *from)
{
	struct kfd_mapping *mapping;
	unsigned long page = 0;
	int err = 0;

	mutex_lock_nested(&from->process->lock, SINGLE_DEPTH_NESTING);
	while (!err && (mapping = kfd_vm_find(from, page, ULONG_MAX))) {
		page = mapping->node.last + 1;
		err = PTR_ERR_OR_ZERO(kfd_vm_map(to, PFN_PHYS(mapping->node.start),
						 PFN_PHYS(page - mapping->node.start), mapping));
		cond_resched();
	}
	err = err ?: kfd_ring_continue(to, from);
	mutex_unlock(&from->process->lock);

	if (err)
		kfd_vm_unmap_all(to);
	return err;
}

#define kfd_refuse_second_file() kfd_refuse(-EBUSY, "it has acquired another file for the GPU")

static int kfd_render_acquire(struct kfd_vm *vm, struct file *filp)
{
	struct kfd_render_file *render = to_kfd_render_file(filp->private_data);
	int err;

	lockdep_assert_held(&render->lock);
	lockdep_assert_held(&vm->process->lock);

	if (vm->drm_file)
		return vm->drm_file == filp ? 0 : kfd_refuse_second_file();
	if (render->dev != vm->dev)
		return kfd_refuse(-EINVAL, "the render node is another GPU's");
	if (render->owner)
		return kfd_refuse(-EINVAL, "another process or context has acquired the file");

	if (render->vm) {
		err = kfd_render_check_maker(render) ?: kfd_render_copy_vm(vm, render->vm);
		if (err)
			return err;
	}

	/* The VM and the file now reference each other, until the process exits. */
	WRITE_ONCE(vm->drm_file, get_file(filp));
	kfd_process_get(vm->process);
	kfd_render_set_vm(render, vm);
	WRITE_ONCE(render->owner, current->mm);
	kfd_smi_report_process(vm, KFDX_SMI_EVENT_PROCESS_START);
	return 0;
}

static int kfd_render_lock_and_acquire(struct kfd_vm *vm, struct file *filp)
{
	struct kfd_render_file *render;
	struct kfd_vm *replaced;
	int err;

	if (filp->f_op != vm->dev->drm.driver->fops)
		return READ_ONCE(vm->drm_file) ? kfd_refuse_second_file() :
		       kfd_refuse(-EINVAL, "the file is no render node of ours");

	render = to_kfd_render_file(filp->private_data);
	if (!READ_ONCE(render->owner))
		kfd_render_wait_for_jobs(render);
	if (mutex_lock_killable(&render->lock))
		return -EINTR;

	replaced = render->vm;
	err = mutex_lock_killable(&vm->process->lock);
	if (!err) {
		err = kfd_render_acquire(vm, filp);
		mutex_unlock(&vm->process->lock);
	}
	if (replaced != render->vm)
		kfd_render_drop_vm(replaced);
	mutex_unlock(&render->lock);
	return err;
}

int kfd_ioctl_acquire_vm(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_acquire_vm_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpu_id);
	struct file *filp;
	int err;

	if (!vm)
		return kfd_refuse_gpu_id(args->gpu_id);
	filp = fget(args->drm_fd);
	if (!filp)
		return kfd_refuse(-EINVAL, "descriptor %d is not open", args->drm_fd);

	err = kfd_render_lock_and_acquire(vm, filp);
	fput(filp);
	return err;
}
