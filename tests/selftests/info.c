// SPDX-License-Identifier: MIT
/*
 * What monitoring tools read: the render node's info queries, and its fdinfo. The numbers of
 * newer queries and the offsets of newer members are those of Linux 7.3's <drm/amdgpu_drm.h>.
 * The first GPU must be an mi210.
 */
#include "gpu_fixture.h"
#include "render_calls.h"

#define SIZE			(8 * MIB)
#define INFO_MAX_IBS		0x22
#define SENSOR_INPUT_POWER	0xc
#define DEV_INFO_BYTES		440
#define GLANCE_MS		20

/* The queries with a subject all take it as the first word of their arguments. */
static int ask(const struct gpu *gpu, uint32_t query, uint32_t subject, void *answer, size_t size)
{
	return CALL(gpu->render, DRM_IOCTL_AMDGPU_INFO, drm_amdgpu_info, .query = query,
		    .sensor_info.type = subject, .return_pointer = (uintptr_t)answer,
		    .return_size = size);
}

/* Returns the first eight bytes of the answer, or a negative errno. */
static long long number(const struct gpu *gpu, uint32_t query, uint32_t subject)
{
	long long answer = 0;

	return ask(gpu, query, subject, &answer, sizeof(answer)) ?: answer;
}

static long long usage(int fd, const char *key)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	return read_field(path, key);
}

KFD_TEST(gpu, memory_use_follows_allocations)
{
	struct drm_amdgpu_info_vram_gtt sizes;
	long long vram, gtt;
	uint32_t handle;

	ASSERT_EQ(0, ask(&self->gpu, AMDGPU_INFO_VRAM_GTT, 0, &sizes, sizeof(sizes)));
	EXPECT_EQ(65520 * MIB, sizes.vram_size);
	EXPECT_EQ(65520 * MIB, sizes.vram_cpu_accessible_size);
	EXPECT_EQ(ram_bytes() / PAGE / 2, sizes.gtt_size / PAGE);

	sleep(1); /* Earlier processes' buffers are freed some time after their exit. */
	vram = number(&self->gpu, AMDGPU_INFO_VRAM_USAGE, 0);
	gtt = number(&self->gpu, AMDGPU_INFO_GTT_USAGE, 0);
	ASSERT_EQ(0, gem_create(self->gpu.render, SIZE, AMDGPU_GEM_DOMAIN_VRAM, 0, &handle));
	ASSERT_EQ(0, gem_create(self->gpu.render, 2 * SIZE, AMDGPU_GEM_DOMAIN_GTT, 0, &handle));
	EXPECT_EQ(vram + SIZE, number(&self->gpu, AMDGPU_INFO_VRAM_USAGE, 0));
	EXPECT_EQ(vram + SIZE, number(&self->gpu, AMDGPU_INFO_VIS_VRAM_USAGE, 0));
	EXPECT_EQ(gtt + 2 * SIZE, number(&self->gpu, AMDGPU_INFO_GTT_USAGE, 0));
	EXPECT_EQ(0, number(&self->gpu, AMDGPU_INFO_NUM_EVICTIONS, 0));
	EXPECT_EQ(0, number(&self->gpu, AMDGPU_INFO_VRAM_LOST_COUNTER, 0));
}

KFD_TEST(gpu, the_queries_agree_with_the_topology)
{
	const struct gpu *gpu = &self->gpu;
	struct drm_amdgpu_info_gds gds;
	uint32_t most[10];

	EXPECT_EQ(node_property(gpu->node, "fw_version"),
		  number(gpu, AMDGPU_INFO_FW_VERSION, AMDGPU_INFO_FW_GFX_MEC));
	EXPECT_EQ(node_property(gpu->node, "sdma_fw_version"),
		  number(gpu, AMDGPU_INFO_FW_VERSION, AMDGPU_INFO_FW_SDMA));
	EXPECT_EQ(node_property(gpu->node, "max_engine_clk_fcompute"),
		  number(gpu, AMDGPU_INFO_SENSOR, AMDGPU_INFO_SENSOR_GFX_SCLK));
	EXPECT_EQ(1600, number(gpu, AMDGPU_INFO_SENSOR, AMDGPU_INFO_SENSOR_GFX_MCLK));
	EXPECT_EQ(1, number(gpu, AMDGPU_INFO_HW_IP_COUNT, AMDGPU_HW_IP_COMPUTE));
	EXPECT_EQ(5, number(gpu, AMDGPU_INFO_HW_IP_COUNT, AMDGPU_HW_IP_DMA));
	ASSERT_EQ(0, ask(gpu, AMDGPU_INFO_GDS_CONFIG, 0, &gds, sizeof(gds)));
	EXPECT_EQ(node_property(gpu->node, "num_gws"), gds.gws_per_compute_partition);
	ASSERT_EQ(0, ask(gpu, INFO_MAX_IBS, 0, most, sizeof(most)));
	EXPECT_EQ(192, most[AMDGPU_HW_IP_DMA]);
}

