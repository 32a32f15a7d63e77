// SPDX-License-Identifier: MIT
/*
 * Sync objects and fences, in jobs and in GEM_VA. The errnos are those of Linux 7.3's amdgpu_cs.c
 * and amdgpu_gem.c.
 */
#include <linux/sync_file.h>

#include "render_fixture.h"

#define GLANCE_MS 100

/* Submits the job that waits for the gate, or the one that stores the result, with one chunk. */
static long submit(const struct client *client, bool gated, struct drm_amdgpu_cs_chunk chunk)
{
	return job_submit_with(client->render, client->context, gated ? POLL : ADDRESS,
			       gated ? POLL_BYTES : FENCE_BYTES, &chunk, 1);
}

static long submit_signalling(const struct client *client, bool gated, uint32_t sync, uint64_t point)
{
	struct drm_amdgpu_cs_chunk_syncobj target = { .handle = sync, .point = point };

	return submit(client, gated, CHUNK(SYNCOBJ_TIMELINE_SIGNAL, target));
}

/* Returns the handle that the file @to gets for a sync object of @from. */
static int share(int from, uint32_t sync, int to)
{
	struct drm_syncobj_handle args = { .handle = sync };

	return call(from, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &args) ?:
	       call(to, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &args) ?: close(args.fd) ?: (int)args.handle;
}

static int transfer(int render, uint32_t from, uint64_t from_point, uint32_t to, uint64_t to_point)
{
	return CALL(render, DRM_IOCTL_SYNCOBJ_TRANSFER, drm_syncobj_transfer, from, to, from_point,
		    to_point, 0, 0);
}

/* Returns the handle or descriptor for the context's latest job, or an error. */
static int export_job(const struct client *client, uint32_t what)
{
	union drm_amdgpu_fence_to_handle args = {
		.in = { { client->context, AMDGPU_HW_IP_DMA, 0, 0, UINT64_MAX }, what, 0 },
	};

	return call(client->render, DRM_IOCTL_AMDGPU_FENCE_TO_HANDLE, &args) ?: (int)args.out.handle;
}

/* 1 once a sync file has signalled, or its error, or else 0. */
static int status_of(int sync_file)
{
	struct sync_file_info info = {};

	return call(sync_file, SYNC_IOC_FILE_INFO, &info) ?: info.status;
}

KFD_TEST(render, a_job_signals_a_timeline_at_its_point)
{
	const struct client *client = &self->client;
	const int sync = sync_create(client->render);

	ASSERT_LT(0, submit_signalling(client, false, sync, 5));
	ASSERT_LT(0, submit_signalling(client, true, sync, 9));
	EXPECT_EQ(0, sync_wait(client->render, sync, 5, PATIENCE_MS));
	EXPECT_EQ(7, client->words[RESULT]);
	EXPECT_EQ(-ETIME, sync_wait(client->render, sync, 6, GLANCE_MS));
	EXPECT_EQ(-EINVAL, sync_wait(client->render, sync, 10, 0));
	client->words[GATE] = 1;
	EXPECT_EQ(0, sync_wait(client->render, sync, 9, PATIENCE_MS));
}

KFD_TEST(render, a_job_waits_for_a_job_of_another_file)
{
	const struct client *client = &self->client;
	struct drm_amdgpu_cs_chunk_sem out = { sync_create(client->render) }, in;
	struct drm_amdgpu_cs_chunk_syncobj point = {};
	struct client second, third;

	client_open(_metadata, &second, &self->gpu, 8);
	client_open(_metadata, &third, &self->gpu, 9);
	ASSERT_LT(0, submit(client, true, CHUNK(SYNCOBJ_OUT, out)));
	in.handle = share(client->render, out.handle, second.render);
	ASSERT_LT(0, submit(&second, false, CHUNK(SYNCOBJ_IN, in)));

	point.handle = sync_create(third.render);
	point.point = 3;
	ASSERT_EQ(0, transfer(third.render, share(client->render, out.handle, third.render), 0,
			      point.handle, point.point));
	ASSERT_LT(0, submit(&third, false, CHUNK(SYNCOBJ_TIMELINE_WAIT, point)));

	EXPECT_TRUE(stays_zero(&second.words[RESULT]) && stays_zero(&third.words[RESULT]));
	client->words[GATE] = 1;
	EXPECT_TRUE(eventually_holds(&second.words[RESULT], 8));
	EXPECT_TRUE(eventually_holds(&third.words[RESULT], 9));
}

