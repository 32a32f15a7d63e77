// SPDX-License-Identifier: GPL-2.0
/*
 * Trees of read-only sysfs files, which are removed as a whole.
 *
 * The functions that add to a tree return no error. They record a failure in the tree's root,
 * and the builder checks kfd_dir_error() once at the end. Adding to a directory that could not
 * be created (NULL) does nothing. The owner of a tree serialises changes.
 *
 * To update a tree, its owner adds all of it again. What is there already only gets
 * its new contents, so a reader never misses a file that is in both versions.
 */
#include <linux/slab.h>

#include "kfd_device.h"
#include "kfd_refuse.h"
#include "kfd_sysfs.h"

/**
 * struct kfd_dir - A directory.
 * @kobj: Its kobject.
 * @root: The top of its tree.
 * @children: Its directories.
 * @sibling: In its parent's @children.
 * @files: Each struct kfd_file.
 * @gpu: If set, only tasks that may see this GPU can read the files.
 * @stale: An update is under way, and has not added it again so far.
 * @lock: Guards each @gpu and the text of each file. This and the members below are used only
 *	in the root.
 * @may_see: Says whether the current task may see a GPU, without sleeping.
 * @updating: An update is under way.
 * @error: The first error in building the tree.
 */
struct kfd_dir {
	struct kobject kobj;
	struct kfd_dir *root;
	struct list_head children;
	struct list_head sibling;
	struct list_head files;
	struct kfd_device *gpu;
	bool stale;

	spinlock_t lock;
	bool (*may_see)(struct kfd_device *gpu);
	bool updating;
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
	ssize_t result;

	spin_lock(&dir->root->lock);
	if (dir->gpu && !dir->root->may_see(dir->gpu))
		result = kfd_refuse(-EPERM, "%s is about a GPU that the process does not have",
				    attr->name);
	else if (file->counter)
		result = sysfs_emit(buf, "%lld\n", atomic64_read(file->counter));
	else
		result = strscpy(buf, file->text, PAGE_SIZE);
	spin_unlock(&dir->root->lock);
	return result;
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
	spin_lock_init(&dir->lock);
	INIT_LIST_HEAD(&dir->children);
	INIT_LIST_HEAD(&dir->files);
	if (kobject_init_and_add(&dir->kobj, &kfd_dir_type, parent, "%s", name)) {
		kobject_put(&dir->kobj);
		return NULL;
	}
	return dir;
}

/* Records that an allocation for something in @dir has failed. */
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

/* Sets the visibility check of a tree. Call it before a directory is tied to a GPU. */
void kfd_dir_guard(struct kfd_dir *root, bool (*may_see)(struct kfd_device *gpu))
{
	root->may_see = may_see;
}

static void kfd_dir_mark_stale(struct kfd_dir *dir)
{
	struct kfd_dir *child;

	list_for_each_entry(child, &dir->children, sibling) {
		child->stale = true;
		kfd_dir_mark_stale(child);
	}
}

/*
 * Starts an update. A new child of @root is built outside the tree and moved in by
 * kfd_dir_end_update(), so readers never see it half filled.
 */
void kfd_dir_begin_update(struct kfd_dir *root)
{
	root->updating = true;
	root->error = 0;
	kfd_dir_mark_stale(root);
}

static void kfd_dir_settle(struct kfd_dir *dir)
{
	struct kfd_dir *child, *next;

	list_for_each_entry_safe(child, next, &dir->children, sibling) {
		if (child->kobj.parent != &dir->kobj && kobject_move(&child->kobj, &dir->kobj)) {
			kfd_dir_fail(dir);
			child->stale = true;
		}
		if (child->stale) {
			list_del(&child->sibling);
			kfd_dir_remove(child);
		} else {
			kfd_dir_settle(child);
		}
	}
}

/* Ends an update. Directories that were not added again are removed, even if this fails. */
int kfd_dir_end_update(struct kfd_dir *root)
{
	root->updating = false;
	kfd_dir_settle(root);
	return root->error;
}

static struct kfd_dir *kfd_dir_find_or_create(struct kfd_dir *parent, const char *name)
{
	struct kfd_dir *dir;

	list_for_each_entry(dir, &parent->children, sibling)
		if (!strcmp(kobject_name(&dir->kobj), name))
			return dir;

	dir = kfd_dir_create(parent->updating ? parent->kobj.parent : &parent->kobj, name);
	if (dir) {
		dir->root = parent->root;
		list_add_tail(&dir->sibling, &parent->children);
	}
	return dir;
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

	dir = kfd_dir_find_or_create(parent, name);
	if (!dir) {
		kfd_dir_fail(parent);
		return NULL;
	}
	dir->stale = false;
	scoped_guard(spinlock, &dir->root->lock)
		dir->gpu = gpu ?: parent->gpu;
	return dir;
}

static struct kfd_file *kfd_dir_find_file(struct kfd_dir *dir, const char *name)
{
	struct kfd_file *file;

	list_for_each_entry(file, &dir->files, link)
		if (!strcmp(file->attr.name, name))
			return file;
	return NULL;
}

/* Takes ownership of @name and @text. If either is NULL, the caller's allocation has failed. */
static void kfd_dir_add_file(struct kfd_dir *dir, const char *name, char *text,
			     const atomic64_t *counter)
{
	struct kfd_file *file;

	if (!dir || !name || (!text && !counter))
		goto err;

	file = kfd_dir_find_file(dir, name);
	if (file) {
		scoped_guard(spinlock, &dir->root->lock)
			swap(file->text, text);
		goto out_free;
	}

	file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	if (!file)
		goto err;

	sysfs_attr_init(&file->attr);
	file->attr.name = name;
	file->attr.mode = 0444;
	file->text = text;
	file->counter = counter;
	if (!sysfs_create_file(&dir->kobj, &file->attr)) {
		list_add(&file->link, &dir->files);
		return;
	}
	kfree(file);
err:
	kfd_dir_fail(dir);
out_free:
	kfree_const(name);
	kfree(text);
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
