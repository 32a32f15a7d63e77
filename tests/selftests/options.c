// SPDX-License-Identifier: MIT
/*
 * How a GPU's options and its profile change the ioctls and the topology. The prefix of a
 * test's name tells which two cards tests/gpus/options.sh plugs in for it.
 */
#include <stdio.h>

#include <drm/amdgpu_drm.h>
#include <linux/kfd_sysfs.h>

#include "fixture.h"

#define PUBLIC	KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC

FIXTURE(pair) {
	struct gpu first;
	struct gpu second;
};

FIXTURE_SETUP(pair)
{
	ASSERT_EQ(0, gpu_open(&self->first, 0));
	ASSERT_EQ(0, gpu_open(&self->second, 1));
}

FIXTURE_TEARDOWN(pair)
{
	gpu_close(&self->first);
	gpu_close(&self->second);
}

static long long part_property(unsigned int node, const char *part, int index, const char *key)
{
	char path[256];

	snprintf(path, sizeof(path), NODES "/%u/%s/%d/properties", node, part, index);
	return read_property(path, key);
}

static bool has_link(unsigned int from, unsigned int to)
{
	for (int i = 0; i < node_property(from, "io_links_count"); i++)
		if (part_property(from, "io_links", i, "node_to") == to)
			return true;
	for (int i = 0; i < node_property(from, "p2p_links_count"); i++)
		if (part_property(from, "p2p_links", i, "node_to") == to)
			return true;
	return false;
}

static bool has_capability(const struct gpu *gpu, long long bit)
{
	return node_property(gpu->node, "capability") & bit;
}

/* Allocates memory on @owner, and returns the result of mapping it on @peer. */
static int map_on_peer(const struct gpu *owner, const struct gpu *peer, uint32_t flags)
{
	const size_t size = flags & KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL ? 2 * PAGE : PAGE;
	struct buffer buffer = { .data = map_anonymous(size), .size = size };

	return memory_alloc(owner, &buffer, flags) ? -EIO : memory_map(peer, buffer.handle);
}

static struct drm_amdgpu_memory_info memory_info(const struct gpu *gpu)
{
	struct drm_amdgpu_memory_info info = {};

	CALL(gpu->render, DRM_IOCTL_AMDGPU_INFO, drm_amdgpu_info, .query = AMDGPU_INFO_MEMORY,
	     .return_pointer = (uintptr_t)&info, .return_size = sizeof(info));
	return info;
}

/* no_svm: both have svm=off. */

KFD_TEST(pair, no_svm_ioctls_are_refused)
{
	const int kfd = self->first.kfd;
	struct kfd_ioctl_svm_attribute attr = { KFD_IOCTL_SVM_ATTR_GRANULARITY, 0 };
	void *page = map_anonymous(PAGE);

	EXPECT_FALSE(has_capability(&self->first, HSA_CAP_SVMAPI_SUPPORTED));
	EXPECT_EQ(-EPERM, svm_call(kfd, KFD_IOCTL_SVM_OP_SET_ATTR, page, PAGE, &attr, 1));
	EXPECT_EQ(-EPERM, svm_call(kfd, KFD_IOCTL_SVM_OP_GET_ATTR, page, PAGE, &attr, 1));
	for (int mode = -1; mode <= 1; mode++)
		EXPECT_EQ(-EPERM, xnack_set(kfd, mode));
}

/* half_svm: only the first has svm=off. */

KFD_TEST(pair, half_svm_other_gpu_keeps_it_without_xnack)
{
	const int kfd = self->first.kfd;
	void *page = map_anonymous(PAGE);

	EXPECT_TRUE(has_capability(&self->second, HSA_CAP_SVMAPI_SUPPORTED));
	EXPECT_EQ(-EINVAL, svm_set(kfd, page, PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, self->first.id));
	EXPECT_EQ(0, svm_set(kfd, page, PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, self->second.id));
	EXPECT_EQ(-EPERM, xnack_set(kfd, 1));
}

