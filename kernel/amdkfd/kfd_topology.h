/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_TOPOLOGY_H
#define KFD_TOPOLOGY_H

struct kfd_device;
struct kobject;

int kfd_topology_init(struct kobject *parent);
void kfd_topology_exit(void);
unsigned int kfd_topology_node_count(void);

int kfd_device_register(struct kfd_device *dev);
int kfd_devices_withdraw(struct kfd_device *const *devs, unsigned int count);
void kfd_device_unregister(struct kfd_device *dev);

#endif /* KFD_TOPOLOGY_H */
