// SPDX-License-Identifier: GPL-2.0
/*
 * Sync objects. One holds a fence, or a timeline of fences at numbered points. Jobs and GEM_VA
 * wait for them and signal them, and processes share them as descriptors.
 *
 * DRM's core implements sync objects, but neither limits nor counts the memory that they keep.
 * So this file stands in front of the core's ioctls that can make them keep more. It limits the
 * handles of a file and the unsignalled fences of a timeline, and charges each handle for the
 * longest timeline. Signalled fences need no limit, because the core drops them.
 */
#include <linux/dma-fence-chain.h>
#include <linux/dma-fence-unwrap.h>
#include <linux/file.h>
#include <linux/sizes.h>
#include <linux/sync_file.h>
#include <linux/uaccess.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_syncobj.h>

#include "kfd_lifecycle.h"
#include "kfd_process.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_render.h"
#include "kfd_sync.h"

/* A timeline that is just short of its limit can still get as many fences again from one job. */
#define KFD_SYNC_HANDLE_BYTES	(2 * KFD_SYNC_MAX_FENCES * sizeof(struct dma_fence_chain))

/* What Linux 6.1's headers lack. */
#define KFD_SYNC_EVENTFD_NR	0xcf
struct kfd_sync_import_args {
	u32 handle, flags, fd, pad;
	u64 point;
};

#define kfd_refuse_sync_handle(handle) kfd_refuse(-ENOENT, "the file has no sync object %u", handle)

/* Walking a timeline also makes the core drop its signalled fences. */
static unsigned int kfd_sync_count_fences(struct dma_fence *head)
{
	struct dma_fence_unwrap cursor;
	struct dma_fence *fence;
	unsigned int count = 0;

	dma_fence_unwrap_for_each(fence, &cursor, head)
		count++;
	return count;
}

/* About how much memory a reference to @fence keeps. It cannot grow, as timelines link backwards. */
size_t kfd_sync_fence_bytes(struct dma_fence *fence)
{
	return kfd_sync_count_fences(fence) * sizeof(struct dma_fence_chain);
}

static int kfd_sync_check_room(struct drm_syncobj *syncobj, unsigned int more)
{
	struct dma_fence *head = drm_syncobj_fence_get(syncobj);
	unsigned int count = head ? kfd_sync_count_fences(head) : 0;

	dma_fence_put(head);
	if (count + more > KFD_SYNC_MAX_FENCES)
		return kfd_refuse(-ENOMEM, "a timeline has at most %d unsignalled fences",
				  KFD_SYNC_MAX_FENCES);
	return 0;
}

/* Fills in a zeroed @target. The caller calls kfd_sync_target_put() even if this fails. */
int kfd_sync_target_find(struct kfd_sync_target *target, struct drm_file *file, u32 handle,
			 u64 point)
{
	target->syncobj = drm_syncobj_find(file, handle);
	target->point = point;
	if (!target->syncobj)
		return kfd_refuse_sync_handle(handle);
	if (!point)
		return 0;

	target->node = dma_fence_chain_alloc();
	return target->node ? kfd_sync_check_room(target->syncobj, 1) : -ENOMEM;
}

void kfd_sync_target_set(struct kfd_sync_target *target, struct dma_fence *fence)
{
	if (target->point)
		drm_syncobj_add_point(target->syncobj, target->node, fence, target->point);
	else
		drm_syncobj_replace_fence(target->syncobj, fence);
	target->node = NULL;
}

void kfd_sync_target_put(struct kfd_sync_target *target)
{
	dma_fence_chain_free(target->node);
	if (target->syncobj)
		drm_syncobj_put(target->syncobj);
}

/* Returns a reference to a sync object's fence. With WAIT_FOR_SUBMIT this may wait for one. */
struct dma_fence *kfd_sync_find_fence(struct drm_file *file, u32 handle, u64 point, u32 flags)
{
	struct dma_fence *fence;
	int err = drm_syncobj_find_fence(file, handle, point, flags, &fence);

	if (err)
		return ERR_PTR(kfd_refuse(err, "sync object %u has no fence at %llu", handle, point));
	return fence;
}

