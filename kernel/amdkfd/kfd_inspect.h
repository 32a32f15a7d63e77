/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_INSPECT_H
#define KFD_INSPECT_H

#include <linux/types.h>

struct file;
struct kfd_queue;
struct kfd_vm;
struct seq_file;

/**
 * struct kfd_allocation - Memory of a process, as one GPU sees it.
 * @start: Its GPU address.
 * @bytes: Its size, or zero if there is no such memory.
 * @mapped: It is mapped on that GPU.
 * @writable: It is mapped, and the GPU may write to it.
 * @executable: It is mapped, and the GPU may fetch code from it.
 */
struct kfd_allocation {
	u64 start;
	u64 bytes;
	bool mapped;
	bool writable;
	bool executable;
};

void kfd_inspect_show_fdinfo(struct seq_file *out, struct file *file);
void kfd_inspect_show_write_pointer(struct kfd_queue *queue, struct seq_file *out);
struct kfd_allocation kfd_inspect_nearest(struct kfd_vm *vm, u64 address);

#endif /* KFD_INSPECT_H */
