/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state of a process, with the structures that are embedded in it. Nearly every file
 * reads some of it, so the types are kept apart from the functions that work on them.
 */
#ifndef KFD_TYPES_H
#define KFD_TYPES_H

/**
 * DOC: Locks
 *
 * From the outermost in:
 *
 *   kfd_render_file.lock, kfd_sync_handles.lock
 *   kfd_devices_lock
 *   kfd_process.lock            handles, queues and settings; held by ioctls;
 *                               a private process's nests inside another's
 *     kfd_listing.lock          its directory in sysfs; never around mmap_lock
 *     the client's mmap_lock
 *       a GPU's doorbell lock
 *         memory reclaim, MMU notifiers
 *           kfd_process.vm_lock   all that a GPU fault or a notifier looks at
 *             kfd_events.lock, kfd_device.smi_lock, kfd_process_table_lock,
 *             kfd_promise_lock, the lock of a fence
 *         kfd_oom_lock            taken by the OOM killer, in any allocation
 *
 * MMU notifiers take vm_lock during reclaim, so nothing under it may wait for memory: allocate
 * first, then lock and commit. A GPU fault never takes kfd_process.lock, and no lock is ever
 * held while waiting for the engine.
 *
 * A client can hold its mmap_lock for ever, with a page fault on a FUSE file that it serves
 * itself. So that lock and kfd_process.lock are taken killably, and never under a lock that
 * other clients need.
 */

#include <linux/dma-fence.h>
#include <linux/idr.h>
#include <linux/kref.h>
#include <linux/mmu_notifier.h>
#include <linux/sched.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include <kfdkit/gpu_profiles.h>

#include "kfd_load.h"

struct kfd_bo;
struct kfd_device;
struct kfd_queue;

enum kfd_domain {
	KFD_DOMAIN_VRAM,
	KFD_DOMAIN_GTT,
	KFD_DOMAIN_REGISTERS,	/* doorbells and the MMIO page */
};

/**
 * struct kfd_ring_progress - How far a ring's jobs have come. They are numbered from 1.
 * @submitted: The number of the latest job.
 * @finished: The number of the latest job that has run or was cancelled.
 * @first_cancelled: The first job that the latest cancellation hit, or zero.
 * @last_cancelled: The last job that it hit.
 * @resets: How many times the ring's queue was stopped by an error.
 */
struct kfd_ring_progress {
	u64 submitted;
	u64 finished;
	u64 first_cancelled;
	u64 last_cancelled;
	u32 resets;
};

/**
 * struct kfd_ring - The jobs of one GPU address space. All under the process's vm_lock.
 * @queue: Runs the jobs. NULL before the first job. Changes under the process's lock too.
 * @jobs: Each struct kfd_job that has not finished, the oldest first.
 * @progress: How far the jobs have come.
 * @wake: Woken when a job finishes.
 * @timeline: The fence context of the jobs.
 * @awaited: The fence that keeps the first job from starting, or NULL. The job holds it.
 * @callback: On @awaited, which makes it queue @work.
 * @last_shared: The number of the latest job whose fence has left the driver.
 * @deadline: When the first job will have run for too long, in jiffies.
 * @work: Starts the first job once @awaited has signalled, or cancels it at @deadline.
 */
struct kfd_ring {
	struct kfd_queue *queue;
	struct list_head jobs;
	struct kfd_ring_progress progress;
	wait_queue_head_t wake;
	u64 timeline;
	struct dma_fence *awaited;
	struct dma_fence_cb callback;
	u64 last_shared;
	unsigned long deadline;
	struct delayed_work work;
};

