// SPDX-License-Identifier: MIT
/* With dynamic debug on, the kernel's log tells which check has refused a call. */
#include "refusal_log.h"
#include "render_calls.h"

FIXTURE(refusals) {
	struct gpu gpu;
	int log;
};

FIXTURE_SETUP(refusals)
{
	if (gpu_find(&self->gpu, 0))
		SKIP(return, "there is no GPU");
	if (write_number(CONTROL, "module kfdkit_amdgpu format refused +p", 0))
		SKIP(return, "this needs root and a kernel with dynamic debug");
	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	self->log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	ASSERT_EQ(0, lseek(self->log, 0, SEEK_END));
}

FIXTURE_TEARDOWN(refusals)
{
	write_number(CONTROL, "module kfdkit_amdgpu -p", 0);
}

/* Sets one member of a valid queue's arguments to @value, and expects EINVAL for @reason. */
#define EXPECT_BAD_QUEUE(member, value, reason) do {						\
	struct kfdx_create_queue_args args = queue.args;					\
												\
	args.member = value;									\
	EXPECT_REFUSAL(-EINVAL, reason, call(self->gpu.kfd, KFDX_IOC_CREATE_QUEUE, &args));	\
} while (0)

KFD_TEST(refusals, one_errno_of_one_call_has_many_reasons)
{
	struct buffer save_area;
	struct queue queue;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	ASSERT_EQ(0, buffer_create(&self->gpu, &save_area,
				   queue_make_compute(&self->gpu, &queue, NULL), VRAM));
	queue_make_compute(&self->gpu, &queue, save_area.data);

	EXPECT_BAD_QUEUE(gpu_id, BAD_GPU, "no GPU with the id 65536");
	EXPECT_BAD_QUEUE(queue_percentage, 101, "the percentage is 101");
	EXPECT_BAD_QUEUE(queue_priority, 16, "the priority 16 is above 15");
	EXPECT_BAD_QUEUE(ring_size, 5000, "5000 is not a power of two");
	EXPECT_BAD_QUEUE(ring_base_address, MIB, "the ring at 0x100000 ");
	EXPECT_BAD_QUEUE(read_pointer_address, MIB, "the read pointer at 0x100000 ");
	EXPECT_BAD_QUEUE(write_pointer_address, MIB, "the write pointer at 0x100000 ");
	EXPECT_BAD_QUEUE(eop_buffer_address, MIB, "an EOP buffer cannot have 0 bytes");
	EXPECT_BAD_QUEUE(ctl_stack_size, 1, "the control stack must have");
	EXPECT_BAD_QUEUE(ctx_save_restore_size, 1, "the save area needs");
	EXPECT_BAD_QUEUE(ctx_save_restore_address, MIB, "the save area at 0x100000 ");
	EXPECT_EQ(0, queue_start(&self->gpu, &queue));
	EXPECT_FALSE(log_tells(self->log, -EINVAL, ""));
}

KFD_TEST(refusals, each_part_of_the_driver_gives_its_reason)
{
	struct buffer huge = { .size = 1UL << 46 }, unmapped = { .data = (void *)MIB, .size = PAGE };
	uint32_t handle;

	EXPECT_REFUSAL(-ENOTTY, "0xfe is unknown", call(self->gpu.kfd, AMDKFD_IO(0xfe), NULL));
	EXPECT_REFUSAL(-ENOMEM, "bytes of VRAM", memory_alloc(&self->gpu, &huge, VRAM));
	EXPECT_REFUSAL(-EFAULT, "nothing is mapped at 0x100000",
		       memory_alloc(&self->gpu, &unmapped, USERPTR));
	EXPECT_REFUSAL(-EINVAL, "event with the id 7",
		       CALL(self->gpu.kfd, AMDKFD_IOC_SET_EVENT, kfd_ioctl_set_event_args,
			    .event_id = 7));
	EXPECT_REFUSAL(-EINVAL, "are not VRAM or GTT",
		       gem_create(self->gpu.render, PAGE, AMDGPU_GEM_DOMAIN_GDS, 0, &handle));
	EXPECT_REFUSAL(-EINVAL, "no context 7", job_wait(self->gpu.render, 7, 0));
}

TEST_HARNESS_MAIN
