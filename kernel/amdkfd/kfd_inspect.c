// SPDX-License-Identifier: GPL-2.0
/*
 * Helps a developer to find out why a queue is stuck or has faulted.
 *
 * The fdinfo of /dev/kfd has a line for each queue, which docs/driver.md describes. It is there
 * and not in sysfs because it has addresses, and procfs shows fdinfo only to those who may
 * read the process's memory map.
 *
 * Root's tools read the fdinfo of all users. So nothing here takes kfd_process.lock, or waits for
 * a page fault that the process could stall.
 */
#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>

#include "kfd_inspect.h"
#include "kfd_memory.h"
#include "kfd_queue.h"
#include "kfd_vm.h"

/* An allocation that is further from a bad address than this does not explain it. */
#define KFD_NEAR_BYTES		SZ_1M
#define KFD_AQL_PACKET_BYTES	64

/* Reads an aligned value of at most 8 bytes of GPU memory, and prints it if that works. */
static bool kfd_show_memory(struct seq_file *out, const char *name, struct kfd_vm *vm,
			    u64 address, size_t bytes, u64 *value)
{
	if (!kfd_vm_peek(vm, ALIGN_DOWN(address, sizeof(u64)), value))
		return false;

	*value >>= ALIGN_DOWN(address, bytes) % sizeof(u64) * BITS_PER_BYTE;
	*value &= GENMASK_ULL(bytes * BITS_PER_BYTE - 1, 0);
	seq_printf(out, " %s=%llu", name, *value);
	return true;
}

static size_t kfd_pointer_bytes(const struct kfd_queue *queue)
{
	return queue->aql ? sizeof(u64) : kfd_device_doorbell_size(queue->vm->dev);
}

/*
 * For the GPU's show_queue operation, which calls it after it has read the doorbell. A client
 * stores the two in the opposite order, so a correct one never shows a write pointer that lags.
 */
void kfd_inspect_show_write_pointer(struct kfd_queue *queue, struct seq_file *out)
{
	u64 value;

	kfd_show_memory(out, "write", queue->vm, queue->write_pointer, kfd_pointer_bytes(queue),
			&value);
}

static void kfd_show_holds(struct seq_file *out, unsigned int holds)
{
	if (holds & KFD_HOLD_ERROR)
		seq_puts(out, " hold=error");
	else if (holds & KFD_HOLD_SAVE_AREA_LOST)
		seq_puts(out, " hold=save-area-lost");
	else if (holds & KFD_HOLD_CLIENT)
		seq_puts(out, " hold=client");
	else if (holds & KFD_HOLD_EVICTED)
		seq_puts(out, " hold=eviction");
}

static void kfd_show_queue(struct seq_file *out, struct kfd_queue *queue)
{
	bool pm4 = queue->engine == KFD_ENGINE_COMPUTE && !queue->aql;
	struct kfd_vm *vm = queue->vm;
	u64 ring, ring_bytes, read, header;
	unsigned int holds;

	scoped_guard(mutex, &vm->process->vm_lock) {
		ring = queue->ring;
		ring_bytes = atomic64_read(&queue->ring_bytes);
		holds = queue->holds | vm->process->queue_holds;
	}

	seq_printf(out, "kfd-queue:\tid=%u gpu=%u format=%s ring=%llu ring_bytes=%llu", queue->id,
		   vm->dev->gpu_id, queue->aql ? "aql" : pm4 ? "pm4" : "sdma", ring, ring_bytes);
	kfd_show_holds(out, holds);
	if (kfd_show_memory(out, "read", vm, queue->read_pointer,
			    pm4 ? sizeof(u32) : kfd_pointer_bytes(queue), &read) &&
	    queue->aql && ring)
		kfd_show_memory(out, "header", vm,
				ring + ((read * KFD_AQL_PACKET_BYTES) & (ring_bytes - 1)),
				sizeof(u16), &header);
	vm->dev->ops->show_queue(queue, out);
	seq_putc(out, '\n');
}

