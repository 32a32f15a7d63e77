// SPDX-License-Identifier: GPL-2.0
/*
 * amdgpu's command submission (CS) ioctls on a render node. Only SDMA jobs are supported.
 *
 * All contexts of a file share one ring (kfd_ring.c), so a context only remembers which jobs
 * are its own and which resets it has seen. In Linux, a buffer list names the buffers that
 * must be resident for a job. Here buffers never move, so a list is checked and then only its
 * id is kept.
 */
#include <linux/capability.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_gem.h>

#include "kfd_cs.h"
#include "kfd_process.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_render.h"
#include "kfd_ring.h"

#define KFD_MAX_CONTEXTS	4096
#define KFD_MAX_BO_LISTS	65536
#define KFD_MAX_LISTED_BOS	(128 * 1024)
/* A submission waits until fewer jobs than this are unfinished. */
#define KFD_MAX_PENDING_JOBS	32
/* The SDMA packet that calls a command buffer on a real GPU counts its dwords in 20 bits. */
#define KFD_MAX_BUFFER_BYTES	(SZ_4M - sizeof(u32))

#define kfd_refuse_context(id)	kfd_refuse(-EINVAL, "the file has no context %u", id)
#define kfd_refuse_bo_list(id)	kfd_refuse(-ENOENT, "the file has no buffer list %u", id)

/**
 * struct kfd_cs_context - What AMDGPU_CTX makes.
 * @resets: The ring's count of resets when the context was created. After a later reset the
 *	context is lost, and takes no more jobs.
 * @last_job: The number of its latest job, or zero.
 * @first_cancelled: Its jobs from this number on have not run. Zero until that is known.
 */
struct kfd_cs_context {
	u32 resets;
	u64 last_job;
	u64 first_cancelled;
};

/*
 * Copies the range of cancelled jobs from the ring to the contexts that they belong to. The
 * ring remembers only the range of its last reset. A reset loses all contexts, so the next
 * range can only come from a new context. It is therefore enough to call this whenever a
 * context is created or a job's result is needed.
 */
static void kfd_cs_note_cancelled(struct kfd_render_file *render,
				  const struct kfd_ring_progress *progress)
{
	struct kfd_cs_context *context;
	unsigned long id;

	lockdep_assert_held(&render->lock);

	if (render->noted_resets == progress->resets)
		return;

	render->noted_resets = progress->resets;
	xa_for_each(&render->contexts, id, context)
		if (context->last_job >= progress->first_cancelled &&
		    context->last_job <= progress->last_cancelled)
			context->first_cancelled = progress->first_cancelled;
}

static void kfd_cs_context_free(struct kfd_render_file *render, struct kfd_cs_context *context)
{
	kfd_ram_free(render->vm->process, context, sizeof(*context));
}

/* Frees the contexts of a file that is being closed. Call it while the file still has its VM. */
void kfd_cs_release(struct kfd_render_file *render)
{
	struct kfd_cs_context *context;
	unsigned long id;

	xa_for_each(&render->contexts, id, context)
		kfd_cs_context_free(render, context);
	xa_destroy(&render->contexts);
	bitmap_free(render->bo_lists);
}

static int kfd_cs_context_create(struct kfd_render_file *render, s32 priority, u32 *id)
{
	struct kfd_ring_progress progress = kfd_ring_progress(render->vm);
	struct kfd_cs_context *context;
	int err;

	if ((priority == AMDGPU_CTX_PRIORITY_HIGH || priority == AMDGPU_CTX_PRIORITY_VERY_HIGH) &&
	    !capable(CAP_SYS_NICE))
		return kfd_refuse(-EACCES, "a high priority needs CAP_SYS_NICE");

	context = kfd_ram_zalloc(render->vm->process, sizeof(*context));
	if (!context)
		return -ENOMEM;
	err = xa_alloc(&render->contexts, id, context, XA_LIMIT(1, KFD_MAX_CONTEXTS), GFP_KERNEL);
	if (err) {
		kfd_cs_context_free(render, context);
		return err == -EBUSY ?
		       kfd_refuse(-ENOMEM, "the file has %d contexts", KFD_MAX_CONTEXTS) : err;
	}
	context->resets = progress.resets;
	kfd_cs_note_cancelled(render, &progress);
	return 0;
}

static int kfd_cs_context_call(struct kfd_render_file *render, const struct drm_amdgpu_ctx_in *in,
			       union drm_amdgpu_ctx_out *out)
{
	struct kfd_cs_context *context = xa_load(&render->contexts, in->ctx_id);

