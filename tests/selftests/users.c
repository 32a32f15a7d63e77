// SPDX-License-Identifier: MIT
/* Shared resources are counted by user, so a user gains nothing by starting more processes. */
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "fixture.h"

#define GREEDY		2000
#define MODEST		2001
#define CROWD		16
#define MAX_USER_QUEUES	2048
#define MAX_USER_STREAMS 256
#define MAX_USER_OVERLAPS (1 << 16)

/* Changes the real uid, by which the driver counts. The effective uid still opens devices. */
static int open_as(uid_t user, struct gpu *gpu)
{
	return setresuid(user, 0, 0) ? -errno : gpu_open(gpu, 0);
}

/* Runs @take in a child that keeps its resources until the test ends. Returns @take's result. */
static long long take_in_child(uid_t user, long long (*take)(uid_t user))
{
	long long result = -1;
	int ends[2];

	if (pipe(ends))
		return -1;
	if (!fork()) {
		result = take(user);
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (write(ends[1], &result, sizeof(result)) == sizeof(result))
			pause();
		_exit(1);
	}
	close(ends[1]);
	if (read(ends[0], &result, sizeof(result)) != sizeof(result))
		result = -1;
	close(ends[0]);
	return result;
}

FIXTURE(users) {
	struct gpu gpu;
};

/* The previous test's clients need a moment to exit. */
FIXTURE_SETUP(users)
{
	long long minor;
	int ms;

	if (gpu_find(&self->gpu, 0) || geteuid())
		SKIP(return, "this needs root and a GPU");
	minor = node_property(self->gpu.node, "drm_render_minor");
	for (ms = 0; read_number("/sys/class/drm/renderD%lld/device/mem_info_gtt_used", minor); ms++) {
		ASSERT_GT(PATIENCE_MS, ms);
		usleep(1000);
	}
}

FIXTURE_TEARDOWN(users)
{
}

static long long promise_all(const struct gpu *gpu)
{
	static const uint32_t kinds[] = { VRAM, GTT, USERPTR };
	void *pages = map_anonymous(ram_bytes());
	long long total = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		struct buffer buffer = { .data = pages, .size = 1UL << 40 };

		while (buffer.size >= PAGE) {
			if (memory_alloc(gpu, &buffer, kinds[i]))
				buffer.size /= 2;
			else
				total += buffer.size;
		}
	}
	return total;
}

static long long take_promises(uid_t user)
{
	struct gpu gpu;

	return open_as(user, &gpu) ?: promise_all(&gpu);
}

/* Allocates as a rootless container would: under a subordinate uid in @user's user namespace. */
static long long take_promises_as_subordinate(uid_t user)
{
	const pid_t self = getpid();
	int ready[2], status;
	char path[64], byte;
	struct gpu gpu;

	if (pipe(ready))
		return -errno;
	if (!fork()) {
		snprintf(path, sizeof(path), "/proc/%d/uid_map", self);
		_exit(read(ready[0], &byte, 1) != 1 ||
		      write_number(path, "0 0 1\n1 %lld 1\n", 100000 + self));
	}
	if (setresuid(user, user, 0) || unshare(CLONE_NEWUSER) || write(ready[1], "", 1) != 1 ||
	    wait(&status) < 0 || status)
		return -EPERM;
	return open_as(1, &gpu) ?: promise_all(&gpu);
}

static void expect_room_for(struct __test_metadata *_metadata, uid_t user)
{
	struct gpu gpu;

	IN_CHILD() {
		ASSERT_EQ(0, open_as(user, &gpu));
		expect_room_to_work(_metadata, &gpu, 128 * MIB);
	}
}

KFD_TEST(users, one_who_has_taken_all_memory_leaves_another_enough)
{
	for (int i = 1; i < CROWD; i++)
		ASSERT_LE(0, take_in_child(GREEDY, take_promises));
	EXPECT_EQ(0, take_in_child(GREEDY, take_promises));
	expect_room_for(_metadata, MODEST);
}

KFD_TEST(users, subordinate_ids_count_for_their_owner)
{
	for (int i = 1; i < CROWD; i++)
		ASSERT_LE(0, take_in_child(GREEDY, take_promises_as_subordinate));
	EXPECT_EQ(0, take_in_child(GREEDY, take_promises_as_subordinate));
	expect_room_for(_metadata, MODEST);
}

