/* SPDX-License-Identifier: GPL-2.0 */
/* Newer kernels' interfaces, for kernels that lack them. See probes.c. */
#ifndef KFDKIT_COMPAT_H
#define KFDKIT_COMPAT_H

#include <linux/mm.h>
#include <linux/pci.h>

#include "compat_features.h"

#ifndef HAVE_VM_FLAGS_SET
static inline void vm_flags_set(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags |= flags;
}

static inline void vm_flags_clear(struct vm_area_struct *vma, vm_flags_t flags)
{
	vma->vm_flags &= ~flags;
}
#endif

#ifndef HAVE_RELEASE_FAULT_LOCK
static inline void release_fault_lock(struct vm_fault *vmf)
{
	mmap_read_unlock(vmf->vma->vm_mm);
}
#endif

#ifndef HAVE_DEVICE_SET_DRIVER_OVERRIDE
/* For PCI devices only. */
static inline int device_set_driver_override(struct device *dev, const char *name)
{
	return driver_set_override(dev, &to_pci_dev(dev)->driver_override, name, strlen(name));
}
#endif

#endif /* KFDKIT_COMPAT_H */
