/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The interface between the virtual GPU and the process that plays its
 * firmware and shader cores, the engine.
 *
 * The engine opens VGPU_ENGINE_DEVICE and accepts contexts from it, as a server
 * accepts connections. A context is one client on one GPU. It is a file, which
 * the engine hands to a worker process. The worker attaches to the context, joins
 * the client's cgroups, adopts its nice value and CPU affinity, and accepts its
 * queues. So a worker reaches no other client. If the client's cgroups or scheduling
 * change, its later queues get a new context. Each queue is a file too, which can map:
 *
 *  - windows: shared mappings at an offset below VGPU_ADDRESS_LIMIT, which is
 *    the GPU address. They show what the queue's process has mapped on the GPU.
 *    Touching anything else raises SIGBUS, and so does a page for which there is
 *    no RAM. si_errno then has VGPU_FAULT_WRITE and VGPU_FAULT_NO_MEMORY, as they
 *    apply. Windows may overlap, but cannot be split, moved or passed to a system
 *    call. None is larger than VGPU_WINDOW_LIMIT.
 *  - store windows, at VGPU_MMAP_STORES plus the GPU address. They are for plain
 *    stores, and never to be read. They also reach the pages that a GPU may write
 *    but not read, which other windows leave out.
 *  - a status page and the page that holds the doorbell, both read-only.
 *
 * A queue is either loaded or unloaded. The engine runs only a loaded queue. While
 * a queue is unloaded, the engine keeps no state of it: the waves are in the client's
 * save area, and the driver keeps the rest as a struct vgpu_queue_saved. A new queue
 * is unloaded.
 *
 * When the driver destroys or stops a queue it revokes that queue's windows, so
 * an engine that is slow, stopped or faulty can no longer touch the memory, and
 * gets SIGBUS if it tries. The only client call that waits for the engine is
 * GET_QUEUE_WAVE_STATE, and it has a timeout.
 *
 * Errors, the same for every call:
 *  EPERM   the caller lacks CAP_SYS_ADMIN to open the device, or is not the
 *          process that opened, attached to or accepted the file
 *  EBUSY   another engine has the device open, another worker has the context,
 *          or the queue is already loaded
 *  EINVAL  an unknown flag, or a mapping of the wrong kind, size or offset
 *  ENODEV  the queue is VGPU_QUEUE_GONE, or the context will get no more queues
 *  EINTR   a signal arrived; the call can be repeated
 */
#ifndef _UAPI_KFDKIT_VGPU_ENGINE_H
#define _UAPI_KFDKIT_VGPU_ENGINE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define VGPU_ENGINE_DEVICE	"/dev/kfd-engine"

/*
 * Rises with each change of this interface. Module and engine must have the same version.
 * Any user may read the module's from sysfs, and the engine passes its own to VGPU_IOC_ACCEPT.
 */
#define VGPU_INTERFACE_VERSION	4
#define VGPU_SYSFS_VERSION	"/sys/class/misc/kfd-engine/interface_version"

/* Anybody may read these. The first is 1 while an engine has the device open, or else 0. */
#define VGPU_SYSFS_ATTACHED	"/sys/class/misc/kfd-engine/attached"
/*
 * How many workers have died of a signal other than SIGKILL while they served
 * the reading process or a descendant of it. It rises before the client is reset.
 */
#define VGPU_SYSFS_OWN_CRASHES	"/sys/class/misc/kfd-engine/own_crashes"

#define VGPU_ADDRESS_LIMIT	(1ULL << 48)
#define VGPU_WINDOW_LIMIT	(1ULL << 33)
#define VGPU_MMAP_STORES	VGPU_ADDRESS_LIMIT
/* mmap() offsets on a queue's file, one page each. */
#define VGPU_MMAP_STATUS	(1ULL << 49)
#define VGPU_MMAP_DOORBELL	(1ULL << 50)

/*
 * A doorbell holds this until it is first rung, because zero is a value that a client
 * may store. A 32-bit doorbell is read sign-extended.
 */
#define VGPU_DOORBELL_UNRUNG	(~0ULL)

/* GPU timestamps are CLOCK_BOOTTIME in units of this many nanoseconds. */
#define VGPU_CLOCK_PERIOD_NS	10

/**
 * struct vgpu_client_info - A context's client, as it was when it made its queues.
 * @pid: Its pid in the initial pid namespace, for messages.
 * @nice: Its nice value.
 * @lowest_nice: The lowest nice value that it may give itself.
 * @pad: Zero.
 * @cpus: Its CPU affinity, as sched_setaffinity() takes it.
 */
struct vgpu_client_info {
	__u32 pid;
	__s32 nice;
	__s32 lowest_nice;
	__u32 pad;
	__aligned_u64 cpus[128];
};

