// SPDX-License-Identifier: GPL-2.0
/*
 * amdgpu's CS ioctl, which submits a job. Only SDMA jobs are supported. The caller describes the
 * job in chunks: its command buffers, what it waits for, and what it signals.
 */
#include <linux/nospec.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "kfd_bo.h"
#include "kfd_cs.h"
#include "kfd_job.h"
#include "kfd_refuse.h"
#include "kfd_render.h"
#include "kfd_submit.h"
#include "kfd_sync.h"

/* The SDMA packet that calls a command buffer on a real GPU counts its dwords in 20 bits. */
#define KFD_MAX_BUFFER_BYTES	(SZ_4M - sizeof(u32))
/* The limit on the entries of a chunk that is an array. */
#define KFD_MAX_CHUNK_ENTRIES	4096

/**
 * struct kfd_submission - What has been read of a job's chunks.
 * @file: The caller's file.
 * @job: The job.
 * @has_bo_list: Its buffers have been listed.
 * @has_targets: There has been a chunk of sync objects to signal.
 * @target_count: How many @targets need kfd_sync_target_put().
 * @targets: The sync objects that get the job's fence.
 */
struct kfd_submission {
	struct drm_file *file;
	struct kfd_job *job;
	bool has_bo_list;
	bool has_targets;
	unsigned int target_count;
	struct kfd_sync_target targets[KFD_SYNC_MAX_FENCES];
};

/* One entry of a chunk. A binary sync object is read into the first member of @sync. */
union kfd_chunk_entry {
	struct drm_amdgpu_cs_chunk_ib ib;
	struct drm_amdgpu_cs_chunk_fence user_fence;
	struct drm_amdgpu_bo_list_in list;
	struct drm_amdgpu_cs_chunk_dep job;
	struct drm_amdgpu_cs_chunk_syncobj sync;
};

static int kfd_submit_buffer(struct kfd_submission *submission, const union kfd_chunk_entry *entry)
{
	const struct drm_amdgpu_cs_chunk_ib *ib = &entry->ib;
	struct kfd_job *job = submission->job;
	int err = kfd_cs_check_ring(ib->ip_type, ib->ip_instance, ib->ring);

	if (err)
		return err;
	if (ib->flags & (AMDGPU_IB_FLAGS_SECURE | AMDGPU_IB_FLAG_CE))
		return kfd_refuse(-EINVAL, "secure jobs and the constant engine are not supported");
	if (!ib->va_start || !ib->ib_bytes || !IS_ALIGNED(ib->va_start | ib->ib_bytes, sizeof(u32)) ||
	    ib->ib_bytes > KFD_MAX_BUFFER_BYTES)
		return kfd_refuse(-EINVAL, "%#llx+%#x is not a run of dwords under 4 MiB",
				  ib->va_start, ib->ib_bytes);

	job->buffers[job->count].address = ib->va_start;
	job->buffers[job->count].bytes = ib->ib_bytes;
	job->count++;
	return 0;
}

static int kfd_submit_list(struct kfd_submission *submission, const union kfd_chunk_entry *entry)
{
	if (submission->has_bo_list)
		return kfd_refuse(-EINVAL, "a job has only one list of buffers");
	submission->has_bo_list = true;
	return kfd_cs_check_handles(submission->file, &entry->list);
}

static int kfd_submit_use_user_fence(struct kfd_job *job, struct kfd_bo *bo, u32 offset)
{
	struct page *page;

	if (bo->gem.size != PAGE_SIZE || bo->domain != KFD_DOMAIN_GTT ||
	    offset > PAGE_SIZE - sizeof(u64))
		return kfd_refuse(-EINVAL, "a user fence must lie in a buffer of one page of GTT");
	if (bo->read_only)
		return kfd_refuse(-EACCES, "the buffer came from a read-only dma-buf");
	page = kfd_bo_page(bo, 0);
	if (!page)
		return -ENOMEM;

	get_page(page);
	job->user_fence = page;
	job->user_fence_offset = offset;
	return 0;
}

