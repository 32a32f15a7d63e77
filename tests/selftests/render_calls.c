// SPDX-License-Identifier: MIT
#include <time.h>

#include "render_calls.h"

uint64_t deadline_in(uint32_t ms)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec + ms * 1000000ULL;
}

int gem_create(int render, uint64_t size, uint32_t domains, uint64_t flags, uint32_t *handle)
{
	union drm_amdgpu_gem_create args = { .in = { size, PAGE, domains, flags } };
	int err = call(render, DRM_IOCTL_AMDGPU_GEM_CREATE, &args);

	*handle = args.out.handle;
	return err;
}

int gem_map_gpu(int render, uint32_t handle, uint64_t address)
{
	return CALL(render, DRM_IOCTL_AMDGPU_GEM_VA, drm_amdgpu_gem_va, .handle = handle,
		    .operation = AMDGPU_VA_OP_MAP, .va_address = address, .map_size = PAGE,
		    .flags = READ_WRITE);
}

uint32_t *gem_map_cpu(int render, uint32_t handle)
{
	union drm_amdgpu_gem_mmap args = { .in.handle = handle };
	void *data;

	if (call(render, DRM_IOCTL_AMDGPU_GEM_MMAP, &args))
		return NULL;
	data = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, render, args.out.addr_ptr);
	return data == MAP_FAILED ? NULL : data;
}

int context_create(int render, uint32_t *id)
{
	union drm_amdgpu_ctx args = { .in.op = AMDGPU_CTX_OP_ALLOC_CTX };
	int err = call(render, DRM_IOCTL_AMDGPU_CTX, &args);

	*id = args.out.alloc.ctx_id;
	return err;
}

long job_submit_with(int render, uint32_t context, uint64_t address, uint32_t bytes,
		     const struct drm_amdgpu_cs_chunk *chunks, unsigned int count)
{
	struct drm_amdgpu_cs_chunk_ib ib = {
		.va_start = address, .ib_bytes = bytes, .ip_type = AMDGPU_HW_IP_DMA,
	};
	struct drm_amdgpu_cs_chunk first = CHUNK(IB, ib);
	uint64_t pointers[4] = { (uintptr_t)&first };
	union drm_amdgpu_cs args = {
		.in = { .ctx_id = context, .num_chunks = 1 + count, .chunks = (uintptr_t)pointers },
	};

	for (unsigned int i = 0; i < count; i++)
		pointers[1 + i] = (uintptr_t)&chunks[i];
	return call(render, DRM_IOCTL_AMDGPU_CS, &args) ?: (long)args.out.handle;
}

int job_submit(int render, uint32_t context, uint64_t address, uint32_t bytes)
{
	const long number = job_submit_with(render, context, address, bytes, NULL, 0);

	return number < 0 ? number : 0;
}

int job_wait(int render, uint32_t context, uint32_t ms)
{
	union drm_amdgpu_wait_cs args = {
		.in = { .handle = UINT64_MAX, .ip_type = AMDGPU_HW_IP_DMA, .ctx_id = context },
	};

	args.in.timeout = deadline_in(ms);
	return call(render, DRM_IOCTL_AMDGPU_WAIT_CS, &args) ?: args.out.status ? -ETIME : 0;
}

int sync_create(int render)
{
	struct drm_syncobj_create args = {};

	return call(render, DRM_IOCTL_SYNCOBJ_CREATE, &args) ?: (int)args.handle;
}

int sync_wait(int render, uint32_t handle, uint64_t point, uint32_t ms)
{
	return CALL(render, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, drm_syncobj_timeline_wait,
		    .handles = (uintptr_t)&handle, .points = (uintptr_t)&point, .count_handles = 1,
		    .timeout_nsec = deadline_in(ms));
}