/**
 * struct vgpu_cgroup - Find a cgroup of the client that the caller is not in.
 * @index: Where to begin: 0, or one more than the last call gave. Set to the cgroup's index.
 * @controller: Set to a controller of its cgroup v1 hierarchy, or to "" for cgroup v2.
 * @path: Set to its path, as the caller's cgroup namespace has it.
 *
 * ENOENT means that no cgroup is left, and ENAMETOOLONG that the path does not fit.
 */
struct vgpu_cgroup {
	__u32 index;
	char controller[28];
	char path[4064];
};

enum vgpu_queue_format {
	VGPU_QUEUE_AQL,
	VGPU_QUEUE_PM4,
	VGPU_QUEUE_SDMA,
	/*
	 * The jobs of a render node. The "ring" is a buffer of SDMA packets of any
	 * size, or has the address 0. Run it once from its start, and then call
	 * VGPU_QUEUE_IOC_NEXT. There is no read pointer, and nobody rings the doorbell.
	 */
	VGPU_QUEUE_SDMA_JOBS,
};

enum vgpu_queue_state {
	VGPU_QUEUE_ACTIVE,
	/* Start no packet, and pause running waves, until it is active again. */
	VGPU_QUEUE_SUSPENDED,
	/* Final: destroyed, or stopped after a fault. Close the file. */
	VGPU_QUEUE_GONE,
};

/**
 * struct vgpu_queue_status - The page at VGPU_MMAP_STATUS.
 * @state: An enum vgpu_queue_state.
 * @generation: Rises after each change of @state, of struct vgpu_queue_info, or
 *	of a range that struct vgpu_queue_code has given.
 *
 * Both change before the client's ioctl returns. Read them after the doorbell,
 * with acquire ordering. Then no packet runs under settings that were replaced
 * before it was submitted.
 */
struct vgpu_queue_status {
	__u32 state;
	__u32 generation;
};

/* The client asked for errors through VGPU_QUEUE_IOC_EXCEPTION. */
#define VGPU_QUEUE_INFO_EXCEPTIONS	(1U << 0)
/* The queue holds the GPU's global wave sync resources. */
#define VGPU_QUEUE_INFO_GWS		(1U << 1)
/*
 * The queue is suspended, and the engine is to unload it: write its waves to the save
 * area, drop all its state, and call VGPU_QUEUE_IOC_UNLOAD.
 */
#define VGPU_QUEUE_INFO_UNLOAD		(1U << 2)
/* The ring is not executable, so fetching a packet from it is a fault. */
#define VGPU_QUEUE_INFO_RING_DENIED	(1U << 3)
/* Most page tables of the queue's windows map nothing. Unmap the windows to free them. */
#define VGPU_QUEUE_INFO_STALE_WINDOWS	(1U << 4)
/* Some pages can be written only through store windows. Once set, this stays set. */
#define VGPU_QUEUE_INFO_STORE_WINDOWS	(1U << 5)

/**
 * struct vgpu_queue_info - What a queue runs, and on which GPU.
 * @ring_address: GPU address of the ring.
 * @read_pointer_address: GPU address where the engine reports its progress.
 * @write_pointer_address: GPU address of the client's write pointer.
 * @save_area_address: GPU address of the context-save area, or 0.
 * @lds_aperture: Base of the 4 GiB of flat addresses that mean LDS.
 * @scratch_aperture: Base of the 4 GiB of flat addresses that mean scratch.
 * @scratch_base: GPU address that the client set as its scratch backing.
 * @trap_handler: GPU address of the client's trap handler, or 0.
 * @trap_memory: GPU address of that handler's data.
 * @ring_bytes: Size of the ring, a power of two.
 * @save_area_bytes: How much of the context-save area is for waves.
 * @control_stack_bytes: How much of that, at its start, is for the control stack.
 * @format: An enum vgpu_queue_format.
 * @flags: VGPU_QUEUE_INFO_*.
 * @generation: The status page's generation that these values belong to.
 * @doorbell_index: Number of the doorbell among those of its process and GPU.
 * @doorbell_offset: Byte offset of the doorbell in VGPU_MMAP_DOORBELL.
 * @priority: 0 (lowest) to 15.
 * @enabled_cus: How many compute units the queue's CU mask leaves it.
 * @shader_engines: How many shader engines the GPU has.
 * @shader_clock_mhz: The engine clock that the topology advertises.
 * @gfx_target_version: The instruction set, as the topology spells it.
 * @gpu_id: The GPU, as the topology spells it.
 * @pid: The client, for messages.
 * @queue_id: The client's number for the queue, for messages.
 */
