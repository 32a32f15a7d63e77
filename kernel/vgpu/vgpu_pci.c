// SPDX-License-Identifier: GPL-2.0
/*
 * A software PCIe slot for each GPU: a root bus with a root port on it, perhaps the
 * two ports of a switch, and the GPU. Each is alone on its bus, and is 256 bytes of
 * configuration space with a mask of the bits that software may change. There are
 * no BARs and no interrupts.
 */
#include <linux/pci.h>

#include "amdkfd/kfd_refuse.h"
#include "compat/compat.h"
#include "vgpu.h"
#include "vgpu_pci.h"

/* libdrm and the IOMMU drivers cannot cope with a domain above 0xffff. */
#define VGPU_FIRST_DOMAIN	0x4b46
#define VGPU_LAST_DOMAIN	0xffff
#define VGPU_BUSES_PER_SLOT	4
#define VGPU_CONFIG_BYTES	256
#define VGPU_EXPRESS		0x40	/* where the PCI Express capability is */
/* The generic ports that QEMU also presents. */
#define VGPU_ROOT_PORT_DEVICE	0x000c
#define VGPU_UPSTREAM_DEVICE	0x8232
#define VGPU_DOWNSTREAM_DEVICE	0x8233

struct vgpu_function {
	u8 value[VGPU_CONFIG_BYTES];
	u8 writable[VGPU_CONFIG_BYTES];
};

struct vgpu_slot {
	struct pci_sysdata sysdata;
	struct resource bus_numbers;
	struct pci_bus *root;
	struct vgpu_die die;
	unsigned int ports;
	struct vgpu_function path[VGPU_BUSES_PER_SLOT];	/* the ports, then the GPU */
};

static int vgpu_domain;
/* Static, because a reference to a removed pci_dev can still lead to its slot. */
static struct vgpu_slot vgpu_pci_slots[KFDKIT_MAX_GPUS];

static struct vgpu_slot *to_vgpu_slot(struct pci_bus *bus)
{
	return container_of(bus->sysdata, struct vgpu_slot, sysdata);
}

static unsigned int vgpu_bus_depth(struct pci_bus *bus)
{
	unsigned int depth = 0;

	while ((bus = bus->parent))
		depth++;
	return depth;
}

static struct vgpu_function *vgpu_function_at(struct pci_bus *bus, unsigned int devfn, int where)
{
	struct vgpu_slot *slot = to_vgpu_slot(bus);
	unsigned int depth = vgpu_bus_depth(bus);

	return devfn || where >= VGPU_CONFIG_BYTES || depth > slot->ports ? NULL : &slot->path[depth];
}

static int vgpu_config_read(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 *val)
{
	struct vgpu_function *function = vgpu_function_at(bus, devfn, where);

	if (!function)
		return PCIBIOS_DEVICE_NOT_FOUND;

	for (*val = 0; size--;)
		*val = *val << 8 | function->value[where + size];
	return PCIBIOS_SUCCESSFUL;
}

static int vgpu_config_write(struct pci_bus *bus, unsigned int devfn, int where, int size, u32 val)
{
	struct vgpu_function *function = vgpu_function_at(bus, devfn, where);

	if (!function)
		return PCIBIOS_DEVICE_NOT_FOUND;

	for (; size--; where++, val >>= 8)
		function->value[where] = (function->value[where] & ~function->writable[where]) |
					 (val & function->writable[where]);
	return PCIBIOS_SUCCESSFUL;
}

static struct pci_ops vgpu_config_ops = {
	.read = vgpu_config_read,
	.write = vgpu_config_write,
};

/* Defines the register at @where, of up to four bytes. */
static void vgpu_define(struct vgpu_function *function, int where, u32 value, u32 writable)
{
	for (; value || writable; where++, value >>= 8, writable >>= 8) {
		function->value[where] = value;
		function->writable[where] = writable;
	}
}

/* One PCIe function on the path to the GPU: its port type, and how it treats atomics. */
struct vgpu_hop {
	u8 type;
	u32 capabilities;
	u32 control;
};