/* no_p2p: the first has p2p=off. */

KFD_TEST(pair, no_p2p_peers_have_no_link)
{
	EXPECT_FALSE(has_link(self->first.node, self->second.node));
	EXPECT_FALSE(has_link(self->second.node, self->first.node));
	EXPECT_TRUE(has_link(self->first.node, 0));
	EXPECT_TRUE(has_link(0, self->first.node));
}

KFD_TEST(pair, no_p2p_peers_share_only_ram)
{
	EXPECT_EQ(-EINVAL, map_on_peer(&self->first, &self->second, VRAM));
	EXPECT_EQ(-EINVAL, map_on_peer(&self->second, &self->first, VRAM | PUBLIC));
	EXPECT_EQ(-EINVAL,
		  map_on_peer(&self->first, &self->second, KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL));
	EXPECT_EQ(-EINVAL,
		  map_on_peer(&self->first, &self->second, KFD_IOC_ALLOC_MEM_FLAGS_MMIO_REMAP));
	EXPECT_EQ(0, map_on_peer(&self->first, &self->second, GTT));
	EXPECT_EQ(0, map_on_peer(&self->first, &self->second, USERPTR));
}

KFD_TEST(pair, no_p2p_import_is_no_way_round)
{
	struct buffer buffer = { .data = map_anonymous(PAGE), .size = PAGE };
	struct kfdx_export_dmabuf_args export = {};
	struct kfd_ioctl_import_dmabuf_args import = {
		.va_addr = (uintptr_t)buffer.data, .gpu_id = self->second.id,
	};

	ASSERT_EQ(0, memory_alloc(&self->first, &buffer, VRAM));
	export.handle = buffer.handle;
	ASSERT_EQ(0, call(self->first.kfd, KFDX_IOC_EXPORT_DMABUF, &export));
	import.dmabuf_fd = export.dmabuf_fd;
	ASSERT_EQ(0, call(self->first.kfd, AMDKFD_IOC_IMPORT_DMABUF, &import));
	EXPECT_EQ(-EINVAL, memory_map(&self->second, import.handle));
	EXPECT_EQ(0, memory_map(&self->first, import.handle));
}

/* hive: both are in one hive, with p2p=off and bar=small. */

KFD_TEST(pair, hive_xgmi_carries_vram_but_no_registers)
{
	EXPECT_TRUE(has_link(self->first.node, self->second.node));
	EXPECT_EQ(0, map_on_peer(&self->first, &self->second, VRAM));
	EXPECT_EQ(-EINVAL,
		  map_on_peer(&self->first, &self->second, KFD_IOC_ALLOC_MEM_FLAGS_DOORBELL));
}

/* small_bar: the first has bar=small. Both have 1 GiB of VRAM. */

KFD_TEST(pair, small_bar_vram_is_private)
{
	struct buffer buffer = { .size = PAGE };

	EXPECT_EQ(HSA_MEM_HEAP_TYPE_FB_PRIVATE,
		  part_property(self->first.node, "mem_banks", 0, "heap_type"));
	EXPECT_EQ(1024 * MIB, part_property(self->first.node, "mem_banks", 0, "size_in_bytes"));
	EXPECT_EQ(-EINVAL, memory_alloc(&self->first, &buffer, VRAM | PUBLIC));
	EXPECT_EQ(0, memory_alloc(&self->first, &buffer, GTT | PUBLIC));
	EXPECT_EQ(0, memory_alloc(&self->second, &buffer, VRAM | PUBLIC));
}

KFD_TEST(pair, small_bar_links_and_peer_access_go_only_outwards)
{
	EXPECT_FALSE(has_link(0, self->first.node));
	EXPECT_FALSE(has_link(self->second.node, self->first.node));
	EXPECT_TRUE(has_link(self->first.node, 0));
	EXPECT_TRUE(has_link(self->first.node, self->second.node));
	EXPECT_EQ(-EINVAL, map_on_peer(&self->first, &self->second, VRAM));
	EXPECT_EQ(0, map_on_peer(&self->second, &self->first, VRAM));
}

