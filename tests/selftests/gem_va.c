// SPDX-License-Identifier: MIT
/*
 * GEM_VA's permissions and operations, as shaders and SDMA of a gfx9 meet them. The errnos are
 * those of Linux 7.3's amdgpu_gem.c and amdgpu_vm.c.
 */
#include "compute_fixture.h"
#include "render_calls.h"

#define BASE		(1ULL << 32)
#define PAGES		8
#define WORDS		(PAGE / 4)
#define LANES		64
#define READABLE	AMDGPU_VM_PAGE_READABLE
#define WRITABLE	AMDGPU_VM_PAGE_WRITEABLE
#define PRT		AMDGPU_VM_PAGE_PRT
#define NOALLOC		(1 << 9)

/* Assembled by llvm-mc. The source's address is in s[0:1], and the target's in s[2:3]. */
static const uint32_t vector_copy[8] = {
	0x24000082,			/* v_lshlrev_b32 v0, 2, v0 */
	0xdc508000, 0x01000000,		/* global_load_dword v1, v0, s[0:1] */
	0xbf8c0000,			/* s_waitcnt 0 */
	0xdc708000, 0x00020100,		/* global_store_dword v0, v1, s[2:3] */
	S_ENDPGM,
};

static const uint32_t scalar_copy[8] = {
	0xc0020100, 0,			/* s_load_dword s4, s[0:1], 0 */
	0xbf8c0000,			/* s_waitcnt 0 */
	0xc0420101, 0,			/* s_store_dword s4, s[2:3], 0 */
	S_ENDPGM,
};

static const uint32_t atomic_add[8] = {
	0xdd088000, 0x00020000,		/* global_atomic_add v0, v0, s[2:3] */
	S_ENDPGM,
};

/* A buffer whose page N starts with 100 + N, and a page of KFD's that the CPU and the GPU share. */
static uint32_t handle, *words, *plain;

static int change(const struct gpu *gpu, uint32_t operation, uint32_t flags, uint64_t page,
		  uint64_t pages, uint64_t page_in_buffer)
{
	return CALL(gpu->render, KFDX_DRM_IOCTL_GEM_VA, kfdx_gem_va, .handle = handle,
		    .operation = operation, .flags = flags, .va_address = BASE + page * PAGE,
		    .map_size = pages * PAGE, .offset_in_bo = page_in_buffer * PAGE);
}

/* Maps the whole buffer at BASE with @flags. */
static void prepare(struct __test_metadata *_metadata, const struct gpu *gpu, uint32_t flags)
{
	union drm_amdgpu_gem_mmap args = {};
	struct buffer buffer;

	ASSERT_EQ(0, gem_create(gpu->render, PAGES * PAGE, AMDGPU_GEM_DOMAIN_VRAM, 0, &handle));
	args.in.handle = handle;
	ASSERT_EQ(0, call(gpu->render, DRM_IOCTL_AMDGPU_GEM_MMAP, &args));
	words = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, gpu->render,
		     args.out.addr_ptr);
	ASSERT_NE(MAP_FAILED, words);
	for (int page = 0; page < PAGES; page++)
		words[page * WORDS] = 100 + page;

	ASSERT_EQ(0, buffer_create(gpu, &buffer, PAGE, GTT));
	plain = buffer.data;
	ASSERT_EQ(0, change(gpu, AMDGPU_VA_OP_MAP, flags, 0, PAGES, 0));
}

static enum outcome run_code(FIXTURE_DATA(compute) * self, const uint32_t code[8], uint32_t lanes,
			     uint64_t source, uint64_t target)
{
	struct buffer buffer;

	if (buffer_create(&self->gpu, &buffer, PAGE, GTT | EXEC))
		return STALLED;
	return run_wave(self, memcpy(buffer.data, code, 32), lanes, source, target);
}

static enum outcome load(FIXTURE_DATA(compute) * self, uint64_t page)
{
	*plain = ~0U;
	return run_code(self, vector_copy, LANES, BASE + page * PAGE, (uintptr_t)plain);
}

static enum outcome store(FIXTURE_DATA(compute) * self, uint64_t page, uint32_t value)
{
	*plain = value;
	return run_code(self, vector_copy, LANES, (uintptr_t)plain, BASE + page * PAGE);
}

/* The first word of a page, or -1 if a wave cannot load it. */
static long seen_at(FIXTURE_DATA(compute) * self, uint64_t page)
{
	return load(self, page) == RAN ? (long)*plain : -1;
}

