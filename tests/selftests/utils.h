/* SPDX-License-Identifier: MIT */
/*
 * Thin wrappers for KFD's ioctls, with no thunk in between. Each function that returns int
 * gives zero, a file descriptor or a negative errno. None of them asserts, so that fail_nth.c
 * and random.c can use them where failure is the point.
 */
#ifndef KFD_SELFTESTS_UTILS_H
#define KFD_SELFTESTS_UTILS_H

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <kfdkit/kfd_ext.h>

#define NODES		"/sys/class/kfd/kfd/topology/nodes"

#define PAGE		4096UL
#define MIB		(1UL << 20)
#define MAX_QUEUES	127		/* Linux's limit for one process on one GPU. */
#define BAD_GPU		0x10000		/* No GPU has this id: an id has 16 bits. */
#define PATIENCE_MS	60000
#define NOBODY		65534
#define TEST_SECONDS	600

#define VRAM	(KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE)
#define GTT	(KFD_IOC_ALLOC_MEM_FLAGS_GTT | KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE)
#define USERPTR	(KFD_IOC_ALLOC_MEM_FLAGS_USERPTR | KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE)
#define EXEC	KFD_IOC_ALLOC_MEM_FLAGS_EXECUTABLE

struct gpu {
	int kfd;
	int render;
	unsigned int node;
	uint32_t id;
};

/* Memory that the CPU and a GPU have at the same address. */
struct buffer {
	void *data;
	size_t size;
	uint64_t handle;
	uint64_t mmap_offset;
	bool mapped;
};

/* An SDMA queue of gfx9 or later. Its ring does not wrap, so it takes a few hundred packets. */
struct queue {
	struct kfdx_create_queue_args args;
	struct buffer ring;
	struct buffer read_pointer;
	struct buffer write_pointer;
	char *doorbells;
	bool created;
};

int call(int fd, unsigned long command, void *args);
/* CALL(fd, AMDKFD_IOC_X, kfd_ioctl_x_args, .member = value) returns only the errno. */
#define CALL(fd, command, type, ...) call(fd, command, &(struct type){ __VA_ARGS__ })

long long read_number(const char *fmt, ...);
int write_number(const char *path, const char *fmt, long long number);
long long read_property(const char *path, const char *key);
/* Returns the number after @key at the start of a line, in a file with any other text, or -1. */
long long read_field(const char *path, const char *key);
/* Returns the process's RssShmem in bytes, which includes the RAM that the driver holds for it. */
long long held_bytes(void);
long long node_property(unsigned int node, const char *key);
bool eventually_holds(const uint32_t *word, uint32_t value);
bool stays_zero(const void *word);
size_t ram_bytes(void);
void *map_anonymous(size_t size);

int kfd_open(void);
int gpu_find(struct gpu *gpu, unsigned int index);
int gpu_open_render(const struct gpu *gpu);
int gpu_open(struct gpu *gpu, unsigned int index);
void gpu_close(struct gpu *gpu);
bool gpu_is_gfx10(const struct gpu *gpu);

long long available_vram(const struct gpu *gpu);
int memory_alloc(const struct gpu *gpu, struct buffer *buffer, uint32_t flags);
int memory_map(const struct gpu *gpu, uint64_t handle);
int memory_unmap(const struct gpu *gpu, uint64_t handle);
int memory_free(const struct gpu *gpu, uint64_t handle);
int buffer_create(const struct gpu *gpu, struct buffer *buffer, size_t size, uint32_t flags);
int buffer_destroy(const struct gpu *gpu, struct buffer *buffer);

int event_create(int kfd, uint32_t type, bool auto_reset, uint32_t *id);
/* Returns -ETIME if the wait times out. */
int event_wait(int kfd, struct kfdx_event_data *events, uint32_t count, bool all, uint32_t ms);
/* Opens an SMI event stream with that mask of events. Returns a descriptor. */
int event_stream_open(const struct gpu *gpu, uint64_t mask);

int queue_prepare(const struct gpu *gpu, struct queue *queue);
int queue_start(const struct gpu *gpu, struct queue *queue);
int queue_create(const struct gpu *gpu, struct queue *queue);
int queue_destroy(const struct gpu *gpu, struct queue *queue);
void queue_submit(struct queue *queue, const uint32_t *packet, size_t bytes);
void queue_store(struct queue *queue, const void *target, uint32_t value);
void queue_copy(struct queue *queue, const void *target, const void *source, uint32_t bytes);
size_t queue_make_compute(const struct gpu *gpu, struct queue *queue, void *save_area);

int svm_call(int kfd, uint32_t op, const void *start, uint64_t size,
	     struct kfd_ioctl_svm_attribute *attrs, uint32_t count);
int svm_set(int kfd, const void *start, uint64_t size, uint32_t type, uint32_t value);
int xnack_set(int kfd, int mode);

#endif /* KFD_SELFTESTS_UTILS_H */
