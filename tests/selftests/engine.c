// SPDX-License-Identifier: MIT
/*
 * The driver trusts no engine. Each test here acts as the engine, and makes calls that
 * kfd-engined never would. Its client is a child process with one queue.
 */
#include <sys/stat.h>

#include <kfdkit/vgpu_engine.h>

#include "refusal_log.h"

FIXTURE(engine) {
	int log;
	pid_t client;
	int device;
	int context;
};

static void be_client(void)
{
	struct queue queue;
	struct gpu gpu;

	if (gpu_open(&gpu, 0) || queue_create(&gpu, &queue))
		_exit(1);
	pause();
}

/* Returns the result of the ioctl, or a negative errno. */
static int call_with(int fd, unsigned long command, unsigned long value)
{
	int result = ioctl(fd, command, value);

	return result < 0 ? -errno : result;
}

static int accept_context(int device)
{
	return call_with(device, VGPU_IOC_ACCEPT, VGPU_INTERFACE_VERSION);
}

static int attach_and_accept_queue(int context)
{
	return call(context, VGPU_CONTEXT_IOC_ATTACH, NULL) ?: call_with(context, VGPU_IOC_ACCEPT, 0);
}

static int try_map(int queue, size_t size, int protection, int flags, uint64_t offset)
{
	void *data = mmap(NULL, size, protection, flags, queue, offset);

	return data == MAP_FAILED ? -errno : munmap(data, size);
}

FIXTURE_SETUP(engine)
{
	int attempts = PATIENCE_MS;

	if (write_number(CONTROL, "module kfdkit_amdgpu format refused +p", 0))
		SKIP(return, "this needs root and a kernel with dynamic debug");
	self->log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);
	ASSERT_EQ(0, lseek(self->log, 0, SEEK_END));

	self->client = fork();
	if (!self->client)
		be_client();

	/* The files of the previous test are closed a moment after its exit. */
	while (read_number(VGPU_SYSFS_ATTACHED) && attempts--)
		usleep(1000);
	self->device = open(VGPU_ENGINE_DEVICE, O_RDWR);
	ASSERT_LE(0, self->device);
	self->context = accept_context(self->device);
	ASSERT_LE(0, self->context);
}

static void end_client(pid_t *client)
{
	if (*client > 0 && !kill(*client, SIGKILL))
		waitpid(*client, NULL, 0);
	*client = 0;
}

FIXTURE_TEARDOWN(engine)
{
	end_client(&self->client);
	write_number(CONTROL, "module kfdkit_amdgpu -p", 0);
}

KFD_TEST(engine, device_serves_one_engine_of_its_own_version)
{
	EXPECT_EQ(VGPU_INTERFACE_VERSION, read_number(VGPU_SYSFS_VERSION));
	EXPECT_REFUSAL(-EPROTO, "interface version 0", call_with(self->device, VGPU_IOC_ACCEPT, 0));
	EXPECT_REFUSAL(-EPROTO, "interface version",
		       call_with(self->device, VGPU_IOC_ACCEPT, VGPU_INTERFACE_VERSION + 1));
	EXPECT_REFUSAL(-ENOTTY, "no ioctl", call(self->device, VGPU_CONTEXT_IOC_ATTACH, NULL));
	EXPECT_REFUSAL(-EBUSY, "another engine", open(VGPU_ENGINE_DEVICE, O_RDWR) < 0 ? -errno : 0);
	IN_CHILD()
		EXPECT_REFUSAL(-EPERM, "another process", accept_context(self->device));
}

KFD_TEST(engine, context_serves_one_worker)
{
	struct vgpu_cgroup cgroup = {};
	struct vgpu_client_info client;
	char text[VGPU_MESSAGE_MAX + 1] = {};

	EXPECT_REFUSAL(-EPERM, "not attached", call(self->context, VGPU_CONTEXT_IOC_CLIENT, &client));
	ASSERT_EQ(0, call(self->context, VGPU_CONTEXT_IOC_ATTACH, NULL));
	IN_CHILD()
		EXPECT_REFUSAL(-EBUSY, "has a worker", call(self->context, VGPU_CONTEXT_IOC_ATTACH, NULL));

	ASSERT_EQ(0, call(self->context, VGPU_CONTEXT_IOC_CLIENT, &client));
	EXPECT_EQ(self->client, client.pid);
	EXPECT_EQ(-EFAULT, call(self->context, VGPU_CONTEXT_IOC_CLIENT, NULL));
	EXPECT_EQ(-EFAULT, call(self->context, VGPU_CONTEXT_IOC_CGROUP, NULL));
	EXPECT_EQ(-ENOENT, call(self->context, VGPU_CONTEXT_IOC_CGROUP, &cgroup));
	cgroup.index = UINT32_MAX;
	EXPECT_EQ(-ENOENT, call(self->context, VGPU_CONTEXT_IOC_CGROUP, &cgroup));
	EXPECT_REFUSAL(-ENOTTY, "no ioctl", call(self->context, VGPU_QUEUE_IOC_NEXT, NULL));
	memset(text, 'x', VGPU_MESSAGE_MAX);
	EXPECT_REFUSAL(-EINVAL, "too long", call(self->context, VGPU_CONTEXT_IOC_MESSAGE, text));

	end_client(&self->client);
	EXPECT_REFUSAL(-ENODEV, "has ended", call_with(self->context, VGPU_IOC_ACCEPT, 0));
	EXPECT_REFUSAL(-ENODEV, "has exited", call(self->context, VGPU_CONTEXT_IOC_MESSAGE, "late"));
}

