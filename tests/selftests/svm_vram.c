// SPDX-License-Identifier: MIT
/*
 * How one process's SVM pages in VRAM can affect other processes. This needs root, a kernel
 * with DEVICE_PRIVATE, a first GPU with more VRAM than there is RAM, and a second with little
 * VRAM.
 */
#include <fcntl.h>
#include <linux/fuse.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "fixture.h"

#define ATTR(name)	KFD_IOCTL_SVM_ATTR_##name
#define CGROUPS		"/sys/fs/cgroup"
#define CGROUP		CGROUPS "/kfd-svm-vram"
#define MODULE_REFERENCES "/sys/module/kfdkit_amdgpu/refcnt"
#define STALLED_FILE	"/run/kfd-svm-vram"
#define STORM_THREADS	16
#define STORM_BYTES	(4UL << 30)
#define MOVED_BYTES	(16 * MIB)

enum { LARGE_GPU, SMALL_GPU };

/* Memory that a test shares with its child. */
struct notes {
	uint32_t ready;
	uint32_t done;
};

FIXTURE(vram) {
	struct notes *notes;
};

FIXTURE_SETUP(vram)
{
	self->notes = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	ASSERT_NE(MAP_FAILED, self->notes);
}

FIXTURE_TEARDOWN(vram)
{
}

static int open_with_xnack(struct gpu *gpu, unsigned int index)
{
	return gpu_open(gpu, index) ?: xnack_set(gpu->kfd, 1);
}

static long long own_vram(const struct gpu *gpu)
{
	return read_number("/sys/class/kfd/kfd/proc/%d/vram_%u", getpid(), gpu->id);
}

/* Returns new pages that are full of ones, and have been sent to VRAM. */
static char *write_and_prefetch(const struct gpu *gpu, size_t size)
{
	char *pages = map_anonymous(size);

	memset(pages, 1, size);
	return svm_set(gpu->kfd, pages, size, ATTR(PREFETCH_LOC), gpu->id) ? NULL : pages;
}

static bool is_full_of_ones(const char *pages, size_t size)
{
	return pages[0] == 1 && !memcmp(pages, pages + 1, size - 1);
}

static pthread_barrier_t storm_start;

static void *invalidate_for_ever(void *tables)
{
	pthread_barrier_wait(&storm_start);
	for (;;)
		madvise(tables, STORM_BYTES, MADV_DONTNEED);
	return NULL;
}

/*
 * Starts threads that keep invalidating empty page tables, so that an MMU notifier is nearly
 * always running.
 */
static int start_storm(void)
{
	char *tables = map_anonymous(STORM_BYTES);
	pthread_t thread;
	int err = pthread_barrier_init(&storm_start, NULL, STORM_THREADS + 1);

	madvise(tables, STORM_BYTES, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < STORM_BYTES; at += 2 * MIB)
		__atomic_load_n(tables + at, __ATOMIC_RELAXED);
	for (int i = 0; !err && i < STORM_THREADS; i++)
		err = pthread_create(&thread, NULL, invalidate_for_ever, tables);
	if (err)
		return -err;
	pthread_barrier_wait(&storm_start);
	sleep(1);
	return 0;
}

/*
 * The invalidations go on until the child exits, and the child fails if it times out before
 * the eviction is done.
 */
KFD_TEST(vram, eviction_does_not_wait_for_an_owner_that_keeps_invalidating)
{
	struct gpu gpu;
	pid_t child = fork();

	ASSERT_EQ(0, open_with_xnack(&gpu, SMALL_GPU));
	if (!child) {
		char *pages = write_and_prefetch(&gpu, MOVED_BYTES);

		EXPECT_EQ(MOVED_BYTES, own_vram(&gpu));
		EXPECT_EQ(0, start_storm());
		__atomic_store_n(&self->notes->ready, 1, __ATOMIC_RELEASE);
		EXPECT_TRUE(eventually_holds(&self->notes->done, 1));
		if (self->notes->done) {
			EXPECT_GT(MOVED_BYTES, own_vram(&gpu));
			EXPECT_TRUE(is_full_of_ones(pages, MOVED_BYTES));
		}
		_exit(_metadata->exit_code);
	}

	ASSERT_TRUE(eventually_holds(&self->notes->ready, 1));
	EXPECT_EQ(0, memory_alloc(&gpu, &(struct buffer){ .size = 20 * MIB }, VRAM));
	__atomic_store_n(&self->notes->done, 1, __ATOMIC_RELEASE);
	child_passed(_metadata, child);
}