static void vgpu_define_function(struct vgpu_function *function, u16 vendor, u16 device, u16 class,
				 const struct vgpu_hop *hop, u8 generation)
{
	const u32 link = generation | VGPU_PCIE_LANES << PCI_EXP_LNKSTA_NLW_SHIFT;

	vgpu_define(function, PCI_VENDOR_ID, vendor, 0);
	vgpu_define(function, PCI_DEVICE_ID, device, 0);
	vgpu_define(function, PCI_COMMAND, 0, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER |
		    PCI_COMMAND_INTX_DISABLE);
	vgpu_define(function, PCI_STATUS, PCI_STATUS_CAP_LIST, 0);
	vgpu_define(function, PCI_CLASS_DEVICE, class, 0);
	vgpu_define(function, PCI_CAPABILITY_LIST, VGPU_EXPRESS, 0);

	vgpu_define(function, VGPU_EXPRESS + PCI_CAP_LIST_ID, PCI_CAP_ID_EXP, 0);
	vgpu_define(function, VGPU_EXPRESS + PCI_EXP_FLAGS, 2 | hop->type << 4, 0);
	vgpu_define(function, VGPU_EXPRESS + PCI_EXP_DEVCAP, PCI_EXP_DEVCAP_RBER, 0);
	vgpu_define(function, VGPU_EXPRESS + PCI_EXP_DEVCTL, 0, 0x7fff);
	vgpu_define(function, VGPU_EXPRESS + PCI_EXP_LNKCAP, link, 0);
	/* Linux takes the top speed from this mask of the generations that the link supports. */
	vgpu_define(function, VGPU_EXPRESS + PCI_EXP_LNKCAP2, GENMASK(generation, 1), 0);
	vgpu_define(function, VGPU_EXPRESS + PCI_EXP_LNKSTA, link, 0);
	vgpu_define(function, VGPU_EXPRESS + PCI_EXP_DEVCAP2, hop->capabilities, 0);
	vgpu_define(function, VGPU_EXPRESS + PCI_EXP_DEVCTL2, hop->control,
		    PCI_EXP_DEVCTL2_ATOMIC_REQ);
}

static void vgpu_define_port(struct vgpu_slot *slot, unsigned int depth, u16 vendor, u16 device,
			     struct vgpu_hop hop)
{
	struct vgpu_function *port = &slot->path[depth];
	u8 first_bus = slot->bus_numbers.start;

	vgpu_define_function(port, vendor, device, PCI_CLASS_BRIDGE_PCI, &hop,
			     slot->die.spec.profile->pcie_generation);
	vgpu_define(port, PCI_HEADER_TYPE, PCI_HEADER_TYPE_BRIDGE, 0);
	vgpu_define(port, PCI_PRIMARY_BUS, first_bus + depth, 0xff);
	vgpu_define(port, PCI_SECONDARY_BUS, first_bus + depth + 1, 0xff);
	vgpu_define(port, PCI_SUBORDINATE_BUS, first_bus + slot->ports, 0xff);
	/* A base above its limit disables a bridge window. Zero for both would enable it. */
	vgpu_define(port, PCI_IO_BASE, 0xf0, 0);
	vgpu_define(port, PCI_MEMORY_BASE, 0xfff0, 0);
	vgpu_define(port, PCI_PREF_MEMORY_BASE, 0xfff0, 0);
}

static struct vgpu_hop vgpu_switch_port(u8 type, bool routes, bool blocks)
{
	return (struct vgpu_hop) {
		.type = type,
		.capabilities = routes ? PCI_EXP_DEVCAP2_ATOMIC_ROUTE : 0,
		.control = blocks ? PCI_EXP_DEVCTL2_ATOMIC_EGRESS_BLOCK : 0,
	};
}

static void vgpu_define_switch(struct vgpu_slot *slot, enum kfdkit_switch kind,
			       enum kfdkit_egress egress)
{
	bool both = kind == KFDKIT_SWITCH_ROUTING;

	vgpu_define_port(slot, 1, PCI_VENDOR_ID_TI, VGPU_UPSTREAM_DEVICE,
			 vgpu_switch_port(PCI_EXP_TYPE_UPSTREAM,
					  both || kind == KFDKIT_SWITCH_NO_ROUTING_DOWN,
					  egress == KFDKIT_EGRESS_BLOCKED));
	vgpu_define_port(slot, 2, PCI_VENDOR_ID_TI, VGPU_DOWNSTREAM_DEVICE,
			 vgpu_switch_port(PCI_EXP_TYPE_DOWNSTREAM,
					  both || kind == KFDKIT_SWITCH_NO_ROUTING_UP,
					  egress == KFDKIT_EGRESS_BLOCKED_DOWN));
}

static void vgpu_define_path(struct vgpu_slot *slot)
{
	static const u32 completes[] = {
		[KFDKIT_ROOT_NEW] = PCI_EXP_DEVCAP2_ATOMIC_COMP32 | PCI_EXP_DEVCAP2_ATOMIC_COMP64,
		[KFDKIT_ROOT_32BIT] = PCI_EXP_DEVCAP2_ATOMIC_COMP32,
		[KFDKIT_ROOT_OLD] = 0,
	};
	const struct vgpu_hop endpoint = { PCI_EXP_TYPE_ENDPOINT, completes[KFDKIT_ROOT_NEW] };
	const struct kfdkit_gpu_profile *profile = slot->die.spec.profile;
	const u32 *options = slot->die.spec.options;
	const struct vgpu_hop root = { PCI_EXP_TYPE_ROOT_PORT, completes[options[KFDKIT_OPTION_ROOT]] };
	struct vgpu_function *gpu;

	slot->ports = options[KFDKIT_OPTION_SWITCH] ? 3 : 1;
	vgpu_define_port(slot, 0, PCI_VENDOR_ID_REDHAT, VGPU_ROOT_PORT_DEVICE, root);
	if (options[KFDKIT_OPTION_SWITCH])
		vgpu_define_switch(slot, options[KFDKIT_OPTION_SWITCH], options[KFDKIT_OPTION_EGRESS]);

	gpu = &slot->path[slot->ports];
	vgpu_define_function(gpu, PCI_VENDOR_ID_ATI, profile->pci_device, PCI_CLASS_DISPLAY_OTHER,
			     &endpoint, profile->pcie_generation);
	vgpu_define(gpu, PCI_REVISION_ID, profile->pci_revision, 0);
	vgpu_define(gpu, PCI_SUBSYSTEM_VENDOR_ID, PCI_VENDOR_ID_ATI, 0);
	vgpu_define(gpu, PCI_SUBSYSTEM_ID, profile->pci_device, 0);
}

