// SPDX-License-Identifier: MIT
/*
 * A queue can be held for several reasons at once. Each test sets two, releases one, and
 * checks that the queue does not run until the other is released too.
 */
#include <poll.h>

#include "fixture.h"

FIXTURE(holds) {
	struct gpu gpu;
	struct queue queue;
	struct buffer userptr;
	struct buffer result;
	int restores;
};

FIXTURE_SETUP(holds)
{
	const uint64_t mask = KFD_SMI_EVENT_MASK_FROM_INDEX(KFD_SMI_EVENT_QUEUE_RESTORE);
	struct kfd_ioctl_smi_events_args smi = {};

	if (gpu_find(&self->gpu, 0))
		SKIP(return, "there is no GPU");
	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	ASSERT_EQ(0, xnack_set(self->gpu.kfd, 0));
	ASSERT_EQ(0, queue_create(&self->gpu, &self->queue));
	ASSERT_EQ(0, buffer_create(&self->gpu, &self->userptr, PAGE, USERPTR));
	ASSERT_EQ(0, buffer_create(&self->gpu, &self->result, PAGE, GTT));
	*(uint32_t *)self->userptr.data = 1;

	smi.gpuid = self->gpu.id;
	ASSERT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_SMI_EVENTS, &smi));
	self->restores = smi.anon_fd;
	ASSERT_EQ(sizeof(mask), write(self->restores, &mask, sizeof(mask)));
}

FIXTURE_TEARDOWN(holds)
{
	gpu_close(&self->gpu);
}

/* A percentage of zero suspends the queue. */
static int set_percentage(const struct gpu *gpu, const struct queue *queue, uint32_t percentage)
{
	return CALL(gpu->kfd, AMDKFD_IOC_UPDATE_QUEUE, kfd_ioctl_update_queue_args,
		    .ring_base_address = queue->args.ring_base_address,
		    .queue_id = queue->args.queue_id, .ring_size = queue->args.ring_size,
		    .queue_percentage = percentage);
}

/* Waits for the event that ends an eviction. One that ends in 'R' only postpones the restore. */
static bool eviction_ends(int restores)
{
	struct pollfd readable = { .fd = restores, .events = POLLIN };
	char previous = 0, next;

	while (poll(&readable, 1, PATIENCE_MS) == 1 && read(restores, &next, 1) == 1) {
		if (next == '\n' && previous != 'R')
			return true;
		previous = next;
	}
	return false;
}

KFD_TEST(holds, end_of_a_userptr_eviction_does_not_resume_a_suspended_queue)
{
	ASSERT_EQ(0, mprotect(self->userptr.data, PAGE, PROT_READ));
	ASSERT_EQ(0, set_percentage(&self->gpu, &self->queue, 0));
	queue_store(&self->queue, self->result.data, 1);

	ASSERT_EQ(0, mprotect(self->userptr.data, PAGE, PROT_READ | PROT_WRITE));
	ASSERT_TRUE(eviction_ends(self->restores));
	EXPECT_TRUE(stays_zero(self->result.data));
	ASSERT_EQ(0, set_percentage(&self->gpu, &self->queue, 100));
	EXPECT_TRUE(eventually_holds(self->result.data, 1));
}

KFD_TEST(holds, end_of_an_svm_eviction_does_not_resume_a_suspended_queue)
{
	uint32_t *shared = map_anonymous(PAGE);

	ASSERT_EQ(0, svm_set(self->gpu.kfd, shared, PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, self->gpu.id));
	queue_store(&self->queue, shared, 1);
	ASSERT_TRUE(eventually_holds(shared, 1));
	ASSERT_EQ(0, set_percentage(&self->gpu, &self->queue, 0));
	queue_store(&self->queue, self->result.data, 1);

	ASSERT_EQ(0, madvise(shared, PAGE, MADV_DONTNEED));
	ASSERT_TRUE(eviction_ends(self->restores));
	EXPECT_TRUE(stays_zero(self->result.data));
	ASSERT_EQ(0, set_percentage(&self->gpu, &self->queue, 100));
	EXPECT_TRUE(eventually_holds(self->result.data, 1));
}