	if (in->op == AMDGPU_CTX_OP_ALLOC_CTX)
		return kfd_cs_context_create(render, in->priority, &out->alloc.ctx_id);
	if (!context)
		return kfd_refuse_context(in->ctx_id);

	switch (in->op) {
	case AMDGPU_CTX_OP_FREE_CTX:
		kfd_cs_context_free(render, xa_erase(&render->contexts, in->ctx_id));
		return 0;
	case AMDGPU_CTX_OP_QUERY_STATE2:
		if (context->resets != kfd_ring_progress(render->vm).resets)
			out->state.flags = AMDGPU_CTX_QUERY2_FLAGS_RESET;
		return 0;
	default:
		return kfd_refuse(-EINVAL, "operation %u is not supported", in->op);
	}
}

int kfd_cs_ctx_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	union drm_amdgpu_ctx *args = data;
	union drm_amdgpu_ctx_out out;
	int err;

	if (args->in.flags)
		return kfd_refuse(-EINVAL, "the flags %#x are unknown", args->in.flags);
	err = PTR_ERR_OR_ZERO(kfd_render_lock_vm(render));
	if (err)
		return err;

	memset(&out, 0, sizeof(out));
	err = kfd_cs_context_call(render, &args->in, &out);
	kfd_render_unlock_vm(render);
	if (!err)
		args->out = out;
	return err;
}

