// SPDX-License-Identifier: GPL-2.0
/*
 * The table of /dev/kfd's ioctls, and what all of them share: checking the caller, copying
 * the argument in and out, and locking. docs/driver.md says how to add one.
 */
#include <linux/fs.h>
#include <linux/nospec.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <kfdkit/kfd_ext.h>

#include "kfd_client_queue.h"
#include "kfd_debug.h"
#include "kfd_events.h"
#include "kfd_ioctls.h"
#include "kfd_lifecycle.h"
#include "kfd_memory.h"
#include "kfd_process.h"
#include "kfd_profiler.h"
#include "kfd_query.h"
#include "kfd_refuse.h"
#include "kfd_render.h"
#include "kfd_settings.h"
#include "kfd_share.h"
#include "kfd_smi.h"
#include "kfd_svm_ops.h"
#include "kfd_waves.h"

/* The handler runs under kfd_process.lock. */
#define KFD_IOCTL_LOCKED	BIT(0)
/* The call has no argument, and its handler gets the struct file in place of one. */
#define KFD_IOCTL_ON_FILE	BIT(1)

/**
 * struct kfd_ioctl - One row of the table.
 * @cmd: The command, with the direction and the size of the newest form of its argument.
 * @flags: KFD_IOCTL_*.
 * @handler: Gets the caller's process, and a kernel copy of the argument.
 */
struct kfd_ioctl {
	unsigned int cmd;
	unsigned int flags;
	int (*handler)(struct kfd_process *process, void *data);
};

static int kfd_ioctl_unsupported(struct kfd_process *process, void *data)
{
	return kfd_refuse(-EOPNOTSUPP, "there is no debugging and no checkpointing");
}

static int kfd_ioctl_svm(struct kfd_process *process, void *data)
{
	if (kfd_process_lacks_svm(process))
		return kfd_refuse(-EPERM, "its GPUs have no shared virtual memory");
	if (process->parent)
		return kfd_refuse(-EOPNOTSUPP, "a secondary context has no shared virtual memory");
	return kfd_svm_ops->ioctl(process, data);
}

/*
 * Calls that other threads are making on the file go on with @process. That stays valid, because
 * the new context has a reference to it.
 */
static int kfd_ioctl_create_process(struct kfd_process *process, void *data)
{
	struct kfd_process *context;
	struct file *file = data;

	if (process->parent)
		return kfd_refuse(-EINVAL, "the file has a secondary context already");
	context = kfd_process_create_secondary(process);
	if (IS_ERR(context))
		return PTR_ERR(context);

	if (cmpxchg(&file->private_data, process, context) != process) {
		kfd_process_end_child(context);
		return kfd_refuse(-EINVAL, "another thread has given the file a secondary context");
	}
	kfd_process_put(process);
	return 0;
}

/* The argument of AMDKFD_IOC_SVM ends in an array, which the size in the command must cover. */
static bool kfd_ioctl_is_whole(const struct kfd_ioctl *ioctl, const void *data, unsigned int size)
{
	const struct kfd_ioctl_svm_args *svm = data;

	return ioctl->cmd != AMDKFD_IOC_SVM || size >= struct_size(svm, attrs, svm->nattr);
}

#define KFD_LOCKED(_cmd, _handler) \
	[_IOC_NR(_cmd)] = { _cmd, KFD_IOCTL_LOCKED, _handler }
#define KFD_UNLOCKED(_cmd, _handler) \
	[_IOC_NR(_cmd)] = { _cmd, 0, _handler }
#define KFD_ON_FILE(_cmd, _handler) \
	[_IOC_NR(_cmd)] = { _cmd, KFD_IOCTL_ON_FILE, _handler }

