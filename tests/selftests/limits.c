// SPDX-License-Identifier: MIT
/*
 * Each limit refuses the call that would exceed it. A process that has reached a limit leaves
 * other processes enough to work, except that it can take all SDMA queues, as on Linux.
 */
#include <pthread.h>

#include <drm/amdgpu_drm.h>

#include "gpu_fixture.h"

#define MAX_HANDLES	(1 << 20)
#define MAX_MAPPINGS	(1 << 20)
#define MAX_WAITERS	(1 << 17)

static void expect_room_for_another(struct __test_metadata *_metadata)
{
	struct gpu own;

	IN_CHILD() {
		ASSERT_EQ(0, gpu_open(&own, 0));
		expect_room_to_work(_metadata, &own, 4 * MIB);
	}
}

/* Creates queues with the same buffers until that fails. Returns how many it created. */
static int start_all_queues(const struct gpu *gpu, struct queue *queue, int *err)
{
	int count = 0;

	while (!(*err = call(gpu->kfd, KFDX_IOC_CREATE_QUEUE, &queue->args)))
		count++;
	return count;
}

KFD_TEST(gpu, queues_of_all_kinds_count_together)
{
	struct buffer save_area;
	struct queue queue;
	int err;

	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	ASSERT_EQ(0, buffer_create(&self->gpu, &save_area,
				   queue_make_compute(&self->gpu, &queue, NULL), VRAM));
	queue_make_compute(&self->gpu, &queue, save_area.data);
	EXPECT_EQ(MAX_QUEUES - 1, start_all_queues(&self->gpu, &queue, &err));
	EXPECT_EQ(-ENOSPC, err);
	expect_room_for_another(_metadata);
}

KFD_TEST(gpu, processes_share_the_sdma_queues)
{
	const int engines = node_property(self->gpu.node, "num_sdma_engines");
	const int each = node_property(self->gpu.node, "num_sdma_queues_per_engine");
	struct queue queue;
	struct gpu own;
	int err;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	queue.args.queue_type = KFDX_QUEUE_TYPE_SDMA_BY_ENG_ID;
	queue.args.sdma_engine_id = engines - 1;
	EXPECT_EQ(each, start_all_queues(&self->gpu, &queue, &err));
	EXPECT_EQ(-ENOMEM, err);

	/* The second round shows that the first child's exit has released everything. */
	for (int round = 0; round < 2; round++) {
		IN_CHILD() {
			ASSERT_EQ(0, gpu_open(&own, 0));
			ASSERT_EQ(0, queue_prepare(&own, &queue));
			EXPECT_EQ((engines - 1) * each, start_all_queues(&own, &queue, &err));
			EXPECT_EQ(-ENOMEM, err);
		}
	}
}

/* As in Linux, the ids of the SDMA engines for XGMI follow those of the ordinary ones. */
KFD_TEST(gpu, an_xgmi_engine_that_is_chosen_by_id_has_its_own_queues)
{
	const int engines = node_property(self->gpu.node, "num_sdma_engines");
	const int xgmi = node_property(self->gpu.node, "num_sdma_xgmi_engines");
	const int each = node_property(self->gpu.node, "num_sdma_queues_per_engine");
	struct queue queue;
	int err;

	if (!xgmi)
		SKIP(return, "the GPU has no SDMA engine for XGMI");
	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	queue.args.queue_type = KFDX_QUEUE_TYPE_SDMA_BY_ENG_ID;
	queue.args.sdma_engine_id = engines + xgmi;
	EXPECT_EQ(-EINVAL, queue_start(&self->gpu, &queue));
	queue.args.sdma_engine_id = engines;
	EXPECT_EQ(each, start_all_queues(&self->gpu, &queue, &err));
	EXPECT_EQ(-ENOMEM, err);

	queue.args.queue_type = KFD_IOC_QUEUE_TYPE_SDMA_XGMI;
	EXPECT_EQ((xgmi - 1) * each, start_all_queues(&self->gpu, &queue, &err));
	queue.args.queue_type = KFD_IOC_QUEUE_TYPE_SDMA;
	EXPECT_EQ(engines * each, start_all_queues(&self->gpu, &queue, &err));
}

KFD_TEST(gpu, events)
{
	struct kfd_ioctl_create_event_args first = { .event_type = KFD_IOC_EVENT_SIGNAL };
	int signals = 1, others = 0;
	uint32_t id;

	ASSERT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_CREATE_EVENT, &first));
	ASSERT_NE(MAP_FAILED, mmap(NULL, 8 * PAGE, PROT_READ, MAP_SHARED, self->gpu.kfd,
				   first.event_page_offset));
	while (!event_create(self->gpu.kfd, KFD_IOC_EVENT_SIGNAL, true, &id))
		signals++;
	while (!event_create(self->gpu.kfd, KFD_IOC_EVENT_MEMORY, true, &id))
		others++;
	EXPECT_EQ(4095, signals);
	EXPECT_EQ(4096, others);
	EXPECT_EQ(-ENOSPC, event_create(self->gpu.kfd, KFD_IOC_EVENT_MEMORY, true, &id));
	expect_room_for_another(_metadata);
}