KFD_TEST(pair, small_bar_drm_tells_what_the_cpu_sees)
{
	struct buffer buffer = { .size = 800 * MIB };
	struct drm_amdgpu_memory_info info;

	ASSERT_EQ(0, memory_alloc(&self->first, &buffer, VRAM));
	info = memory_info(&self->first);
	EXPECT_EQ(1024 * MIB, info.vram.total_heap_size);
	EXPECT_EQ(256 * MIB, info.cpu_accessible_vram.total_heap_size);
	EXPECT_EQ(32 * MIB, info.cpu_accessible_vram.heap_usage);
	info = memory_info(&self->second);
	EXPECT_EQ(1024 * MIB, info.cpu_accessible_vram.total_heap_size);
}

/* no_ipc: the first has ipc=off. */

KFD_TEST(pair, no_ipc_ioctls_are_unknown_and_dma_bufs_remain)
{
	struct buffer buffer = { .size = PAGE };
	const struct gpu *gpu = &self->second;

	ASSERT_EQ(0, memory_alloc(gpu, &buffer, VRAM));
	EXPECT_EQ(-ENOTTY, CALL(gpu->kfd, KFDX_IOC_IPC_EXPORT_HANDLE, kfdx_ipc_export_args,
				.handle = buffer.handle, .gpu_id = gpu->id));
	EXPECT_EQ(-ENOTTY, CALL(gpu->kfd, KFDX_IOC_IPC_IMPORT_HANDLE, kfdx_ipc_import_args,
				.gpu_id = gpu->id));
	EXPECT_EQ(0, CALL(gpu->kfd, KFDX_IOC_EXPORT_DMABUF, kfdx_export_dmabuf_args,
			  .handle = buffer.handle));
}

/* profiles: a w6800, and a barcelo with bar=small and 1 TiB of VRAM. */

static int set_cu_mask(const struct gpu *gpu, uint32_t low, uint32_t high)
{
	const uint32_t mask[] = { low, high };
	struct buffer save_area;
	struct queue queue;

	if (queue_prepare(gpu, &queue) ||
	    buffer_create(gpu, &save_area, queue_make_compute(gpu, &queue, NULL), VRAM))
		return -EIO;
	queue_make_compute(gpu, &queue, save_area.data);
	if (queue_start(gpu, &queue))
		return -EIO;
	return CALL(gpu->kfd, AMDKFD_IOC_SET_CU_MASK, kfd_ioctl_set_cu_mask_args,
		    queue.args.queue_id, 64, (uintptr_t)mask);
}

KFD_TEST(pair, profiles_cu_mask_keeps_pairs_together_from_gfx10_on)
{
	EXPECT_EQ(-EINVAL, set_cu_mask(&self->first, 1, 0));
	EXPECT_EQ(-EINVAL, set_cu_mask(&self->first, 6, 0));
	EXPECT_EQ(-EINVAL, set_cu_mask(&self->first, 3, 1U << 31));
	EXPECT_EQ(0, set_cu_mask(&self->first, 3, 12));
	EXPECT_EQ(0, set_cu_mask(&self->second, 1, 0));
}

static int wave_size(const struct gpu *gpu)
{
	struct drm_amdgpu_info_device info = {};

	return CALL(gpu->render, DRM_IOCTL_AMDGPU_INFO, drm_amdgpu_info,
		    .query = AMDGPU_INFO_DEV_INFO, .return_pointer = (uintptr_t)&info,
		    .return_size = sizeof(info)) ?: info.wave_front_size;
}

static int sdma_major_version(const struct gpu *gpu)
{
	struct drm_amdgpu_info_hw_ip info = {};

	return CALL(gpu->render, DRM_IOCTL_AMDGPU_INFO, drm_amdgpu_info,
		    .query = AMDGPU_INFO_HW_IP_INFO, .query_hw_ip.type = AMDGPU_HW_IP_DMA,
		    .return_pointer = (uintptr_t)&info, .return_size = sizeof(info)) ?:
	       info.hw_ip_version_major;
}

