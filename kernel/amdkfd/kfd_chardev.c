// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/kfd. A file only names its process: in any other, such as a child after
 * fork(), every call fails with EBADF, which thunks take as their cue to reopen.
 */
#include <linux/bitfield.h>
#include <linux/cdev.h>
#include <linux/compat.h>
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kfd_bo.h"
#include "kfd_chardev.h"
#include "kfd_ioctls.h"
#include "kfd_process.h"
#include "kfd_refuse.h"
#include "kfd_svm_ops.h"
#include "kfd_topology.h"

const struct kfd_svm_ops *kfd_svm_ops;

#define kfd_refuse_foreign_file() kfd_refuse(-EBADF, "another process has opened the file")

struct kfd_ioctl {
	unsigned int cmd;
	bool locked;	/* runs under the process's lock */
	int (*handler)(struct kfd_process *process, void *data);
};

static int kfd_ioctl_unsupported(struct kfd_process *process, void *data)
{
	return kfd_refuse(-EOPNOTSUPP, "there is no debugging and no checkpointing");
}

static int kfd_ioctl_svm(struct kfd_process *process, void *data)
{
	if (kfd_process_lacks_svm(process))
		return kfd_refuse(-EPERM, "its GPUs have no shared virtual memory");
	return kfd_svm_ops->ioctl(process, data);
}

/* One argument ends in an array, which the size in the command has to cover. */
static bool kfd_ioctl_is_whole(const struct kfd_ioctl *ioctl, const void *data, unsigned int size)
{
	const struct kfd_ioctl_svm_args *svm = data;

	return ioctl->cmd != AMDKFD_IOC_SVM || size >= struct_size(svm, attrs, svm->nattr);
}

