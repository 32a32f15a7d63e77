// SPDX-License-Identifier: GPL-2.0
/*
 * Writes the engine's messages to the standard error of the client they are about.
 *
 * The driver does this for the worker, so that the worker, which is not trusted,
 * never holds a file of the client's, and the client, which chooses that file,
 * never borrows the engine's rights. Each line is written with the client's own
 * credentials, to whatever its descriptor 2 is at that moment, and with no lock
 * of ours held. If the file blocks, only that client's worker waits.
 */
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/major.h>
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "amdkfd/kfd_refuse.h"
#include "vgpu_stderr.h"

#define VGPU_STDERR_FD		2
#define VGPU_NULL_DEVICE	MKDEV(MEM_MAJOR, 3)

/**
 * struct vgpu_stderr - A client's standard error, and its right to write there.
 * @file: The file, with a reference, or NULL if the descriptor is closed.
 * @cred: The client's credentials, with a reference.
 * @size_limit: Its RLIMIT_FSIZE.
 */
struct vgpu_stderr {
	struct file *file;
	const struct cred *cred;
	unsigned long size_limit;
};

/* Fails if the thread has left the client's address space, by exit or by exec. */
static bool vgpu_stderr_get_from(struct vgpu_stderr *out, struct task_struct *thread,
				 const struct mm_struct *mm)
{
	bool is_client;

	task_lock(thread);
	is_client = thread->mm == mm && thread->files;
	if (is_client) {
		spin_lock(&thread->files->file_lock);
		out->file = files_lookup_fd_locked(thread->files, VGPU_STDERR_FD);
		if (out->file)
			get_file(out->file);
		spin_unlock(&thread->files->file_lock);
		out->cred = get_task_cred(thread);
		out->size_limit = task_rlimit(thread, RLIMIT_FSIZE);
	}
	task_unlock(thread);
	return is_client;
}

/* A process that made a queue may have exited, and left it to one that shares its memory. */
static struct task_struct *vgpu_stderr_heir(struct mm_struct *mm)
{
#ifdef CONFIG_MEMCG
	return rcu_dereference(mm->owner);
#else
	return NULL;
#endif
}

static bool vgpu_stderr_get(struct vgpu_stderr *out, const struct vgpu_client *client)
{
	struct task_struct *leader, *thread;

	guard(rcu)();

	leader = pid_task(client->tgid, PIDTYPE_TGID);
	if (leader) {
		for_each_thread(leader, thread)
			if (vgpu_stderr_get_from(out, thread, client->mm))
				return true;
	}
	thread = vgpu_stderr_heir(client->mm);
	return thread && vgpu_stderr_get_from(out, thread, client->mm);
}

static bool vgpu_stderr_discards(struct file *file)
{
	return !file || !(file->f_mode & FMODE_WRITE) ||
	       (S_ISCHR(file_inode(file)->i_mode) && file_inode(file)->i_rdev == VGPU_NULL_DEVICE);
}

static ssize_t vgpu_stderr_write_at_position(const struct vgpu_stderr *to, const char *line)
{
	struct file *file = to->file;
	size_t length = strlen(line);
	ssize_t written;
	loff_t position;

	if (mutex_lock_killable(&file->f_pos_lock))
		return -EINTR;

	/* Apply the client's RLIMIT_FSIZE here, because the write itself sees the worker's. */
	position = file->f_flags & O_APPEND ? i_size_read(file_inode(file)) : file->f_pos;
	if ((u64)position + length <= to->size_limit)
		written = kernel_write(file, line, length, &position);
	else
		written = kfd_refuse(-EFBIG, "the line would pass the client's RLIMIT_FSIZE");
	if (written > 0)
		file->f_pos = position;
	mutex_unlock(&file->f_pos_lock);
	return written;
}

static int vgpu_stderr_write(const struct vgpu_stderr *to, const char *line, bool may_wait)
{
	struct file *file = to->file;
	const struct cred *own;
	loff_t position = 0;
	ssize_t written;

	if (vgpu_stderr_discards(file))
		return 0;
	/* A ->write() takes only user memory, and a disk is no place for a message. */
	if (file->f_op->write || !file->f_op->write_iter || S_ISBLK(file_inode(file)->i_mode))
		return kfd_refuse(-EOPNOTSUPP, "the kernel cannot write to that kind of file");
	if (!may_wait && !(vfs_poll(file, NULL) & EPOLLOUT))
		return kfd_refuse(-EAGAIN, "the client's standard error is full");

	own = override_creds(to->cred);
	if (S_ISREG(file_inode(file)->i_mode))
		written = vgpu_stderr_write_at_position(to, line);
	else
		written = kernel_write(file, line, strlen(line), &position);
	revert_creds(own);
	return min_t(ssize_t, written, 0);
}

/**
 * vgpu_stderr_print() - Write one line to a client's standard error.
 * @client: The client.
 * @text: The line, without prefix or newline. All but printable ASCII is replaced.
 * @may_wait: Wait for room in a full pipe or terminal, rather than fail.
 *
 * Return: 0, also if the client discards its errors; -ENODEV if it has exited;
 * or why the file did not take the line.
 */
int vgpu_stderr_print(const struct vgpu_client *client, const char *text, bool may_wait)
{
	char *line __free(kfree) = kasprintf(GFP_KERNEL_ACCOUNT, "kfd-engined: %s\n", text);
	struct vgpu_stderr to;
	char *at;
	int err;

	if (!line)
		return -ENOMEM;
	for (at = line; at[1]; at++)
		if (!isascii(*at) || !isprint(*at))
			*at = '?';

	if (!vgpu_stderr_get(&to, client))
		return kfd_refuse(-ENODEV, "the client has exited");
	err = vgpu_stderr_write(&to, line, may_wait);
	if (to.file)
		fput(to.file);
	put_cred(to.cred);
	return err;
}
