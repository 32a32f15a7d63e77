# SPDX-License-Identifier: GPL-2.0

# A file named *_user.c is built against the host's libc, and the others against the kernel.
obj-y := clock.o cpu.o fault.o files_user.o flush.o free_pages.o fuse_relay.o hostfd.o \
	hostfd_user.o lazy_ram.o mempolicy.o node.o process_user.o

CFLAGS_lazy_ram.o := -I$(srctree)/mm

include $(srctree)/arch/um/scripts/Makefile.rules