KFD_TEST(holds, resuming_a_queue_does_not_end_an_eviction)
{
	ASSERT_EQ(0, set_percentage(&self->gpu, &self->queue, 0));
	ASSERT_EQ(0, mprotect(self->userptr.data, PAGE, PROT_READ));
	queue_store(&self->queue, self->result.data, 1);

	ASSERT_EQ(0, set_percentage(&self->gpu, &self->queue, 100));
	EXPECT_TRUE(stays_zero(self->result.data));
	ASSERT_EQ(0, mprotect(self->userptr.data, PAGE, PROT_READ | PROT_WRITE));
	EXPECT_TRUE(eventually_holds(self->result.data, 1));
}

KFD_TEST(holds, queue_created_during_an_eviction_waits_for_its_end)
{
	struct queue late;

	ASSERT_EQ(0, mprotect(self->userptr.data, PAGE, PROT_READ));
	ASSERT_EQ(0, queue_create(&self->gpu, &late));
	queue_store(&late, self->result.data, 1);

	EXPECT_TRUE(stays_zero(self->result.data));
	ASSERT_EQ(0, mprotect(self->userptr.data, PAGE, PROT_READ | PROT_WRITE));
	EXPECT_TRUE(eventually_holds(self->result.data, 1));
}

KFD_TEST(holds, nothing_resumes_a_queue_after_a_memory_fault)
{
	struct kfdx_event_data fault = {};
	struct queue culprit;

	ASSERT_EQ(0, event_create(self->gpu.kfd, KFD_IOC_EVENT_MEMORY, false, &fault.event_id));
	ASSERT_EQ(0, queue_create(&self->gpu, &culprit));
	ASSERT_EQ(0, set_percentage(&self->gpu, &self->queue, 0));
	queue_store(&self->queue, self->result.data, 1);
	queue_store(&culprit, map_anonymous(PAGE), 1);
	ASSERT_EQ(0, event_wait(self->gpu.kfd, &fault, 1, true, PATIENCE_MS));

	ASSERT_EQ(0, set_percentage(&self->gpu, &self->queue, 100));
	ASSERT_EQ(0, mprotect(self->userptr.data, PAGE, PROT_NONE));
	ASSERT_TRUE(eviction_ends(self->restores));
	EXPECT_TRUE(stays_zero(self->result.data));
}

/* GET_QUEUE_WAVE_STATE refuses a queue that is active, and so shows the state without a packet. */
KFD_TEST(holds, resuming_a_queue_does_not_replace_its_lost_save_area)
{
	struct kfd_ioctl_get_queue_wave_state_args state = {
		.ctl_stack_address = (uintptr_t)self->result.data,
	};
	struct kfd_ioctl_svm_attribute attrs[] = {
		{ KFD_IOCTL_SVM_ATTR_ACCESS, self->gpu.id },
		{ KFD_IOCTL_SVM_ATTR_SET_FLAGS, KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED },
	};
	struct queue compute;
	size_t size;
	void *area;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &compute));
	size = queue_make_compute(&self->gpu, &compute, NULL);
	area = map_anonymous(size);
	queue_make_compute(&self->gpu, &compute, area);
	ASSERT_EQ(0, svm_call(self->gpu.kfd, KFD_IOCTL_SVM_OP_SET_ATTR, area, size, attrs, 2));
	ASSERT_EQ(0, queue_start(&self->gpu, &compute));
	state.queue_id = compute.args.queue_id;
	ASSERT_EQ(-EINVAL, call(self->gpu.kfd, AMDKFD_IOC_GET_QUEUE_WAVE_STATE, &state));

	ASSERT_EQ(0, set_percentage(&self->gpu, &compute, 0));
	ASSERT_EQ(0, munmap(area, size));
	ASSERT_EQ(0, set_percentage(&self->gpu, &compute, 100));
	EXPECT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_GET_QUEUE_WAVE_STATE, &state));
}

TEST_HARNESS_MAIN