KFD_TEST(render, closing_files_ends_jobs_that_wait_and_signals_their_fences)
{
	struct drm_amdgpu_cs_chunk_sem in = { export_job(&self->client, 0) };
	struct client waiter;
	int first, second;

	client_open(_metadata, &waiter, &self->gpu, 8);
	ASSERT_LT(0, submit_signalling(&self->client, true, in.handle, 0));
	first = export_job(&self->client, AMDGPU_FENCE_TO_HANDLE_GET_SYNC_FILE_FD);
	in.handle = share(self->client.render, in.handle, waiter.render);
	ASSERT_LT(0, submit(&waiter, false, CHUNK(SYNCOBJ_IN, in)));
	second = export_job(&waiter, AMDGPU_FENCE_TO_HANDLE_GET_SYNC_FILE_FD);

	munmap(waiter.words, PAGE);
	close(waiter.render);
	EXPECT_EQ(-ECANCELED, status_of(second));
	EXPECT_EQ(0, status_of(first));
	munmap(self->client.words, PAGE);
	close(self->client.render);
	EXPECT_EQ(-ECANCELED, status_of(first));
}

KFD_TEST(render, a_job_that_hangs_is_cancelled_only_if_its_fence_is_shared)
{
	const struct client *client = &self->client;
	struct client unshared;
	int sync_file;

	client_open(_metadata, &unshared, &self->gpu, 8);
	ASSERT_EQ(0, job_submit(unshared.render, unshared.context, POLL, POLL_BYTES));
	ASSERT_EQ(0, job_submit(client->render, client->context, POLL, POLL_BYTES));
	ASSERT_EQ(0, job_submit(client->render, client->context, ADDRESS, FENCE_BYTES));
	sync_file = export_job(client, AMDGPU_FENCE_TO_HANDLE_GET_SYNC_FILE_FD);
	EXPECT_EQ(-ECANCELED, job_wait(client->render, client->context, PATIENCE_MS));
	EXPECT_EQ(-ECANCELED, status_of(sync_file));
	EXPECT_EQ(0, client->words[RESULT]);

	unshared.words[GATE] = 1;
	EXPECT_EQ(0, job_wait(unshared.render, unshared.context, PATIENCE_MS));
	ASSERT_EQ(0, context_create(client->render, &self->client.context));
	EXPECT_EQ(0, client_run(client, ADDRESS, FENCE_BYTES));
}

KFD_TEST(render, a_fence_that_is_exported_late_still_tells_how_its_job_ended)
{
	const struct client *client = &self->client;

	ASSERT_EQ(0, client_run(client, ADDRESS, FENCE_BYTES));
	EXPECT_EQ(1, status_of(export_job(client, AMDGPU_FENCE_TO_HANDLE_GET_SYNC_FILE_FD)));
	ASSERT_EQ(-ECANCELED, client_run(client, 2 * ADDRESS, FENCE_BYTES));
	EXPECT_EQ(-ECANCELED, status_of(export_job(client, AMDGPU_FENCE_TO_HANDLE_GET_SYNC_FILE_FD)));
}

