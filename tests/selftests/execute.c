// SPDX-License-Identifier: MIT
/*
 * A GPU executes only memory that is mapped as executable. Thunks make every buffer
 * executable, so these tests use raw ioctls and PM4 packets. They run on gfx9 and on gfx10.
 */
#include <drm/amdgpu_drm.h>

#include "compute_fixture.h"

#define SVM_EXEC KFD_IOCTL_SVM_FLAG_GPU_EXEC

static enum outcome run(FIXTURE_DATA(compute) * self, const void *code)
{
	return run_wave(self, code, 1, 0, 0);
}

static void *put_code(void *page)
{
	*(uint32_t *)page = S_ENDPGM;
	return page;
}

static void expect_flag_decides(struct __test_metadata *_metadata, FIXTURE_DATA(compute) * self,
				uint32_t kind)
{
	struct buffer code, data;

	ASSERT_EQ(0, buffer_create(&self->gpu, &code, PAGE, kind | EXEC));
	ASSERT_EQ(0, buffer_create(&self->gpu, &data, PAGE, kind));
	EXPECT_EQ(RAN, run(self, put_code(code.data)));
	EXPECT_EQ(NO_EXECUTE, run(self, put_code(data.data)));
	EXPECT_EQ((uintptr_t)data.data, self->fault_address);
}

KFD_TEST(compute, vram_needs_the_flag)
{
	expect_flag_decides(_metadata, self, VRAM);
}

KFD_TEST(compute, gtt_needs_the_flag)
{
	expect_flag_decides(_metadata, self, GTT);
}

KFD_TEST(compute, user_pointer_needs_the_flag)
{
	expect_flag_decides(_metadata, self, USERPTR);
}

KFD_TEST(compute, address_without_memory_is_not_present)
{
	EXPECT_EQ(NOT_PRESENT, run(self, put_code(map_anonymous(PAGE))));
}

KFD_TEST(compute, same_code_faults_once_its_mapping_is_replaced)
{
	struct buffer buffer;

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, PAGE, USERPTR | EXEC));
	EXPECT_EQ(RAN, run(self, put_code(buffer.data)));
	ASSERT_EQ(0, memory_unmap(&self->gpu, buffer.handle));
	ASSERT_EQ(0, memory_alloc(&self->gpu, &buffer, USERPTR));
	ASSERT_EQ(0, memory_map(&self->gpu, buffer.handle));
	EXPECT_EQ(NO_EXECUTE, run(self, buffer.data));
}

static char *map_shared_code(const struct gpu *gpu, size_t size)
{
	char *pages = map_anonymous(size);

	if (svm_set(gpu->kfd, pages, size, KFD_IOCTL_SVM_ATTR_ACCESS, gpu->id) ||
	    svm_set(gpu->kfd, pages, PAGE, KFD_IOCTL_SVM_ATTR_SET_FLAGS, SVM_EXEC))
		return NULL;
	return put_code(pages);
}

KFD_TEST(compute, shared_memory_needs_the_flag)
{
	char *code = map_shared_code(&self->gpu, PAGE);

	EXPECT_EQ(RAN, run(self, code));
	ASSERT_EQ(0, svm_set(self->gpu.kfd, code, PAGE, KFD_IOCTL_SVM_ATTR_CLR_FLAGS, SVM_EXEC));
	EXPECT_EQ(NO_EXECUTE, run(self, code));
}

