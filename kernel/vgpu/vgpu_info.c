// SPDX-License-Identifier: GPL-2.0
/*
 * AMDGPU_INFO: the queries that libdrm, ROCm and monitoring tools put to a DRM node. Memory
 * use and load are measured, and the rest is the profile's. For what a virtual GPU lacks, such
 * as a thermometer or a video BIOS, the answer is the one that Linux gives on a card without it.
 */
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include <kfdkit/amdgpu_ext.h>

#include "amdkfd/kfd_cs.h"
#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_job.h"
#include "amdkfd/kfd_load.h"
#include "amdkfd/kfd_quota.h"
#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_vm.h"
#include "vgpu.h"
#include "vgpu_info.h"

#define VGPU_UP_TO(member)	offsetofend(struct drm_amdgpu_info_device, member)

/* DEV_INFO with the members that came after Linux 6.1, so that it is the same on every kernel. */
union vgpu_device_info {
	struct drm_amdgpu_info_device base;
	struct {
		u8 before_pcie_gen[VGPU_UP_TO(num_hw_gfx_contexts)];
		u32 pcie_gen;
	};
	struct {
		u8 before_pcie_num_lanes[VGPU_UP_TO(max_gs_waves_per_vgt)];
		u32 pcie_num_lanes;
	};
	struct {
		u8 before_min_clocks[VGPU_UP_TO(tcc_disabled_mask)];
		u64 min_engine_clock;
		u64 min_memory_clock;
		u32 gfx11_caches[6];
		u64 mall_size;
		u32 for_graphics[6];
	};
};

/* The registers that libdrm reads. They describe tiling, and rasterisers, which are absent. */
static const struct vgpu_registers {
	u32 first;
	u32 count;
	const u32 *values;	/* NULL if all are 0 */
	bool needs_tiling_tables;
} vgpu_registers[] = {
	{ 0x263e, 1 },						/* GB_ADDR_CONFIG */
	{ 0x263d, 1, NULL, true },				/* CC_RB_BACKEND_DISABLE */
	{ 0x2644, KFD_TILE_MODES, kfd_tile_modes, true },	/* GB_TILE_MODE */
	{ 0x2664, KFD_MACRO_TILE_MODES, NULL, true },		/* GB_MACROTILE_MODE */
	{ 0xa0d4, 2, NULL, true },				/* PA_SC_RASTER_CONFIG */
	{ 0x09d8, 1, NULL, true },				/* MC_ARB_RAMCFG */
};

union vgpu_info {
	u32 word;
	u64 number;
	u32 registers[KFD_TILE_MODES];
	u32 max_buffers[KFDX_HW_IP_TYPES];
	union vgpu_device_info device;
	struct drm_amdgpu_info_firmware firmware;
	struct drm_amdgpu_info_gds gds;
	struct drm_amdgpu_info_hw_ip engine;
	struct drm_amdgpu_info_vbios vbios;
	struct drm_amdgpu_info_vram_gtt sizes;
	struct drm_amdgpu_memory_info memory;
};

/* Each function that returns int fills in an answer and returns its size, or a negative errno. */
static int vgpu_answer_word(union vgpu_info *out, u32 word)
{
	out->word = word;
	return sizeof(out->word);
}

static int vgpu_answer_number(union vgpu_info *out, u64 number)
{
	out->number = number;
	return sizeof(out->number);
}

/* One row of the table must have all the registers. */
static int vgpu_read_registers(const struct kfd_device *dev, u32 first, u32 count, u32 *out)
{
	const struct vgpu_registers *run;

	for (run = vgpu_registers; run < vgpu_registers + ARRAY_SIZE(vgpu_registers); run++) {
		if (first < run->first || (u64)first + count > run->first + run->count ||
		    (run->needs_tiling_tables && !kfd_device_has(dev, KFDKIT_TILING_TABLES)))
			continue;
		if (run->values)
			memcpy(out, &run->values[first - run->first], count * sizeof(*out));
		else
			memset32(out, 0, count);
		return count * sizeof(*out);
	}
	return kfd_refuse(-EFAULT, "%u registers from %#x cannot be read", count, first);
}