KFD_TEST(render, a_jobs_fence_becomes_a_sync_object)
{
	const struct client *client = &self->client;
	struct drm_syncobj_handle imported = {};
	int sync;

	ASSERT_EQ(0, job_submit(client->render, client->context, POLL, POLL_BYTES));
	sync = export_job(client, AMDGPU_FENCE_TO_HANDLE_GET_SYNCOBJ);
	imported.fd = export_job(client, AMDGPU_FENCE_TO_HANDLE_GET_SYNCOBJ_FD);
	ASSERT_EQ(0, call(client->render, DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &imported));
	EXPECT_EQ(-EINVAL, export_job(client, AMDGPU_FENCE_TO_HANDLE_GET_SYNC_FILE_FD + 1));

	EXPECT_EQ(-ETIME, sync_wait(client->render, sync, 0, 0));
	EXPECT_EQ(-ETIME, sync_wait(client->render, imported.handle, 0, 0));
	client->words[GATE] = 1;
	EXPECT_EQ(0, sync_wait(client->render, sync, 0, PATIENCE_MS));
	EXPECT_EQ(0, sync_wait(client->render, imported.handle, 0, 0));
}

KFD_TEST(render, gem_va_waits_and_signals)
{
	const struct client *client = &self->client;
	uint32_t before = sync_create(client->render);
	struct kfdx_gem_va args = {
		.handle = client->handle, .operation = AMDGPU_VA_OP_MAP, .va_address = 2 * ADDRESS,
		.map_size = PAGE, .signal_handle = sync_create(client->render), .signal_point = 4,
		.wait_handles = (uintptr_t)&before, .wait_count = 1,
	};

	EXPECT_EQ(-EINVAL, call(client->render, KFDX_DRM_IOCTL_GEM_VA, &args));	/* no fence yet */
	ASSERT_LT(0, submit_signalling(client, true, before, 0));
	open_gate_later(client);
	ASSERT_EQ(0, call(client->render, KFDX_DRM_IOCTL_GEM_VA, &args));
	EXPECT_EQ(1, client->words[GATE]);
	EXPECT_EQ(0, sync_wait(client->render, args.signal_handle, 4, 0));

	/* A change that fails signals nothing. */
	args.signal_point = 5;
	EXPECT_EQ(-EINVAL, call(client->render, KFDX_DRM_IOCTL_GEM_VA, &args));
	EXPECT_EQ(-EINVAL, sync_wait(client->render, args.signal_handle, 5, 0));

	args.operation = AMDGPU_VA_OP_UNMAP;
	args.flags = AMDGPU_VM_DELAY_UPDATE;
	EXPECT_EQ(-EINVAL, call(client->render, KFDX_DRM_IOCTL_GEM_VA, &args));
	args.flags = 0;
	args.signal_point = 0;
	args.signal_handle++;
	EXPECT_EQ(-ENOENT, call(client->render, KFDX_DRM_IOCTL_GEM_VA, &args));
	ASSERT_EQ(args.signal_handle, sync_create(client->render));
	before = 0;
	EXPECT_EQ(-EINVAL, call(client->render, KFDX_DRM_IOCTL_GEM_VA, &args));
	args.wait_count = 0;
	ASSERT_EQ(0, call(client->render, KFDX_DRM_IOCTL_GEM_VA, &args));
	EXPECT_EQ(0, sync_wait(client->render, args.signal_handle, 0, 0));
}

KFD_TEST(render, a_job_stores_its_number_in_a_user_fence)
{
	const struct client *client = &self->client;
	struct drm_amdgpu_cs_chunk_fence fence = { client->handle, PAGE - 8 };
	uint32_t *word;
	long number;

	EXPECT_EQ(-EINVAL, submit(client, false, CHUNK(FENCE, fence)));	/* in VRAM */
	ASSERT_EQ(0, gem_create(client->render, PAGE, AMDGPU_GEM_DOMAIN_GTT, 0, &fence.handle));
	word = gem_map_cpu(client->render, fence.handle) + fence.offset / 4;
	number = submit(client, true, CHUNK(FENCE, fence));
	ASSERT_LT(0, number);
	EXPECT_TRUE(stays_zero(word));
	client->words[GATE] = 1;
	EXPECT_TRUE(eventually_holds(word, number));

	fence.offset++;
	EXPECT_EQ(-EINVAL, submit(client, false, CHUNK(FENCE, fence)));
	fence = (struct drm_amdgpu_cs_chunk_fence){ fence.handle + 1, 0 };
	EXPECT_EQ(-EINVAL, submit(client, false, CHUNK(FENCE, fence)));
}

