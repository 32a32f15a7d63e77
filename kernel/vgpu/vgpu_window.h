/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_WINDOW_H
#define VGPU_WINDOW_H

#include "vgpu_queue_types.h"

int vgpu_windows_init(void);
void vgpu_windows_exit(void);
int vgpu_window_mmap(struct vgpu_queue *queue, struct vm_area_struct *vma);
bool vgpu_windows_are_stale(struct vgpu_queue *queue);
void vgpu_windows_revoke(struct vgpu_queue *queue);
void vgpu_windows_invalidate(struct kfd_vm *vm, unsigned long first, unsigned long last);

#endif /* VGPU_WINDOW_H */
