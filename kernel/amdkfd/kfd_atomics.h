/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_ATOMICS_H
#define KFD_ATOMICS_H

#include <linux/pci.h>

#define KFD_ATOMIC_WIDTHS	(PCI_EXP_DEVCAP2_ATOMIC_COMP32 | PCI_EXP_DEVCAP2_ATOMIC_COMP64)

enum kfd_verdict {
	KFD_VERDICT_WORKS,
	KFD_VERDICT_DEGRADED,	/* KFD keeps the GPU, and flags its links as lacking atomics */
	KFD_VERDICT_REJECTED,	/* KFD leaves the GPU out of the topology */
	KFD_VERDICT_UNKNOWN,
};

/**
 * struct kfd_atomics - Whether a GPU's atomic operations reach memory.
 * @verdict: What KFD does with the GPU.
 * @blocker: The port that stops the atomics, or NULL. If several do, the one nearest to the
 *	CPU.
 * @reason: The explanation for users, as a constant string.
 */
struct kfd_atomics {
	enum kfd_verdict verdict;
	struct pci_dev *blocker;
	const char *reason;
};

struct kfd_atomics kfd_atomics_judge(struct pci_dev *gpu);
bool kfd_pci_is_amd_gpu(const struct pci_dev *pdev);

#endif /* KFD_ATOMICS_H */
