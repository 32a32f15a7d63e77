/* SPDX-License-Identifier: MIT */
/* The harness runs each test in a new process, so each starts with fresh KFD state. */
#ifndef KFD_SELFTESTS_FIXTURE_H
#define KFD_SELFTESTS_FIXTURE_H

#include <kselftest_harness.h>

#include "utils.h"

/* The harness's own limit is too short for an emulated machine. */
#define KFD_TEST(fixture, name) TEST_F_TIMEOUT(fixture, name, TEST_SECONDS)

/* Runs the statement that follows in a child process, and expects that to pass. */
#define IN_CHILD() \
	for (pid_t _child = fork(); _child ? child_passed(_metadata, _child) : true; \
	     _exit(_metadata->exit_code))

/* Always returns false, which ends IN_CHILD() in the parent. */
static inline bool child_passed(struct __test_metadata *_metadata, pid_t child)
{
	int status = -1;

	EXPECT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
	return false;
}

/*
 * Checks that the process can still work: it creates an event, @size bytes each of VRAM and
 * GTT, and both kinds of queue. Nothing is freed afterwards.
 */
static inline void expect_room_to_work(struct __test_metadata *_metadata, const struct gpu *gpu,
				       size_t size)
{
	struct buffer vram, gtt, save_area;
	struct queue queue;
	uint32_t event;

	ASSERT_EQ(0, event_create(gpu->kfd, KFD_IOC_EVENT_SIGNAL, true, &event));
	ASSERT_EQ(0, buffer_create(gpu, &vram, size, VRAM));
	ASSERT_EQ(0, buffer_create(gpu, &gtt, size, GTT));
	ASSERT_EQ(0, queue_create(gpu, &queue));
	queue_store(&queue, vram.data, 1);
	queue_copy(&queue, gtt.data, vram.data, PAGE);
	EXPECT_TRUE(eventually_holds(gtt.data, 1));

	ASSERT_EQ(0, queue_prepare(gpu, &queue));
	ASSERT_EQ(0, buffer_create(gpu, &save_area, queue_make_compute(gpu, &queue, NULL), USERPTR));
	queue_make_compute(gpu, &queue, save_area.data);
	EXPECT_EQ(0, queue_start(gpu, &queue));
}

#endif /* KFD_SELFTESTS_FIXTURE_H */
