/* SPDX-License-Identifier: MIT */
/* A fixture with a PM4 queue on the first GPU, which runs waves and tells how they end. */
#ifndef KFD_SELFTESTS_COMPUTE_FIXTURE_H
#define KFD_SELFTESTS_COMPUTE_FIXTURE_H

#include "fixture.h"

#define S_ENDPGM		0xbf810000
#define PM4(opcode, dwords)	(3U << 30 | ((dwords) - 1) << 16 | (opcode) << 8 | 1 << 1)
#define PM4_NOP			0x10
#define PM4_DISPATCH_DIRECT	0x15
#define PM4_WRITE_DATA		0x37
#define PM4_INDIRECT_BUFFER	0x3f
#define PM4_EVENT_WRITE		0x46
#define PM4_SET_SH_REG		0x76

/* A memory event for a page that may not be read names NO_CAUSE. */
enum outcome { RAN, NO_EXECUTE, NOT_PRESENT, READ_ONLY, NO_CAUSE, OTHER_FAULT, STALLED };

FIXTURE(compute) {
	struct gpu gpu;
	struct queue queue;
	struct buffer fence;
	uint32_t sequence;
	uint32_t fault_event;
	uint64_t fault_address;
};

FIXTURE_SETUP(compute)
{
	struct buffer save_area;

	if (gpu_find(&self->gpu, 0))
		SKIP(return, "there is no GPU");
	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	ASSERT_EQ(0, event_create(self->gpu.kfd, KFD_IOC_EVENT_MEMORY, true, &self->fault_event));
	ASSERT_EQ(0, buffer_create(&self->gpu, &self->fence, PAGE, GTT));
	ASSERT_EQ(0, queue_prepare(&self->gpu, &self->queue));
	ASSERT_EQ(0, buffer_create(&self->gpu, &save_area,
				   queue_make_compute(&self->gpu, &self->queue, NULL), VRAM));
	queue_make_compute(&self->gpu, &self->queue, save_area.data);
	ASSERT_EQ(0, queue_start(&self->gpu, &self->queue));
}

FIXTURE_TEARDOWN(compute)
{
	gpu_close(&self->gpu);
}

/* Waits until the queue has run all that it was given, or has faulted. */
static enum outcome finish(FIXTURE_DATA(compute) * self)
{
	const uint64_t to = (uintptr_t)self->fence.data;
	const uint32_t packet[] = {
		PM4(PM4_WRITE_DATA, 4), 1 << 20 | 5 << 8, to, to >> 32, ++self->sequence,
	};
	struct kfdx_event_data event = { .event_id = self->fault_event };
	const struct kfd_hsa_memory_exception_data *fault = &event.memory_exception_data;

	queue_submit(&self->queue, packet, sizeof(packet));
	for (int ms = 0; event_wait(self->gpu.kfd, &event, 1, true, 1); ms++) {
		if (__atomic_load_n((uint32_t *)to, __ATOMIC_ACQUIRE) == self->sequence)
			return RAN;
		if (ms == PATIENCE_MS)
			return STALLED;
	}

	self->fault_address = fault->va;
	if (fault->failure.ReadOnly + fault->failure.NoExecute + fault->failure.NotPresent > 1)
		return OTHER_FAULT;
	if (fault->failure.ReadOnly)
		return READ_ONLY;
	return fault->failure.NoExecute ? NO_EXECUTE : fault->failure.NotPresent ? NOT_PRESENT : NO_CAUSE;
}

/* Starts one wave of so many @lanes at @code, with @first in s[0:1] and @second in s[2:3]. */
static enum outcome run_wave(FIXTURE_DATA(compute) * self, const void *code, uint32_t lanes,
			     uint64_t first, uint64_t second)
{
	const uint64_t entry = (uintptr_t)code >> 8;
	const uint32_t packets[] = {
		PM4(PM4_SET_SH_REG, 7), 0x204, 0, 0, 0, lanes, 1, 1,	/* COMPUTE_START_X etc. */
		PM4(PM4_SET_SH_REG, 3), 0x20c, entry, entry >> 32,	/* COMPUTE_PGM_LO */
		PM4(PM4_SET_SH_REG, 3), 0x212, 0, 4 << 1,		/* COMPUTE_PGM_RSRC1 */
		PM4(PM4_SET_SH_REG, 5), 0x240,				/* COMPUTE_USER_DATA_0 */
		first, first >> 32, second, second >> 32,
		PM4(PM4_DISPATCH_DIRECT, 4), 1, 1, 1, 1,
		PM4(PM4_EVENT_WRITE, 1), 7 | 4 << 8,			/* CS_PARTIAL_FLUSH */
	};

	queue_submit(&self->queue, packets, sizeof(packets));
	return finish(self);
}

#endif /* KFD_SELFTESTS_COMPUTE_FIXTURE_H */
