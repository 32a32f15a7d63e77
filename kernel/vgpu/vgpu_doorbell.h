/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_DOORBELL_H
#define VGPU_DOORBELL_H

#include "vgpu_queue_types.h"

struct kfd_bo *vgpu_doorbells_create(struct kfd_vm *vm);
struct page *vgpu_doorbell_page(struct vgpu_queue *queue);
unsigned int vgpu_doorbell_offset(const struct vgpu_queue *queue);
void vgpu_doorbell_reset(struct vgpu_queue *queue);
u64 vgpu_doorbell_read(struct vgpu_queue *queue);
bool vgpu_doorbell_is_ringing(struct vgpu_queue *queue);
int vgpu_doorbell_wait(struct vgpu_queue *queue, const struct vgpu_queue_wait *args);

#endif /* VGPU_DOORBELL_H */