/* Serves a FUSE mount of one file until the first read request, which it never answers. */
static bool serve_until_read(int fuse)
{
	const struct fuse_init_out init = {
		.major = FUSE_KERNEL_VERSION,
		.minor = FUSE_KERNEL_MINOR_VERSION,
	};
	const struct fuse_attr_out file = { .attr = { .size = PAGE, .mode = S_IFREG | 0444 } };
	const struct fuse_open_out opened = {};
	struct fuse_in_header request[FUSE_MIN_READ_BUFFER / sizeof(struct fuse_in_header) + 1];

	while (read(fuse, request, sizeof(request)) > 0) {
		struct fuse_out_header header = { .unique = request->unique };
		struct iovec reply[2] = { { &header, sizeof(header) } };

		if (request->opcode == FUSE_READ)
			return true;
		if (request->opcode == FUSE_INIT)
			reply[1] = (struct iovec){ (void *)&init, sizeof(init) };
		else if (request->opcode == FUSE_GETATTR)
			reply[1] = (struct iovec){ (void *)&file, sizeof(file) };
		else if (request->opcode == FUSE_OPEN)
			reply[1] = (struct iovec){ (void *)&opened, sizeof(opened) };
		else
			header.error = -EOPNOTSUPP;
		header.len = sizeof(header) + reply[1].iov_len;
		if (writev(fuse, reply, 2) < 0)
			break;
	}
	return false;
}

/* A read through /proc keeps mmap_lock while it waits for the page. */
static void *read_stalled_file(void *unused)
{
	int file = open(STALLED_FILE, O_RDONLY);
	/* FUSE takes the file for empty until something asks for its size. */
	void *page = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
	char byte;

	return (void *)pread(open("/proc/self/mem", O_RDONLY), &byte, 1, (uintptr_t)page);
}

static bool eventually_sleeps_in(pid_t pid, long system_call)
{
	for (int ms = 0; ms < PATIENCE_MS; ms++, usleep(1000))
		if (read_number("/proc/%d/syscall", pid) == system_call)
			return true;
	return false;
}

/* One of the owner's threads holds the lock, and another waits to write, which stops all readers. */
KFD_TEST(vram, eviction_does_not_wait_for_an_owner_that_holds_its_mmap_lock)
{
	int fuse = open("/dev/fuse", O_RDWR);
	char options[64];
	struct gpu gpu;
	pid_t child;

	snprintf(options, sizeof(options), "fd=%d,rootmode=%o,user_id=0,group_id=0", fuse, S_IFREG);
	ASSERT_EQ(0, mknod(STALLED_FILE, S_IFREG, 0));
	ASSERT_EQ(0, mount("stalled", STALLED_FILE, "fuse", 0, options));
	child = fork();
	ASSERT_EQ(0, open_with_xnack(&gpu, SMALL_GPU));
	if (!child) {
		char *pages = write_and_prefetch(&gpu, MOVED_BYTES);
		pthread_t reader;

		close(fuse);
		EXPECT_EQ(0, pthread_create(&reader, NULL, read_stalled_file, NULL));
		EXPECT_TRUE(eventually_holds(&self->notes->ready, 1));
		map_anonymous(PAGE);
		EXPECT_EQ(1, self->notes->done);
		EXPECT_EQ(MOVED_BYTES, own_vram(&gpu));
		EXPECT_TRUE(is_full_of_ones(pages, MOVED_BYTES));
		_exit(_metadata->exit_code);
	}

	EXPECT_TRUE(serve_until_read(fuse));
	__atomic_store_n(&self->notes->ready, 1, __ATOMIC_RELEASE);
	EXPECT_TRUE(eventually_sleeps_in(child, SYS_mmap));
	EXPECT_EQ(0, memory_alloc(&gpu, &(struct buffer){ .size = 20 * MIB }, VRAM));
	__atomic_store_n(&self->notes->done, 1, __ATOMIC_RELEASE);
	close(fuse);
	child_passed(_metadata, child);
	EXPECT_EQ(0, umount(STALLED_FILE));
	EXPECT_EQ(0, unlink(STALLED_FILE));
}

