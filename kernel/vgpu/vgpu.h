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
 * struct vgpu_context - One process on one GPU, as the engine gets it.
 * @ref: Held by the VM, and by the context's file.
 * @tgid: The client, with a reference.
 * @mm: Its address space, with mmgrab().
 * @wake: Where its worker waits for a queue.
 * @offer: In the list of contexts that need a worker. Under vgpu_engine_lock, as are:
 * @pending: The queues that no worker has accepted. It holds no references,
 *	because a queue is withdrawn before its process lets go of it.
 * @accepted: It has a file.
 * @ended: The client has exited.
 */
struct vgpu_context {
	struct kref ref;
	struct pid *tgid;
	struct mm_struct *mm;
	wait_queue_head_t wake;
	struct list_head offer;
	struct list_head pending;
	bool accepted;
	bool ended;
};

/**
 * struct vgpu_queue - A queue, as the engine gets it.
 * @base: The core's queue.
 * @pending: In its context's list, until a worker accepts it.
 * @engine_mm: The worker that accepted it, with mmgrab(), or NULL.
 * @wake: Where the worker waits for the doorbell or for @status, and a client for @saved.
 * @awake_since: When the worker last came back from there, in nanoseconds, or zero.
 * @status: The page that the worker watches. Changes under vm_lock, as do:
 * @windows: Each window that has page table entries.
 * @savers: How many of the client's threads wait for its waves.
 * @saved: What the worker last said about those.
 */
struct vgpu_queue {
	struct kfd_queue base;
	struct list_head pending;
	struct mm_struct *engine_mm;
	wait_queue_head_t wake;
	atomic64_t awake_since;
	struct vgpu_queue_status *status;
	struct list_head windows;
	unsigned int savers;
	struct vgpu_queue_saved saved;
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

/* vgpu_context.c */
int vgpu_context_create(struct kfd_vm *vm);
void vgpu_context_end(struct kfd_vm *vm);
void vgpu_context_offer(struct vgpu_queue *queue);
void vgpu_context_withdraw(struct vgpu_queue *queue);
int vgpu_context_accept(void);

/* vgpu_stderr.c */
int vgpu_stderr_print(const struct vgpu_context *context, const char *text, bool may_wait);

/* vgpu_crashes.c */
void vgpu_crashes_add(struct pid *client);
unsigned int vgpu_crashes_of_current(void);
void vgpu_crashes_exit(void);

/* vgpu_queue.c */
struct kfd_queue *vgpu_queue_alloc(struct kfd_vm *vm);
void vgpu_queue_free(struct kfd_queue *base);
int vgpu_queue_save_waves(struct kfd_queue *base, struct kfd_saved_waves *saved);
void vgpu_queue_start(struct kfd_queue *base);
void vgpu_queue_update(struct kfd_queue *base);
int vgpu_queue_open(struct vgpu_queue *queue);

/* vgpu_window.c */
int vgpu_windows_init(void);
void vgpu_windows_exit(void);
int vgpu_window_mmap(struct vgpu_queue *queue, struct vm_area_struct *vma);
void vgpu_windows_revoke(struct vgpu_queue *queue);
void vgpu_windows_invalidate(struct kfd_vm *vm, unsigned long first, unsigned long last);

/* vgpu_doorbell.c */
struct kfd_bo *vgpu_doorbells_create(struct kfd_vm *vm);
struct page *vgpu_doorbell_page(struct vgpu_queue *queue);
unsigned int vgpu_doorbell_offset(const struct vgpu_queue *queue);
void vgpu_doorbell_reset(struct vgpu_queue *queue);
int vgpu_doorbell_wait(struct vgpu_queue *queue, u64 seen, u32 generation);

#endif /* VGPU_H */
