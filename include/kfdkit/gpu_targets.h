/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What is true of every GPU of one gfx target, such as gfx90a. The module, the
 * thunk, the engine and kfdctl all read this table, so it is valid as both
 * kernel C and C++20. What varies from card to card is in gpu_profiles.h, and
 * PCI ids are in gpu_chips.h.
 *
 * Code asks a target for a named trait. It never compares version numbers, because
 * that would take a future GPU for the newest one that the code knows. A target
 * without a row is an error.
 *
 * A row has three parts:
 *  - struct kfdkit_target: what a driver or a runtime must know of the real GPU;
 *  - struct kfdkit_compute_unit: the resources of a compute unit (CU);
 *  - struct kfdkit_emulation: what the engine must know to stand in for the GPU.
 *    Only emulated targets have this part.
 *
 * The facts come from AMD's ISA manuals, LLVM's AMDGPU back end and its user guide,
 * Linux's amdgpu and amdkfd, and AMD's libhsakmt, ROCr and amd-dbgapi.
 * tests/unit/targets compares the table with clang.
 */
#ifndef KFDKIT_GPU_TARGETS_H
#define KFDKIT_GPU_TARGETS_H

#include <linux/types.h>

/*
 * The storage class of a table: one copy in a C++ program, one in each C file that reads it.
 * Only the kernel's build warns of a header's table that goes unused.
 */
#ifdef __KERNEL__
#define KFDKIT_TABLE static
#define KFDKIT_MAYBE_UNUSED __maybe_unused
#else
#include <stddef.h>
#define KFDKIT_TABLE inline
#define KFDKIT_MAYBE_UNUSED
#endif

#define KFDKIT_COUNT(array)	(sizeof(array) / sizeof(*(array)))
#define KFDKIT_BIT(number)	(1ULL << (number))

/*
 * The shader core: struct kfdkit_emulation's @encoding, @opcode_groups, @isa_traits and
 * @image_fields.
 */

/* Targets of one family have the same instruction formats and share a table of opcodes. */
enum kfdkit_encoding {
	KFDKIT_ENCODING_NONE,
	KFDKIT_ENCODING_GFX8,
	KFDKIT_ENCODING_GFX9,
	KFDKIT_ENCODING_GFX10,
};

/* Groups of opcodes that only some targets of an encoding family have. */
enum kfdkit_opcode_group {
	/* Interpolation, export, image sampling, and the other opcodes that CDNA dropped. */
	KFDKIT_OPCODES_GRAPHICS = 1 << 0,
	/* v_mad_mix*: mixed precision that is not fused. */
	KFDKIT_OPCODES_MAD_MIX = 1 << 1,
	/* v_dot*, v_fma_mix*, v_fmac_f32 and v_xnor_b32. */
	KFDKIT_OPCODES_DEEP_LEARNING = 1 << 2,
	/* v_dot*c and v_pk_fmac_f16, which add to their destination. */
	KFDKIT_OPCODES_ACCUMULATING_DOT = 1 << 3,
	/* v_mfma_* and v_accvgpr_*. */
	KFDKIT_OPCODES_MATRIX = 1 << 4,
	/* v_pk_fma_f32, v_pk_mul_f32, v_pk_add_f32 and v_pk_mov_b32. */
	KFDKIT_OPCODES_PACKED_F32 = 1 << 5,
	/* v_fmac_f64. It takes the VOP2 opcode of v_mul_legacy_f32, which moves to VOP3. */
	KFDKIT_OPCODES_FMAC_F64 = 1 << 6,
	/* Atomic addition of f32, packed f16 and f64 in memory, and minimum and maximum of f64. */
	KFDKIT_OPCODES_FLOAT_ATOMICS = 1 << 7,
	/* buffer_wbl2 and buffer_invl2. */
	KFDKIT_OPCODES_L2_CONTROL = 1 << 8,
};

/* ISA traits: ways in which one instruction behaves differently on different targets. */

