// SPDX-License-Identifier: MIT
/*
 * Uses the kernel's fault injection to fail each allocation and each copy to or from user
 * space, one at a time, in each step of a client's life. The step has to return a clean errno,
 * and work when it is repeated.
 */
#include "fixture.h"
#include "render_calls.h"

#define DEBUGFS "/sys/kernel/debug/"
#define GEM_ADDRESS (1ULL << 32)

struct client {
	struct gpu gpu;
	struct buffer vram, userptr;
	struct queue queue;
	struct kfdx_event_data event;
	struct kfdx_export_dmabuf_args dmabuf;
	struct kfdx_ipc_export_args ipc;
	char *shared;
	uint32_t gem, context;
	int sync;
	uint64_t gem_address;
};

static int open_kfd(struct client *client)
{
	client->gpu.kfd = kfd_open();
	return client->gpu.kfd < 0 ? client->gpu.kfd : 0;
}

static int create_gem(struct client *client)
{
	return gem_create(client->gpu.render, PAGE, AMDGPU_GEM_DOMAIN_GTT, 0, &client->gem);
}

static int describe_gem(struct client *client)
{
	return CALL(client->gpu.render, DRM_IOCTL_AMDGPU_GEM_METADATA, drm_amdgpu_gem_metadata,
		    .handle = client->gem, .op = AMDGPU_GEM_METADATA_OP_SET_METADATA);
}

/* Each attempt takes a new address, because a call can fail after it has had its effect. */
static int map_gem(struct client *client)
{
	static uint64_t address = GEM_ADDRESS;
	int err = gem_map_gpu(client->gpu.render, client->gem, address);

	client->gem_address = address;
	address += PAGE;
	return err;
}

static int create_context(struct client *client)
{
	return context_create(client->gpu.render, &client->context);
}

/* The job is a zeroed dword, which is SDMA's NOP packet. */
static int run_job(struct client *client)
{
	return job_submit(client->gpu.render, client->context, client->gem_address, 4) ?:
	       job_wait(client->gpu.render, client->context, PATIENCE_MS);
}

static int create_sync(struct client *client)
{
	client->sync = sync_create(client->gpu.render);
	return client->sync < 0 ? client->sync : 0;
}

static int signal_from_job(struct client *client)
{
	struct drm_amdgpu_cs_chunk_syncobj point = { .handle = client->sync, .point = 1 };
	struct drm_amdgpu_cs_chunk_fence word = { .handle = client->gem, .offset = 8 };
	const struct drm_amdgpu_cs_chunk chunks[] = {
		CHUNK(SYNCOBJ_TIMELINE_SIGNAL, point), CHUNK(FENCE, word),
	};
	long number = job_submit_with(client->gpu.render, client->context, client->gem_address, 4,
				      chunks, ARRAY_SIZE(chunks));

	return number < 0 ? number : 0;
}

static int transfer_fence(struct client *client)
{
	return CALL(client->gpu.render, DRM_IOCTL_SYNCOBJ_TRANSFER, drm_syncobj_transfer,
		    .src_handle = client->sync, .dst_handle = client->sync, .dst_point = 2);
}

static int export_fence(struct client *client)
{
	union drm_amdgpu_fence_to_handle args = {
		.in.fence = { client->context, AMDGPU_HW_IP_DMA, 0, 0, UINT64_MAX },
	};

	return call(client->gpu.render, DRM_IOCTL_AMDGPU_FENCE_TO_HANDLE, &args);
}

/* The second call splits the mapping of the first. */
static int replace_with_sparse(struct client *client)
{
	struct kfdx_gem_va args = {
		.operation = AMDGPU_VA_OP_REPLACE, .flags = AMDGPU_VM_PAGE_PRT,
		.va_address = 2 * GEM_ADDRESS, .map_size = 3 * PAGE,
		.signal_handle = client->sync, .signal_point = 3,
	};
	int err = call(client->gpu.render, KFDX_DRM_IOCTL_GEM_VA, &args);

	args.va_address += PAGE;
	args.map_size = PAGE;
	return err ?: call(client->gpu.render, KFDX_DRM_IOCTL_GEM_VA, &args);
}

static int list_mappings(struct client *client)
{
	struct kfdx_gem_mapping mappings[64];

	return CALL(client->gpu.render, KFDX_DRM_IOCTL_GEM_OP, kfdx_gem_op, client->gem,
		    KFDX_GEM_OP_GET_MAPPING_INFO, (uintptr_t)mappings, ARRAY_SIZE(mappings), 0);
}

