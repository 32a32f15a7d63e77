// SPDX-License-Identifier: MIT
/*
 * The drivers of other devices attach to our dma-bufs. The importer is the module in the folder
 * "importer", or for the fixture "vgem" Linux's driver of that name.
 */
#include <glob.h>

#include "fixture.h"
#include "importer/importer.h"
#include "render_calls.h"

#define SIZE		(4 * MIB)
#define DEVICE_FILE	"/sys/class/drm/renderD%lld/device/"
#define GLANCE_MS	20
#define SPARE_GPU	1

static int export_buffer(const struct gpu *gpu, const struct buffer *buffer)
{
	struct kfdx_export_dmabuf_args args = { .handle = buffer->handle };

	return call(gpu->kfd, KFDX_IOC_EXPORT_DMABUF, &args) ?: args.dmabuf_fd;
}

/* Attaches an open file of /dev/importer, and closes @dmabuf. */
static int attach(int importer, unsigned long kind, int dmabuf)
{
	int err = ioctl(importer, kind, dmabuf) ? -errno : 0;

	close(dmabuf);
	return err;
}

static uint32_t dma_load(int importer, size_t offset)
{
	uint32_t word;

	return pread(importer, &word, sizeof(word), offset) == sizeof(word) ? word : UINT32_MAX;
}

static bool dma_store(int importer, size_t offset, uint32_t word)
{
	return pwrite(importer, &word, sizeof(word), offset) == sizeof(word);
}

static long long vram_used(const struct gpu *gpu)
{
	return read_number(DEVICE_FILE "mem_info_vram_used",
			   node_property(gpu->node, "drm_render_minor"));
}

/* The driver frees a process's state some time after its exit. */
static bool vram_use_becomes(const struct gpu *gpu, long long bytes)
{
	for (int ms = 0; ms < PATIENCE_MS && vram_used(gpu) != bytes; ms += GLANCE_MS)
		usleep(GLANCE_MS * 1000);
	return vram_used(gpu) == bytes;
}

FIXTURE(kind) {
	struct gpu gpu;
	int importer;
};

FIXTURE_VARIANT(kind) {
	unsigned long kind;
};

FIXTURE_VARIANT_ADD(kind, static_importer) { IMPORTER_STATIC };
FIXTURE_VARIANT_ADD(kind, pinned_importer) { IMPORTER_PINNED };
FIXTURE_VARIANT_ADD(kind, movable_importer) { IMPORTER_MOVABLE };

FIXTURE_SETUP(kind)
{
	ASSERT_EQ(0, gpu_find(&self->gpu, 0));
	self->importer = open("/dev/importer", O_RDWR);
	ASSERT_LE(0, self->importer);
}

FIXTURE_TEARDOWN(kind)
{
	close(self->importer);
	gpu_close(&self->gpu);
}

/* The device writes each page of one half, and the GPU copies that to the other half. */
KFD_TEST(kind, the_device_and_the_gpu_see_each_others_writes)
{
	static const uint32_t domains[] = { VRAM, GTT };
	struct buffer buffer, done;
	struct queue queue;

	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	ASSERT_EQ(0, buffer_create(&self->gpu, &done, PAGE, GTT));
	for (uint32_t round = 1; round <= ARRAY_SIZE(domains); round++) {
		const int importer = open("/dev/importer", O_RDWR);

		ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, SIZE, domains[round - 1]));
		/* One page exists before the attachment, and must keep its place. */
		queue_store(&queue, (char *)buffer.data + 5 * PAGE + 4, 55);
		ASSERT_TRUE(eventually_holds((uint32_t *)((char *)buffer.data + 5 * PAGE + 4), 55));
		ASSERT_EQ(0, attach(importer, variant->kind, export_buffer(&self->gpu, &buffer)));
		EXPECT_EQ(55, dma_load(importer, 5 * PAGE + 4));

		for (size_t at = 0; at < SIZE / 2; at += PAGE) {
			ASSERT_EQ(0, dma_load(importer, at));
			ASSERT_TRUE(dma_store(importer, at, at + round));
		}
		queue_copy(&queue, (char *)buffer.data + SIZE / 2, buffer.data, SIZE / 2);
		queue_store(&queue, done.data, round);
		ASSERT_TRUE(eventually_holds(done.data, round));

		ASSERT_EQ(0, call(importer, IMPORTER_REMAP, NULL));
		for (size_t at = 0; at < SIZE / 2; at += PAGE)
			ASSERT_EQ(at + round, dma_load(importer, SIZE / 2 + at));
		EXPECT_FALSE(dma_store(importer, SIZE, 1));
		close(importer);
	}
}

KFD_TEST(kind, a_mapping_takes_all_pages_and_counts_for_the_creator)
{
	struct buffer buffer;
	long long before;
	int dmabuf;

	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, 8 * SIZE, VRAM));
	dmabuf = export_buffer(&self->gpu, &buffer);
	before = held_bytes();
	IN_CHILD()
		ASSERT_EQ(0, attach(self->importer, variant->kind, dmabuf));
	/* Linux's count of a resident set lags a little. */
	EXPECT_LT(before + 7 * SIZE, held_bytes());
}

