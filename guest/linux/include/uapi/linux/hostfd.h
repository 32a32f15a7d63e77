/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The ioctls of /dev/hostfdN, which connect /dev/fuse to a file server on the host. Each runs until
 * an error. It can then be repeated with the same argument, and goes on where it stopped.
 */
#ifndef _UAPI_LINUX_HOSTFD_H
#define _UAPI_LINUX_HOSTFD_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * struct hostfd_relay - one direction of a FUSE connection
 * @buffer: address of room for the largest message
 * @size: size of @buffer
 * @fuse_fd: the descriptor of /dev/fuse
 * @filled: bytes of the current message in @buffer; 0 at first
 * @sent: how many of them the host has taken; 0 at first
 */
struct hostfd_relay {
	__u64 buffer;
	__u32 size;
	__s32 fuse_fd;
	__u32 filled;
	__u32 sent;
};

/* Passes FUSE's requests to the host. */
#define HOSTFD_PASS_REQUESTS	_IOWR('h', 0xf0, struct hostfd_relay)

/*
 * Passes the host's replies to FUSE. Returns 0 when the stream ends. A notification is left in the
 * buffer and its length is returned, because delivering it may have to wait for later replies.
 */
#define HOSTFD_PASS_REPLIES	_IOWR('h', 0xf1, struct hostfd_relay)

#endif