static int create_secondary(struct client *client)
{
	int kfd = kfd_open();

	return kfd < 0 ? kfd : call(kfd, KFDX_IOC_CREATE_PROCESS, NULL);
}

static int acquire_vm(struct client *client)
{
	return CALL(client->gpu.kfd, AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm_args,
		    client->gpu.render, client->gpu.id);
}

static int alloc_vram(struct client *client)
{
	return memory_alloc(&client->gpu, &client->vram, VRAM);
}

static int alloc_userptr(struct client *client)
{
	return memory_alloc(&client->gpu, &client->userptr, USERPTR);
}

static int map_both(struct client *client)
{
	return memory_map(&client->gpu, client->vram.handle) ?:
	       memory_map(&client->gpu, client->userptr.handle);
}

static int create_event(struct client *client)
{
	return event_create(client->gpu.kfd, KFD_IOC_EVENT_SIGNAL, false, &client->event.event_id);
}

static int set_and_wait(struct client *client)
{
	return CALL(client->gpu.kfd, AMDKFD_IOC_SET_EVENT, kfd_ioctl_set_event_args,
		    .event_id = client->event.event_id) ?:
	       event_wait(client->gpu.kfd, &client->event, 1, true, 0);
}

static int export_dmabuf(struct client *client)
{
	client->dmabuf.handle = client->vram.handle;
	return call(client->gpu.kfd, KFDX_IOC_EXPORT_DMABUF, &client->dmabuf);
}

static int import_dmabuf(struct client *client)
{
	return CALL(client->gpu.kfd, AMDKFD_IOC_IMPORT_DMABUF, kfd_ioctl_import_dmabuf_args,
		    .gpu_id = client->gpu.id, .dmabuf_fd = client->dmabuf.dmabuf_fd);
}

static int export_ipc(struct client *client)
{
	client->ipc.handle = client->vram.handle;
	client->ipc.gpu_id = client->gpu.id;
	return call(client->gpu.kfd, KFDX_IOC_IPC_EXPORT_HANDLE, &client->ipc);
}

static int import_ipc(struct client *client)
{
	struct kfdx_ipc_import_args args = { .gpu_id = client->gpu.id };

	memcpy(args.share_handle, client->ipc.share_handle, sizeof(args.share_handle));
	return call(client->gpu.kfd, KFDX_IOC_IPC_IMPORT_HANDLE, &args);
}

static int open_event_stream(struct client *client)
{
	return CALL(client->gpu.kfd, AMDKFD_IOC_SMI_EVENTS, kfd_ioctl_smi_events_args,
		    .gpuid = client->gpu.id);
}

static int register_shared(struct client *client)
{
	return svm_set(client->gpu.kfd, client->shared, 2 * PAGE, KFD_IOCTL_SVM_ATTR_ACCESS,
		       client->gpu.id);
}

static int prefetch_to_vram(struct client *client)
{
	return svm_set(client->gpu.kfd, client->shared, 2 * PAGE, KFD_IOCTL_SVM_ATTR_PREFETCH_LOC,
		       client->gpu.id);
}

static int touch_shared(struct client *client)
{
	return client->shared[0] == 1 ? 0 : -EIO;
}

static int unmap_shared(struct client *client)
{
	return munmap(client->shared + PAGE, PAGE) ? -errno : 0;
}

static int create_queue(struct client *client)
{
	return queue_start(&client->gpu, &client->queue);
}

static int (*const steps[])(struct client *client) = {
	open_kfd, create_gem, describe_gem, map_gem, create_context, run_job, create_sync,
	signal_from_job, transfer_fence, export_fence, replace_with_sparse, list_mappings,
	create_secondary, acquire_vm, alloc_vram, alloc_userptr, map_both, create_event, set_and_wait,
	export_dmabuf, import_dmabuf, export_ipc, import_ipc, open_event_stream, register_shared,
	prefetch_to_vram, touch_shared, unmap_shared, create_queue,
};

/*
 * Shared with the child processes. If a step succeeds despite its injected failure, it cannot
 * be repeated, so the next client continues with its remaining failure points.
 */
struct progress {
	unsigned int next[ARRAY_SIZE(steps)];
	unsigned int injected;
};

static bool write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written = write(fd, text, strlen(text)) > 0;

	close(fd);
	return written;
}

/*
 * Runs a step with its @nth failure point armed. Returns its result, and sets @reached to
 * whether it got as far as that point.
 */
