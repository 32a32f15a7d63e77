/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_CONFIGFS_H
#define VGPU_CONFIGFS_H

#include <linux/kconfig.h>

#if IS_ENABLED(CONFIG_CONFIGFS_FS)
void vgpu_configfs_init(void);
void vgpu_configfs_exit(void);
#else
static inline void vgpu_configfs_init(void)
{
}

static inline void vgpu_configfs_exit(void)
{
}
#endif

#endif /* VGPU_CONFIGFS_H */
