// SPDX-License-Identifier: MIT
/* Buffers, and the checks that a queue's buffers have to pass. */
#include "gpu_fixture.h"

KFD_TEST(gpu, acquire_vm_takes_one_render_node)
{
	struct gpu again;

	EXPECT_EQ(0, CALL(self->gpu.kfd, AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm_args,
			  self->gpu.render, self->gpu.id));
	EXPECT_EQ(-EBUSY, gpu_open(&again, 0));
}

KFD_TEST(gpu, acquire_vm_refuses_other_files)
{
	IN_CHILD() {
		int kfd = kfd_open();

		EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm_args, kfd,
					self->gpu.id));
		EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm_args, 999,
					self->gpu.id));
	}
}

KFD_TEST(gpu, settings_wait_for_acquire_vm)
{
	const uint32_t id = self->gpu.id;

	IN_CHILD() {
		int kfd = kfd_open();

		EXPECT_EQ(-ESRCH, CALL(kfd, AMDKFD_IOC_SET_MEMORY_POLICY,
				       kfd_ioctl_set_memory_policy_args, .gpu_id = id));
		EXPECT_EQ(-ESRCH, CALL(kfd, AMDKFD_IOC_SET_TRAP_HANDLER,
				       kfd_ioctl_set_trap_handler_args, .gpu_id = id));
		EXPECT_EQ(-ENODEV, CALL(kfd, AMDKFD_IOC_SET_SCRATCH_BACKING_VA,
					kfd_ioctl_set_scratch_backing_va_args, .gpu_id = id));
		EXPECT_EQ(-EINVAL,
			  svm_set(kfd, map_anonymous(PAGE), PAGE, KFD_IOCTL_SVM_ATTR_ACCESS, id));
	}
}

KFD_TEST(gpu, gpu_and_cpu_see_the_same_in_each_kind)
{
	static const uint32_t kinds[] = { VRAM, GTT, USERPTR };
	struct buffer buffer;
	struct queue queue;
	unsigned int i;

	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	for (i = 0; i < ARRAY_SIZE(kinds); i++) {
		uint32_t *words;

		ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, 2 * PAGE, kinds[i]));
		words = buffer.data;
		EXPECT_EQ(0, words[0]);
		words[0] = 5 + i;
		queue_copy(&queue, &words[PAGE / 4], &words[0], 4);
		EXPECT_TRUE(eventually_holds(&words[PAGE / 4], 5 + i));
		EXPECT_EQ(0, buffer_destroy(&self->gpu, &buffer));
	}
}

/* Thunks map CPU-invisible VRAM with PROT_NONE. /proc/PID/mem takes the same path as ptrace. */
KFD_TEST(gpu, a_debugger_reaches_vram_that_the_cpu_cannot)
{
	int mem = open("/proc/self/mem", O_RDWR);
	struct buffer vram, result;
	struct queue queue;
	uint32_t word = 7;

	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	ASSERT_EQ(0, buffer_create(&self->gpu, &vram, PAGE, VRAM));
	ASSERT_EQ(0, buffer_create(&self->gpu, &result, PAGE, GTT));
	ASSERT_EQ(0, mprotect(vram.data, PAGE, PROT_NONE));

	ASSERT_EQ(4, pwrite(mem, &word, 4, (uintptr_t)vram.data));
	queue_store(&queue, vram.data + 4, 8);
	queue_copy(&queue, result.data, vram.data, 4);
	ASSERT_TRUE(eventually_holds(result.data, 7));
	ASSERT_EQ(4, pread(mem, &word, 4, (uintptr_t)vram.data + 4));
	EXPECT_EQ(8, word);
}

/*
 * A file system that pins the caller's pages would fail with EFAULT on a buffer. The test's
 * file is in the current folder, so that it is on the file system that the host shares with
 * the guest.
 */
