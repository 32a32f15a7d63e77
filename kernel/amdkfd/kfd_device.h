/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_DEVICE_H
#define KFD_DEVICE_H

#include <linux/device.h>

#include <drm/drm_device.h>
#include <kfdkit/gpu_profiles.h>
#include <kfdkit/gpu_targets.h>

#include "kfd_load.h"

struct kfd_bo;
struct kfd_device;
struct kfd_process;
struct kfd_queue;
struct kfd_vm;
struct seq_file;

/* How many bytes of a queue's save area its paused waves take. */
struct kfd_saved_waves {
	u32 control_stack;
	u32 wave_state;
};

/**
 * struct kfd_device_ops - What the core asks of a GPU's driver.
 * @read_clock: Read the GPU's counter, which also gives packets their timestamps.
 * @create_doorbells: Create the buffer with one process's KFD_DOORBELL_COUNT doorbells.
 * @alloc_queue: Return a zeroed queue, or NULL. Runs under the process's lock.
 * @free_queue: Free a queue whose last reference is gone.
 * @save_waves: Write a suspended queue's waves to its save area. Runs with no
 *	lock held, and may wait for a limited time.
 * @show_queue: Print the GPU's fields of a queue's line in fdinfo. Runs with no lock held.
 * @release_vm: The process has exited, and its queues are destroyed.
 * @start_queue: Hand over a queue that is set up. The GPU may take references.
 * @update_queue: The queue's settings or its kfd_queue_state() may have changed. Also forget
 *	all answers of kfd_vm_find_code(). Once this has returned for a queue that is gone, the
 *	queue touches no memory.
 * @invalidate: Forget all translations of GPU pages @first to @last.
 *
 * @start_queue, @update_queue and @invalidate run under the process's vm_lock, possibly inside
 * an MMU notifier. They cannot fail, and must wait neither for memory nor for user space.
 *
 * This interface keeps the core from naming the virtual GPU, but it is shaped for one, and a
 * driver for real hardware could not implement it. There is no operation to map memory or to
 * allocate VRAM, page table entries hold CPU frame numbers and are filled only on a fault,
 * nothing is DMA-mapped, and starting a queue cannot fail.
 */
struct kfd_device_ops {
	u64 (*read_clock)(struct kfd_device *dev);
	struct kfd_bo *(*create_doorbells)(struct kfd_vm *vm);
	struct kfd_queue *(*alloc_queue)(struct kfd_vm *vm);
	void (*free_queue)(struct kfd_queue *queue);
	int (*save_waves)(struct kfd_queue *queue, struct kfd_saved_waves *saved);
	void (*show_queue)(struct kfd_queue *queue, struct seq_file *out);
	void (*release_vm)(struct kfd_vm *vm);
	void (*start_queue)(struct kfd_queue *queue);
	void (*update_queue)(struct kfd_queue *queue);
	void (*invalidate)(struct kfd_vm *vm, unsigned long first, unsigned long last);
};

enum kfd_engine {
	KFD_ENGINE_COMPUTE,
	KFD_ENGINE_SDMA,
	KFD_ENGINE_XGMI_SDMA,
	KFD_ENGINE_COUNT,
};

/* The limit on SDMA queues of one enum kfd_engine. No chip has more than 16 engines of 8 queues. */
#define KFD_MAX_SDMA_SLOTS	128

/**
 * struct kfd_lacks - Features that a GPU is to go without, as many real machines do.
 * @large_bar: The BAR is small, so the CPU and PCIe peers see only a part of VRAM.
 * @p2p: PCIe peers cannot reach each other, as in Linux without CONFIG_HSA_AMD_P2P.
 * @svm: There is no shared virtual memory, as in Linux without CONFIG_HSA_AMD_SVM.
 * @ipc: There are no IPC ioctls, as in Linux. Only AMD's out-of-tree driver has them.
 */
struct kfd_lacks {
	bool large_bar;
	bool p2p;
	bool svm;
	bool ipc;
};

