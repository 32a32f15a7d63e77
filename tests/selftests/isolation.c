// SPDX-License-Identifier: MIT
/* A process cannot reach another's memory or queues, even through that one's file descriptors. */
#include <sys/fsuid.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <drm/drm.h>
#include <kfdkit/vgpu_engine.h>

#include "gpu_fixture.h"

static int try_mmap(int fd, size_t size, uint64_t offset)
{
	return mmap(NULL, size, PROT_READ, MAP_SHARED, fd, offset) == MAP_FAILED ? -errno : 0;
}

static bool is_mapped(void *address)
{
	unsigned char resident;

	return !mincore(address, PAGE, &resident);
}

KFD_TEST(gpu, handles_and_queues_mean_nothing_elsewhere)
{
	struct queue queue;
	struct gpu own;

	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	IN_CHILD() {
		EXPECT_EQ(-EBADF, memory_unmap(&self->gpu, queue.ring.handle));
		ASSERT_EQ(0, gpu_open(&own, 0));
		EXPECT_NE(0, memory_map(&own, queue.ring.handle));
		EXPECT_EQ(-EINVAL, memory_free(&own, queue.ring.handle));
		EXPECT_EQ(-EINVAL, queue_destroy(&own, &queue));
	}
	EXPECT_EQ(0, queue_destroy(&self->gpu, &queue));
}

KFD_TEST(gpu, doorbells_and_signal_page_stay_with_their_process)
{
	struct kfd_ioctl_create_event_args event = { .event_type = KFD_IOC_EVENT_SIGNAL };
	struct queue queue;

	ASSERT_EQ(0, queue_create(&self->gpu, &queue));
	ASSERT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_CREATE_EVENT, &event));
	IN_CHILD() {
		EXPECT_FALSE(is_mapped(queue.doorbells));
		EXPECT_EQ(-EBADF, try_mmap(self->gpu.kfd, 2 * PAGE, queue.args.doorbell_offset));
		EXPECT_EQ(-EBADF, try_mmap(self->gpu.kfd, PAGE, event.event_page_offset));
		EXPECT_EQ(-EINVAL, try_mmap(kfd_open(), 2 * PAGE, queue.args.doorbell_offset));
		EXPECT_EQ(-EINVAL, try_mmap(kfd_open(), PAGE, event.event_page_offset));
	}
}

KFD_TEST(gpu, buffer_cannot_be_mapped_through_another_render_node)
{
	struct buffer buffer;
	struct gpu own;

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, PAGE, VRAM));
	IN_CHILD() {
		ASSERT_EQ(0, gpu_open(&own, 0));
		EXPECT_EQ(-EACCES, try_mmap(own.render, PAGE, buffer.mmap_offset));
	}
}

/* Sends or receives a descriptor. */
static int pass_descriptor(int socket, int *fd, bool send)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(*fd))] = {};
	struct msghdr message = { .msg_control = control, .msg_controllen = sizeof(control) };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);

	*header = (struct cmsghdr){ CMSG_LEN(sizeof(*fd)), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), fd, sizeof(*fd));
	if ((send ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0)) < 0)
		return -errno;
	memcpy(fd, CMSG_DATA(header), sizeof(*fd));
	return 0;
}