/* A kernel may choose waves of 32 work-items. */
#define KFDKIT_ISA_WAVE32			KFDKIT_BIT(0)
/* Scalar operand 125 reads as zero and discards writes. */
#define KFDKIT_ISA_NULL_REGISTER		KFDKIT_BIT(1)
/* The bounds of the LDS and scratch apertures can be read as operands. */
#define KFDKIT_ISA_APERTURE_OPERANDS		KFDKIT_BIT(2)
/* Every wave has all the SGPRs, whatever its kernel declares. */
#define KFDKIT_ISA_ALL_SGPRS			KFDKIT_BIT(3)
/* The AGPRs are the upper part of a wave's VGPRs, from ACCUM_OFFSET on. */
#define KFDKIT_ISA_UNIFIED_VGPRS		KFDKIT_BIT(4)
/* VGPRs are allocated in pairs of the blocks that a kernel descriptor counts. */
#define KFDKIT_ISA_DOUBLE_VGPR_BLOCKS		KFDKIT_BIT(5)
/* A wave starts with all three work-item ids in v0, ten bits each. */
#define KFDKIT_ISA_PACKED_WORK_ITEM_IDS		KFDKIT_BIT(6)
/* The data of a memory instruction may be in AGPRs. MUBUF's TFE bit then says so. */
#define KFDKIT_ISA_AGPR_MEMORY_OPERANDS		KFDKIT_BIT(7)
/* Dot products take f16 denormals as zero, whatever the MODE register says. */
#define KFDKIT_ISA_DOT_FLUSHES_HALVES		KFDKIT_BIT(8)
/* Matrix instructions with f16 or bf16 inputs take denormals as zero. */
#define KFDKIT_ISA_MFMA_FLUSHES_HALVES		KFDKIT_BIT(9)
/* Minimum, maximum and median never flush denormals, whatever the MODE register says. */
#define KFDKIT_ISA_MIN_MAX_KEEP_DENORMALS	KFDKIT_BIT(10)
/* Some instructions with a 16-bit result leave the upper half of the register alone. */
#define KFDKIT_ISA_SOME_KEEP_HIGH_HALF		KFDKIT_BIT(11)
/* All instructions with a 16-bit result leave the upper half of the register alone. */
#define KFDKIT_ISA_ALL_KEEP_HIGH_HALF		KFDKIT_BIT(12)
/* v_cmpx writes EXEC and no other register. */
#define KFDKIT_ISA_CMPX_WRITES_ONLY_EXEC	KFDKIT_BIT(13)
/* ds_permute and ds_bpermute treat a wave of 64 as two waves of 32. */
#define KFDKIT_ISA_PERMUTES_WITHIN_32		KFDKIT_BIT(14)
/* M0 is an upper bound on the addresses of DS instructions. */
#define KFDKIT_ISA_M0_LIMITS_LDS		KFDKIT_BIT(15)
/* A buffer's NUM_RECORDS counts bytes even in an indexed access, unless it is swizzled. */
#define KFDKIT_ISA_BUFFER_SIZE_IN_BYTES		KFDKIT_BIT(16)
/* A buffer descriptor chooses its bounds check with OOB_SELECT. */
#define KFDKIT_ISA_BUFFER_OOB_SELECT		KFDKIT_BIT(17)
/* A buffer descriptor has one FORMAT field in place of DATA_FORMAT and NUM_FORMAT. */
#define KFDKIT_ISA_UNIFIED_BUFFER_FORMAT	KFDKIT_BIT(18)
/* FLAT_SCRATCH is a pair of SGPRs that holds a size and an offset into the queue's scratch. */
#define KFDKIT_ISA_FLAT_SCRATCH_OFFSET		KFDKIT_BIT(19)
/* FLAT_SCRATCH is a pair of SGPRs that holds an address. */
#define KFDKIT_ISA_FLAT_SCRATCH_POINTER		KFDKIT_BIT(20)
/* The d16 data of images and formatted buffers has one component in each register, not two. */
#define KFDKIT_ISA_UNPACKED_D16			KFDKIT_BIT(21)

/* Where the descriptors of images and samplers have their fields. */
enum kfdkit_image_fields {
	KFDKIT_IMAGE_FIELDS_GFX8,
	KFDKIT_IMAGE_FIELDS_GFX9,
	KFDKIT_IMAGE_FIELDS_GFX10,
};

/*
 * The command processors: the other members of struct kfdkit_emulation.
 */

enum kfdkit_packet_trait {
	/* A dispatch can load the first kernel arguments into SGPRs. */
	KFDKIT_PACKETS_PRELOAD_KERNARGS = 1 << 0,
	/* A slot of an AQL ring may hold PM4 packets with no AQL header before them. */
	KFDKIT_PACKETS_RAW_PM4_IN_AQL = 1 << 1,
	/* A PM4 indirect buffer must lie in executable memory. Linux waives this on gfx9. */
	KFDKIT_PACKETS_EXECUTABLE_IBS = 1 << 2,
	/* The doorbells and pointers of PM4 and SDMA queues wrap at the end of the ring. */
	KFDKIT_PACKETS_WRAPPING_POINTERS = 1 << 3,
};

/* How a preempted wave's registers and its control stack entries are laid out. */
enum kfdkit_save_layout {
	KFDKIT_SAVE_LAYOUT_GFX9,
	KFDKIT_SAVE_LAYOUT_GFX90A,	/* gfx9's, with AGPRs after the VGPRs */
	KFDKIT_SAVE_LAYOUT_GFX10,
};

/* The fields of SDMA packets whose width or meaning depends on the engine's version. */
struct kfdkit_sdma_format {
	__u8 version;			/* the major version that amdgpu reports */
	__u8 count_bias;		/* 1 if a count field holds the count minus one */
	__u8 byte_count_bits;
	__u8 dword_count_bits;
	__u8 depth_bits;		/* in a copy of a rectangle, as are the pitches */
	__u8 first_pitch_bit;
	__u8 last_pitch_bit;
};

struct kfdkit_emulation {
	__u32 elf_machine;		/* EF_AMDGPU_MACH, in the ELF header of its code */
	enum kfdkit_encoding encoding;
	__u32 opcode_groups;		/* enum kfdkit_opcode_group */
	__u64 isa_traits;		/* KFDKIT_ISA_* */
	enum kfdkit_image_fields image_fields;
	__u32 packet_traits;		/* enum kfdkit_packet_trait */
	enum kfdkit_save_layout save_layout;
	/* The VGPRs in each block that a descriptor counts. A wave of 32 has twice as many. */
	__u32 vgpr_block;
	/* The SGPRs that the waves of a SIMD share. 0 if they never limit occupancy. */
	__u32 sgprs_per_simd;
	__u32 lds_granule_bytes;
	/* Where COMPUTE_PGM_RSRC3 is, in dwords from COMPUTE_DISPATCH_INITIATOR. */
	__u32 rsrc3_register;
	struct kfdkit_sdma_format sdma;
};

