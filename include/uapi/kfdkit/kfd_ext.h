/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The part of the KFD interface that Linux 6.1's <linux/kfd_ioctl.h> (1.11)
 * lacks: versions 1.12 to 1.23, and the calls of AMD's out-of-tree driver.
 *
 * Every name starts with kfdx_ or KFDX_, so this file can follow any version
 * of Linux's header. The numbers and layouts are those of the real drivers.
 */
#ifndef KFDKIT_UAPI_KFD_EXT_H
#define KFDKIT_UAPI_KFD_EXT_H

#include <linux/kfd_ioctl.h>
#include <linux/types.h>

/* The first minor version that has each feature. */
#define KFDX_MINOR_SVM			5
#define KFDX_MINOR_AVAILABLE_MEMORY	9
#define KFDX_MINOR_SVM_ALWAYS_MAPPED	11
#define KFDX_MINOR_EXPORT_DMABUF	12
#define KFDX_MINOR_DEBUGGER		13
#define KFDX_MINOR_EVENT_AGE		14
#define KFDX_MINOR_GEM_VA		15
#define KFDX_MINOR_CONTIGUOUS		16
#define KFDX_MINOR_SDMA_ENGINE_ID	17
#define KFDX_MINOR_PROCESS_FLAGS	18
#define KFDX_MINOR_CREATE_PROCESS	19
#define KFDX_MINOR_METADATA_RING	22
#define KFDX_MINOR_PROFILER		23

/* Processes */

/* In the last word of SET_MEMORY_POLICY's argument, which was padding before 1.18. */
#define KFDX_PROC_FLAG_MFMA_HIGH_PRECISION	1U

/* Gives the file a secondary context: memory, queues and events apart from the process's own. */
#define KFDX_IOC_CREATE_PROCESS	AMDKFD_IO(0x27)

#define KFDX_SMI_EVENT_PROCESS_START	12
#define KFDX_SMI_EVENT_PROCESS_END	13

/* Profilers */

#define KFDX_PROFILER_VERSION_NUMBER	1

enum kfdx_profiler_op {
	KFDX_PROFILER_COUNTERS = 0,
	KFDX_PROFILER_VERSION = 2,
	KFDX_PROFILER_PEAK_LIMITER = 3,
};

struct kfdx_profiler_args {
	__u32 op;
	union {
		struct {
			__u32 gpu_id;
			__u32 lock;		/* 1 takes the GPU's lock, and 0 gives it back */
			__u32 count_in_all_queues;
		} counters;
		struct {
			__u32 gpu_id;
			__u32 enable;
		} peak_limiter;
		__u32 version;			/* out */
	};
};

#define KFDX_IOC_PROFILER	AMDKFD_IOWR(0x28, struct kfdx_profiler_args)

/* Memory */

#define KFDX_ALLOC_MEM_FLAGS_EXT_COHERENT	(1U << 24)
#define KFDX_ALLOC_MEM_FLAGS_CONTIGUOUS		(1U << 23)
#define KFDX_SVM_FLAG_EXT_COHERENT		0x80U

struct kfdx_export_dmabuf_args {
	__u64 handle;
	__u32 flags;			/* O_CLOEXEC, O_RDWR */
	__u32 dmabuf_fd;		/* out */
};

#define KFDX_IOC_EXPORT_DMABUF	AMDKFD_IOWR(0x24, struct kfdx_export_dmabuf_args)

/* Queues */

#define KFDX_QUEUE_TYPE_SDMA_BY_ENG_ID	4
#define KFDX_MIN_QUEUE_RING_SIZE	1024

/* CREATE_QUEUE from 1.17 on. Older callers send the first 88 bytes. */
struct kfdx_create_queue_args {
	__u64 ring_base_address;
	__u64 write_pointer_address;
	__u64 read_pointer_address;
	__u64 doorbell_offset;		/* out */
	__u32 ring_size;
	__u32 gpu_id;
	__u32 queue_type;
	__u32 queue_percentage;
	__u32 queue_priority;
	__u32 queue_id;			/* out */
	__u64 eop_buffer_address;
	__u64 eop_buffer_size;
	__u64 ctx_save_restore_address;
	__u32 ctx_save_restore_size;
	__u32 ctl_stack_size;
	__u32 sdma_engine_id;
	__u32 metadata_ring_size;	/* from 1.22 on; that ring follows an AQL queue's */
};

#define KFDX_IOC_CREATE_QUEUE	AMDKFD_IOWR(0x02, struct kfdx_create_queue_args)

/* The first bytes of a compute queue's context-save area. */
struct kfdx_save_area_header {
	__u32 control_stack_offset;
	__u32 control_stack_size;
	__u32 wave_state_offset;
	__u32 wave_state_size;
	__u32 debug_offset;
	__u32 debug_size;
	__u64 err_payload_addr;		/* exception bits are ORed in here */
	__u32 err_event_id;		/* the event that is set afterwards */
	__u32 reserved;
};

