/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFDKIT_SYSFS_H
#define KFDKIT_SYSFS_H

#include <linux/kobject.h>

struct kfd_device;
struct kfd_dir;

/* One "key value" line of a properties file. */
struct kfd_property {
	const char *key;
	u64 value;
};

struct kfd_dir *kfd_dir_create(struct kobject *parent, const char *name);
void kfd_dir_fail(struct kfd_dir *dir);
int kfd_dir_error(struct kfd_dir *dir);
void kfd_dir_remove(struct kfd_dir *dir);
void kfd_dir_guard(struct kfd_dir *root, bool (*may_see)(struct kfd_device *gpu));
void kfd_dir_begin_update(struct kfd_dir *root);
int kfd_dir_end_update(struct kfd_dir *root);

__printf(3, 4)
struct kfd_dir *kfd_dir_add(struct kfd_dir *parent, struct kfd_device *gpu, const char *fmt, ...);
__printf(3, 4)
void kfd_dir_add_text(struct kfd_dir *dir, const char *name, const char *fmt, ...);
__printf(3, 4)
void kfd_dir_add_counter(struct kfd_dir *dir, const atomic64_t *counter, const char *fmt, ...);
void kfd_dir_add_properties(struct kfd_dir *dir, const char *name,
			    const struct kfd_property *properties, size_t count);
struct kobject *kfd_dir_kobject(struct kfd_dir *dir);

#endif /* KFDKIT_SYSFS_H */
