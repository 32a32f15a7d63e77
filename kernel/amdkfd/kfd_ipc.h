/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_IPC_H
#define KFD_IPC_H

#include <linux/types.h>

#define KFD_IPC_NAME_WORDS	4

struct drm_gem_object;
struct kfd_ipc_name;

int kfd_ipc_publish(struct drm_gem_object *gem, struct kfd_ipc_name **slot, u32 flags,
		    u32 out[KFD_IPC_NAME_WORDS]);
struct drm_gem_object *kfd_ipc_find(const u32 wanted[KFD_IPC_NAME_WORDS], u32 *flags);
void kfd_ipc_forget(struct kfd_ipc_name *name);

#endif /* KFD_IPC_H */