KFD_TEST(gpu, inherited_and_passed_descriptors_give_nothing)
{
	struct kfdx_export_dmabuf_args export = {};
	struct drm_prime_handle prime = {};
	struct gpu passed = self->gpu;
	struct buffer buffer;
	int sockets[2];
	uint32_t event;

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, PAGE, VRAM));
	ASSERT_EQ(0, event_create(self->gpu.kfd, KFD_IOC_EVENT_SIGNAL, true, &event));
	export.handle = buffer.handle;
	ASSERT_EQ(0, call(self->gpu.kfd, KFDX_IOC_EXPORT_DMABUF, &export));
	prime.fd = export.dmabuf_fd;
	ASSERT_EQ(0, call(self->gpu.render, DRM_IOCTL_PRIME_FD_TO_HANDLE, &prime));
	close(prime.fd);

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets));
	ASSERT_EQ(0, pass_descriptor(sockets[0], &passed.kfd, true));
	ASSERT_EQ(0, pass_descriptor(sockets[0], &passed.render, true));
	IN_CHILD() {
		const struct gpu *const both[] = { &self->gpu, &passed };
		unsigned int i;

		ASSERT_EQ(0, pass_descriptor(sockets[1], &passed.kfd, false));
		ASSERT_EQ(0, pass_descriptor(sockets[1], &passed.render, false));
		for (i = 0; i < ARRAY_SIZE(both); i++) {
			const struct gpu *gpu = both[i];

			EXPECT_EQ(-EBADF, call(gpu->kfd, KFDX_IOC_EXPORT_DMABUF, &export));
			EXPECT_EQ(-EBADF, CALL(gpu->kfd, AMDKFD_IOC_SET_EVENT,
					       kfd_ioctl_set_event_args, .event_id = event));
			EXPECT_EQ(-EACCES, try_mmap(gpu->render, PAGE, buffer.mmap_offset));
			EXPECT_EQ(-EACCES, call(gpu->render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
			EXPECT_EQ(-EINVAL, CALL(kfd_open(), AMDKFD_IOC_ACQUIRE_VM,
						kfd_ioctl_acquire_vm_args, .drm_fd = gpu->render,
						.gpu_id = gpu->id));
		}
		EXPECT_EQ(-EINVAL, CALL(kfd_open(), AMDKFD_IOC_SET_EVENT, kfd_ioctl_set_event_args,
					.event_id = event));
	}
	EXPECT_EQ(0, call(self->gpu.render, DRM_IOCTL_PRIME_HANDLE_TO_FD, &prime));
}

KFD_TEST(gpu, device_cgroup_hides_a_gpu)
{
	const long long minor = node_property(self->gpu.node, "drm_render_minor");
	char folder[] = "/tmp/devices.XXXXXX";
	struct kfd_ioctl_get_process_apertures_new_args all = {}, left = {};

	ASSERT_NE(NULL, mkdtemp(folder));
	if (mount("cgroup", folder, "cgroup", 0, "devices"))
		SKIP(return, "this needs root and the devices controller");
	ASSERT_EQ(0, chdir(folder));
	ASSERT_EQ(0, mkdir("hidden", 0755));
	EXPECT_EQ(0, write_number("hidden/devices.deny", "c 226:%lld rw", minor));
	EXPECT_EQ(0, call(self->gpu.kfd, AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, &all));
	IN_CHILD() {
		struct gpu own = self->gpu;

		ASSERT_EQ(0, write_number("hidden/cgroup.procs", "%lld", 0));
		own.kfd = kfd_open();
		EXPECT_EQ(0, call(own.kfd, AMDKFD_IOC_GET_PROCESS_APERTURES_NEW, &left));
		EXPECT_EQ(all.num_of_nodes - 1, left.num_of_nodes);
		EXPECT_GT(0, available_vram(&own));
		EXPECT_GT(0, node_property(own.node, "drm_render_minor"));
	}
	EXPECT_EQ(0, rmdir("hidden"));
	EXPECT_EQ(0, umount2(folder, MNT_DETACH));
	EXPECT_EQ(0, rmdir(folder));
}

KFD_TEST(gpu, queue_cannot_write_at_the_address_of_another_process)
{
	struct kfdx_event_data fault = {};
	struct buffer buffer;
	struct queue queue;
	struct gpu own;

	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, PAGE, GTT));
	IN_CHILD() {
		ASSERT_EQ(0, gpu_open(&own, 0));
		ASSERT_EQ(0, xnack_set(own.kfd, 1));
		ASSERT_EQ(0, event_create(own.kfd, KFD_IOC_EVENT_MEMORY, true, &fault.event_id));
		ASSERT_EQ(0, queue_create(&own, &queue));
		queue_store(&queue, buffer.data, 1);
		EXPECT_EQ(0, event_wait(own.kfd, &fault, 1, true, PATIENCE_MS));
		EXPECT_EQ((uintptr_t)buffer.data, fault.memory_exception_data.va);
	}
	EXPECT_EQ(0, *(uint32_t *)buffer.data);
}

