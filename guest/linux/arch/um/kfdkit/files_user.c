// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own files on the host. They are memfds, so it needs no writable folder, and neither
 * the size of /dev/shm nor a noexec mount matters. This replaces os-Linux/mem.c and umid.c.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>

#include <init.h>
#include <kfdkit-host.h>
#include <os.h>

#include "../os-Linux/internal.h"

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

/* Where the stub's program goes if the host forbids executable memfds (vm.memfd_noexec=2). */
char *tempdir = "/tmp";

int __init create_mem_file(unsigned long long len)
{
	int fd = memfd_create("uml-ram", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, len)) {
		os_warn("Cannot make a memfd of %llu MiB for the guest's RAM: %s\n", len >> 20,
			strerror(errno));
		exit(1);
	}
	return fd;
}

/* A memfd can always be mapped executable. */
void __init check_tmpexec(void)
{
}

int os_executable_memfd(const char *name)
{
	unsigned int flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
	int fd = memfd_create(name, flags | MFD_EXEC);

	/* Before Linux 6.3 there is no such flag, and every memfd is executable. */
	return fd < 0 && errno == EINVAL ? memfd_create(name, flags) : fd;
}

/* The name of the folder that holds a guest's pid file. This guest has neither. */
char *get_umid(void)
{
	return "";
}

int __init set_umid(char *name)
{
	return -EOPNOTSUPP;
}