/*
 * At the end of a migration Linux looks up the pages' VMA, which munmap() may have freed.
 * The two processes share a CPU, so the owner often wakes and unmaps its pages in the
 * middle of the other's eviction.
 */
KFD_TEST(vram, an_owner_may_unmap_pages_while_they_are_evicted)
{
	struct buffer most = { .size = 27 * MIB };
	struct gpu gpu;
	cpu_set_t cpu;
	pid_t child;

	CPU_ZERO(&cpu);
	CPU_SET(sched_getcpu(), &cpu);
	ASSERT_EQ(0, sched_setaffinity(0, sizeof(cpu), &cpu));
	child = fork();
	ASSERT_EQ(0, open_with_xnack(&gpu, SMALL_GPU));
	if (!child) {
		for (int round = 0; round < 20; round++) {
			char *pages = write_and_prefetch(&gpu, MOVED_BYTES / 2);

			__atomic_store_n(&self->notes->ready, 1, __ATOMIC_RELEASE);
			for (int i = 0; i < PATIENCE_MS && own_vram(&gpu) == MOVED_BYTES / 2; i++)
				usleep(1000);
			EXPECT_GT(MOVED_BYTES / 2, own_vram(&gpu));
			__atomic_store_n(&self->notes->ready, 0, __ATOMIC_RELEASE);
			EXPECT_EQ(0, munmap(pages, MOVED_BYTES / 2));
			EXPECT_TRUE(eventually_holds(&self->notes->done, round + 1));
			EXPECT_EQ(0, own_vram(&gpu));
		}
		_exit(_metadata->exit_code);
	}

	ASSERT_EQ(19, nice(19));
	for (int round = 0; round < 20; round++) {
		ASSERT_TRUE(eventually_holds(&self->notes->ready, 1));
		ASSERT_EQ(0, memory_alloc(&gpu, &most, VRAM));
		ASSERT_EQ(0, memory_free(&gpu, most.handle));
		ASSERT_TRUE(eventually_holds(&self->notes->ready, 0));
		__atomic_store_n(&self->notes->done, round + 1, __ATOMIC_RELEASE);
	}
	child_passed(_metadata, child);
}

/*
 * Only eviction by frame number could reach these pages, and that races with the child's
 * munmap() or exit.
 */
KFD_TEST(vram, pages_that_only_a_child_has_stay_and_keep_no_buffer_out)
{
	struct gpu gpu;
	char *inherited, *own;
	pid_t child;

	ASSERT_EQ(0, open_with_xnack(&gpu, SMALL_GPU));
	inherited = write_and_prefetch(&gpu, MOVED_BYTES);
	child = fork();
	if (!child) {
		EXPECT_TRUE(eventually_holds(&self->notes->done, 1));
		EXPECT_TRUE(is_full_of_ones(inherited, MOVED_BYTES));
		_exit(_metadata->exit_code);
	}

	own = write_and_prefetch(&gpu, MOVED_BYTES / 2);
	ASSERT_EQ(0, munmap(inherited, MOVED_BYTES));
	EXPECT_EQ(3 * MOVED_BYTES / 2, own_vram(&gpu));
	EXPECT_EQ(0, memory_alloc(&gpu, &(struct buffer){ .size = 20 * MIB }, VRAM));
	EXPECT_EQ(MOVED_BYTES + 20 * MIB, own_vram(&gpu));
	EXPECT_TRUE(is_full_of_ones(own, MOVED_BYTES / 2));
	__atomic_store_n(&self->notes->done, 1, __ATOMIC_RELEASE);
	child_passed(_metadata, child);
}