KFD_TEST(gpu, new_vram_holds_nothing_of_the_last_owner)
{
	struct buffer buffer;
	struct gpu own;
	size_t i;

	IN_CHILD() {
		ASSERT_EQ(0, gpu_open(&own, 0));
		ASSERT_EQ(0, buffer_create(&own, &buffer, 4 * MIB, VRAM));
		memset(buffer.data, 0xff, buffer.size);
		ASSERT_EQ(0, buffer_destroy(&own, &buffer));
	}
	ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, 4 * MIB, VRAM));
	for (i = 0; i < buffer.size / sizeof(uint64_t); i++)
		ASSERT_EQ(0, ((uint64_t *)buffer.data)[i]);
}

KFD_TEST(gpu, every_bit_of_an_ipc_handle_counts)
{
	struct kfdx_ipc_export_args names[2] = {};
	struct kfdx_ipc_import_args guess = { .gpu_id = self->gpu.id };
	struct buffer buffer;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		ASSERT_EQ(0, buffer_create(&self->gpu, &buffer, PAGE, VRAM));
		names[i].gpu_id = self->gpu.id;
		names[i].handle = buffer.handle;
		ASSERT_EQ(0, call(self->gpu.kfd, KFDX_IOC_IPC_EXPORT_HANDLE, &names[i]));
	}
	for (i = 0; i < 4; i++)
		EXPECT_NE(names[0].share_handle[i], names[1].share_handle[i]);

	memcpy(guess.share_handle, names[0].share_handle, sizeof(guess.share_handle));
	for (i = 0; i < 128; i++) {
		guess.share_handle[i / 32] ^= 1U << i % 32;
		EXPECT_EQ(-EINVAL, call(self->gpu.kfd, KFDX_IOC_IPC_IMPORT_HANDLE, &guess));
		guess.share_handle[i / 32] ^= 1U << i % 32;
	}
	EXPECT_EQ(0, call(self->gpu.kfd, KFDX_IOC_IPC_IMPORT_HANDLE, &guess));
}

KFD_TEST(gpu, an_ipc_handle_carries_its_flags_and_ends_with_its_buffer)
{
	struct kfdx_ipc_export_args name = { .gpu_id = self->gpu.id, .flags = 0x1234 }, again;
	struct kfdx_ipc_import_args import = { .gpu_id = self->gpu.id };
	struct buffer buffer = { .size = PAGE };
	const int kfd = self->gpu.kfd;

	ASSERT_EQ(0, memory_alloc(&self->gpu, &buffer, KFD_IOC_ALLOC_MEM_FLAGS_VRAM));
	name.handle = buffer.handle;
	again = name;
	ASSERT_EQ(0, call(kfd, KFDX_IOC_IPC_EXPORT_HANDLE, &name));
	ASSERT_EQ(0, call(kfd, KFDX_IOC_IPC_EXPORT_HANDLE, &again));
	EXPECT_EQ(0, memcmp(name.share_handle, again.share_handle, sizeof(name.share_handle)));

	memcpy(import.share_handle, name.share_handle, sizeof(import.share_handle));
	ASSERT_EQ(0, call(kfd, KFDX_IOC_IPC_IMPORT_HANDLE, &import));
	EXPECT_EQ(0x1234, import.flags);

	ASSERT_EQ(0, CALL(kfd, AMDKFD_IOC_FREE_MEMORY_OF_GPU, kfd_ioctl_free_memory_of_gpu_args,
			  buffer.handle));
	ASSERT_EQ(0, CALL(kfd, AMDKFD_IOC_FREE_MEMORY_OF_GPU, kfd_ioctl_free_memory_of_gpu_args,
			  import.handle));
	EXPECT_EQ(-EINVAL, call(kfd, KFDX_IOC_IPC_IMPORT_HANDLE, &import));
}

KFD_TEST(gpu, engine_has_to_be_privileged)
{
	struct stat device;

	if (stat(VGPU_ENGINE_DEVICE, &device) || geteuid())
		SKIP(return, "this needs root and kfdkit's driver");

	EXPECT_EQ(0, device.st_mode & 0077);
	/* The child keeps the device's owner as its fsuid, so it lacks only the capability. */
	IN_CHILD() {
		ASSERT_EQ(0, setresuid(0, NOBODY, 0));
		setfsuid(0);
		EXPECT_EQ(-1, open(VGPU_ENGINE_DEVICE, O_RDWR));
		EXPECT_EQ(EPERM, errno);
	}
}

TEST_HARNESS_MAIN
