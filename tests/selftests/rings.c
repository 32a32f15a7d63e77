// SPDX-License-Identifier: MIT
/* How CREATE_QUEUE and UPDATE_QUEUE check a ring, as Linux 7.3's kfd_queue.c has it. */
#include "gpu_fixture.h"

/* The mapping that queue_prepare() makes for a ring. */
#define MAPPING_BYTES (4 * PAGE)

static int create(const struct gpu *gpu, struct queue *queue, uint32_t ring, uint32_t metadata)
{
	queue->args.ring_size = ring;
	queue->args.metadata_ring_size = metadata;
	return call(gpu->kfd, KFDX_IOC_CREATE_QUEUE, &queue->args);
}

static int update(const struct gpu *gpu, const struct queue *queue, uint32_t ring)
{
	return CALL(gpu->kfd, AMDKFD_IOC_UPDATE_QUEUE, kfd_ioctl_update_queue_args,
		    queue->args.ring_base_address, queue->args.queue_id, ring, 100, 0);
}

KFD_TEST(gpu, one_mapping_holds_an_aql_ring_and_its_metadata_ring)
{
	const struct gpu *gpu = &self->gpu;
	struct buffer save_area;
	struct queue queue;

	ASSERT_EQ(0, queue_prepare(gpu, &queue));
	ASSERT_EQ(0, buffer_create(gpu, &save_area, queue_make_compute(gpu, &queue, NULL), GTT));
	queue_make_compute(gpu, &queue, save_area.data);
	queue.args.queue_type = KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;

	EXPECT_EQ(-EINVAL, create(gpu, &queue, MAPPING_BYTES, PAGE));
	EXPECT_EQ(-EINVAL, create(gpu, &queue, MAPPING_BYTES / 2, 0));
	EXPECT_EQ(-EINVAL, create(gpu, &queue, PAGE, 3 * PAGE));
	ASSERT_EQ(0, create(gpu, &queue, MAPPING_BYTES / 2, MAPPING_BYTES / 2));
	EXPECT_EQ(-EFAULT, update(gpu, &queue, MAPPING_BYTES));
	EXPECT_EQ(0, update(gpu, &queue, MAPPING_BYTES / 2));
}

KFD_TEST(gpu, other_queues_have_no_metadata_ring)
{
	struct queue queue;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	EXPECT_EQ(-EINVAL, create(&self->gpu, &queue, MAPPING_BYTES, 3));
	EXPECT_EQ(-EINVAL, create(&self->gpu, &queue, MAPPING_BYTES / 2, MAPPING_BYTES / 2));
	EXPECT_EQ(0, create(&self->gpu, &queue, MAPPING_BYTES, MAPPING_BYTES));
}

KFD_TEST(gpu, a_pointer_outside_user_space_is_a_fault)
{
	struct queue queue;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	queue.args.read_pointer_address = -PAGE;
	EXPECT_EQ(-EFAULT, create(&self->gpu, &queue, MAPPING_BYTES, 0));
}

TEST_HARNESS_MAIN
