/* SPDX-License-Identifier: MIT */
/* The harness runs each test in a new process, which so has new KFD state. */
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

#endif /* KFD_SELFTESTS_FIXTURE_H */