/* A user fence is a word in which the job stores its number, so that programs can poll for it. */
static int kfd_submit_user_fence(struct kfd_submission *submission,
				 const union kfd_chunk_entry *entry)
{
	struct drm_gem_object *gem;
	int err;

	if (submission->job->user_fence)
		return kfd_refuse(-EINVAL, "a job has only one user fence");
	gem = drm_gem_object_lookup(submission->file, entry->user_fence.handle);
	if (!gem)
		return kfd_refuse(-EINVAL, "the user fence is in no buffer of the file");

	err = kfd_submit_use_user_fence(submission->job, to_kfd_bo(gem), entry->user_fence.offset);
	drm_gem_object_put(gem);
	return err;
}

/* The jobs of a file run in order, so a dependency on one of them only needs to be valid. */
static int kfd_submit_after_job(struct kfd_submission *submission,
				const union kfd_chunk_entry *entry)
{
	const struct drm_amdgpu_fence name = {
		.ctx_id = entry->job.ctx_id,
		.ip_type = entry->job.ip_type,
		.ip_instance = entry->job.ip_instance,
		.ring = entry->job.ring,
		.seq_no = entry->job.handle,
	};

	return min(kfd_cs_find_job(to_kfd_render_file(submission->file), &name), 0LL);
}

static int kfd_submit_wait(struct kfd_submission *submission, const union kfd_chunk_entry *entry)
{
	struct kfd_job *job = submission->job;
	struct dma_fence *fence;

	if (job->dependency_count == KFD_JOB_MAX_DEPENDENCIES)
		return kfd_refuse(-EINVAL, "a job waits for at most %d sync objects",
				  KFD_JOB_MAX_DEPENDENCIES);
	fence = kfd_sync_find_fence(submission->file, entry->sync.handle, entry->sync.point,
				    entry->sync.flags);
	if (IS_ERR(fence))
		return PTR_ERR(fence);
	return kfd_job_add_dependency(job, fence, kfd_sync_fence_bytes(fence));
}

static int kfd_submit_signal(struct kfd_submission *submission, const union kfd_chunk_entry *entry)
{
	int err;

	if (submission->target_count == KFD_SYNC_MAX_FENCES)
		return kfd_refuse(-EINVAL, "a job signals at most %d sync objects", KFD_SYNC_MAX_FENCES);
	err = kfd_sync_target_find(&submission->targets[submission->target_count++], submission->file,
				   entry->sync.handle, entry->sync.point);
	return err == -ENOENT ? -EINVAL : err;	/* Linux's errno */
}

/**
 * struct kfd_chunk_type - How to read one kind of chunk.
 * @entry_bytes: The size of an entry.
 * @is_array: The chunk has any number of entries, and not exactly one.
 * @add: Adds an entry to the submission.
 */
struct kfd_chunk_type {
	size_t entry_bytes;
	bool is_array;
	int (*add)(struct kfd_submission *submission, const union kfd_chunk_entry *entry);
};

