/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_REFUSE_H
#define KFD_REFUSE_H

#include <linux/pid.h>
#include <linux/printk.h>
#include <linux/sched.h>

/**
 * kfd_refuse() - Return the errno of a failed check, and log the check through dynamic debug.
 * @err: The negative errno, which is also the value of the expression.
 * @fmt: A printf format that says what is wrong, followed by its arguments. The message is
 *	prefixed with the calling process, so "it" in the text means that process.
 *
 * One errno stands for many checks, and KFD's ABI has no room for a reason. So the
 * reason goes to the kernel's log, if an administrator has asked for it:
 *
 *   echo 'module kfdkit_amdgpu format refused +p' >/sys/kernel/debug/dynamic_debug/control
 */
#define kfd_refuse(err, fmt, ...) ({							\
	int __refusal = (err);								\
											\
	pr_debug(KBUILD_MODNAME ": %s refused process %d with %d: " fmt "\n", __func__,	\
		 task_tgid_nr(current), __refusal, ##__VA_ARGS__);			\
	__refusal;									\
})

/* Refusals that many calls share. Some take the errno, because Linux's differs between calls. */
#define kfd_refuse_foreign_file() kfd_refuse(-EBADF, "another process has opened the file")
#define kfd_refuse_gpu_id(gpu_id) kfd_refuse(-EINVAL, "it has no GPU with the id %u", gpu_id)
#define kfd_refuse_unacquired(err) kfd_refuse(err, "it has not called ACQUIRE_VM for the GPU")
#define kfd_refuse_gem_handle(handle) \
	kfd_refuse(-ENOENT, "the file has no buffer %u", handle)
#define kfd_refuse_handle(err, handle) kfd_refuse(err, "it has no memory handle %#llx", handle)
#define kfd_refuse_queue_id(err, id) kfd_refuse(err, "it has no queue with the id %u", id)

#endif /* KFD_REFUSE_H */