struct vgpu_queue_info {
	__aligned_u64 ring_address;
	__aligned_u64 read_pointer_address;
	__aligned_u64 write_pointer_address;
	__aligned_u64 save_area_address;
	__aligned_u64 lds_aperture;
	__aligned_u64 scratch_aperture;
	__aligned_u64 scratch_base;
	__aligned_u64 trap_handler;
	__aligned_u64 trap_memory;
	__u32 ring_bytes;
	__u32 save_area_bytes;
	__u32 control_stack_bytes;
	__u32 format;
	__u32 flags;
	__u32 generation;
	__u32 doorbell_index;
	__u32 doorbell_offset;
	__u32 priority;
	__u32 enabled_cus;
	__u32 shader_engines;
	__u32 shader_clock_mhz;
	__u32 gfx_target_version;
	__u32 gpu_id;
	__u32 pid;
	__u32 queue_id;
};

/**
 * struct vgpu_queue_wait - Sleep while nothing differs from what was last seen.
 * @doorbell: The doorbell value that the engine has dealt with.
 * @generation: The generation that the engine has dealt with.
 * @timeout_ms: The longest sleep, or zero for no limit.
 *
 * Returns 1 after the timeout, and otherwise 0. The call may also return just before
 * the client's store lands. Watch the doorbell for a moment before calling it again.
 * The timeout is extended while the driver knows that such a store is on its way.
 */
struct vgpu_queue_wait {
	__aligned_u64 doorbell;
	__u32 generation;
	__u32 timeout_ms;
};

/* What keeps a queue from its next packet. */
enum vgpu_activity {
	/* Nothing to tell: the queue is idle, or its packet has only just begun. */
	VGPU_ACTIVITY_NONE,
	/* The doorbell covers only a part of a PM4 or SDMA packet. */
	VGPU_ACTIVITY_REST_OF_PACKET,
	/* An AQL slot is in use, but its header is still invalid. */
	VGPU_ACTIVITY_HEADER,
	/* A barrier packet waits for a signal. */
	VGPU_ACTIVITY_SIGNAL,
	/* A packet polls an address. */
	VGPU_ACTIVITY_MEMORY,
	/* The runtime is to provide scratch memory, or to take it back. */
	VGPU_ACTIVITY_SCRATCH,
	/* A kernel runs. */
	VGPU_ACTIVITY_KERNEL,
	/* An error has stopped the queue. */
	VGPU_ACTIVITY_ERROR,
	VGPU_ACTIVITY_COUNT,
};

/**
 * struct vgpu_queue_report - Say what a queue is doing, for /proc/PID/fdinfo.
 * @activity: An enum vgpu_activity.
 * @pad: Zero.
 * @address: The GPU address that it watches or runs, or zero.
 * @value: What it last found there.
 * @text: The details in words, as a string. The driver replaces all but printable ASCII.
 *
 * The driver only shows the latest report. The engine sends one when a packet has
 * taken a while, so short packets cost nothing.
 */
struct vgpu_queue_report {
	__u32 activity;
	__u32 pad;
	__aligned_u64 address;
	__aligned_u64 value;
	char text[1000];
};

#define VGPU_ALLOCATION_MAPPED		(1U << 0)	/* on the queue's GPU */
#define VGPU_ALLOCATION_WRITABLE	(1U << 1)	/* if it is mapped */
#define VGPU_ALLOCATION_EXECUTABLE	(1U << 2)	/* if it is mapped */

/**
 * struct vgpu_queue_allocation - Find the client's allocation that is nearest to an address.
 * @address: The GPU address.
 * @start: Set to the allocation's GPU address.
 * @bytes: Set to its size, or to zero if there is none within 1 MiB.
 * @flags: Set to VGPU_ALLOCATION_*.
 * @pad: Set to zero.
 *
 * It is for explaining a fault, and takes time in proportion to the number of allocations.
 */
struct vgpu_queue_allocation {
	__aligned_u64 address;
	__aligned_u64 start;
	__aligned_u64 bytes;
	__u32 flags;
	__u32 pad;
};

/**
 * struct vgpu_queue_code - Ask whether memory is executable. Windows do not show that.
 * @address: The GPU address.
 * @start: Set to the start of an executable range around it, or to zero.
 * @end: Set to the address after that range, or to zero if there is none.
 *
 * A range stays executable for as long as the queue keeps the generation that it
 * had before the call. That does not mean that it can be read.
 */
struct vgpu_queue_code {
	__aligned_u64 address;
	__aligned_u64 start;
	__aligned_u64 end;
};

#define VGPU_FAULT_WRITE	(1U << 0)
#define VGPU_FAULT_EXECUTE	(1U << 1)
/* The address is valid, but there was no RAM for its page. */
#define VGPU_FAULT_NO_MEMORY	(1U << 2)

/**
 * struct vgpu_queue_fault - Report an access that failed.
 * @address: The GPU address.
 * @flags: VGPU_FAULT_*.
 * @pad: Zero.
 *
 * The driver finds the cause, tells the client, and stops all its queues on
 * this GPU. ENODEV means that the access failed because the queue is gone.
 */
