// SPDX-License-Identifier: MIT
/* User pointers: which pages can be registered, and what happens to the queues when they change. */
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"

FIXTURE(userptr) {
	struct gpu gpu;
	struct queue queue;
	struct buffer own;
	struct buffer other;
	int events;
};

FIXTURE_SETUP(userptr)
{
	const uint64_t mask = KFD_SMI_EVENT_MASK_FROM_INDEX(KFD_SMI_EVENT_QUEUE_EVICTION);
	struct kfd_ioctl_smi_events_args smi = {};

	if (gpu_find(&self->gpu, 0))
		SKIP(return, "there is no GPU");
	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	ASSERT_EQ(0, queue_create(&self->gpu, &self->queue));
	ASSERT_EQ(0, buffer_create(&self->gpu, &self->own, 4 * MIB, USERPTR));
	ASSERT_EQ(0, buffer_create(&self->gpu, &self->other, PAGE, GTT));

	smi.gpuid = self->gpu.id;
	ASSERT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_SMI_EVENTS, &smi));
	self->events = smi.anon_fd;
	ASSERT_EQ(sizeof(mask), write(self->events, &mask, sizeof(mask)));
}

FIXTURE_TEARDOWN(userptr)
{
	gpu_close(&self->gpu);
}

/* Returns the trigger of the next eviction that the event stream reports, or -1. */
static int next_eviction(int events)
{
	struct pollfd readable = { .fd = events, .events = POLLIN };
	char line[256] = {};
	int trigger = -1;

	if (poll(&readable, 1, PATIENCE_MS) == 1 && read(events, line, sizeof(line) - 1) > 0)
		sscanf(line, "%*x %*u -%*d %*x %d", &trigger);
	return trigger;
}

KFD_TEST(userptr, every_page_has_to_be_writable_whatever_the_flags)
{
	struct buffer buffer = { .data = map_anonymous(3 * PAGE), .size = 3 * PAGE };
	char *last = (char *)buffer.data + 2 * PAGE;

	mprotect(last, PAGE, PROT_READ);
	EXPECT_EQ(-EPERM, memory_alloc(&self->gpu, &buffer, USERPTR));
	EXPECT_EQ(-EPERM, memory_alloc(&self->gpu, &buffer, KFD_IOC_ALLOC_MEM_FLAGS_USERPTR));
	mprotect(last, PAGE, PROT_NONE);
	EXPECT_EQ(-EFAULT, memory_alloc(&self->gpu, &buffer, USERPTR));
	mprotect(last, PAGE, PROT_READ | PROT_WRITE);
	EXPECT_EQ(0, memory_alloc(&self->gpu, &buffer, USERPTR));
}

KFD_TEST(userptr, at_most_1024_cover_one_page)
{
	char *pages = map_anonymous(4096 * PAGE);
	struct buffer one = { .size = PAGE }, around = { .data = pages, .size = 4096 * PAGE };
	struct buffer beside;

	/* User pointers that do not overlap do not count against each other. */
	for (one.data = pages; one.data != pages + around.size; one.data = (char *)one.data + PAGE)
		ASSERT_EQ(0, memory_alloc(&self->gpu, &one, USERPTR));
	one.data = pages + 7 * PAGE;
	for (int i = 1; i < 1024; i++)
		ASSERT_EQ(0, memory_alloc(&self->gpu, &one, USERPTR));

	beside = one;
	EXPECT_EQ(-ENOMEM, memory_alloc(&self->gpu, &beside, USERPTR));
	EXPECT_EQ(-ENOMEM, memory_alloc(&self->gpu, &around, USERPTR));
	beside = (struct buffer){ .data = pages, .size = 7 * PAGE };
	EXPECT_EQ(0, memory_alloc(&self->gpu, &beside, USERPTR));
	ASSERT_EQ(0, memory_free(&self->gpu, one.handle));
	EXPECT_EQ(0, memory_alloc(&self->gpu, &around, USERPTR));
}

