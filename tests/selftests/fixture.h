/* SPDX-License-Identifier: MIT */
/* The harness runs each test in a new process, which so has new KFD state. */
#ifndef KFD_SELFTESTS_FIXTURE_H
#define KFD_SELFTESTS_FIXTURE_H

#include <kselftest_harness.h>

#include "utils.h"

/* Defines a fixture whose tests have the first GPU as self->gpu, or are skipped. */
#define GPU_FIXTURE(name)						\
	FIXTURE(name) {							\
		struct gpu gpu;						\
	};								\
	FIXTURE_SETUP(name)						\
	{								\
		if (gpu_find(&self->gpu, 0))				\
			SKIP(return, "there is no GPU");		\
		ASSERT_EQ(0, gpu_open(&self->gpu, 0));			\
	}								\
	FIXTURE_TEARDOWN(name)						\
	{								\
		gpu_close(&self->gpu);					\
	}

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

#endif /* KFD_SELFTESTS_FIXTURE_H */