#define KFD_LOCKED(_cmd, _name) \
	[_IOC_NR(_cmd)] = { _cmd, true, kfd_ioctl_##_name }
#define KFD_UNLOCKED(_cmd, _name) \
	[_IOC_NR(_cmd)] = { _cmd, false, kfd_ioctl_##_name }

static const struct kfd_ioctl kfd_ioctls[] = {
	KFD_UNLOCKED(AMDKFD_IOC_GET_VERSION, get_version),
	KFD_UNLOCKED(AMDKFD_IOC_GET_CLOCK_COUNTERS, get_clock_counters),
	KFD_UNLOCKED(AMDKFD_IOC_GET_PROCESS_APERTURES, get_apertures),
	KFD_UNLOCKED(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, get_apertures_new),
	KFD_UNLOCKED(AMDKFD_IOC_GET_TILE_CONFIG, get_tile_config),
	KFD_LOCKED(AMDKFD_IOC_SET_MEMORY_POLICY, set_memory_policy),
	KFD_LOCKED(AMDKFD_IOC_SET_SCRATCH_BACKING_VA, set_scratch_backing),
	KFD_LOCKED(AMDKFD_IOC_SET_TRAP_HANDLER, set_trap_handler),
	KFD_LOCKED(AMDKFD_IOC_SET_XNACK_MODE, set_xnack_mode),
	KFD_LOCKED(KFDX_IOC_RUNTIME_ENABLE, runtime_enable),

	KFD_LOCKED(KFDX_IOC_CREATE_QUEUE, create_queue),
	KFD_LOCKED(AMDKFD_IOC_DESTROY_QUEUE, destroy_queue),
	KFD_LOCKED(AMDKFD_IOC_UPDATE_QUEUE, update_queue),
	KFD_LOCKED(AMDKFD_IOC_SET_CU_MASK, set_cu_mask),
	KFD_UNLOCKED(AMDKFD_IOC_GET_QUEUE_WAVE_STATE, get_wave_state),
	KFD_LOCKED(AMDKFD_IOC_ALLOC_QUEUE_GWS, alloc_queue_gws),

	KFD_LOCKED(AMDKFD_IOC_CREATE_EVENT, create_event),
	KFD_LOCKED(AMDKFD_IOC_DESTROY_EVENT, destroy_event),
	KFD_UNLOCKED(AMDKFD_IOC_SET_EVENT, set_event),
	KFD_UNLOCKED(AMDKFD_IOC_RESET_EVENT, reset_event),
	KFD_UNLOCKED(AMDKFD_IOC_WAIT_EVENTS, wait_events),
	KFD_UNLOCKED(AMDKFD_IOC_SMI_EVENTS, smi_events),

	KFD_UNLOCKED(AMDKFD_IOC_ACQUIRE_VM, acquire_vm),
	KFD_LOCKED(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, alloc_memory),
	KFD_LOCKED(AMDKFD_IOC_FREE_MEMORY_OF_GPU, free_memory),
	KFD_LOCKED(AMDKFD_IOC_MAP_MEMORY_TO_GPU, map_memory),
	KFD_LOCKED(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, unmap_memory),
	KFD_UNLOCKED(AMDKFD_IOC_AVAILABLE_MEMORY, available_memory),
	KFD_UNLOCKED(AMDKFD_IOC_SVM, svm),

	KFD_UNLOCKED(AMDKFD_IOC_GET_DMABUF_INFO, get_dmabuf_info),
	KFD_LOCKED(AMDKFD_IOC_IMPORT_DMABUF, import_dmabuf),
	KFD_LOCKED(KFDX_IOC_EXPORT_DMABUF, export_dmabuf),
	KFD_LOCKED(KFDX_IOC_IPC_EXPORT_HANDLE, ipc_export),
	KFD_LOCKED(KFDX_IOC_IPC_IMPORT_HANDLE, ipc_import),

	KFD_UNLOCKED(AMDKFD_IOC_CRIU_OP, unsupported),
	KFD_UNLOCKED(KFDX_IOC_DBG_TRAP, unsupported),
};

static int kfd_ioctl_call(const struct kfd_ioctl *ioctl, struct kfd_process *process, void *data)
{
	int err;

	if (!ioctl->locked)
		return ioctl->handler(process, data);

	if (mutex_lock_killable(&process->lock))
		return -EINTR;
	err = ioctl->handler(process, data);
	mutex_unlock(&process->lock);
	return err;
}

/*
 * Only the number picks the call, because arguments grow between versions: a
 * short one is extended with zeroes. Results go back after a failure too.
 */
static long kfd_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct kfd_process *process = file->private_data;
	unsigned int nr = _IOC_NR(cmd), user_size = _IOC_SIZE(cmd);
	void __user *user = (void __user *)arg;
	const struct kfd_ioctl *ioctl;
	u64 small[16] = {};
	void *data = small;
	unsigned int size;
	int err;

	ioctl = &kfd_ioctls[array_index_nospec(nr, ARRAY_SIZE(kfd_ioctls))];
	if (nr >= ARRAY_SIZE(kfd_ioctls) || !ioctl->handler)
		return kfd_refuse(-ENOTTY, "ioctl number %#x is unknown", nr);
	if (process->mm != current->mm)
		return kfd_refuse_foreign_file();

	size = max_t(unsigned int, user_size, _IOC_SIZE(ioctl->cmd));
	if (size > sizeof(small)) {
		data = kzalloc(size, GFP_KERNEL);
		if (!data)
			return -ENOMEM;
	}

	if ((ioctl->cmd & IOC_IN) && copy_from_user(data, user, user_size)) {
		err = -EFAULT;
	} else if (!kfd_ioctl_is_whole(ioctl, data, user_size)) {
		err = kfd_refuse(-EINVAL, "the size in the command does not cover the attributes");
	} else {
		err = kfd_ioctl_call(ioctl, process, data);
		if ((ioctl->cmd & IOC_OUT) && copy_to_user(user, data, user_size))
			err = -EFAULT;
	}

	if (data != small)
		kfree(data);
	/* A bad pointer and a lack of memory are no checks, but are told too. */
	if (err == -EFAULT || err == -ENOMEM)
		kfd_refuse(err, "%ps has failed", ioctl->handler);
	return err;
}

static int kfd_mmap_registers(struct kfd_vm *vm, bool doorbells, struct vm_area_struct *vma)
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

static int kfd_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct kfd_process *process = file->private_data;
	u64 offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	struct kfd_vm *vm = kfd_process_vm(process, FIELD_GET(KFD_MMAP_GPU_ID, offset));

	if (process->mm != vma->vm_mm)
		return kfd_refuse_foreign_file();

	switch (FIELD_GET(KFD_MMAP_KIND, offset)) {
	case KFD_MMAP_DOORBELLS:
		return kfd_mmap_registers(vm, true, vma);
	case KFD_MMAP_MMIO:
		return kfd_mmap_registers(vm, false, vma);
	case KFD_MMAP_EVENTS:
		return kfd_events_mmap(&process->events, vma);
	default:
		return kfd_refuse(-EINVAL, "the offset %#llx names nothing", offset);
	}
}

