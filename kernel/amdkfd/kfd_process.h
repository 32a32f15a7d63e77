/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_PROCESS_H
#define KFD_PROCESS_H

/**
 * DOC: Locks
 *
 * From the outermost in:
 *
 *   kfd_render_file.lock
 *   kfd_devices_lock
 *   kfd_process.lock            handles, queues and settings; held by ioctls;
 *                               a private process's nests inside another's
 *     kfd_listing.lock          its directory in sysfs; never around mmap_lock
 *     the client's mmap_lock
 *       a GPU's doorbell lock
 *         memory reclaim, MMU notifiers
 *           kfd_process.vm_lock   all that a GPU fault or a notifier looks at
 *             kfd_events.lock, kfd_device.smi_lock, kfd_process_table_lock,
 *             kfd_promise_lock
 *         kfd_oom_lock            taken by the OOM killer, in any allocation
 *
 * So nothing under vm_lock may wait for memory: allocate first, then commit.
 * A GPU fault never takes kfd_process.lock, and no lock is ever held while
 * waiting for the engine.
 *
 * A client can hold its mmap_lock for ever, by a fault on a file that it serves
 * itself. So that lock and kfd_process.lock are taken killably, and never under
 * a lock that other clients need.
 */

#include <linux/mmu_notifier.h>
#include <linux/workqueue.h>

#include "kfd_events.h"
#include "kfd_evict.h"
#include "kfd_oom.h"
#include "kfd_vm.h"

/* Each private process can make the engine start a worker, so their number is limited. */
#define KFD_MAX_PRIVATE_PROCESSES	16

/**
 * struct kfd_listing - A process's directory in /sys/class/kfd/kfd/proc.
 * @lock: Guards the rest.
 * @pid: The directory's name.
 * @dir: The directory, or NULL if the process is not listed.
 * @queues_dir: The "queues" directory in it.
 * @queues: The struct kfd_dir of each queue in that, by the queue's id.
 */
struct kfd_listing {
	struct mutex lock;
	pid_t pid;
	struct kfd_dir *dir;
	struct kfd_dir *queues_dir;
	struct xarray queues;
};

/**
 * struct kfd_process - The KFD state of one address space.
 * @ref: Held by the address space, and by files, queues and buffers that point here.
 * @mm: The address space, with mmgrab() only.
 * @notifier: Tells when @mm dies, which ends everything but this structure.
 * @hash: In the table of processes, until @mm dies.
 * @free_work: Frees this structure, because the last put may not sleep.
 * @reap_work: Empties its page tables for the OOM reaper. See kfd_reaper.c.
 * @oom: Lets the OOM killer wait for its RAM. See kfd_oom.c.
 * @pid: Its thread group in the initial namespace, for messages. It may be another's by now.
 * @name: Its command name at that time.
 * @user: Whom it counts for, with a reference.
 * @pasid: A small number that is unique among live processes.
 * @excluded: This address space serves a GPU, and may not be a client.
 * @parent: For a private process, the one that made it, with a reference. Such a
 *	process is only the GPU address space of a render node's file. It has no
 *	shared virtual memory, is not in the table, and is released when the file is
 *	closed or the parent exits.
 * @private_id: Its index in the parent's @privates.
 * @privates: The private processes that it has made and that a file still has.
 * @gem_count: How many buffers it has created or imported on render nodes.
 * @gtt_promised: The size of the buffers in GTT that it has created, whoever has them now.
 * @resident_promised: That, and as much of its own memory as silicon would keep in RAM.
 * @ram_held: How many bytes of RAM the driver holds for it. See kfd_ram.c.
 * @vm_count: How many GPUs it saw when it was created.
 * @vms: Its state on each of them.
 * @svm: Its shared virtual memory, for as long as @mm lives. NULL if it is @excluded.
 * @listing: What sysfs shows of it.
 * @lock: Guards the members from here to @vm_lock.
 * @released: This private process's address space is empty for good.
 * @memory: Each struct kfd_memory, by the low half of its handle.
 * @queues: Each struct kfd_queue, by id.
 * @runtime_enabled: Errors go through the save area. Changes under @vm_lock too.
 * @xnack: GPUs retry an access that faults. Likewise.
 * @vm_lock: Guards the page tables, mappings and queue lists of all @vms.
 * @userptrs: Its user pointers, sorted into layers. Under @vm_lock. See kfd_mirror.c.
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
	char name[TASK_COMM_LEN];
	struct kfd_user *user;
	int pasid;
	bool excluded;
	struct kfd_process *parent;
	u32 private_id;
	struct xarray privates;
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

int kfd_processes_init(struct kobject *parent);
void kfd_processes_exit(void);

struct kfd_process *kfd_process_open(void);
struct kfd_process *kfd_process_get_current(bool excluded);
struct kfd_vm *kfd_process_current_vm(struct kfd_device *dev);
struct kfd_process *kfd_process_create_private(struct kfd_device *dev);
void kfd_process_end_private(struct kfd_process *process);
int kfd_process_exclude_current(void);
struct kfd_process *kfd_process_find(struct mm_struct *mm);
void kfd_process_put(struct kfd_process *process);
struct kfd_vm *kfd_process_vm(struct kfd_process *process, u32 gpu_id);
enum kfdkit_xnack kfd_process_xnack_support(const struct kfd_process *process);
bool kfd_process_lacks_svm(const struct kfd_process *process);
bool kfd_process_lacks_ipc(const struct kfd_process *process);

static inline struct kfd_process *kfd_process_get(struct kfd_process *process)
{
	kref_get(&process->ref);
	return process;
}

/* The process that answers for @process: itself, or the parent of a private one. */
static inline struct kfd_process *kfd_process_client(struct kfd_process *process)
{
	return process->parent ?: process;
}

/* kfd_errors.c */
void kfd_warn_out_of_memory(pid_t pid);

/* kfd_process_sysfs.c */
int kfd_listings_init(struct kobject *parent);
void kfd_listings_exit(void);
void kfd_listing_init(struct kfd_listing *listing);
int kfd_process_publish(struct kfd_process *process);
void kfd_process_unpublish(struct kfd_process *process);
int kfd_queue_publish(struct kfd_queue *queue);
void kfd_queue_unpublish(struct kfd_queue *queue);

#endif /* KFD_PROCESS_H */
