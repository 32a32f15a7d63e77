// SPDX-License-Identifier: GPL-2.0
/*
 * The files in sysfs that Linux has only with CONFIG_NUMA, which UML lacks. AMD's thunk finds a
 * node's CPUs in /sys/devices/system/node, and rocm-smi reads each PCI device's numa_node.
 */
#include <linux/cpu.h>
#include <linux/device.h>
#include <linux/init.h>
#include <linux/pci.h>
#include <linux/slab.h>

static DEVICE_STRING_ATTR_RO(online, 0444, "0");
static DEVICE_STRING_ATTR_RO(possible, 0444, "0");
static DEVICE_STRING_ATTR_RO(cpulist, 0444, "0");
static DEVICE_STRING_ATTR_RO(cpumap, 0444, "1");
static DEVICE_STRING_ATTR_RO(distance, 0444, __stringify(LOCAL_DISTANCE));

static struct attribute *root_attrs[] = {
	&dev_attr_online.attr.attr,
	&dev_attr_possible.attr.attr,
	NULL
};
ATTRIBUTE_GROUPS(root);

static struct attribute *node_attrs[] = {
	&dev_attr_cpulist.attr.attr,
	&dev_attr_cpumap.attr.attr,
	&dev_attr_distance.attr.attr,
	NULL
};
ATTRIBUTE_GROUPS(node);

static const struct bus_type node_bus = {
	.name = "node",
	.dev_name = "node",
};

static void node_release(struct device *node)
{
	kfree(node);
}

/* As on a PC with one node, whose firmware assigns no device to it. */
static DEVICE_STRING_ATTR_RO(numa_node, 0444, "-1");

static int pci_device_event(struct notifier_block *block, unsigned long event, void *device)
{
	if (event == BUS_NOTIFY_ADD_DEVICE)
		return notifier_from_errno(device_create_file(device, &dev_attr_numa_node.attr));
	if (event == BUS_NOTIFY_DEL_DEVICE)
		device_remove_file(device, &dev_attr_numa_node.attr);
	return NOTIFY_DONE;
}

static struct notifier_block pci_notifier = {
	.notifier_call = pci_device_event,
};

static int __init node_init(void)
{
	struct device *cpu = get_cpu_device(0);
	struct device *node;
	int err;

	err = bus_register_notifier(&pci_bus_type, &pci_notifier);
	if (err)
		return err;

	err = subsys_system_register(&node_bus, root_groups);
	if (err)
		return err;

	node = kzalloc(sizeof(*node), GFP_KERNEL);
	if (!node)
		return -ENOMEM;

	node->bus = &node_bus;
	node->groups = node_groups;
	node->release = node_release;
	err = device_register(node);
	if (err) {
		put_device(node);
		return err;
	}

	return sysfs_create_link(&node->kobj, &cpu->kobj, dev_name(cpu)) ?:
	       sysfs_create_link(&cpu->kobj, &node->kobj, dev_name(node));
}
device_initcall(node_init);