/* Waits, with no lock held, for the present fence of each sync object in the caller's array. */
int kfd_sync_wait_for_all(struct drm_file *file, const u32 __user *handles, u32 count)
{
	struct dma_fence *fence;
	u32 i, handle;
	int err = 0;

	for (i = 0; i < count && !err; i++) {
		if (get_user(handle, handles + i))
			return -EFAULT;
		if (!handle)
			return kfd_refuse(-EINVAL, "0 is no handle of a sync object");
		fence = kfd_sync_find_fence(file, handle, 0, 0);
		if (IS_ERR(fence))
			return PTR_ERR(fence);

		err = fatal_signal_pending(current) ? -EINTR : dma_fence_wait(fence, true);
		dma_fence_put(fence);
		cond_resched();
	}
	return err;
}

/*
 * Keeping count of the handles. The result of an ioctl does not tell whether it has made one,
 * and its argument may change under us. But the core always takes the lowest free number. So
 * we charge for the lowest number that is not charged, run the ioctl, and then look whether that
 * handle exists. Every handle that exists is therefore charged.
 */

static struct kfd_sync_handles *kfd_sync_handles(struct drm_file *file)
{
	return &to_kfd_render_file(file)->sync;
}

/* Returns the next handle, charged and with the file's handles locked, or an error. */
static int kfd_sync_lock_and_charge(struct drm_file *file)
{
	struct kfd_sync_handles *handles = kfd_sync_handles(file);
	struct kfd_process *caller = kfd_process_get_current(false);
	unsigned long bit;
	int err;

	if (IS_ERR(caller))
		return PTR_ERR(caller);
	err = mutex_lock_killable(&handles->lock);
	if (!err && !handles->payer)
		handles->payer = kfd_process_get(caller);
	kfd_process_put(caller);
	if (err)
		return err;

	bit = find_first_zero_bit(handles->charged, KFD_SYNC_MAX_HANDLES);
	if (bit == KFD_SYNC_MAX_HANDLES)
		err = kfd_refuse(-ENOMEM, "the file has %d sync objects", KFD_SYNC_MAX_HANDLES);
	else if (!kfd_ram_take(handles->payer, KFD_SYNC_HANDLE_BYTES))
		err = -ENOMEM;
	if (err) {
		mutex_unlock(&handles->lock);
		return err;
	}
	__set_bit(bit, handles->charged);
	return bit + 1;
}

/* Returns the charge for @handle unless it exists, and unlocks the file's handles. */
static void kfd_sync_settle_and_unlock(struct drm_file *file, u32 handle)
{
	struct kfd_sync_handles *handles = kfd_sync_handles(file);
	struct drm_syncobj *syncobj = drm_syncobj_find(file, handle);

	lockdep_assert_held(&handles->lock);

	if (syncobj)
		drm_syncobj_put(syncobj);
	else if (handle - 1 < KFD_SYNC_MAX_HANDLES && __test_and_clear_bit(handle - 1, handles->charged))
		kfd_ram_return(handles->payer, KFD_SYNC_HANDLE_BYTES);
	mutex_unlock(&handles->lock);
}

/* The file is closed, and the core has dropped its handles. */
void kfd_sync_release(struct kfd_sync_handles *handles)
{
	if (!handles->payer)
		return;

	kfd_ram_return(handles->payer,
		       bitmap_weight(handles->charged, KFD_SYNC_MAX_HANDLES) * KFD_SYNC_HANDLE_BYTES);
	kfd_process_put(handles->payer);
}

static long kfd_sync_create_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	int handle = kfd_sync_lock_and_charge(filp->private_data);
	long err;

	if (handle < 0)
		return handle;
	err = drm_ioctl(filp, cmd, arg);
	kfd_sync_settle_and_unlock(filp->private_data, handle);
	return err;
}

static long kfd_sync_destroy_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct drm_syncobj_destroy __user *args = (void __user *)arg;
	u32 handle;
	long err;

	err = get_user(handle, &args->handle) ?:
	      mutex_lock_killable(&kfd_sync_handles(filp->private_data)->lock);
	if (err)
		return err;
	err = drm_ioctl(filp, cmd, arg);
	kfd_sync_settle_and_unlock(filp->private_data, handle);
	return err;
}

/*
 * Newer kernels can import a sync file straight to a point, past our limit on a timeline. The
 * core is given a shorter argument, so that it cannot find a point there after our check.
 */
