// SPDX-License-Identifier: GPL-2.0
/*
 * The links between topology nodes, with the weights that Linux gives them. A GPU
 * has direct links to its own CPU node and to the other GPUs of its XGMI hive.
 * Everything else it reaches through that CPU node.
 */
#include <linux/kfd_sysfs.h>
#include <linux/topology.h>

#include "compat/uml.h"
#include "kfd_device.h"
#include "kfd_links.h"

#define KFD_PCIE_WEIGHT		20
#define KFD_PCIE_MIN_MBPS	312	/* one lane of the first generation */
#define KFD_PCIE_3_MBPS		16000	/* sixteen lanes; each later generation doubles it */
#define KFD_XGMI_HOP_WEIGHT	15

static unsigned int kfd_xgmi_link_count(const struct kfd_device *a, const struct kfd_device *b)
{
	if (!kfd_devices_share_hive(a, b))
		return 0;
	return a->info.xgmi_wiring ? a->info.xgmi_wiring[a->hive_position][b->hive_position] : 1;
}

/* Counts the XGMI links on the shortest path through registered GPUs. Zero if there is no path. */
static unsigned int kfd_xgmi_hops(const struct kfd_device *from, const struct kfd_device *to)
{
	unsigned long reached = BIT(from->hive_position), before = 0;
	const struct kfd_device *a, *b;
	unsigned int hops;

	lockdep_assert_held(&kfd_devices_lock);

	for (hops = 1; reached != before; hops++) {
		before = reached;
		list_for_each_entry(a, &kfd_devices, link) {
			if (!kfd_devices_share_hive(a, from) || !(before & BIT(a->hive_position)))
				continue;
			list_for_each_entry(b, &kfd_devices, link)
				if (kfd_xgmi_link_count(a, b))
					reached |= BIT(b->hive_position);
		}
		if (reached & BIT(to->hive_position))
			return hops;
	}
	return 0;
}

/* XGMI always carries atomics. A path of several hops reports no bandwidth. */
static struct kfd_link kfd_xgmi_link(const struct kfd_device *from, const struct kfd_device *to,
				     unsigned int hops)
{
	unsigned int links = kfd_xgmi_link_count(from, to);
	bool coherent = !kfd_device_has(from, KFDKIT_INCOHERENT_XGMI);

	return (struct kfd_link) {
		.direct = true,
		.type = HSA_IOLINK_TYPE_XGMI,
		.weight = hops * KFD_XGMI_HOP_WEIGHT,
		.min_mbps = links ? from->info.xgmi_link_mbps : 0,
		.max_mbps = links * from->info.xgmi_link_mbps,
		.flags = HSA_IOLINK_FLAGS_ENABLED | (coherent ? 0 : HSA_IOLINK_FLAGS_NON_COHERENT),
	};
}

static u32 kfd_pcie_mbps(const struct kfd_device *gpu)
{
	return gpu ? KFD_PCIE_3_MBPS << (gpu->info.pcie_generation - 3) : U32_MAX;
}

static struct kfd_link kfd_pcie_link(const struct kfd_node *from, const struct kfd_node *to)
{
	bool peers = from->gpu && to->gpu, local = from->numa_node == to->numa_node;
	struct kfd_link link = {
		.direct = local && !peers,
		.type = HSA_IOLINK_TYPE_PCIEXPRESS,
		.weight = (peers ? 2 : 1) * KFD_PCIE_WEIGHT,
		.min_mbps = KFD_PCIE_MIN_MBPS,
		.max_mbps = min(kfd_pcie_mbps(from->gpu), kfd_pcie_mbps(to->gpu)),
		.flags = HSA_IOLINK_FLAGS_ENABLED,
	};

	if (!local)
		link.weight += node_distance(from->numa_node, to->numa_node);
	if (to->gpu)
		link.flags |= HSA_IOLINK_FLAGS_NON_COHERENT;
	/* A PCIe path blocks only the atomics that the GPU sends, not those that it receives. */
	if (from->gpu && !from->gpu->has_atomics)
		link.flags |= HSA_IOLINK_FLAGS_NO_ATOMICS_32_BIT | HSA_IOLINK_FLAGS_NO_ATOMICS_64_BIT;
	return link;
}

/* A link means that @from can reach the memory of @to, so it may exist in one direction only. */
bool kfd_link_exists(const struct kfd_node *from, const struct kfd_node *to)
{
	if (from == to)
		return false;
	if (!to->gpu)
		return true;
	if (!from->gpu)
		return !to->gpu->lacks.large_bar;
	return kfd_devices_share_hive(from->gpu, to->gpu) ||
	       kfd_device_reaches_over_pcie(from->gpu, to->gpu);
}

struct kfd_link kfd_link_between(const struct kfd_node *from, const struct kfd_node *to)
{
	unsigned int hops = 0;

	if (!from->gpu && !to->gpu) {
		return (struct kfd_link) {
			.direct = true,
			.type = cpu_is_amd() ? HSA_IOLINK_TYPE_HYPERTRANSPORT : HSA_IOLINK_TYPE_QPI_1_1,
			.weight = node_distance(from->numa_node, to->numa_node),
			.flags = HSA_IOLINK_FLAGS_ENABLED,
		};
	}

	if (from->gpu && to->gpu && kfd_devices_share_hive(from->gpu, to->gpu))
		hops = kfd_xgmi_hops(from->gpu, to->gpu);
	return hops ? kfd_xgmi_link(from->gpu, to->gpu, hops) : kfd_pcie_link(from, to);
}