/* Returns NULL for any device but one of our GPUs. */
const struct vgpu_die *vgpu_pci_die(struct pci_dev *pdev)
{
	if (pdev->bus->ops != &vgpu_config_ops || pci_is_bridge(pdev))
		return NULL;
	return &to_vgpu_slot(pdev->bus)->die;
}

/*
 * The GPU has a real card's PCI ids. A driver override keeps amdgpu from binding to it,
 * and pcieport from binding to the ports. The GPU's uevent is suppressed, so that udev
 * does not load amdgpu.
 */
static int vgpu_pci_notify(struct notifier_block *block, unsigned long action, void *data)
{
	struct pci_dev *pdev = to_pci_dev(data);
	bool gpu;

	if (action != BUS_NOTIFY_ADD_DEVICE || pdev->bus->ops != &vgpu_config_ops)
		return NOTIFY_DONE;

	gpu = vgpu_pci_die(pdev);
	dev_set_uevent_suppress(&pdev->dev, gpu);
	if (device_set_driver_override(&pdev->dev, gpu ? VGPU_DRIVER_NAME : "none")) {
		/* The override failed. Without ids, the function matches no driver at all. */
		pdev->vendor = 0;
		pdev->class = 0;
	}
	return NOTIFY_OK;
}

static struct notifier_block vgpu_pci_notifier = {
	.notifier_call = vgpu_pci_notify,
};

/* The die's slot must be empty. The GPU is probed before this returns. */
struct vgpu_slot *vgpu_slot_create(const struct vgpu_die *die)
{
	struct vgpu_slot *slot = &vgpu_pci_slots[die->index];
	u8 bus = die->index * VGPU_BUSES_PER_SLOT;
	struct pci_host_bridge *bridge;
	int err;

	/* pci_scan_root_bus() would allocate the bridge itself, but would leak it. */
	bridge = pci_alloc_host_bridge(0);
	if (!bridge)
		return ERR_PTR(-ENOMEM);

	memset(slot, 0, sizeof(*slot));
	slot->die = *die;
	slot->sysdata.domain = vgpu_domain;
	slot->sysdata.node = NUMA_NO_NODE;
	slot->bus_numbers.start = bus;
	slot->bus_numbers.end = bus + VGPU_BUSES_PER_SLOT - 1;
	slot->bus_numbers.flags = IORESOURCE_BUS;
	vgpu_define_path(slot);
	pci_add_resource(&bridge->windows, &slot->bus_numbers);
	bridge->busnr = bus;
	bridge->ops = &vgpu_config_ops;
	bridge->sysdata = &slot->sysdata;

	pci_lock_rescan_remove();
	err = pci_scan_root_bus_bridge(bridge);
	if (!err) {
		slot->root = bridge->bus;
		pci_bus_add_devices(slot->root);
	}
	pci_unlock_rescan_remove();

	if (err)
		pci_free_host_bridge(bridge);
	return err ? ERR_PTR(err) : slot;
}

const struct vgpu_die *vgpu_slot_die(const struct vgpu_slot *slot)
{
	return &slot->die;
}

/* Returns a reference, or NULL if the GPU was removed through the PCI core's own files. */
struct pci_dev *vgpu_slot_get_gpu(const struct vgpu_slot *slot)
{
	return pci_get_domain_bus_and_slot(vgpu_domain, slot->root->number + slot->ports, 0);
}

void vgpu_slot_destroy(struct vgpu_slot *slot)
{
	struct pci_host_bridge *bridge = to_pci_host_bridge(slot->root->bridge);

	pci_lock_rescan_remove();
	pci_stop_root_bus(slot->root);
	pci_remove_root_bus(slot->root);
	pci_unlock_rescan_remove();
	pci_free_host_bridge(bridge);
}

static bool vgpu_domain_is_free(int domain)
{
	struct pci_bus *bus = NULL;

	while ((bus = pci_find_next_bus(bus)))
		if (pci_domain_nr(bus) == domain)
			return false;
	return true;
}

int vgpu_pci_init(void)
{
	for (vgpu_domain = VGPU_FIRST_DOMAIN; vgpu_domain <= VGPU_LAST_DOMAIN; vgpu_domain++)
		if (vgpu_domain_is_free(vgpu_domain))
			return bus_register_notifier(&pci_bus_type, &vgpu_pci_notifier);
	return kfd_refuse(-ENOSPC, "no PCI domain is free");
}

void vgpu_pci_exit(void)
{
	bus_unregister_notifier(&pci_bus_type, &vgpu_pci_notifier);
}
