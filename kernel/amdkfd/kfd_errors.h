/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_ERRORS_H
#define KFD_ERRORS_H

#include <linux/types.h>

struct kfd_queue;

/* Why a GPU's access to memory failed. */
enum kfd_fault_cause {
	KFD_FAULT_NOT_MAPPED,
	KFD_FAULT_READ_ONLY,
	KFD_FAULT_UNREADABLE,
	KFD_FAULT_NO_EXECUTE,
	KFD_FAULT_NO_MEMORY,
};

int kfd_queue_report_fault(struct kfd_queue *queue, u64 address, enum kfd_fault_cause cause);
int kfd_queue_report_exception(struct kfd_queue *queue, unsigned int code);
void kfd_queue_report_lost(struct kfd_queue *queue);

#endif /* KFD_ERRORS_H */