KFD_TEST(vram, the_cpu_reaches_pages_that_are_not_readable)
{
	int memory = open("/proc/self/mem", O_RDONLY);
	char *stored, *hidden, byte = 0;
	struct gpu gpu;

	ASSERT_EQ(0, open_with_xnack(&gpu, SMALL_GPU));
	stored = write_and_prefetch(&gpu, PAGE);
	ASSERT_EQ(PAGE, own_vram(&gpu));
	ASSERT_EQ(0, mprotect(stored, PAGE, PROT_WRITE));
	__atomic_store_n(stored, 1, __ATOMIC_RELAXED);
	EXPECT_EQ(0, own_vram(&gpu));

	hidden = write_and_prefetch(&gpu, PAGE);
	ASSERT_EQ(PAGE, own_vram(&gpu));
	ASSERT_EQ(0, mprotect(hidden, PAGE, PROT_NONE));
	EXPECT_EQ(1, pread(memory, &byte, 1, (uintptr_t)hidden));
	EXPECT_EQ(1, byte);
}

KFD_TEST(vram, migration_does_not_wait_for_invalidations_elsewhere)
{
	IN_CHILD() {
		struct gpu gpu;
		char *pages;

		ASSERT_EQ(0, open_with_xnack(&gpu, SMALL_GPU));
		pages = write_and_prefetch(&gpu, MIB);
		ASSERT_EQ(0, start_storm());
		signal(SIGALRM, SIG_DFL);
		alarm(PATIENCE_MS / 1000);
		EXPECT_TRUE(is_full_of_ones(pages, MIB));
		EXPECT_EQ(0, svm_set(gpu.kfd, pages, MIB, ATTR(PREFETCH_LOC), gpu.id));
		EXPECT_LT(0, own_vram(&gpu));
	}
}

/* Unless it is killed, this prefetch examines each of 2^34 pages. */
KFD_TEST(vram, a_long_prefetch_can_be_killed)
{
	pid_t child = fork();
	int status;

	if (!child) {
		const size_t size = 1UL << 46;
		char *pages = map_anonymous(size);
		struct gpu gpu;

		if (!open_with_xnack(&gpu, SMALL_GPU) &&
		    !svm_set(gpu.kfd, pages, size, ATTR(SET_FLAGS),
			     KFD_IOCTL_SVM_FLAG_GPU_ALWAYS_MAPPED)) {
			__atomic_store_n(&self->notes->ready, 1, __ATOMIC_RELEASE);
			svm_set(gpu.kfd, pages, size, ATTR(PREFETCH_LOC), gpu.id);
		}
		_exit(1);
	}

	ASSERT_TRUE(eventually_holds(&self->notes->ready, 1));
	sleep(1);
	ASSERT_EQ(0, kill(child, SIGKILL));
	ASSERT_EQ(child, waitpid(child, &status, 0));
	EXPECT_EQ(SIGKILL, status);
}

/* The expected format is that of Linux's kfd_smi_event_migration_end(). */
KFD_TEST(vram, the_owner_hears_of_an_eviction)
{
	const uint64_t mask = KFD_SMI_EVENT_MASK_FROM_INDEX(KFD_SMI_EVENT_MIGRATE_END);
	struct kfd_ioctl_smi_events_args smi = {};
	char lines[8192] = {}, expected[128], *pages;
	struct gpu gpu, others;

	ASSERT_EQ(0, open_with_xnack(&gpu, SMALL_GPU));
	pages = write_and_prefetch(&gpu, PAGE);
	smi.gpuid = gpu.id;
	ASSERT_EQ(0, call(gpu.kfd, AMDKFD_IOC_SMI_EVENTS, &smi));
	ASSERT_EQ(sizeof(mask), write(smi.anon_fd, &mask, sizeof(mask)));
	IN_CHILD() {
		ASSERT_EQ(0, open_with_xnack(&others, SMALL_GPU));
		ASSERT_NE(NULL, write_and_prefetch(&others, 3 * MOVED_BYTES));
	}

	ASSERT_LT(0, read(smi.anon_fd, lines, sizeof(lines) - 1));
	snprintf(expected, sizeof(expected), " -%d @%lx(1) %x->0 %d 0\n", getpid(),
		 (uintptr_t)pages / PAGE, gpu.id, KFD_MIGRATE_TRIGGER_TTM_EVICTION);
	EXPECT_NE(NULL, strstr(lines, expected))
		TH_LOG("%s", lines);
}

