// SPDX-License-Identifier: MIT
/* What the SVM and XNACK ioctls refuse, and with which errno. kfdtest covers their effects. */
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include "gpu_fixture.h"

#define SET		KFD_IOCTL_SVM_OP_SET_ATTR
#define GET		KFD_IOCTL_SVM_OP_GET_ATTR
#define ATTR(name)	KFD_IOCTL_SVM_ATTR_##name
#define MAX_BOUNDARIES	(1UL << 20)
#define REAPED_BYTES	(16 * MIB)

static int granularity(int kfd, void *start, size_t size)
{
	struct kfd_ioctl_svm_attribute attr = { ATTR(GRANULARITY), 0 };

	return svm_call(kfd, GET, start, size, &attr, 1) ?: (int)attr.value;
}

static long long resident_bytes(pid_t pid)
{
	long long pages = -1;
	char path[64];
	FILE *statm;

	snprintf(path, sizeof(path), "/proc/%d/statm", pid);
	statm = fopen(path, "re");
	if (fscanf(statm, "%*d %lld", &pages) != 1)
		pages = -1;
	fclose(statm);
	return pages * (long long)PAGE;
}

/* Both operations check a range in the same way. */
#define EXPECT_BAD_RANGE(error, start, size) do {					\
	EXPECT_EQ(error, svm_set(self->gpu.kfd, start, size, ATTR(GRANULARITY), 1));	\
	EXPECT_EQ(error, granularity(self->gpu.kfd, start, size));			\
} while (0)

KFD_TEST(gpu, bad_ranges_change_nothing)
{
	char *pages = map_anonymous(3 * PAGE);

	munmap(pages + PAGE, PAGE);
	EXPECT_BAD_RANGE(-EINVAL, NULL, PAGE);
	EXPECT_BAD_RANGE(-EINVAL, pages, 0);
	EXPECT_BAD_RANGE(-EINVAL, pages + 8, PAGE);
	EXPECT_BAD_RANGE(-EINVAL, pages, PAGE + 8);
	EXPECT_BAD_RANGE(-EOVERFLOW, pages, -PAGE);
	EXPECT_BAD_RANGE(-EFAULT, pages, 3 * PAGE);
	EXPECT_BAD_RANGE(-EFAULT, pages, 1UL << 60);
	EXPECT_BAD_RANGE(-EFAULT, (void *)(-16 * PAGE), PAGE);
	EXPECT_EQ(9, granularity(self->gpu.kfd, pages, PAGE));
}

KFD_TEST(gpu, bad_attributes_change_nothing)
{
	static const struct kfd_ioctl_svm_attribute bad[] = {
		{ ATTR(GRANULARITY) + 1, 0 },
		{ ATTR(PREFERRED_LOC), BAD_GPU },
		{ ATTR(PREFETCH_LOC), BAD_GPU },
		{ ATTR(PREFETCH_LOC), KFD_IOCTL_SVM_LOCATION_UNDEFINED },
		{ ATTR(ACCESS), BAD_GPU },
		{ ATTR(ACCESS), KFD_IOCTL_SVM_LOCATION_SYSMEM },
		{ ATTR(ACCESS_IN_PLACE), BAD_GPU },
		{ ATTR(NO_ACCESS), BAD_GPU },
	};
	void *page = map_anonymous(PAGE);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		struct kfd_ioctl_svm_attribute attrs[] = { { ATTR(GRANULARITY), 1 }, bad[i] };

		EXPECT_EQ(-EINVAL, svm_call(self->gpu.kfd, SET, page, PAGE, attrs, 2));
	}
	EXPECT_EQ(9, granularity(self->gpu.kfd, page, PAGE));
}

KFD_TEST(gpu, bad_questions)
{
	struct kfd_ioctl_svm_attribute bad[] = {
		{ ATTR(GRANULARITY) + 1, 0 },
		{ ATTR(ACCESS), BAD_GPU },
		{ ATTR(ACCESS_IN_PLACE), self->gpu.id },
		{ ATTR(NO_ACCESS), self->gpu.id },
	};
	void *page = map_anonymous(PAGE);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EINVAL, svm_call(self->gpu.kfd, GET, page, PAGE, &bad[i], 1));
	EXPECT_EQ(-EINVAL, svm_call(self->gpu.kfd, GET + 1, page, PAGE, bad, 0));
}