KFDKIT_TABLE const struct kfdkit_emulation kfdkit_emulated_gfx803 = {
	.elf_machine = 0x2a,
	.encoding = KFDKIT_ENCODING_GFX8,
	.opcode_groups = KFDKIT_OPCODES_GRAPHICS,
	.isa_traits = KFDKIT_ISA_MIN_MAX_KEEP_DENORMALS | KFDKIT_ISA_M0_LIMITS_LDS |
		      KFDKIT_ISA_BUFFER_SIZE_IN_BYTES | KFDKIT_ISA_FLAT_SCRATCH_OFFSET |
		      KFDKIT_ISA_UNPACKED_D16,
	.image_fields = KFDKIT_IMAGE_FIELDS_GFX8,
	.packet_traits = KFDKIT_PACKETS_RAW_PM4_IN_AQL | KFDKIT_PACKETS_EXECUTABLE_IBS |
			 KFDKIT_PACKETS_WRAPPING_POINTERS,
	/* AMD's debugger library, which is our source for the layouts, does not know gfx8. */
	.save_layout = KFDKIT_SAVE_LAYOUT_GFX9,
	.vgpr_block = 4, .sgprs_per_simd = 800, .lds_granule_bytes = 512, .rsrc3_register = 0x2d,
	.sdma = { .version = 3, .count_bias = 0, .byte_count_bits = 22, .dword_count_bits = 22,
		  .depth_bits = 11, .first_pitch_bit = 16, .last_pitch_bit = 29 },
};

#define KFDKIT_GFX9_ISA_TRAITS \
	(KFDKIT_ISA_APERTURE_OPERANDS | KFDKIT_ISA_SOME_KEEP_HIGH_HALF | \
	 KFDKIT_ISA_FLAT_SCRATCH_POINTER)

/* gfx90c runs the same code as gfx900, under another number. */
#define KFDKIT_EMULATED_VEGA(machine) { \
	.elf_machine = machine, \
	.encoding = KFDKIT_ENCODING_GFX9, \
	.opcode_groups = KFDKIT_OPCODES_GRAPHICS | KFDKIT_OPCODES_MAD_MIX, \
	.isa_traits = KFDKIT_GFX9_ISA_TRAITS, \
	.image_fields = KFDKIT_IMAGE_FIELDS_GFX9, \
	.packet_traits = 0, \
	.save_layout = KFDKIT_SAVE_LAYOUT_GFX9, \
	.vgpr_block = 4, .sgprs_per_simd = 800, .lds_granule_bytes = 512, .rsrc3_register = 0x2d, \
	.sdma = { .version = 4, .count_bias = 1, .byte_count_bits = 22, .dword_count_bits = 20, \
		  .depth_bits = 11, .first_pitch_bit = 13, .last_pitch_bit = 31 }, \
}
KFDKIT_TABLE const struct kfdkit_emulation kfdkit_emulated_gfx900 = KFDKIT_EMULATED_VEGA(0x2c);
KFDKIT_TABLE const struct kfdkit_emulation kfdkit_emulated_gfx90c = KFDKIT_EMULATED_VEGA(0x32);

KFDKIT_TABLE const struct kfdkit_emulation kfdkit_emulated_gfx906 = {
	.elf_machine = 0x2f,
	.encoding = KFDKIT_ENCODING_GFX9,
	.opcode_groups = KFDKIT_OPCODES_GRAPHICS | KFDKIT_OPCODES_DEEP_LEARNING,
	.isa_traits = KFDKIT_GFX9_ISA_TRAITS,
	.image_fields = KFDKIT_IMAGE_FIELDS_GFX9,
	.packet_traits = 0,
	.save_layout = KFDKIT_SAVE_LAYOUT_GFX9,
	.vgpr_block = 4, .sgprs_per_simd = 800, .lds_granule_bytes = 512, .rsrc3_register = 0x2d,
	.sdma = { .version = 4, .count_bias = 1, .byte_count_bits = 22, .dword_count_bits = 20,
		  .depth_bits = 11, .first_pitch_bit = 13, .last_pitch_bit = 31 },
};

KFDKIT_TABLE const struct kfdkit_emulation kfdkit_emulated_gfx90a = {
	.elf_machine = 0x3f,
	.encoding = KFDKIT_ENCODING_GFX9,
	.opcode_groups = KFDKIT_OPCODES_DEEP_LEARNING | KFDKIT_OPCODES_ACCUMULATING_DOT |
			 KFDKIT_OPCODES_MATRIX | KFDKIT_OPCODES_PACKED_F32 |
			 KFDKIT_OPCODES_FMAC_F64 | KFDKIT_OPCODES_FLOAT_ATOMICS |
			 KFDKIT_OPCODES_L2_CONTROL,
	.isa_traits = KFDKIT_GFX9_ISA_TRAITS | KFDKIT_ISA_UNIFIED_VGPRS |
		      KFDKIT_ISA_PACKED_WORK_ITEM_IDS | KFDKIT_ISA_AGPR_MEMORY_OPERANDS |
		      KFDKIT_ISA_DOT_FLUSHES_HALVES | KFDKIT_ISA_MFMA_FLUSHES_HALVES,
	.image_fields = KFDKIT_IMAGE_FIELDS_GFX9,
	.packet_traits = KFDKIT_PACKETS_PRELOAD_KERNARGS,
	.save_layout = KFDKIT_SAVE_LAYOUT_GFX90A,
	.vgpr_block = 8, .sgprs_per_simd = 800, .lds_granule_bytes = 512, .rsrc3_register = 0x2d,
	.sdma = { .version = 4, .count_bias = 1, .byte_count_bits = 30, .dword_count_bits = 20,
		  .depth_bits = 11, .first_pitch_bit = 13, .last_pitch_bit = 31 },
};

