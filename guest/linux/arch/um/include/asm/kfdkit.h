/* SPDX-License-Identifier: GPL-2.0 */
/* What the files in arch/um/kfdkit offer to each other, and through the patches to Linux's own. */
#ifndef __UM_KFDKIT_H
#define __UM_KFDKIT_H

#include <linux/types.h>

struct file;
struct mmu_gather;
struct seq_file;
struct vm_area_struct;
struct zone;

/* cpu.c */
void um_show_cpu(struct seq_file *m);

/* fault.c */
void um_fault_around(struct vm_area_struct *vma, unsigned long address, bool write);

/* flush.c */
void um_tlb_flush(struct mmu_gather *tlb);

/* fuse_relay.c */
long fuse_relay_ioctl(struct file *stream, unsigned int command, unsigned long argument);

/* lazy_ram.c */
bool lazy_ram_holds(unsigned long pfn);
void lazy_ram_account(void);
bool lazy_ram_remains(void);
bool lazy_ram_grow(struct zone *zone);

#endif
