// SPDX-License-Identifier: GPL-2.0
/*
 * The lifetime of a render node's job. A job is also its own fence, which sync objects and other
 * drivers may keep long after the job's file and process are gone. So it holds the module.
 */
#include <linux/highmem.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "kfd_job.h"
#include "kfd_process.h"
#include "kfd_ram.h"

static const char *kfd_job_driver_name(struct dma_fence *fence)
{
	return KBUILD_MODNAME;
}

static const char *kfd_job_timeline_name(struct dma_fence *fence)
{
	return "sdma";
}

/* Drops what only an unfinished job needs. Otherwise a job would keep all those before it. */
static void kfd_job_drop_inputs(struct kfd_job *job)
{
	while (job->dependency_count)
		dma_fence_put(job->dependencies[--job->dependency_count]);
	kfd_ram_return(job->payer, job->dependency_bytes);
	job->dependency_bytes = 0;
	if (job->user_fence)
		put_page(job->user_fence);
	job->user_fence = NULL;
}

/* May run in any context. */
static void kfd_job_release(struct dma_fence *fence)
{
	struct kfd_job *job = container_of(fence, struct kfd_job, fence);

	BUILD_BUG_ON(offsetof(struct kfd_job, fence));

	kfd_job_drop_inputs(job);
	kfd_ram_return(job->payer, job->bytes);
	kfd_process_put(job->payer);
	dma_fence_free(fence);
	module_put(THIS_MODULE);
}

static const struct dma_fence_ops kfd_job_fence_ops = {
	.get_driver_name = kfd_job_driver_name,
	.get_timeline_name = kfd_job_timeline_name,
	.release = kfd_job_release,
};

/* Returns an empty job with room for that many buffers, or NULL. Submitting it numbers its fence. */
struct kfd_job *kfd_job_alloc(struct kfd_process *payer, unsigned int buffers)
{
	struct kfd_job *job;
	size_t bytes = struct_size(job, buffers, buffers);

	job = kfd_ram_zalloc(payer, bytes);
	if (!job)
		return NULL;

	__module_get(THIS_MODULE);
	job->payer = kfd_process_get(payer);
	job->bytes = bytes;
	spin_lock_init(&job->fence_lock);
	dma_fence_init(&job->fence, &kfd_job_fence_ops, &job->fence_lock, 0, 0);
	return job;
}

/*
 * Makes the job wait for @fence, and takes over the caller's reference even on failure. The fence
 * may be a whole timeline of @bytes, which the job then keeps although its sync object is gone.
 */
int kfd_job_add_dependency(struct kfd_job *job, struct dma_fence *fence, size_t bytes)
{
	job->dependencies[job->dependency_count++] = fence;
	if (!kfd_ram_take(job->payer, bytes))
		return -ENOMEM;
	job->dependency_bytes += bytes;
	return 0;
}

/* Tells those who wait for the job that it has run or, with an @error, that it never will. */
void kfd_job_finish(struct kfd_job *job, int error)
{
	u64 number = job->fence.seqno;

	if (error)
		dma_fence_set_error(&job->fence, error);
	else if (job->user_fence)
		memcpy_to_page(job->user_fence, job->user_fence_offset, (char *)&number, sizeof(number));
	kfd_job_drop_inputs(job);
	dma_fence_signal(&job->fence);
}
