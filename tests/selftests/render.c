// SPDX-License-Identifier: MIT
/*
 * The GPU address spaces of render nodes, and the calls that they refuse. kfdtest covers their
 * ordinary use.
 */
#include "render_fixture.h"

KFD_TEST(render, each_file_has_its_own_address_space)
{
	struct client other;
	struct buffer kfds;

	client_open(_metadata, &other, &self->gpu, 8);
	ASSERT_EQ(0, client_run(&self->client, ADDRESS, FENCE_BYTES));
	ASSERT_EQ(0, client_run(&other, ADDRESS, FENCE_BYTES));
	EXPECT_EQ(7, self->client.words[RESULT]);
	EXPECT_EQ(8, other.words[RESULT]);

	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	ASSERT_EQ(0, buffer_create(&self->gpu, &kfds, PAGE, GTT));
	EXPECT_EQ(-ECANCELED, client_run(&other, (uintptr_t)kfds.data, 4));
	EXPECT_EQ(0, client_run(&self->client, ADDRESS, FENCE_BYTES));
}

KFD_TEST(render, acquiring_a_file_keeps_its_mappings_and_contexts)
{
	struct kfd_ioctl_acquire_vm_args acquire = { self->client.render, self->gpu.id };
	struct client *client = &self->client;
	struct queue queue;

	self->gpu.kfd = kfd_open();
	self->gpu.render = client->render;
	ASSERT_EQ(0, job_submit(client->render, client->context, POLL, POLL_BYTES));
	open_gate_later(client);
	ASSERT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_ACQUIRE_VM, &acquire));
	EXPECT_EQ(1, client->words[GATE]);

	EXPECT_EQ(0, job_wait(client->render, client->context, 0));
	ASSERT_EQ(0, client_run(client, ADDRESS, FENCE_BYTES));
	EXPECT_EQ(7, client->words[RESULT]);
	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	queue_store(&queue, (uint32_t *)ADDRESS + RESULT, 9);
	EXPECT_TRUE(eventually_holds(&client->words[RESULT], 9));
}

KFD_TEST(render, closing_a_file_ends_its_jobs_and_frees_its_buffers)
{
	long long before;
	struct client other;
	uint32_t large;
	int ms;

	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	before = available_vram(&self->gpu);
	client_open(_metadata, &other, &self->gpu, 8);
	ASSERT_EQ(0, gem_create(other.render, 8 * MIB, AMDGPU_GEM_DOMAIN_VRAM, 0, &large));
	ASSERT_EQ(0, gem_map_gpu(other.render, large, ADDRESS + PAGE));
	ASSERT_EQ(0, job_submit(other.render, other.context, POLL, POLL_BYTES));
	EXPECT_EQ(-ETIME, job_wait(other.render, other.context, 20));
	EXPECT_GT(before, available_vram(&self->gpu));

	munmap(other.words, PAGE);
	close(other.render);
	for (ms = 0; ms < PATIENCE_MS && available_vram(&self->gpu) != before; ms++)
		usleep(1000);
	EXPECT_EQ(before, available_vram(&self->gpu));
}

KFD_TEST(render, a_cancelled_job_stays_cancelled)
{
	struct client first = self->client, second = first, third = first;

	ASSERT_EQ(0, context_create(first.render, &third.context));
	ASSERT_EQ(0, client_run(&third, ADDRESS, FENCE_BYTES));
	ASSERT_EQ(0, job_submit(first.render, first.context, 2 * ADDRESS, 4));
	while (job_submit(first.render, first.context, ADDRESS, FENCE_BYTES) != -ECANCELED)
		usleep(1000);
	ASSERT_EQ(0, context_create(first.render, &second.context));
	EXPECT_EQ(-ECANCELED, client_run(&second, 2 * ADDRESS, 4));

	EXPECT_EQ(-ECANCELED, job_wait(first.render, first.context, 0));
	EXPECT_EQ(0, job_wait(third.render, third.context, 0));
}