/* Events */

/* An element of WAIT_EVENTS' array, with the event age of 1.14. */
struct kfdx_event_data {
	union {
		struct kfd_hsa_memory_exception_data memory_exception_data;
		struct kfd_hsa_hw_exception_data hw_exception_data;
		__u64 last_event_age;	/* in and out; 0 turns ages off */
	};
	__u64 kfd_event_data_ext;
	__u32 event_id;
	__u32 pad;
};

/* Runtime registration and the debugger */

enum kfdx_exception_code {
	KFDX_EC_WAVE_ABORT = 1,
	KFDX_EC_WAVE_TRAP = 2,
	KFDX_EC_WAVE_MATH_ERROR = 3,
	KFDX_EC_WAVE_ILLEGAL_INSTRUCTION = 4,
	KFDX_EC_WAVE_MEMORY_VIOLATION = 5,
	KFDX_EC_WAVE_APERTURE_VIOLATION = 6,
	KFDX_EC_PACKET_DIM_INVALID = 16,
	KFDX_EC_PACKET_GROUP_SEGMENT_SIZE_INVALID = 17,
	KFDX_EC_PACKET_CODE_INVALID = 18,
	KFDX_EC_PACKET_UNSUPPORTED = 20,
	KFDX_EC_PACKET_WORK_GROUP_SIZE_INVALID = 21,
	KFDX_EC_PACKET_REGISTER_INVALID = 22,
	KFDX_EC_PACKET_VENDOR_UNSUPPORTED = 23,
	KFDX_EC_QUEUE_PREEMPTION_ERROR = 30,
	KFDX_EC_QUEUE_NEW = 31,
	KFDX_EC_DEVICE_QUEUE_DELETE = 32,
	KFDX_EC_DEVICE_MEMORY_VIOLATION = 33,
	KFDX_EC_DEVICE_RAS_ERROR = 34,
	KFDX_EC_DEVICE_FATAL_HALT = 35,
	KFDX_EC_DEVICE_NEW = 36,
	KFDX_EC_PROCESS_RUNTIME = 48,
	KFDX_EC_PROCESS_DEVICE_REMOVE = 49,
};

#define KFDX_EC_MASK(code)	(1ULL << ((code) - 1))

#define KFDX_RUNTIME_MODE_ENABLE	1U
#define KFDX_RUNTIME_MODE_TTMP_SAVE	2U
#define KFDX_RUNTIME_CAPS_CORE_DUMP	0x80000000U

/* In a node's "capability": its firmware reports exceptions. Thunks need it for RUNTIME_ENABLE. */
#define KFDX_CAP_EXCEPTION_FIRMWARE	0x20000000U

struct kfdx_runtime_enable_args {
	__u64 r_debug;			/* the runtime's list of code objects */
	__u32 mode_mask;
	__u32 capabilities_mask;	/* out */
};

#define KFDX_IOC_RUNTIME_ENABLE	AMDKFD_IOWR(0x25, struct kfdx_runtime_enable_args)

struct kfdx_runtime_info {
	__u64 r_debug;
	__u32 runtime_state;
	__u32 ttmp_setup;
};

struct kfdx_queue_snapshot {
	__u64 exception_status;
	__u64 ring_base_address;
	__u64 write_pointer_address;
	__u64 read_pointer_address;
	__u64 ctx_save_restore_address;
	__u32 queue_id;
	__u32 gpu_id;
	__u32 ring_size;
	__u32 queue_type;
	__u32 ctx_save_restore_area_size;
	__u32 reserved;
};

struct kfdx_device_snapshot {
	__u64 exception_status;
	__u64 lds_base;
	__u64 lds_limit;
	__u64 scratch_base;
	__u64 scratch_limit;
	__u64 gpuvm_base;
	__u64 gpuvm_limit;
	__u32 gpu_id;
	__u32 location_id;
	__u32 vendor_id;
	__u32 device_id;
	__u32 revision_id;
	__u32 subsystem_vendor_id;
	__u32 subsystem_device_id;
	__u32 fw_version;
	__u32 gfx_target_version;
	__u32 simd_count;
	__u32 max_waves_per_simd;
	__u32 array_count;
	__u32 simd_arrays_per_engine;
	__u32 num_xcc;
	__u32 capability;
	__u32 debug_prop;
};

/* The operations that a runtime uses on its own process. A debugger uses further ones. */
enum kfdx_dbg_trap_op {
	KFDX_DBG_TRAP_ENABLE = 0,
	KFDX_DBG_TRAP_DISABLE = 1,
	KFDX_DBG_TRAP_SUSPEND_QUEUES = 6,
	KFDX_DBG_TRAP_RESUME_QUEUES = 7,
	KFDX_DBG_TRAP_GET_QUEUE_SNAPSHOT = 13,
	KFDX_DBG_TRAP_GET_DEVICE_SNAPSHOT = 14,
};

