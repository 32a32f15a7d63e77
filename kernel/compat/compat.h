/* SPDX-License-Identifier: GPL-2.0 */
/* Newer kernels' interfaces, for kernels that lack them. See probes.c. */
#ifndef KFDKIT_COMPAT_H
#define KFDKIT_COMPAT_H

#include <linux/memremap.h>
#include <linux/mm.h>
#include <linux/pci.h>
#include <linux/workqueue.h>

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

#ifndef HAVE_VMA_IS_COW_MAPPING
#define vma_is_cow_mapping(vma) is_cow_mapping((vma)->vm_flags)
#endif

#ifndef HAVE_ZAP_SPECIAL_VMA_RANGE
#define zap_special_vma_range zap_vma_ptes
#endif

#ifndef HAVE_PAGE_PGMAP
#define page_pgmap(page) ((page)->pgmap)
#endif

#ifndef HAVE_GET_DEV_PAGEMAP_BY_PFN
#define get_dev_pagemap(pfn) get_dev_pagemap(pfn, NULL)
#endif

#ifndef HAVE_ZONE_DEVICE_PAGE_INIT_PGMAP
/* For single pages, which already have their pagemap. */
#define zone_device_page_init(page, ...) zone_device_page_init(page)
#endif

/*
 * Adds to the resident set of @mm. add_mm_counter() would do that, but it calls a tracepoint
 * that is not exported to modules.
 */
static inline void mm_add_shmem_pages(struct mm_struct *mm, long pages)
{
#ifdef HAVE_PERCPU_RSS
	percpu_counter_add(&mm->rss_stat[MM_SHMEMPAGES], pages);
#else
	atomic_long_add(pages, &mm->rss_stat.count[MM_SHMEMPAGES]);
#endif
}

#ifndef HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifndef HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

#endif /* KFDKIT_COMPAT_H */