/* Returns a reference to the client's queue with the lowest id from @id on, or NULL. */
static struct kfd_queue *kfd_next_queue(struct kfd_vm *vm, u32 id)
{
	struct kfd_queue *queue, *next = NULL;

	guard(mutex)(&vm->process->vm_lock);

	list_for_each_entry(queue, &vm->queues, link)
		if (!queue->runs_jobs && queue->id >= id && (!next || queue->id < next->id))
			next = queue;
	if (next)
		kfd_queue_get(next);
	return next;
}

void kfd_inspect_show_fdinfo(struct seq_file *out, struct file *file)
{
	struct kfd_process *process = READ_ONCE(file->private_data);
	struct kfd_queue *queue;
	struct kfd_vm *vm;
	u32 id;

	/* procfs has checked the process that holds the descriptor, which may have been passed. */
	if (!uid_eq(current_fsuid(), file->f_cred->euid) &&
	    !ns_capable(file->f_cred->user_ns, CAP_SYS_PTRACE))
		return;

	seq_printf(out, "kfd-pid:\t%d\n", READ_ONCE((process->parent ?: process)->listing.pid));
	if (process->parent)
		seq_printf(out, "kfd-context:\t%u\n", process->child_id);
	kfd_for_each_vm(vm, process) {
		for (id = 0; (queue = kfd_next_queue(vm, id)); kfd_queue_put(queue)) {
			kfd_show_queue(out, queue);
			id = queue->id + 1;
		}
	}
}

static u64 kfd_distance(const struct kfd_allocation *allocation, u64 address)
{
	if (address < allocation->start)
		return allocation->start - address;
	return address - min(address, allocation->start + allocation->bytes - 1);
}

static void kfd_keep_nearer(struct kfd_allocation *best, const struct kfd_allocation *other,
			    u64 address)
{
	u64 distance = kfd_distance(other, address);

	if (distance <= KFD_NEAR_BYTES && (!best->bytes || distance < kfd_distance(best, address)))
		*best = *other;
}

static struct kfd_allocation kfd_nearest_mapping(struct kfd_vm *vm, u64 address)
{
	unsigned long page = PFN_DOWN(address), reach = PFN_DOWN(KFD_NEAR_BYTES);
	unsigned long first = page - min(page, reach);
	struct kfd_allocation best = {};
	struct kfd_mapping *mapping;

	guard(mutex)(&vm->process->vm_lock);

	while (first <= page + reach && (mapping = kfd_vm_find(vm, first, page + reach))) {
		const struct kfd_allocation mapped = {
			.start = PFN_PHYS(mapping->node.start),
			.bytes = PFN_PHYS(mapping->node.last - mapping->node.start + 1),
			.mapped = true,
			.writable = mapping->writable,
			.executable = mapping->executable,
		};

		kfd_keep_nearer(&best, &mapped, address);
		first = mapping->node.last + 1;
	}
	return best;
}

/* Finds the first memory handle from *@id on. A handle leaves the table before it is freed. */
static bool kfd_next_handle(struct kfd_process *process, unsigned long *id,
			    struct kfd_allocation *found)
{
	struct kfd_memory *memory;

	xa_lock(&process->memory);
	memory = xa_find(&process->memory, id, ULONG_MAX, XA_PRESENT);
	if (memory)
		*found = (struct kfd_allocation) { .start = memory->address, .bytes = memory->size };
	xa_unlock(&process->memory);
	return memory;
}

/* Returns the memory that is nearest to a GPU address, even if it is not mapped on the GPU. */
struct kfd_allocation kfd_inspect_nearest(struct kfd_vm *vm, u64 address)
{
	struct kfd_allocation handle, best = kfd_nearest_mapping(vm, address);
	unsigned long id;

	/* A handle that is mapped is no nearer than its mapping, so it never replaces that. */
	for (id = 0; kfd_next_handle(vm->process, &id, &handle); id++) {
		if (handle.start)
			kfd_keep_nearer(&best, &handle, address);
		cond_resched();
	}
	return best;
}