KFDKIT_TABLE const struct kfdkit_emulation kfdkit_emulated_gfx1030 = {
	.elf_machine = 0x36,
	.encoding = KFDKIT_ENCODING_GFX10,
	.opcode_groups = 0,
	.isa_traits = KFDKIT_ISA_WAVE32 | KFDKIT_ISA_NULL_REGISTER | KFDKIT_ISA_APERTURE_OPERANDS |
		      KFDKIT_ISA_ALL_SGPRS | KFDKIT_ISA_DOUBLE_VGPR_BLOCKS |
		      KFDKIT_ISA_ALL_KEEP_HIGH_HALF | KFDKIT_ISA_CMPX_WRITES_ONLY_EXEC |
		      KFDKIT_ISA_PERMUTES_WITHIN_32 | KFDKIT_ISA_BUFFER_OOB_SELECT |
		      KFDKIT_ISA_UNIFIED_BUFFER_FORMAT,
	.image_fields = KFDKIT_IMAGE_FIELDS_GFX10,
	.packet_traits = KFDKIT_PACKETS_EXECUTABLE_IBS,
	.save_layout = KFDKIT_SAVE_LAYOUT_GFX10,
	.vgpr_block = 4, .sgprs_per_simd = 0, .lds_granule_bytes = 512, .rsrc3_register = 0x28,
	.sdma = { .version = 5, .count_bias = 1, .byte_count_bits = 30, .dword_count_bits = 20,
		  .depth_bits = 13, .first_pitch_bit = 13, .last_pitch_bit = 31 },
};

/*
 * Compute units.
 */

/* The numbers from which Linux sizes a queue's control stack. See kfdkit_size_save_area(). */
struct kfdkit_control_stack {
	__u32 bytes_per_wave;		/* 0 if the GPU cannot save its waves */
	__u32 waves_per_cu;		/* may be more than a CU can hold */
	__u32 waves_per_engine;		/* the limit of a shader engine; 0 if there is none */
	__u32 max_bytes;		/* all that the hardware can address; 0 if no limit */
};

struct kfdkit_compute_unit {
	__u32 wave_size;		/* as KFD reports it, and as compilers choose by default */
	__u32 simds;
	__u32 waves_per_simd;
	__u32 vgpr_kib;			/* AGPRs included */
	__u32 sgpr_kib;			/* the room that they take in a save area */
	__u32 hwreg_kib;		/* the room that hardware registers take there */
	__u32 lds_kib;
	struct kfdkit_control_stack stack;
};

#define KFDKIT_CU(name) KFDKIT_TABLE const struct kfdkit_compute_unit kfdkit_cu_##name

/*                          wave SIMDs waves VGPR SGPR hwreg LDS  control stack */
KFDKIT_CU(gcn1) =         { 64,  4,    10,   256, 16,  4,    64,  {  0,  0,   0, 0 } };
KFDKIT_CU(gcn3) =         { 64,  4,    10,   256, 16,  4,    64,  {  8, 40, 512, 0 } };
KFDKIT_CU(cdna1) =        { 64,  4,    10,   512, 16,  4,    64,  {  8, 40, 512, 0 } };
KFDKIT_CU(cdna2) =        { 64,  4,     8,   512, 16,  4,    64,  {  8, 40, 512, 0 } };
KFDKIT_CU(cdna4) =        { 64,  4,     8,   512, 16,  4,    160, {  8, 40, 512, 0 } };
KFDKIT_CU(rdna1) =        { 32,  2,    20,   256, 16,  4,    64,  { 12, 32,   0, 0x7000 } };
KFDKIT_CU(rdna2) =        { 32,  2,    16,   256, 16,  4,    64,  { 12, 32,   0, 0x7000 } };
KFDKIT_CU(rdna3) =        { 32,  2,    16,   256, 16,  4,    64,  { 12, 32,   0, 0 } };
KFDKIT_CU(rdna3_large) =  { 32,  2,    16,   384, 16,  4,    64,  { 12, 32,   0, 0 } };
KFDKIT_CU(gfx125x) =      { 32,  4,    16,   512, 32,  32,   320, { 12, 64,   0, 0 } };

/*
 * Targets.
 */