KFD_TEST(render, an_address_space_ends_with_the_process_that_made_it)
{
	const int render = gpu_open_render(&self->gpu);
	struct client client = self->client;
	uint32_t handle;

	IN_CHILD() {
		EXPECT_EQ(-EACCES, client_run(&client, ADDRESS, FENCE_BYTES));
	}

	ASSERT_EQ(0, gem_create(render, PAGE, AMDGPU_GEM_DOMAIN_GTT, 0, &handle));
	memcpy(gem_map_cpu(render, handle), client.words, FENCE_BYTES + POLL_BYTES);
	IN_CHILD() {
		ASSERT_EQ(0, gem_map_gpu(render, handle, ADDRESS));
		ASSERT_EQ(0, context_create(render, &client.context));
		ASSERT_EQ(1, client.context);
		ASSERT_EQ(0, job_submit(render, 1, POLL, POLL_BYTES));
	}
	EXPECT_EQ(-ECANCELED, job_wait(render, 1, PATIENCE_MS));
	EXPECT_EQ(-EACCES, context_create(render, &client.context));
}

KFD_TEST(render, another_process_cannot_acquire_the_address_space)
{
	IN_CHILD() {
		EXPECT_EQ(-EACCES, CALL(kfd_open(), AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm_args,
					self->client.render, self->gpu.id));
	}
	EXPECT_EQ(0, client_run(&self->client, ADDRESS, FENCE_BYTES));
}

KFD_TEST(render, a_handle_that_another_process_closes_is_unmapped)
{
	const int render = self->client.render;
	uint32_t handle;

	ASSERT_EQ(0, gem_create(render, PAGE, AMDGPU_GEM_DOMAIN_GTT, 0, &handle));
	ASSERT_EQ(-EINVAL, gem_map_gpu(render, handle, ADDRESS));
	IN_CHILD() {
		EXPECT_EQ(0, CALL(render, DRM_IOCTL_GEM_CLOSE, drm_gem_close,
				  .handle = self->client.handle));
	}
	EXPECT_EQ(0, gem_map_gpu(render, handle, ADDRESS));
}