KFD_TEST(gpu, command_has_to_cover_the_attributes)
{
	struct kfd_ioctl_svm_args args = { (uintptr_t)map_anonymous(PAGE), PAGE, SET, 1 };

	EXPECT_EQ(-EINVAL, call(self->gpu.kfd, AMDKFD_IOC_SVM, &args));
	args.nattr = UINT32_MAX;
	EXPECT_EQ(-EINVAL, call(self->gpu.kfd, AMDKFD_IOC_SVM, &args));
}

KFD_TEST(gpu, buffers_cannot_be_shared_memory)
{
	struct buffer gtt, userptr;

	ASSERT_EQ(0, buffer_create(&self->gpu, &gtt, PAGE, GTT));
	ASSERT_EQ(0, buffer_create(&self->gpu, &userptr, PAGE, USERPTR));
	EXPECT_BAD_RANGE(-EFAULT, gtt.data, PAGE);
	EXPECT_BAD_RANGE(-EADDRINUSE, userptr.data, PAGE);
}

KFD_TEST(gpu, shared_memory_cannot_be_a_buffer_until_it_is_unmapped)
{
	struct buffer buffer = { .data = map_anonymous(3 * PAGE), .size = 3 * PAGE };
	char *middle = (char *)buffer.data + PAGE;

	ASSERT_EQ(0, svm_set(self->gpu.kfd, middle, PAGE, ATTR(ACCESS), self->gpu.id));
	EXPECT_EQ(-EADDRINUSE, memory_alloc(&self->gpu, &buffer, GTT));
	EXPECT_EQ(-EADDRINUSE, memory_alloc(&self->gpu, &buffer, USERPTR));
	munmap(middle, PAGE);
	EXPECT_EQ(0, memory_alloc(&self->gpu, &buffer, GTT));
}

KFD_TEST(gpu, registering_touches_no_page)
{
	const size_t size = 64UL << 30;
	char *pages = map_anonymous(size);
	uint32_t *word = (uint32_t *)(pages + size / 2);
	unsigned char resident = 1;
	struct queue queue;

	ASSERT_NE(NULL, pages);
	ASSERT_EQ(0, xnack_set(self->gpu.kfd, 1));
	ASSERT_EQ(0, svm_set(self->gpu.kfd, pages, size, ATTR(ACCESS), self->gpu.id));
	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	queue_store(&queue, word, 7);
	EXPECT_TRUE(eventually_holds(word, 7));
	ASSERT_EQ(0, mincore(pages, PAGE, &resident));
	EXPECT_EQ(0, resident);
}

KFD_TEST(gpu, without_xnack_registered_pages_have_to_fit_into_ram)
{
	const size_t part = ram_bytes() / 5 * 2 & ~(PAGE - 1);
	char *pages = map_anonymous(3 * part);
	const int kfd = self->gpu.kfd;

	EXPECT_EQ(-ENOMEM, svm_set(kfd, pages, 3 * part, ATTR(GRANULARITY), 1));
	EXPECT_EQ(9, granularity(kfd, pages, 3 * part));

	/* A page counts once against the limit, however often it is registered. */
	ASSERT_EQ(0, svm_set(kfd, pages + part / 2 / PAGE * PAGE, part, ATTR(GRANULARITY), 1));
	ASSERT_EQ(0, svm_set(kfd, pages, 2 * part, ATTR(ACCESS), self->gpu.id));
	ASSERT_EQ(0, svm_set(kfd, pages, 2 * part, ATTR(GRANULARITY), 2));
	EXPECT_EQ(-ENOMEM, svm_set(kfd, pages + 2 * part, part, ATTR(GRANULARITY), 1));

	ASSERT_EQ(0, xnack_set(kfd, 1));
	ASSERT_EQ(0, svm_set(kfd, pages + 2 * part, part, ATTR(GRANULARITY), 1));
	EXPECT_EQ(-ENOMEM, xnack_set(kfd, 0));
	munmap(pages, part);
	EXPECT_EQ(0, xnack_set(kfd, 0));
}

