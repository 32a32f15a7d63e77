// SPDX-License-Identifier: MIT
/*
 * Secondary contexts, which CREATE_PROCESS gives to a file of /dev/kfd. The errnos are those of
 * Linux 7.3's kfd_chardev.c.
 */
#include "gpu_fixture.h"
#include "render_calls.h"

#define PROC "/sys/class/kfd/kfd/proc"

static int create_process(int kfd)
{
	return call(kfd, KFDX_IOC_CREATE_PROCESS, NULL);
}

static int acquire(const struct gpu *gpu)
{
	return CALL(gpu->kfd, AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm_args, gpu->render, gpu->id);
}

static int context_open(struct gpu *context, const struct gpu *gpu)
{
	*context = *gpu;
	context->kfd = kfd_open();
	context->render = gpu_open_render(gpu);
	return create_process(context->kfd) ?: acquire(context);
}

static bool vram_returns_to(const struct gpu *gpu, long long bytes)
{
	int ms;

	for (ms = 0; ms < PATIENCE_MS && available_vram(gpu) != bytes; ms++)
		usleep(1000);
	return available_vram(gpu) == bytes;
}

KFD_TEST(gpu, each_context_has_its_own_memory_at_an_address)
{
	struct buffer primary, secondary, seen;
	struct queue first, second;
	struct gpu context;

	ASSERT_EQ(0, context_open(&context, &self->gpu));
	ASSERT_EQ(0, buffer_create(&self->gpu, &primary, PAGE, GTT));
	secondary = primary;
	EXPECT_EQ(-EINVAL, memory_free(&context, primary.handle));
	ASSERT_EQ(0, memory_alloc(&context, &secondary, VRAM));
	ASSERT_EQ(0, memory_map(&context, secondary.handle));
	ASSERT_EQ(0, buffer_create(&context, &seen, PAGE, GTT));

	ASSERT_EQ(0, queue_create(&self->gpu, &first));
	ASSERT_EQ(0, queue_create(&context, &second));
	EXPECT_EQ(first.args.queue_id, second.args.queue_id);
	queue_store(&first, primary.data, 1);
	ASSERT_TRUE(eventually_holds(primary.data, 1));
	queue_store(&second, primary.data, 2);
	queue_copy(&second, seen.data, primary.data, 4);
	EXPECT_TRUE(eventually_holds(seen.data, 2));
	EXPECT_EQ(1, *(uint32_t *)primary.data);
}

KFD_TEST(gpu, a_fault_stays_in_its_context)
{
	struct kfdx_event_data own = {}, other = {};
	struct queue first, second;
	struct buffer buffer;
	struct gpu context;

	ASSERT_EQ(0, context_open(&context, &self->gpu));
	ASSERT_EQ(0, event_create(context.kfd, KFD_IOC_EVENT_MEMORY, false, &own.event_id));
	ASSERT_EQ(0, event_create(self->gpu.kfd, KFD_IOC_EVENT_MEMORY, false, &other.event_id));
	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, PAGE, GTT));
	ASSERT_EQ(0, queue_create(&self->gpu, &first));
	ASSERT_EQ(0, queue_create(&context, &second));

	queue_store(&second, buffer.data, 2);
	ASSERT_EQ(0, event_wait(context.kfd, &own, 1, true, PATIENCE_MS));
	EXPECT_EQ((uintptr_t)buffer.data, own.memory_exception_data.va);
	EXPECT_EQ(-ETIME, event_wait(self->gpu.kfd, &other, 1, true, 0));
	queue_store(&first, buffer.data, 1);
	EXPECT_TRUE(eventually_holds(buffer.data, 1));
}

KFD_TEST(gpu, a_context_runs_compute_queues)
{
	struct buffer save_area, result;
	struct gpu context;
	struct queue queue;
	/* PM4's WRITE_DATA, of one dword to memory. */
	uint32_t packet[] = { 3U << 30 | 3 << 16 | 0x37 << 8, 5 << 8, 0, 0, 7 };

	ASSERT_EQ(0, context_open(&context, &self->gpu));
	ASSERT_EQ(0, xnack_set(context.kfd, 1));
	ASSERT_EQ(0, queue_prepare(&context, &queue));
	ASSERT_EQ(0, buffer_create(&context, &save_area, queue_make_compute(&context, &queue, NULL), GTT));
	ASSERT_EQ(0, buffer_create(&context, &result, PAGE, GTT));
	queue_make_compute(&context, &queue, save_area.data);
	ASSERT_EQ(0, queue_start(&context, &queue));
	memcpy(&packet[2], &result.data, sizeof(result.data));
	queue_submit(&queue, packet, sizeof(packet));
	EXPECT_TRUE(eventually_holds(result.data, 7));
}