KFD_TEST(kind, the_buffer_outlives_its_handle_and_its_process)
{
	ASSERT_TRUE(vram_use_becomes(&self->gpu, 0));
	IN_CHILD() {
		struct buffer buffer;

		ASSERT_EQ(0, gpu_open(&self->gpu, 0));
		ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, SIZE, VRAM));
		*(uint32_t *)buffer.data = 7;
		ASSERT_EQ(0, attach(self->importer, variant->kind, export_buffer(&self->gpu, &buffer)));
		ASSERT_EQ(0, buffer_destroy(&self->gpu, &buffer));
		EXPECT_EQ(7, dma_load(self->importer, 0));
	}

	EXPECT_TRUE(vram_use_becomes(&self->gpu, SIZE));
	ASSERT_EQ(0, call(self->importer, IMPORTER_REMAP, NULL));
	EXPECT_EQ(7, dma_load(self->importer, 0));
	EXPECT_TRUE(dma_store(self->importer, SIZE - 4, 8));
	EXPECT_EQ(8, dma_load(self->importer, SIZE - 4));

	close(self->importer);
	EXPECT_TRUE(vram_use_becomes(&self->gpu, 0));
}

KFD_TEST(kind, a_read_only_dmabuf_is_refused)
{
	struct drm_prime_handle prime = {};

	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	ASSERT_EQ(0, gem_create(self->gpu.render, SIZE, AMDGPU_GEM_DOMAIN_GTT, 0, &prime.handle));
	ASSERT_EQ(0, call(self->gpu.render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	EXPECT_EQ(-EACCES, attach(self->importer, variant->kind, prime.fd));
}

KFD_TEST(kind, vram_that_is_larger_than_ram_is_refused_and_takes_none)
{
	struct buffer buffer = { .data = (void *)(1UL << 40), .size = 2 * ram_bytes() };

	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
	ASSERT_EQ(0, memory_alloc(&self->gpu, &buffer, VRAM));
	EXPECT_EQ(-ENOMEM, attach(self->importer, variant->kind, export_buffer(&self->gpu, &buffer)));
	EXPECT_GT(SIZE, held_bytes());
}

FIXTURE(removal) {
	int importer;
};

FIXTURE_SETUP(removal)
{
	self->importer = open("/dev/importer", O_RDWR);
	ASSERT_LE(0, self->importer);
}

FIXTURE_TEARDOWN(removal)
{
	close(self->importer);
}

KFD_TEST(removal, the_buffer_outlives_its_gpu)
{
	const int importer = self->importer;
	char remove[64];
	struct gpu gpu;

	ASSERT_EQ(0, gpu_find(&gpu, SPARE_GPU));
	IN_CHILD() {
		struct buffer buffer;

		ASSERT_EQ(0, gpu_open(&gpu, SPARE_GPU));
		ASSERT_EQ(0, buffer_create(&gpu, &buffer, SIZE, VRAM));
		*(uint32_t *)buffer.data = 7;
		ASSERT_EQ(0, attach(importer, IMPORTER_PINNED, export_buffer(&gpu, &buffer)));
	}
	ASSERT_TRUE(vram_use_becomes(&gpu, SIZE));

	snprintf(remove, sizeof(remove), DEVICE_FILE "remove",
		 node_property(gpu.node, "drm_render_minor"));
	ASSERT_EQ(0, write_number(remove, "%lld", 1));
	ASSERT_EQ(-ENODEV, gpu_find(&gpu, SPARE_GPU));
	ASSERT_EQ(0, call(importer, IMPORTER_REMAP, NULL));
	EXPECT_EQ(7, dma_load(importer, 0));
}

FIXTURE(vgem) {
	struct gpu gpu;
	int node;
};

FIXTURE_SETUP(vgem)
{
	char path[64];
	glob_t found;

	ASSERT_EQ(0, glob("/sys/devices/platform/vgem/drm/renderD*", 0, NULL, &found));
	snprintf(path, sizeof(path), "/dev/dri%s", strrchr(found.gl_pathv[0], '/'));
	globfree(&found);
	self->node = open(path, O_RDWR);
	ASSERT_LE(0, self->node);
	ASSERT_EQ(0, gpu_open(&self->gpu, 0));
}

FIXTURE_TEARDOWN(vgem)
{
	gpu_close(&self->gpu);
}

KFD_TEST(vgem, an_import_maps_the_buffer_and_holds_it)
{
	struct drm_prime_handle prime = {};
	struct buffer buffer;

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, 8 * SIZE, VRAM));
	prime.fd = export_buffer(&self->gpu, &buffer);
	ASSERT_EQ(0, call(self->node, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	EXPECT_LT(7 * SIZE, held_bytes());

	close(prime.fd);
	ASSERT_EQ(0, buffer_destroy(&self->gpu, &buffer));
	EXPECT_TRUE(vram_use_becomes(&self->gpu, 8 * SIZE));
	close(self->node);
	EXPECT_TRUE(vram_use_becomes(&self->gpu, 0));
}

TEST_HARNESS_MAIN