KFD_TEST(gpu, the_device_info_has_the_newest_layout_on_every_kernel)
{
	uint32_t words[DEV_INFO_BYTES / 4 + 1];

	memset(words, 0xff, sizeof(words));
	ASSERT_EQ(0, ask(&self->gpu, AMDGPU_INFO_DEV_INFO, 0, words, sizeof(words)));
	EXPECT_EQ(4, words[132 / 4]);		/* pcie_gen */
	EXPECT_EQ(16, words[268 / 4]);		/* pcie_num_lanes */
	EXPECT_EQ(1700000, words[368 / 4]);	/* min_engine_clock */
	EXPECT_EQ(1600000, words[376 / 4]);	/* min_memory_clock */
	EXPECT_EQ(0, words[DEV_INFO_BYTES / 4 - 1]);
	EXPECT_EQ(UINT32_MAX, words[DEV_INFO_BYTES / 4]);
}

KFD_TEST(gpu, what_the_gpu_lacks_is_not_invented)
{
	static const uint32_t sensors[] = {
		AMDGPU_INFO_SENSOR_GPU_TEMP, AMDGPU_INFO_SENSOR_GPU_AVG_POWER, SENSOR_INPUT_POWER,
		AMDGPU_INFO_SENSOR_VDDNB, AMDGPU_INFO_SENSOR_VDDGFX,
	};
	const struct gpu *gpu = &self->gpu;
	struct drm_amdgpu_info_hw_ip engine;

	for (size_t i = 0; i < ARRAY_SIZE(sensors); i++)
		EXPECT_EQ(-EINVAL, number(gpu, AMDGPU_INFO_SENSOR, sensors[i]));
	EXPECT_EQ(0, number(gpu, AMDGPU_INFO_VBIOS, AMDGPU_INFO_VBIOS_SIZE));
	EXPECT_EQ(0, number(gpu, AMDGPU_INFO_VBIOS, AMDGPU_INFO_VBIOS_INFO));
	EXPECT_EQ(-EINVAL, number(gpu, AMDGPU_INFO_VBIOS, AMDGPU_INFO_VBIOS_IMAGE));
	EXPECT_EQ(0, number(gpu, AMDGPU_INFO_FW_VERSION, AMDGPU_INFO_FW_VCN));
	EXPECT_EQ(-EINVAL, number(gpu, AMDGPU_INFO_FW_VERSION, 0x100));
	EXPECT_EQ(-EINVAL, number(gpu, AMDGPU_INFO_HW_IP_COUNT, AMDGPU_HW_IP_VCN_DEC));
	EXPECT_EQ(-EINVAL, number(gpu, AMDGPU_INFO_HW_IP_INFO, 0x100));
	EXPECT_EQ(-EINVAL, number(gpu, AMDGPU_INFO_RAS_ENABLED_FEATURES, 0));
	EXPECT_EQ(-EINVAL, number(gpu, AMDGPU_INFO_VIDEO_CAPS, 0));
	EXPECT_EQ(-EFAULT, number(gpu, AMDGPU_INFO_READ_MMR_REG, 1));
	EXPECT_EQ(-EINVAL, ask(gpu, AMDGPU_INFO_VRAM_USAGE, 0, NULL, 8));

	for (uint32_t type = AMDGPU_HW_IP_GFX; type <= AMDGPU_HW_IP_COMPUTE; type++) {
		ASSERT_EQ(0, ask(gpu, AMDGPU_INFO_HW_IP_INFO, type, &engine, sizeof(engine)));
		EXPECT_EQ(0, engine.available_rings);
	}
}

KFD_TEST(gpu, a_sparse_range_uses_no_vram)
{
	const long long before = number(&self->gpu, AMDGPU_INFO_VRAM_USAGE, 0);

	ASSERT_EQ(0, CALL(self->gpu.render, KFDX_DRM_IOCTL_GEM_VA, kfdx_gem_va,
			  .operation = AMDGPU_VA_OP_MAP, .flags = AMDGPU_VM_PAGE_PRT,
			  .va_address = 1ULL << 32, .map_size = 1ULL << 45));
	EXPECT_GE(before, number(&self->gpu, AMDGPU_INFO_VRAM_USAGE, 0));
}