static int kfd_cs_check_handles(struct drm_file *file, const struct drm_amdgpu_bo_list_in *list)
{
	u32 i, handle;

	if (list->bo_number > KFD_MAX_LISTED_BOS)
		return kfd_refuse(-EINVAL, "a list has at most %d buffers", KFD_MAX_LISTED_BOS);
	if (list->bo_number && list->bo_info_size < sizeof(handle))
		return kfd_refuse(-EINVAL, "an entry of %u bytes has no handle", list->bo_info_size);

	for (i = 0; i < list->bo_number; i++) {
		u64 entry = list->bo_info_ptr + (u64)i * list->bo_info_size;
		struct drm_gem_object *gem;

		if (get_user(handle, (u32 __user *)u64_to_user_ptr(entry)))
			return -EFAULT;
		gem = drm_gem_object_lookup(file, handle);
		if (!gem)
			return kfd_refuse(-ENOENT, "the file has no buffer %u", handle);
		drm_gem_object_put(gem);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

/* List ids start at 1, so list N is bit N - 1 of the bitmap. */
static bool kfd_cs_has_bo_list(struct kfd_render_file *render, u32 id)
{
	lockdep_assert_held(&render->lock);

	return render->bo_lists && id && id <= KFD_MAX_BO_LISTS && test_bit(id - 1, render->bo_lists);
}

static int kfd_cs_bo_list_create(struct kfd_render_file *render)
{
	unsigned long bit;

	if (!render->bo_lists)
		render->bo_lists = bitmap_zalloc(KFD_MAX_BO_LISTS, GFP_KERNEL_ACCOUNT);
	if (!render->bo_lists)
		return -ENOMEM;

	bit = find_first_zero_bit(render->bo_lists, KFD_MAX_BO_LISTS);
	if (bit == KFD_MAX_BO_LISTS)
		return kfd_refuse(-ENOMEM, "the file has %d buffer lists", KFD_MAX_BO_LISTS);
	__set_bit(bit, render->bo_lists);
	return bit + 1;
}

/* Returns the list's id, or an error. */
static int kfd_cs_bo_list_call(struct kfd_render_file *render,
			       const struct drm_amdgpu_bo_list_in *in)
{
	bool exists = kfd_cs_has_bo_list(render, in->list_handle);

	switch (in->operation) {
	case AMDGPU_BO_LIST_OP_CREATE:
		return kfd_cs_bo_list_create(render);
	case AMDGPU_BO_LIST_OP_UPDATE:
		return exists ? in->list_handle : kfd_refuse_bo_list(in->list_handle);
	case AMDGPU_BO_LIST_OP_DESTROY:
		if (exists)
			__clear_bit(in->list_handle - 1, render->bo_lists);
		return 0;
	default:
		return kfd_refuse(-EINVAL, "operation %u is unknown", in->operation);
	}
}

int kfd_cs_bo_list_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	union drm_amdgpu_bo_list *args = data;
	int result;

	result = kfd_cs_check_handles(file, &args->in) ?: mutex_lock_killable(&render->lock);
	if (result)
		return result;
	result = kfd_cs_bo_list_call(render, &args->in);
	mutex_unlock(&render->lock);
	if (result < 0)
		return result;

	memset(args, 0, sizeof(*args));
	args->out.list_handle = result;
	return 0;
}

static int kfd_cs_check_ring(u32 ip_type, u32 ip_instance, u32 ring)
{
	if (ip_type != AMDGPU_HW_IP_DMA || ip_instance || ring >= KFD_CS_SDMA_RINGS)
		return kfd_refuse(-EINVAL, "IP %u, instance %u, ring %u is no SDMA ring", ip_type,
				  ip_instance, ring);
	return 0;
}

static int kfd_cs_read_chunk_data(const struct drm_amdgpu_cs_chunk *chunk, void *data, size_t size)
{
	if (chunk->length_dw < size / sizeof(u32))
		return kfd_refuse(-EINVAL, "a chunk of type %u needs %zu bytes", chunk->chunk_id, size);
	return copy_from_user(data, u64_to_user_ptr(chunk->chunk_data), size) ? -EFAULT : 0;
}

static int kfd_cs_add_buffer(struct kfd_job *job, const struct drm_amdgpu_cs_chunk_ib *ib)
{
	int err = kfd_cs_check_ring(ib->ip_type, ib->ip_instance, ib->ring);

	if (err)
		return err;
	if (ib->flags & AMDGPU_IB_FLAGS_SECURE)
		return kfd_refuse(-EINVAL, "secure jobs are not supported");
	if (!ib->va_start || !ib->ib_bytes || !IS_ALIGNED(ib->va_start | ib->ib_bytes, sizeof(u32)) ||
	    ib->ib_bytes > KFD_MAX_BUFFER_BYTES)
		return kfd_refuse(-EINVAL, "%#llx+%#x is not a run of dwords under 4 MiB",
				  ib->va_start, ib->ib_bytes);

	job->buffers[job->count].address = ib->va_start;
	job->buffers[job->count].bytes = ib->ib_bytes;
	job->count++;
	return 0;
}

static int kfd_cs_read_chunk(struct drm_file *file, u64 address, struct kfd_job *job)
{
	struct drm_amdgpu_bo_list_in list;
	struct drm_amdgpu_cs_chunk_ib ib;
	struct drm_amdgpu_cs_chunk chunk;

	if (copy_from_user(&chunk, u64_to_user_ptr(address), sizeof(chunk)))
		return -EFAULT;

	switch (chunk.chunk_id) {
	case AMDGPU_CHUNK_ID_IB:
		return kfd_cs_read_chunk_data(&chunk, &ib, sizeof(ib)) ?: kfd_cs_add_buffer(job, &ib);
	case AMDGPU_CHUNK_ID_BO_HANDLES:
		return kfd_cs_read_chunk_data(&chunk, &list, sizeof(list)) ?:
		       kfd_cs_check_handles(file, &list);
	default:
		return kfd_refuse(-EOPNOTSUPP, "chunks of type %u are not supported", chunk.chunk_id);
	}
}

static struct kfd_job *kfd_cs_read_job(struct drm_file *file, const struct drm_amdgpu_cs_in *in)
{
	const u64 __user *chunks = u64_to_user_ptr(in->chunks);
	struct kfd_job *job __free(kfree) = NULL;
	u64 address;
	int err;
	u32 i;

	if (in->num_chunks > KFD_JOB_MAX_BUFFERS)
		return ERR_PTR(kfd_refuse(-EINVAL, "a job has at most %d chunks", KFD_JOB_MAX_BUFFERS));

	job = kzalloc(struct_size(job, buffers, in->num_chunks), GFP_KERNEL_ACCOUNT);
	if (!job)
		return ERR_PTR(-ENOMEM);

	for (i = 0; i < in->num_chunks; i++) {
		err = get_user(address, chunks + i) ?: kfd_cs_read_chunk(file, address, job);
		if (err)
			return ERR_PTR(err);
	}
	return job->count ? no_free_ptr(job) : ERR_PTR(kfd_refuse(-EINVAL, "the job has no buffer"));
}

static int kfd_cs_wait_for_room(struct kfd_render_file *render)
{
	struct kfd_vm *vm = kfd_render_get_vm(render);
	u64 next;
	int err;

	if (IS_ERR_OR_NULL(vm))
		return PTR_ERR_OR_ZERO(vm);

	next = kfd_ring_progress(vm).submitted + 1;
	err = kfd_ring_wait(vm, next - min_t(u64, next, KFD_MAX_PENDING_JOBS), MAX_SCHEDULE_TIMEOUT);
	kfd_process_put(vm->process);
	return err;
}

/* Returns the job's number, or an error. */
static s64 kfd_cs_submit(struct kfd_render_file *render, const struct drm_amdgpu_cs_in *in,
			 struct kfd_job *job)
{
	struct kfd_vm *vm = kfd_render_lock_vm(render);
	struct kfd_cs_context *context;
	s64 number;

	if (IS_ERR(vm))
		return PTR_ERR(vm);

	context = xa_load(&render->contexts, in->ctx_id);
	if (!context)
		number = kfd_refuse_context(in->ctx_id);
	else if (in->bo_list_handle && !kfd_cs_has_bo_list(render, in->bo_list_handle))
		number = kfd_refuse_bo_list(in->bo_list_handle);
	else
		number = kfd_ring_submit(vm, job, context->resets);
	if (number > 0)
		context->last_job = number;
	kfd_render_unlock_vm(render);
	return number;
}

int kfd_cs_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	union drm_amdgpu_cs *args = data;
	struct kfd_job *job = kfd_cs_read_job(file, &args->in);
	s64 number;

	if (IS_ERR(job))
		return PTR_ERR(job);

	number = kfd_cs_wait_for_room(render) ?: kfd_cs_submit(render, &args->in, job);
	if (number < 0) {
		kfree(job);
		return number;
	}
	args->out.handle = number;
	return 0;
}