KFD_TEST(vram, pages_in_vram_take_at_most_half_of_ram)
{
	const size_t size = ram_bytes() / 5 * 3 & ~(PAGE - 1);
	struct gpu gpu;
	char *pages;

	ASSERT_EQ(0, open_with_xnack(&gpu, LARGE_GPU));
	pages = write_and_prefetch(&gpu, size);
	ASSERT_NE(NULL, pages);
	EXPECT_GE(ram_bytes() / 2, own_vram(&gpu));
	EXPECT_LT(ram_bytes() / 3, own_vram(&gpu));
	EXPECT_TRUE(is_full_of_ones(pages, size));
}

KFD_TEST(vram, pages_in_vram_count_for_their_cgroup)
{
	ASSERT_EQ(0, write_number(CGROUPS "/cgroup.subtree_control", "+memory", 0));
	ASSERT_EQ(0, mkdir(CGROUP, 0755));
	IN_CHILD() {
		char *untouched = map_anonymous(MOVED_BYTES);
		struct gpu gpu;

		ASSERT_EQ(0, write_number(CGROUP "/cgroup.procs", "%lld", 0));
		ASSERT_EQ(0, open_with_xnack(&gpu, LARGE_GPU));
		ASSERT_NE(NULL, write_and_prefetch(&gpu, MOVED_BYTES));
		ASSERT_EQ(0, svm_set(gpu.kfd, untouched, MOVED_BYTES, ATTR(PREFETCH_LOC), gpu.id));
		EXPECT_LT(3 * MOVED_BYTES / 2, own_vram(&gpu));
		EXPECT_LE(own_vram(&gpu), read_number(CGROUP "/memory.current"));
	}
	EXPECT_EQ(0, rmdir(CGROUP));
}

/*
 * Removing the GPU has to evict those pages by frame number. This test must be the last,
 * because the GPU is gone afterwards.
 */
KFD_TEST(vram, pages_that_only_a_child_has_keep_their_card_until_root_forces_it_out)
{
	const long long references = read_number(MODULE_REFERENCES);
	char remove[64];
	struct gpu gpu;

	ASSERT_EQ(0, gpu_find(&gpu, SMALL_GPU));
	IN_CHILD() {
		char *pages;

		ASSERT_EQ(0, open_with_xnack(&gpu, SMALL_GPU));
		pages = write_and_prefetch(&gpu, MOVED_BYTES);
		gpu_close(&gpu);
		if (!fork()) {
			eventually_holds(&self->notes->done, 1);
			self->notes->ready = is_full_of_ones(pages, MOVED_BYTES);
		}
	}

	sleep(1); /* The driver frees the parent's state some time after its exit. */
	EXPECT_LT(references + MOVED_BYTES / PAGE / 2, read_number(MODULE_REFERENCES));
	EXPECT_NE(0, system("$KFDCTL gpu remove 1 2>/dev/null"));
	ASSERT_EQ(0, gpu_find(&gpu, SMALL_GPU));

	snprintf(remove, sizeof(remove), "/sys/class/drm/renderD%lld/device/remove",
		 node_property(gpu.node, "drm_render_minor"));
	EXPECT_EQ(0, write_number(remove, "%lld", 1));
	EXPECT_GE(references, read_number(MODULE_REFERENCES));
	__atomic_store_n(&self->notes->done, 1, __ATOMIC_RELEASE);
	EXPECT_TRUE(eventually_holds(&self->notes->ready, 1));
}

TEST_HARNESS_MAIN