/**
 * struct kfd_vm - A VM: the address space and other state of one process on one GPU.
 * @process: The process that this is part of.
 * @dev: The GPU, with a reference.
 * @is_user: It is counted in the users of @dev. True until the process exits.
 * @vram_bytes: The VRAM that the process's handles and SVM pages take on this GPU.
 * @gtt_bytes: The GTT that the process's handles take, of buffers created on this GPU.
 * @vram_promised: The size of the VRAM buffers that it has created, even if only other
 *	processes still hold them. See kfd_quota.c.
 * @fault_count: How many SVM page faults the GPU has retried.
 * @pages_in: How many SVM pages have migrated into this GPU's VRAM.
 * @pages_out: How many have migrated out of it.
 * @sdma_us: For how many microseconds its SDMA queues have been awake.
 * @compute_load: How busy its compute queues keep the GPU.
 * @sdma_load: How busy its SDMA queues and its jobs keep the GPU.
 * @drm_file: The render node given to ACQUIRE_VM, or NULL. This and the members up to
 *	@doorbell_ids are under the process's lock.
 * @doorbells: The buffer with its doorbells, or NULL before their first use.
 * @mmio: The buffer with its MMIO page, or NULL before its first use.
 * @queue_count: How many queues the client has created and not destroyed.
 * @mapping_count: How many @mappings there are.
 * @gpu_data: Private to the GPU's driver.
 * @doorbell_ids: The doorbells that queues use.
 * @mappings: Each struct kfd_mapping. This and the members below are under vm_lock.
 * @ptes: The page table: GPU page number to entry.
 * @leaves: How many aligned blocks of KFD_FAULT_PAGES pages have an entry in @ptes.
 * @faults: Each struct kfd_fault that is being resolved.
 * @queues: Each struct kfd_queue that is not destroyed.
 * @gws_queue: The queue that has global wave sync, or NULL.
 * @ring: The jobs that were submitted through its render node.
 * @has_shared_code: The GPU has been told that some SVM pages are executable.
 * @has_stores_only: It has had a mapping that takes stores, but cannot be read back.
 * @scratch_base: The GPU address from SET_SCRATCH_BACKING_VA.
 * @trap_handler: The GPU address of the trap handler's code, from SET_TRAP_HANDLER.
 * @trap_memory: The GPU address of the trap handler's data, from the same call.
 */
struct kfd_vm {
	struct kfd_process *process;
	struct kfd_device *dev;
	bool is_user;
	atomic64_t vram_bytes;
	atomic64_t gtt_bytes;
	atomic64_t vram_promised;
	atomic64_t fault_count;
	atomic64_t pages_in;
	atomic64_t pages_out;
	atomic64_t sdma_us;
	struct kfd_load compute_load;
	struct kfd_load sdma_load;

	struct file *drm_file;
	struct kfd_bo *doorbells;
	struct kfd_bo *mmio;
	unsigned int queue_count;
	unsigned int mapping_count;
	void *gpu_data;
	struct ida doorbell_ids;

	struct rb_root_cached mappings;
	struct xarray ptes;
	unsigned long leaves;
	struct list_head faults;
	struct list_head queues;
	struct kfd_queue *gws_queue;
	struct kfd_ring ring;
	bool has_shared_code;
	bool has_stores_only;
	u64 scratch_base;
	u64 trap_handler;
	u64 trap_memory;
};

/**
 * struct kfd_events - The events of one process.
 * @lock: Guards every event, its waiters, and lookups in and removals from @table.
 * @table: Each struct kfd_event, by id. Changes under the process's lock.
 * @waiters: How many struct kfd_waiter all threads of the process have now.
 * @slots: The signal page, or NULL. Set once, under @lock and the process's lock.
 * @slot_count: How many slots the process can see, and so may use.
 * @page_bo: The buffer behind @slots, if the process supplied one.
 * @page_handle: The memory handle of @page_bo, which the process may not free.
 */
struct kfd_events {
	spinlock_t lock;
	struct xarray table;
	unsigned int waiters;
	u64 *slots;
	unsigned int slot_count;
	struct kfd_bo *page_bo;
	u64 page_handle;
};

/**
 * struct kfd_eviction - The state of a process's queue eviction. Under its vm_lock.
 * @restore: Releases KFD_HOLD_EVICTED.
 * @watches: Each struct kfd_write_watch that @restore has yet to find writable.
 * @delay: How long @restore last waited, in jiffies.
 * @disturbed: Another invalidation came while @restore waited.
 * @since: When the present eviction began, in nanoseconds.
 * @past_ns: How long the evictions that have ended took in all.
 * @past_ms: The same in milliseconds, for sysfs, which reads it with no lock.
 */
struct kfd_eviction {
	struct delayed_work restore;
	struct list_head watches;
	unsigned long delay;
	bool disturbed;
	u64 since;
	u64 past_ns;
	atomic64_t past_ms;
};

/**
 * struct kfd_oom_entry - What the OOM notifier knows of a process. Under kfd_oom_lock.
 * @link: In the list of all processes, for as long as the process's structure lives.
 * @victim: The OOM killer has chosen the process.
 * @written_off: Its RAM did not come back in time, so nobody waits for it any more.
 */
struct kfd_oom_entry {
	struct list_head link;
	bool victim;
	bool written_off;
};

/**
 * struct kfd_listing - A process's directory in /sys/class/kfd/kfd/proc.
 * @lock: Guards the rest. A secondary context uses the lock of its parent instead.
 * @contexts: The listing of each secondary context that has a directory inside this one.
 * @link: In the parent's @contexts.
 * @pid: The directory's name.
 * @dir: The directory, or NULL if the process is not listed.
 * @queues_dir: The "queues" directory in it.
 * @queues: The struct kfd_dir of each queue in that, by the queue's id.
 */