/* Linux drives the first with sdma_v5_2.c, and the second with sdma_v4_0.c. */
KFD_TEST(pair, profiles_drm_tells_the_wave_size_and_the_sdma_version)
{
	EXPECT_EQ(32, wave_size(&self->first));
	EXPECT_EQ(64, wave_size(&self->second));
	EXPECT_EQ(5, sdma_major_version(&self->first));
	EXPECT_EQ(4, sdma_major_version(&self->second));
}

KFD_TEST(pair, profiles_vram_of_an_apu_is_gtt)
{
	struct buffer buffer = { .size = ram_bytes() / 3 & ~(PAGE - 1) };

	EXPECT_GT(ram_bytes() / 2, available_vram(&self->second));
	EXPECT_EQ(0, memory_alloc(&self->second, &buffer, VRAM | PUBLIC));
	EXPECT_EQ(-ENOMEM, memory_alloc(&self->first, &buffer, GTT));
	EXPECT_EQ(0, map_on_peer(&self->second, &self->first, VRAM));
}

static bool eventually_busy(const struct gpu *gpu, int percent)
{
	const long long minor = node_property(gpu->node, "drm_render_minor");

	for (int ms = 0; ms < PATIENCE_MS; ms += 10) {
		if (read_number("/sys/class/drm/renderD%lld/device/gpu_busy_percent", minor) == percent)
			return true;
		usleep(10000);
	}
	return false;
}

KFD_TEST(pair, profiles_gpu_is_busy_while_a_queue_has_work)
{
	/* SDMA's POLL_REGMEM, until a word of memory equals 1. */
	uint32_t poll[] = { 8 | 3 << 28 | 1U << 31, 0, 0, 1, ~0U, 4 | 0xfff << 16 };
	struct buffer flag;
	struct queue queue;

	ASSERT_EQ(0, buffer_create(&self->first, &flag, PAGE, GTT));
	ASSERT_EQ(0, queue_create(&self->first, &queue));
	poll[1] = (uintptr_t)flag.data;
	poll[2] = (uintptr_t)flag.data >> 32;
	queue_submit(&queue, poll, sizeof(poll));
	EXPECT_TRUE(eventually_busy(&self->first, 100));
	EXPECT_TRUE(eventually_busy(&self->second, 0));
	__atomic_store_n((uint32_t *)flag.data, 1, __ATOMIC_RELEASE);
	EXPECT_TRUE(eventually_busy(&self->first, 0));
}

/* gfx8: the first is an rx580, and the second is newer. */

static int set_alternate_aperture(const struct gpu *gpu, uint64_t base, uint64_t size)
{
	return CALL(gpu->kfd, AMDKFD_IOC_SET_MEMORY_POLICY, kfd_ioctl_set_memory_policy_args,
		    .alternate_aperture_base = base, .alternate_aperture_size = size, .gpu_id = gpu->id);
}

/* The rules are those of Linux's set_cache_memory_policy_vi(). */
KFD_TEST(pair, gfx8_alternate_aperture_is_checked)
{
	EXPECT_EQ(0, set_alternate_aperture(&self->first, 16 * PAGE, 16 * PAGE));
	EXPECT_EQ(0, set_alternate_aperture(&self->first, PAGE, 0));
	EXPECT_EQ(-EINVAL, set_alternate_aperture(&self->first, PAGE, 16 * PAGE));
	EXPECT_EQ(-EINVAL, set_alternate_aperture(&self->first, 16 * PAGE, PAGE));
	EXPECT_EQ(-EINVAL, set_alternate_aperture(&self->first, 16 * PAGE, 1ULL << 47));
	EXPECT_EQ(0, set_alternate_aperture(&self->second, PAGE, PAGE));
}

TEST_HARNESS_MAIN
