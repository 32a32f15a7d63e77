/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The cards that the module can pretend to be. The module, kfdctl and the tests
 * read this one table, so it has to stay valid as both C and C++.
 *
 * A profile has only what varies from card to card. What all GPUs of its target
 * share, such as the wave size, XNACK and ECC, is in gpu_targets.h: see
 * kfdkit_profile_target(). docs/gpus.md says how to add a profile.
 */
#ifndef KFDKIT_GPU_PROFILES_H
#define KFDKIT_GPU_PROFILES_H

#include <kfdkit/gpu_targets.h>

#define KFDKIT_MAX_GPUS 8

/* The numbers are those of one die, which is one GPU to KFD. */
struct kfdkit_gpu_profile {
	const char *name;		/* as users spell it */
	const char *description;
	const char *asic_name;		/* the topology node's name */
	__u32 gfx_target_version;	/* selects the row of kfdkit_targets */
	__u32 dies;			/* on one card */
	__u32 apu;			/* its VRAM is set aside from the CPU's memory */

	__u16 pci_device;
	__u8 pci_revision;
	__u8 pcie_generation;
	__u32 drm_family;		/* AMDGPU_FAMILY_* */
	__u32 asic_revision;
	__u32 external_revision;

	__u32 compute_units;
	__u32 shader_engines;
	__u32 arrays_per_engine;
	__u32 cu_slots_per_array;	/* with those that the card has disabled */
	__u32 clock_mhz;

	__u32 vram_mib;
	__u32 vram_bus_bits;
	__u32 vram_clock_mhz;
	__u32 l2_kib;
	__u32 l3_kib;

	__u32 compute_queues;
	__u32 sdma_engines;
	__u32 xgmi_sdma_engines;
	__u32 queues_per_sdma_engine;
	__u32 mec_firmware;
	__u32 sdma_firmware;
	__u32 exceptions;		/* @mec_firmware is new enough to report exceptions */

	__u32 xgmi;			/* it can join a hive */
	__u32 xgmi_link_mbps;		/* zero where Linux reports none */
	/* How many links join two positions of a hive. If NULL, one joins any two. */
	const __u8 (*xgmi_wiring)[KFDKIT_MAX_GPUS];
};

/* Four packages on one board. Positions 2n and 2n + 1 are the dies of a package. */
KFDKIT_TABLE const __u8 kfdkit_mi250x_wiring[KFDKIT_MAX_GPUS][KFDKIT_MAX_GPUS] = {
	{ 0, 4, 1, 0, 0, 0, 2, 0 },
	{ 4, 0, 0, 1, 0, 1, 0, 0 },
	{ 1, 0, 0, 4, 2, 0, 0, 0 },
	{ 0, 1, 4, 0, 0, 0, 0, 1 },
	{ 0, 0, 2, 0, 0, 4, 1, 0 },
	{ 0, 1, 0, 0, 4, 0, 0, 1 },
	{ 2, 0, 0, 0, 1, 0, 0, 4 },
	{ 0, 0, 0, 1, 0, 1, 4, 0 },
};

