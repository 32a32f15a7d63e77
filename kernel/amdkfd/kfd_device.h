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
struct kfd_queue;
struct kfd_vm;

/* How many bytes of a queue's save area its paused waves take. */
struct kfd_saved_waves {
	u32 control_stack;
	u32 wave_state;
};

/**
 * struct kfd_device_ops - What the core asks of a GPU.
 * @read_clock: The counter that packets stamp their times with.
 * @create_doorbells: Make one process's KFD_DOORBELL_COUNT doorbells.
 * @alloc_queue: Return a zeroed queue, or NULL. Runs under the process's lock.
 * @free_queue: Free it, when its last reference is gone.
 * @save_waves: Write a suspended queue's waves to its save area. Runs with no
 *	lock held, and may wait for a limited time.
 * @release_vm: The process has exited, and its queues are destroyed.
 * @start_queue: Hand over a queue that is set up. The GPU may take references.
 * @update_queue: Follow a change of the queue's settings or of its
 *	kfd_queue_state(), and forget all answers of kfd_vm_find_code(). A queue that
 *	is gone touches no memory afterwards.
 * @invalidate: Forget all translations of GPU pages @first to @last.
 *
 * The last three run under the process's vm_lock, possibly inside an MMU
 * notifier. They cannot fail, and must wait neither for memory nor for user space.
 */
struct kfd_device_ops {
	u64 (*read_clock)(struct kfd_device *dev);
	struct kfd_bo *(*create_doorbells)(struct kfd_vm *vm);
	struct kfd_queue *(*alloc_queue)(struct kfd_vm *vm);
	void (*free_queue)(struct kfd_queue *queue);
	int (*save_waves)(struct kfd_queue *queue, struct kfd_saved_waves *saved);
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

/* Of one kind. No chip has more than 16 engines of 8 queues. */
#define KFD_MAX_SDMA_SLOTS	128

/**
 * struct kfd_lacks - What many machines with real GPUs lack.
 * @large_bar: The CPU and PCIe peers see only a window of VRAM.
 * @p2p: PCIe peers cannot reach each other, as in Linux without CONFIG_HSA_AMD_P2P.
 * @svm: As in Linux without CONFIG_HSA_AMD_SVM.
 * @ipc: As in Linux's own driver. Only AMD's out-of-tree one has the IPC ioctls.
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
 * @lacks: What it is to do without.
 * @hive_id: The same in all GPUs that XGMI links join. Zero if it has none.
 * @hive_position: Its place among them, below KFDKIT_MAX_GPUS.
 * @link: In kfd_devices, while registered, unless it is @rejected.
 * @target: The row of its gfx target in kfdkit_targets.
 * @gpu_id: Its name in ioctls and in the topology: 16 bits, never zero.
 * @has_atomics: Its PCIe path completes 32- and 64-bit atomic operations.
 * @rejected: It cannot do without them, and so is no part of the topology.
 * @users: How many live processes have it. Rises under kfd_devices_lock, or with a DRM file open.
 * @vram_used: Bytes of VRAM that are promised to buffers, whether touched or not. The
 *	guarantees of kfd_quota.c can make that more than it has.
 * @mapped_pages: The size of all mappings in its address spaces.
 * @sdma_slots: The SDMA queues that are in use, for each enum kfd_engine.
 * @load: How busy it is. Its driver tells when a queue wakes and sleeps.
 * @svm: What shared virtual memory keeps about it.
 * @smi_lock: Guards @smi_clients and their buffers. Innermost.
 * @smi_clients: Readers of its event stream.
 * @resets: How many times it has lost its queues.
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
};

#define KFD_GWS_RESOURCES	64

/* For targets with KFDKIT_TILING_TABLES. No GPU here tiles, so each entry says "linear". */
#define KFD_TILE_MODES		32
#define KFD_MACRO_TILE_MODES	16
#define KFD_TILE_MODE_LINEAR	(1 << 2)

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
