// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/kfd_atomics/ADDRESS shows the verdict of kfd_atomics.c for every AMD GPU,
 * whichever driver owns it. Without root, user space cannot read the configuration registers
 * that the verdict needs. The verdict is computed once, when the GPU appears, so reading the
 * files wakes no device.
 */
#include <linux/pm_runtime.h>
#include <linux/slab.h>

#include "kfd_atomics.h"
#include "kfd_atomics_sysfs.h"
#include "kfd_sysfs.h"

struct kfd_judged_gpu {
	struct list_head link;
	const struct pci_dev *pdev;	/* a key, never dereferenced */
	struct kfd_dir *dir;
};

/* Guards kfd_judged_gpus. Nests inside the PCI core's locks, and takes no other lock of ours. */
static DEFINE_MUTEX(kfd_judged_lock);
static LIST_HEAD(kfd_judged_gpus);
static struct kobject *kfd_atomics_dir;

/* Removes the directory of @pdev, or those of all GPUs if @pdev is NULL. */
static void kfd_atomics_forget(const struct pci_dev *pdev)
{
	struct kfd_judged_gpu *gpu, *next;

	lockdep_assert_held(&kfd_judged_lock);

	list_for_each_entry_safe(gpu, next, &kfd_judged_gpus, link) {
		if (pdev && gpu->pdev != pdev)
			continue;
		list_del(&gpu->link);
		kfd_dir_remove(gpu->dir);
		kfree(gpu);
	}
}

static int kfd_atomics_publish(struct pci_dev *pdev)
{
	static const char * const verdicts[] = {
		[KFD_VERDICT_WORKS] = "works",
		[KFD_VERDICT_DEGRADED] = "degraded",
		[KFD_VERDICT_REJECTED] = "rejected",
		[KFD_VERDICT_UNKNOWN] = "unknown",
	};
	struct kfd_judged_gpu *gpu;
	struct kfd_atomics atomics;
	int err;

	if (!kfd_pci_is_amd_gpu(pdev))
		return 0;

	gpu = kzalloc(sizeof(*gpu), GFP_KERNEL);
	if (!gpu)
		return -ENOMEM;

	/* Wake the parent port: behind a suspended one, every register reads as all ones. */
	pm_runtime_get_sync(pdev->dev.parent);
	atomics = kfd_atomics_judge(pdev);
	pm_runtime_put(pdev->dev.parent);

	guard(mutex)(&kfd_judged_lock);

	kfd_atomics_forget(pdev);
	gpu->pdev = pdev;
	gpu->dir = kfd_dir_create(kfd_atomics_dir, pci_name(pdev));
	kfd_dir_add_text(gpu->dir, "verdict", "%s\n", verdicts[atomics.verdict]);
	kfd_dir_add_text(gpu->dir, "blocked_by", "%s\n",
			 atomics.blocker ? pci_name(atomics.blocker) : "none");
	kfd_dir_add_text(gpu->dir, "reason", "%s\n", atomics.reason);
	list_add(&gpu->link, &kfd_judged_gpus);

	err = kfd_dir_error(gpu->dir);
	if (err)
		kfd_atomics_forget(pdev);
	return err;
}

static int kfd_atomics_notify(struct notifier_block *block, unsigned long action, void *data)
{
	struct pci_dev *pdev = to_pci_dev(data);

	if (action == BUS_NOTIFY_ADD_DEVICE && kfd_atomics_publish(pdev))
		pci_warn(pdev, "kfdkit: no memory to publish the verdict on PCIe atomics\n");

	if (action == BUS_NOTIFY_DEL_DEVICE) {
		guard(mutex)(&kfd_judged_lock);
		kfd_atomics_forget(pdev);
	}
	return NOTIFY_DONE;
}

static struct notifier_block kfd_atomics_notifier = {
	.notifier_call = kfd_atomics_notify,
};

int kfd_atomics_sysfs_init(void)
{
	struct pci_dev *pdev = NULL;
	int err;

	kfd_atomics_dir = kobject_create_and_add("kfd_atomics", kernel_kobj);
	if (!kfd_atomics_dir)
		return -ENOMEM;

	/* Block hot-plugging while the GPUs that are already present are judged. */
	pci_lock_rescan_remove();
	err = bus_register_notifier(&pci_bus_type, &kfd_atomics_notifier);
	for_each_pci_dev(pdev)
		err = err ?: kfd_atomics_publish(pdev);
	pci_unlock_rescan_remove();

	if (err)
		kfd_atomics_sysfs_exit();
	return err;
}

void kfd_atomics_sysfs_exit(void)
{
	bus_unregister_notifier(&pci_bus_type, &kfd_atomics_notifier);
	scoped_guard(mutex, &kfd_judged_lock)
		kfd_atomics_forget(NULL);
	kobject_put(kfd_atomics_dir);
}