KFD_TEST(gpu, what_a_context_cannot_do)
{
	struct gpu context, borrower = self->gpu;
	struct buffer buffer;

	ASSERT_EQ(0, context_open(&context, &self->gpu));
	EXPECT_EQ(-EINVAL, create_process(context.kfd));
	EXPECT_EQ(-EOPNOTSUPP, buffer_create(&context, &buffer, PAGE, USERPTR));
	EXPECT_EQ(-EOPNOTSUPP, svm_set(context.kfd, buffer.data, PAGE, KFD_IOCTL_SVM_ATTR_ACCESS,
				       context.id));
	EXPECT_EQ(0, svm_set(kfd_open(), buffer.data, PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, context.id));

	borrower.kfd = kfd_open();
	ASSERT_EQ(0, create_process(borrower.kfd));
	EXPECT_EQ(-EINVAL, acquire(&borrower));
	IN_CHILD()
		EXPECT_EQ(-EBADF, available_vram(&context));
}

KFD_TEST(gpu, a_context_is_listed_and_ends_with_its_file)
{
	const long long before = available_vram(&self->gpu);
	struct buffer buffer = { .data = map_anonymous(8 * MIB), .size = 8 * MIB };
	struct gpu context;
	struct queue queue;
	uint32_t id;

	ASSERT_EQ(0, context_open(&context, &self->gpu));
	ASSERT_EQ(0, memory_alloc(&context, &buffer, VRAM));
	ASSERT_EQ(0, queue_create(&context, &queue));
	EXPECT_EQ(0, read_number(PROC "/%d/vram_%u", getpid(), context.id));
	EXPECT_EQ(8 * MIB, read_number(PROC "/%d/context_1/vram_%u", getpid(), context.id));
	EXPECT_EQ(context.id, read_number(PROC "/%d/context_1/queues/0/gpuid", getpid()));

	close(context.kfd);
	EXPECT_EQ(-1, read_number(PROC "/%d/context_1/pasid", getpid()));
	EXPECT_TRUE(vram_returns_to(&self->gpu, before));
	EXPECT_EQ(-ENODEV, context_create(context.render, &id));
	/* The doorbells stay mapped, and ringing one does nothing. */
	queue_store(&queue, queue.read_pointer.data, 1);
	EXPECT_TRUE(stays_zero(queue.read_pointer.data));
}

KFD_TEST(gpu, a_context_ends_with_its_process_although_its_file_stays_open)
{
	const long long before = available_vram(&self->gpu);
	struct buffer buffer = { .data = map_anonymous(8 * MIB), .size = 8 * MIB };
	struct gpu context;
	int ended[2];

	ASSERT_EQ(0, pipe(ended));
	IN_CHILD() {
		ASSERT_EQ(0, context_open(&context, &self->gpu));
		ASSERT_EQ(0, memory_alloc(&context, &buffer, VRAM));
		close(ended[1]);
		if (!fork())
			_exit(read(ended[0], &context, 1));
	}
	EXPECT_TRUE(vram_returns_to(&self->gpu, before));
	close(ended[1]);
}

KFD_TEST(gpu, fdinfo_names_the_context_of_its_queues)
{
	char path[64], text[1024] = {};
	struct gpu context;
	struct queue queue;

	ASSERT_EQ(0, context_open(&context, &self->gpu));
	ASSERT_EQ(0, queue_create(&context, &queue));
	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", context.kfd);
	ASSERT_LT(0, read(open(path, O_RDONLY), text, sizeof(text) - 1));
	EXPECT_NE(NULL, strstr(text, "\nkfd-context:\t1\nkfd-queue:\tid=0 "));
}

KFD_TEST(gpu, a_process_has_64_contexts)
{
	int count, last = -1;

	for (count = 0; count < 64; count++) {
		last = kfd_open();
		ASSERT_EQ(0, create_process(last));
	}
	EXPECT_EQ(-ENOSPC, create_process(self->gpu.kfd));
	close(last);
	EXPECT_EQ(0, create_process(kfd_open()));
}

TEST_HARNESS_MAIN
