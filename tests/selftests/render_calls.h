/* SPDX-License-Identifier: MIT */
/* Wrappers for amdgpu's ioctls on a render node. As in utils.h, errors are negative errnos. */
#ifndef KFD_SELFTESTS_RENDER_CALLS_H
#define KFD_SELFTESTS_RENDER_CALLS_H

#include <drm/amdgpu_drm.h>

#include "utils.h"

int gem_create(int render, uint64_t size, uint32_t domains, uint64_t flags, uint32_t *handle);
int gem_map_gpu(int render, uint32_t handle, uint64_t address);
/* Maps the first page. Returns NULL on failure. */
uint32_t *gem_map_cpu(int render, uint32_t handle);

int context_create(int render, uint32_t *id);
/* Submits one buffer of SDMA packets. */
int job_submit(int render, uint32_t context, uint64_t address, uint32_t bytes);
/* Waits for the context's latest job. Returns -ETIME if that has not finished after @ms. */
int job_wait(int render, uint32_t context, uint32_t ms);

#endif /* KFD_SELFTESTS_RENDER_CALLS_H */