KFD_TEST(userptr, losing_a_page_evicts_the_queues_for_a_moment)
{
	queue_store(&self->queue, self->own.data, 1);
	ASSERT_TRUE(eventually_holds(self->own.data, 1));
	ASSERT_EQ(0, madvise(self->own.data, PAGE, MADV_DONTNEED));
	EXPECT_EQ(KFD_QUEUE_EVICTION_TRIGGER_USERPTR, next_eviction(self->events));
	queue_store(&self->queue, self->own.data, 2);
	EXPECT_TRUE(eventually_holds(self->own.data, 2));
}

KFD_TEST(userptr, fork_evicts_the_queues_for_a_moment)
{
	*(uint32_t *)self->own.data = 1;
	IN_CHILD()
		EXPECT_EQ(1, *(uint32_t *)self->own.data);
	EXPECT_EQ(KFD_QUEUE_EVICTION_TRIGGER_USERPTR, next_eviction(self->events));
	queue_store(&self->queue, self->own.data, 2);
	EXPECT_TRUE(eventually_holds(self->own.data, 2));
}

KFD_TEST(userptr, read_only_page_stops_all_work_until_it_is_writable)
{
	*(uint32_t *)self->own.data = 1;
	ASSERT_EQ(0, mprotect(self->own.data, PAGE, PROT_READ));
	EXPECT_EQ(KFD_QUEUE_EVICTION_TRIGGER_USERPTR, next_eviction(self->events));
	queue_store(&self->queue, self->other.data, 2);
	EXPECT_TRUE(stays_zero(self->other.data));
	ASSERT_EQ(0, mprotect(self->own.data, PAGE, PROT_READ | PROT_WRITE));
	EXPECT_TRUE(eventually_holds(self->other.data, 2));
}

KFD_TEST(userptr, read_only_page_stops_all_work_until_it_is_freed)
{
	*(uint32_t *)self->own.data = 1;
	ASSERT_EQ(0, mprotect(self->own.data, PAGE, PROT_READ));
	queue_store(&self->queue, self->other.data, 2);
	EXPECT_TRUE(stays_zero(self->other.data));
	ASSERT_EQ(0, memory_unmap(&self->gpu, self->own.handle));
	ASSERT_EQ(0, memory_free(&self->gpu, self->own.handle));
	EXPECT_TRUE(eventually_holds(self->other.data, 2));
}

KFD_TEST(userptr, store_waits_for_an_untouched_page_to_be_writable)
{
	char *middle = (char *)self->own.data + 2 * MIB;

	ASSERT_EQ(0, mprotect(middle, PAGE, PROT_READ));
	queue_store(&self->queue, middle, 1);
	EXPECT_EQ(KFD_QUEUE_EVICTION_TRIGGER_USERPTR, next_eviction(self->events));
	EXPECT_TRUE(stays_zero(middle));
	ASSERT_EQ(0, mprotect(middle, PAGE, PROT_READ | PROT_WRITE));
	EXPECT_TRUE(eventually_holds((uint32_t *)middle, 1));
}

KFD_TEST(userptr, queue_can_be_destroyed_while_a_store_waits)
{
	char *middle = (char *)self->own.data + 2 * MIB;

	ASSERT_EQ(0, mprotect(middle, PAGE, PROT_READ));
	queue_store(&self->queue, middle, 1);
	EXPECT_TRUE(stays_zero(middle));
	EXPECT_EQ(0, queue_destroy(&self->gpu, &self->queue));
}

KFD_TEST(userptr, inaccessible_page_stops_no_other_work)
{
	*(uint32_t *)self->own.data = 1;
	ASSERT_EQ(0, mprotect(self->own.data, PAGE, PROT_NONE));
	queue_store(&self->queue, self->other.data, 2);
	EXPECT_TRUE(eventually_holds(self->other.data, 2));
}

TEST_HARNESS_MAIN
