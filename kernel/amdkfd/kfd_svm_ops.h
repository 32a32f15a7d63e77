/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SVM_OPS_H
#define KFD_SVM_OPS_H

#include <linux/types.h>

struct kfd_device;
struct kfd_fault;
struct kfd_ioctl_svm_args;
struct kfd_process;
struct kfd_vm;

/**
 * struct kfd_svm_ops - What the core asks of shared virtual memory (SVM).
 * @add_device: Set the GPU's @svm member, before any process can see the GPU.
 * @remove_device: The GPU is going away. Move all pages out of its VRAM.
 * @trim_vram: Buffers have taken more of the GPU's VRAM. Evict SVM pages to make room.
 * @vram_bytes: Return how much of the GPU's VRAM holds SVM pages.
 * @add_process: Set the process's @svm member. Its mmap_lock is held for writing.
 * @remove_process: Free the process's @svm member. No thread uses the address space any more.
 * @ioctl: Handle AMDKFD_IOC_SVM. All attributes have been copied in. No lock is held.
 * @fault: Resolve a fault that no mapping covers, as kfd_vm_fault() does.
 * @is_executable: Return whether GPUs may execute a page, and give the range around it that
 *	has the same attributes. Runs under vm_lock, while the caller holds the mm.
 * @set_xnack: Change the XNACK mode of a process that has no queue. May return -ENOMEM.
 * @is_registered: Whether any of the pages has attributes.
 * @is_always_mapped: Whether all the pages are marked as never faulting on a GPU.
 *
 * @set_xnack, @is_registered and @is_always_mapped run under the process's lock. Page ranges
 * are @first to @last, inclusive.
 */
struct kfd_svm_ops {
	int (*add_device)(struct kfd_device *dev);
	void (*remove_device)(struct kfd_device *dev);
	void (*trim_vram)(struct kfd_device *dev);
	u64 (*vram_bytes)(struct kfd_device *dev);
	int (*add_process)(struct kfd_process *process);
	void (*remove_process)(struct kfd_process *process);
	int (*ioctl)(struct kfd_process *process, struct kfd_ioctl_svm_args *args);
	int (*fault)(struct kfd_fault *fault);
	bool (*is_executable)(struct kfd_process *process, unsigned long page, unsigned long *first,
			      unsigned long *last);
	int (*set_xnack)(struct kfd_process *process, bool xnack);
	bool (*is_registered)(struct kfd_process *process, unsigned long first, unsigned long last);
	bool (*is_always_mapped)(struct kfd_vm *vm, unsigned long first, unsigned long last);
};

/* Set by kfd_chardev_init(). */
extern const struct kfd_svm_ops *kfd_svm_ops;

#endif /* KFD_SVM_OPS_H */
