// SPDX-License-Identifier: MIT
/*
 * Seeded random sequences of ioctls from several threads. Each call starts out valid and may
 * then be corrupted, so that many calls get deep into the driver. The kernel must log no
 * warning, and must free everything afterwards. $KFD_RANDOM_CALLS and $KFD_RANDOM_SEED change
 * the run.
 */
#include <pthread.h>

#include "gpu_fixture.h"
#include "render_calls.h"

#define THREADS		4
#define CALLS_PER_CLIENT 10000
#define ARENA_PAGES	256
#define SMALL_IDS	48
#define DOORBELLS	(2 * PAGE)

/* Every pointer that a call gets is in the arena, or is not mapped. */
struct client {
	struct gpu gpus[2];
	char *arena;
	unsigned int calls;
	unsigned int succeeded;
	int odd_error;
};

struct caller {
	struct client *client;
	unsigned int seed;
};

union arguments {
	uint64_t words[64];
	struct kfd_ioctl_alloc_memory_of_gpu_args alloc;
	struct kfd_ioctl_map_memory_to_gpu_args map;
	struct kfdx_create_queue_args queue;
	struct kfd_ioctl_update_queue_args update;
	struct kfd_ioctl_create_event_args event;
	struct kfd_ioctl_wait_events_args wait;
	struct kfd_ioctl_smi_events_args smi;
	struct kfdx_export_dmabuf_args export;
	struct drm_prime_handle prime;
	struct kfdx_gem_va gem;
	struct kfdx_gem_op gem_op;
	struct drm_syncobj_transfer transfer;
	union drm_amdgpu_fence_to_handle fence;
	struct drm_amdgpu_gem_create_in gem_create;
	struct drm_amdgpu_ctx_in context;
	struct {
		union drm_amdgpu_cs args;
		uint64_t pointers[2];
		struct drm_amdgpu_cs_chunk chunks[2];
		struct drm_amdgpu_cs_chunk_ib ib;
		struct drm_amdgpu_cs_chunk_syncobj sync;
	} job;
	struct kfd_ioctl_svm_args svm;
};

static unsigned int below(struct caller *caller, unsigned int limit)
{
	return rand_r(&caller->seed) % limit;
}

static uint32_t any_gpu(struct caller *caller)
{
	return caller->client->gpus[below(caller, 2)].id;
}

static uint64_t any_address(struct caller *caller)
{
	return (uintptr_t)caller->client->arena + below(caller, ARENA_PAGES) * PAGE;
}

static uint64_t any_size(struct caller *caller)
{
	return (below(caller, 2) ? 1 : 1 + below(caller, 8)) * PAGE;
}

static uint64_t any_handle(struct caller *caller)
{
	return (uint64_t)any_gpu(caller) << 32 | below(caller, SMALL_IDS);
}

static uint64_t any_word(struct caller *caller)
{
	switch (below(caller, 7)) {
	case 0:
		return any_address(caller) + 4 * below(caller, 2);
	case 1:
		return any_handle(caller);
	case 2:
		return any_gpu(caller);
	case 3:
		return -(uint64_t)below(caller, 3) * (below(caller, 2) ? 1 : PAGE);
	case 4:
		return 1ULL << below(caller, 64);
	default:
		return below(caller, SMALL_IDS);
	}
}

static unsigned long plan_svm(struct caller *caller, struct kfd_ioctl_svm_args *args)
{
	unsigned int i;

	*args = (struct kfd_ioctl_svm_args) {
		any_address(caller), any_size(caller), below(caller, 4) == 0, below(caller, 4),
	};
	for (i = 0; i < args->nattr; i++) {
		args->attrs[i].type = below(caller, KFD_IOCTL_SVM_ATTR_GRANULARITY + 1);
		args->attrs[i].value = below(caller, 4) ? any_gpu(caller) : 0;
	}
	return AMDKFD_IOC_SVM + (args->nattr * sizeof(args->attrs[0]) << _IOC_SIZESHIFT);
}

