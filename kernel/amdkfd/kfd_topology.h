/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_TOPOLOGY_H
#define KFD_TOPOLOGY_H

struct kobject;

int kfd_topology_init(struct kobject *parent);
void kfd_topology_exit(void);
int kfd_topology_update(void);
unsigned int kfd_topology_node_count(void);

#endif /* KFD_TOPOLOGY_H */
