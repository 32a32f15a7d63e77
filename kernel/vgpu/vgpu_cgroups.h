/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_CGROUPS_H
#define VGPU_CGROUPS_H

#include <linux/cgroup.h>

#include <kfdkit/vgpu_engine.h>

/* The cgroups of a process, each with a reference. */
struct vgpu_cgroups {
#ifdef CONFIG_CGROUPS
	struct cgroup *entry[CGROUP_SUBSYS_COUNT + 1];
#endif
};

#ifdef CONFIG_CGROUPS
void vgpu_cgroups_record(struct vgpu_cgroups *cgroups);
void vgpu_cgroups_put(struct vgpu_cgroups *cgroups);
bool vgpu_cgroups_contain_current(const struct vgpu_cgroups *cgroups);
int vgpu_cgroups_name_missing(const struct vgpu_cgroups *cgroups, struct vgpu_cgroup __user *user);
#else
static inline void vgpu_cgroups_record(struct vgpu_cgroups *cgroups)
{
}

static inline void vgpu_cgroups_put(struct vgpu_cgroups *cgroups)
{
}

static inline bool vgpu_cgroups_contain_current(const struct vgpu_cgroups *cgroups)
{
	return true;
}

static inline int vgpu_cgroups_name_missing(const struct vgpu_cgroups *cgroups,
					    struct vgpu_cgroup __user *user)
{
	return -ENOENT;
}
#endif

#endif /* VGPU_CGROUPS_H */
