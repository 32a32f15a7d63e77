/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The part of the render node's interface that Linux 6.1's <drm/amdgpu_drm.h> lacks, as far as
 * the module serves it. As in kfd_ext.h, every name has a prefix of its own, and the numbers and
 * layouts are those of the real driver.
 */
#ifndef KFDKIT_UAPI_AMDGPU_EXT_H
#define KFDKIT_UAPI_AMDGPU_EXT_H

#include <drm/amdgpu_drm.h>

#define KFDX_GEM_CREATE_COHERENT	(1U << 13)
#define KFDX_GEM_CREATE_UNCACHED	(1U << 14)
#define KFDX_GEM_CREATE_EXT_COHERENT	(1U << 15)
#define KFDX_GEM_CREATE_GFX12_DCC	(1U << 16)

/* For INFO: a query, two sensors, the highest type of firmware, and the count of engine types. */
#define KFDX_INFO_MAX_IBS		0x22
#define KFDX_SENSOR_PEAK_GFX_SCLK	0xa
#define KFDX_SENSOR_PEAK_GFX_MCLK	0xb
#define KFDX_LAST_FIRMWARE		0x1c
#define KFDX_HW_IP_TYPES		10

/* GEM_VA with its sync objects. Older callers send the first 40 bytes. */
struct kfdx_gem_va {
	__u32 handle;
	__u32 pad;
	__u32 operation;
	__u32 flags;
	__u64 va_address;
	__u64 offset_in_bo;
	__u64 map_size;
	__u64 signal_point;		/* 0 for a binary sync object */
	__u32 signal_handle;		/* signalled once the change has been made; 0 for none */
	__u32 wait_count;
	__u64 wait_handles;		/* an array of __u32: the sync objects to wait for first */
};

#define KFDX_DRM_IOCTL_GEM_VA	DRM_IOW(DRM_COMMAND_BASE + DRM_AMDGPU_GEM_VA, struct kfdx_gem_va)

/* For this operation of GEM_OP, the value points to an array of struct kfdx_gem_mapping. */
#define KFDX_GEM_OP_GET_MAPPING_INFO	2

struct kfdx_gem_mapping {
	__u64 address;
	__u64 size;
	__u64 offset_in_bo;
	__u64 flags;
};

/* Older callers send the first 16 bytes. */
struct kfdx_gem_op {
	__u32 handle;
	__u32 op;
	__u64 value;
	__u32 mapping_count;		/* in: the array's length; out: how many exist */
	__u32 pad;
};

#define KFDX_DRM_IOCTL_GEM_OP	DRM_IOWR(DRM_COMMAND_BASE + DRM_AMDGPU_GEM_OP, struct kfdx_gem_op)

/* How many milliseconds after an uncorrectable memory error the process gets SIGBUS. */
#define KFDX_PROC_OPTION_SIGBUS_DELAY	0

struct kfdx_proc_options {
	__u32 op;
	__u32 value;
};

#define KFDX_DRM_IOCTL_PROC_OPTIONS	DRM_IOWR(DRM_COMMAND_BASE + 0x1a, struct kfdx_proc_options)

#endif /* KFDKIT_UAPI_AMDGPU_EXT_H */