static unsigned long plan_render_call(struct caller *caller, union arguments *args)
{
	switch (below(caller, 8)) {
	case 0:
		args->gem_create.bo_size = PAGE;
		args->gem_create.domains = AMDGPU_GEM_DOMAIN_GTT;
		return DRM_IOCTL_AMDGPU_GEM_CREATE;
	case 1:
		args->context.op = 1 + below(caller, 2);
		args->context.ctx_id = below(caller, 4);
		return DRM_IOCTL_AMDGPU_CTX;
	case 2:
		args->words[0] = below(caller, 4);
		return below(caller, 4) ? DRM_IOCTL_SYNCOBJ_CREATE : DRM_IOCTL_SYNCOBJ_DESTROY;
	case 3:
		args->transfer = (struct drm_syncobj_transfer) {
			below(caller, 4), below(caller, 4), below(caller, 2), below(caller, 8), 0, 0,
		};
		return DRM_IOCTL_SYNCOBJ_TRANSFER;
	case 4:
		args->fence.in.fence = (struct drm_amdgpu_fence) {
			below(caller, 4), AMDGPU_HW_IP_DMA, 0, 0, UINT64_MAX,
		};
		args->fence.in.what = below(caller, 3);
		return DRM_IOCTL_AMDGPU_FENCE_TO_HANDLE;
	case 5:
		args->gem_op = (struct kfdx_gem_op) {
			below(caller, 8), below(caller, 3), any_address(caller), below(caller, 4), 0,
		};
		return KFDX_DRM_IOCTL_GEM_OP;
	default:
		args->job.args.in = (struct drm_amdgpu_cs_in) {
			.ctx_id = below(caller, 4), .num_chunks = 1 + below(caller, 2),
			.chunks = (uintptr_t)args->job.pointers,
		};
		args->job.pointers[0] = (uintptr_t)&args->job.chunks[0];
		args->job.pointers[1] = (uintptr_t)&args->job.chunks[1];
		args->job.chunks[0] = CHUNK(IB, args->job.ib);
		args->job.chunks[1] = CHUNK(FENCE, args->job.sync);
		args->job.chunks[1].chunk_id += below(caller, 8);
		args->job.sync.handle = below(caller, 4);
		args->job.sync.point = below(caller, 4);
		/* One dword is too short for a packet that waits, and blocks later calls. */
		args->job.ib = (struct drm_amdgpu_cs_chunk_ib) {
			.va_start = any_address(caller), .ib_bytes = 4, .ip_type = AMDGPU_HW_IP_DMA,
		};
		return DRM_IOCTL_AMDGPU_CS;
	}
}

