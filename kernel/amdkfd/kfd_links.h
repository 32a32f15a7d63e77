/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_LINKS_H
#define KFD_LINKS_H

#include <linux/types.h>

struct kfd_device;

/* A node of the topology. */
struct kfd_node {
	unsigned int id;
	int numa_node;
	struct kfd_device *gpu;		/* NULL for a CPU node */
};

/* How one node reaches another. A @direct link is in "io_links", any other in "p2p_links". */
struct kfd_link {
	bool direct;
	u32 type;
	u32 weight;
	u32 min_mbps;
	u32 max_mbps;
	u32 flags;
};

bool kfd_link_exists(const struct kfd_node *from, const struct kfd_node *to);
struct kfd_link kfd_link_between(const struct kfd_node *from, const struct kfd_node *to);

#endif /* KFD_LINKS_H */
