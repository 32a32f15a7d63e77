// SPDX-License-Identifier: GPL-2.0
/*
 * The contexts and buffer lists of amdgpu's command submission (CS) on a render node, and the
 * calls that wait for jobs. kfd_submit.c reads the jobs themselves.
 *
 * All contexts of a file share one ring (kfd_ring.c), so a context only remembers which jobs
 * are its own and which resets it has seen. In Linux, a buffer list names the buffers that
 * must be resident for a job. Here buffers never move, so a list is checked and then only its
 * id is kept.
 */
#include <linux/capability.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_gem.h>

#include "kfd_cs.h"
#include "kfd_job.h"
#include "kfd_lifecycle.h"
#include "kfd_process.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_render.h"
#include "kfd_ring.h"
#include "kfd_sync.h"

#define KFD_MAX_CONTEXTS	4096
#define KFD_MAX_BO_LISTS	65536
#define KFD_MAX_LISTED_BOS	(128 * 1024)
/* A submission waits until fewer jobs than this are unfinished. */
#define KFD_MAX_PENDING_JOBS	32

#define kfd_refuse_context(id)	kfd_refuse(-EINVAL, "the file has no context %u", id)
#define kfd_refuse_bo_list(id)	kfd_refuse(-ENOENT, "the file has no buffer list %u", id)

/**
 * struct kfd_cs_context - What AMDGPU_CTX makes.
 * @resets: The ring's count of resets when the context was created. After a later reset the
 *	context is lost, and takes no more jobs.
 * @reported_resets: The ring's count of resets at the last QUERY_STATE.
 * @last_job: The number of its latest job, or zero.
 * @first_cancelled: Its jobs from this number on have not run. Zero until that is known.
 */
struct kfd_cs_context {
	u32 resets;
	u32 reported_resets;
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
	context->reported_resets = progress.resets;
	kfd_cs_note_cancelled(render, &progress);
	return 0;
}

static int kfd_cs_context_call(struct kfd_render_file *render, const struct drm_amdgpu_ctx_in *in,
			       union drm_amdgpu_ctx_out *out)
{
	struct kfd_cs_context *context = xa_load(&render->contexts, in->ctx_id);
	u32 resets = kfd_ring_progress(render->vm).resets;

	if (in->op == AMDGPU_CTX_OP_ALLOC_CTX)
		return kfd_cs_context_create(render, in->priority, &out->alloc.ctx_id);
	if (!context)
		return kfd_refuse_context(in->ctx_id);

