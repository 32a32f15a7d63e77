// SPDX-License-Identifier: GPL-2.0
/*
 * Joins the KFD core to shared virtual memory and to the virtual GPU. The module's
 * name contains "amdgpu" because rocminfo looks for that word among loaded modules.
 *
 * Linux's amdgpu takes the name "kfd" even with no GPU. Beside it ours is "kfdkit",
 * and `kfdctl run` mounts that over "kfd" for one command.
 */
#include <linux/module.h>

#include "amdgpu_alias.h"
#include "amdgpu_hmm/svm.h"
#include "amdkfd/kfd_atomics.h"
#include "amdkfd/kfd_chardev.h"
#include "compat/compat.h"
#include "vgpu/vgpu.h"

static bool atomics_only;
module_param(atomics_only, bool, 0444);
MODULE_PARM_DESC(atomics_only, "Only judge the PCIe paths of real GPUs, and offer no KFD");

static int __init kfdkit_init(void)
{
	int err;

	err = kfd_atomics_sysfs_init();
	if (err || atomics_only)
		return err;

	err = kfd_chardev_init(amdgpu_is_loaded() ? "kfdkit" : "kfd", &svm_ops);
	if (err)
		goto err_atomics;

	err = vgpu_init();
	if (err)
		goto err_chardev;

	amdgpu_alias_init();
	return 0;

err_chardev:
	kfd_chardev_exit();
err_atomics:
	kfd_atomics_sysfs_exit();
	return err;
}
module_init(kfdkit_init);

static void __exit kfdkit_exit(void)
{
	if (!atomics_only) {
		amdgpu_alias_exit();
		vgpu_exit();
		kfd_chardev_exit();
	}
	kfd_atomics_sysfs_exit();
}
module_exit(kfdkit_exit);

MODULE_DESCRIPTION("AMD's KFD compute interface on a virtual GPU");
#ifdef HAVE_IMPORT_NS_NAME
MODULE_IMPORT_NS(DMA_BUF);
#else
MODULE_IMPORT_NS("DMA_BUF");
#endif
MODULE_LICENSE("GPL");
