// SPDX-License-Identifier: MIT
/*
 * The ioctls that need no GPU. These tests also run on Linux's own driver, which shows that
 * they expect what Linux does.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <time.h>

#include "fixture.h"

FIXTURE(core) {
	int kfd;
};

FIXTURE_SETUP(core)
{
	self->kfd = kfd_open();
	if (self->kfd == -ENOENT)
		SKIP(return, "there is no /dev/kfd");
	ASSERT_LE(0, self->kfd);
}

FIXTURE_TEARDOWN(core)
{
	close(self->kfd);
}

#define RESIZED(command, size) _IOC(_IOC_DIR(command), _IOC_TYPE(command), _IOC_NR(command), size)

static int minor_version(int kfd)
{
	struct kfd_ioctl_get_version_args args = {};

	return call(kfd, AMDKFD_IOC_GET_VERSION, &args) ?: (int)args.minor_version;
}

static int event_set(int kfd, uint32_t id)
{
	return CALL(kfd, AMDKFD_IOC_SET_EVENT, kfd_ioctl_set_event_args, .event_id = id);
}

static int event_destroy(int kfd, uint32_t id)
{
	return CALL(kfd, AMDKFD_IOC_DESTROY_EVENT, kfd_ioctl_destroy_event_args, .event_id = id);
}

static uint64_t boot_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

KFD_TEST(core, unknown_number)
{
	uint64_t args = 0;

	EXPECT_EQ(-ENOTTY, call(self->kfd, AMDKFD_IOWR(0, uint64_t), &args));
	EXPECT_EQ(-ENOTTY, call(self->kfd, AMDKFD_IOWR(0x7f, uint64_t), &args));
	EXPECT_EQ(-ENOTTY, call(self->kfd, AMDKFD_IOWR(0xff, uint64_t), &args));
}

KFD_TEST(core, bad_pointer)
{
	EXPECT_EQ(-EFAULT, call(self->kfd, AMDKFD_IOC_GET_VERSION, NULL));
	EXPECT_EQ(-EFAULT, call(self->kfd, AMDKFD_IOC_SET_EVENT, NULL));
}

KFD_TEST(core, short_argument_is_not_overrun)
{
	uint32_t words[2] = { 0, 0xabcd };

	ASSERT_EQ(0, call(self->kfd, RESIZED(AMDKFD_IOC_GET_VERSION, 4), words));
	EXPECT_EQ(1, words[0]);
	EXPECT_EQ(0xabcd, words[1]);
}

KFD_TEST(core, long_argument_gets_zeroes)
{
	uint32_t words[1024];
	unsigned int i;

	memset(words, 0xff, sizeof(words));
	ASSERT_EQ(0, call(self->kfd, RESIZED(AMDKFD_IOC_GET_VERSION, sizeof(words)), words));
	EXPECT_EQ(1, words[0]);
	EXPECT_LE(11, words[1]);
	for (i = 2; i < ARRAY_SIZE(words); i++)
		ASSERT_EQ(0, words[i]);
}

KFD_TEST(core, child_has_to_reopen)
{
	uint32_t id;

	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, true, &id));
	IN_CHILD() {
		int own = kfd_open();

		EXPECT_EQ(-EBADF, minor_version(self->kfd));
		EXPECT_LT(0, minor_version(own));
		EXPECT_EQ(-EINVAL, event_set(own, id));
	}
}

KFD_TEST(core, state_outlives_the_descriptor)
{
	uint32_t id;

	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, true, &id));
	close(self->kfd);
	self->kfd = kfd_open();
	EXPECT_EQ(0, event_set(self->kfd, id));
}

KFD_TEST(core, system_clock_is_boot_time)
{
	struct kfd_ioctl_get_clock_counters_args args = {};
	uint64_t before = boot_ns();

	ASSERT_EQ(0, call(self->kfd, AMDKFD_IOC_GET_CLOCK_COUNTERS, &args));
	EXPECT_LE(before, args.system_clock_counter);
	EXPECT_GE(boot_ns(), args.system_clock_counter);
	EXPECT_EQ(1000000000, args.system_clock_freq);
	EXPECT_EQ(0, args.gpu_clock_counter);
}

KFD_TEST(core, apertures_match_the_topology)
{
	struct kfd_ioctl_get_process_apertures_new_args args = {};
	unsigned int gpus = 0;
	struct gpu gpu;

	while (!gpu_find(&gpu, gpus))
		gpus++;
	ASSERT_EQ(0, call(self->kfd, AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, &args));
	EXPECT_EQ(gpus, args.num_of_nodes);
}

KFD_TEST(core, first_node_is_a_cpu)
{
	EXPECT_EQ(0, read_number("/sys/devices/virtual/kfd/kfd/topology/nodes/0/gpu_id"));
	EXPECT_LT(0, node_property(0, "cpu_cores_count"));
	EXPECT_EQ(0, node_property(0, "simd_count"));
	EXPECT_EQ(-1, node_property(0, "capability"));
	EXPECT_LT(0, read_number("/sys/class/kfd/kfd/topology/generation_id"));
}

KFD_TEST(core, unknown_gpu)
{
	int kfd = self->kfd;

	EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_ALLOC_MEMORY_OF_GPU,
				kfd_ioctl_alloc_memory_of_gpu_args, .va_addr = MIB, .size = PAGE,
				.gpu_id = BAD_GPU, .flags = GTT));
	EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_FREE_MEMORY_OF_GPU,
				kfd_ioctl_free_memory_of_gpu_args, (uint64_t)BAD_GPU << 32));
	EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_ACQUIRE_VM, kfd_ioctl_acquire_vm_args,
				.drm_fd = kfd, .gpu_id = BAD_GPU));
	EXPECT_EQ(-EINVAL, CALL(kfd, KFDX_IOC_CREATE_QUEUE, kfdx_create_queue_args,
				.ring_size = PAGE, .gpu_id = BAD_GPU));
	EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_GET_TILE_CONFIG, kfd_ioctl_get_tile_config_args,
				.gpu_id = BAD_GPU));
	EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_SET_TRAP_HANDLER, kfd_ioctl_set_trap_handler_args,
				.gpu_id = BAD_GPU));
	EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_SET_MEMORY_POLICY, kfd_ioctl_set_memory_policy_args,
				.gpu_id = BAD_GPU));
	EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_SMI_EVENTS, kfd_ioctl_smi_events_args, BAD_GPU, 0));
	EXPECT_EQ(-EINVAL, CALL(kfd, AMDKFD_IOC_AVAILABLE_MEMORY,
				kfd_ioctl_get_available_memory_args, .gpu_id = BAD_GPU));
}

KFD_TEST(core, unknown_queue)
{
	uint32_t mask = 1;

	EXPECT_EQ(-EINVAL, CALL(self->kfd, AMDKFD_IOC_DESTROY_QUEUE, kfd_ioctl_destroy_queue_args,
				.queue_id = 7));
	EXPECT_EQ(-EFAULT, CALL(self->kfd, AMDKFD_IOC_UPDATE_QUEUE, kfd_ioctl_update_queue_args,
				.queue_id = 7, .ring_size = PAGE));
	EXPECT_EQ(-EINVAL, CALL(self->kfd, AMDKFD_IOC_UPDATE_QUEUE, kfd_ioctl_update_queue_args,
				.ring_size = PAGE, .queue_priority = KFD_MAX_QUEUE_PRIORITY + 1));
	EXPECT_EQ(-EFAULT, CALL(self->kfd, AMDKFD_IOC_SET_CU_MASK, kfd_ioctl_set_cu_mask_args,
				7, 32, (uintptr_t)&mask));
	EXPECT_EQ(-EINVAL, CALL(self->kfd, AMDKFD_IOC_SET_CU_MASK, kfd_ioctl_set_cu_mask_args,
				7, 31, (uintptr_t)&mask));
	EXPECT_EQ(-EINVAL, CALL(self->kfd, AMDKFD_IOC_ALLOC_QUEUE_GWS,
				kfd_ioctl_alloc_queue_gws_args, .queue_id = 7, .num_gws = 1));
}

KFD_TEST(core, auto_reset_event_satisfies_one_wait)
{
	struct kfdx_event_data event = {};

	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, true, &event.event_id));
	EXPECT_EQ(-ETIME, event_wait(self->kfd, &event, 1, true, 0));
	ASSERT_EQ(0, event_set(self->kfd, event.event_id));
	EXPECT_EQ(0, event_wait(self->kfd, &event, 1, true, 0));
	EXPECT_EQ(-ETIME, event_wait(self->kfd, &event, 1, true, 0));
}

KFD_TEST(core, manual_event_stays_set_until_reset)
{
	struct kfdx_event_data event = {};

	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, false, &event.event_id));
	ASSERT_EQ(0, event_set(self->kfd, event.event_id));
	EXPECT_EQ(0, event_wait(self->kfd, &event, 1, true, 0));
	EXPECT_EQ(0, event_wait(self->kfd, &event, 1, true, 0));
	ASSERT_EQ(0, CALL(self->kfd, AMDKFD_IOC_RESET_EVENT, kfd_ioctl_reset_event_args,
			  .event_id = event.event_id));
	EXPECT_EQ(-ETIME, event_wait(self->kfd, &event, 1, true, 0));
}

KFD_TEST(core, wait_for_any_or_all)
{
	struct kfdx_event_data events[2] = {};

	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, false, &events[0].event_id));
	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, false, &events[1].event_id));
	ASSERT_EQ(0, event_set(self->kfd, events[1].event_id));
	EXPECT_EQ(0, event_wait(self->kfd, events, 2, false, 0));
	EXPECT_EQ(-ETIME, event_wait(self->kfd, events, 2, true, 0));
	ASSERT_EQ(0, event_set(self->kfd, events[0].event_id));
	EXPECT_EQ(0, event_wait(self->kfd, events, 2, true, 0));
}

KFD_TEST(core, timeout_is_never_early)
{
	struct kfdx_event_data event = {};
	uint64_t before = boot_ns();

	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, true, &event.event_id));
	EXPECT_EQ(-ETIME, event_wait(self->kfd, &event, 1, true, 50));
	EXPECT_LE(45000000, boot_ns() - before);
}

KFD_TEST(core, age_tells_of_a_consumed_set)
{
	struct kfdx_event_data event = {};

	if (minor_version(self->kfd) < KFDX_MINOR_EVENT_AGE)
		SKIP(return, "the driver has no event ages");

	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, true, &event.event_id));
	ASSERT_EQ(0, event_set(self->kfd, event.event_id));
	ASSERT_EQ(0, event_wait(self->kfd, &event, 1, true, 0));

	event.last_event_age = 1;
	EXPECT_EQ(0, event_wait(self->kfd, &event, 1, true, 0));
	EXPECT_EQ(2, event.last_event_age);
	EXPECT_EQ(-ETIME, event_wait(self->kfd, &event, 1, true, 0));
}

KFD_TEST(core, only_signal_events_can_be_set)
{
	uint32_t id;

	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_MEMORY, true, &id));
	EXPECT_LE(1U << 30, id);
	EXPECT_EQ(-EINVAL, event_set(self->kfd, id));
	EXPECT_EQ(0, event_destroy(self->kfd, id));
	EXPECT_EQ(-EINVAL, event_destroy(self->kfd, id));
}

KFD_TEST(core, bad_waits)
{
	struct kfdx_event_data event = { .event_id = 77 };

	EXPECT_EQ(-EINVAL, event_wait(self->kfd, &event, 1, true, 0));
	EXPECT_EQ(-EFAULT, event_wait(self->kfd, NULL, 1, true, 0));
}

KFD_TEST(core, mapping_the_signal_page_gives_all_slots)
{
	struct kfd_ioctl_create_event_args args = { .event_type = KFD_IOC_EVENT_SIGNAL };
	const size_t size = KFD_SIGNAL_EVENT_LIMIT * sizeof(uint64_t);
	unsigned int count = 1;
	uint64_t *slots;
	uint32_t id;

	ASSERT_EQ(0, call(self->kfd, AMDKFD_IOC_CREATE_EVENT, &args));
	EXPECT_EQ(MAP_FAILED, mmap(NULL, size + PAGE, PROT_READ, MAP_SHARED, self->kfd,
				   args.event_page_offset));
	slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, self->kfd,
		     args.event_page_offset);
	ASSERT_NE(MAP_FAILED, slots);
	EXPECT_EQ(MAP_FAILED, mremap(slots, size, size + PAGE, MREMAP_MAYMOVE));
	EXPECT_EQ(UINT64_MAX, slots[KFD_SIGNAL_EVENT_LIMIT - 1]);
	EXPECT_EQ(UINT64_MAX, slots[args.event_slot_index]);

	while (!event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, true, &id))
		count++;
	EXPECT_EQ(KFD_SIGNAL_EVENT_LIMIT - 1, count);
	EXPECT_EQ(-ENOSPC, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, true, &id));
}

static void do_nothing(int number)
{
}

KFD_TEST(core, signal_interrupts_a_wait)
{
	const struct itimerval often = { { 0, 20000 }, { 0, 20000 } };
	const struct sigaction action = { .sa_handler = do_nothing };
	struct kfdx_event_data event = {};

	ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, true, &event.event_id));
	ASSERT_EQ(0, sigaction(SIGALRM, &action, NULL));
	ASSERT_EQ(0, setitimer(ITIMER_REAL, &often, NULL));
	EXPECT_EQ(-EINTR, event_wait(self->kfd, &event, 1, true, UINT32_MAX));
}

struct waiter {
	int kfd;
	struct kfdx_event_data event;
	int result;
};

static void *wait_forever(void *data)
{
	struct waiter *waiter = data;

	waiter->result = event_wait(waiter->kfd, &waiter->event, 1, true, UINT32_MAX);
	return NULL;
}

KFD_TEST(core, destroying_an_event_fails_its_waiter)
{
	struct waiter waiter = { .kfd = self->kfd };
	pthread_t thread;

	/* The thread gets EINVAL if it was too slow to start waiting. */
	do {
		ASSERT_EQ(0, event_create(self->kfd, KFD_IOC_EVENT_SIGNAL, true,
					  &waiter.event.event_id));
		ASSERT_EQ(0, pthread_create(&thread, NULL, wait_forever, &waiter));
		usleep(100000);
		ASSERT_EQ(0, event_destroy(self->kfd, waiter.event.event_id));
		pthread_join(thread, NULL);
	} while (waiter.result == -EINVAL);
	EXPECT_EQ(-EIO, waiter.result);
}

TEST_HARNESS_MAIN