/**
 * struct kfd_device - A GPU. Its driver sets the members before @link.
 * @drm: Its DRM device, whose reference count covers this whole structure.
 * @ops: Its operations.
 * @info: Its fixed properties.
 * @lacks: The features that are turned off.
 * @hive_id: Names its hive: the group of GPUs that XGMI links join. Zero if it is in none.
 * @hive_position: Its index in the hive, below KFDKIT_MAX_GPUS.
 * @link: In kfd_devices, while registered, unless it is @rejected.
 * @target: The row of its gfx target in kfdkit_targets.
 * @gpu_id: Its name in ioctls and in the topology: 16 bits, never zero.
 * @has_atomics: Its PCIe path completes 32- and 64-bit atomic operations.
 * @rejected: It needs PCIe atomics and has none, so it is left out of the topology.
 * @users: How many live processes have a VM on it. Rises only under kfd_devices_lock, or while
 *	one of its DRM files is open.
 * @vram_used: Bytes of VRAM that are promised to buffers, whether touched or not. The
 *	guarantees of kfd_quota.c can make that more than it has.
 * @mapped_pages: The total size of the mappings in all its VMs, except the sparse ones.
 * @sdma_slots: The SDMA queues that are in use, for each enum kfd_engine.
 * @load: How busy it is. Its driver reports when a queue wakes and sleeps.
 * @svm: Its device-private pages. See svm_vram.c.
 * @smi_lock: Guards @smi_clients and their buffers. Innermost.
 * @smi_clients: The readers of its event stream. See kfd_smi.c.
 * @resets: How many resets it has reported to processes.
 * @profiler: The process that has locked it for profiling, or NULL. See kfd_profiler.c.
 */
struct kfd_device {
	struct drm_device drm;
	const struct kfd_device_ops *ops;
	struct kfdkit_gpu_profile info;
	struct kfd_lacks lacks;
	u64 hive_id;
	unsigned int hive_position;

	struct list_head link;
	const struct kfdkit_target *target;
	u32 gpu_id;
	bool has_atomics;
	bool rejected;
	atomic_t users;
	atomic64_t vram_used;
	atomic64_t mapped_pages;
	DECLARE_BITMAP(sdma_slots[KFD_ENGINE_COUNT], KFD_MAX_SDMA_SLOTS);
	struct kfd_load load;
	struct svm_vram *svm;
	spinlock_t smi_lock;
	struct list_head smi_clients;
	atomic_t resets;
	struct kfd_process *profiler;
};

/* For targets with KFDKIT_TILING_TABLES. Each macro tile mode is 0, the smallest. */
#define KFD_TILE_MODES		32
#define KFD_MACRO_TILE_MODES	16
extern const u32 kfd_tile_modes[KFD_TILE_MODES];

extern struct mutex kfd_devices_lock;
extern struct list_head kfd_devices;

static inline struct kfd_device *to_kfd_device(struct drm_device *drm)
{
	return container_of(drm, struct kfd_device, drm);
}

static inline u64 kfd_device_vram_size(const struct kfd_device *dev)
{
	return (u64)dev->info.vram_mib << 20;
}

static inline bool kfd_device_has(const struct kfd_device *dev, enum kfdkit_target_trait trait)
{
	return kfdkit_target_has(dev->target, trait);
}

static inline bool kfd_device_has_svm(const struct kfd_device *dev)
{
	return kfd_device_has(dev, KFDKIT_SVM) && !dev->lacks.svm;
}

static inline size_t kfd_device_doorbell_size(const struct kfd_device *dev)
{
	return kfdkit_doorbell_bytes(dev->target);
}

static inline bool kfd_devices_share_hive(const struct kfd_device *a, const struct kfd_device *b)
{
	return a->hive_id && a->hive_id == b->hive_id;
}

/* Whether @dev reaches the VRAM and the registers of @owner through its BARs. */
static inline bool kfd_device_reaches_over_pcie(const struct kfd_device *dev,
						const struct kfd_device *owner)
{
	return !dev->lacks.p2p && !owner->lacks.p2p && !owner->lacks.large_bar;
}

int kfd_device_init(struct kfd_device *dev);
bool kfd_device_is_visible(struct kfd_device *dev);
u64 kfd_device_unique_id(const struct kfd_device *dev);
u64 kfd_device_vram_used(struct kfd_device *dev);
u64 kfd_device_visible_vram_size(const struct kfd_device *dev);
u64 kfd_device_visible_vram_used(struct kfd_device *dev);
struct kfdkit_save_area_sizes kfd_device_save_area(const struct kfd_device *dev);

#endif /* KFD_DEVICE_H */
