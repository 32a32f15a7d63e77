/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_PCI_H
#define VGPU_PCI_H

#include "vgpu_spec.h"

struct pci_dev;
struct vgpu_slot;

/**
 * struct vgpu_die - One GPU. It does not change while it is in its slot.
 * @spec: Its card.
 * @index: The number of its slot.
 * @hive_position: Its place in the card's hive, if that has one.
 */
struct vgpu_die {
	struct vgpu_spec spec;
	unsigned int index;
	unsigned int hive_position;
};

int vgpu_pci_init(void);
void vgpu_pci_exit(void);
struct vgpu_slot *vgpu_slot_create(const struct vgpu_die *die);
void vgpu_slot_destroy(struct vgpu_slot *slot);
const struct vgpu_die *vgpu_slot_die(const struct vgpu_slot *slot);
struct pci_dev *vgpu_slot_get_gpu(const struct vgpu_slot *slot);
const struct vgpu_die *vgpu_pci_die(struct pci_dev *pdev);

#endif /* VGPU_PCI_H */