KFD_TEST(engine, worker_outside_its_clients_cgroup_gets_no_queue)
{
	ASSERT_EQ(0, mkdir("/sys/fs/cgroup/elsewhere", 0755));
	EXPECT_EQ(0, write_number("/sys/fs/cgroup/elsewhere/cgroup.procs", "%lld", 0));
	EXPECT_REFUSAL(-EXDEV, "cgroups", attach_and_accept_queue(self->context));
	EXPECT_EQ(0, write_number("/sys/fs/cgroup/cgroup.procs", "%lld", 0));
	EXPECT_LE(0, call_with(self->context, VGPU_IOC_ACCEPT, 0));
	EXPECT_EQ(0, rmdir("/sys/fs/cgroup/elsewhere"));
}

KFD_TEST(engine, context_that_no_worker_took_is_offered_again_with_its_queue)
{
	struct vgpu_queue_info info;

	close(self->context);
	EXPECT_EQ(0, call(attach_and_accept_queue(accept_context(self->device)), VGPU_QUEUE_IOC_INFO,
			  &info));
}

KFD_TEST(engine, queue_checks_each_call)
{
	int queue = attach_and_accept_queue(self->context);

	ASSERT_LE(0, queue);
	EXPECT_REFUSAL(-EINVAL, "unknown activity",
		       CALL(queue, VGPU_QUEUE_IOC_REPORT, vgpu_queue_report,
			    .activity = VGPU_ACTIVITY_COUNT));
	EXPECT_REFUSAL(-EINVAL, "unknown flags",
		       CALL(queue, VGPU_QUEUE_IOC_FAULT, vgpu_queue_fault, .flags = 1 << 7));
	EXPECT_REFUSAL(-EINVAL, "do not fit",
		       CALL(queue, VGPU_QUEUE_IOC_UNLOAD, vgpu_queue_saved, .wave_state_used = ~0U));
	EXPECT_REFUSAL(-EINVAL, "32 is no exception", call_with(queue, VGPU_QUEUE_IOC_EXCEPTION, 32));
	EXPECT_REFUSAL(-ENOTTY, "no ioctl", call(queue, VGPU_IOC_ACCEPT, NULL));
	EXPECT_EQ(-EINVAL, call(queue, VGPU_QUEUE_IOC_NEXT, NULL));
	EXPECT_EQ(-EFAULT, call(queue, VGPU_QUEUE_IOC_WAIT, NULL));
	EXPECT_EQ(-EFAULT, call(queue, VGPU_QUEUE_IOC_FAULT, NULL));
	EXPECT_EQ(-EFAULT, call(queue, VGPU_QUEUE_IOC_UNLOAD, NULL));
	EXPECT_EQ(-EFAULT, call(queue, VGPU_QUEUE_IOC_CODE, NULL));
	EXPECT_EQ(-EFAULT, call(queue, VGPU_QUEUE_IOC_REPORT, NULL));
	EXPECT_EQ(-EFAULT, call(queue, VGPU_QUEUE_IOC_ALLOCATION, NULL));
	IN_CHILD()
		EXPECT_REFUSAL(-EPERM, "another process", call(queue, VGPU_QUEUE_IOC_NEXT, NULL));

	end_client(&self->client);
	EXPECT_REFUSAL(-ENODEV, "is gone", call(queue, VGPU_QUEUE_IOC_NEXT, NULL));
}

KFD_TEST(engine, wait_for_a_doorbell_can_time_out)
{
	int queue = attach_and_accept_queue(self->context);
	struct vgpu_queue_wait wait = { .doorbell = VGPU_DOORBELL_UNRUNG, .timeout_ms = 1 };
	struct vgpu_queue_info info;

	ASSERT_EQ(0, call(queue, VGPU_QUEUE_IOC_INFO, &info));
	wait.generation = info.generation;
	EXPECT_EQ(1, call_with(queue, VGPU_QUEUE_IOC_WAIT, (uintptr_t)&wait));
	wait.generation--;
	EXPECT_EQ(0, call_with(queue, VGPU_QUEUE_IOC_WAIT, (uintptr_t)&wait));
}

static bool fdinfo_has(pid_t pid, const char *text)
{
	char command[160];

	snprintf(command, sizeof(command), "grep -qs -- '%s' /proc/%d/fdinfo/*", text, pid);
	return !system(command);
}

