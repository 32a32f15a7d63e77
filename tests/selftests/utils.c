// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "utils.h"

#define DOORBELL_BYTES	(2 * PAGE)
#define GLANCE_US	200000
#define SDMA_COPY	1
#define SDMA_FENCE	5

int call(int fd, unsigned long command, void *args)
{
	return ioctl(fd, command, args) < 0 ? -errno : 0;
}

/* Returns the number that a file starts with, or -1. */
long long read_number(const char *fmt, ...)
{
	long long value = -1;
	char path[256];
	va_list args;
	FILE *file;

	va_start(args, fmt);
	vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);

	file = fopen(path, "re");
	if (!file)
		return -1;
	if (fscanf(file, "%lld", &value) != 1)
		value = -1;
	fclose(file);
	return value;
}

int write_number(const char *path, const char *fmt, long long number)
{
	FILE *file = fopen(path, "we");

	if (!file)
		return -errno;
	fprintf(file, fmt, number);
	return fclose(file) ? -errno : 0;
}

/* Reads a file of keys and numbers. Returns -1 if it has no such key. */
long long read_property(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	long long value, found = -1;
	char text[256];

	if (!file)
		return -1;
	while (fscanf(file, "%255s %lld", text, &value) == 2)
		if (!strcmp(text, key))
			found = value;
	fclose(file);
	return found;
}

long long read_field(const char *path, const char *key)
{
	FILE *file = fopen(path, "re");
	long long found = -1;
	char line[256];

	if (!file)
		return -1;
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, key, strlen(key)))
			found = atoll(line + strlen(key));
	fclose(file);
	return found;
}

long long held_bytes(void)
{
	return read_field("/proc/self/status", "RssShmem:") * 1024;
}

long long node_property(unsigned int node, const char *key)
{
	char path[256];

	snprintf(path, sizeof(path), NODES "/%u/properties", node);
	return read_property(path, key);
}

bool eventually_holds(const uint32_t *word, uint32_t value)
{
	int ms;

	for (ms = 0; ms < PATIENCE_MS; ms++) {
		if (__atomic_load_n(word, __ATOMIC_ACQUIRE) == value)
			return true;
		usleep(1000);
	}
	return false;
}

/* Whether a word is still zero after long enough for a running queue to have written it. */
bool stays_zero(const void *word)
{
	usleep(GLANCE_US);
	return !__atomic_load_n((const uint32_t *)word, __ATOMIC_ACQUIRE);
}

size_t ram_bytes(void)
{
	return sysconf(_SC_PHYS_PAGES) * PAGE;
}

/* Maps private anonymous memory. Returns NULL on failure. */
void *map_anonymous(size_t size)
{
	void *data = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return data == MAP_FAILED ? NULL : data;
}