static long long take_streams(uid_t user)
{
	long long count = 0;
	struct gpu gpu;
	int err;

	err = open_as(user, &gpu);
	while (!err) {
		err = CALL(gpu.kfd, AMDKFD_IOC_SMI_EVENTS, kfd_ioctl_smi_events_args, .gpuid = gpu.id);
		count += !err;
	}
	return err == -EMFILE ? count : err;
}

KFD_TEST(users, event_streams)
{
	EXPECT_EQ(MAX_USER_STREAMS, take_in_child(GREEDY, take_streams));
	EXPECT_EQ(0, take_in_child(GREEDY, take_streams));
	EXPECT_EQ(MAX_USER_STREAMS, take_in_child(MODEST, take_streams));
}

/* Returns how many TiB it could import of one large buffer. */
static long long take_imports(uid_t user)
{
	struct kfd_ioctl_import_dmabuf_args import = {};
	struct kfdx_export_dmabuf_args export = {};
	struct buffer buffer = { .size = 16UL << 30 };
	long long count = 0;
	struct gpu gpu;
	int err;

	/* Each read-only import creates an alias, which takes mmap() offsets of its own. */
	err = open_as(user, &gpu) ?: memory_alloc(&gpu, &buffer, KFD_IOC_ALLOC_MEM_FLAGS_VRAM);
	export.handle = buffer.handle;
	err = err ?: call(gpu.kfd, KFDX_IOC_EXPORT_DMABUF, &export);
	import.gpu_id = gpu.id;
	import.dmabuf_fd = export.dmabuf_fd;
	while (!err && !(err = call(gpu.kfd, AMDKFD_IOC_IMPORT_DMABUF, &import)))
		count++;
	return err == -ENOMEM ? count * buffer.size >> 40 : err;
}

KFD_TEST(users, imports)
{
	EXPECT_EQ(1024, take_in_child(GREEDY, take_imports));
	EXPECT_EQ(0, take_in_child(GREEDY, take_imports));
	expect_room_for(_metadata, MODEST);
}

/* Returns how many user pointers it could register beyond the first four on each page. */
static long long take_overlapping_user_pointers(uid_t user)
{
	const size_t pages = 2 * MAX_USER_OVERLAPS / 32;
	char *data = map_anonymous(pages * PAGE);
	long long count = 0;
	struct gpu gpu;
	int err;

	err = open_as(user, &gpu);
	for (size_t i = 0; !err && i < pages * 32; i++) {
		struct buffer page = { .data = data + i / 32 * PAGE, .size = PAGE };

		err = memory_alloc(&gpu, &page, USERPTR);
		count += !err && i % 32 >= 4;
	}
	return err == -ENOMEM ? count : err;
}

KFD_TEST(users, overlapping_user_pointers)
{
	EXPECT_EQ(MAX_USER_OVERLAPS, take_in_child(GREEDY, take_overlapping_user_pointers));
	EXPECT_EQ(0, take_in_child(GREEDY, take_overlapping_user_pointers));
}

static long long take_queues(uid_t user)
{
	struct buffer save_area;
	long long count = 0;
	struct queue queue;
	struct gpu gpu;
	int err;

	err = open_as(user, &gpu) ?: queue_prepare(&gpu, &queue) ?:
	      buffer_create(&gpu, &save_area, queue_make_compute(&gpu, &queue, NULL), VRAM);
	if (err)
		return err;

	queue_make_compute(&gpu, &queue, save_area.data);
	while (!(err = call(gpu.kfd, KFDX_IOC_CREATE_QUEUE, &queue.args)))
		count++;
	return err == -ENOSPC ? count : err;
}

KFD_TEST(users, queues)
{
	for (int i = 0; i < MAX_USER_QUEUES / MAX_QUEUES; i++)
		ASSERT_EQ(MAX_QUEUES, take_in_child(GREEDY, take_queues));
	EXPECT_EQ(MAX_USER_QUEUES % MAX_QUEUES, take_in_child(GREEDY, take_queues));
	expect_room_for(_metadata, MODEST);
}

TEST_HARNESS_MAIN
