// SPDX-License-Identifier: MIT
/* How much RAM the driver holds for a process, and that the OOM killer can see it. */
#include "gpu_fixture.h"

/* As many packets as fit into a queue's ring. */
#define PACKETS	512

KFD_TEST(gpu, pages_count_in_the_resident_set_until_they_are_freed)
{
	const long long before = held_bytes();
	struct buffer buffer;

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, 32 * MIB, VRAM));
	EXPECT_GT(before + MIB, held_bytes());
	memset(buffer.data, 1, buffer.size);
	EXPECT_LT(before + 31 * MIB, held_bytes());
	ASSERT_EQ(0, buffer_destroy(&self->gpu, &buffer));
	EXPECT_GT(before + MIB, held_bytes());
}

KFD_TEST(gpu, objects_count_in_the_resident_set)
{
	const long long before = held_bytes();

	/* No buffer takes less than 256 bytes. */
	for (size_t i = 0; i < 4 * MIB / 256; i++)
		ASSERT_EQ(0, memory_alloc(&self->gpu, &(struct buffer){ .size = PAGE }, VRAM));
	EXPECT_LT(before + 4 * MIB, held_bytes());
}

KFD_TEST(gpu, gpu_page_tables_count_in_the_resident_set_until_the_unmapping)
{
	/*
	 * Each of these pages needs its own page table leaf, which is an XArray node of 576
	 * bytes.
	 */
	const size_t stride = 64 * PAGE, leaves = 4096;
	struct buffer pages, done;
	struct queue queue;
	long long before;

	ASSERT_EQ(0, buffer_create(&self->gpu, &pages, leaves * stride, VRAM));
	ASSERT_EQ(0, buffer_create(&self->gpu, &done, PAGE, GTT));
	for (size_t i = 0; i < leaves; i++)
		((char *)pages.data)[i * stride] = 1;

	before = held_bytes();
	for (size_t i = 0; i < leaves; i += PACKETS) {
		ASSERT_EQ(0, queue_create(&self->gpu, &queue));
		for (size_t j = i; j < i + PACKETS; j++)
			queue_store(&queue, (char *)pages.data + j * stride, 2);
		queue_store(&queue, done.data, i + 1);
		ASSERT_TRUE(eventually_holds(done.data, i + 1));
		ASSERT_EQ(0, queue_destroy(&self->gpu, &queue));
	}
	EXPECT_LT(before + leaves * 576, held_bytes());
	ASSERT_EQ(0, memory_unmap(&self->gpu, pages.handle));
	EXPECT_GT(before + MIB, held_bytes());
}

TEST_HARNESS_MAIN
