/* SPDX-License-Identifier: MIT */
/* A fixture whose tests have the first GPU as self->gpu, or are skipped. */
#ifndef KFD_SELFTESTS_GPU_FIXTURE_H
#define KFD_SELFTESTS_GPU_FIXTURE_H

#include "fixture.h"

FIXTURE(gpu) {
	struct gpu gpu;
};

FIXTURE_SETUP(gpu)
{
	if (gpu_find(&self->gpu, 0))
		SKIP(return, "there is no GPU");
	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
}

FIXTURE_TEARDOWN(gpu)
{
	gpu_close(&self->gpu);
}

#endif /* KFD_SELFTESTS_GPU_FIXTURE_H */