enum kfdkit_target_trait {
	/*
	 * The GPU reaches all of a process's addresses. Otherwise its addresses have 40 bits,
	 * its LDS and scratch apertures lie where no CPU address does, and as an APU behind an
	 * IOMMU it can use only host memory.
	 */
	KFDKIT_FULL_ADDRESS_SPACE = 1 << 0,
	/* KFD can offer shared virtual memory. Only such GPUs decide a process's XNACK mode. */
	KFDKIT_SVM = 1 << 1,
	/*
	 * KFD offers global wave sync (GWS), given a kernel and firmware that are new enough.
	 * It does so on gfx12 too, although gfx12 has no GWS instructions.
	 */
	KFDKIT_GWS = 1 << 2,
	/* A doorbell has 64 bits, not 32, and that of an AQL queue holds a packet's index. */
	KFDKIT_WIDE_DOORBELLS = 1 << 3,
	/* A queue's id is the number of its doorbell, and CREATE_QUEUE gives only the page. */
	KFDKIT_DOORBELL_IS_QUEUE_ID = 1 << 4,
	/* An AQL ring is mapped twice in a row, and CREATE_QUEUE is given the doubled size. */
	KFDKIT_DOUBLED_AQL_RING = 1 << 5,
	/* The driver has tables of tiling modes. */
	KFDKIT_TILING_TABLES = 1 << 6,
	/* CUs come in pairs. A workgroup may use both, and a CU mask must not split a pair. */
	KFDKIT_WORKGROUP_PROCESSORS = 1 << 7,
	/*
	 * Registers and caches can have ECC: LLVM's "sramecc". A virtual GPU has it turned on.
	 * Loads then write whole registers, so a d16 load clears the other half.
	 */
	KFDKIT_SRAM_ECC = 1 << 8,
	/* A compute queue brings an end-of-pipe buffer. */
	KFDKIT_EOP_BUFFER = 1 << 9,
	/* An AQL queue is the exception: it needs no end-of-pipe buffer. */
	KFDKIT_AQL_WITHOUT_EOP = 1 << 10,
	/* Because of a hardware bug in the TLB, buffers must be aligned to 32 KiB. */
	KFDKIT_32K_ALIGNMENT = 1 << 11,
	/*
	 * Because of the same TLB bug, no mapping can be smaller than 32 KiB. So the end-of-pipe
	 * buffer has that size, and the doorbells, which take less, are not mapped for shaders.
	 */
	KFDKIT_32K_MAPPINGS = 1 << 12,
	/* A process may choose the cache policies, with hsaKmtSetMemoryPolicy(). */
	KFDKIT_CACHE_POLICIES = 1 << 13,
	/* Memory that is reached over XGMI is not coherent. */
	KFDKIT_INCOHERENT_XGMI = 1 << 14,
	/* Without PCIe atomics KFD skips the GPU, whatever its firmware. */
	KFDKIT_NEEDS_PCIE_ATOMICS = 1 << 15,
	/* KFD never uses PCIe atomics on the GPU. */
	KFDKIT_NO_PCIE_ATOMICS = 1 << 16,
	/* As an APU it reaches memory without PCIe, so it always has atomics. */
	KFDKIT_APU_BYPASSES_PCIE = 1 << 17,
	/* It has no graphics, so even as an APU it is there for computing. */
	KFDKIT_COMPUTE_ONLY = 1 << 18,
	/*
	 * It has dot-product instructions that its generic target lacks. Code that is compiled
	 * for it may therefore fail on other GPUs with the same generic target.
	 */
	KFDKIT_EXTRA_DOT_PRODUCTS = 1 << 19,
	/* From ROCm 7 on, ROCr fails to start while KFD has such a GPU. */
	KFDKIT_REFUSED_BY_ROCR_7 = 1 << 20,
	/*
	 * Early releases of Linux 6.12 size its save area for 256 KiB of VGPRs in each CU, which
	 * is too little, and refuse a queue whose save area has the correct size.
	 */
	KFDKIT_UNDERSIZED_SAVE_AREA = 1 << 21,
	/* XNACK is its default only from Linux 6.9 on. Older kernels need amdgpu.noretry=0. */
	KFDKIT_XNACK_SINCE_LINUX_6_9 = 1 << 22,
};

/* The GWS resources of a GPU with KFDKIT_GWS. KFD reports them as num_gws. */
#define KFDKIT_GWS_RESOURCES	64

/*
 * The traits that several targets share. Only the rows below use these names.
 * SOC15 is AMD's name for the design of its chips from gfx9 on.
 */
#define KFDKIT_PRE_SOC15_TRAITS \
	(KFDKIT_DOORBELL_IS_QUEUE_ID | KFDKIT_DOUBLED_AQL_RING | KFDKIT_TILING_TABLES | \
	 KFDKIT_REFUSED_BY_ROCR_7)
#define KFDKIT_GFX6_GFX7_TRAITS	(KFDKIT_PRE_SOC15_TRAITS | KFDKIT_NEEDS_PCIE_ATOMICS)
#define KFDKIT_GFX8_TRAITS \
	(KFDKIT_PRE_SOC15_TRAITS | KFDKIT_NEEDS_PCIE_ATOMICS | KFDKIT_EOP_BUFFER)
#define KFDKIT_SOC15_TRAITS \
	(KFDKIT_FULL_ADDRESS_SPACE | KFDKIT_SVM | KFDKIT_WIDE_DOORBELLS | KFDKIT_EOP_BUFFER | \
	 KFDKIT_APU_BYPASSES_PCIE)
#define KFDKIT_GFX9_TRAITS	(KFDKIT_SOC15_TRAITS | KFDKIT_GWS)
#define KFDKIT_CDNA_TRAITS	(KFDKIT_GFX9_TRAITS | KFDKIT_SRAM_ECC | KFDKIT_COMPUTE_ONLY)
#define KFDKIT_RDNA_TRAITS	(KFDKIT_SOC15_TRAITS | KFDKIT_WORKGROUP_PROCESSORS)

/* When Linux, from 6.12 on, lets a process have its GPU page faults retried. */
enum kfdkit_xnack {
	KFDKIT_XNACK_NEVER,
	KFDKIT_XNACK_PER_BOOT,		/* only with the boot option amdgpu.noretry=0 */
	KFDKIT_XNACK_ON_REQUEST,
	KFDKIT_XNACK_BY_DEFAULT,
};

