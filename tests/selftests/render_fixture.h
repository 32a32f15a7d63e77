/* SPDX-License-Identifier: MIT */
/* A fixture with an open render node of the first GPU, which is ready for SDMA jobs. */
#ifndef KFD_SELFTESTS_RENDER_FIXTURE_H
#define KFD_SELFTESTS_RENDER_FIXTURE_H

#include "fixture.h"
#include "render_calls.h"

/*
 * The GPU address of each file's buffer. It holds a packet that stores a result, and a packet
 * that waits until another word (the gate) is 1.
 */
#define ADDRESS		(1ULL << 32)
#define FENCE_BYTES	16
#define POLL		(ADDRESS + FENCE_BYTES)
#define POLL_BYTES	24
#define GATE		32
#define RESULT		33

struct client {
	int render;
	uint32_t handle;
	uint32_t context;
	uint32_t *words;
};

static void client_open(struct __test_metadata *_metadata, struct client *client,
			const struct gpu *gpu, uint32_t result)
{
	const uint32_t packets[] = {
		5, 4 * RESULT, ADDRESS >> 32, result,
		8 | 3 << 28 | 1U << 31, 4 * GATE, ADDRESS >> 32, 1, ~0U, 0,
	};

	client->render = gpu_open_render(gpu);
	ASSERT_EQ(0, gem_create(client->render, PAGE, AMDGPU_GEM_DOMAIN_VRAM, 0, &client->handle));
	ASSERT_EQ(0, gem_map_gpu(client->render, client->handle, ADDRESS));
	ASSERT_EQ(0, context_create(client->render, &client->context));
	client->words = gem_map_cpu(client->render, client->handle);
	ASSERT_NE(NULL, client->words);
	memcpy(client->words, packets, sizeof(packets));
}

static inline int client_run(const struct client *client, uint64_t address, uint32_t bytes)
{
	return job_submit(client->render, client->context, address, bytes) ?:
	       job_wait(client->render, client->context, PATIENCE_MS);
}

static inline void open_gate_later(const struct client *client)
{
	if (fork())
		return;
	usleep(200 * 1000);
	client->words[GATE] = 1;
	_exit(0);
}

/* These tests use a render node alone, without opening /dev/kfd. */
FIXTURE(render) {
	struct gpu gpu;
	struct client client;
};

FIXTURE_SETUP(render)
{
	if (gpu_find(&self->gpu, 0))
		SKIP(return, "there is no GPU");
	client_open(_metadata, &self->client, &self->gpu, 7);
}

FIXTURE_TEARDOWN(render)
{
}

#endif /* KFD_SELFTESTS_RENDER_FIXTURE_H */