	switch (in->op) {
	case AMDGPU_CTX_OP_FREE_CTX:
		kfd_cs_context_free(render, xa_erase(&render->contexts, in->ctx_id));
		return 0;
	case AMDGPU_CTX_OP_QUERY_STATE:
		if (context->reported_resets != resets)
			out->state.reset_status = AMDGPU_CTX_UNKNOWN_RESET;
		context->reported_resets = resets;
		return 0;
	case AMDGPU_CTX_OP_QUERY_STATE2:
		if (context->resets != resets)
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

int kfd_cs_check_handles(struct drm_file *file, const struct drm_amdgpu_bo_list_in *list)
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
			return kfd_refuse_gem_handle(handle);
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

int kfd_cs_check_ring(u32 ip_type, u32 ip_instance, u32 ring)
{
	if (ip_type != AMDGPU_HW_IP_DMA || ip_instance || ring >= KFD_CS_SDMA_RINGS)
		return kfd_refuse(-EINVAL, "IP %u, instance %u, ring %u is no SDMA ring", ip_type,
				  ip_instance, ring);
	return 0;
}

/* Returns an empty job that is charged to the caller, or an ERR_PTR(). */
struct kfd_job *kfd_cs_alloc_job(unsigned int buffers)
{
	struct kfd_process *process = kfd_process_get_current(false);
	struct kfd_job *job;

	if (IS_ERR(process))
		return ERR_CAST(process);
	job = kfd_job_alloc(process, buffers);
	kfd_process_put(process);
	return job ?: ERR_PTR(-ENOMEM);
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
s64 kfd_cs_submit(struct kfd_render_file *render, const struct drm_amdgpu_cs_in *in,
		  struct kfd_job *job)
{
	int err = kfd_cs_wait_for_room(render);
	struct kfd_cs_context *context;
	struct kfd_vm *vm;
	s64 number;

	vm = err ? ERR_PTR(err) : kfd_render_lock_vm(render);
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

/* Returns the number of the job that @name means, or an error. U64_MAX means the latest. */
s64 kfd_cs_find_job(struct kfd_render_file *render, const struct drm_amdgpu_fence *name)
{
	struct kfd_cs_context *context;
	s64 number;

	number = kfd_cs_check_ring(name->ip_type, name->ip_instance, name->ring) ?:
		 mutex_lock_killable(&render->lock);
	if (number)
		return number;

	context = xa_load(&render->contexts, name->ctx_id);
	if (!context)
		number = kfd_refuse_context(name->ctx_id);
	else if (name->seq_no > context->last_job && name->seq_no != U64_MAX)
		number = kfd_refuse(-EINVAL, "job %llu has not been submitted", name->seq_no);
	else
		number = min(name->seq_no, context->last_job);
	mutex_unlock(&render->lock);
	return number;
}

/* kfd_ring_share_fence() for a file that has had a context, and so has an address space. */
struct dma_fence *kfd_cs_share_fence(struct kfd_render_file *render, u64 number)
{
	struct kfd_vm *vm = kfd_render_get_vm(render);
	struct dma_fence *fence;

	if (IS_ERR(vm))
		return ERR_CAST(vm);
	fence = kfd_ring_share_fence(vm, number);
	kfd_process_put(vm->process);
	return fence;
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

/* Waits for job @number, or with U64_MAX for all so far. Returns -ETIME at the deadline. */
static int kfd_cs_wait_until(struct kfd_render_file *render, u64 number, s64 deadline)
{
	struct kfd_vm *vm = kfd_render_get_vm(render);
	int err;

	if (IS_ERR_OR_NULL(vm))
		return PTR_ERR_OR_ZERO(vm);
	err = kfd_ring_wait(vm, min(number, kfd_ring_progress(vm).submitted),
			    kfd_cs_jiffies_until(deadline));
	kfd_process_put(vm->process);
	return err;
}

static int kfd_cs_wait_for_job(struct kfd_render_file *render, const struct drm_amdgpu_fence *name,
			       s64 deadline)
{
	s64 number = kfd_cs_find_job(render, name);

	if (number < 0)
		return number;
	return kfd_cs_wait_until(render, number, deadline) ?:
	       kfd_cs_job_result(render, name->ctx_id, number);
}

int kfd_cs_wait_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	union drm_amdgpu_wait_cs *args = data;
	const struct drm_amdgpu_fence name = {
		.ctx_id = args->in.ctx_id,
		.ip_type = args->in.ip_type,
		.ip_instance = args->in.ip_instance,
		.ring = args->in.ring,
		.seq_no = args->in.handle,
	};
	int err = kfd_cs_wait_for_job(to_kfd_render_file(file), &name, args->in.timeout);

	if (err && err != -ETIME)
		return err;
	memset(args, 0, sizeof(*args));
	args->out.status = err == -ETIME;
	return 0;
}

/* Reads one entry of WAIT_FENCES' array, whose length only the caller's memory limits. */
static int kfd_cs_read_fence(const struct drm_amdgpu_wait_fences_in *in, u32 index,
			     struct drm_amdgpu_fence *name)
{
	const struct drm_amdgpu_fence __user *names = u64_to_user_ptr(in->fences);

	cond_resched();
	if (fatal_signal_pending(current))
		return -EINTR;
	return copy_from_user(name, names + index, sizeof(*name)) ? -EFAULT : 0;
}

static int kfd_cs_wait_for_all(struct kfd_render_file *render,
			       const struct drm_amdgpu_wait_fences_in *in)
{
	struct drm_amdgpu_fence name;
	int err = 0;
	u32 i;

	for (i = 0; i < in->fence_count && !err; i++)
		err = kfd_cs_read_fence(in, i, &name) ?:
		      kfd_cs_wait_for_job(render, &name, in->timeout_ns);
	return err;
}

/* The jobs of a file run in order, so the one with the lowest number finishes first. */
static int kfd_cs_wait_for_any(struct kfd_render_file *render,
			       const struct drm_amdgpu_wait_fences_in *in, u32 *index)
{
	struct drm_amdgpu_fence name, earliest = { .seq_no = U64_MAX };
	s64 number;
	u32 i;

	for (i = 0; i < in->fence_count; i++) {
		number = kfd_cs_read_fence(in, i, &name) ?: kfd_cs_find_job(render, &name);
		if (number < 0)
			return number;
		if (number < earliest.seq_no) {
			earliest = name;
			earliest.seq_no = number;
			*index = i;
		}
	}
	return kfd_cs_wait_for_job(render, &earliest, in->timeout_ns);
}

int kfd_cs_wait_fences_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	union drm_amdgpu_wait_fences *args = data;
	bool all = args->in.wait_all;
	u32 first = 0;
	int err;

	if (!args->in.fence_count)
		return kfd_refuse(-EINVAL, "there is no fence to wait for");
	err = all ? kfd_cs_wait_for_all(render, &args->in) :
		    kfd_cs_wait_for_any(render, &args->in, &first);
	if (err && err != -ETIME)
		return err;

	memset(args, 0, sizeof(*args));
	args->out.status = !err;
	args->out.first_signaled = err && !all ? U32_MAX : first;
	return 0;
}

/* Buffer lists are not kept, so a buffer counts as busy while any job of the file is unfinished. */
int kfd_cs_wait_idle_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	union drm_amdgpu_gem_wait_idle *args = data;
	struct drm_gem_object *gem = drm_gem_object_lookup(file, args->in.handle);
	int err;

	if (!gem)
		return kfd_refuse_gem_handle(args->in.handle);
	drm_gem_object_put(gem);

	err = kfd_cs_wait_until(to_kfd_render_file(file), U64_MAX, args->in.timeout);
	if (err && err != -ETIME)
		return err;
	memset(args, 0, sizeof(*args));
	args->out.status = err == -ETIME;
	return 0;
}

/* The ring forgets a job once it has ended, so an empty one stands in for one that was cancelled. */
static struct dma_fence *kfd_cs_export_fence(struct kfd_render_file *render, u32 context_id,
					     u64 number)
{
	struct dma_fence *fence = kfd_cs_share_fence(render, number);
	struct kfd_job *job;
	int err;

	if (IS_ERR(fence) || !dma_fence_is_signaled(fence))
		return fence;
	err = kfd_cs_job_result(render, context_id, number);
	if (!err)
		return fence;

	dma_fence_put(fence);
	job = err == -ECANCELED ? kfd_cs_alloc_job(0) : ERR_PTR(err);
	if (IS_ERR(job))
		return ERR_CAST(job);
	kfd_job_finish(job, -ECANCELED);
	return &job->fence;
}

int kfd_cs_fence_to_handle_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	union drm_amdgpu_fence_to_handle *args = data;
	s64 number = kfd_cs_find_job(render, &args->in.fence);
	struct dma_fence *fence;
	int err;

	if (number < 0)
		return number;
	if (args->in.what > AMDGPU_FENCE_TO_HANDLE_GET_SYNC_FILE_FD)
		return kfd_refuse(-EINVAL, "%u is no kind of handle", args->in.what);
	fence = kfd_cs_export_fence(render, args->in.fence.ctx_id, number);
	if (IS_ERR(fence))
		return PTR_ERR(fence);

	err = kfd_sync_export_fence(file, fence, args->in.what, &args->out.handle);
	dma_fence_put(fence);
	return err;
}
