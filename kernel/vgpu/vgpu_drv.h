/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_DRV_H
#define VGPU_DRV_H

struct kfd_device;
struct pci_dev;

int vgpu_init(void);
void vgpu_exit(void);
struct kfd_device *vgpu_pci_device(struct pci_dev *pdev);

#endif /* VGPU_DRV_H */
