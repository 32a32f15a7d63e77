// SPDX-License-Identifier: GPL-2.0
/* The limits and the lifetime of the guest's processes on the host. */
#include <unistd.h>
#include <sys/resource.h>

#include <init.h>
#include <kfdkit-host.h>
#include <os.h>

static pid_t kernel_pid;

static void __init set_soft_limit(int resource, rlim_t wanted)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit))
		return;
	limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
	setrlimit(resource, &limit);
}

static int __init prepare_process(void)
{
	kernel_pid = getpid();

	/* RAM is one file, and each address space takes a process and a socket. */
	set_soft_limit(RLIMIT_FSIZE, RLIM_INFINITY);
	set_soft_limit(RLIMIT_NPROC, RLIM_INFINITY);
	set_soft_limit(RLIMIT_NOFILE, RLIM_INFINITY);

	/* A dump after a panic would touch all RAM. Unlike 0, 1 also stops dumps to a pipe. */
	set_soft_limit(RLIMIT_CORE, 1);
	return 0;
}
__uml_postsetup(prepare_process);

/*
 * Has the host kill this process, which runs a guest address space, when the kernel dies.
 * The stub asks for that too, but later, and would wait for ever if the kernel had died by
 * then.
 */
void os_die_with_kernel(void)
{
	os_set_pdeathsig();
	if (getppid() != kernel_pid)
		_exit(1);
}
