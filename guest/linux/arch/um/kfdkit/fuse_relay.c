// SPDX-License-Identifier: GPL-2.0
/*
 * Carries FUSE's messages between /dev/fuse and a stream to the host. A process that did so would
 * make four system calls for each request, and those take longer than the host's answer.
 *
 * The messages pass through the caller's memory, because /dev/fuse takes no kernel buffer.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/fuse.h>
#include <linux/hostfd.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include <asm/kfdkit.h>

static long pass_requests(struct file *fuse, struct file *stream, struct hostfd_relay *relay)
{
	char __user *buffer = u64_to_user_ptr(relay->buffer);
	ssize_t moved;

	for (;; cond_resched()) {
		if (relay->sent >= relay->filled) {
			moved = vfs_read(fuse, buffer, relay->size, NULL);
			if (moved <= 0)
				return moved;
			relay->filled = moved;
			relay->sent = 0;
		}
		moved = vfs_write(stream, buffer + relay->sent, relay->filled - relay->sent, NULL);
		if (moved < 0)
			return moved;
		relay->sent += moved;
	}
}

/* Reads until the buffer holds @length bytes. Returns 0 if the stream ends before that. */
static long fill(struct file *stream, struct hostfd_relay *relay, u32 length)
{
	char __user *buffer = u64_to_user_ptr(relay->buffer);

	if (length > relay->size)
		return -EMSGSIZE;
	while (relay->filled < length) {
		ssize_t moved = vfs_read(stream, buffer + relay->filled, length - relay->filled,
					 NULL);

		if (moved <= 0)
			return moved;
		relay->filled += moved;
	}
	return length;
}

static long pass_replies(struct file *fuse, struct file *stream, struct hostfd_relay *relay)
{
	char __user *buffer = u64_to_user_ptr(relay->buffer);
	struct fuse_out_header header;
	long length;

	for (;; cond_resched()) {
		length = fill(stream, relay, sizeof(header));
		if (length <= 0)
			return length;
		if (copy_from_user(&header, buffer, sizeof(header)))
			return -EFAULT;
		if (header.len < sizeof(header))
			return -EPROTO;

		length = fill(stream, relay, header.len);
		if (length <= 0)
			return length;
		relay->filled = 0;
		if (!header.unique)
			return length;
		/* Ignore errors: FUSE refuses a reply whose request was aborted. */
		vfs_write(fuse, buffer, length, NULL);
	}
}

long fuse_relay_ioctl(struct file *stream, unsigned int command, unsigned long argument)
{
	struct hostfd_relay __user *user_relay = (void __user *)argument;
	struct hostfd_relay relay;
	long ret;

	if (command != HOSTFD_PASS_REQUESTS && command != HOSTFD_PASS_REPLIES)
		return -ENOTTY;
	if (copy_from_user(&relay, user_relay, sizeof(relay)))
		return -EFAULT;

	CLASS(fd, fuse)(relay.fuse_fd);
	if (fd_empty(fuse))
		return -EBADF;

	if (command == HOSTFD_PASS_REQUESTS)
		ret = pass_requests(fd_file(fuse), stream, &relay);
	else
		ret = pass_replies(fd_file(fuse), stream, &relay);
	return copy_to_user(user_relay, &relay, sizeof(relay)) ? -EFAULT : ret;
}