static int open_device(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

/* Returns a descriptor. */
int kfd_open(void)
{
	return open_device("/dev/kfd");
}

/* Fills in the node and the id of the GPU with that index. -ENODEV if there is none. */
int gpu_find(struct gpu *gpu, unsigned int index)
{
	long long id;

	*gpu = (struct gpu){ .kfd = -1, .render = -1 };
	for (; (id = read_number(NODES "/%u/gpu_id", gpu->node)) >= 0; gpu->node++) {
		gpu->id = id;
		if (id && !index--)
			return 0;
	}
	return -ENODEV;
}

/* Returns a descriptor. */
int gpu_open_render(const struct gpu *gpu)
{
	char path[64];

	snprintf(path, sizeof(path), "/dev/dri/renderD%lld",
		 node_property(gpu->node, "drm_render_minor"));
	return open_device(path);
}

int gpu_open(struct gpu *gpu, unsigned int index)
{
	int err;

	err = gpu_find(gpu, index);
	if (err)
		return err;

	gpu->kfd = kfd_open();
	if (gpu->kfd < 0)
		return gpu->kfd;

	gpu->render = gpu_open_render(gpu);
	if (gpu->render < 0)
		return gpu->render;
	return CALL(gpu->kfd, AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm_args,
		    .drm_fd = gpu->render, .gpu_id = gpu->id);
}

void gpu_close(struct gpu *gpu)
{
	close(gpu->kfd);
	close(gpu->render);
}

/*
 * Tells gfx10 from gfx9, and aborts on any other GPU. The tests do not read the module's table
 * of targets, so that their expected values stay independent of it.
 */
bool gpu_is_gfx10(const struct gpu *gpu)
{
	const long long major = node_property(gpu->node, "gfx_target_version") / 10000;

	if (major != 9 && major != 10) {
		fprintf(stderr, "# This test has no expected values for gfx%lld\n", major);
		abort();
	}
	return major == 10;
}

long long available_vram(const struct gpu *gpu)
{
	struct kfd_ioctl_get_available_memory_args args = { .gpu_id = gpu->id };

	return call(gpu->kfd, AMDKFD_IOC_AVAILABLE_MEMORY, &args) ?: (long long)args.available;
}

/* Calls ALLOC_MEMORY_OF_GPU with the buffer's address and size, and stores the handle. */
int memory_alloc(const struct gpu *gpu, struct buffer *buffer, uint32_t flags)
{
	struct kfd_ioctl_alloc_memory_of_gpu_args args = {
		.va_addr = (uintptr_t)buffer->data,
		.size = buffer->size,
		.mmap_offset = (uintptr_t)buffer->data,
		.gpu_id = gpu->id,
		.flags = flags,
	};
	int err = call(gpu->kfd, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU, &args);

	buffer->handle = err ? 0 : args.handle;
	buffer->mmap_offset = args.mmap_offset;
	return err;
}

int memory_map(const struct gpu *gpu, uint64_t handle)
{
	return CALL(gpu->kfd, AMDKFD_IOC_MAP_MEMORY_TO_GPU, kfd_ioctl_map_memory_to_gpu_args,
		    .handle = handle, .device_ids_array_ptr = (uintptr_t)&gpu->id, .n_devices = 1);
}

int memory_unmap(const struct gpu *gpu, uint64_t handle)
{
	return CALL(gpu->kfd, AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU,
		    kfd_ioctl_unmap_memory_from_gpu_args, .handle = handle,
		    .device_ids_array_ptr = (uintptr_t)&gpu->id, .n_devices = 1);
}

int memory_free(const struct gpu *gpu, uint64_t handle)
{
	return CALL(gpu->kfd, AMDKFD_IOC_FREE_MEMORY_OF_GPU, kfd_ioctl_free_memory_of_gpu_args,
		    .handle = handle);
}

int buffer_create(const struct gpu *gpu, struct buffer *buffer, size_t size, uint32_t flags)
{
	int err;

	*buffer = (struct buffer){ .data = map_anonymous(size), .size = size };
	if (!buffer->data)
		return -errno;

	err = memory_alloc(gpu, buffer, flags);
	if (err)
		return err;
	if (!(flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) &&
	    mmap(buffer->data, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, gpu->render,
		 buffer->mmap_offset) == MAP_FAILED)
		return -errno;

	err = memory_map(gpu, buffer->handle);
	buffer->mapped = !err;
	return err;
}

int buffer_destroy(const struct gpu *gpu, struct buffer *buffer)
{
	int err = buffer->mapped ? memory_unmap(gpu, buffer->handle) : 0;

	if (!err && buffer->handle)
		err = memory_free(gpu, buffer->handle);
	if (buffer->data)
		munmap(buffer->data, buffer->size);
	*buffer = (struct buffer){};
	return err;
}

int event_create(int kfd, uint32_t type, bool auto_reset, uint32_t *id)
{
	struct kfd_ioctl_create_event_args args = { .event_type = type, .auto_reset = auto_reset };
	int err = call(kfd, AMDKFD_IOC_CREATE_EVENT, &args);

	*id = args.event_id;
	return err;
}

int event_wait(int kfd, struct kfdx_event_data *events, uint32_t count, bool all, uint32_t ms)
{
	struct kfd_ioctl_wait_events_args args = {
		.events_ptr = (uintptr_t)events,
		.num_events = count,
		.wait_for_all = all,
		.timeout = ms,
	};
	int err = call(kfd, AMDKFD_IOC_WAIT_EVENTS, &args);

	return err ?: args.wait_result == KFD_IOC_WAIT_RESULT_COMPLETE ? 0 : -ETIME;
}

int event_stream_open(const struct gpu *gpu, uint64_t mask)
{
	struct kfd_ioctl_smi_events_args args = { .gpuid = gpu->id };
	int err = call(gpu->kfd, AMDKFD_IOC_SMI_EVENTS, &args);

	if (err)
		return err;
	return write(args.anon_fd, &mask, sizeof(mask)) < 0 ? -errno : (int)args.anon_fd;
}

/* Makes the buffers, and the arguments for queue_start(). */
int queue_prepare(const struct gpu *gpu, struct queue *queue)
{
	int err;

	*queue = (struct queue){};
	err = buffer_create(gpu, &queue->ring, 4 * PAGE, GTT | EXEC) ?:
	      buffer_create(gpu, &queue->read_pointer, PAGE, GTT) ?:
	      buffer_create(gpu, &queue->write_pointer, PAGE, GTT);

	queue->args = (struct kfdx_create_queue_args) {
		.ring_base_address = (uintptr_t)queue->ring.data,
		.read_pointer_address = (uintptr_t)queue->read_pointer.data,
		.write_pointer_address = (uintptr_t)queue->write_pointer.data,
		.ring_size = queue->ring.size,
		.gpu_id = gpu->id,
		.queue_type = KFD_IOC_QUEUE_TYPE_SDMA,
		.queue_percentage = KFD_MAX_QUEUE_PERCENTAGE,
	};
	return err;
}

int queue_start(const struct gpu *gpu, struct queue *queue)
{
	int err = call(gpu->kfd, KFDX_IOC_CREATE_QUEUE, &queue->args);
	void *doorbells;

	if (err)
		return err;

	queue->created = true;
	doorbells = mmap(NULL, DOORBELL_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, gpu->kfd,
			 queue->args.doorbell_offset & ~(DOORBELL_BYTES - 1));
	if (doorbells == MAP_FAILED)
		return -errno;
	queue->doorbells = doorbells;
	return 0;
}

int queue_create(const struct gpu *gpu, struct queue *queue)
{
	return queue_prepare(gpu, queue) ?: queue_start(gpu, queue);
}

int queue_destroy(const struct gpu *gpu, struct queue *queue)
{
	int err = 0;

	if (queue->created)
		err = CALL(gpu->kfd, AMDKFD_IOC_DESTROY_QUEUE, kfd_ioctl_destroy_queue_args,
			   .queue_id = queue->args.queue_id);
	if (queue->doorbells)
		munmap(queue->doorbells, DOORBELL_BYTES);
	queue->created = false;
	queue->doorbells = NULL;
	return err ?: buffer_destroy(gpu, &queue->ring) ?:
	       buffer_destroy(gpu, &queue->read_pointer) ?:
	       buffer_destroy(gpu, &queue->write_pointer);
}

void queue_submit(struct queue *queue, const uint32_t *packet, size_t bytes)
{
	const size_t unit = queue->args.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE ? 4 : 1;
	char *doorbell = queue->doorbells + queue->args.doorbell_offset % DOORBELL_BYTES;
	uint64_t *written = queue->write_pointer.data;

	memcpy((char *)queue->ring.data + *written * unit, packet, bytes);
	__atomic_store_n(written, *written + bytes / unit, __ATOMIC_RELEASE);
	__atomic_store_n((uint64_t *)doorbell, *written, __ATOMIC_RELEASE);
}

void queue_store(struct queue *queue, const void *target, uint32_t value)
{
	const uint64_t to = (uintptr_t)target;
	const uint32_t packet[] = { SDMA_FENCE, to, to >> 32, value };

	queue_submit(queue, packet, sizeof(packet));
}

void queue_copy(struct queue *queue, const void *target, const void *source, uint32_t bytes)
{
	const uint64_t to = (uintptr_t)target, from = (uintptr_t)source;
	const uint32_t packet[] = { SDMA_COPY, bytes - 1, 0, from, from >> 32, to, to >> 32 };

	queue_submit(queue, packet, sizeof(packet));
}

/* Turns a prepared queue of a gfx9 or gfx10 into a PM4 queue. Returns the size of its save area. */
size_t queue_make_compute(const struct gpu *gpu, struct queue *queue, void *save_area)
{
	const long long cus = node_property(gpu->node, "simd_count") /
			      node_property(gpu->node, "simd_per_cu");
	const long long slots = node_property(gpu->node, "array_count") * 512;
	const long long gfx9_waves = cus * 40 < slots ? cus * 40 : slots;
	const size_t debugger_bytes = 32 * (gpu_is_gfx10(gpu) ? cus * 32 : gfx9_waves);

	queue->args.queue_type = KFD_IOC_QUEUE_TYPE_COMPUTE;
	queue->args.ctx_save_restore_address = (uintptr_t)save_area;
	queue->args.ctx_save_restore_size = node_property(gpu->node, "cwsr_size");
	queue->args.ctl_stack_size = node_property(gpu->node, "ctl_stack_size");
	return (queue->args.ctx_save_restore_size + debugger_bytes + PAGE - 1) & ~(PAGE - 1);
}

int svm_call(int kfd, uint32_t op, const void *start, uint64_t size,
	     struct kfd_ioctl_svm_attribute *attrs, uint32_t count)
{
	uint64_t space[32] = {};
	struct kfd_ioctl_svm_args *args = (void *)space;
	const size_t bytes = count * sizeof(*attrs);
	int err;

	if (sizeof(*args) + bytes > sizeof(space))
		return -E2BIG;

	*args = (struct kfd_ioctl_svm_args){ (uintptr_t)start, size, op, count };
	memcpy(args->attrs, attrs, bytes);
	err = call(kfd, AMDKFD_IOC_SVM + (bytes << _IOC_SIZESHIFT), args);
	memcpy(attrs, args->attrs, bytes);
	return err;
}

int svm_set(int kfd, const void *start, uint64_t size, uint32_t type, uint32_t value)
{
	struct kfd_ioctl_svm_attribute attr = { type, value };

	return svm_call(kfd, KFD_IOCTL_SVM_OP_SET_ATTR, start, size, &attr, 1);
}

int xnack_set(int kfd, int mode)
{
	return CALL(kfd, AMDKFD_IOC_SET_XNACK_MODE, kfd_ioctl_set_xnack_mode_args, mode);
}
