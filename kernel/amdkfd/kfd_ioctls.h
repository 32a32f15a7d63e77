/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The handlers in kfd_chardev.c's table. Each gets the caller's process and a
 * kernel copy of its argument. The table says which run under the process's lock.
 */
#ifndef KFD_IOCTLS_H
#define KFD_IOCTLS_H

#include <linux/kfd_ioctl.h>

#include <kfdkit/kfd_ext.h>

struct kfd_process;

/* An offset for mmap() on /dev/kfd: a kind, a gpu_id, and bytes. */
#define KFD_MMAP_KIND		GENMASK_ULL(63, 62)
#define KFD_MMAP_GPU_ID		GENMASK_ULL(61, 46)

enum kfd_mmap_kind {
	KFD_MMAP_MMIO = 0,
	KFD_MMAP_EVENTS = 2,
	KFD_MMAP_DOORBELLS = 3,
};

static inline u64 kfd_mmap_offset(enum kfd_mmap_kind kind, u32 gpu_id)
{
	return (u64)kind << __builtin_ctzll(KFD_MMAP_KIND) |
	       (u64)gpu_id << __builtin_ctzll(KFD_MMAP_GPU_ID);
}

/* kfd_events.c */
int kfd_ioctl_create_event(struct kfd_process *process, void *data);
int kfd_ioctl_destroy_event(struct kfd_process *process, void *data);
int kfd_ioctl_set_event(struct kfd_process *process, void *data);
int kfd_ioctl_reset_event(struct kfd_process *process, void *data);
int kfd_ioctl_wait_events(struct kfd_process *process, void *data);

/* kfd_memory.c */
int kfd_ioctl_acquire_vm(struct kfd_process *process, void *data);
int kfd_ioctl_alloc_memory(struct kfd_process *process, void *data);
int kfd_ioctl_free_memory(struct kfd_process *process, void *data);
int kfd_ioctl_map_memory(struct kfd_process *process, void *data);
int kfd_ioctl_unmap_memory(struct kfd_process *process, void *data);
int kfd_ioctl_available_memory(struct kfd_process *process, void *data);

/* kfd_queue.c */
int kfd_ioctl_create_queue(struct kfd_process *process, void *data);
int kfd_ioctl_destroy_queue(struct kfd_process *process, void *data);
int kfd_ioctl_update_queue(struct kfd_process *process, void *data);
int kfd_ioctl_set_cu_mask(struct kfd_process *process, void *data);
int kfd_ioctl_alloc_queue_gws(struct kfd_process *process, void *data);

/* kfd_settings.c */
int kfd_ioctl_get_version(struct kfd_process *process, void *data);
int kfd_ioctl_get_clock_counters(struct kfd_process *process, void *data);
int kfd_ioctl_get_apertures(struct kfd_process *process, void *data);
int kfd_ioctl_get_apertures_new(struct kfd_process *process, void *data);
int kfd_ioctl_get_tile_config(struct kfd_process *process, void *data);
int kfd_ioctl_set_memory_policy(struct kfd_process *process, void *data);
int kfd_ioctl_set_scratch_backing(struct kfd_process *process, void *data);
int kfd_ioctl_set_trap_handler(struct kfd_process *process, void *data);
int kfd_ioctl_set_xnack_mode(struct kfd_process *process, void *data);
int kfd_ioctl_runtime_enable(struct kfd_process *process, void *data);

/* kfd_share.c */
int kfd_ioctl_get_dmabuf_info(struct kfd_process *process, void *data);
int kfd_ioctl_import_dmabuf(struct kfd_process *process, void *data);
int kfd_ioctl_export_dmabuf(struct kfd_process *process, void *data);
int kfd_ioctl_ipc_export(struct kfd_process *process, void *data);
int kfd_ioctl_ipc_import(struct kfd_process *process, void *data);

/* kfd_smi.c */
int kfd_ioctl_smi_events(struct kfd_process *process, void *data);

/* kfd_waves.c */
int kfd_ioctl_get_wave_state(struct kfd_process *process, void *data);

#endif /* KFD_IOCTLS_H */