struct kfdx_dbg_trap_args {
	__u32 pid;
	__u32 op;
	union {
		struct {
			__u64 exception_mask;
			__u64 rinfo_ptr;
			__u32 rinfo_size;	/* in and out */
			__u32 dbg_fd;
		} enable;
		struct {
			__u64 exception_mask;
			__u64 queue_array_ptr;
			__u32 num_queues;
			__u32 grace_period;
		} suspend_queues;
		struct {
			__u64 queue_array_ptr;
			__u32 num_queues;
			__u32 pad;
		} resume_queues;
		struct {
			__u64 exception_mask;
			__u64 buffer_ptr;
			__u32 num_entries;	/* in: the array's length; out: how many exist */
			__u32 entry_size;	/* in and out */
		} snapshot;
	};
};

#define KFDX_IOC_DBG_TRAP	AMDKFD_IOWR(0x26, struct kfdx_dbg_trap_args)

/* The ioctls that only AMD's out-of-tree driver has. Their numbers start at 0x80. */

struct kfdx_ipc_import_args {
	__u64 handle;			/* out */
	__u64 va_addr;
	__u64 mmap_offset;		/* out: on the render node; 0 for none */
	__u32 share_handle[4];
	__u32 gpu_id;
	__u32 flags;			/* out: what the exporter gave */
};

struct kfdx_ipc_export_args {
	__u64 handle;
	__u32 share_handle[4];		/* out */
	__u32 gpu_id;
	__u32 flags;			/* opaque to the driver */
};

#define KFDX_IOC_IPC_IMPORT_HANDLE	AMDKFD_IOWR(0x80, struct kfdx_ipc_import_args)
#define KFDX_IOC_IPC_EXPORT_HANDLE	AMDKFD_IOWR(0x81, struct kfdx_ipc_export_args)

/* The debugger call that came before KFDX_IOC_DBG_TRAP. */
#define KFDX_OLD_DBG_MAJOR		10
#define KFDX_OLD_DBG_GET_VERSION	7	/* out: data1 major, data2 minor */
#define KFDX_OLD_DBG_RUNTIME_ENABLE	13	/* ptr r_debug, data1 on, data2 TTMP */

struct kfdx_old_dbg_trap_args {
	__u64 exception_mask;
	__u64 ptr;
	__u32 pid;
	__u32 op;
	__u32 data1;
	__u32 data2;
	__u32 data3;
	__u32 data4;
};

#define KFDX_IOC_OLD_DBG_TRAP	AMDKFD_IOWR(0x82, struct kfdx_old_dbg_trap_args)

#define KFDX_CROSS_MEMORY_WRITE	1U

/* Both arrays hold pairs of a 64-bit address and a 64-bit size. */
struct kfdx_cross_memory_copy_args {
	__u32 pid;
	__u32 flags;
	__u64 src_array_ptr;
	__u64 src_count;
	__u64 dst_array_ptr;
	__u64 dst_count;
	__u64 bytes_copied;		/* out */
};

#define KFDX_IOC_CROSS_MEMORY_COPY	AMDKFD_IOWR(0x83, struct kfdx_cross_memory_copy_args)

enum kfdx_spm_op {
	KFDX_SPM_ACQUIRE,
	KFDX_SPM_RELEASE,
	KFDX_SPM_SET_DEST_BUF,
};

struct kfdx_spm_args {
	__u64 dest_buf;
	__u32 buf_size;
	__u32 op;
	__u32 timeout;			/* in and out, in milliseconds */
	__u32 gpu_id;
	__u32 bytes_copied;		/* out */
	__u32 has_data_loss;		/* out */
};

#define KFDX_IOC_RLC_SPM	AMDKFD_IOWR(0x84, struct kfdx_spm_args)

enum kfdx_pc_sample_op {
	KFDX_PCS_QUERY_CAPABILITIES,
	KFDX_PCS_CREATE,
	KFDX_PCS_DESTROY,
	KFDX_PCS_START,
	KFDX_PCS_STOP,
};

struct kfdx_pc_sample_info {
	__u64 interval;
	__u64 interval_min;
	__u64 interval_max;
	__u64 flags;
	__u32 method;
	__u32 type;
};

struct kfdx_pc_sample_args {
	__u64 sample_info_ptr;
	__u32 num_sample_info;		/* in and out */
	__u32 op;
	__u32 gpu_id;
	__u32 trace_id;			/* out for KFDX_PCS_CREATE */
	__u32 flags;
	__u32 reserved;
};

#define KFDX_IOC_PC_SAMPLE	AMDKFD_IOWR(0x85, struct kfdx_pc_sample_args)

#endif /* KFDKIT_UAPI_KFD_EXT_H */
