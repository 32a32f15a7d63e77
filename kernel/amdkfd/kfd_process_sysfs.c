// SPDX-License-Identifier: GPL-2.0
/* /sys/class/kfd/kfd/proc/PID, where rocm-smi and kfdctl find each process. */
#include "kfd_process.h"
#include "kfd_queue.h"
#include "kfd_sysfs.h"

int kfd_process_publish(struct kfd_process *process, struct kobject *parent)
{
	struct kfd_vm *vm;
	char name[16];

	lockdep_assert_held(&process->lock);

	snprintf(name, sizeof(name), "%d", process->pid);
	WRITE_ONCE(process->dir, kfd_dir_create(parent, name));
	process->queues_dir = kfd_dir_add(process->dir, NULL, "queues");
	kfd_dir_add_text(process->dir, "pasid", "%d\n", process->pasid);

	kfd_for_each_vm(vm, process) {
		u32 gpu_id = vm->dev->gpu_id;
		struct kfd_dir *counters = kfd_dir_add(process->dir, NULL, "counters_%u", gpu_id);

		kfd_dir_add_counter(process->dir, &vm->vram_bytes, "vram_%u", gpu_id);
		kfd_dir_add_counter(process->dir, &vm->sdma_us, "sdma_%u", gpu_id);
		kfd_dir_add_counter(counters, &vm->fault_count, "faults");
		kfd_dir_add_counter(counters, &vm->pages_in, "page_in");
		kfd_dir_add_counter(counters, &vm->pages_out, "page_out");
	}
	return kfd_dir_error(process->dir);
}

void kfd_process_unpublish(struct kfd_process *process)
{
	struct kfd_queue *queue;
	unsigned long id;

	lockdep_assert_held(&process->lock);

	xa_for_each(&process->queues, id, queue)
		kfd_queue_unpublish(queue);
	kfd_dir_remove(process->dir);
	WRITE_ONCE(process->dir, NULL);
	process->queues_dir = NULL;
}

int kfd_queue_publish(struct kfd_queue *queue)
{
	/* The numbers that Linux shows for each kind. */
	static const unsigned int types[KFD_ENGINE_COUNT] = {
		[KFD_ENGINE_COMPUTE] = 0,
		[KFD_ENGINE_SDMA] = 1,
		[KFD_ENGINE_XGMI_SDMA] = 4,
	};
	struct kfd_process *process = queue->vm->process;
	char name[16];

	lockdep_assert_held(&process->lock);

	if (!process->queues_dir)
		return 0;

	snprintf(name, sizeof(name), "%u", queue->id);
	queue->dir = kfd_dir_create(kfd_dir_kobject(process->queues_dir), name);
	kfd_dir_add_text(queue->dir, "gpuid", "%u\n", queue->vm->dev->gpu_id);
	kfd_dir_add_text(queue->dir, "type", "%u\n", types[queue->engine]);
	kfd_dir_add_counter(queue->dir, &queue->ring_bytes, "size");
	return kfd_dir_error(queue->dir);
}

void kfd_queue_unpublish(struct kfd_queue *queue)
{
	lockdep_assert_held(&queue->vm->process->lock);

	kfd_dir_remove(queue->dir);
	queue->dir = NULL;
}
