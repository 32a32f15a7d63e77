/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_REGISTERS_H
#define KFD_REGISTERS_H

#include <linux/types.h>

struct kfd_vm;
struct vm_area_struct;

struct kfd_bo *kfd_vm_doorbells(struct kfd_vm *vm);
struct kfd_bo *kfd_vm_mmio(struct kfd_vm *vm);
int kfd_mmap_registers(struct kfd_vm *vm, bool doorbells, struct vm_area_struct *vma);

#endif /* KFD_REGISTERS_H */
