// SPDX-License-Identifier: GPL-2.0
/*
 * Trees of read-only sysfs files, built once and removed as a whole.
 *
 * Adding to a tree reports no error. The first one sticks to the tree's root,
 * where the builder asks for it at the end, and adding to a directory that
 * could not be made (NULL) does nothing. The owner of a tree serialises changes.
 */
#include <linux/slab.h>

#include "kfd_device.h"
#include "kfd_sysfs.h"

struct kfd_dir {
	struct kobject kobj;
	struct kfd_dir *root;
	struct list_head children;
	struct list_head sibling;
	struct list_head files;
	struct kfd_device *gpu;		/* readable only by tasks that may see it */
	int error;
};

struct kfd_file {
	struct attribute attr;
	struct list_head link;
	char *text;
	const atomic64_t *counter;
};

static ssize_t kfd_file_show(struct kobject *kobj, struct attribute *attr, char *buf)
{
	struct kfd_file *file = container_of(attr, struct kfd_file, attr);
	struct kfd_dir *dir = container_of(kobj, struct kfd_dir, kobj);

	if (dir->gpu && !kfd_device_is_visible(dir->gpu))
		return -EPERM;
	if (file->counter)
		return sysfs_emit(buf, "%lld\n", atomic64_read(file->counter));
	return strscpy(buf, file->text, PAGE_SIZE);
}

static void kfd_dir_release(struct kobject *kobj)
{
	struct kfd_dir *dir = container_of(kobj, struct kfd_dir, kobj);
	struct kfd_file *file, *next;

	list_for_each_entry_safe(file, next, &dir->files, link) {
		kfree_const(file->attr.name);
		kfree(file->text);
		kfree(file);
	}
	kfree(dir);
}

static const struct sysfs_ops kfd_file_ops = {
	.show = kfd_file_show,
};

static const struct kobj_type kfd_dir_type = {
	.release = kfd_dir_release,
	.sysfs_ops = &kfd_file_ops,
};

/* Returns the root of a new tree, or NULL. */
struct kfd_dir *kfd_dir_create(struct kobject *parent, const char *name)
{
	struct kfd_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL_ACCOUNT);

	if (!dir)
		return NULL;

	dir->root = dir;
	INIT_LIST_HEAD(&dir->children);
	INIT_LIST_HEAD(&dir->files);
	if (kobject_init_and_add(&dir->kobj, &kfd_dir_type, parent, "%s", name)) {
		kobject_put(&dir->kobj);
		return NULL;
	}
	return dir;
}

/* There was no memory for something that belongs in @dir. */
void kfd_dir_fail(struct kfd_dir *dir)
{
	if (dir)
		dir->root->error = -ENOMEM;
}

int kfd_dir_error(struct kfd_dir *dir)
{
	return dir ? dir->root->error : -ENOMEM;
}

struct kobject *kfd_dir_kobject(struct kfd_dir *dir)
{
	return &dir->kobj;
}

/* Removes a tree. No reader is inside any of its files when this returns. */
void kfd_dir_remove(struct kfd_dir *dir)
{
	struct kfd_dir *child, *next;

	if (!dir)
		return;

	list_for_each_entry_safe(child, next, &dir->children, sibling)
		kfd_dir_remove(child);
	kobject_del(&dir->kobj);
	kobject_put(&dir->kobj);
}

/* With a @gpu, everything below is hidden from tasks that may not see that GPU. */
struct kfd_dir *kfd_dir_add(struct kfd_dir *parent, struct kfd_device *gpu, const char *fmt, ...)
{
	struct kfd_dir *dir;
	char name[32];
	va_list args;

	if (!parent)
		return NULL;

	va_start(args, fmt);
	vsnprintf(name, sizeof(name), fmt, args);
	va_end(args);

	dir = kfd_dir_create(&parent->kobj, name);
	if (!dir) {
		kfd_dir_fail(parent);
		return NULL;
	}
	dir->root = parent->root;
	dir->gpu = gpu ?: parent->gpu;
	list_add(&dir->sibling, &parent->children);
	return dir;
}

/* Takes over @name and @text. A NULL for either is an allocation that failed. */
static void kfd_dir_add_file(struct kfd_dir *dir, const char *name, char *text,
			     const atomic64_t *counter)
{
	struct kfd_file *file = NULL;

	if (dir && name && (text || counter))
		file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	if (!file) {
		kfree_const(name);
		kfree(text);
		kfd_dir_fail(dir);
		return;
	}

	sysfs_attr_init(&file->attr);
	file->attr.name = name;
	file->attr.mode = 0444;
	file->text = text;
	file->counter = counter;
	list_add(&file->link, &dir->files);
	if (sysfs_create_file(&dir->kobj, &file->attr))
		kfd_dir_fail(dir);
}

void kfd_dir_add_text(struct kfd_dir *dir, const char *name, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = kvasprintf(GFP_KERNEL_ACCOUNT, fmt, args);
	va_end(args);
	kfd_dir_add_file(dir, kstrdup_const(name, GFP_KERNEL_ACCOUNT), text, NULL);
}

/* A file, named by @fmt, that shows the current value of @counter. */
void kfd_dir_add_counter(struct kfd_dir *dir, const atomic64_t *counter, const char *fmt, ...)
{
	va_list args;
	char *name;

	va_start(args, fmt);
	name = kvasprintf(GFP_KERNEL_ACCOUNT, fmt, args);
	va_end(args);
	kfd_dir_add_file(dir, name, NULL, counter);
}

void kfd_dir_add_properties(struct kfd_dir *dir, const char *name,
			    const struct kfd_property *properties, size_t count)
{
	size_t i, length = 0, size = 1;
	char *text;

	for (i = 0; i < count; i++)
		size += snprintf(NULL, 0, "%s %llu\n", properties[i].key, properties[i].value);

	text = kzalloc(size, GFP_KERNEL_ACCOUNT);
	for (i = 0; text && i < count; i++)
		length += scnprintf(text + length, size - length, "%s %llu\n",
				    properties[i].key, properties[i].value);
	kfd_dir_add_file(dir, kstrdup_const(name, GFP_KERNEL_ACCOUNT), text, NULL);
}