KFD_TEST(gpu, fdinfo_counts_a_buffer_once_for_its_creator)
{
	const int render = self->gpu.render, other = gpu_open_render(&self->gpu);
	struct drm_prime_handle prime = { .flags = DRM_RDWR };
	struct buffer vram, gtt;
	uint32_t handle;

	ASSERT_EQ(0, buffer_create(&self->gpu, &vram, SIZE, VRAM));
	ASSERT_EQ(0, buffer_create(&self->gpu, &gtt, 2 * SIZE, GTT));
	ASSERT_EQ(0, gem_create(render, 4 * SIZE, AMDGPU_GEM_DOMAIN_VRAM, 0, &prime.handle));
	ASSERT_EQ(0, gem_create(other, 8 * SIZE, AMDGPU_GEM_DOMAIN_GTT, 0, &handle));
	ASSERT_EQ(0, call(render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
	ASSERT_EQ(0, call(other, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));

	EXPECT_EQ(5 * SIZE / 1024, usage(render, "drm-memory-vram:"));
	EXPECT_EQ(2 * SIZE / 1024, usage(render, "drm-resident-gtt:"));
	EXPECT_EQ(0, usage(other, "drm-memory-vram:"));
	EXPECT_EQ(8 * SIZE / 1024, usage(other, "drm-total-gtt:"));
	EXPECT_NE(usage(render, "drm-client-id:"), usage(other, "drm-client-id:"));

	ASSERT_EQ(0, buffer_destroy(&self->gpu, &vram));
	ASSERT_EQ(0, buffer_destroy(&self->gpu, &gtt));
	EXPECT_EQ(4 * SIZE / 1024, usage(render, "drm-memory-vram:"));
	EXPECT_EQ(0, usage(render, "drm-memory-gtt:"));
}

static bool load_becomes(const struct gpu *gpu, long long percent)
{
	for (int ms = 0; ms < PATIENCE_MS; ms += GLANCE_MS) {
		if (number(gpu, AMDGPU_INFO_SENSOR, AMDGPU_INFO_SENSOR_GPU_LOAD) == percent)
			return true;
		usleep(GLANCE_MS * 1000);
	}
	return false;
}

KFD_TEST(gpu, engine_time_grows_only_while_its_own_queue_works)
{
	const int render = self->gpu.render, bystander = gpu_open_render(&self->gpu);
	struct buffer flag;
	struct queue queue;
	long long time;

	ASSERT_EQ(0, buffer_create(&self->gpu, &flag, PAGE, GTT));
	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	ASSERT_TRUE(load_becomes(&self->gpu, 0));

	/* SDMA's POLL_REGMEM, which waits for ever for a word of memory to equal 1. */
	const uint64_t address = (uintptr_t)flag.data;
	const uint32_t poll[] = { 8 | 3 << 28 | 1U << 31, address, address >> 32, 1, ~0U, 0xfff0004 };

	queue_submit(&queue, poll, sizeof(poll));
	ASSERT_TRUE(load_becomes(&self->gpu, 100));
	time = usage(render, "drm-engine-dma:");
	sleep(1);
	EXPECT_LT(time + 990000000, usage(render, "drm-engine-dma:"));

	*(uint32_t *)flag.data = 1;
	ASSERT_TRUE(load_becomes(&self->gpu, 0));
	time = usage(render, "drm-engine-dma:");
	sleep(1); /* An idle queue may wake for a moment, to look for work. */
	EXPECT_GT(time + 500000000, usage(render, "drm-engine-dma:"));
	EXPECT_EQ(0, usage(render, "drm-engine-compute:"));
	EXPECT_EQ(0, usage(bystander, "drm-engine-dma:"));
}

static long long eviction_time(const struct gpu *gpu)
{
	return read_number("/sys/class/kfd/kfd/proc/%d/stats_%u/evicted_ms", getpid(), gpu->id);
}

KFD_TEST(gpu, the_time_of_an_eviction_is_counted)
{
	struct buffer userptr;
	struct queue queue;

	ASSERT_EQ(0, buffer_create(&self->gpu, &userptr, PAGE, USERPTR));
	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	queue_store(&queue, userptr.data, 1);
	ASSERT_TRUE(eventually_holds(userptr.data, 1));
	ASSERT_EQ(0, eviction_time(&self->gpu));

	ASSERT_EQ(0, mprotect(userptr.data, PAGE, PROT_READ));
	usleep(200000);
	ASSERT_EQ(0, mprotect(userptr.data, PAGE, PROT_READ | PROT_WRITE));
	queue_store(&queue, userptr.data, 2);
	ASSERT_TRUE(eventually_holds(userptr.data, 2));
	EXPECT_LE(200, eviction_time(&self->gpu));
}

TEST_HARNESS_MAIN
