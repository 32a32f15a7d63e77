// SPDX-License-Identifier: GPL-2.0
/* /dev/kfd-engine, which one privileged process opens to accept contexts. */
#include <linux/device.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched/mm.h>

#include <kfdkit/vgpu_engine.h>

#include "amdkfd/kfd_refuse.h"
#include "vgpu_crashes.h"
#include "vgpu_engine.h"
#include "vgpu_worker.h"

static atomic_t vgpu_engine_attached;

static long vgpu_engine_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	if (file->private_data != current->mm)
		return kfd_refuse(-EPERM, "another process has opened the device");
	if (cmd != VGPU_IOC_ACCEPT)
		return kfd_refuse(-ENOTTY, "the device has no ioctl %#x", cmd);
	if (arg != VGPU_INTERFACE_VERSION)
		return kfd_refuse(-EPROTO, "the engine has interface version %lu, not %d", arg,
				  VGPU_INTERFACE_VERSION);
	return vgpu_worker_open();
}

static int vgpu_engine_open(struct inode *inode, struct file *file)
{
	/* An engine reaches the GPU memory of every client. */
	if (!capable(CAP_SYS_ADMIN))
		return kfd_refuse(-EPERM, "an engine needs CAP_SYS_ADMIN");
	if (!current->mm)
		return kfd_refuse(-EINVAL, "an engine needs an address space");
	/* The load may still fail, which would free the module under the open file. */
	if (THIS_MODULE->state == MODULE_STATE_COMING)
		return kfd_refuse(-EAGAIN, "the module is still loading");
	if (atomic_xchg(&vgpu_engine_attached, 1))
		return kfd_refuse(-EBUSY, "another engine has the device open");

	mmgrab(current->mm);
	file->private_data = current->mm;
	return nonseekable_open(inode, file);
}

static int vgpu_engine_release(struct inode *inode, struct file *file)
{
	mmdrop(file->private_data);
	atomic_set(&vgpu_engine_attached, 0);
	return 0;
}

static const struct file_operations vgpu_engine_fops = {
	.owner = THIS_MODULE,
	.open = vgpu_engine_open,
	.release = vgpu_engine_release,
	.unlocked_ioctl = vgpu_engine_ioctl,
};

static ssize_t attached_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", atomic_read(&vgpu_engine_attached));
}
static DEVICE_ATTR_RO(attached);

static ssize_t own_crashes_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", vgpu_crashes_of_current());
}
static DEVICE_ATTR_RO(own_crashes);

static ssize_t interface_version_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%d\n", VGPU_INTERFACE_VERSION);
}
static DEVICE_ATTR_RO(interface_version);

static struct attribute *vgpu_engine_attrs[] = {
	&dev_attr_attached.attr,
	&dev_attr_interface_version.attr,
	&dev_attr_own_crashes.attr,
	NULL
};
ATTRIBUTE_GROUPS(vgpu_engine);

static struct miscdevice vgpu_engine_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "kfd-engine",
	.fops = &vgpu_engine_fops,
	.groups = vgpu_engine_groups,
	.mode = 0600,
};

int vgpu_engine_init(void)
{
	return misc_register(&vgpu_engine_device);
}

void vgpu_engine_exit(void)
{
	misc_deregister(&vgpu_engine_device);
	vgpu_crashes_exit();
}
