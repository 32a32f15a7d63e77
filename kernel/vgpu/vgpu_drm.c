// SPDX-License-Identifier: GPL-2.0
/*
 * The GPU's DRM nodes. They speak as much of amdgpu's interface as libdrm_amdgpu
 * and ROCr use, are where buffers are mapped, and take SDMA jobs.
 */
#include <linux/module.h>
#include <linux/uaccess.h>

#include <drm/amdgpu_drm.h>
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_prime.h>

#include "amdkfd/kfd_cs.h"
#include "amdkfd/kfd_drm.h"
#include "amdkfd/kfd_gem.h"
#include "amdkfd/kfd_quota.h"
#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_render.h"
#include "amdkfd/kfd_share.h"
#include "amdkfd/kfd_vm.h"
#include "compat/compat.h"
#include "vgpu.h"
#include "vgpu_drm.h"

/* The registers that libdrm reads. They describe tiling and rasterisers, and there are none. */
static const struct vgpu_registers {
	u32 first;
	u32 count;
	u32 value;
	bool needs_tiling_tables;
} vgpu_registers[] = {
	{ 0x263e, 1 },						/* GB_ADDR_CONFIG */
	{ 0x263d, 1, 0, true },					/* CC_RB_BACKEND_DISABLE */
	{ 0x2644, KFD_TILE_MODES, KFD_TILE_MODE_LINEAR, true },	/* GB_TILE_MODE */
	{ 0x2664, KFD_MACRO_TILE_MODES, 0, true },		/* GB_MACROTILE_MODE */
	{ 0xa0d4, 2, 0, true },					/* PA_SC_RASTER_CONFIG */
	{ 0x09d8, 1, 0, true },					/* MC_ARB_RAMCFG */
};

union vgpu_info {
	u32 word;
	u64 number;
	u32 registers[KFD_TILE_MODES];
	struct drm_amdgpu_info_device device;
	struct drm_amdgpu_info_hw_ip engine;
	struct drm_amdgpu_memory_info memory;
};

/* Returns the size of the answer, or zero unless one row of the table has all the registers. */
static size_t vgpu_read_registers(const struct kfd_device *dev, u32 first, u32 count, u32 *out)
{
	const struct vgpu_registers *run;

	for (run = vgpu_registers; run < vgpu_registers + ARRAY_SIZE(vgpu_registers); run++) {
		if (first < run->first || (u64)first + count > run->first + run->count ||
		    (run->needs_tiling_tables && !kfd_device_has(dev, KFDKIT_TILING_TABLES)))
			continue;
		memset32(out, run->value, count);
		return count * sizeof(*out);
	}
	return 0;
}

static void vgpu_describe_device(struct drm_amdgpu_info_device *out, const struct kfd_device *dev)
{
	const struct kfdkit_gpu_profile *info = &dev->info;
	unsigned int cu, arrays = info->shader_engines * info->arrays_per_engine;

	out->device_id = info->pci_device;
	out->chip_rev = info->asic_revision;
	out->external_rev = info->external_revision;
	out->pci_rev = info->pci_revision;
	out->family = info->drm_family;
	out->ids_flags = info->apu ? AMDGPU_IDS_FLAGS_FUSION : 0;
	out->num_shader_engines = info->shader_engines;
	out->num_shader_arrays_per_engine = info->arrays_per_engine;
	out->num_cu_per_sh = info->cu_slots_per_array;
	out->cu_active_number = info->compute_units;
	out->wave_front_size = dev->target->cu->wave_size;
	out->gpu_counter_freq = NSEC_PER_MSEC / VGPU_CLOCK_PERIOD_NS;
	out->max_engine_clock = info->clock_mhz * 1000;
	out->max_memory_clock = info->vram_clock_mhz * 1000;
	out->vram_bit_width = info->vram_bus_bits;
	out->virtual_address_offset = KFD_VM_BASE;
	out->virtual_address_max = kfd_vm_layout(dev).end;
	out->virtual_address_alignment = PAGE_SIZE;
	out->pte_fragment_size = SZ_2M;
	out->gart_page_size = PAGE_SIZE;

	/* cu_bitmap has rows for four shader engines. Further ones continue in the next columns. */
	for (cu = 0; cu < info->compute_units; cu++) {
		unsigned int engine = cu % arrays / info->arrays_per_engine;
		unsigned int array = cu % info->arrays_per_engine;

		out->cu_bitmap[engine % 4][array + engine / 4] |= BIT(cu / arrays);
	}
}