KFD_TEST(gpu, xnack_mode_is_fixed_while_a_queue_exists)
{
	struct kfd_ioctl_set_xnack_mode_args query = { -1 };
	struct queue queue;

	ASSERT_EQ(0, xnack_set(self->gpu.kfd, 1));
	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	EXPECT_EQ(-EBUSY, xnack_set(self->gpu.kfd, 0));
	EXPECT_EQ(-EBUSY, xnack_set(self->gpu.kfd, 1));
	EXPECT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_SET_XNACK_MODE, &query));
	EXPECT_EQ(1, query.xnack_enabled);
	ASSERT_EQ(0, queue_destroy(&self->gpu, &queue));
	EXPECT_EQ(0, xnack_set(self->gpu.kfd, 0));
}

KFD_TEST(gpu, save_area_has_to_be_always_mapped)
{
	const int kfd = self->gpu.kfd;
	struct kfd_ioctl_get_queue_wave_state_args paused = {};
	uint64_t header[8];
	struct queue queue;
	size_t size;
	char *area;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	size = queue_make_compute(&self->gpu, &queue, NULL);
	area = map_anonymous(size);
	queue_make_compute(&self->gpu, &queue, area);

	ASSERT_EQ(0, svm_set(kfd, area, size, ATTR(ACCESS), self->gpu.id));
	EXPECT_EQ(-EINVAL, queue_start(&self->gpu, &queue));
	ASSERT_EQ(0, svm_set(kfd, area, size - PAGE, ATTR(SET_FLAGS),
			     KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED));
	EXPECT_EQ(-EINVAL, queue_start(&self->gpu, &queue));
	ASSERT_EQ(0, svm_set(kfd, area, size, ATTR(SET_FLAGS),
			     KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED));
	ASSERT_EQ(0, queue_start(&self->gpu, &queue));

	/* Only a queue that does not run has a wave state. */
	paused.queue_id = queue.args.queue_id;
	paused.ctl_stack_address = (uintptr_t)header;
	EXPECT_EQ(-EINVAL, call(kfd, AMDKFD_IOC_GET_QUEUE_WAVE_STATE, &paused));
	munmap(area + PAGE, PAGE);
	EXPECT_EQ(0, call(kfd, AMDKFD_IOC_GET_QUEUE_WAVE_STATE, &paused));
}