KFD_TEST(compute, read_only)
{
	prepare(_metadata, &self->gpu, READABLE);
	EXPECT_EQ(101, seen_at(self, 1));
	EXPECT_EQ(READ_ONLY, store(self, 1, 7));
	EXPECT_EQ(BASE + PAGE, self->fault_address);
	EXPECT_EQ(101, words[WORDS]);
}

KFD_TEST(compute, write_only_takes_each_kind_of_store_and_no_load_after_them)
{
	prepare(_metadata, &self->gpu, WRITABLE);
	ASSERT_EQ(RAN, store(self, 0, 7));
	ASSERT_EQ(RAN, run_code(self, vector_copy, 1, (uintptr_t)plain, BASE + PAGE));
	ASSERT_EQ(RAN, run_code(self, scalar_copy, 1, (uintptr_t)plain, BASE + 2 * PAGE));
	for (int page = 0; page < 3; page++)
		EXPECT_EQ(7, words[page * WORDS]);
	EXPECT_EQ(NO_CAUSE, load(self, 1));
	EXPECT_EQ(BASE + PAGE, self->fault_address);
}

KFD_TEST(compute, write_only_takes_no_atomic_operation)
{
	prepare(_metadata, &self->gpu, WRITABLE);
	ASSERT_EQ(RAN, store(self, 0, 7));
	EXPECT_EQ(NO_CAUSE, run_code(self, atomic_add, 1, 0, BASE));
}

KFD_TEST(compute, write_only_for_sdma)
{
	struct queue sdma;

	ASSERT_EQ(0, queue_create(&self->gpu, &sdma));
	prepare(_metadata, &self->gpu, WRITABLE);
	plain[0] = 7;
	plain[1] = 8;
	queue_copy(&sdma, (void *)BASE, plain, 4);
	queue_copy(&sdma, plain + 1, plain, 64);	/* overlapping */
	queue_store(&sdma, (void *)BASE + PAGE, 9);
	ASSERT_TRUE(eventually_holds(&words[WORDS], 9));
	EXPECT_EQ(7, words[0]);
	EXPECT_EQ(8, plain[2]);

	queue_copy(&sdma, plain, (void *)BASE + PAGE, 4);
	ASSERT_EQ(0, event_wait(self->gpu.kfd, &(struct kfdx_event_data){ .event_id = self->fault_event },
				1, true, PATIENCE_MS));
	EXPECT_EQ(7, plain[0]);
}

KFD_TEST(compute, no_access_takes_no_load)
{
	prepare(_metadata, &self->gpu, 0);
	EXPECT_EQ(NO_CAUSE, run_code(self, scalar_copy, 1, BASE, (uintptr_t)plain));
}

KFD_TEST(compute, no_access_takes_no_store)
{
	prepare(_metadata, &self->gpu, 0);
	EXPECT_EQ(READ_ONLY, store(self, 0, 7));
	EXPECT_EQ(100, words[0]);
}

KFD_TEST(compute, a_sparse_range_reads_as_zero_and_loses_stores)
{
	prepare(_metadata, &self->gpu, READ_WRITE);
	ASSERT_EQ(0, change(&self->gpu, AMDGPU_VA_OP_REPLACE, PRT, 0, 1 << 20, 0));
	ASSERT_EQ(0, change(&self->gpu, AMDGPU_VA_OP_REPLACE, READ_WRITE, 2, 1, 5));
	for (int page = 1; page < 4; page++) {
		EXPECT_EQ(page == 2 ? 105 : 0, seen_at(self, page));
		ASSERT_EQ(RAN, store(self, page, 7));
		EXPECT_EQ(page == 2 ? 7 : 0, seen_at(self, page));
	}

	EXPECT_EQ(-ENOENT, change(&self->gpu, AMDGPU_VA_OP_UNMAP, PRT, 2, 0, 0));
	EXPECT_EQ(-ENOENT, change(&self->gpu, AMDGPU_VA_OP_UNMAP, 0, 3, 0, 0));
	ASSERT_EQ(0, change(&self->gpu, AMDGPU_VA_OP_UNMAP, PRT, 3, 0, 0));
	EXPECT_EQ(NOT_PRESENT, load(self, 3));
}

KFD_TEST(compute, replacing_changes_the_rights_of_pages_in_use)
{
	prepare(_metadata, &self->gpu, READ_WRITE);
	ASSERT_EQ(RAN, store(self, 3, 7));
	ASSERT_EQ(0, change(&self->gpu, AMDGPU_VA_OP_REPLACE, READABLE, 3, 2, 0));
	EXPECT_EQ(102, seen_at(self, 2));
	EXPECT_EQ(100, seen_at(self, 3));
	EXPECT_EQ(105, seen_at(self, 5));
	EXPECT_EQ(RAN, store(self, 5, 7));
	EXPECT_EQ(READ_ONLY, store(self, 3, 7));
}

