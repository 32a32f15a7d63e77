// SPDX-License-Identifier: MIT
/*
 * What KFD offers to profilers and monitors: the PROFILER ioctl, the events about processes, and
 * fdinfo. The errnos and lines are those of Linux 7.3's kfd_chardev.c and kfd_smi_events.c.
 */
#include <poll.h>
#include <sys/prctl.h>

#include "gpu_fixture.h"

static int set_lock(int kfd, uint32_t gpu_id, uint32_t lock)
{
	return CALL(kfd, KFDX_IOC_PROFILER, kfdx_profiler_args, .op = KFDX_PROFILER_COUNTERS,
		    .counters = { gpu_id, lock, lock });
}

KFD_TEST(gpu, versions)
{
	struct kfdx_profiler_args profiler = { .op = KFDX_PROFILER_VERSION };
	struct kfd_ioctl_get_version_args kfd = {};

	ASSERT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_GET_VERSION, &kfd));
	EXPECT_EQ(23, kfd.minor_version);
	ASSERT_EQ(0, call(self->gpu.kfd, KFDX_IOC_PROFILER, &profiler));
	EXPECT_EQ(1, profiler.version);
	EXPECT_EQ(0, node_property(self->gpu.node, "capability2"));
	EXPECT_EQ(-1, node_property(0, "capability2"));
	EXPECT_EQ(0, read_number("/sys/class/kfd/kfd/proc/%d/pasid", getpid()));
}

KFD_TEST(gpu, one_profiler_has_a_gpu_at_a_time)
{
	const uint32_t id = self->gpu.id;
	const int kfd = self->gpu.kfd;

	if (geteuid())
		SKIP(return, "this needs root");
	EXPECT_EQ(-EINVAL, set_lock(kfd, id, 0));
	ASSERT_EQ(0, set_lock(kfd, id, 1));
	EXPECT_EQ(-EALREADY, set_lock(kfd, id, 1));
	IN_CHILD() {
		EXPECT_EQ(-EBUSY, set_lock(kfd_open(), id, 1));
		EXPECT_EQ(-EINVAL, set_lock(kfd_open(), id, 0));
	}
	ASSERT_EQ(0, set_lock(kfd, id, 0));

	/* The lock ends with its holder. */
	IN_CHILD()
		EXPECT_EQ(0, set_lock(kfd_open(), id, 1));
	EXPECT_EQ(0, set_lock(kfd, id, 1));
}

KFD_TEST(gpu, bad_profiler_calls_are_refused)
{
	const int kfd = self->gpu.kfd;

	if (geteuid())
		SKIP(return, "this needs root");
	EXPECT_EQ(-EINVAL, CALL(kfd, KFDX_IOC_PROFILER, kfdx_profiler_args, .op = 1));
	EXPECT_EQ(-EINVAL, set_lock(kfd, BAD_GPU, 1));
	EXPECT_EQ(-EINVAL, set_lock(kfd, self->gpu.id, 2));
	EXPECT_EQ(-EOPNOTSUPP, CALL(kfd, KFDX_IOC_PROFILER, kfdx_profiler_args,
				    .op = KFDX_PROFILER_PEAK_LIMITER,
				    .peak_limiter.gpu_id = self->gpu.id));
	ASSERT_EQ(0, seteuid(NOBODY));
	EXPECT_EQ(-EPERM, set_lock(kfd, self->gpu.id, 1));
}

KFD_TEST(gpu, only_root_hears_of_other_processes)
{
	const uint64_t mask = KFD_SMI_EVENT_MASK_FROM_INDEX(KFDX_SMI_EVENT_PROCESS_START) |
			      KFD_SMI_EVENT_MASK_FROM_INDEX(KFDX_SMI_EVENT_PROCESS_END);
	const uint64_t all = KFD_SMI_EVENT_MASK_FROM_INDEX(KFD_SMI_EVENT_ALL_PROCESS);
	char lines[256] = {}, expected[64];
	int privileged, plain;
	struct gpu gpu;
	pid_t child;

	if (geteuid())
		SKIP(return, "this needs root");
	privileged = event_stream_open(&self->gpu, mask);
	ASSERT_EQ(0, seteuid(NOBODY));
	plain = event_stream_open(&self->gpu, mask | all);
	ASSERT_EQ(0, seteuid(0));

	child = fork();
	if (!child)
		_exit(prctl(PR_SET_NAME, "visitor") || gpu_open(&gpu, 0));
	child_passed(_metadata, child);

	ASSERT_LT(0, read(privileged, lines, sizeof(lines) - 1));
	snprintf(expected, sizeof(expected), "c %x visitor\nd %x visitor\n", child, child);
	EXPECT_NE(NULL, strstr(lines, expected))
		TH_LOG("%s", lines);
	EXPECT_EQ(0, poll(&(struct pollfd){ .fd = plain, .events = POLLIN }, 1, 0));
}

static bool fdinfo_has(const struct gpu *gpu, const char *words)
{
	char path[64], text[1024] = {};

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", gpu->kfd);
	return read(open(path, O_RDONLY), text, sizeof(text) - 1) > 0 && strstr(text, words);
}

/* If the file were on FUSE, its owner could keep the reader waiting for ever. */
KFD_TEST(gpu, fdinfo_reads_no_page_in_from_a_file)
{
	struct buffer in_file = { .size = PAGE }, anonymous;
	const int file = memfd_create("pointer", 0);
	unsigned char resident;
	struct queue queue;

	ASSERT_EQ(0, ftruncate(file, PAGE));
	in_file.data = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	ASSERT_EQ(0, memory_alloc(&self->gpu, &in_file, USERPTR));
	ASSERT_EQ(0, memory_map(&self->gpu, in_file.handle));
	ASSERT_EQ(0, buffer_create(&self->gpu, &anonymous, PAGE, USERPTR));
	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	queue.args.write_pointer_address = (uintptr_t)in_file.data + 8;
	queue.args.read_pointer_address = (uintptr_t)anonymous.data;
	queue.args.queue_percentage = 0;	/* so that the GPU touches neither */
	ASSERT_EQ(0, queue_start(&self->gpu, &queue));

	EXPECT_TRUE(fdinfo_has(&self->gpu, " read=0 "));
	EXPECT_FALSE(fdinfo_has(&self->gpu, " write="));
	ASSERT_EQ(0, mincore(in_file.data, PAGE, &resident));
	EXPECT_EQ(0, resident & 1);

	((uint64_t *)in_file.data)[1] = 12;
	EXPECT_TRUE(fdinfo_has(&self->gpu, " write=12 "));
}

TEST_HARNESS_MAIN