/* Picks an ioctl and returns its command, with arguments that are likely to be valid. */
static unsigned long plan_call(struct caller *caller, union arguments *args)
{
	static const uint32_t kinds[] = { VRAM, GTT, USERPTR };
	const uint64_t address = any_address(caller);
	unsigned int i;

	switch (below(caller, 20)) {
	case 0:
		args->alloc = (struct kfd_ioctl_alloc_memory_of_gpu_args) {
			.va_addr = address, .size = any_size(caller), .mmap_offset = address,
			.gpu_id = any_gpu(caller), .flags = kinds[below(caller, 3)],
		};
		return AMDKFD_IOC_ALLOC_MEMORY_OF_GPU;
	case 1:
		args->words[0] = any_handle(caller);
		return AMDKFD_IOC_FREE_MEMORY_OF_GPU;
	case 2 ... 4:
		args->map = (struct kfd_ioctl_map_memory_to_gpu_args) {
			any_handle(caller), (uintptr_t)caller->client->arena - PAGE, 2, 0,
		};
		return below(caller, 3) ? AMDKFD_IOC_MAP_MEMORY_TO_GPU :
					  AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU;
	case 5:
		args->queue = (struct kfdx_create_queue_args) {
			address, address, address, .ring_size = PAGE, .gpu_id = any_gpu(caller),
			.queue_type = KFD_IOC_QUEUE_TYPE_SDMA, .queue_percentage = 100,
		};
		return KFDX_IOC_CREATE_QUEUE;
	case 6:
		args->update = (struct kfd_ioctl_update_queue_args) {
			address, below(caller, 4), PAGE, 100 * below(caller, 2), 0,
		};
		return AMDKFD_IOC_UPDATE_QUEUE;
	case 7:
		args->event.event_type = below(caller, KFD_IOC_EVENT_MEMORY + 1);
		return AMDKFD_IOC_CREATE_EVENT;
	case 8:
		args->export.handle = any_handle(caller);
		return KFDX_IOC_EXPORT_DMABUF;
	case 9 ... 10:
		return plan_svm(caller, &args->svm);
	case 11:
		args->prime.fd = below(caller, SMALL_IDS);
		return DRM_IOCTL_PRIME_FD_TO_HANDLE;
	case 12:
		args->gem = (struct kfdx_gem_va) {
			.handle = below(caller, 8), .operation = 1 + below(caller, 4),
			.flags = below(caller, 4) ? 2 * below(caller, 8) : AMDGPU_VM_PAGE_PRT,
			.va_address = address, .map_size = any_size(caller),
			.signal_handle = below(caller, 2), .signal_point = below(caller, 8),
		};
		return below(caller, 8) ? KFDX_DRM_IOCTL_GEM_VA : DRM_IOCTL_GEM_CLOSE;
	case 13:
		args->words[0] = below(caller, 8);
		return below(caller, 2) ? AMDKFD_IOC_DESTROY_QUEUE : AMDKFD_IOC_DESTROY_EVENT;
	case 14 ... 16:
		return plan_render_call(caller, args);
	default:
		for (i = 0; i < 12; i++)
			args->words[i] = any_word(caller);
		return _IOC(_IOC_READ | _IOC_WRITE, AMDKFD_IOCTL_BASE,
			    below(caller, 8) ? below(caller, 0x2a) : 0x80 + below(caller, 3), 96);
	}
}

