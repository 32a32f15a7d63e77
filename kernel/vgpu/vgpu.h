/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The virtual GPU: a PCIe device that exists only in software, whose queues an
 * engine process runs. See include/uapi/kfdkit/vgpu_engine.h.
 */
#ifndef VGPU_H
#define VGPU_H

#include <kfdkit/vgpu_engine.h>

#include "amdkfd/kfd_queue.h"

#define VGPU_DRIVER_NAME	"kfdkit"

/**
 * struct vgpu_queue - A queue, as the engine gets it.
 * @base: The core's queue.
 * @pending: In the list of queues that the engine has not accepted yet.
 * @engine_mm: The engine that accepted it, with mmgrab(), or NULL.
 * @status: The page that the engine watches. Changes under vm_lock.
 * @windows: Each window that has page table entries. Under vm_lock.
 * @wake: Where the engine waits for the doorbell or for @status.
 * @awake_since: When the engine last came back from there, in nanoseconds, or zero.
 */
struct vgpu_queue {
	struct kfd_queue base;
	struct list_head pending;
	struct mm_struct *engine_mm;
	struct vgpu_queue_status *status;
	struct list_head windows;
	wait_queue_head_t wake;
	atomic64_t awake_since;
};

static inline struct vgpu_queue *to_vgpu_queue(struct kfd_queue *queue)
{
	return container_of(queue, struct vgpu_queue, base);
}

static inline u64 vgpu_clock(void)
{
	return ktime_get_boottime_ns() / VGPU_CLOCK_PERIOD_NS;
}

/* vgpu_drv.c */
int vgpu_init(void);
void vgpu_exit(void);

/* vgpu_drm.c */
extern const struct drm_driver vgpu_drm_driver;

/* vgpu_engine.c */
int vgpu_engine_init(void);
void vgpu_engine_exit(void);
void vgpu_engine_offer(struct vgpu_queue *queue);
void vgpu_engine_withdraw(struct vgpu_queue *queue);

/* vgpu_queue.c */
struct kfd_queue *vgpu_queue_alloc(struct kfd_device *dev);
void vgpu_queue_free(struct kfd_queue *base);
void vgpu_queue_start(struct kfd_queue *base);
void vgpu_queue_update(struct kfd_queue *base);
struct file *vgpu_queue_open(struct vgpu_queue *queue);

/* vgpu_window.c */
int vgpu_windows_init(void);
void vgpu_windows_exit(void);
int vgpu_window_mmap(struct vgpu_queue *queue, struct vm_area_struct *vma);
void vgpu_windows_revoke(struct vgpu_queue *queue);
void vgpu_windows_invalidate(struct kfd_vm *vm, unsigned long first, unsigned long last);

/* vgpu_doorbell.c */
struct kfd_bo *vgpu_doorbells_create(struct kfd_device *dev);
struct page *vgpu_doorbell_page(struct vgpu_queue *queue);
unsigned int vgpu_doorbell_offset(const struct vgpu_queue *queue);
void vgpu_doorbell_reset(struct vgpu_queue *queue);
int vgpu_doorbell_wait(struct vgpu_queue *queue, u64 seen, u32 generation);

#endif /* VGPU_H */