/* Which list of performance counters the thunk reports. */
enum kfdkit_counters {
	KFDKIT_COUNTERS_NONE,
	KFDKIT_COUNTERS_KAVERI,
	KFDKIT_COUNTERS_HAWAII,
	KFDKIT_COUNTERS_CARRIZO,
	KFDKIT_COUNTERS_FIJI_OR_POLARIS,	/* the chip's KFDKIT_FIJI_COUNTERS flag decides */
	KFDKIT_COUNTERS_GFX9,
	KFDKIT_COUNTERS_GFX10,
};

/*
 * LLVM has no generic targets before gfx9. These families take their place: the targets of
 * one family share an instruction set.
 */
enum kfdkit_early_family {
	KFDKIT_EARLY_NONE,
	KFDKIT_EARLY_GFX6,
	KFDKIT_EARLY_GFX7,
	KFDKIT_EARLY_GFX8,
};

struct kfdkit_target {
	const char *name;		/* LLVM's */
	__u32 version;			/* KFD's: major * 10000 + minor * 100 + stepping */
	const char *architecture;	/* for people to read */
	const char *generic;		/* LLVM's generic target whose code it runs, or NULL */
	enum kfdkit_early_family early_family;
	const struct kfdkit_compute_unit *cu;
	enum kfdkit_xnack xnack;
	enum kfdkit_counters counters;
	/*
	 * The first version of the compute (MEC) firmware with which KFD accepts the GPU without
	 * PCIe atomics. 0 if KFD's decision does not depend on the firmware.
	 */
	__u32 mec_without_atomics;
	__u32 traits;			/* enum kfdkit_target_trait */
	const struct kfdkit_emulation *emulation;	/* NULL if the engine cannot emulate it */
};