/* Returns the index of the first job that has finished, or an error. */
static int wait_fences(const struct client *client, uint64_t first, uint64_t second, bool all,
		       uint32_t ms)
{
	const struct drm_amdgpu_fence fences[] = {
		{ client->context, AMDGPU_HW_IP_DMA, 0, 0, first },
		{ client->context, AMDGPU_HW_IP_DMA, 0, 0, second },
	};
	union drm_amdgpu_wait_fences args = { .in = { (uintptr_t)fences, 2, all, deadline_in(ms) } };

	return call(client->render, DRM_IOCTL_AMDGPU_WAIT_FENCES, &args) ?:
	       args.out.status ? (int)args.out.first_signaled : -ETIME;
}

static int wait_idle(const struct client *client, uint32_t handle, uint32_t ms)
{
	union drm_amdgpu_gem_wait_idle args = { .in = { handle, 0, deadline_in(ms) } };

	return call(client->render, DRM_IOCTL_AMDGPU_GEM_WAIT_IDLE, &args) ?:
	       args.out.status ? -ETIME : 0;
}

KFD_TEST(render, waiting_for_several_jobs_and_for_a_buffer)
{
	const struct client *client = &self->client;
	struct drm_amdgpu_cs_chunk_dep after = { AMDGPU_HW_IP_DMA, 0, 0, client->context, 1 };

	EXPECT_EQ(0, wait_idle(client, client->handle, 0));
	EXPECT_EQ(-EINVAL, submit(client, true, CHUNK(DEPENDENCIES, after)));
	ASSERT_EQ(0, job_submit(client->render, client->context, ADDRESS, FENCE_BYTES));
	ASSERT_EQ(2, submit(client, true, CHUNK(DEPENDENCIES, after)));

	EXPECT_EQ(1, wait_fences(client, 2, 1, false, PATIENCE_MS));
	EXPECT_EQ(-ETIME, wait_fences(client, 2, 2, false, 0));
	EXPECT_EQ(-ETIME, wait_fences(client, 1, 2, true, GLANCE_MS));
	EXPECT_EQ(-EINVAL, wait_fences(client, 1, 3, true, 0));
	EXPECT_EQ(-ETIME, wait_idle(client, client->handle, GLANCE_MS));
	EXPECT_EQ(-ENOENT, wait_idle(client, client->handle + 1, 0));
	client->words[GATE] = 1;
	EXPECT_EQ(0, wait_idle(client, client->handle, PATIENCE_MS));
	EXPECT_EQ(0, wait_fences(client, 1, 2, true, 0));
}

KFD_TEST(render, bad_chunks_are_refused)
{
	const struct client *client = &self->client;
	struct drm_amdgpu_cs_chunk_sem empty = { sync_create(client->render) };
	struct drm_amdgpu_cs_chunk_sem unknown = { empty.handle + 1 }, many[65];
	struct drm_amdgpu_cs_chunk twice[] = { CHUNK(SYNCOBJ_OUT, empty), CHUNK(SYNCOBJ_OUT, empty) };
	struct drm_amdgpu_bo_list_in list = {};

	EXPECT_EQ(-EINVAL, submit(client, false, CHUNK(SYNCOBJ_IN, empty)));
	EXPECT_EQ(-ENOENT, submit(client, false, CHUNK(SYNCOBJ_IN, unknown)));
	EXPECT_EQ(-EINVAL, submit(client, false, CHUNK(SYNCOBJ_OUT, unknown)));
	EXPECT_EQ(-EINVAL, submit(client, false, CHUNK(FENCE, empty)));
	EXPECT_EQ(-EINVAL, submit(client, false, (struct drm_amdgpu_cs_chunk){ .chunk_id = 99 }));
	EXPECT_EQ(-EINVAL, job_submit_with(client->render, client->context, ADDRESS, 16, twice, 2));
	twice[0] = CHUNK(BO_HANDLES, list);
	twice[1] = twice[0];
	EXPECT_EQ(-EINVAL, job_submit_with(client->render, client->context, ADDRESS, 16, twice, 2));
	EXPECT_TRUE(stays_zero(&client->words[RESULT]));

	ASSERT_LT(0, submit(client, false, CHUNK(SYNCOBJ_OUT, empty)));
	for (int i = 0; i < ARRAY_SIZE(many); i++)
		many[i] = empty;
	EXPECT_EQ(-EINVAL, submit(client, false, CHUNK(SYNCOBJ_IN, many)));
	EXPECT_EQ(-EINVAL, submit(client, false, CHUNK(SYNCOBJ_OUT, many)));
}