/* Only SDMA takes jobs. */
static void vgpu_describe_engine(struct drm_amdgpu_info_hw_ip *out, const struct kfd_device *dev,
				 u32 type)
{
	if (type != AMDGPU_HW_IP_DMA)
		return;

	out->hw_ip_version_major = dev->target->emulation->sdma.version;
	out->ib_start_alignment = 256;
	out->ib_size_alignment = sizeof(u32);
	out->available_rings = BIT(KFD_CS_SDMA_RINGS) - 1;
}

static struct drm_amdgpu_heap_info vgpu_describe_heap(u64 size, u64 used)
{
	return (struct drm_amdgpu_heap_info) {
		.total_heap_size = size,
		.usable_heap_size = size,
		.heap_usage = used,
		.max_allocation = size,
	};
}

/* Returns the size of the answer, or zero if there is none. */
static size_t vgpu_answer(struct kfd_device *dev, const struct drm_amdgpu_info *args,
			  union vgpu_info *out)
{
	switch (args->query) {
	case AMDGPU_INFO_ACCEL_WORKING:
		out->word = 1;
		return sizeof(out->word);
	case AMDGPU_INFO_READ_MMR_REG:
		return vgpu_read_registers(dev, args->read_mmr_reg.dword_offset,
					   args->read_mmr_reg.count, out->registers);
	case AMDGPU_INFO_TIMESTAMP:
		out->number = vgpu_clock();
		return sizeof(out->number);
	case AMDGPU_INFO_DEV_INFO:
		vgpu_describe_device(&out->device, dev);
		return sizeof(out->device);
	case AMDGPU_INFO_HW_IP_INFO:
		vgpu_describe_engine(&out->engine, dev, args->query_hw_ip.type);
		return sizeof(out->engine);
	case AMDGPU_INFO_MEMORY:
		out->memory.vram = vgpu_describe_heap(kfd_device_vram_size(dev),
						      kfd_device_vram_used(dev));
		out->memory.cpu_accessible_vram =
			vgpu_describe_heap(kfd_device_visible_vram_size(dev),
					   kfd_device_visible_vram_used(dev));
		out->memory.gtt = vgpu_describe_heap(kfd_gtt_size(), kfd_gtt_used());
		return sizeof(out->memory);
	default:
		return 0;
	}
}

static int vgpu_info_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_amdgpu_info *args = data;
	union vgpu_info answer;
	size_t size;

	memset(&answer, 0, sizeof(answer));
	size = min_t(size_t, args->return_size, vgpu_answer(to_kfd_device(drm), args, &answer));
	if (!size)
		return kfd_refuse(-EINVAL, "query %#x has no answer, or no room for one", args->query);
	return copy_to_user(u64_to_user_ptr(args->return_pointer), &answer, size) ? -EFAULT : 0;
}

static const struct drm_ioctl_desc vgpu_drm_ioctls[] = {
	DRM_IOCTL_DEF_DRV(AMDGPU_INFO, vgpu_info_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(AMDGPU_GEM_CREATE, kfd_gem_create_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(AMDGPU_GEM_OP, kfd_gem_op_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(AMDGPU_GEM_METADATA, kfd_gem_metadata_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(AMDGPU_GEM_MMAP, kfd_gem_mmap_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(AMDGPU_GEM_VA, kfd_gem_va_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(AMDGPU_CTX, kfd_cs_ctx_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(AMDGPU_BO_LIST, kfd_cs_bo_list_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(AMDGPU_CS, kfd_cs_submit_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(AMDGPU_WAIT_CS, kfd_cs_wait_ioctl, DRM_AUTH | DRM_RENDER_ALLOW),
};

static const struct file_operations vgpu_drm_fops = {
	.owner = THIS_MODULE,
	.open = drm_open,
	.release = kfd_drm_release,
	.unlocked_ioctl = kfd_drm_ioctl,
	.mmap = kfd_drm_mmap,
	.poll = drm_poll,
	.read = drm_read,
	.llseek = noop_llseek,
#ifdef FOP_UNSIGNED_OFFSET
	.fop_flags = FOP_UNSIGNED_OFFSET,
#endif
};

/* libdrm_amdgpu insists on major version 3. Our own name keeps Mesa from binding. */
const struct drm_driver vgpu_drm_driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER,
	.fops = &vgpu_drm_fops,
	.open = kfd_drm_open,
	.postclose = kfd_drm_postclose,
	.ioctls = vgpu_drm_ioctls,
	.num_ioctls = ARRAY_SIZE(vgpu_drm_ioctls),
	.prime_handle_to_fd = drm_gem_prime_handle_to_fd,
	.prime_fd_to_handle = kfd_dmabuf_fd_to_handle,
	.gem_prime_import = kfd_dmabuf_import,
	.name = VGPU_DRIVER_NAME,
	.desc = "kfdkit virtual GPU",
#ifdef HAVE_DRM_DRIVER_DATE
	.date = "0",
#endif
	.major = 3,
};