static long kfd_sync_import_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	const size_t without_point = offsetof(struct kfd_sync_import_args, point);
	struct kfd_sync_import_args __user *args = (void __user *)arg;
	u64 point = 0;

	if (_IOC_SIZE(cmd) >= sizeof(*args) && get_user(point, &args->point))
		return -EFAULT;
	if (point)
		return kfd_refuse(-EOPNOTSUPP, "import to a binary sync object, and transfer from there");

	cmd = _IOC(_IOC_DIR(cmd), _IOC_TYPE(cmd), _IOC_NR(cmd),
		   min_t(size_t, _IOC_SIZE(cmd), without_point));
	return kfd_sync_create_ioctl(filp, cmd, arg);
}

/* A timeline cannot hold another timeline, so it gets only the source's unsignalled fences. */
static int kfd_sync_transfer(struct kfd_sync_target *target, struct dma_fence *source)
{
	struct dma_fence *fence = target->point ? dma_fence_unwrap_merge(source) : dma_fence_get(source);
	int err = 0;

	if (!fence)
		return -ENOMEM;
	if (target->point)
		err = kfd_sync_check_room(target->syncobj, kfd_sync_count_fences(fence));
	if (!err)
		kfd_sync_target_set(target, fence);
	dma_fence_put(fence);
	return err;
}

static long kfd_sync_transfer_ioctl(struct drm_file *file, const void __user *user)
{
	struct kfd_sync_target target = {};
	struct drm_syncobj_transfer args;
	struct dma_fence *source;
	int err;

	if (copy_from_user(&args, user, sizeof(args)))
		return -EFAULT;
	if (args.pad)
		return kfd_refuse(-EINVAL, "the padding is not zero");

	err = kfd_sync_target_find(&target, file, args.dst_handle, args.dst_point);
	source = err ? ERR_PTR(err) :
		 kfd_sync_find_fence(file, args.src_handle, args.src_point, args.flags);
	err = PTR_ERR_OR_ZERO(source);
	if (!err) {
		err = kfd_sync_transfer(&target, source);
		dma_fence_put(source);
	}
	kfd_sync_target_put(&target);
	return err;
}

/* Like drm_ioctl(), with the limits on sync objects. The core too goes by the number alone. */
long kfd_sync_filter_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	switch (_IOC_TYPE(cmd) == DRM_IOCTL_BASE ? _IOC_NR(cmd) : 0) {
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE):
		return kfd_sync_create_ioctl(filp, cmd, arg);
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY):
		return kfd_sync_destroy_ioctl(filp, cmd, arg);
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE):
		return kfd_sync_import_ioctl(filp, cmd, arg);
	case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER):
		return kfd_sync_transfer_ioctl(filp->private_data, (void __user *)arg);
	case KFD_SYNC_EVENTFD_NR:
		return kfd_refuse(-EOPNOTSUPP, "a sync object cannot signal an eventfd");
	default:
		return drm_ioctl(filp, cmd, arg);
	}
}

static int kfd_sync_export_file(struct dma_fence *fence, u32 *result)
{
	int fd = get_unused_fd_flags(O_CLOEXEC);
	struct sync_file *sync_file;

	if (fd < 0)
		return fd;
	sync_file = sync_file_create(fence);
	if (!sync_file) {
		put_unused_fd(fd);
		return -ENOMEM;
	}
	fd_install(fd, sync_file->file);
	*result = fd;
	return 0;
}

static int kfd_sync_export_handle(struct drm_file *file, struct drm_syncobj *syncobj, u32 *result)
{
	int err, handle = kfd_sync_lock_and_charge(file);

	if (handle < 0)
		return handle;
	err = drm_syncobj_get_handle(file, syncobj, result);
	kfd_sync_settle_and_unlock(file, handle);
	return err;
}

/* Gives the caller a handle or a descriptor for @fence. @what is an AMDGPU_FENCE_TO_HANDLE_*. */
int kfd_sync_export_fence(struct drm_file *file, struct dma_fence *fence, u32 what, u32 *result)
{
	struct drm_syncobj *syncobj;
	int err;

	if (what == AMDGPU_FENCE_TO_HANDLE_GET_SYNC_FILE_FD)
		return kfd_sync_export_file(fence, result);

	err = drm_syncobj_create(&syncobj, 0, fence);
	if (err)
		return err;
	if (what == AMDGPU_FENCE_TO_HANDLE_GET_SYNCOBJ)
		err = kfd_sync_export_handle(file, syncobj, result);
	else
		err = drm_syncobj_get_fd(syncobj, (int *)result);
	drm_syncobj_put(syncobj);
	return err;
}
