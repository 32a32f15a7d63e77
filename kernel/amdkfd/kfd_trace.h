/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of the core. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kfdkit

#if !defined(KFD_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KFD_TRACE_H

#include <linux/tracepoint.h>

TRACE_EVENT(kfd_queues,
	    TP_PROTO(pid_t pid, bool running),
	    TP_ARGS(pid, running),
	    TP_STRUCT__entry(__field(pid_t, pid)
			     __field(bool, running)),
	    TP_fast_assign(__entry->pid = pid;
			   __entry->running = running;),
	    TP_printk("pid=%d %s", __entry->pid, __entry->running ? "restored" : "evicted"));

#endif /* KFD_TRACE_H */

#undef TRACE_INCLUDE_PATH
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_PATH amdkfd
#define TRACE_INCLUDE_FILE kfd_trace
#include <trace/define_trace.h>
