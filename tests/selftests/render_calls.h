/* SPDX-License-Identifier: MIT */
/* Wrappers for amdgpu's ioctls on a render node. As in utils.h, errors are negative errnos. */
#ifndef KFD_SELFTESTS_RENDER_CALLS_H
#define KFD_SELFTESTS_RENDER_CALLS_H

#include <kfdkit/amdgpu_ext.h>

#include "utils.h"

#define READ_WRITE (AMDGPU_VM_PAGE_READABLE | AMDGPU_VM_PAGE_WRITEABLE)

/* CHUNK(IB, ib) describes a variable or an array as a chunk of a job. */
#define CHUNK(id, data) \
	((struct drm_amdgpu_cs_chunk){ AMDGPU_CHUNK_ID_##id, sizeof(data) / 4, (uintptr_t)&(data) })

/* The time of CLOCK_MONOTONIC in @ms milliseconds from now. */
uint64_t deadline_in(uint32_t ms);

int gem_create(int render, uint64_t size, uint32_t domains, uint64_t flags, uint32_t *handle);
int gem_map_gpu(int render, uint32_t handle, uint64_t address);
/* Maps the first page. Returns NULL on failure. */
uint32_t *gem_map_cpu(int render, uint32_t handle);

int context_create(int render, uint32_t *id);
/* Submits one buffer of SDMA packets. */
int job_submit(int render, uint32_t context, uint64_t address, uint32_t bytes);
/* The same, with up to three further chunks. Returns the job's number, or an error. */
long job_submit_with(int render, uint32_t context, uint64_t address, uint32_t bytes,
		     const struct drm_amdgpu_cs_chunk *chunks, unsigned int count);
/* Waits for the context's latest job. Returns -ETIME if that has not finished after @ms. */
int job_wait(int render, uint32_t context, uint32_t ms);

/* Returns the handle of a new sync object, or an error. */
int sync_create(int render);
/* Returns -ETIME if the point, which is 0 for a binary one, has not signalled after @ms. */
int sync_wait(int render, uint32_t handle, uint64_t point, uint32_t ms);

#endif /* KFD_SELFTESTS_RENDER_CALLS_H */