KFD_TEST(compute, shared_memory_loses_the_flag_when_it_is_mapped_anew)
{
	char *code = map_shared_code(&self->gpu, PAGE);

	EXPECT_EQ(RAN, run(self, code));
	ASSERT_EQ(code, mmap(code, PAGE, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	ASSERT_EQ(0, svm_set(self->gpu.kfd, code, PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, self->gpu.id));
	EXPECT_EQ(NO_EXECUTE, run(self, put_code(code)));
}

KFD_TEST(compute, wave_faults_where_it_runs_out_of_executable_memory)
{
	const uint32_t s_nop = 0xbf800000;
	uint32_t *code = (uint32_t *)map_shared_code(&self->gpu, 2 * PAGE);

	for (size_t i = 0; i < PAGE / 4; i++)
		code[i] = s_nop;
	put_code(&code[PAGE / 4]);
	EXPECT_EQ(NO_EXECUTE, run(self, code));
	EXPECT_EQ((uintptr_t)code + PAGE, self->fault_address);
}

KFD_TEST(compute, import_is_executable_and_gem_va_needs_the_flag)
{
	char *addresses = map_anonymous(3 * PAGE);
	struct kfd_ioctl_import_dmabuf_args import = {
		.va_addr = (uintptr_t)addresses, .gpu_id = self->gpu.id,
	};
	struct drm_amdgpu_gem_va map = { .operation = AMDGPU_VA_OP_MAP, .map_size = PAGE };
	struct kfdx_export_dmabuf_args export = {};
	struct drm_prime_handle prime = {};
	struct buffer buffer;

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, PAGE, VRAM));
	put_code(buffer.data);
	export.handle = buffer.handle;
	ASSERT_EQ(0, call(self->gpu.kfd, KFDX_IOC_EXPORT_DMABUF, &export));

	import.dmabuf_fd = export.dmabuf_fd;
	ASSERT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_IMPORT_DMABUF, &import));
	ASSERT_EQ(0, memory_map(&self->gpu, import.handle));
	EXPECT_EQ(RAN, run(self, addresses));

	prime.fd = export.dmabuf_fd;
	ASSERT_EQ(0, call(self->gpu.render, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	map.handle = prime.handle;
	map.va_address = (uintptr_t)addresses + PAGE;
	map.flags = AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_EXECUTABLE;
	ASSERT_EQ(0, call(self->gpu.render, DRM_IOCTL_AMDGPU_GEM_VA, &map));
	EXPECT_EQ(RAN, run(self, addresses + PAGE));

	map.va_address += PAGE;
	map.flags = AMDGPU_VM_PAGE_READABLE;
	ASSERT_EQ(0, call(self->gpu.render, DRM_IOCTL_AMDGPU_GEM_VA, &map));
	EXPECT_EQ(NO_EXECUTE, run(self, addresses + 2 * PAGE));
}

KFD_TEST(compute, compute_ring_needs_the_flag_and_sdma_ring_does_not)
{
	struct queue sdma;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &sdma));
	ASSERT_EQ(0, buffer_create(&self->gpu, &sdma.ring, sdma.ring.size, GTT));
	sdma.args.ring_base_address = (uintptr_t)sdma.ring.data;
	ASSERT_EQ(0, queue_start(&self->gpu, &sdma));
	queue_store(&sdma, self->fence.data, 7);
	EXPECT_TRUE(eventually_holds(self->fence.data, 7));

	EXPECT_EQ(RAN, finish(self));
	ASSERT_EQ(0, buffer_create(&self->gpu, &self->queue.ring, self->queue.ring.size, GTT));
	ASSERT_EQ(0, CALL(self->gpu.kfd, AMDKFD_IOC_UPDATE_QUEUE, kfd_ioctl_update_queue_args,
			  .ring_base_address = (uintptr_t)self->queue.ring.data,
			  .ring_size = self->queue.ring.size, .queue_id = self->queue.args.queue_id,
			  .queue_percentage = KFD_MAX_QUEUE_PERCENTAGE));
	EXPECT_EQ(NO_EXECUTE, finish(self));
	EXPECT_EQ((uintptr_t)self->queue.ring.data, self->fault_address);
}

static enum outcome run_indirect(FIXTURE_DATA(compute) * self, uint32_t flags)
{
	uint32_t packet[] = { PM4(PM4_INDIRECT_BUFFER, 3), 0, 0, 2 | 1 << 23 };
	struct buffer buffer;

	if (buffer_create(&self->gpu, &buffer, PAGE, flags))
		return STALLED;
	*(uint32_t *)buffer.data = PM4(PM4_NOP, 1);
	packet[1] = (uintptr_t)buffer.data;
	packet[2] = (uintptr_t)buffer.data >> 32;
	queue_submit(&self->queue, packet, sizeof(packet));
	return finish(self);
}

KFD_TEST(compute, indirect_buffer_needs_the_flag_except_on_gfx9)
{
	EXPECT_EQ(RAN, run_indirect(self, GTT | EXEC));
	EXPECT_EQ(gpu_is_gfx10(&self->gpu) ? NO_EXECUTE : RAN, run_indirect(self, GTT));
}

TEST_HARNESS_MAIN