static int kfd_open(struct inode *inode, struct file *file)
{
	if (in_compat_syscall())
		return kfd_refuse(-EPERM, "it is a 32-bit program");
	/* A process that came before the GPUs would never see them. */
	if (THIS_MODULE->state == MODULE_STATE_COMING)
		return kfd_refuse(-EAGAIN, "the module is still loading");

	file->private_data = kfd_process_open();
	return PTR_ERR_OR_ZERO(file->private_data);
}

static int kfd_release(struct inode *inode, struct file *file)
{
	kfd_process_put(file->private_data);
	return 0;
}

static const struct file_operations kfd_fops = {
	.owner = THIS_MODULE,
	.open = kfd_open,
	.release = kfd_release,
	.unlocked_ioctl = kfd_ioctl,
	.mmap = kfd_mmap,
};

/* One name of the device. Tools expect a class and a device of the same name, and no parent. */
struct kfd_name {
	struct class class;
	struct device *device;
	unsigned int minor;
};

#define KFD_NAME_COUNT	2

static struct kfd_name kfd_own_name = { .class.name = "kfdkit", .minor = 0 };
static struct kfd_name kfd_alias = { .class.name = "kfd", .minor = 1 };
static struct cdev kfd_cdev;
static dev_t kfd_first_number;

static int kfd_name_add(struct kfd_name *name)
{
	int err = class_register(&name->class);

	if (err)
		return err;

	name->device = device_create(&name->class, NULL, kfd_first_number + name->minor, NULL, "%s",
				     name->class.name);
	if (IS_ERR(name->device))
		class_unregister(&name->class);
	return PTR_ERR_OR_ZERO(name->device);
}

static void kfd_name_remove(struct kfd_name *name)
{
	device_unregister(name->device);
	class_unregister(&name->class);
}

/* Makes /dev/kfd, and /sys/class/kfd/kfd with links to the folders of /sys/class/kfdkit/kfdkit. */
int kfd_chardev_add_alias(void)
{
	struct kobject *own = &kfd_own_name.device->kobj, *alias;
	int err = kfd_name_add(&kfd_alias);

	if (err)
		return err;

	alias = &kfd_alias.device->kobj;
	err = compat_only_sysfs_link_entry_to_kobj(alias, own, "topology", NULL) ?:
	      compat_only_sysfs_link_entry_to_kobj(alias, own, "proc", NULL);
	if (err)
		kfd_name_remove(&kfd_alias);
	return err;
}

/* Another driver can have the names as soon as this returns. Open files keep working. */
void kfd_chardev_remove_alias(void)
{
	kfd_name_remove(&kfd_alias);
}

/* Makes /dev/kfdkit. It cannot be opened unless this succeeds. */
int kfd_chardev_init(const struct kfd_svm_ops *svm_ops)
{
	int err;

	kfd_svm_ops = svm_ops;
	err = alloc_chrdev_region(&kfd_first_number, 0, KFD_NAME_COUNT, kfd_own_name.class.name);
	if (err)
		return err;

	err = kfd_name_add(&kfd_own_name);
	if (err)
		goto err_region;

	err = kfd_topology_init(&kfd_own_name.device->kobj);
	if (err)
		goto err_name;

	err = kfd_processes_init(&kfd_own_name.device->kobj);
	if (err)
		goto err_topology;

	cdev_init(&kfd_cdev, &kfd_fops);
	kfd_cdev.owner = THIS_MODULE;
	err = cdev_add(&kfd_cdev, kfd_first_number, KFD_NAME_COUNT);
	if (err)
		goto err_processes;
	return 0;

err_processes:
	kfd_processes_exit();
err_topology:
	kfd_topology_exit();
err_name:
	kfd_name_remove(&kfd_own_name);
err_region:
	unregister_chrdev_region(kfd_first_number, KFD_NAME_COUNT);
	return err;
}

void kfd_chardev_exit(void)
{
	cdev_del(&kfd_cdev);
	kfd_processes_exit();
	kfd_topology_exit();
	kfd_name_remove(&kfd_own_name);
	unregister_chrdev_region(kfd_first_number, KFD_NAME_COUNT);
}
