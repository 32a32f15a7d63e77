// SPDX-License-Identifier: GPL-2.0
/*
 * Joins the KFD core to shared virtual memory and to the virtual GPU. The module's
 * name contains "amdgpu" because rocminfo looks for that word among loaded modules.
 */
#include <linux/module.h>

#include "amdgpu_hmm/svm.h"
#include "amdkfd/kfd_chardev.h"
#include "vgpu/vgpu.h"

static int __init kfdkit_init(void)
{
	int err;

	err = kfd_chardev_init(&svm_ops);
	if (err)
		return err;

	err = vgpu_init();
	if (err)
		kfd_chardev_exit();
	return err;
}
module_init(kfdkit_init);

static void __exit kfdkit_exit(void)
{
	vgpu_exit();
	kfd_chardev_exit();
}
module_exit(kfdkit_exit);

MODULE_DESCRIPTION("AMD's KFD compute interface on a virtual GPU");
MODULE_IMPORT_NS(DMA_BUF);
MODULE_LICENSE("GPL");
