/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of shared virtual memory. A location is a gpu_id, or zero for RAM. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kfdkit

#if !defined(SVM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define SVM_TRACE_H

#include <linux/tracepoint.h>

TRACE_EVENT(svm_fault,
	    TP_PROTO(pid_t pid, u32 gpu_id, u64 address, bool write, bool migrated, int result),
	    TP_ARGS(pid, gpu_id, address, write, migrated, result),
	    TP_STRUCT__entry(__field(pid_t, pid)
			     __field(u32, gpu_id)
			     __field(u64, address)
			     __field(bool, write)
			     __field(bool, migrated)
			     __field(int, result)),
	    TP_fast_assign(__entry->pid = pid;
			   __entry->gpu_id = gpu_id;
			   __entry->address = address;
			   __entry->write = write;
			   __entry->migrated = migrated;
			   __entry->result = result;),
	    TP_printk("pid=%d gpu=%u address=%#llx write=%d migrated=%d result=%d", __entry->pid,
		      __entry->gpu_id, __entry->address, __entry->write, __entry->migrated,
		      __entry->result));

TRACE_EVENT(svm_migrate,
	    TP_PROTO(pid_t pid, u64 address, u64 moved, u32 from, u32 to, int trigger),
	    TP_ARGS(pid, address, moved, from, to, trigger),
	    TP_STRUCT__entry(__field(pid_t, pid)
			     __field(u64, address)
			     __field(u64, moved)
			     __field(u32, from)
			     __field(u32, to)
			     __field(int, trigger)),
	    TP_fast_assign(__entry->pid = pid;
			   __entry->address = address;
			   __entry->moved = moved;
			   __entry->from = from;
			   __entry->to = to;
			   __entry->trigger = trigger;),
	    TP_printk("pid=%d address=%#llx moved=%llu from=%u to=%u trigger=%s", __entry->pid,
		      __entry->address, __entry->moved, __entry->from, __entry->to,
		      __print_symbolic(__entry->trigger, { 0, "prefetch" }, { 1, "gpu_fault" },
				       { 2, "cpu_fault" }, { 3, "eviction" })));

TRACE_EVENT(svm_unmap,
	    TP_PROTO(pid_t pid, u32 gpu_id, u64 address, u64 pages),
	    TP_ARGS(pid, gpu_id, address, pages),
	    TP_STRUCT__entry(__field(pid_t, pid)
			     __field(u32, gpu_id)
			     __field(u64, address)
			     __field(u64, pages)),
	    TP_fast_assign(__entry->pid = pid;
			   __entry->gpu_id = gpu_id;
			   __entry->address = address;
			   __entry->pages = pages;),
	    TP_printk("pid=%d gpu=%u address=%#llx pages=%llu", __entry->pid, __entry->gpu_id,
		      __entry->address, __entry->pages));

#endif /* SVM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH amdgpu_hmm
#define TRACE_INCLUDE_FILE svm_trace
#include <trace/define_trace.h>
