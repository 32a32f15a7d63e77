/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_FDINFO_H
#define KFD_FDINFO_H

struct drm_file;
struct seq_file;

void kfd_fdinfo_show(struct seq_file *out, struct drm_file *file, const char *driver_name);

#endif /* KFD_FDINFO_H */
