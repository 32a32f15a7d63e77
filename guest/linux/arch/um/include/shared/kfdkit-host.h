/* SPDX-License-Identifier: GPL-2.0 */
/* Calls to the host, for both the kernel's code and the code that is built against libc. */
#ifndef __UM_KFDKIT_HOST_H
#define __UM_KFDKIT_HOST_H

/* files_user.c */
int os_executable_memfd(const char *name);

/* process_user.c */
void os_die_with_kernel(void);

/* hostfd_user.c */
#define OS_STREAM_READABLE	1
#define OS_STREAM_WRITABLE	2
#define OS_STREAM_CLOSED	4

long os_stream_read(int fd, const void *iovecs, int count);
long os_stream_write(int fd, const void *iovecs, int count);
int os_stream_state(int fd);

#endif
