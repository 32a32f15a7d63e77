/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_QUEUE_H
#define VGPU_QUEUE_H

#include "vgpu_queue_types.h"

struct kfd_queue *vgpu_queue_alloc(struct kfd_vm *vm);
void vgpu_queue_free(struct kfd_queue *base);
int vgpu_queue_save_waves(struct kfd_queue *base, struct kfd_saved_waves *saved);
void vgpu_queue_start(struct kfd_queue *base);
void vgpu_queue_update(struct kfd_queue *base);
int vgpu_queue_open(struct vgpu_queue *queue);

#endif /* VGPU_QUEUE_H */
