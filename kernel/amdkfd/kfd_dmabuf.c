// SPDX-License-Identifier: GPL-2.0
/*
 * The dma-bufs that stand for our buffers. They can be imported on our own GPUs, mapped with
 * mmap(), and attached to by the driver of another device, such as an RDMA card.
 *
 * That device gets the DMA addresses of ordinary RAM, even for VRAM. A buffer's pages never
 * move, so an importer has nothing to pin, and is never told to drop its mapping. Its reference
 * to the dma-buf keeps the buffer, and the buffer's GPU and this module.
 */
#include <linux/dma-buf.h>
#include <linux/fs.h>

#include <drm/drm_gem.h>
#include <drm/drm_prime.h>

#include "kfd_dmabuf.h"
#include "kfd_refuse.h"

bool kfd_dmabuf_is_read_only(const struct dma_buf *dmabuf)
{
	return !(dmabuf->file->f_mode & FMODE_WRITE);
}

static int kfd_dmabuf_attach(struct dma_buf *dmabuf, struct dma_buf_attachment *attachment)
{
	/* Importers do not look at the file's mode, and nothing can keep their DMA from writing. */
	if (kfd_dmabuf_is_read_only(dmabuf))
		return kfd_refuse(-EACCES, "another device cannot attach to a read-only dma-buf");

	attachment->peer2peer = false;
	return 0;
}

static int kfd_dmabuf_mmap(struct dma_buf *dmabuf, struct vm_area_struct *vma)
{
	/*
	 * /proc/PID/mem can write through a private mapping. Buffers have no copy-on-write, so
	 * that write would change the shared pages.
	 */
	if (kfd_dmabuf_is_read_only(dmabuf) && !(vma->vm_flags & VM_MAYSHARE))
		return kfd_refuse(-EACCES, "a mapping of a read-only dma-buf must be shared");
	return drm_gem_prime_mmap(dmabuf->priv, vma);
}

static const struct dma_buf_ops kfd_dmabuf_ops = {
	.attach = kfd_dmabuf_attach,
	.map_dma_buf = drm_gem_map_dma_buf,
	.unmap_dma_buf = drm_gem_unmap_dma_buf,
	.release = drm_gem_dmabuf_release,
	.mmap = kfd_dmabuf_mmap,
};

struct dma_buf *kfd_dmabuf_create(struct drm_gem_object *gem, int flags)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);

	info.ops = &kfd_dmabuf_ops;
	info.size = gem->size;
	info.flags = flags;
	info.priv = gem;
	info.resv = gem->resv;
	return drm_gem_dmabuf_export(gem->dev, &info);
}

/* Returns the buffer behind one of our dma-bufs, without a reference, or an ERR_PTR(). */
struct drm_gem_object *kfd_dmabuf_gem(const struct dma_buf *dmabuf)
{
	if (dmabuf->ops != &kfd_dmabuf_ops)
		return ERR_PTR(kfd_refuse(-EINVAL, "the dma-buf is another driver's"));
	return dmabuf->priv;
}