#define LONGEST_WAIT	4096

static void *wait_for_long(void *gpu)
{
	struct kfdx_event_data *events = calloc(LONGEST_WAIT, sizeof(*events));

	for (int i = 0; i < LONGEST_WAIT; i++)
		events[i].event_id = 1;
	return (void *)(long)event_wait(((struct gpu *)gpu)->kfd, events, LONGEST_WAIT, true,
					UINT32_MAX);
}

KFD_TEST(gpu, waits_of_all_threads_count_together)
{
	pthread_t threads[MAX_WAITERS / LONGEST_WAIT + 1];
	size_t refused = 0;
	uint32_t id;
	void *err;

	ASSERT_EQ(0, event_create(self->gpu.kfd, KFD_IOC_EVENT_SIGNAL, false, &id));
	ASSERT_EQ(1, id);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, wait_for_long, &self->gpu));
	for (int ms = 0; pthread_tryjoin_np(threads[refused], &err); ms++) {
		ASSERT_GT(PATIENCE_MS, ms);
		refused = ms % ARRAY_SIZE(threads);
		usleep(1000);
	}
	EXPECT_EQ(-ENOMEM, (long)err);

	ASSERT_EQ(0, CALL(self->gpu.kfd, AMDKFD_IOC_SET_EVENT, kfd_ioctl_set_event_args,
			  .event_id = id));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		EXPECT_TRUE(i == refused || (!pthread_join(threads[i], &err) && !err));
}

/*
 * Allocates until that fails. Each buffer is kept as a dma-buf and its handle is freed, which
 * must not return its quota.
 */
static void take_all(struct __test_metadata *_metadata, const struct gpu *gpu, uint32_t kind)
{
	struct buffer buffer = { .size = 1UL << 40 };

	while (buffer.size >= PAGE) {
		if (memory_alloc(gpu, &buffer, kind)) {
			buffer.size /= 2;
			continue;
		}
		ASSERT_EQ(0, CALL(gpu->kfd, KFDX_IOC_EXPORT_DMABUF, kfdx_export_dmabuf_args,
				  .handle = buffer.handle));
		ASSERT_EQ(0, memory_free(gpu, buffer.handle));
	}
	buffer.size = PAGE;
	EXPECT_EQ(-ENOMEM, memory_alloc(gpu, &buffer, kind));
}

KFD_TEST(gpu, vram_and_gtt)
{
	take_all(_metadata, &self->gpu, VRAM);
	take_all(_metadata, &self->gpu, GTT);
	expect_room_for_another(_metadata);
}

/* The second GPU has 32 MiB. ROCr starts with some pages, and then takes a block of 2 MiB. */
KFD_TEST(gpu, a_small_card_keeps_enough_for_another_runtime_to_start)
{
	struct buffer pages, block;
	struct gpu small;

	if (gpu_open(&small, 1))
		SKIP(return, "this needs a second GPU");
	take_all(_metadata, &small, VRAM);
	IN_CHILD() {
		ASSERT_EQ(0, gpu_open(&small, 1));
		EXPECT_EQ(0, buffer_create(&small, &pages, 64 * PAGE, VRAM));
		EXPECT_EQ(0, buffer_create(&small, &block, 2 * MIB, VRAM));
	}
}

KFD_TEST(gpu, gtt_is_half_of_ram)
{
	struct buffer buffer = { .size = ram_bytes() / 2 + PAGE };

	EXPECT_EQ(-ENOMEM, memory_alloc(&self->gpu, &buffer, GTT));
	buffer.size = ram_bytes() / 16 * 7;
	EXPECT_EQ(0, memory_alloc(&self->gpu, &buffer, GTT));
}

KFD_TEST(gpu, user_pointers_gtt_and_shared_pages_fit_into_ram_together)
{
	const size_t part = ram_bytes() / 5 * 2 & ~(PAGE - 1);
	struct buffer userptr = { .data = map_anonymous(part), .size = part };
	struct buffer gtt = { .size = part };
	void *shared = map_anonymous(part);

	ASSERT_EQ(0, memory_alloc(&self->gpu, &gtt, GTT));
	ASSERT_EQ(0, svm_set(self->gpu.kfd, shared, part, KFD_IOCTL_SVM_ATTR_GRANULARITY, 1));
	EXPECT_EQ(-ENOMEM, memory_alloc(&self->gpu, &userptr, USERPTR));

	ASSERT_EQ(0, memory_free(&self->gpu, gtt.handle));
	ASSERT_EQ(0, memory_alloc(&self->gpu, &userptr, USERPTR));
	EXPECT_EQ(-ENOMEM, memory_alloc(&self->gpu, &gtt, GTT));

	ASSERT_EQ(0, memory_free(&self->gpu, userptr.handle));
	EXPECT_EQ(0, memory_alloc(&self->gpu, &gtt, GTT));
}

