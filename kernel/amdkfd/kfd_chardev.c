// SPDX-License-Identifier: GPL-2.0
/*
 * The character device /dev/kfd, and its names in /dev and sysfs.
 *
 * An open file has no state of its own: it only points to the opener's struct kfd_process, or
 * after CREATE_PROCESS to a secondary context that ends with the file. In any other process,
 * such as a child after fork(), every call fails with EBADF, which tells a thunk to open the
 * device again.
 */
#include <linux/bitfield.h>
#include <linux/cdev.h>
#include <linux/compat.h>
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/module.h>

#include "kfd_chardev.h"
#include "kfd_events.h"
#include "kfd_inspect.h"
#include "kfd_ioctls.h"
#include "kfd_lifecycle.h"
#include "kfd_mmap.h"
#include "kfd_process.h"
#include "kfd_refuse.h"
#include "kfd_registers.h"
#include "kfd_svm_ops.h"
#include "kfd_topology.h"

static int kfd_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct kfd_process *process = READ_ONCE(file->private_data);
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
	/* A process keeps the GPUs that it finds now, so it must not start before all are there. */
	if (THIS_MODULE->state == MODULE_STATE_COMING)
		return kfd_refuse(-EAGAIN, "the module is still loading");

	file->private_data = kfd_process_open();
	return PTR_ERR_OR_ZERO(file->private_data);
}

static int kfd_release(struct inode *inode, struct file *file)
{
	struct kfd_process *process = file->private_data;

	if (process->parent)
		kfd_process_end_child(process);
	else
		kfd_process_put(process);
	return 0;
}

static const struct file_operations kfd_fops = {
	.owner = THIS_MODULE,
	.open = kfd_open,
	.release = kfd_release,
	.unlocked_ioctl = kfd_ioctl,
	.mmap = kfd_mmap,
	.show_fdinfo = kfd_inspect_show_fdinfo,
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

/* Creates /dev/kfd, and /sys/class/kfd/kfd with links into /sys/class/kfdkit/kfdkit. */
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

/* Another driver can register the names as soon as this returns. Open files keep working. */
void kfd_chardev_remove_alias(void)
{
	kfd_name_remove(&kfd_alias);
}

/* Creates /dev/kfdkit. The device becomes usable last, so a failure leaves no open file. */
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
