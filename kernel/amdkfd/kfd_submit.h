/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_SUBMIT_H
#define KFD_SUBMIT_H

#include <drm/drm_file.h>

int kfd_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file);

#endif /* KFD_SUBMIT_H */
