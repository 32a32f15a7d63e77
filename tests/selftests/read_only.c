// SPDX-License-Identifier: MIT
/* Whoever gets a dma-buf that is not open for writing can read the buffer, and cannot change it. */
#include "fixture.h"
#include "render_calls.h"

#define SIZE		(8 * PAGE)	/* enough for a signal page */
#define CONTENTS	0x600df00d
#define ADDRESS		(1UL << 40)

FIXTURE(read_only) {
	struct gpu gpu;
	uint32_t *data;
	int dmabuf;
};

/* The owner may write, and has exported the buffer without DRM_RDWR. */
FIXTURE_SETUP(read_only)
{
	struct drm_prime_handle prime = {};

	if (gpu_find(&self->gpu, 0))
		SKIP(return, "there is no GPU");
	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	ASSERT_EQ(0, gem_create(self->gpu.render, SIZE, AMDGPU_GEM_DOMAIN_GTT, 0, &prime.handle));
	self->data = gem_map_cpu(self->gpu.render, prime.handle);
	ASSERT_NE(NULL, self->data);
	*self->data = CONTENTS;
	ASSERT_EQ(0, call(self->gpu.render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	self->dmabuf = prime.fd;
}

FIXTURE_TEARDOWN(read_only)
{
	gpu_close(&self->gpu);
}

/* Tries every way to store through a mapping of @fd. Returns how many mappings can read. */
static int try_to_store(int fd, uint64_t offset)
{
	static const int kinds[] = { MAP_SHARED, MAP_PRIVATE };
	static const int rights[] = { PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE };
	const int memory = open("/proc/self/mem", O_RDWR);
	const uint32_t zero = 0;
	int readable = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds) * ARRAY_SIZE(rights); i++) {
		const int right = rights[i / ARRAY_SIZE(kinds)];
		uint32_t *data = mmap(NULL, PAGE, right, kinds[i % ARRAY_SIZE(kinds)], fd, offset);

		if (data == MAP_FAILED)
			continue;
		readable += right && *data == CONTENTS;
		if (pwrite(memory, &zero, sizeof(zero), (uintptr_t)data) < 0 &&
		    !mprotect(data, PAGE, PROT_READ | PROT_WRITE))
			*data = zero;
	}
	return readable;
}

static int kfd_import(const struct gpu *gpu, int dmabuf, uint64_t *handle)
{
	struct kfd_ioctl_import_dmabuf_args args = {
		.va_addr = ADDRESS, .gpu_id = gpu->id, .dmabuf_fd = dmabuf,
	};
	int err = call(gpu->kfd, AMDKFD_IOC_IMPORT_DMABUF, &args);

	*handle = args.handle;
	return err;
}

KFD_TEST(read_only, mapping_of_the_descriptor)
{
	IN_CHILD()
		EXPECT_EQ(1, try_to_store(self->dmabuf, 0));
	EXPECT_EQ(CONTENTS, *self->data);
}

KFD_TEST(read_only, import_into_a_render_node)
{
	struct drm_prime_handle prime = { .fd = self->dmabuf };
	union drm_amdgpu_gem_mmap where = {};
	int render;

	IN_CHILD() {
		render = gpu_open_render(&self->gpu);
		ASSERT_EQ(0, call(render, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
		where.in.handle = prime.handle;
		ASSERT_EQ(0, call(render, DRM_IOCTL_AMDGPU_GEM_MMAP, &where));
		EXPECT_LE(1, try_to_store(render, where.out.addr_ptr));

		EXPECT_EQ(-EACCES, gem_map_gpu(render, prime.handle, ADDRESS));
		EXPECT_EQ(0, CALL(render, DRM_IOCTL_AMDGPU_GEM_VA, drm_amdgpu_gem_va,
				  .handle = prime.handle, .operation = AMDGPU_VA_OP_MAP,
				  .va_address = 2 * ADDRESS, .map_size = PAGE,
				  .flags = AMDGPU_VM_PAGE_READABLE));
		EXPECT_EQ(-EACCES, CALL(render, DRM_IOCTL_AMDGPU_GEM_METADATA, drm_amdgpu_gem_metadata,
					.handle = prime.handle,
					.op = AMDGPU_GEM_METADATA_OP_SET_METADATA));

		prime.flags = DRM_RDWR;
		ASSERT_EQ(0, call(render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
		EXPECT_EQ(1, try_to_store(prime.fd, 0));
	}
	EXPECT_EQ(CONTENTS, *self->data);
}

KFD_TEST(read_only, import_into_kfd)
{
	struct kfdx_event_data fault = {};
	struct buffer copy;
	struct queue queue;
	uint64_t handle;
	struct gpu own;

	IN_CHILD() {
		ASSERT_EQ(0, gpu_open(&own, 0));
		ASSERT_EQ(0, kfd_import(&own, self->dmabuf, &handle));
		EXPECT_EQ(-EINVAL, CALL(own.kfd, AMDKFD_IOC_CREATE_EVENT, kfd_ioctl_create_event_args,
					.event_page_offset = handle));

		ASSERT_EQ(0, memory_map(&own, handle));
		ASSERT_EQ(0, event_create(own.kfd, KFD_IOC_EVENT_MEMORY, true, &fault.event_id));
		ASSERT_EQ(0, buffer_create(&own, &copy, PAGE, GTT));
		ASSERT_EQ(0, queue_create(&own, &queue));
		queue_copy(&queue, copy.data, (void *)ADDRESS, PAGE);
		ASSERT_TRUE(eventually_holds(copy.data, CONTENTS));
		queue_store(&queue, (void *)ADDRESS, 0);
		ASSERT_EQ(0, event_wait(own.kfd, &fault, 1, true, PATIENCE_MS));
		EXPECT_EQ(1, fault.memory_exception_data.failure.ReadOnly);
	}
	EXPECT_EQ(CONTENTS, *self->data);
}

KFD_TEST(read_only, sharing_the_import_again)
{
	struct kfdx_export_dmabuf_args export = {};
	struct kfdx_ipc_export_args name = { .gpu_id = self->gpu.id };
	struct kfdx_ipc_import_args again = { .gpu_id = self->gpu.id };
	uint64_t handle;
	struct gpu own;

	IN_CHILD() {
		ASSERT_EQ(0, gpu_open(&own, 0));
		ASSERT_EQ(0, kfd_import(&own, self->dmabuf, &handle));
		export.handle = handle;
		ASSERT_EQ(0, call(own.kfd, KFDX_IOC_EXPORT_DMABUF, &export));
		EXPECT_EQ(1, try_to_store(export.dmabuf_fd, 0));

		name.handle = handle;
		ASSERT_EQ(0, call(own.kfd, KFDX_IOC_IPC_EXPORT_HANDLE, &name));
		memcpy(again.share_handle, name.share_handle, sizeof(again.share_handle));
		ASSERT_EQ(0, call(own.kfd, KFDX_IOC_IPC_IMPORT_HANDLE, &again));
		EXPECT_LE(1, try_to_store(own.render, again.mmap_offset));
	}
	EXPECT_EQ(CONTENTS, *self->data);
}

TEST_HARNESS_MAIN
