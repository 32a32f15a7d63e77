// SPDX-License-Identifier: GPL-2.0
/* The host's side of hostfd.c. No call here blocks, and each returns a negative errno. */
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include <kfdkit-host.h>
#include <os.h>

long os_stream_read(int fd, const void *iovecs, int count)
{
	struct msghdr message = { .msg_iov = (struct iovec *)iovecs, .msg_iovlen = count };
	long n = recvmsg(fd, &message, MSG_DONTWAIT);

	/* The peer closed without reading all that it was sent. That is still an end of file. */
	if (n < 0 && errno == ECONNRESET)
		return 0;
	return n < 0 ? -errno : n;
}

long os_stream_write(int fd, const void *iovecs, int count)
{
	struct msghdr message = { .msg_iov = (struct iovec *)iovecs, .msg_iovlen = count };
	long n = sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);

	return n < 0 ? -errno : n;
}

/* Returns a set of OS_STREAM_ bits. */
int os_stream_state(int fd)
{
	struct pollfd stream = { .fd = fd, .events = POLLIN | POLLOUT };
	int ready;

	CATCH_EINTR(ready = poll(&stream, 1, 0));
	if (ready < 0)
		return -errno;

	return (stream.revents & POLLIN ? OS_STREAM_READABLE : 0) |
	       (stream.revents & POLLOUT ? OS_STREAM_WRITABLE : 0) |
	       (stream.revents & (POLLHUP | POLLERR) ? OS_STREAM_CLOSED : 0);
}