/* Reaching the limit takes half a million calls, so this one test covers all behaviour there. */
KFD_TEST(gpu, ranges_are_limited_and_merge)
{
	const size_t size = (MAX_BOUNDARIES + 8) * PAGE;
	char *pages = map_anonymous(size), *wide = pages + size - 3 * PAGE;
	size_t page = 0;

	ASSERT_EQ(0, xnack_set(self->gpu.kfd, 1));
	ASSERT_EQ(0, svm_set(self->gpu.kfd, wide, 3 * PAGE, ATTR(GRANULARITY), 2));
	while (!svm_set(self->gpu.kfd, pages + page * PAGE, PAGE, ATTR(GRANULARITY), 1))
		page += 2;
	EXPECT_EQ(MAX_BOUNDARIES - 2, page);
	EXPECT_EQ(-ENOMEM, svm_set(self->gpu.kfd, pages + page * PAGE, PAGE, ATTR(GRANULARITY), 1));

	/* Splitting the range would exceed the limit, so the whole range is forgotten. */
	ASSERT_NE(MAP_FAILED, mmap(wide + PAGE, PAGE, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	EXPECT_EQ(9, granularity(self->gpu.kfd, wide, 3 * PAGE));
	EXPECT_EQ(1, granularity(self->gpu.kfd, pages + (page - 2) * PAGE, PAGE));

	/* That has freed enough boundaries for the call that merges the other ranges. */
	ASSERT_EQ(0, svm_set(self->gpu.kfd, pages + PAGE, size - PAGE, ATTR(GRANULARITY), 1));
	for (page = 2; page < 20; page += 2)
		EXPECT_EQ(0,
			  svm_set(self->gpu.kfd, pages + page * PAGE, PAGE, ATTR(GRANULARITY), 2));
}

/* The OOM killer chooses by resident set. Each range takes at least a page number and a pointer. */
KFD_TEST(gpu, ranges_that_munmap_splits_count_in_the_resident_set)
{
	const size_t holes = 16384, least = holes * 2 * 16;
	char *pages = map_anonymous(2 * holes * PAGE);
	long long before;

	ASSERT_EQ(0, xnack_set(self->gpu.kfd, 1));
	ASSERT_EQ(0, svm_set(self->gpu.kfd, pages, 2 * holes * PAGE, ATTR(GRANULARITY), 1));
	before = resident_bytes(getpid());
	for (size_t hole = 0; hole < holes; hole++)
		ASSERT_NE(MAP_FAILED, mmap(pages + 2 * hole * PAGE, PAGE, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED,
					   -1, 0));
	EXPECT_LT(before + least, resident_bytes(getpid()));
	EXPECT_EQ(1, granularity(self->gpu.kfd, pages + PAGE, PAGE));
	EXPECT_EQ(9, granularity(self->gpu.kfd, pages + 2 * PAGE, PAGE));
}

/* Exits with a queue and touched memory. With @on_gpu, the queue has touched that too. */
static void exit_with_memory(bool on_gpu, bool as_userptr)
{
	uint32_t *words = map_anonymous(REAPED_BYTES);
	struct buffer userptr = { .data = words, .size = REAPED_BYTES };
	struct queue queue;
	struct gpu gpu;

	if (gpu_open(&gpu, 0) || queue_create(&gpu, &queue))
		_exit(1);
	if (as_userptr ? memory_alloc(&gpu, &userptr, USERPTR) || memory_map(&gpu, userptr.handle) :
			 svm_set(gpu.kfd, words, REAPED_BYTES, ATTR(ACCESS), gpu.id))
		_exit(1);
	memset(words, 1, REAPED_BYTES);
	if (on_gpu)
		queue_store(&queue, words, 7);
	if ((on_gpu && !eventually_holds(words, 7)) || ptrace(PTRACE_TRACEME, 0, 0, 0))
		_exit(1);
	raise(SIGSTOP);
	_exit(0);
}

/*
 * process_mrelease() runs the OOM reaper's code on request. A tracer keeps the child from
 * finishing its exit first.
 */
static void expect_reaped(struct __test_metadata *_metadata, bool on_gpu, bool as_userptr)
{
	pid_t child = fork();
	int status, pidfd;

	if (!child)
		exit_with_memory(on_gpu, as_userptr);
	pidfd = syscall(SYS_pidfd_open, child, 0);
	ASSERT_EQ(child, waitpid(child, &status, 0));
	ASSERT_EQ(0, ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACEEXIT));
	ASSERT_EQ(0, ptrace(PTRACE_CONT, child, 0, 0));
	ASSERT_EQ(child, waitpid(child, &status, 0));
	ASSERT_EQ(PTRACE_EVENT_EXIT, status >> 16);

	ASSERT_LE(REAPED_BYTES, resident_bytes(child));
	for (int ms = 0; ms < PATIENCE_MS && resident_bytes(child) >= REAPED_BYTES / 2; ms += 100) {
		syscall(SYS_process_mrelease, pidfd, 0);
		usleep(100 * 1000);
	}
	EXPECT_GT(REAPED_BYTES / 2, resident_bytes(child));

	ASSERT_EQ(0, ptrace(PTRACE_CONT, child, 0, 0));
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(0, status);
}

KFD_TEST(gpu, the_oom_reaper_frees_pages_that_no_gpu_has)
{
	expect_reaped(_metadata, false, false);
	expect_reaped(_metadata, false, true);
}

KFD_TEST(gpu, the_oom_reaper_frees_pages_that_a_gpu_has)
{
	expect_reaped(_metadata, true, false);
	expect_reaped(_metadata, true, true);
}

TEST_HARNESS_MAIN
