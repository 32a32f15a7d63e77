/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The GPUs that the module can pretend to be. The module and the tools read
 * this one table, so it has to stay valid as both C and C++.
 */
#ifndef KFDKIT_GPU_PROFILES_H
#define KFDKIT_GPU_PROFILES_H

#include <linux/types.h>

#define KFDKIT_MAX_GPUS 8

/* A GPU is named by its profile, optionally followed by this and a number. */
#define KFDKIT_VRAM_OPTION ":vram_mib="
#define KFDKIT_MIN_VRAM_MIB 16
#define KFDKIT_MAX_VRAM_MIB (1024 * 1024)

struct kfdkit_gpu_profile {
	const char *name;		/* as users spell it */
	const char *description;
	const char *asic_name;		/* the topology node's name */
	__u32 gfx_target_version;	/* major * 10000 + minor * 100 + stepping */

	__u16 pci_device;
	__u8 pci_revision;
	__u32 drm_family;
	__u32 asic_revision;
	__u32 external_revision;
	__u32 sram_ecc;
	__u32 xnack;			/* a process may turn on retries after page faults */

	__u32 compute_units;
	__u32 shader_engines;
	__u32 arrays_per_engine;
	__u32 cu_slots_per_array;
	__u32 simds_per_cu;
	__u32 waves_per_simd;
	__u32 wave_size;
	__u32 vgpr_kib_per_cu;
	__u32 clock_mhz;

	__u32 vram_mib;
	__u32 vram_bus_bits;
	__u32 vram_clock_mhz;
	__u32 l2_kib;

	__u32 compute_queues;
	__u32 sdma_engines;
	__u32 xgmi_sdma_engines;
	__u32 queues_per_sdma_engine;
	__u32 mec_firmware;
	__u32 sdma_firmware;
};

/* The first entry is the default. */
static const struct kfdkit_gpu_profile kfdkit_gpu_profiles[] __attribute__((unused)) = {
	{
		.name = "mi210",
		.description = "AMD Instinct MI210",
		.asic_name = "aldebaran",
		.gfx_target_version = 90010,
		.pci_device = 0x740f,
		.pci_revision = 0x02,
		.drm_family = 141,
		.asic_revision = 1,
		.external_revision = 0x3d,
		.sram_ecc = 1,
		.xnack = 1,
		.compute_units = 104,
		.shader_engines = 8,
		.arrays_per_engine = 1,
		.cu_slots_per_array = 14,
		.simds_per_cu = 4,
		.waves_per_simd = 8,
		.wave_size = 64,
		.vgpr_kib_per_cu = 512,
		.clock_mhz = 1700,
		.vram_mib = 65520,
		.vram_bus_bits = 4096,
		.vram_clock_mhz = 1600,
		.l2_kib = 8192,
		.compute_queues = 24,
		.sdma_engines = 2,
		.xgmi_sdma_engines = 3,
		.queues_per_sdma_engine = 8,
		.mec_firmware = 92,
		.sdma_firmware = 9,
	},
};

#endif /* KFDKIT_GPU_PROFILES_H */