#define KFD_CHUNK(id, type, is_array, add) \
	[AMDGPU_CHUNK_ID_##id] = { sizeof(struct drm_amdgpu_##type), is_array, add }

static const struct kfd_chunk_type kfd_chunk_types[] = {
	KFD_CHUNK(IB, cs_chunk_ib, false, kfd_submit_buffer),
	KFD_CHUNK(BO_HANDLES, bo_list_in, false, kfd_submit_list),
	KFD_CHUNK(FENCE, cs_chunk_fence, false, kfd_submit_user_fence),
	KFD_CHUNK(DEPENDENCIES, cs_chunk_dep, true, kfd_submit_after_job),
	KFD_CHUNK(SCHEDULED_DEPENDENCIES, cs_chunk_dep, true, kfd_submit_after_job),
	KFD_CHUNK(SYNCOBJ_IN, cs_chunk_sem, true, kfd_submit_wait),
	KFD_CHUNK(SYNCOBJ_TIMELINE_WAIT, cs_chunk_syncobj, true, kfd_submit_wait),
	KFD_CHUNK(SYNCOBJ_OUT, cs_chunk_sem, true, kfd_submit_signal),
	KFD_CHUNK(SYNCOBJ_TIMELINE_SIGNAL, cs_chunk_syncobj, true, kfd_submit_signal),
};

static int kfd_submit_read_chunk(struct kfd_submission *submission, const void __user *user)
{
	const struct kfd_chunk_type *type;
	struct drm_amdgpu_cs_chunk chunk;
	size_t i, count;
	int err = 0;

	if (copy_from_user(&chunk, user, sizeof(chunk)))
		return -EFAULT;
	type = &kfd_chunk_types[array_index_nospec(chunk.chunk_id, ARRAY_SIZE(kfd_chunk_types))];
	if (chunk.chunk_id >= ARRAY_SIZE(kfd_chunk_types) || !type->add)
		return kfd_refuse(-EINVAL, "chunks of type %u are not supported", chunk.chunk_id);

	count = chunk.length_dw * sizeof(u32) / type->entry_bytes;
	if (type->is_array ? count > KFD_MAX_CHUNK_ENTRIES : !count)
		return kfd_refuse(-EINVAL, "a chunk of type %u cannot have %u dwords", chunk.chunk_id,
				  chunk.length_dw);
	if (type->add == kfd_submit_signal) {
		if (submission->has_targets)
			return kfd_refuse(-EINVAL, "a job has only one chunk of sync objects to signal");
		submission->has_targets = true;
	}

	for (i = 0; i < (type->is_array ? count : 1) && !err; i++) {
		union kfd_chunk_entry entry;

		memset(&entry, 0, sizeof(entry));
		if (copy_from_user(&entry, u64_to_user_ptr(chunk.chunk_data) + i * type->entry_bytes,
				   type->entry_bytes))
			return -EFAULT;
		err = type->add(submission, &entry);
	}
	return err;
}

static int kfd_submit_read_chunks(struct kfd_submission *submission,
				  const struct drm_amdgpu_cs_in *in)
{
	const u64 __user *chunks = u64_to_user_ptr(in->chunks);
	u64 address;
	int err;
	u32 i;

	submission->has_bo_list = in->bo_list_handle;
	for (i = 0; i < in->num_chunks; i++) {
		err = get_user(address, chunks + i) ?:
		      kfd_submit_read_chunk(submission, u64_to_user_ptr(address));
		if (err)
			return err;
		cond_resched();
	}
	return submission->job->count ? 0 : kfd_refuse(-EINVAL, "the job has no buffer");
}

/* Returns the job's number, or an error. */
static s64 kfd_submit(struct kfd_submission *submission, const struct drm_amdgpu_cs_in *in)
{
	struct kfd_render_file *render = to_kfd_render_file(submission->file);
	struct dma_fence *shared;
	unsigned int i;
	s64 number;

	number = kfd_submit_read_chunks(submission, in) ?: kfd_cs_submit(render, in, submission->job);
	if (number < 0 || !submission->target_count)
		return number;

	/*
	 * Sharing starts the time limit. The fence that it returns is a blank one if the job has
	 * ended already, so use the job's own, which also tells whether it was cancelled.
	 */
	shared = kfd_cs_share_fence(render, number);
	if (IS_ERR(shared))
		return PTR_ERR(shared);
	dma_fence_put(shared);
	for (i = 0; i < submission->target_count; i++)
		kfd_sync_target_set(&submission->targets[i], &submission->job->fence);
	return number;
}

int kfd_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfd_submission *submission __free(kfree) = NULL;
	union drm_amdgpu_cs *args = data;
	s64 number;

	if (args->in.flags)
		return kfd_refuse(-EINVAL, "the flags %#x are unknown", args->in.flags);
	if (args->in.num_chunks > KFD_JOB_MAX_BUFFERS)
		return kfd_refuse(-EINVAL, "a job has at most %d chunks", KFD_JOB_MAX_BUFFERS);
	submission = kzalloc(sizeof(*submission), GFP_KERNEL_ACCOUNT);
	if (!submission)
		return -ENOMEM;
	submission->file = file;
	submission->job = kfd_cs_alloc_job(args->in.num_chunks);
	if (IS_ERR(submission->job))
		return PTR_ERR(submission->job);

	number = kfd_submit(submission, &args->in);
	while (submission->target_count)
		kfd_sync_target_put(&submission->targets[--submission->target_count]);
	kfd_job_put(submission->job);
	if (number < 0)
		return number;
	args->out.handle = number;
	return 0;
}