KFD_TEST(gpu, files_are_read_into_and_written_from_each_kind)
{
	static const uint32_t kinds[] = { VRAM, GTT, USERPTR };
	char name[] = "buffer.XXXXXX";
	const int file = mkstemp(name);
	struct buffer from, to;

	ASSERT_EQ(0, unlink(name));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		ASSERT_EQ(0, buffer_create(&self->gpu, &from, MIB, kinds[i]));
		ASSERT_EQ(0, buffer_create(&self->gpu, &to, MIB, kinds[i]));
		memset(from.data, 1 + i, MIB);
		EXPECT_EQ(MIB, pwrite(file, from.data, MIB, 0));
		EXPECT_EQ(0, fsync(file) ?: posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED));
		EXPECT_EQ(MIB, pread(file, to.data, MIB, 0));
		EXPECT_EQ(0, memcmp(from.data, to.data, MIB));
	}
}

KFD_TEST(gpu, page_tables_count_as_used_vram)
{
	const char *used = "/sys/class/drm/renderD%lld/device/mem_info_vram_used";
	const long long minor = node_property(self->gpu.node, "drm_render_minor");
	const long long before = read_number(used, minor);
	struct buffer buffer;

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, 512 * PAGE, GTT));
	EXPECT_EQ(before + 512 * 8, read_number(used, minor));
	ASSERT_EQ(0, buffer_destroy(&self->gpu, &buffer));
	EXPECT_EQ(before, read_number(used, minor));
}

KFD_TEST(gpu, bad_allocations)
{
	struct buffer buffer = { .data = map_anonymous(PAGE) };

	EXPECT_EQ(-EINVAL, memory_alloc(&self->gpu, &buffer, GTT));
	buffer.size = PAGE;
	EXPECT_EQ(-EINVAL, memory_alloc(&self->gpu, &buffer, KFD_IOC_ALLOC_MEM_FLAGS_WRITABLE));
	munmap(buffer.data, PAGE);
	EXPECT_EQ(-EFAULT, memory_alloc(&self->gpu, &buffer, USERPTR));
	buffer.size = 1UL << 60;
	EXPECT_EQ(-ENOMEM, memory_alloc(&self->gpu, &buffer, VRAM));
	EXPECT_EQ(-ENOMEM, memory_alloc(&self->gpu, &buffer, GTT));
	buffer.size = -1UL;
	EXPECT_EQ(-EINVAL, memory_alloc(&self->gpu, &buffer, GTT));
}

KFD_TEST(gpu, event_page_may_be_larger_than_its_slots)
{
	struct kfd_ioctl_create_event_args args = { .event_type = KFD_IOC_EVENT_SIGNAL };
	struct buffer small, large;

	ASSERT_EQ(0, buffer_create(&self->gpu, &small, 7 * PAGE, GTT));
	ASSERT_EQ(0, buffer_create(&self->gpu, &large, 9 * PAGE, GTT));
	args.event_page_offset = small.handle;
	EXPECT_EQ(-EINVAL, call(self->gpu.kfd, AMDKFD_IOC_CREATE_EVENT, &args));
	args.event_page_offset = large.handle;
	ASSERT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_CREATE_EVENT, &args));
	EXPECT_EQ(0xff, ((uint8_t *)large.data)[8 * PAGE - 1]);
	EXPECT_EQ(0, ((uint8_t *)large.data)[8 * PAGE]);
}

KFD_TEST(gpu, vram_is_accounted)
{
	const long long before = available_vram(&self->gpu);
	struct buffer all = { .size = before }, more = { .size = 4 * MIB };

	ASSERT_EQ(0, memory_alloc(&self->gpu, &all, VRAM));
	EXPECT_EQ(0, available_vram(&self->gpu));
	EXPECT_EQ(before,
		  read_number("/sys/class/kfd/kfd/proc/%d/vram_%u", getpid(), self->gpu.id));
	EXPECT_EQ(-ENOMEM, memory_alloc(&self->gpu, &more, VRAM));
	ASSERT_EQ(0, memory_free(&self->gpu, all.handle));
	EXPECT_EQ(before, available_vram(&self->gpu));
}

