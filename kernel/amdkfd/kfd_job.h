/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_JOB_H
#define KFD_JOB_H

#include <linux/dma-fence.h>

struct kfd_process;

/* Linux's SDMA rings take this many command buffers in one job. */
#define KFD_JOB_MAX_BUFFERS		192
#define KFD_JOB_MAX_DEPENDENCIES	64

/**
 * struct kfd_job - Buffers of SDMA packets that run one after another.
 * @fence: Signalled when the job has run or was cancelled. Its references keep the job, and its
 *	sequence number is the job's number. It comes first, for dma_fence_free().
 * @fence_lock: The lock of @fence.
 * @payer: The process that is charged for the job, with a reference.
 * @bytes: The size of that charge.
 * @link: In the ring's list.
 * @dependencies: The fences that have to signal before it starts, each with a reference.
 * @dependency_count: How many those are.
 * @dependency_bytes: What @payer is charged for them until the job has ended.
 * @user_fence: The page in which it stores its number once it has run, with a reference. Or NULL.
 * @user_fence_offset: Where in that page.
 * @finished: How many of the buffers have run.
 * @count: How many buffers there are.
 * @buffers: The GPU address and the size in bytes of each. Neither is zero.
 *
 * From its submission until it has finished, a job changes under its process's vm_lock.
 */
struct kfd_job {
	struct dma_fence fence;
	spinlock_t fence_lock;
	struct kfd_process *payer;
	size_t bytes;
	struct list_head link;
	struct dma_fence *dependencies[KFD_JOB_MAX_DEPENDENCIES];
	unsigned int dependency_count;
	size_t dependency_bytes;
	struct page *user_fence;
	unsigned int user_fence_offset;
	unsigned int finished;
	unsigned int count;
	struct {
		u64 address;
		u32 bytes;
	} buffers[];
};

struct kfd_job *kfd_job_alloc(struct kfd_process *payer, unsigned int buffers);
int kfd_job_add_dependency(struct kfd_job *job, struct dma_fence *fence, size_t bytes);
void kfd_job_finish(struct kfd_job *job, int error);

static inline void kfd_job_put(struct kfd_job *job)
{
	dma_fence_put(&job->fence);
}

#endif /* KFD_JOB_H */