/*
 * Registers user pointers until that fails, and returns their total size. The same pages count
 * again for each handle.
 */
static size_t register_all(const struct gpu *gpu)
{
	struct buffer buffer = { .data = map_anonymous(ram_bytes()), .size = ram_bytes() };
	size_t total = 0;

	while (buffer.size >= PAGE) {
		if (memory_alloc(gpu, &buffer, USERPTR))
			buffer.size = buffer.size / 2 & ~(PAGE - 1);
		else
			total += buffer.size;
	}
	return total;
}

KFD_TEST(gpu, user_pointers)
{
	const size_t total = register_all(&self->gpu);

	EXPECT_GT(ram_bytes() / 64 * 63, total);
	EXPECT_LT(ram_bytes() / 8 * 7, total);
	expect_room_for_another(_metadata);
}

/* Each process keeps its user pointers while its child registers more. */
static void register_in_children(struct __test_metadata *_metadata, size_t total, int children)
{
	struct gpu own;
	size_t more;

	EXPECT_GT(ram_bytes() / 4 * 5, total);
	if (!children)
		return;
	IN_CHILD() {
		ASSERT_EQ(0, gpu_open(&own, 0));
		more = register_all(&own);
		EXPECT_LT(0, more);
		register_in_children(_metadata, total + more, children - 1);
	}
}

KFD_TEST(gpu, processes_share_one_overdraft_and_leave_the_reserve)
{
	register_in_children(_metadata, register_all(&self->gpu), 4);
}

/* Imports the buffer once more, and returns the GEM handle of a new object with the same pages. */
static int import_again(const struct gpu *gpu, const struct buffer *buffer, uint32_t *handle)
{
	struct kfdx_export_dmabuf_args export = { .handle = buffer->handle };
	struct drm_prime_handle prime = {};
	int err;

	err = call(gpu->kfd, KFDX_IOC_EXPORT_DMABUF, &export);
	if (err)
		return err;
	prime.fd = export.dmabuf_fd;
	err = call(gpu->render, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime);
	close(prime.fd);
	*handle = prime.handle;
	return err;
}

KFD_TEST(gpu, imports_do_not_use_up_the_offsets_for_mmap)
{
	struct buffer buffer = { .size = available_vram(&self->gpu) };
	uint64_t total;
	uint32_t handle;

	ASSERT_EQ(0, memory_alloc(&self->gpu, &buffer, VRAM));
	for (total = 0; total < 4ULL << 40; total += buffer.size)
		ASSERT_EQ(0, import_again(&self->gpu, &buffer, &handle));
	expect_room_for_another(_metadata);
}

/* Two million calls, which can take half an hour on an emulated debug kernel. */
TEST_F_TIMEOUT(gpu, handles_and_mappings, 8 * TEST_SECONDS)
{
	struct drm_amdgpu_gem_va map = {
		.operation = AMDGPU_VA_OP_MAP, .flags = AMDGPU_VM_PAGE_READABLE,
		.va_address = 1UL << 40, .map_size = PAGE,
	};
	struct kfd_ioctl_import_dmabuf_args import = { .gpu_id = self->gpu.id };
	struct kfdx_export_dmabuf_args export = {};
	struct buffer buffer = { .size = PAGE };
	int count = 1, err;

	ASSERT_EQ(0, memory_alloc(&self->gpu, &buffer, VRAM));
	export.handle = buffer.handle;
	ASSERT_EQ(0, call(self->gpu.kfd, KFDX_IOC_EXPORT_DMABUF, &export));
	import.dmabuf_fd = export.dmabuf_fd;
	while (!(err = call(self->gpu.kfd, AMDKFD_IOC_IMPORT_DMABUF, &import)))
		count++;
	EXPECT_EQ(MAX_HANDLES, count);
	EXPECT_EQ(-ENOMEM, err);

	ASSERT_EQ(0, import_again(&self->gpu, &buffer, &map.handle));
	for (count = 0; !(err = call(self->gpu.render, DRM_IOCTL_AMDGPU_GEM_VA, &map)); count++)
		map.va_address += PAGE;
	EXPECT_EQ(MAX_MAPPINGS, count);
	EXPECT_EQ(-ENOMEM, err);
	expect_room_for_another(_metadata);
}

TEST_HARNESS_MAIN
