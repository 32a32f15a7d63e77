// SPDX-License-Identifier: GPL-2.0
/*
 * Compiled by probe.sh, never linked. What stands outside the PROBE_ sections
 * is required of every kernel.
 */
#include <linux/cleanup.h>
#include <linux/device.h>
#include <linux/mm.h>

#if !defined(CONFIG_X86_64) || !defined(CONFIG_PCI)
#error "kfdkit needs an x86-64 kernel with CONFIG_PCI"
#endif
#if !defined(CONFIG_HMM_MIRROR) || !defined(CONFIG_MMU_NOTIFIER) || !IS_ENABLED(CONFIG_DRM)
#error "kfdkit needs CONFIG_HMM_MIRROR, CONFIG_MMU_NOTIFIER and CONFIG_DRM"
#endif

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
