// SPDX-License-Identifier: MIT
/*
 * A process learns nothing about another through its GPU's event stream, and is not affected
 * by an earlier process that had the same pid (its namesake).
 */
#include <linux/sched.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <sys/syscall.h>

#include "fixture.h"

#define STACK_BYTES	(64 * PAGE)
#define BAD_OPCODE	0xff
#define EVENT(name)	KFD_SMI_EVENT_MASK_FROM_INDEX(KFD_SMI_EVENT_##name)

FIXTURE(namesakes) {
	struct gpu gpu;
};

FIXTURE_SETUP(namesakes)
{
	if (gpu_find(&self->gpu, 0) || geteuid())
		SKIP(return, "this needs root and a GPU");
}

FIXTURE_TEARDOWN(namesakes)
{
}

/* fork(), with more of clone()'s @flags, and with the given pid unless that is zero. */
static pid_t fork_as(pid_t pid, uint64_t flags)
{
	struct clone_args args = {
		.flags = flags,
		.exit_signal = SIGCHLD,
		.set_tid = pid ? (uintptr_t)&pid : 0,
		.set_tid_size = !!pid,
	};

	return syscall(SYS_clone3, &args, sizeof(args));
}

/* Opens an event stream without CAP_SYS_ADMIN, with which it would show every process. */
static int open_stream(const struct gpu *gpu, uint64_t mask)
{
	int stream = seteuid(NOBODY) ? -errno : event_stream_open(gpu, mask);

	return seteuid(0) ? -errno : stream;
}

static bool has_a_line(int stream)
{
	char text[256];

	return read(stream, text, sizeof(text)) > 0;
}

/* Submits the bad @packet, and waits for both its event and its line in the event stream. */
static bool fails_and_is_told(uint32_t packet, uint32_t event_type, uint64_t mask)
{
	const uint32_t dwords[] = { packet, PAGE, 0, 0 };
	struct kfdx_event_data event = {};
	struct queue queue;
	struct gpu gpu;
	int stream;

	if (gpu_open(&gpu, 0) || event_create(gpu.kfd, event_type, true, &event.event_id) ||
	    queue_create(&gpu, &queue))
		return false;
	stream = open_stream(&gpu, mask);
	queue_submit(&queue, dwords, sizeof(dwords));
	return !event_wait(gpu.kfd, &event, 1, true, PATIENCE_MS) && has_a_line(stream);
}

KFD_TEST(namesakes, an_event_stream_shows_nothing_of_the_next_process_with_its_pid)
{
	const uint32_t store = 5;
	const int stream = 100;
	const pid_t pid = fork_as(0, CLONE_FILES);

	if (!pid)
		_exit(gpu_open(&self->gpu, 0) ||
		      dup2(open_stream(&self->gpu, EVENT(VMFAULT)), stream) != stream);
	child_passed(_metadata, pid);

	if (!fork_as(pid, 0))
		_exit(!fails_and_is_told(store, KFD_IOC_EVENT_MEMORY, EVENT(VMFAULT)));
	child_passed(_metadata, pid);
	EXPECT_FALSE(has_a_line(stream));
}

KFD_TEST(namesakes, a_bad_packet_is_no_reset_for_other_processes)
{
	const uint64_t resets = EVENT(GPU_PRE_RESET) | EVENT(GPU_POST_RESET);
	int stream;

	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	stream = open_stream(&self->gpu, resets);
	ASSERT_LE(0, stream);
	IN_CHILD()
		EXPECT_TRUE(fails_and_is_told(BAD_OPCODE, KFD_IOC_EVENT_HW_EXCEPTION, resets));
	EXPECT_FALSE(has_a_line(stream));
}

struct stalled_call {
	int kfd;
	struct kfd_ioctl_map_memory_to_gpu_args args;
};

static int call_and_stall(void *data)
{
	struct stalled_call *stalled = data;

	return call(stalled->kfd, AMDKFD_IOC_MAP_MEMORY_TO_GPU, &stalled->args);
}

/*
 * Leaves behind a task that shares the caller's address space and holds kfd_process.lock for
 * ever: its ioctl reads a page that a userfaultfd never supplies.
 */
static int leave_a_stalled_task(pid_t *task)
{
	struct uffdio_register range = {
		.range = { (uintptr_t)map_anonymous(PAGE), PAGE },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	const int faults = syscall(SYS_userfaultfd, 0);
	struct buffer buffer = { .size = PAGE };
	static struct stalled_call stalled;
	struct uffd_msg message;
	struct gpu gpu;
	int err;

	err = CALL(faults, UFFDIO_API, uffdio_api, .api = UFFD_API) ?:
	      call(faults, UFFDIO_REGISTER, &range) ?: gpu_open(&gpu, 0) ?:
	      memory_alloc(&gpu, &buffer, GTT);
	if (err)
		return err;

	stalled = (struct stalled_call){ gpu.kfd, { buffer.handle, range.range.start, 1, 0 } };
	*task = clone(call_and_stall, map_anonymous(STACK_BYTES) + STACK_BYTES, CLONE_VM, &stalled);
	return read(faults, &message, sizeof(message)) < 0 ? -errno : 0;
}

KFD_TEST(namesakes, a_stalled_address_space_does_not_hold_up_the_next_process_with_its_pid)
{
	pid_t *task = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	const pid_t pid = fork();
	char path[64];
	int old_file;

	if (!pid)
		_exit(leave_a_stalled_task(task));
	child_passed(_metadata, pid);
	ASSERT_LT(0, *task);
	snprintf(path, sizeof(path), "/sys/class/kfd/kfd/proc/%d/pasid", pid);
	old_file = open(path, O_RDONLY);
	ASSERT_LE(0, old_file);

	if (!fork_as(pid, 0)) {
		signal(SIGALRM, SIG_DFL);
		alarm(PATIENCE_MS / 1000);
		/* The directory is a new one, so the old file can no longer be read. */
		_exit(kfd_open() < 0 || read_number(path) < 0 || read(old_file, path, 1) >= 0);
	}
	child_passed(_metadata, pid);
	EXPECT_EQ(0, kill(*task, SIGKILL));
}

TEST_HARNESS_MAIN