struct kfd_listing {
	struct mutex lock;
	struct list_head contexts;
	struct list_head link;
	pid_t pid;
	struct kfd_dir *dir;
	struct kfd_dir *queues_dir;
	struct xarray queues;
};

/**
 * struct kfd_process - The KFD state of one address space, or of one of its children.
 * @ref: Held by the address space, and by files, queues and buffers that point here.
 * @mm: The address space, with mmgrab() only.
 * @notifier: Called when @mm dies. That ends everything but this structure.
 * @hash: In the table of processes, until @mm dies.
 * @free_work: Frees this structure. The last put may come where it cannot sleep.
 * @reap_work: Empties its page tables for the OOM reaper. See kfd_reaper.c.
 * @oom: Lets the OOM killer wait for its RAM. See kfd_oom.c.
 * @pid: The creator's thread group id in the initial namespace. It is only for messages,
 *	because the number may have been reused.
 * @own_pid: The same id in the creator's own pid namespace.
 * @name: The creator's command name, also for messages.
 * @user: The user whose limits it counts against, with a reference.
 * @excluded: This address space is an engine worker's, and may not become a client.
 * @parent: NULL, unless this is a child: further state in the address space of @parent, which
 *	is charged for it. Holds a reference. A child has no shared virtual memory and no user
 *	pointers, and is not in the table. It is released when its file is closed or the parent
 *	exits.
 * @is_private: This child exists only to hold the VM of a render node's file. Any other child
 *	is a secondary context, which CREATE_PROCESS has made for a file of /dev/kfd.
 * @child_id: Its index in the parent's @children.
 * @children: Its children whose files are still open.
 * @gem_count: How many buffers it has created or imported on render nodes.
 * @gtt_promised: The size of the GTT buffers that it has created. See kfd_quota.c.
 * @resident_promised: @gtt_promised, plus its user pointers and its SVM pages without XNACK.
 * @ram_held: How many bytes of RAM the driver holds for it. See kfd_ram.c.
 * @vm_count: How many GPUs it saw when it was created.
 * @vms: Its state on each of those GPUs.
 * @svm: Its shared virtual memory, for as long as @mm lives. NULL if it is @excluded or a
 *	child.
 * @listing: What sysfs shows of it.
 * @lock: Guards the members from here to @vm_lock.
 * @released: Its queues, events, memory and VMs have been torn down.
 * @memory: Each struct kfd_memory, by the low half of its handle.
 * @queues: Each struct kfd_queue, by id.
 * @runtime_enabled: RUNTIME_ENABLE was called, so queue errors are reported through the save
 *	area. Changes under both @lock and @vm_lock.
 * @xnack: GPUs retry an access that faults. Changes under both @lock and @vm_lock.
 * @vm_lock: Guards the page tables, mappings and queue lists of all @vms.
 * @userptrs: Its user pointers, sorted into layers. Under @vm_lock. See kfd_userptr.c.
 * @queue_holds: A mask of enum kfd_hold that applies to all its queues. Under @vm_lock.
 * @eviction: Pauses its queues when memory is taken from them. Under @vm_lock.
 * @events: Its events.
 */
struct kfd_process {
	struct kref ref;
	struct mm_struct *mm;
	struct mmu_notifier notifier;
	struct hlist_node hash;
	struct work_struct free_work;
	struct work_struct reap_work;
	struct kfd_oom_entry oom;
	pid_t pid;
	pid_t own_pid;
	char name[TASK_COMM_LEN];
	struct kfd_user *user;
	bool excluded;
	struct kfd_process *parent;
	bool is_private;
	u32 child_id;
	struct xarray children;
	atomic_t gem_count;
	atomic64_t gtt_promised;
	atomic64_t resident_promised;
	atomic64_t ram_held;
	unsigned int vm_count;
	struct kfd_vm vms[KFDKIT_MAX_GPUS];
	struct kfd_svm *svm;
	struct kfd_listing listing;

	struct mutex lock;
	bool released;
	struct xarray memory;
	struct xarray queues;
	bool runtime_enabled;
	bool xnack;

	struct mutex vm_lock;
	struct rb_root_cached userptrs;
	unsigned int queue_holds;
	struct kfd_eviction eviction;
	struct kfd_events events;
};

#define kfd_for_each_vm(vm, process) \
	for (vm = (process)->vms; vm < (process)->vms + (process)->vm_count; vm++)

#endif /* KFD_TYPES_H */