static void change_mappings(struct caller *caller)
{
	char *address = (char *)any_address(caller);

	if (below(caller, 2))
		madvise(address, any_size(caller), MADV_DONTNEED);
	else
		mmap(address, any_size(caller), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

static bool is_expected(int err)
{
	static const int errors[] = {
		0, EADDRINUSE, EALREADY, EBADF, EBUSY, ECANCELED, EEXIST, EFAULT, EINVAL, EIO, EMFILE,
		ENODEV, ENOENT, ENOMEM, ENOSPC, ENOTTY, EOPNOTSUPP, EOVERFLOW, EPERM,
		ETIME, /* from GET_QUEUE_WAVE_STATE, when a busy host makes the engine late */
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(errors); i++)
		if (err == -errors[i])
			return true;
	return false;
}

/* The ring holds whatever the other threads leave there. */
static void ring_doorbell(const struct client *client, uint64_t offset)
{
	char *doorbells = mmap(NULL, DOORBELLS, PROT_WRITE, MAP_SHARED, client->gpus[0].kfd,
			       offset & ~(DOORBELLS - 1));

	if (doorbells == MAP_FAILED)
		return;
	*(uint64_t *)(doorbells + offset % DOORBELLS) = PAGE / 2;
	munmap(doorbells, DOORBELLS);
}

static unsigned long with_size(unsigned long command, unsigned int size)
{
	return _IOC(_IOC_DIR(command), _IOC_TYPE(command), _IOC_NR(command), size);
}

/* On the client's own file, CREATE_PROCESS would leave all later calls with an empty context. */
static void try_context(struct client *client, unsigned long command, void *args)
{
	struct gpu context = client->gpus[0];
	struct queue queue;

	context.kfd = kfd_open();
	context.render = gpu_open_render(&context);
	if (!call(context.kfd, command, args) &&
	    !CALL(context.kfd, AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm_args, context.render, context.id) &&
	    !queue_create(&context, &queue))
		queue_store(&queue, client->arena, 1);
	gpu_close(&context);
}

static void make_call(struct caller *caller)
{
	struct client *client = caller->client;
	union arguments args = {};
	unsigned long command = plan_call(caller, &args);
	const bool drm = _IOC_TYPE(command) == DRM_IOCTL_BASE;
	void *place = &args;
	int err;

	if (_IOC_NR(command) == _IOC_NR(KFDX_IOC_CREATE_PROCESS))
		return try_context(client, command, &args);

	if (!below(caller, 4))
		args.words[below(caller, 6)] = any_word(caller);
	if (!below(caller, 8))
		command = with_size(command, below(caller, sizeof(args) + 1));
	if (_IOC_NR(command) == _IOC_NR(AMDKFD_IOC_WAIT_EVENTS)) {
		args.wait.timeout = below(caller, 2);
	} else if (!below(caller, 8)) {
		/* In the arena it may overlap buffers or other arguments, or be unmapped. */
		place = memcpy((void *)any_address(caller), &args, sizeof(args));
		if (!below(caller, 4))
			command = with_size(command, below(caller, _IOC_SIZEMASK + 1));
	}

	err = call(drm ? client->gpus[below(caller, 2)].render : client->gpus[0].kfd, command, place);
	if (!err && command == KFDX_IOC_CREATE_QUEUE && place == &args)
		ring_doorbell(client, args.queue.doorbell_offset);
	if (!is_expected(err))
		__atomic_store_n(&client->odd_error, err, __ATOMIC_RELAXED);
	__atomic_add_fetch(&client->succeeded, !err, __ATOMIC_RELAXED);
}

static void *make_calls(void *data)
{
	struct caller *caller = data;
	unsigned int i;

	for (i = 0; i < caller->client->calls / THREADS; i++) {
		if (!below(caller, 4))
			change_mappings(caller);
		make_call(caller);
	}
	return NULL;
}

static void be_client(struct __test_metadata *_metadata, unsigned int calls, unsigned int seed)
{
	/*
	 * One page of GPU ids precedes the arena. The pages after it catch writes that run
	 * past its end.
	 */
	uint32_t *ids = map_anonymous((1 + ARENA_PAGES + 1024) * PAGE);
	struct client client = { .arena = (char *)ids + PAGE, .calls = calls };
	struct caller callers[THREADS];
	pthread_t threads[THREADS];
	unsigned int i;

	for (i = 0; i < 2; i++) {
		ASSERT_EQ(0, gpu_open(&client.gpus[i], i));
		ids[i] = client.gpus[i].id;
	}
	for (i = 0; i < THREADS; i++) {
		callers[i] = (struct caller){ &client, seed * THREADS + i };
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, make_calls, &callers[i]));
	}
	for (i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);

	EXPECT_EQ(0, client.odd_error)
		TH_LOG("with seed %u", seed);
	EXPECT_LT(calls / 10, client.succeeded);
}

static unsigned int setting(const char *name, unsigned int otherwise)
{
	return getenv(name) ? strtoul(getenv(name), NULL, 0) : otherwise;
}

TEST_F_TIMEOUT(gpu, calls_from_several_threads, 24 * 3600)
{
	const long long vram = available_vram(&self->gpu);
	unsigned int left = setting("KFD_RANDOM_CALLS", 40000);
	unsigned int seed = setting("KFD_RANDOM_SEED", 1);
	struct buffer buffer;
	struct queue queue;
	struct gpu second;
	int ms;

	if (gpu_find(&second, 1))
		SKIP(return, "this needs two GPUs");

	for (; left >= CALLS_PER_CLIENT; left -= CALLS_PER_CLIENT, seed++)
		IN_CHILD()
			be_client(_metadata, CALLS_PER_CLIENT, seed);

	for (ms = 0; ms < PATIENCE_MS && available_vram(&self->gpu) != vram; ms++)
		usleep(1000);
	EXPECT_EQ(vram, available_vram(&self->gpu));

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, PAGE, GTT));
	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	queue_store(&queue, buffer.data, 1);
	EXPECT_TRUE(eventually_holds(buffer.data, 1));
}

TEST_HARNESS_MAIN