KFD_TEST(gpu, mappings_do_not_overlap)
{
	struct buffer first, second;

	ASSERT_EQ(0, buffer_create(&self->gpu, &first, 2 * PAGE, GTT));
	second = (struct buffer){ .data = (char *)first.data + PAGE, .size = 2 * PAGE };
	ASSERT_EQ(0, memory_alloc(&self->gpu, &second, GTT));
	EXPECT_EQ(-EINVAL, memory_map(&self->gpu, second.handle));
	ASSERT_EQ(0, memory_unmap(&self->gpu, first.handle));
	EXPECT_EQ(0, memory_map(&self->gpu, second.handle));
}

KFD_TEST(gpu, mapped_memory_cannot_be_freed)
{
	struct buffer buffer;

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, PAGE, GTT));
	EXPECT_EQ(-EBUSY, memory_free(&self->gpu, buffer.handle));
	EXPECT_EQ(0, memory_unmap(&self->gpu, buffer.handle));
	EXPECT_EQ(-EINVAL, memory_unmap(&self->gpu, buffer.handle));
	EXPECT_EQ(0, memory_free(&self->gpu, buffer.handle));
	EXPECT_EQ(-EINVAL, memory_free(&self->gpu, buffer.handle));
}

KFD_TEST(gpu, failed_map_tells_how_far_it_came)
{
	const uint32_t ids[] = { self->gpu.id, BAD_GPU };
	struct buffer buffer = { .data = map_anonymous(PAGE), .size = PAGE };
	struct kfd_ioctl_map_memory_to_gpu_args args = {
		.device_ids_array_ptr = (uintptr_t)ids,
		.n_devices = ARRAY_SIZE(ids),
	};

	ASSERT_EQ(0, memory_alloc(&self->gpu, &buffer, GTT));
	args.handle = buffer.handle;
	EXPECT_EQ(-EINVAL, call(self->gpu.kfd, AMDKFD_IOC_MAP_MEMORY_TO_GPU, &args));
	EXPECT_EQ(1, args.n_success);
}

KFD_TEST(gpu, queue_keeps_its_buffers)
{
	struct queue queue;

	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	EXPECT_EQ(-EBUSY, memory_unmap(&self->gpu, queue.ring.handle));
	EXPECT_EQ(-EBUSY, memory_unmap(&self->gpu, queue.read_pointer.handle));
	EXPECT_EQ(-EBUSY, memory_unmap(&self->gpu, queue.write_pointer.handle));
	EXPECT_EQ(0, queue_destroy(&self->gpu, &queue));
}

#define EXPECT_REFUSED(error, member, value) do {				\
	struct kfdx_create_queue_args args = queue.args;			\
										\
	args.member = (value);							\
	EXPECT_EQ(error, call(self->gpu.kfd, KFDX_IOC_CREATE_QUEUE, &args));	\
} while (0)