/* Returns how many mappings the buffer has, or an error. */
static int list_mappings(const struct gpu *gpu, struct kfdx_gem_mapping *mappings, uint32_t room)
{
	struct kfdx_gem_op args = { handle, KFDX_GEM_OP_GET_MAPPING_INFO, (uintptr_t)mappings, room, 0 };

	return call(gpu->render, KFDX_DRM_IOCTL_GEM_OP, &args) ?: (int)args.mapping_count;
}

KFD_TEST(compute, clearing_keeps_what_lies_outside_the_range)
{
	const struct kfdx_gem_mapping expected[] = {
		{ BASE, PAGE, 0, READ_WRITE },
		{ BASE + 6 * PAGE, 2 * PAGE, 6 * PAGE, READ_WRITE },
	};
	struct kfdx_gem_mapping found[3] = {};

	prepare(_metadata, &self->gpu, READ_WRITE);
	ASSERT_EQ(103, seen_at(self, 3));
	ASSERT_EQ(0, change(&self->gpu, AMDGPU_VA_OP_CLEAR, 0, 2, 1, 0));
	ASSERT_EQ(0, change(&self->gpu, AMDGPU_VA_OP_CLEAR, 0, 4, 1, 0));
	EXPECT_EQ(3, list_mappings(&self->gpu, found, 2));
	EXPECT_EQ(0, found[0].size);

	ASSERT_EQ(0, change(&self->gpu, AMDGPU_VA_OP_CLEAR, 0, 1, 5, 0));
	EXPECT_EQ(0, change(&self->gpu, AMDGPU_VA_OP_CLEAR, 0, 1, 5, 0));
	ASSERT_EQ(2, list_mappings(&self->gpu, found, 3));
	EXPECT_EQ(0, memcmp(expected, found, sizeof(expected)));
	EXPECT_EQ(106, seen_at(self, 6));
	EXPECT_EQ(NOT_PRESENT, load(self, 3));

	ASSERT_EQ(0, CALL(self->gpu.render, DRM_IOCTL_GEM_CLOSE, drm_gem_close, .handle = handle));
	EXPECT_EQ(0, change(&self->gpu, AMDGPU_VA_OP_MAP, PRT, 0, PAGES, 0));
}

KFD_TEST(compute, bad_changes_are_refused)
{
	const struct gpu *gpu = &self->gpu;

	prepare(_metadata, gpu, READ_WRITE | NOALLOC | AMDGPU_VM_DELAY_UPDATE);
	EXPECT_EQ(-EINVAL, change(gpu, AMDGPU_VA_OP_MAP, READABLE, 1, 1, 0));
	EXPECT_EQ(-EINVAL, change(gpu, AMDGPU_VA_OP_MAP, PRT | READABLE, PAGES, 1, 0));
	EXPECT_EQ(-EINVAL, change(gpu, AMDGPU_VA_OP_MAP, 1 << 10, PAGES, 1, 0));
	EXPECT_EQ(-EINVAL, change(gpu, AMDGPU_VA_OP_MAP, READABLE, 15 - BASE / PAGE, 1, 0));
	EXPECT_EQ(-EINVAL, change(gpu, AMDGPU_VA_OP_REPLACE, READABLE, 0, 2, PAGES - 1));
	EXPECT_EQ(-EINVAL, change(gpu, AMDGPU_VA_OP_CLEAR, 0, 0, 0, 0));
	EXPECT_EQ(-EINVAL, change(gpu, AMDGPU_VA_OP_CLEAR, 0, 0, -1, 0));
	EXPECT_EQ(-EINVAL, change(gpu, AMDGPU_VA_OP_REPLACE + 1, 0, 0, 1, 0));
	EXPECT_EQ(-ENOENT, change(gpu, AMDGPU_VA_OP_UNMAP, 0, 1, 1, 0));
	EXPECT_EQ(-EINVAL, list_mappings(gpu, NULL, UINT32_MAX));
	EXPECT_EQ(-EFAULT, list_mappings(gpu, NULL, 1));
	/* Linux would take KFD's own mappings away. */
	EXPECT_EQ(-EBUSY, change(gpu, AMDGPU_VA_OP_CLEAR, 0, 0, (uintptr_t)plain / PAGE, 0));
	EXPECT_EQ(100, seen_at(self, 0));
	handle++;
	EXPECT_EQ(-ENOENT, change(gpu, AMDGPU_VA_OP_REPLACE, READABLE, 0, 1, 0));
}

TEST_HARNESS_MAIN