/* Returns the number of the job to wait for, or an error. A handle of U64_MAX means the latest. */
static s64 kfd_cs_find_job(struct kfd_render_file *render, const struct drm_amdgpu_wait_cs_in *in)
{
	struct kfd_cs_context *context;
	s64 number;

	if (mutex_lock_killable(&render->lock))
		return -EINTR;

	context = xa_load(&render->contexts, in->ctx_id);
	if (!context)
		number = kfd_refuse_context(in->ctx_id);
	else if (in->handle > context->last_job && in->handle != U64_MAX)
		number = kfd_refuse(-EINVAL, "job %llu has not been submitted", in->handle);
	else
		number = min(in->handle, context->last_job);
	mutex_unlock(&render->lock);
	return number;
}

/* Returns -ECANCELED if a job that has finished did not run. */
static int kfd_cs_job_result(struct kfd_render_file *render, u32 context_id, u64 number)
{
	struct kfd_ring_progress progress;
	struct kfd_cs_context *context;
	int err = 0;

	if (mutex_lock_killable(&render->lock))
		return -EINTR;

	progress = kfd_ring_progress(render->vm);
	kfd_cs_note_cancelled(render, &progress);
	context = xa_load(&render->contexts, context_id);
	if (!context)
		err = kfd_refuse_context(context_id);
	else if (context->first_cancelled && number >= context->first_cancelled)
		err = kfd_refuse(-ECANCELED, "job %llu was cancelled by a reset", number);
	mutex_unlock(&render->lock);
	return err;
}

/* A deadline is in nanoseconds of CLOCK_MONOTONIC. A negative one means no timeout. */
static long kfd_cs_jiffies_until(s64 deadline)
{
	s64 now = ktime_get_ns();

	if (deadline < 0)
		return MAX_SCHEDULE_TIMEOUT;
	return deadline > now ? nsecs_to_jiffies(deadline - now) + 1 : 0;
}

int kfd_cs_wait_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	union drm_amdgpu_wait_cs *args = data;
	struct kfd_vm *vm;
	s64 number;
	int err;

	number = kfd_cs_check_ring(args->in.ip_type, args->in.ip_instance, args->in.ring) ?:
		 kfd_cs_find_job(render, &args->in);
	if (number < 0)
		return number;

	/* A file with a context has an address space. */
	vm = kfd_render_get_vm(render);
	if (IS_ERR(vm))
		return PTR_ERR(vm);
	err = kfd_ring_wait(vm, number, kfd_cs_jiffies_until(args->in.timeout));
	kfd_process_put(vm->process);
	err = err ?: kfd_cs_job_result(render, args->in.ctx_id, number);
	if (err && err != -ETIME)
		return err;

	args->out.status = err == -ETIME;
	return 0;
}