KFD_TEST(engine, report_cannot_forge_a_line_of_fdinfo)
{
	struct vgpu_queue_report report = { .activity = VGPU_ACTIVITY_KERNEL, .text = "a\nb\033c" };
	int queue = attach_and_accept_queue(self->context);

	ASSERT_EQ(0, call(queue, VGPU_QUEUE_IOC_REPORT, &report));
	EXPECT_TRUE(fdinfo_has(self->client, "activity=kernel .* text=a?b?c$"));
	memset(report.text, 'x', sizeof(report.text));
	EXPECT_REFUSAL(-EINVAL, "has no end", call(queue, VGPU_QUEUE_IOC_REPORT, &report));
	EXPECT_EQ(0, CALL(queue, VGPU_QUEUE_IOC_REPORT, vgpu_queue_report,
			  .activity = VGPU_ACTIVITY_NONE));
	EXPECT_FALSE(fdinfo_has(self->client, "activity="));
}

KFD_TEST(engine, queue_keeps_what_was_unloaded_until_it_is_loaded)
{
	int queue = attach_and_accept_queue(self->context);
	struct vgpu_queue_saved saved = { .progress = { 7 } };

	ASSERT_LE(0, queue);
	EXPECT_REFUSAL(-EINVAL, "not loaded", call(queue, VGPU_QUEUE_IOC_UNLOAD, &saved));
	EXPECT_EQ(1, call_with(queue, VGPU_QUEUE_IOC_LOAD, (uintptr_t)&saved));
	EXPECT_EQ(0, saved.progress[0]);
	EXPECT_REFUSAL(-EBUSY, "loaded already", call(queue, VGPU_QUEUE_IOC_LOAD, &saved));

	EXPECT_EQ(0, CALL(queue, VGPU_QUEUE_IOC_UNLOAD, vgpu_queue_saved, .progress = { 9 }));
	EXPECT_EQ(1, call_with(queue, VGPU_QUEUE_IOC_LOAD, (uintptr_t)&saved));
	EXPECT_EQ(9, saved.progress[0]);
}

KFD_TEST(engine, load_with_a_bad_pointer_loses_nothing)
{
	int queue = attach_and_accept_queue(self->context);
	struct vgpu_queue_saved saved = { .progress = { 7 } };

	ASSERT_LE(0, queue);
	EXPECT_EQ(-EFAULT, call(queue, VGPU_QUEUE_IOC_LOAD, NULL));
	EXPECT_EQ(1, call_with(queue, VGPU_QUEUE_IOC_LOAD, (uintptr_t)&saved));
	EXPECT_EQ(0, saved.progress[0]);

	EXPECT_EQ(0, CALL(queue, VGPU_QUEUE_IOC_UNLOAD, vgpu_queue_saved, .progress = { 9 }));
	EXPECT_EQ(-EFAULT, call(queue, VGPU_QUEUE_IOC_LOAD, NULL));
	EXPECT_EQ(1, call_with(queue, VGPU_QUEUE_IOC_LOAD, (uintptr_t)&saved));
	EXPECT_EQ(9, saved.progress[0]);
}

KFD_TEST(engine, queue_checks_each_mapping)
{
	int queue = attach_and_accept_queue(self->context);
	char *window, *target = map_anonymous(2 * PAGE);

	ASSERT_LE(0, queue);
	EXPECT_REFUSAL(-EINVAL, "must be shared", try_map(queue, PAGE, PROT_READ, MAP_PRIVATE, 0));
	EXPECT_REFUSAL(-EINVAL, "read-only page",
		       try_map(queue, PAGE, PROT_WRITE, MAP_SHARED, VGPU_MMAP_STATUS));
	EXPECT_REFUSAL(-EINVAL, "read-only page",
		       try_map(queue, 2 * PAGE, PROT_READ, MAP_SHARED, VGPU_MMAP_DOORBELL));
	EXPECT_REFUSAL(-EINVAL, "nothing to map",
		       try_map(queue, PAGE, PROT_READ, MAP_SHARED, 3 * VGPU_ADDRESS_LIMIT));
	EXPECT_REFUSAL(-EINVAL, "too large",
		       try_map(queue, VGPU_WINDOW_LIMIT + PAGE, PROT_READ, MAP_SHARED, 0));
	IN_CHILD()
		EXPECT_REFUSAL(-EPERM, "another process", try_map(queue, PAGE, PROT_READ, MAP_SHARED, 0));

	window = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, queue, 0);
	ASSERT_NE(MAP_FAILED, window);
	EXPECT_REFUSAL(-EINVAL, "cannot be split", munmap(window, PAGE) ? -errno : 0);
	EXPECT_EQ(MAP_FAILED, mremap(window, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target));
	EXPECT_TRUE(log_tells(self->log, -EINVAL, "cannot be moved"));
}

TEST_HARNESS_MAIN
