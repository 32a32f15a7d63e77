/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The virtual GPU: a PCIe device that exists only in software, whose queues an
 * engine process runs. See include/uapi/kfdkit/vgpu_engine.h.
 */
#ifndef VGPU_H
#define VGPU_H

#include <linux/cgroup.h>

#include <kfdkit/vgpu_engine.h>

#include "amdkfd/kfd_queue.h"

#define VGPU_DRIVER_NAME	"kfdkit"

struct kfd_user;

/* The cgroups of a process, each with a reference. See vgpu_cgroups.c. */
struct vgpu_cgroups {
#ifdef CONFIG_CGROUPS
	struct cgroup *entry[CGROUP_SUBSYS_COUNT + 1];
#endif
};

/**
 * struct vgpu_client - A process, as it was when it made a queue.
 * @user: Whom its worker counts for, with a reference, once it is admitted.
 * @tgid: The process, with a reference.
 * @mm: Its address space, with mmgrab().
 * @nice: Its nice value.
 * @lowest_nice: The lowest one that it may give itself.
 * @cpus: Its CPU affinity.
 * @cgroups: Its cgroups.
 */
struct vgpu_client {
	struct kfd_user *user;
	struct pid *tgid;
	struct mm_struct *mm;
	int nice;
	int lowest_nice;
	struct cpumask cpus;
	struct vgpu_cgroups cgroups;
};

/**
 * struct vgpu_context - One client on one GPU, as the engine gets it.
 * @ref: One for all @holders together, and one for the context's file.
 * @client: The client. It does not change.
 * @worker_mm: The process that has attached to the file, with mmgrab(), or NULL.
 * @served: That process has accepted a queue.
 * @wake: Where it waits for a queue.
 * @holders: Its queues, and its VM while it is the latest context of that. Under
 *	vgpu_engine_lock, as are:
 * @siblings: A ring of the VM's contexts that have not ended.
 * @offer: In the list of contexts that need a worker.
 * @pending: The queues that no worker has accepted. It holds no references,
 *	because a queue is withdrawn before its process lets go of it.
 * @accepted: It has a file.
 * @ended: No queue will come, because the client has exited or no holder is left.
 */
struct vgpu_context {
	struct kref ref;
	struct vgpu_client client;
	struct mm_struct *worker_mm;
	bool served;
	wait_queue_head_t wake;
	unsigned int holders;
	struct list_head siblings;
	struct list_head offer;
	struct list_head pending;
	bool accepted;
	bool ended;
};

/**
 * struct vgpu_queue - A queue, as the engine gets it.
 * @base: The core's queue.
 * @context: Its context, of which it is a holder.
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
	struct vgpu_context *context;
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

/* vgpu_cgroups.c */
#ifdef CONFIG_CGROUPS
void vgpu_cgroups_record(struct vgpu_cgroups *cgroups);
void vgpu_cgroups_put(struct vgpu_cgroups *cgroups);
bool vgpu_cgroups_contain_current(const struct vgpu_cgroups *cgroups);
int vgpu_cgroups_name_missing(const struct vgpu_cgroups *cgroups, struct vgpu_cgroup __user *user);
#else
static inline void vgpu_cgroups_record(struct vgpu_cgroups *cgroups)
{
}

static inline void vgpu_cgroups_put(struct vgpu_cgroups *cgroups)
{
}

static inline bool vgpu_cgroups_contain_current(const struct vgpu_cgroups *cgroups)
{
	return true;
}

static inline int vgpu_cgroups_name_missing(const struct vgpu_cgroups *cgroups,
					    struct vgpu_cgroup __user *user)
{
	return -ENOENT;
}
#endif

/* vgpu_client.c */
void vgpu_client_record(struct vgpu_client *client);
bool vgpu_clients_equal(const struct vgpu_client *a, const struct vgpu_client *b);
int vgpu_client_admit(struct vgpu_client *client, struct kfd_user *user);
void vgpu_client_release(struct vgpu_client *client);

/* vgpu_context.c */
struct vgpu_context *vgpu_context_hold(struct kfd_vm *vm);
void vgpu_context_drop(struct vgpu_context *context);
void vgpu_context_end_all(struct kfd_vm *vm);
void vgpu_context_offer(struct vgpu_queue *queue);
void vgpu_context_withdraw(struct vgpu_queue *queue);
struct vgpu_queue *vgpu_context_take(struct vgpu_context *context);
struct vgpu_queue *vgpu_context_wait(struct vgpu_context *context);
struct vgpu_context *vgpu_context_accept(void);
void vgpu_context_return(struct vgpu_context *context);

/* vgpu_worker.c */
int vgpu_worker_open(void);

/* vgpu_stderr.c */
int vgpu_stderr_print(const struct vgpu_client *client, const char *text, bool may_wait);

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
bool vgpu_windows_are_stale(struct vgpu_queue *queue);
void vgpu_windows_revoke(struct vgpu_queue *queue);
void vgpu_windows_invalidate(struct kfd_vm *vm, unsigned long first, unsigned long last);

/* vgpu_doorbell.c */
struct kfd_bo *vgpu_doorbells_create(struct kfd_vm *vm);
struct page *vgpu_doorbell_page(struct vgpu_queue *queue);
unsigned int vgpu_doorbell_offset(const struct vgpu_queue *queue);
void vgpu_doorbell_reset(struct vgpu_queue *queue);
int vgpu_doorbell_wait(struct vgpu_queue *queue, u64 seen, u32 generation);

#endif /* VGPU_H */