static const struct kfd_ioctl kfd_ioctls[] = {
	KFD_UNLOCKED(AMDKFD_IOC_GET_VERSION, kfd_ioctl_get_version),
	KFD_UNLOCKED(AMDKFD_IOC_GET_CLOCK_COUNTERS, kfd_ioctl_get_clock_counters),
	KFD_UNLOCKED(AMDKFD_IOC_GET_PROCESS_APERTURES, kfd_ioctl_get_apertures),
	KFD_UNLOCKED(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, kfd_ioctl_get_apertures_new),
	KFD_UNLOCKED(AMDKFD_IOC_GET_TILE_CONFIG, kfd_ioctl_get_tile_config),
	KFD_LOCKED(AMDKFD_IOC_SET_MEMORY_POLICY, kfd_ioctl_set_memory_policy),
	KFD_LOCKED(AMDKFD_IOC_SET_SCRATCH_BACKING_VA, kfd_ioctl_set_scratch_backing),
	KFD_LOCKED(AMDKFD_IOC_SET_TRAP_HANDLER, kfd_ioctl_set_trap_handler),
	KFD_LOCKED(AMDKFD_IOC_SET_XNACK_MODE, kfd_ioctl_set_xnack_mode),
	KFD_LOCKED(KFDX_IOC_RUNTIME_ENABLE, kfd_ioctl_runtime_enable),
	KFD_ON_FILE(KFDX_IOC_CREATE_PROCESS, kfd_ioctl_create_process),
	KFD_UNLOCKED(KFDX_IOC_PROFILER, kfd_ioctl_profiler),

	KFD_LOCKED(KFDX_IOC_CREATE_QUEUE, kfd_ioctl_create_queue),
	KFD_LOCKED(AMDKFD_IOC_DESTROY_QUEUE, kfd_ioctl_destroy_queue),
	KFD_LOCKED(AMDKFD_IOC_UPDATE_QUEUE, kfd_ioctl_update_queue),
	KFD_LOCKED(AMDKFD_IOC_SET_CU_MASK, kfd_ioctl_set_cu_mask),
	KFD_UNLOCKED(AMDKFD_IOC_GET_QUEUE_WAVE_STATE, kfd_ioctl_get_wave_state),
	KFD_LOCKED(AMDKFD_IOC_ALLOC_QUEUE_GWS, kfd_ioctl_alloc_queue_gws),

	KFD_LOCKED(AMDKFD_IOC_CREATE_EVENT, kfd_ioctl_create_event),
	KFD_LOCKED(AMDKFD_IOC_DESTROY_EVENT, kfd_ioctl_destroy_event),
	KFD_UNLOCKED(AMDKFD_IOC_SET_EVENT, kfd_ioctl_set_event),
	KFD_UNLOCKED(AMDKFD_IOC_RESET_EVENT, kfd_ioctl_reset_event),
	KFD_UNLOCKED(AMDKFD_IOC_WAIT_EVENTS, kfd_ioctl_wait_events),
	KFD_UNLOCKED(AMDKFD_IOC_SMI_EVENTS, kfd_ioctl_smi_events),

	KFD_UNLOCKED(AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm),
	KFD_LOCKED(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, kfd_ioctl_alloc_memory),
	KFD_LOCKED(AMDKFD_IOC_FREE_MEMORY_OF_GPU, kfd_ioctl_free_memory),
	KFD_LOCKED(AMDKFD_IOC_MAP_MEMORY_TO_GPU, kfd_ioctl_map_memory),
	KFD_LOCKED(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU, kfd_ioctl_unmap_memory),
	KFD_UNLOCKED(AMDKFD_IOC_AVAILABLE_MEMORY, kfd_ioctl_available_memory),
	KFD_UNLOCKED(AMDKFD_IOC_SVM, kfd_ioctl_svm),

	KFD_UNLOCKED(AMDKFD_IOC_GET_DMABUF_INFO, kfd_ioctl_get_dmabuf_info),
	KFD_LOCKED(AMDKFD_IOC_IMPORT_DMABUF, kfd_ioctl_import_dmabuf),
	KFD_LOCKED(KFDX_IOC_EXPORT_DMABUF, kfd_ioctl_export_dmabuf),
	KFD_LOCKED(KFDX_IOC_IPC_EXPORT_HANDLE, kfd_ioctl_ipc_export),
	KFD_LOCKED(KFDX_IOC_IPC_IMPORT_HANDLE, kfd_ioctl_ipc_import),

	KFD_UNLOCKED(AMDKFD_IOC_CRIU_OP, kfd_ioctl_unsupported),
	KFD_UNLOCKED(KFDX_IOC_DBG_TRAP, kfd_ioctl_unsupported),
};

static int kfd_ioctl_call(const struct kfd_ioctl *ioctl, struct kfd_process *process, void *data)
{
	int err;

	if (!(ioctl->flags & KFD_IOCTL_LOCKED))
		return ioctl->handler(process, data);

	if (mutex_lock_killable(&process->lock))
		return -EINTR;
	err = ioctl->handler(process, data);
	mutex_unlock(&process->lock);
	return err;
}

/*
 * Only the command's number selects the handler, not its size, because arguments grow between
 * versions of KFD. A short argument is extended with zeroes. The argument is copied back even
 * after a failure, because some calls report their progress in it.
 */
long kfd_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct kfd_process *process = READ_ONCE(file->private_data);
	unsigned int nr = _IOC_NR(cmd), user_size = _IOC_SIZE(cmd);
	void __user *user = (void __user *)arg;
	const struct kfd_ioctl *ioctl;
	u64 small[16] = {};
	void *data = small;
	unsigned int size;
	int err;

	ioctl = &kfd_ioctls[array_index_nospec(nr, ARRAY_SIZE(kfd_ioctls))];
	if (nr >= ARRAY_SIZE(kfd_ioctls) || !ioctl->handler)
		return kfd_refuse(-ENOTTY, "ioctl number %#x is unknown", nr);
	if (process->mm != current->mm)
		return kfd_refuse_foreign_file();
	if (ioctl->flags & KFD_IOCTL_ON_FILE)
		return ioctl->handler(process, file);

	size = max_t(unsigned int, user_size, _IOC_SIZE(ioctl->cmd));
	if (size > sizeof(small)) {
		data = kzalloc(size, GFP_KERNEL);
		if (!data)
			return -ENOMEM;
	}

	if ((ioctl->cmd & IOC_IN) && copy_from_user(data, user, user_size)) {
		err = -EFAULT;
	} else if (!kfd_ioctl_is_whole(ioctl, data, user_size)) {
		err = kfd_refuse(-EINVAL, "the size in the command does not cover the attributes");
	} else {
		err = kfd_ioctl_call(ioctl, process, data);
		if ((ioctl->cmd & IOC_OUT) && copy_to_user(user, data, user_size))
			err = -EFAULT;
	}

	if (data != small)
		kfree(data);
	/* Failed copies and allocations do not go through kfd_refuse(), so log them here. */
	if (err == -EFAULT || err == -ENOMEM)
		kfd_refuse(err, "%ps has failed", ioctl->handler);
	return err;
}
