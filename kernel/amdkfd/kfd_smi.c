// SPDX-License-Identifier: GPL-2.0
/*
 * The event stream of the system management interface (SMI). SMI_EVENTS gives a reader a file
 * for one GPU. Writing a 64-bit mask chooses events, and reading gives a line of text for
 * each. A line that does not fit into a slow reader's buffer is dropped whole.
 *
 * Each event concerns one process, and goes to the files that this process has opened, and to
 * those that any process with CAP_SYS_ADMIN has. Files are matched by struct kfd_process and
 * not by pid, because a file can outlive its opener, whose pid is then reused.
 */
#include <linux/anon_inodes.h>
#include <linux/kfifo.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include <drm/drm_drv.h>

#include "kfd_device.h"
#include "kfd_process.h"
#include "kfd_ram.h"
#include "kfd_refuse.h"
#include "kfd_smi.h"
#include "kfd_user.h"

#define KFD_SMI_BUFFER_BYTES	SZ_8K
/* The limit on one user's open streams. Each event is checked against every reader of its GPU. */
#define KFD_MAX_SMI_READERS	256

struct kfd_smi_client {
	struct list_head link;
	struct kfd_device *dev;
	struct kfd_process *process;	/* the opener, with a reference */
	bool may_see_all;
	u64 mask;
	wait_queue_head_t readable;
	struct mutex read_lock;		/* kfifo allows one reader beside one writer */
	DECLARE_KFIFO(lines, char, KFD_SMI_BUFFER_BYTES);
};

static bool kfd_smi_wants(const struct kfd_smi_client *client, struct kfd_process *process,
			  unsigned int event)
{
	if (kfd_process_client(process) != client->process && !client->may_see_all)
		return false;
	return READ_ONCE(client->mask) & KFD_SMI_EVENT_MASK_FROM_INDEX(event);
}

/* Sends one line to each reader of @dev that wants @event from @process. Never sleeps. */
void kfd_smi_report(struct kfd_device *dev, struct kfd_process *process, unsigned int event,
		    const char *fmt, ...)
{
	char line[KFD_SMI_EVENT_MSG_SIZE];
	struct kfd_smi_client *client;
	unsigned int length;
	va_list args;

	if (list_empty(&dev->smi_clients))
		return;

	length = scnprintf(line, sizeof(line), "%x ", event);
	va_start(args, fmt);
	length += vscnprintf(line + length, sizeof(line) - length, fmt, args);
	va_end(args);
	strreplace(line, '\n', ' ');	/* A command name must not forge a line. */
	line[length++] = '\n';

	spin_lock(&dev->smi_lock);
	list_for_each_entry(client, &dev->smi_clients, link) {
		if (!kfd_smi_wants(client, process, event) || kfifo_avail(&client->lines) < length)
			continue;
		kfifo_in(&client->lines, line, length);
		wake_up_interruptible(&client->readable);
	}
	spin_unlock(&dev->smi_lock);
}

/* Reports that a process has begun or has ceased to use the GPU of @vm. */
void kfd_smi_report_process(struct kfd_vm *vm, unsigned int event)
{
	kfd_smi_report(vm->dev, vm->process, event, "%x %s", vm->process->pid, vm->process->name);
}

/* Never blocks, whatever the file's flags, because readers expect that of KFD. */
static ssize_t kfd_smi_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct kfd_smi_client *client = file->private_data;
	unsigned int copied;
	int err = -EAGAIN;

	if (mutex_lock_killable(&client->read_lock))
		return -EINTR;
	if (!kfifo_is_empty(&client->lines))
		err = kfifo_to_user(&client->lines, buf, size, &copied);
	mutex_unlock(&client->read_lock);
	return err ?: (ssize_t)copied;
}

static ssize_t kfd_smi_write(struct file *file, const char __user *buf, size_t size, loff_t *pos)
{
	struct kfd_smi_client *client = file->private_data;
	u64 mask;

	if (size < sizeof(mask))
		return kfd_refuse(-EFAULT, "a mask has 8 bytes, not %zu", size);
	if (copy_from_user(&mask, buf, sizeof(mask)))
		return -EFAULT;

	WRITE_ONCE(client->mask, mask);
	return sizeof(mask);
}

static __poll_t kfd_smi_poll(struct file *file, poll_table *wait)
{
	struct kfd_smi_client *client = file->private_data;

	poll_wait(file, &client->readable, wait);
	return kfifo_is_empty(&client->lines) ? 0 : EPOLLIN | EPOLLRDNORM;
}

static struct kfd_smi_client *kfd_smi_client_create(struct kfd_vm *vm)
{
	struct kfd_smi_client *client;

	client = kfd_ram_zalloc(vm->process, sizeof(*client));
	if (!client)
		return NULL;

	drm_dev_get(&vm->dev->drm);
	client->dev = vm->dev;
	client->process = kfd_process_get(kfd_process_client(vm->process));
	client->may_see_all = ns_capable_noaudit(&init_user_ns, CAP_SYS_ADMIN);
	init_waitqueue_head(&client->readable);
	mutex_init(&client->read_lock);
	INIT_KFIFO(client->lines);
	scoped_guard(spinlock, &vm->dev->smi_lock)
		list_add(&client->link, &vm->dev->smi_clients);
	return client;
}

static void kfd_smi_client_free(struct kfd_smi_client *client)
{
	struct kfd_process *process = client->process;

	scoped_guard(spinlock, &client->dev->smi_lock)
		list_del(&client->link);
	drm_dev_put(&client->dev->drm);
	kfd_ram_free(process, client, sizeof(*client));
	atomic_dec(&process->user->smi_readers);
	kfd_process_put(process);
}

static int kfd_smi_release(struct inode *inode, struct file *file)
{
	kfd_smi_client_free(file->private_data);
	return 0;
}

static const struct file_operations kfd_smi_fops = {
	.owner = THIS_MODULE,
	.read = kfd_smi_read,
	.write = kfd_smi_write,
	.poll = kfd_smi_poll,
	.release = kfd_smi_release,
};

int kfd_ioctl_smi_events(struct kfd_process *process, void *data)
{
	struct kfd_ioctl_smi_events_args *args = data;
	struct kfd_vm *vm = kfd_process_vm(process, args->gpuid);
	struct kfd_smi_client *client;
	int fd;

	if (!vm)
		return kfd_refuse_gpu_id(args->gpuid);
	if (!atomic_add_unless(&process->user->smi_readers, 1, KFD_MAX_SMI_READERS))
		return kfd_refuse(-EMFILE, "its user has %d event streams", KFD_MAX_SMI_READERS);

	client = kfd_smi_client_create(vm);
	if (!client) {
		atomic_dec(&process->user->smi_readers);
		return -ENOMEM;
	}

	fd = anon_inode_getfd("kfd_smi_ev", &kfd_smi_fops, client, O_RDWR | O_CLOEXEC);
	if (fd < 0) {
		kfd_smi_client_free(client);
		return fd;
	}
	args->anon_fd = fd;
	return 0;
}