static void vgpu_describe_device(union vgpu_device_info *all, const struct kfd_device *dev)
{
	const struct kfdkit_gpu_profile *info = &dev->info;
	unsigned int cu, arrays = info->shader_engines * info->arrays_per_engine;
	struct drm_amdgpu_info_device *out = &all->base;

	all->pcie_gen = info->pcie_generation;
	all->pcie_num_lanes = VGPU_PCIE_LANES;
	all->min_engine_clock = info->clock_mhz * 1000;
	all->min_memory_clock = info->vram_clock_mhz * 1000;
	all->mall_size = (u64)info->l3_kib * SZ_1K;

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

/*
 * Only SDMA takes jobs. That there is no graphics or compute ring is also what makes Mesa's
 * radeonsi decline the GPU, which it picks by the PCI vendor alone.
 */
static int vgpu_describe_engine(struct drm_amdgpu_info_hw_ip *out, const struct kfd_device *dev,
				u32 type, u32 instance)
{
	if (type >= KFDX_HW_IP_TYPES || instance >= AMDGPU_HW_IP_INSTANCE_MAX_COUNT)
		return kfd_refuse(-EINVAL, "there is no engine %u of type %u", instance, type);

	if (type == AMDGPU_HW_IP_DMA) {
		out->hw_ip_version_major = dev->target->emulation->sdma.version;
		out->ib_start_alignment = 256;
		out->ib_size_alignment = sizeof(u32);
		out->available_rings = BIT(KFD_CS_SDMA_RINGS) - 1;
	}
	return sizeof(*out);
}

static u32 vgpu_sdma_engines(const struct kfd_device *dev)
{
	return dev->info.sdma_engines + dev->info.xgmi_sdma_engines;
}

static int vgpu_count_engines(union vgpu_info *out, const struct kfd_device *dev, u32 type)
{
	switch (type) {
	case AMDGPU_HW_IP_GFX:	/* one block of hardware has both kinds of ring */
	case AMDGPU_HW_IP_COMPUTE:
		return vgpu_answer_word(out, 1);
	case AMDGPU_HW_IP_DMA:
		return vgpu_answer_word(out, vgpu_sdma_engines(dev));
	default:
		return kfd_refuse(-EINVAL, "there is no engine of type %u", type);
	}
}

/* The versions are those in KFD's topology. Version 0 means that there is no such firmware. */
static int vgpu_describe_firmware(struct drm_amdgpu_info_firmware *out, const struct kfd_device *dev,
				  const struct drm_amdgpu_query_fw *query)
{
	u32 type = query->fw_type;

	if (!type || type > KFDX_LAST_FIRMWARE || query->ip_instance ||
	    (type == AMDGPU_INFO_FW_GFX_MEC && query->index > 1) ||
	    (type == AMDGPU_INFO_FW_SDMA && query->index >= vgpu_sdma_engines(dev)))
		return kfd_refuse(-EINVAL, "there is no firmware %u of type %#x", query->index, type);

	if (type == AMDGPU_INFO_FW_GFX_MEC && !query->index)
		out->ver = dev->info.mec_firmware;
	else if (type == AMDGPU_INFO_FW_SDMA)
		out->ver = dev->info.sdma_firmware;
	return sizeof(*out);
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

static int vgpu_describe_vbios(union vgpu_info *out, u32 type)
{
	if (type == AMDGPU_INFO_VBIOS_SIZE)
		return vgpu_answer_word(out, 0);
	if (type == AMDGPU_INFO_VBIOS_INFO)
		return sizeof(out->vbios);
	return kfd_refuse(-EINVAL, "there is no video BIOS to read");
}

static int vgpu_read_sensor(union vgpu_info *out, struct kfd_device *dev, u32 type)
{
	switch (type) {
	case AMDGPU_INFO_SENSOR_GPU_LOAD:
		return vgpu_answer_word(out, kfd_load_percent(&dev->load));
	case AMDGPU_INFO_SENSOR_GFX_SCLK:
	case AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_SCLK:
	case KFDX_SENSOR_PEAK_GFX_SCLK:
		return vgpu_answer_word(out, dev->info.clock_mhz);
	case AMDGPU_INFO_SENSOR_GFX_MCLK:
	case AMDGPU_INFO_SENSOR_STABLE_PSTATE_GFX_MCLK:
	case KFDX_SENSOR_PEAK_GFX_MCLK:
		return vgpu_answer_word(out, dev->info.vram_clock_mhz);
	default:
		return kfd_refuse(-EINVAL, "there is no sensor %u", type);
	}
}

static int vgpu_answer(struct kfd_device *dev, const struct drm_amdgpu_info *args,
		       union vgpu_info *out)
{
	switch (args->query) {
	case AMDGPU_INFO_ACCEL_WORKING:
		return vgpu_answer_word(out, 1);
	case AMDGPU_INFO_READ_MMR_REG:
		return vgpu_read_registers(dev, args->read_mmr_reg.dword_offset,
					   args->read_mmr_reg.count, out->registers);
	case AMDGPU_INFO_TIMESTAMP:
		return vgpu_answer_number(out, vgpu_clock());
	case AMDGPU_INFO_DEV_INFO:
		vgpu_describe_device(&out->device, dev);
		return sizeof(out->device);
	case AMDGPU_INFO_HW_IP_INFO:
		return vgpu_describe_engine(&out->engine, dev, args->query_hw_ip.type,
					    args->query_hw_ip.ip_instance);
	case AMDGPU_INFO_HW_IP_COUNT:
		return vgpu_count_engines(out, dev, args->query_hw_ip.type);
	case KFDX_INFO_MAX_IBS:
		out->max_buffers[AMDGPU_HW_IP_DMA] = KFD_JOB_MAX_BUFFERS;
		return sizeof(out->max_buffers);
	case AMDGPU_INFO_FW_VERSION:
		return vgpu_describe_firmware(&out->firmware, dev, &args->query_fw);
	case AMDGPU_INFO_VBIOS:
		return vgpu_describe_vbios(out, args->vbios_info.type);
	case AMDGPU_INFO_SENSOR:
		return vgpu_read_sensor(out, dev, args->sensor_info.type);
	case AMDGPU_INFO_GDS_CONFIG:
		if (kfd_device_has(dev, KFDKIT_GWS))
			out->gds.gws_per_compute_partition = KFDKIT_GWS_RESOURCES;
		return sizeof(out->gds);
	case AMDGPU_INFO_MEMORY:
		out->memory.vram = vgpu_describe_heap(kfd_device_vram_size(dev),
						      kfd_device_vram_used(dev));
		out->memory.cpu_accessible_vram =
			vgpu_describe_heap(kfd_device_visible_vram_size(dev),
					   kfd_device_visible_vram_used(dev));
		out->memory.gtt = vgpu_describe_heap(kfd_gtt_size(), kfd_gtt_used());
		return sizeof(out->memory);
	case AMDGPU_INFO_VRAM_GTT:
		out->sizes.vram_size = kfd_device_vram_size(dev);
		out->sizes.vram_cpu_accessible_size = kfd_device_visible_vram_size(dev);
		out->sizes.gtt_size = kfd_gtt_size();
		return sizeof(out->sizes);
	case AMDGPU_INFO_VRAM_USAGE:
		return vgpu_answer_number(out, kfd_device_vram_used(dev));
	case AMDGPU_INFO_VIS_VRAM_USAGE:
		return vgpu_answer_number(out, kfd_device_visible_vram_used(dev));
	case AMDGPU_INFO_GTT_USAGE:
		return vgpu_answer_number(out, kfd_gtt_used());
	/* These count moves and losses of buffers. Here a buffer stays where it was created. */
	case AMDGPU_INFO_NUM_BYTES_MOVED:
	case AMDGPU_INFO_NUM_EVICTIONS:
	case AMDGPU_INFO_NUM_VRAM_CPU_PAGE_FAULTS:
		return vgpu_answer_number(out, 0);
	case AMDGPU_INFO_VRAM_LOST_COUNTER:
		return vgpu_answer_word(out, 0);
	default:
		return kfd_refuse(-EINVAL, "query %#x is not supported", args->query);
	}
}

int vgpu_info_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct drm_amdgpu_info *args = data;
	union vgpu_info answer;
	int size;

	if (!args->return_pointer || !args->return_size)
		return kfd_refuse(-EINVAL, "there is no room for the answer to query %#x", args->query);

	memset(&answer, 0, sizeof(answer));
	size = vgpu_answer(to_kfd_device(drm), args, &answer);
	if (size < 0)
		return size;
	return copy_to_user(u64_to_user_ptr(args->return_pointer), &answer,
			    min_t(u32, args->return_size, size)) ? -EFAULT : 0;
}
