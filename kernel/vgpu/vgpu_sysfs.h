/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_SYSFS_H
#define VGPU_SYSFS_H

struct attribute_group;
struct device;

extern const struct attribute_group *vgpu_device_groups[];
int vgpu_hwmon_register(struct device *device);

#endif /* VGPU_SYSFS_H */