/* The first entry is the default. */
KFDKIT_TABLE const struct kfdkit_gpu_profile kfdkit_gpu_profiles[] KFDKIT_MAYBE_UNUSED = {
	{
		.name = "mi210", .description = "AMD Instinct MI210",
		.asic_name = "aldebaran", .gfx_target_version = 90010, .dies = 1, .apu = 0,
		.pci_device = 0x740f, .pci_revision = 0x02, .pcie_generation = 4,
		.drm_family = 141, .asic_revision = 1, .external_revision = 0x3d,
		.compute_units = 104, .shader_engines = 8, .arrays_per_engine = 1,
		.cu_slots_per_array = 14, .clock_mhz = 1700,
		.vram_mib = 65520, .vram_bus_bits = 4096, .vram_clock_mhz = 1600,
		.l2_kib = 8192, .l3_kib = 0,
		.compute_queues = 24, .sdma_engines = 2, .xgmi_sdma_engines = 3,
		.queues_per_sdma_engine = 8, .mec_firmware = 92, .sdma_firmware = 9,
		.exceptions = 1,
		.xgmi = 1, .xgmi_link_mbps = 50000, .xgmi_wiring = NULL,
	},
	{
		.name = "mi250x", .description = "AMD Instinct MI250X, as two GPUs",
		.asic_name = "aldebaran", .gfx_target_version = 90010, .dies = 2, .apu = 0,
		.pci_device = 0x740c, .pci_revision = 0x01, .pcie_generation = 4,
		.drm_family = 141, .asic_revision = 1, .external_revision = 0x3d,
		.compute_units = 110, .shader_engines = 8, .arrays_per_engine = 1,
		.cu_slots_per_array = 14, .clock_mhz = 1700,
		.vram_mib = 65520, .vram_bus_bits = 4096, .vram_clock_mhz = 1600,
		.l2_kib = 8192, .l3_kib = 0,
		.compute_queues = 24, .sdma_engines = 2, .xgmi_sdma_engines = 3,
		.queues_per_sdma_engine = 8, .mec_firmware = 78, .sdma_firmware = 8,
		.exceptions = 1,
		.xgmi = 1, .xgmi_link_mbps = 50000, .xgmi_wiring = kfdkit_mi250x_wiring,
	},
	{
		.name = "mi50", .description = "AMD Instinct MI50",
		.asic_name = "vega20", .gfx_target_version = 90006, .dies = 1, .apu = 0,
		.pci_device = 0x66a1, .pci_revision = 0x02, .pcie_generation = 4,
		.drm_family = 141, .asic_revision = 0, .external_revision = 0x28,
		.compute_units = 60, .shader_engines = 4, .arrays_per_engine = 1,
		.cu_slots_per_array = 16, .clock_mhz = 1725,
		.vram_mib = 16368, .vram_bus_bits = 4096, .vram_clock_mhz = 1000,
		.l2_kib = 8192, .l3_kib = 0,
		.compute_queues = 24, .sdma_engines = 2, .xgmi_sdma_engines = 0,
		.queues_per_sdma_engine = 8, .mec_firmware = 469, .sdma_firmware = 145,
		.exceptions = 1,
		.xgmi = 1, .xgmi_link_mbps = 0, .xgmi_wiring = NULL,
	},
	{
		.name = "mi25", .description = "AMD Radeon Instinct MI25",
		.asic_name = "vega10", .gfx_target_version = 90000, .dies = 1, .apu = 0,
		.pci_device = 0x6860, .pci_revision = 0x00, .pcie_generation = 3,
		.drm_family = 141, .asic_revision = 0, .external_revision = 0x01,
		.compute_units = 64, .shader_engines = 4, .arrays_per_engine = 1,
		.cu_slots_per_array = 16, .clock_mhz = 1500,
		.vram_mib = 16368, .vram_bus_bits = 2048, .vram_clock_mhz = 945,
		.l2_kib = 4096, .l3_kib = 0,
		.compute_queues = 24, .sdma_engines = 2, .xgmi_sdma_engines = 0,
		.queues_per_sdma_engine = 2, .mec_firmware = 392, .sdma_firmware = 421,
		.exceptions = 0,
		.xgmi = 0, .xgmi_link_mbps = 0, .xgmi_wiring = NULL,
	},
	{
		.name = "barcelo", .description = "AMD Radeon Graphics of a Barcelo APU",
		.asic_name = "renoir", .gfx_target_version = 90012, .dies = 1, .apu = 1,
		.pci_device = 0x15e7, .pci_revision = 0x00, .pcie_generation = 3,
		.drm_family = 142, .asic_revision = 0, .external_revision = 0xa1,
		.compute_units = 7, .shader_engines = 1, .arrays_per_engine = 1,
		.cu_slots_per_array = 8, .clock_mhz = 1800,
		.vram_mib = 512, .vram_bus_bits = 128, .vram_clock_mhz = 1600,
		.l2_kib = 1024, .l3_kib = 0,
		.compute_queues = 24, .sdma_engines = 1, .xgmi_sdma_engines = 0,
		.queues_per_sdma_engine = 2, .mec_firmware = 471, .sdma_firmware = 40,
		.exceptions = 1,
		.xgmi = 0, .xgmi_link_mbps = 0, .xgmi_wiring = NULL,
	},
	{
		.name = "w6800", .description = "AMD Radeon Pro W6800",
		.asic_name = "sienna_cichlid", .gfx_target_version = 100300, .dies = 1, .apu = 0,
		.pci_device = 0x73a3, .pci_revision = 0x00, .pcie_generation = 4,
		.drm_family = 143, .asic_revision = 0, .external_revision = 0x28,
		.compute_units = 60, .shader_engines = 4, .arrays_per_engine = 2,
		.cu_slots_per_array = 10, .clock_mhz = 2555,
		.vram_mib = 32768, .vram_bus_bits = 256, .vram_clock_mhz = 1000,
		.l2_kib = 4096, .l3_kib = 131072,
		.compute_queues = 24, .sdma_engines = 4, .xgmi_sdma_engines = 0,
		.queues_per_sdma_engine = 8, .mec_firmware = 116, .sdma_firmware = 80,
		.exceptions = 1,
		.xgmi = 0, .xgmi_link_mbps = 0, .xgmi_wiring = NULL,
	},
	{
		.name = "rx580", .description = "AMD Radeon RX 580",
		.asic_name = "polaris10", .gfx_target_version = 80003, .dies = 1, .apu = 0,
		.pci_device = 0x67df, .pci_revision = 0xe7, .pcie_generation = 3,
		.drm_family = 130, .asic_revision = 0, .external_revision = 0x50,
		.compute_units = 36, .shader_engines = 4, .arrays_per_engine = 1,
		.cu_slots_per_array = 9, .clock_mhz = 1340,
		.vram_mib = 8192, .vram_bus_bits = 256, .vram_clock_mhz = 2000,
		.l2_kib = 2048, .l3_kib = 0,
		.compute_queues = 24, .sdma_engines = 2, .xgmi_sdma_engines = 0,
		.queues_per_sdma_engine = 2, .mec_firmware = 730, .sdma_firmware = 58,
		.exceptions = 0,
		.xgmi = 0, .xgmi_link_mbps = 0, .xgmi_wiring = NULL,
	},
};

/* Never NULL, and always an emulated target: tests/unit/targets checks each profile. */
static inline const struct kfdkit_target *
kfdkit_profile_target(const struct kfdkit_gpu_profile *profile)
{
	return kfdkit_find_target(profile->gfx_target_version);
}

#endif /* KFDKIT_GPU_PROFILES_H */
