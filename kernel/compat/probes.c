// SPDX-License-Identifier: GPL-2.0
/*
 * Compiled by probe.sh, never linked. Each PROBE_ section compiles only if the
 * kernel has the interface. requirements.sh lists what every kernel must have.
 */
#include <linux/device.h>
#include <linux/memremap.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#ifdef PROBE_VM_FLAGS_SET
void *probe = vm_flags_set;
#endif

#ifdef PROBE_RELEASE_FAULT_LOCK
void *probe = release_fault_lock;
#endif

#ifdef PROBE_DEVICE_SET_DRIVER_OVERRIDE
void *probe = device_set_driver_override;
#endif

#ifdef PROBE_DRM_DRIVER_DATE
#include <drm/drm_drv.h>
size_t probe = offsetof(struct drm_driver, date);
#endif

#ifdef PROBE_IMPORT_NS_NAME
MODULE_IMPORT_NS(DMA_BUF);
#endif

#ifdef PROBE_VMA_IS_COW_MAPPING
void *probe = vma_is_cow_mapping;
#endif

#ifdef PROBE_ZAP_SPECIAL_VMA_RANGE
void *probe = zap_special_vma_range;
#endif

#ifdef PROBE_PAGE_PGMAP
void *probe = page_pgmap;
#endif

#ifdef PROBE_FOLIO_FREE
size_t probe = offsetof(struct dev_pagemap_ops, folio_free);
#endif

#ifdef PROBE_GET_DEV_PAGEMAP_BY_PFN
size_t probe = sizeof(get_dev_pagemap(0));
#endif

#ifdef PROBE_ZONE_DEVICE_PAGE_INIT_PGMAP
size_t probe = sizeof((zone_device_page_init(NULL, NULL, 0), 0));
#endif

#ifdef PROBE_PERCPU_RSS
size_t probe = offsetof(struct mm_struct, rss_stat[MM_SHMEMPAGES]);
#endif

#ifdef PROBE_SYSTEM_DFL_WQ
void *probe = &system_dfl_wq;
#endif

#ifdef PROBE_WQ_PERCPU
int probe = WQ_PERCPU;
#endif