/* The fixture has already created one object of each kind. */
KFD_TEST(render, objects_are_limited)
{
	const int render = self->client.render;
	struct drm_prime_handle prime = { .handle = self->client.handle };
	union drm_amdgpu_bo_list list;
	int count, err;
	uint32_t id;

	for (count = 1; !(err = context_create(render, &id)); count++)
		;
	EXPECT_EQ(4096, count);
	EXPECT_EQ(-ENOMEM, err);

	for (count = 1; !(err = gem_map_gpu(render, self->client.handle, ADDRESS + count * PAGE));
	     count++)
		;
	EXPECT_EQ(1 << 16, count);
	EXPECT_EQ(-ENOMEM, err);

	count = -1;
	do {
		list.in = (struct drm_amdgpu_bo_list_in){ AMDGPU_BO_LIST_OP_CREATE };
		count++;
	} while (!(err = call(render, DRM_IOCTL_AMDGPU_BO_LIST, &list)));
	EXPECT_EQ(1 << 16, count);
	EXPECT_EQ(-ENOMEM, err);

	for (count = 1; !(err = gem_create(render, PAGE, AMDGPU_GEM_DOMAIN_VRAM, 0, &id)); count++)
		;
	EXPECT_EQ(1 << 18, count);
	EXPECT_EQ(-ENOMEM, err);

	/* An import counts for the importer. */
	ASSERT_EQ(0, call(render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	EXPECT_EQ(-ENOMEM, call(gpu_open_render(&self->gpu), DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	IN_CHILD() {
		EXPECT_EQ(0, call(gpu_open_render(&self->gpu), DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	}

	ASSERT_EQ(0, CALL(render, DRM_IOCTL_GEM_CLOSE, drm_gem_close,
			  .handle = self->client.handle + 1));
	EXPECT_EQ(0, gem_create(render, PAGE, AMDGPU_GEM_DOMAIN_VRAM, 0, &id));
}

KFD_TEST(render, a_process_has_16_such_address_spaces)
{
	uint32_t context;
	int count, last = -1;

	for (count = 1; count < 16; count++) {
		last = gpu_open_render(&self->gpu);
		ASSERT_EQ(0, context_create(last, &context));
	}
	EXPECT_EQ(-ENOSPC, context_create(gpu_open_render(&self->gpu), &context));
	close(last);
	EXPECT_EQ(0, context_create(gpu_open_render(&self->gpu), &context));
}

KFD_TEST(render, bad_buffers_are_refused)
{
	const int render = self->client.render;
	struct drm_prime_handle prime = {};
	uint32_t handle;

	EXPECT_EQ(-EINVAL, gem_create(render, 0, AMDGPU_GEM_DOMAIN_GTT, 0, &handle));
	EXPECT_EQ(-EINVAL, gem_create(render, -1ULL, AMDGPU_GEM_DOMAIN_GTT, 0, &handle));
	EXPECT_EQ(-EINVAL, gem_create(render, PAGE, AMDGPU_GEM_DOMAIN_GDS, 0, &handle));
	EXPECT_EQ(-EINVAL, gem_create(render, PAGE, AMDGPU_GEM_DOMAIN_GTT,
				      AMDGPU_GEM_CREATE_ENCRYPTED, &handle));
	EXPECT_EQ(-ENOMEM, gem_create(render, -PAGE, AMDGPU_GEM_DOMAIN_VRAM, 0, &handle));

	ASSERT_EQ(0, gem_create(render, PAGE, AMDGPU_GEM_DOMAIN_VRAM,
				AMDGPU_GEM_CREATE_NO_CPU_ACCESS, &handle));
	EXPECT_EQ(NULL, gem_map_cpu(render, handle));
	prime.handle = handle;
	ASSERT_EQ(0, call(render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, PAGE, PROT_READ, MAP_SHARED, prime.fd, 0));
	EXPECT_EQ(-EINVAL, CALL(render, DRM_IOCTL_AMDGPU_GEM_METADATA, drm_amdgpu_gem_metadata,
				handle, AMDGPU_GEM_METADATA_OP_SET_METADATA,
				.data.data_size_bytes = 257));
}

KFD_TEST(render, bad_jobs_are_refused)
{
	const struct client *client = &self->client;
	struct drm_amdgpu_bo_list_entry entry = { .bo_handle = client->handle + 1 };
	union drm_amdgpu_bo_list list = {
		.in = { AMDGPU_BO_LIST_OP_CREATE, 0, 1, sizeof(entry), (uintptr_t)&entry },
	};
	union drm_amdgpu_wait_cs wait = {
		.in = { .handle = 1, .ip_type = AMDGPU_HW_IP_DMA, .ctx_id = client->context },
	};

	EXPECT_EQ(-EINVAL, job_submit(client->render, client->context + 1, ADDRESS, FENCE_BYTES));
	EXPECT_EQ(-EINVAL, job_submit(client->render, client->context, 0, FENCE_BYTES));
	EXPECT_EQ(-EINVAL, job_submit(client->render, client->context, ADDRESS, 0));
	EXPECT_EQ(-EINVAL, job_submit(client->render, client->context, ADDRESS, 4 * MIB));
	EXPECT_EQ(-ENOENT, call(client->render, DRM_IOCTL_AMDGPU_BO_LIST, &list));
	EXPECT_EQ(-EINVAL, call(client->render, DRM_IOCTL_AMDGPU_WAIT_CS, &wait));
	EXPECT_EQ(0, client->words[RESULT]);
}

static int describe(int render, uint32_t handle, struct drm_amdgpu_gem_create_in *info)
{
	return CALL(render, KFDX_DRM_IOCTL_GEM_OP, kfdx_gem_op, .handle = handle,
		    .op = AMDGPU_GEM_OP_GET_GEM_CREATE_INFO, .value = (uintptr_t)info);
}

static int prefer(int render, uint32_t handle, uint64_t domains)
{
	return CALL(render, DRM_IOCTL_AMDGPU_GEM_OP, drm_amdgpu_gem_op, .handle = handle,
		    .op = AMDGPU_GEM_OP_SET_PLACEMENT, .value = domains);
}

/* The answers are those of Linux 7.3's amdgpu_gem.c. */
KFD_TEST(render, a_buffer_tells_how_it_was_made)
{
	const uint64_t clean = AMDGPU_GEM_CREATE_VRAM_CLEARED | AMDGPU_GEM_CREATE_VRAM_WIPE_ON_RELEASE;
	const uint64_t flags = KFDX_GEM_CREATE_UNCACHED | AMDGPU_GEM_CREATE_VM_ALWAYS_VALID;
	union drm_amdgpu_gem_create create = { .in = { 1, MIB, AMDGPU_GEM_DOMAIN_VRAM, flags } };
	const int render = self->client.render;
	struct drm_amdgpu_gem_create_in info;
	uint32_t handle;

	ASSERT_EQ(0, call(render, DRM_IOCTL_AMDGPU_GEM_CREATE, &create));
	handle = create.out.handle;
	ASSERT_EQ(0, describe(render, handle, &info));
	EXPECT_EQ(PAGE, info.bo_size);
	EXPECT_EQ(MIB, info.alignment);
	EXPECT_EQ(AMDGPU_GEM_DOMAIN_VRAM, info.domains);
	EXPECT_EQ(flags | clean, info.domain_flags);
	EXPECT_EQ(-EPERM, CALL(render, DRM_IOCTL_PRIME_HANDLE_TO_FD, drm_prime_handle, .handle = handle));

	ASSERT_EQ(0, prefer(render, handle, AMDGPU_GEM_DOMAIN_GTT | AMDGPU_GEM_DOMAIN_GDS));
	ASSERT_EQ(0, describe(render, handle, &info));
	EXPECT_EQ(AMDGPU_GEM_DOMAIN_GTT, info.domains);

	EXPECT_EQ(-ENOENT, describe(render, handle + 1, &info));
	EXPECT_EQ(-EFAULT, describe(render, handle, NULL));
	EXPECT_EQ(-EINVAL, CALL(render, KFDX_DRM_IOCTL_GEM_OP, kfdx_gem_op, .handle = handle, .op = 3));
	EXPECT_EQ(-EINVAL, CALL(render, KFDX_DRM_IOCTL_GEM_OP, kfdx_gem_op, .handle = handle, .pad = 1));
}

/* See Linux's amdgpu_gem_prime_import(). */
KFD_TEST(render, only_the_exporters_gpu_imports_the_same_buffer)
{
	struct drm_amdgpu_gem_metadata metadata = {
		.handle = self->client.handle, .op = AMDGPU_GEM_METADATA_OP_SET_METADATA,
		.data.data_size_bytes = 4,
	};
	struct drm_prime_handle prime = { .handle = self->client.handle, .flags = DRM_RDWR };
	struct drm_amdgpu_gem_create_in info;
	struct gpu gpu;

	ASSERT_EQ(0, call(self->client.render, DRM_IOCTL_AMDGPU_GEM_METADATA, &metadata));
	ASSERT_EQ(0, call(self->client.render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	for (int other = 0; other < 2; other++) {
		if (gpu_find(&gpu, other))
			SKIP(return, "this needs two GPUs");
		gpu.render = gpu_open_render(&gpu);
		ASSERT_EQ(0, call(gpu.render, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
		metadata.handle = prime.handle;
		metadata.op = AMDGPU_GEM_METADATA_OP_GET_METADATA;
		ASSERT_EQ(0, call(gpu.render, DRM_IOCTL_AMDGPU_GEM_METADATA, &metadata));
		EXPECT_EQ(other ? 0 : 4, metadata.data.data_size_bytes);
		ASSERT_EQ(0, describe(gpu.render, prime.handle, &info));
		EXPECT_EQ(other ? AMDGPU_GEM_DOMAIN_GTT : AMDGPU_GEM_DOMAIN_VRAM, info.domains);
		EXPECT_EQ(other ? -EINVAL : 0, prefer(gpu.render, prime.handle, AMDGPU_GEM_DOMAIN_VRAM));
	}
}

KFD_TEST(render, the_only_process_option_is_the_delay_of_sigbus)
{
	const int render = self->client.render;

	EXPECT_EQ(0, CALL(render, KFDX_DRM_IOCTL_PROC_OPTIONS, kfdx_proc_options, 0, UINT32_MAX));
	EXPECT_EQ(-EINVAL, CALL(render, KFDX_DRM_IOCTL_PROC_OPTIONS, kfdx_proc_options, 1, 0));
}

static int reset_status(const struct client *client)
{
	union drm_amdgpu_ctx args = {
		.in = { .op = AMDGPU_CTX_OP_QUERY_STATE, .ctx_id = client->context },
	};

	return call(client->render, DRM_IOCTL_AMDGPU_CTX, &args) ?: (int)args.out.state.reset_status;
}

KFD_TEST(render, the_older_query_tells_of_a_reset_once)
{
	EXPECT_EQ(AMDGPU_CTX_NO_RESET, reset_status(&self->client));
	ASSERT_EQ(-ECANCELED, client_run(&self->client, 2 * ADDRESS, 4));
	EXPECT_EQ(AMDGPU_CTX_UNKNOWN_RESET, reset_status(&self->client));
	EXPECT_EQ(AMDGPU_CTX_NO_RESET, reset_status(&self->client));
}

/* Returns the list's id after an operation on a list with the client's buffer, or an error. */
static int list_call(const struct client *client, uint32_t operation, uint32_t id)
{
	struct drm_amdgpu_bo_list_entry entry = { .bo_handle = client->handle };
	union drm_amdgpu_bo_list list = {
		.in = { operation, id, 1, sizeof(entry), (uintptr_t)&entry },
	};

	return call(client->render, DRM_IOCTL_AMDGPU_BO_LIST, &list) ?: (int)list.out.list_handle;
}

/* The answers are those of Linux's amdgpu_bo_list_ioctl(). */
KFD_TEST(render, a_buffer_list_can_be_updated_until_it_is_destroyed)
{
	const struct client *client = &self->client;

	ASSERT_EQ(1, list_call(client, AMDGPU_BO_LIST_OP_CREATE, 0));
	EXPECT_EQ(1, list_call(client, AMDGPU_BO_LIST_OP_UPDATE, 1));
	EXPECT_EQ(-EINVAL, list_call(client, AMDGPU_BO_LIST_OP_UPDATE + 1, 1));
	EXPECT_EQ(0, list_call(client, AMDGPU_BO_LIST_OP_DESTROY, 1));
	EXPECT_EQ(-ENOENT, list_call(client, AMDGPU_BO_LIST_OP_UPDATE, 1));
	EXPECT_EQ(0, list_call(client, AMDGPU_BO_LIST_OP_DESTROY, 1));
	EXPECT_EQ(1, list_call(client, AMDGPU_BO_LIST_OP_CREATE, 0));
}

KFD_TEST(render, a_submission_waits_when_32_jobs_are_unfinished)
{
	const struct client *client = &self->client;
	int i;

	for (i = 0; i < 200; i++) {
		if (i == 32)
			open_gate_later(client);
		ASSERT_EQ(0, job_submit(client->render, client->context, POLL, POLL_BYTES));
		ASSERT_EQ(i >= 32, client->words[GATE]);
	}
	ASSERT_EQ(0, client_run(client, ADDRESS, FENCE_BYTES));
	EXPECT_EQ(7, client->words[RESULT]);
}

TEST_HARNESS_MAIN