/* A row for a target from gfx9 on. The macro supplies the prefixes of three names. */
#define KFDKIT_TARGET(name, version, architecture, generic, cu, xnack, counters, mec, traits, \
		      emulation) \
	{ name, version, architecture, generic, KFDKIT_EARLY_NONE, &kfdkit_cu_##cu, \
	  KFDKIT_XNACK_##xnack, KFDKIT_COUNTERS_##counters, mec, traits, emulation }

/* A row for a target before gfx9. None has a generic target, XNACK or a rule on firmware. */
#define KFDKIT_EARLY_TARGET(name, version, architecture, family, cu, counters, traits, emulation) \
	{ name, version, architecture, NULL, KFDKIT_EARLY_##family, &kfdkit_cu_##cu, \
	  KFDKIT_XNACK_NEVER, KFDKIT_COUNTERS_##counters, 0, traits, emulation }

KFDKIT_TABLE const struct kfdkit_target kfdkit_targets[] = {
	KFDKIT_EARLY_TARGET("gfx600", 60000, "GCN 1", GFX6, gcn1, NONE,
			    KFDKIT_GFX6_GFX7_TRAITS, NULL),
	KFDKIT_EARLY_TARGET("gfx601", 60001, "GCN 1", GFX6, gcn1, NONE,
			    KFDKIT_GFX6_GFX7_TRAITS, NULL),
	KFDKIT_EARLY_TARGET("gfx602", 60002, "GCN 1", GFX6, gcn1, NONE,
			    KFDKIT_GFX6_GFX7_TRAITS, NULL),
	KFDKIT_EARLY_TARGET("gfx700", 70000, "GCN 2", GFX7, gcn1, KAVERI,
			    KFDKIT_GFX6_GFX7_TRAITS | KFDKIT_CACHE_POLICIES, NULL),
	KFDKIT_EARLY_TARGET("gfx701", 70001, "GCN 2", GFX7, gcn1, HAWAII,
			    KFDKIT_PRE_SOC15_TRAITS | KFDKIT_NO_PCIE_ATOMICS, NULL),
	KFDKIT_EARLY_TARGET("gfx703", 70003, "GCN 2", GFX7, gcn1, NONE,
			    KFDKIT_GFX6_GFX7_TRAITS, NULL),
	KFDKIT_EARLY_TARGET("gfx704", 70004, "GCN 2", GFX7, gcn1, NONE,
			    KFDKIT_GFX6_GFX7_TRAITS, NULL),
	KFDKIT_EARLY_TARGET("gfx801", 80001, "GCN 3", GFX8, gcn3, CARRIZO,
			    KFDKIT_GFX8_TRAITS | KFDKIT_32K_ALIGNMENT, NULL),
	KFDKIT_EARLY_TARGET("gfx802", 80002, "GCN 3", GFX8, gcn3, NONE,
			    KFDKIT_GFX8_TRAITS | KFDKIT_32K_ALIGNMENT | KFDKIT_32K_MAPPINGS, NULL),
	KFDKIT_EARLY_TARGET("gfx803", 80003, "GCN 3 or 4", GFX8, gcn3, FIJI_OR_POLARIS,
			    KFDKIT_GFX8_TRAITS, &kfdkit_emulated_gfx803),
	KFDKIT_EARLY_TARGET("gfx810", 80100, "GCN 3", GFX8, gcn3, NONE,
			    KFDKIT_GFX8_TRAITS, NULL),
	KFDKIT_TARGET("gfx900", 90000, "GCN 5", "gfx9-generic", gcn3, PER_BOOT, GFX9, 0,
		      KFDKIT_GFX9_TRAITS, &kfdkit_emulated_gfx900),
	KFDKIT_TARGET("gfx902", 90002, "GCN 5", "gfx9-generic", gcn3, BY_DEFAULT, GFX9, 0,
		      KFDKIT_GFX9_TRAITS, NULL),
	KFDKIT_TARGET("gfx904", 90004, "GCN 5", "gfx9-generic", gcn3, BY_DEFAULT, GFX9, 0,
		      KFDKIT_GFX9_TRAITS, NULL),
	KFDKIT_TARGET("gfx906", 90006, "GCN 5", "gfx9-generic", gcn3, PER_BOOT, GFX9, 0,
		      KFDKIT_GFX9_TRAITS | KFDKIT_SRAM_ECC | KFDKIT_INCOHERENT_XGMI |
		      KFDKIT_EXTRA_DOT_PRODUCTS, &kfdkit_emulated_gfx906),
	KFDKIT_TARGET("gfx908", 90008, "CDNA 1", NULL, cdna1, PER_BOOT, GFX9, 0,
		      KFDKIT_CDNA_TRAITS, NULL),
	KFDKIT_TARGET("gfx909", 90009, "GCN 5", "gfx9-generic", gcn3, BY_DEFAULT, GFX9, 0,
		      KFDKIT_GFX9_TRAITS, NULL),
	KFDKIT_TARGET("gfx90a", 90010, "CDNA 2", NULL, cdna2, ON_REQUEST, GFX9, 0,
		      KFDKIT_CDNA_TRAITS, &kfdkit_emulated_gfx90a),
	KFDKIT_TARGET("gfx90c", 90012, "GCN 5", "gfx9-generic", gcn3, BY_DEFAULT, GFX9, 0,
		      KFDKIT_GFX9_TRAITS | KFDKIT_XNACK_SINCE_LINUX_6_9, &kfdkit_emulated_gfx90c),
	KFDKIT_TARGET("gfx940", 90400, "CDNA 3", "gfx9-4-generic", cdna2, ON_REQUEST, GFX9, 0,
		      KFDKIT_CDNA_TRAITS | KFDKIT_AQL_WITHOUT_EOP, NULL),
	KFDKIT_TARGET("gfx941", 90401, "CDNA 3", "gfx9-4-generic", cdna2, ON_REQUEST, GFX9, 0,
		      KFDKIT_CDNA_TRAITS | KFDKIT_AQL_WITHOUT_EOP, NULL),
	KFDKIT_TARGET("gfx942", 90402, "CDNA 3", "gfx9-4-generic", cdna2, ON_REQUEST, GFX9, 0,
		      KFDKIT_CDNA_TRAITS | KFDKIT_AQL_WITHOUT_EOP, NULL),
	KFDKIT_TARGET("gfx950", 90500, "CDNA 4", "gfx9-4-generic", cdna4, ON_REQUEST, GFX9, 0,
		      KFDKIT_CDNA_TRAITS, NULL),
	KFDKIT_TARGET("gfx1010", 100100, "RDNA 1", "gfx10-1-generic", rdna1, NEVER, GFX10, 145,
		      KFDKIT_RDNA_TRAITS, NULL),
	KFDKIT_TARGET("gfx1011", 100101, "RDNA 1", "gfx10-1-generic", rdna1, NEVER, GFX10, 145,
		      KFDKIT_RDNA_TRAITS | KFDKIT_EXTRA_DOT_PRODUCTS, NULL),
	KFDKIT_TARGET("gfx1012", 100102, "RDNA 1", "gfx10-1-generic", rdna1, NEVER, GFX10, 145,
		      KFDKIT_RDNA_TRAITS | KFDKIT_EXTRA_DOT_PRODUCTS, NULL),
	KFDKIT_TARGET("gfx1013", 100103, "RDNA 1", "gfx10-1-generic", rdna1, NEVER, GFX10, 145,
		      KFDKIT_RDNA_TRAITS, NULL),
	KFDKIT_TARGET("gfx1030", 100300, "RDNA 2", "gfx10-3-generic", rdna2, NEVER, GFX10, 92,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, &kfdkit_emulated_gfx1030),
	KFDKIT_TARGET("gfx1031", 100301, "RDNA 2", "gfx10-3-generic", rdna2, NEVER, GFX10, 92,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1032", 100302, "RDNA 2", "gfx10-3-generic", rdna2, NEVER, GFX10, 92,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1033", 100303, "RDNA 2", "gfx10-3-generic", rdna2, NEVER, GFX10, 92,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1034", 100304, "RDNA 2", "gfx10-3-generic", rdna2, NEVER, GFX10, 92,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1035", 100305, "RDNA 2", "gfx10-3-generic", rdna2, NEVER, GFX10, 92,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1036", 100306, "RDNA 2", "gfx10-3-generic", rdna2, NEVER, GFX10, 92,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1100", 110000, "RDNA 3", "gfx11-generic", rdna3_large, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1101", 110001, "RDNA 3", "gfx11-generic", rdna3_large, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1102", 110002, "RDNA 3", "gfx11-generic", rdna3, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1103", 110003, "RDNA 3", "gfx11-generic", rdna3, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1150", 110500, "RDNA 3.5", "gfx11-generic", rdna3, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1151", 110501, "RDNA 3.5", "gfx11-generic", rdna3_large, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS | KFDKIT_UNDERSIZED_SAVE_AREA, NULL),
	KFDKIT_TARGET("gfx1152", 110502, "RDNA 3.5", "gfx11-generic", rdna3, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1153", 110503, "RDNA 3.5", "gfx11-generic", rdna3, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1154", 110504, "RDNA 3.5", "gfx11-generic", rdna3, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1170", 110700, "RDNA 4m", "gfx11-7-generic", rdna3, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1171", 110701, "RDNA 4m", "gfx11-7-generic", rdna3, NEVER, NONE, 509,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1200", 120000, "RDNA 4", "gfx12-generic", rdna3_large, NEVER, NONE, 2090,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1201", 120001, "RDNA 4", "gfx12-generic", rdna3_large, NEVER, NONE, 2090,
		      KFDKIT_RDNA_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1250", 120500, "unknown generation", NULL, gfx125x, PER_BOOT, NONE, 2090,
		      KFDKIT_SOC15_TRAITS | KFDKIT_GWS, NULL),
	KFDKIT_TARGET("gfx1251", 120501, "unknown generation", NULL, gfx125x, PER_BOOT, NONE, 2090,
		      KFDKIT_SOC15_TRAITS | KFDKIT_GWS, NULL),
};

/* Returns NULL for a version that the table lacks. */
static inline const struct kfdkit_target *kfdkit_find_target(__u32 gfx_target_version)
{
	unsigned int i;

	for (i = 0; i < KFDKIT_COUNT(kfdkit_targets); i++) {
		if (kfdkit_targets[i].version == gfx_target_version)
			return &kfdkit_targets[i];
	}
	return NULL;
}

static inline bool kfdkit_target_has(const struct kfdkit_target *target,
				     enum kfdkit_target_trait trait)
{
	return (target->traits & trait) != 0;
}

/* The XNACK support of a machine that was booted with no option, and so of a virtual GPU. */
static inline enum kfdkit_xnack kfdkit_default_xnack(const struct kfdkit_target *target)
{
	return target->xnack == KFDKIT_XNACK_PER_BOOT ? KFDKIT_XNACK_NEVER : target->xnack;
}

static inline __u32 kfdkit_doorbell_bytes(const struct kfdkit_target *target)
{
	return kfdkit_target_has(target, KFDKIT_WIDE_DOORBELLS) ? 8 : 4;
}

#define KFDKIT_GPU_PAGE_BYTES	4096

/* The alignment that the GPU needs of a buffer's address. */
static inline __u32 kfdkit_buffer_alignment(const struct kfdkit_target *target)
{
	return kfdkit_target_has(target, KFDKIT_32K_ALIGNMENT) ? 32 << 10 : KFDKIT_GPU_PAGE_BYTES;
}

/* The size of a compute queue's end-of-pipe buffer. 0 if the queue needs none. */
static inline __u32 kfdkit_eop_bytes(const struct kfdkit_target *target, bool aql)
{
	if (!kfdkit_target_has(target, KFDKIT_EOP_BUFFER) ||
	    (aql && kfdkit_target_has(target, KFDKIT_AQL_WITHOUT_EOP)))
		return 0;
	return kfdkit_target_has(target, KFDKIT_32K_MAPPINGS) ? 32 << 10 : KFDKIT_GPU_PAGE_BYTES;
}

/* The bytes that a compute queue must bring, for each compute die, to have its waves saved. */
struct kfdkit_save_area_sizes {
	__u32 control_stack;
	__u32 context;		/* the control stack, then the registers and the LDS */
	__u32 debugger;
};

static inline __u32 kfdkit_round_up(__u32 value, __u32 multiple)
{
	return (value + multiple - 1) / multiple * multiple;
}

/*
 * Sizes the save area of a die that has @cus compute units in @shader_engines engines.
 * All three sizes are 0 if the GPU cannot save waves. A thunk computes them for itself,
 * and the driver refuses a queue that has others, so this formula is part of KFD's ABI.
 */
static inline struct kfdkit_save_area_sizes
kfdkit_size_save_area(const struct kfdkit_compute_unit *cu, __u32 cus, __u32 shader_engines)
{
	/* The header of the save area, and two dwords with which a control stack starts. */
	const __u32 fixed_bytes = 40 + 8;
	const __u32 cu_kib = cu->vgpr_kib + cu->sgpr_kib + cu->hwreg_kib + cu->lds_kib;
	const __u32 engine_waves = shader_engines * cu->stack.waves_per_engine;
	struct kfdkit_save_area_sizes sizes = { 0, 0, 0 };
	__u32 waves = cus * cu->stack.waves_per_cu;

	if (!cu->stack.bytes_per_wave)
		return sizes;
	if (cu->stack.waves_per_engine && engine_waves < waves)
		waves = engine_waves;

	sizes.control_stack = kfdkit_round_up(fixed_bytes + waves * cu->stack.bytes_per_wave,
					      KFDKIT_GPU_PAGE_BYTES);
	if (cu->stack.max_bytes && cu->stack.max_bytes < sizes.control_stack)
		sizes.control_stack = cu->stack.max_bytes;
	sizes.context = sizes.control_stack +
			kfdkit_round_up(cus * cu_kib * 1024, KFDKIT_GPU_PAGE_BYTES);
	sizes.debugger = kfdkit_round_up(waves * 32, 64);
	return sizes;
}

#endif /* KFDKIT_GPU_TARGETS_H */
