// SPDX-License-Identifier: MIT
/* The memory that the driver allocates for a process is charged to that process's cgroup. */
#include <sys/stat.h>

#include "fixture.h"

#define CGROUPS		"/sys/fs/cgroup"
#define CGROUP		CGROUPS "/kfd-charges"
#define OBJECTS		1000
/* Every driver object is at least this large, and the XArray slot for one is smaller. */
#define OBJECT_BYTES	48
#define GLANCE_MS	20

FIXTURE(cgroup) {
	struct gpu gpu;
};

FIXTURE_SETUP(cgroup)
{
	if (gpu_find(&self->gpu, 0))
		SKIP(return, "there is no GPU");
	if (write_number(CGROUPS "/cgroup.subtree_control", "+memory", 0))
		SKIP(return, "this needs root and the memory controller of cgroup v2");
	ASSERT_EQ(0, mkdir(CGROUP, 0755));
}

/* A worker of the engine leaves the cgroup a moment after its client. */
FIXTURE_TEARDOWN(cgroup)
{
	int ms;

	for (ms = 0; ms < PATIENCE_MS && rmdir(CGROUP); ms += GLANCE_MS)
		usleep(GLANCE_MS * 1000);
	EXPECT_LT(ms, PATIENCE_MS);
}

static int open_in_cgroup(struct gpu *gpu)
{
	return write_number(CGROUP "/cgroup.procs", "%lld", 0) ?: gpu_open(gpu, 0);
}

static long long charged(const char *kind)
{
	return read_property(CGROUP "/memory.stat", kind);
}

/* The cgroup's statistics lag by up to two seconds, so this polls them. */
static bool eventually_charged(const char *kind, long long bytes)
{
	int ms;

	for (ms = 0; ms < PATIENCE_MS && charged(kind) < bytes; ms += GLANCE_MS)
		usleep(GLANCE_MS * 1000);
	return ms < PATIENCE_MS;
}

/* Evaluates @create for many values of i. Each must return zero and charge the cgroup an object. */
#define EXPECT_CHARGES(create) do {								\
	const long long before = charged("slab_unreclaimable");					\
												\
	for (size_t i = 0; i < OBJECTS; i++)							\
		ASSERT_EQ(0, create);								\
	EXPECT_TRUE(eventually_charged("slab_unreclaimable", before + OBJECTS * OBJECT_BYTES));	\
} while (0)

KFD_TEST(cgroup, events_and_their_signal_page)
{
	uint32_t id;

	IN_CHILD() {
		ASSERT_EQ(0, open_in_cgroup(&self->gpu));
		EXPECT_CHARGES(event_create(self->gpu.kfd, KFD_IOC_EVENT_MEMORY, true, &id));
		ASSERT_GT(8 * PAGE, charged("vmalloc"));
		ASSERT_EQ(0, event_create(self->gpu.kfd, KFD_IOC_EVENT_SIGNAL, true, &id));
		EXPECT_TRUE(eventually_charged("vmalloc", 8 * PAGE));
	}
}

KFD_TEST(cgroup, buffers)
{
	IN_CHILD() {
		ASSERT_EQ(0, open_in_cgroup(&self->gpu));
		EXPECT_CHARGES(memory_alloc(&self->gpu, &(struct buffer){ .size = PAGE }, VRAM));
	}
}

KFD_TEST(cgroup, a_page_here_and_there_takes_only_those_pages)
{
	const size_t touches = 512, stride = 16 * PAGE;
	struct buffer by_cpu, by_gpu, done;
	struct queue queue;
	long long before;

	IN_CHILD() {
		ASSERT_EQ(0, open_in_cgroup(&self->gpu));
		ASSERT_EQ(0, buffer_create(&self->gpu, &by_cpu, touches * stride, VRAM));
		ASSERT_EQ(0, buffer_create(&self->gpu, &by_gpu, touches * stride, VRAM));
		ASSERT_EQ(0, buffer_create(&self->gpu, &done, PAGE, GTT));
		ASSERT_EQ(0, queue_create(&self->gpu, &queue));
		queue_store(&queue, done.data, 1);
		ASSERT_TRUE(eventually_holds(done.data, 1));

		before = read_number(CGROUP "/memory.current");
		for (size_t i = 0; i < touches; i++) {
			((char *)by_cpu.data)[i * stride] = 1;
			queue_store(&queue, (char *)by_gpu.data + i * stride, 1);
		}
		queue_store(&queue, done.data, 2);
		ASSERT_TRUE(eventually_holds(done.data, 2));
		/* Allow 1.5 times the touched pages, to leave room for page tables. */
		EXPECT_GT(before + 3 * touches * PAGE, read_number(CGROUP "/memory.current"));
	}
}

KFD_TEST(cgroup, shared_ranges)
{
	char *pages = map_anonymous(2 * OBJECTS * PAGE);

	IN_CHILD() {
		ASSERT_EQ(0, open_in_cgroup(&self->gpu));
		EXPECT_CHARGES(svm_set(self->gpu.kfd, pages + 2 * i * PAGE, PAGE,
				       KFD_IOCTL_SVM_ATTR_GRANULARITY, 1));
	}
}

KFD_TEST(cgroup, queues)
{
	struct buffer save_area;
	struct queue queue;
	long long before;

	IN_CHILD() {
		ASSERT_EQ(0, open_in_cgroup(&self->gpu));
		ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
		ASSERT_EQ(0, buffer_create(&self->gpu, &save_area,
					   queue_make_compute(&self->gpu, &queue, NULL), VRAM));
		queue_make_compute(&self->gpu, &queue, save_area.data);
		before = charged("kernel");
		for (int i = 0; i < MAX_QUEUES; i++)
			ASSERT_EQ(0, call(self->gpu.kfd, KFDX_IOC_CREATE_QUEUE, &queue.args));
		/* Each queue has a status page. */
		EXPECT_TRUE(eventually_charged("kernel", before + MAX_QUEUES * PAGE));
	}
}

TEST_HARNESS_MAIN