struct vgpu_queue_fault {
	__aligned_u64 address;
	__u32 flags;
	__u32 pad;
};

/**
 * struct vgpu_queue_saved - What the driver keeps of an unloaded queue. All zero for a new one.
 * @control_stack_used: Bytes of the save area. They end where the control stack ends.
 * @wave_state_used: Bytes of the save area. They begin where the control stack ends.
 * @progress: How far the queue has got. The engine defines and versions the format.
 *	The driver only stores it.
 */
struct vgpu_queue_saved {
	__u32 control_stack_used;
	__u32 wave_state_used;
	__u8 progress[8184];
};

#define VGPU_IOC_MAGIC	0xb9

/*
 * On the device: wait for a context with a queue to run. On a context: wait for a
 * queue. Returns a close-on-exec file descriptor.
 *
 * On the device, the argument is a value: VGPU_INTERFACE_VERSION. Any other gives EPROTO.
 * A context gives EXDEV, and no first queue, to a worker outside its client's cgroups.
 *
 * A context that is closed is offered again. But if a worker had attached to it and
 * accepted no queue, its waiting queues are reset first.
 */
#define VGPU_IOC_ACCEPT			_IO(VGPU_IOC_MAGIC, 0x00)

/* On a context: become its worker. The caller can never be a client afterwards. */
#define VGPU_CONTEXT_IOC_ATTACH		_IO(VGPU_IOC_MAGIC, 0x08)
#define VGPU_CONTEXT_IOC_CLIENT		_IOR(VGPU_IOC_MAGIC, 0x0a, struct vgpu_client_info)
#define VGPU_CONTEXT_IOC_CGROUP		_IOWR(VGPU_IOC_MAGIC, 0x0b, struct vgpu_cgroup)

/*
 * On a context: write a line to the client's standard error. The argument points
 * to a string of at most VGPU_MESSAGE_MAX bytes, its NUL included. The driver adds
 * the engine's name and a newline, and replaces all but printable ASCII. The call
 * waits as the client's own write() would, and has its errors, or EOPNOTSUPP if
 * the kernel cannot write to that kind of file.
 */
#define VGPU_CONTEXT_IOC_MESSAGE	_IO(VGPU_IOC_MAGIC, 0x09)
#define VGPU_MESSAGE_MAX		4000

/* On a queue. Closing one that is not gone is reported to its client as a GPU reset. */
#define VGPU_QUEUE_IOC_INFO		_IOR(VGPU_IOC_MAGIC, 0x10, struct vgpu_queue_info)
#define VGPU_QUEUE_IOC_WAIT		_IOW(VGPU_IOC_MAGIC, 0x11, struct vgpu_queue_wait)
/*
 * The argument is a value: the id of the event that was probably signalled. If that
 * event was not, the driver checks all of the client's events.
 */
#define VGPU_QUEUE_IOC_INTERRUPT	_IO(VGPU_IOC_MAGIC, 0x12)
#define VGPU_QUEUE_IOC_FAULT		_IOW(VGPU_IOC_MAGIC, 0x13, struct vgpu_queue_fault)
/* The argument is a value: one of KFD's queue exception codes, 1 to 31. */
#define VGPU_QUEUE_IOC_EXCEPTION	_IO(VGPU_IOC_MAGIC, 0x14)
#define VGPU_QUEUE_IOC_UNLOAD		_IOW(VGPU_IOC_MAGIC, 0x15, struct vgpu_queue_saved)
/* For VGPU_QUEUE_SDMA_JOBS: the buffer has run. The next is in place when the call returns. */
#define VGPU_QUEUE_IOC_NEXT		_IO(VGPU_IOC_MAGIC, 0x16)
#define VGPU_QUEUE_IOC_CODE		_IOWR(VGPU_IOC_MAGIC, 0x17, struct vgpu_queue_code)
/*
 * Returns 1 and what was last unloaded. Returns 0 and loads nothing while the queue is
 * suspended, because its client may be editing the save area. EBUSY if it is loaded.
 * After EFAULT the queue is still unloaded, and the call can be repeated.
 */
#define VGPU_QUEUE_IOC_LOAD		_IOR(VGPU_IOC_MAGIC, 0x18, struct vgpu_queue_saved)
#define VGPU_QUEUE_IOC_REPORT		_IOW(VGPU_IOC_MAGIC, 0x19, struct vgpu_queue_report)
#define VGPU_QUEUE_IOC_ALLOCATION	_IOWR(VGPU_IOC_MAGIC, 0x1a, struct vgpu_queue_allocation)

#endif /* _UAPI_KFDKIT_VGPU_ENGINE_H */
