// SPDX-License-Identifier: GPL-2.0
/*
 * Finding processes, and counting references to them. This is at the bottom of the core,
 * because buffers, queues and files all hold such references. Creating and ending a
 * process touches all of those, and so is at the top, in kfd_lifecycle.c.
 */
#include <linux/hashtable.h>

#include "kfd_device.h"
#include "kfd_process.h"

static DEFINE_SPINLOCK(kfd_process_table_lock);
static DEFINE_HASHTABLE(kfd_process_table, 8);
static struct workqueue_struct *kfd_process_wq;

static void kfd_process_last_put(struct kref *ref)
{
	queue_work(kfd_process_wq, &container_of(ref, struct kfd_process, ref)->free_work);
}

/* May be called in any context: the last put only queues the work that frees the process. */
void kfd_process_put(struct kfd_process *process)
{
	kref_put(&process->ref, kfd_process_last_put);
}

void kfd_process_table_add(struct kfd_process *process)
{
	spin_lock(&kfd_process_table_lock);
	hash_add(kfd_process_table, &process->hash, (unsigned long)process->mm);
	spin_unlock(&kfd_process_table_lock);
}

void kfd_process_table_remove(struct kfd_process *process)
{
	spin_lock(&kfd_process_table_lock);
	hash_del(&process->hash);
	spin_unlock(&kfd_process_table_lock);
}

/* Returns a reference to the process that lives in @mm, or NULL. */
struct kfd_process *kfd_process_find(struct mm_struct *mm)
{
	struct kfd_process *process;

	spin_lock(&kfd_process_table_lock);
	hash_for_each_possible(kfd_process_table, process, hash, (unsigned long)mm) {
		if (process->mm == mm) {
			kfd_process_get(process);
			break;
		}
	}
	spin_unlock(&kfd_process_table_lock);
	return process;
}

struct kfd_vm *kfd_process_vm(struct kfd_process *process, u32 gpu_id)
{
	struct kfd_vm *vm;

	kfd_for_each_vm(vm, process)
		if (vm->dev->gpu_id == gpu_id)
			return vm;
	return NULL;
}

/* All GPUs of a process share one XNACK mode, so the least able of those with SVM decides. */
enum kfdkit_xnack kfd_process_xnack_support(const struct kfd_process *process)
{
	enum kfdkit_xnack support = KFDKIT_XNACK_BY_DEFAULT;
	const struct kfd_vm *vm;

	kfd_for_each_vm(vm, process) {
		if (vm->dev->lacks.svm)
			return KFDKIT_XNACK_NEVER;
		if (kfd_device_has_svm(vm->dev))
			support = min(support, kfdkit_default_xnack(vm->dev->target));
	}
	return support;
}

/*
 * Whether to refuse the SVM ioctls, as a kernel without CONFIG_HSA_AMD_SVM does. That is so if
 * no GPU of the process has SVM, and at least one has the option svm=off.
 */
bool kfd_process_lacks_svm(const struct kfd_process *process)
{
	const struct kfd_vm *vm;
	bool lacks = false;

	kfd_for_each_vm(vm, process) {
		if (kfd_device_has_svm(vm->dev))
			return false;
		lacks |= vm->dev->lacks.svm;
	}
	return lacks;
}

/* No capability bit tells which GPU has the IPC ioctls, so ipc=off on one applies to all. */
bool kfd_process_lacks_ipc(const struct kfd_process *process)
{
	const struct kfd_vm *vm;

	kfd_for_each_vm(vm, process)
		if (vm->dev->lacks.ipc)
			return true;
	return false;
}

int kfd_process_wq_init(void)
{
	kfd_process_wq = alloc_workqueue("kfd_process", WQ_UNBOUND, 0);
	return kfd_process_wq ? 0 : -ENOMEM;
}

/* Waits until every process whose last reference is gone has been freed. */
void kfd_process_wq_exit(void)
{
	destroy_workqueue(kfd_process_wq);
}
