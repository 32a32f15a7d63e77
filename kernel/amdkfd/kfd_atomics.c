// SPDX-License-Identifier: GPL-2.0
/*
 * Decides whether a GPU's atomic operations can cross its PCIe path to memory, by the rule
 * that Linux applies. pci_enable_atomic_ops_to_root() only says yes or no, and writes to the
 * device. This code names the port at fault and only reads, so it can examine a GPU that
 * another driver owns.
 *
 * The root port has to complete 32- and 64-bit atomics, every switch port has to route them,
 * and no upstream port may block them. Nothing else counts: not the root port's routing bit, a
 * downstream port's egress bit or the GPU's own completer bits.
 */
#include <kfdkit/gpu_chips.h>

#include "kfd_atomics.h"

#define KFD_PCI_BASE_CLASS_ACCELERATOR	0x12

bool kfd_pci_is_amd_gpu(const struct pci_dev *pdev)
{
	u8 base = pdev->class >> 16;

	return pdev->vendor == PCI_VENDOR_ID_ATI &&
	       (base == PCI_BASE_CLASS_DISPLAY || base == KFD_PCI_BASE_CLASS_ACCELERATOR);
}

static bool kfd_is_older_than_gcn(u16 device)
{
	unsigned int family;
	const u16 *id;

	for (family = 0; family < ARRAY_SIZE(kfdkit_old_families); family++)
		for (id = kfdkit_old_families[family].device_ids; *id; id++)
			if (*id == device)
				return true;
	return false;
}

static bool kfd_is_virtual_function(const struct pci_dev *gpu)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(kfdkit_virtual_function_ids); i++)
		if (kfdkit_virtual_function_ids[i] == gpu->device)
			return true;
	return gpu->is_virtfn;
}

static bool kfd_express_has(struct pci_dev *pdev, int reg, u32 bits)
{
	u32 value;

	return !pcie_capability_read_dword(pdev, reg, &value) && (value & bits) == bits;
}

/* Returns why a port stops atomics, or NULL. */
static const char *kfd_port_fault(struct pci_dev *port)
{
	int type = pci_pcie_type(port);

	if (type == PCI_EXP_TYPE_ROOT_PORT &&
	    !kfd_express_has(port, PCI_EXP_DEVCAP2, KFD_ATOMIC_WIDTHS))
		return "the root port does not complete 32- and 64-bit atomics";
	if (type == PCI_EXP_TYPE_UPSTREAM &&
	    kfd_express_has(port, PCI_EXP_DEVCTL2, PCI_EXP_DEVCTL2_ATOMIC_EGRESS_BLOCK))
		return "the switch port blocks atomics on egress";
	if ((type == PCI_EXP_TYPE_UPSTREAM || type == PCI_EXP_TYPE_DOWNSTREAM) &&
	    !kfd_express_has(port, PCI_EXP_DEVCAP2, PCI_EXP_DEVCAP2_ATOMIC_ROUTE))
		return "the switch port does not route atomics";
	return NULL;
}

static struct kfd_atomics kfd_verdict(enum kfd_verdict verdict, const char *reason)
{
	return (struct kfd_atomics) { .verdict = verdict, .reason = reason };
}

/*
 * Checks each port above the GPU. A blocked path is reported as degraded here, and the caller
 * turns that into a rejection if the chip cannot work without atomics.
 */
static struct kfd_atomics kfd_walk_path(struct pci_dev *gpu)
{
	struct kfd_atomics result = kfd_verdict(KFD_VERDICT_WORKS, "every hop carries atomics");
	int type = pci_pcie_type(gpu);
	struct pci_dev *port = gpu;

	if (!pci_is_pcie(gpu) || (type != PCI_EXP_TYPE_ENDPOINT && type != PCI_EXP_TYPE_LEG_END &&
				  type != PCI_EXP_TYPE_RC_END))
		return kfd_verdict(KFD_VERDICT_DEGRADED, "the GPU is no PCI Express endpoint");

	while ((port = pci_upstream_bridge(port))) {
		const char *fault = kfd_port_fault(port);

		if (fault)
			result = (struct kfd_atomics) { KFD_VERDICT_DEGRADED, port, fault };
		if (pci_pcie_type(port) == PCI_EXP_TYPE_ROOT_PORT)
			return result;
	}

	if (kfd_express_has(gpu, PCI_EXP_DEVCTL2, PCI_EXP_DEVCTL2_ATOMIC_REQ))
		return kfd_verdict(KFD_VERDICT_WORKS, "a hypervisor has enabled atomic requests");
	return kfd_verdict(KFD_VERDICT_DEGRADED, "there is no root port, and atomic requests are off");
}

/* Returns why KFD refuses a GPU on any path, or NULL. @chip is NULL if kfdkit_chips lacks it. */
static const char *kfd_refusal(const struct pci_dev *gpu, const struct kfdkit_chip *chip)
{
	if (kfd_is_older_than_gcn(gpu->device))
		return "KFD has no support for chips from before GCN";
	if (!chip || chip->support == KFDKIT_UNKNOWN)
		return NULL;
	if (chip->support == KFDKIT_NEVER)
		return "KFD has no support for this chip";
	if (kfd_is_virtual_function(gpu) && !(chip->flags & KFDKIT_VFS))
		return "KFD has no support for virtual functions of this chip";
	if (chip->support == KFDKIT_EXPERIMENTAL)
		return "KFD takes this chip only with amdgpu.exp_hw_support=1";
	return NULL;
}

/**
 * kfd_atomics_judge() - Say what Linux's KFD makes of a GPU where it is plugged in.
 * @gpu: An AMD GPU. The result's pointer to a port is valid while the GPU stays on its bus.
 *
 * Some targets work without atomics only with recent firmware. The verdict "degraded" assumes
 * that the GPU has such firmware.
 *
 * Return: The verdict.
 */
struct kfd_atomics kfd_atomics_judge(struct pci_dev *gpu)
{
	const struct kfdkit_chip *chip = kfdkit_find_chip(gpu->device);
	const char *refusal = kfd_refusal(gpu, chip);
	const struct kfdkit_target *target;
	struct kfd_atomics result;

	if (refusal)
		return kfd_verdict(KFD_VERDICT_REJECTED, refusal);
	if (kfd_is_virtual_function(gpu))
		return kfd_verdict(KFD_VERDICT_UNKNOWN, "only its host knows a virtual function's path");

	result = kfd_walk_path(gpu);
	target = chip ? kfdkit_find_target(chip->gfx_target_version) : NULL;
	if (!target || chip->support == KFDKIT_UNKNOWN) {
		/* A good path does not tell whether KFD takes the chip at all. */
		if (result.verdict == KFD_VERDICT_WORKS)
			result.reason = "the path carries atomics, but the chip is not known";
		result.verdict = KFD_VERDICT_UNKNOWN;
		return result;
	}

	if ((chip->flags & KFDKIT_APU) && kfdkit_target_has(target, KFDKIT_APU_BYPASSES_PCIE))
		return kfd_verdict(KFD_VERDICT_WORKS, "this APU reaches memory without PCIe");
	if (result.verdict == KFD_VERDICT_DEGRADED &&
	    kfdkit_target_has(target, KFDKIT_NEEDS_PCIE_ATOMICS))
		result.verdict = KFD_VERDICT_REJECTED;
	return result;
}