static int run_step(int control, unsigned int step, struct client *client, unsigned int nth,
		    bool *reached)
{
	char text[16];
	int err;

	if (pwrite(control, text, sprintf(text, "%u", nth), 0) < 0)
		return -EBADF;
	err = steps[step](client);

	/* Reading the counter has failure points of its own, and may itself hit the armed one. */
	*reached = pread(control, text, sizeof(text), 0) > 0 && text[0] == '0';
	while (pwrite(control, "0", 1, 0) < 0)
		;
	return err;
}

static void live_once(struct __test_metadata *_metadata, struct progress *progress)
{
	int control = open("/proc/thread-self/fail-nth", O_RDWR | O_CLOEXEC);
	struct client client = {
		.vram = { map_anonymous(PAGE), PAGE },
		.userptr = { map_anonymous(PAGE), PAGE },
		.shared = map_anonymous(2 * PAGE),
	};
	unsigned int step;

	client.shared[0] = 1;
	ASSERT_EQ(0, gpu_find(&client.gpu, 0));
	client.gpu.render = gpu_open_render(&client.gpu);

	for (step = 0; step < ARRAY_SIZE(steps); step++) {
		bool reached = false;
		int err;

		if (steps[step] == create_queue)
			ASSERT_EQ(0, queue_prepare(&client.gpu, &client.queue));
		do {
			err = run_step(control, step, &client, progress->next[step] + 1, &reached);
			ASSERT_TRUE(!err || (reached && (err == -ENOMEM || err == -EFAULT)))
				TH_LOG("step %u gives %d at point %u", step, err,
				       progress->next[step] + 1);
			progress->next[step] += reached;
			progress->injected += reached;
		} while (err);
	}

	queue_copy(&client.queue, client.vram.data, client.shared, 4);
	queue_copy(&client.queue, client.userptr.data, client.vram.data, 4);
	EXPECT_TRUE(eventually_holds(client.userptr.data, 1));
}

FIXTURE(injection) {
	struct progress *progress;
};

FIXTURE_SETUP(injection)
{
	static const char *const settings[] = {
		DEBUGFS "failslab/verbose", DEBUGFS "failslab/ignore-gfp-wait",
		DEBUGFS "fail_page_alloc/verbose", DEBUGFS "fail_page_alloc/ignore-gfp-wait",
		DEBUGFS "fail_page_alloc/ignore-gfp-highmem", DEBUGFS "fail_page_alloc/min-order",
		DEBUGFS "fail_usercopy/verbose",
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(settings); i++)
		if (!write_text(settings[i], "0"))
			SKIP(return, "cannot write %s", settings[i]);

	self->progress = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			      -1, 0);
	ASSERT_NE(MAP_FAILED, self->progress);
}

FIXTURE_TEARDOWN(injection)
{
}

KFD_TEST(injection, every_point_of_every_step)
{
	unsigned int before;

	do {
		before = self->progress->injected;
		IN_CHILD()
			live_once(_metadata, self->progress);
	} while (self->progress->injected != before && __test_passed(_metadata));

	TH_LOG("%u failures injected", before);
	EXPECT_LT(2 * ARRAY_SIZE(steps), before);
}

/* munmap() cannot fail, even if the allocation that it needs to split a range does. */
KFD_TEST(injection, a_new_mapping_never_inherits_attributes)
{
	char *pages = map_anonymous(9 * PAGE);
	struct gpu gpu;
	int page;

	ASSERT_EQ(0, gpu_open(&gpu, 0));
	ASSERT_EQ(0, svm_set(gpu.kfd, pages, 9 * PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, gpu.id));
	ASSERT_TRUE(write_text(DEBUGFS "failslab/ignore-gfp-wait", "1") &&
		    write_text(DEBUGFS "failslab/task-filter", "1") &&
		    write_text(DEBUGFS "failslab/times", "-1") &&
		    write_text(DEBUGFS "failslab/probability", "100") &&
		    write_text("/proc/self/make-it-fail", "1"));
	for (page = 1; page < 9; page += 2)
		EXPECT_NE(MAP_FAILED, mmap(pages + page * PAGE, PAGE, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	ASSERT_TRUE(write_text(DEBUGFS "failslab/probability", "0"));

	for (page = 1; page < 9; page += 2) {
		struct kfd_ioctl_svm_attribute attr = { KFD_IOCTL_SVM_ATTR_ACCESS, gpu.id };

		ASSERT_EQ(0, svm_call(gpu.kfd, KFD_IOCTL_SVM_OP_GET_ATTR, pages + page * PAGE, PAGE,
				      &attr, 1));
		EXPECT_EQ(KFD_IOCTL_SVM_ATTR_NO_ACCESS, attr.type);
	}
}

TEST_HARNESS_MAIN
