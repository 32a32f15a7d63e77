// SPDX-License-Identifier: GPL-2.0
/*
 * Joins the KFD core to shared virtual memory and to the virtual GPU. The module's
 * name contains "amdgpu" because rocminfo looks for that word among loaded modules.
 */
#include <linux/module.h>

#include "amdgpu_alias.h"
#include "amdgpu_hmm/svm_process.h"
#include "amdkfd/kfd_atomics_sysfs.h"
#include "amdkfd/kfd_chardev.h"
#include "compat/compat.h"
#include "vgpu/vgpu_card.h"
#include "vgpu/vgpu_configfs.h"
#include "vgpu/vgpu_drv.h"

static bool atomics_only;
module_param(atomics_only, bool, 0444);
MODULE_PARM_DESC(atomics_only, "Only judge the PCIe paths of real GPUs, and offer no KFD");

/*
 * Everything that can fail comes before the first device node appears. Otherwise a program
 * could open that node, and keep a file of a module whose failed load frees its code.
 */
static int __init kfdkit_init(void)
{
	int err;

	if (atomics_only)
		return kfd_atomics_sysfs_init();

	err = vgpu_cards_check() ?: amdgpu_alias_init();
	if (err)
		return err;
	err = kfd_atomics_sysfs_init();
	if (err)
		goto err_alias;
	err = vgpu_init();
	if (err)
		goto err_atomics;
	err = kfd_chardev_init(&svm_ops);
	if (err)
		goto err_vgpu;

	vgpu_cards_init();
	vgpu_configfs_init();
	amdgpu_alias_start();
	return 0;

err_vgpu:
	vgpu_exit();
err_atomics:
	kfd_atomics_sysfs_exit();
err_alias:
	amdgpu_alias_exit();
	return err;
}
module_init(kfdkit_init);

static void __exit kfdkit_exit(void)
{
	if (!atomics_only) {
		amdgpu_alias_exit();
		vgpu_configfs_exit();
		vgpu_cards_exit();
		kfd_chardev_exit();
		vgpu_exit();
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