KFD_TEST(gpu, queue_buffers_are_whole_mappings)
{
	struct buffer save_area, eop;
	struct queue queue;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	ASSERT_EQ(0, buffer_create(&self->gpu, &save_area,
				   queue_make_compute(&self->gpu, &queue, NULL), USERPTR));
	ASSERT_EQ(0, buffer_create(&self->gpu, &eop, PAGE, VRAM));
	queue_make_compute(&self->gpu, &queue, save_area.data);
	queue.args.eop_buffer_address = (uintptr_t)eop.data;
	queue.args.eop_buffer_size = eop.size;

	EXPECT_REFUSED(-EINVAL, ring_size, queue.ring.size / 2);
	EXPECT_REFUSED(-EINVAL, ring_size, queue.ring.size * 2);
	EXPECT_REFUSED(-EINVAL, ring_size, queue.ring.size - 4);
	EXPECT_REFUSED(-EINVAL, ring_base_address, args.ring_base_address + PAGE);
	EXPECT_REFUSED(-EFAULT, ring_base_address, -PAGE);
	EXPECT_REFUSED(-EINVAL, read_pointer_address, args.ring_base_address);
	EXPECT_REFUSED(-EINVAL, write_pointer_address, (uintptr_t)&queue);
	EXPECT_REFUSED(-EINVAL, eop_buffer_size, PAGE / 2);
	EXPECT_REFUSED(-EINVAL, eop_buffer_size, 2 * PAGE);
	EXPECT_REFUSED(-EINVAL, ctl_stack_size, args.ctl_stack_size + PAGE);
	EXPECT_REFUSED(-EINVAL, ctx_save_restore_size, args.ctx_save_restore_size - PAGE);
	EXPECT_REFUSED(-EINVAL, ctx_save_restore_size, args.ctx_save_restore_size + PAGE);
	EXPECT_REFUSED(-EINVAL, queue_percentage, KFD_MAX_QUEUE_PERCENTAGE + 1);
	EXPECT_REFUSED(-EINVAL, queue_priority, KFD_MAX_QUEUE_PRIORITY + 1);

	/* None of the refused calls has left a buffer marked as in use. */
	ASSERT_EQ(0, queue_start(&self->gpu, &queue));
	EXPECT_EQ(0, queue_destroy(&self->gpu, &queue));
	EXPECT_EQ(0, buffer_destroy(&self->gpu, &save_area));
	EXPECT_EQ(0, buffer_destroy(&self->gpu, &eop));
}

KFD_TEST(gpu, ring_under_a_page_needs_a_mapping_of_one_page)
{
	struct buffer page;
	struct queue queue;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	EXPECT_REFUSED(-EINVAL, ring_size, PAGE / 2);

	ASSERT_EQ(0, buffer_create(&self->gpu, &page, PAGE, GTT));
	queue.args.ring_base_address = (uintptr_t)page.data;
	queue.args.ring_size = PAGE / 2;
	EXPECT_EQ(0, queue_start(&self->gpu, &queue));
}

KFD_TEST(gpu, queue_takes_the_argument_of_older_versions)
{
	struct queue queue;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	queue.args.sdma_engine_id = 99;
	EXPECT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_CREATE_QUEUE, &queue.args));
	EXPECT_EQ(99, queue.args.sdma_engine_id);
}

KFD_TEST(gpu, sdma_engine_can_be_chosen)
{
	struct queue queue;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	queue.args.queue_type = KFDX_QUEUE_TYPE_SDMA_BY_ENG_ID;
	EXPECT_REFUSED(-EINVAL, sdma_engine_id, 99);
	EXPECT_EQ(0, queue_start(&self->gpu, &queue));
}

KFD_TEST(gpu, unknown_queue_type_is_refused)
{
	struct queue queue;

	ASSERT_EQ(0, queue_prepare(&self->gpu, &queue));
	EXPECT_REFUSED(-EOPNOTSUPP, queue_type, 99);
}

KFD_TEST(gpu, debugger_and_checkpoints_are_refused)
{
	const long long debug_capabilities = 0x8000 | 0x4000;
	uint64_t args[16] = {};

	EXPECT_EQ(-EOPNOTSUPP, call(self->gpu.kfd, KFDX_IOC_DBG_TRAP, args));
	EXPECT_EQ(-EOPNOTSUPP, call(self->gpu.kfd, AMDKFD_IOC_CRIU_OP, args));
	EXPECT_EQ(-ENOTTY, call(self->gpu.kfd, AMDKFD_IOWR(0x84, args), args));	/* SPM */
	EXPECT_EQ(-ENOTTY, call(self->gpu.kfd, AMDKFD_IOWR(0x85, args), args));	/* PC sampling */
	EXPECT_EQ(0, node_property(self->gpu.node, "capability") & debug_capabilities);
}

TEST_HARNESS_MAIN