KFD_TEST(render, a_file_has_4096_sync_objects)
{
	const int render = self->client.render;
	int count, result;

	for (count = 0; (result = sync_create(render)) > 0; count++)
		;
	EXPECT_EQ(4096, count);
	EXPECT_EQ(-ENOMEM, result);
	EXPECT_EQ(-ENOMEM, share(render, 1, render));
	EXPECT_EQ(-ENOMEM, export_job(&self->client, AMDGPU_FENCE_TO_HANDLE_GET_SYNCOBJ));

	ASSERT_EQ(0, CALL(render, DRM_IOCTL_SYNCOBJ_DESTROY, drm_syncobj_destroy, .handle = 7));
	EXPECT_EQ(-EINVAL, CALL(render, DRM_IOCTL_SYNCOBJ_CREATE, drm_syncobj_create, .flags = 2));
	EXPECT_EQ(7, share(render, 1, render));
	EXPECT_EQ(-ENOMEM, sync_create(render));
}

KFD_TEST(render, a_timeline_has_64_unsignalled_points)
{
	const struct client *client = &self->client;
	const int render = client->render, job = sync_create(render), timeline = sync_create(render);
	uint64_t point, import[3] = { 0, 0, 1 };
	int err;

	ASSERT_LT(0, submit_signalling(client, true, job, 0));
	for (point = 1; !(err = transfer(render, job, 0, timeline, point)); point++)
		;
	EXPECT_EQ(65, point);
	EXPECT_EQ(-ENOMEM, err);
	EXPECT_EQ(-ENOMEM, submit_signalling(client, false, timeline, point));
	/* The two calls of newer kernels that would get round the limits. */
	EXPECT_EQ(-EOPNOTSUPP, call(render, DRM_IOWR(0xc2, import), import));
	EXPECT_EQ(-EOPNOTSUPP, call(render, DRM_IOWR(0xcf, import), import));

	client->words[GATE] = 1;
	ASSERT_EQ(0, sync_wait(render, timeline, 64, PATIENCE_MS));
	for (; point < 1000; point++)
		ASSERT_EQ(0, transfer(render, timeline, point - 1, timeline, point));
}

/* A job keeps the timelines that it waits for, even once their sync objects are gone. */
KFD_TEST(render, a_job_is_charged_for_the_timelines_that_it_waits_for)
{
	const long long kept = 64 * 64 * 64;	/* Linux's struct dma_fence has 64 bytes. */
	const struct client *client = &self->client;
	const int render = client->render, job = sync_create(render);
	struct drm_amdgpu_cs_chunk_syncobj waits[64];
	long long before;

	ASSERT_LT(0, submit_signalling(client, true, job, 0));
	for (int i = 0; i < ARRAY_SIZE(waits); i++) {
		waits[i] = (struct drm_amdgpu_cs_chunk_syncobj){ sync_create(render), 0, 64 };
		for (int point = 1; point <= 64; point++)
			ASSERT_EQ(0, transfer(render, job, 0, waits[i].handle, point));
	}

	before = held_bytes();
	for (int i = 0; i < 16; i++)
		ASSERT_LT(0, submit(client, false, CHUNK(SYNCOBJ_TIMELINE_WAIT, waits)));
	EXPECT_LT(before + 16 * kept, held_bytes());
	client->words[GATE] = 1;
	ASSERT_EQ(0, job_wait(render, client->context, PATIENCE_MS));
	EXPECT_GT(before + 8 * kept, held_bytes());
}

TEST_HARNESS_MAIN
