/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KFD_DMABUF_H
#define KFD_DMABUF_H

#include <linux/types.h>

struct dma_buf;
struct drm_gem_object;

struct dma_buf *kfd_dmabuf_create(struct drm_gem_object *gem, int flags);
struct drm_gem_object *kfd_dmabuf_gem(const struct dma_buf *dmabuf);
bool kfd_dmabuf_is_read_only(const struct dma_buf *dmabuf);

#endif /* KFD_DMABUF_H */
