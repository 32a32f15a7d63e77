// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A driver that imports dma-bufs, for attach.c. It stands in for the driver of an RDMA card:
 * Linux's software RDMA drivers, rxe and siw, cannot import a dma-buf.
 *
 * An open file of /dev/importer attaches to one dma-buf, until it is closed. read() and write()
 * then play the device's DMA: they find memory by the DMA addresses alone. One thread at a time
 * may use a file.
 */
#include <linux/dma-buf.h>
#include <linux/dma-direct.h>
#include <linux/dma-resv.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "importer.h"

struct import {
	struct dma_buf *dmabuf;
	struct dma_buf_attachment *attachment;
	struct sg_table *table;
	bool pinned;
};

/* Before Linux 6.2, a static importer had to map without the reservation's lock. */
#ifndef HAVE_UNLOCKED_MAP
#define dma_buf_map_attachment_unlocked dma_buf_map_attachment
#define dma_buf_unmap_attachment_unlocked dma_buf_unmap_attachment
#endif

static struct miscdevice importer_device;

static void importer_moved(struct dma_buf_attachment *attachment)
{
	WARN(1, "the exporter has moved a buffer, which kfdkit never does\n");
}

/* The callback is the member after this one. Linux has renamed it from move_notify. */
static const struct dma_buf_attach_ops importer_ops = { true, importer_moved };

static int importer_map(struct import *import)
{
	struct dma_buf_attachment *attachment = import->attachment;
	struct sg_table *table;

	if (attachment->importer_ops) {
		dma_resv_lock(import->dmabuf->resv, NULL);
		table = dma_buf_map_attachment(attachment, DMA_BIDIRECTIONAL);
		dma_resv_unlock(import->dmabuf->resv);
	} else {
		table = dma_buf_map_attachment_unlocked(attachment, DMA_BIDIRECTIONAL);
	}
	import->table = IS_ERR(table) ? NULL : table;
	return PTR_ERR_OR_ZERO(table);
}

static void importer_unmap(struct import *import)
{
	struct dma_buf_attachment *attachment = import->attachment;

	if (import->table && attachment->importer_ops) {
		dma_resv_lock(import->dmabuf->resv, NULL);
		dma_buf_unmap_attachment(attachment, import->table, DMA_BIDIRECTIONAL);
		dma_resv_unlock(import->dmabuf->resv);
	} else if (import->table) {
		dma_buf_unmap_attachment_unlocked(attachment, import->table, DMA_BIDIRECTIONAL);
	}
	import->table = NULL;
}

static int importer_pin(struct import *import, bool pin)
{
	int err = 0;

	dma_resv_lock(import->dmabuf->resv, NULL);
	if (pin)
		err = dma_buf_pin(import->attachment);
	else
		dma_buf_unpin(import->attachment);
	dma_resv_unlock(import->dmabuf->resv);
	import->pinned = pin && !err;
	return err;
}

/* After a failure, the file can only be closed. */
static int importer_attach(struct import *import, unsigned int kind, int fd)
{
	struct device *dev = importer_device.this_device;
	struct dma_buf_attachment *attachment;
	struct dma_buf *dmabuf;

	if (import->dmabuf)
		return -EBUSY;
	dmabuf = dma_buf_get(fd);
	if (IS_ERR(dmabuf))
		return PTR_ERR(dmabuf);
	import->dmabuf = dmabuf;

	attachment = kind == IMPORTER_STATIC ? dma_buf_attach(dmabuf, dev) :
		     dma_buf_dynamic_attach(dmabuf, dev, &importer_ops, import);
	if (IS_ERR(attachment))
		return PTR_ERR(attachment);
	import->attachment = attachment;

	return (kind == IMPORTER_PINNED ? importer_pin(import, true) : 0) ?: importer_map(import);
}

static long importer_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct import *import = file->private_data;

	switch (command) {
	case IMPORTER_STATIC:
	case IMPORTER_PINNED:
	case IMPORTER_MOVABLE:
		return importer_attach(import, command, arg);
	case IMPORTER_REMAP:
		if (!import->table)
			return -ENXIO;
		importer_unmap(import);
		return importer_map(import);
	default:
		return -ENOTTY;
	}
}

/* Finds the memory behind an offset, and cuts @size to what is left of its page. */
static void *importer_find(struct file *file, u64 offset, size_t *size)
{
	struct import *import = file->private_data;
	struct scatterlist *segment;
	int i;

	if (!import->table)
		return NULL;

	for_each_sgtable_dma_sg(import->table, segment, i) {
		if (offset < sg_dma_len(segment)) {
			*size = min_t(u64, *size, PAGE_SIZE - offset_in_page(offset));
			return phys_to_virt(dma_to_phys(importer_device.this_device,
							sg_dma_address(segment) + offset));
		}
		offset -= sg_dma_len(segment);
	}
	return NULL;
}

static ssize_t importer_read(struct file *file, char __user *data, size_t size, loff_t *offset)
{
	void *memory = importer_find(file, *offset, &size);

	if (!memory)
		return -ENXIO;
	return copy_to_user(data, memory, size) ? -EFAULT : size;
}

static ssize_t importer_write(struct file *file, const char __user *data, size_t size,
			      loff_t *offset)
{
	void *memory = importer_find(file, *offset, &size);

	if (!memory)
		return -ENXIO;
	return copy_from_user(memory, data, size) ? -EFAULT : size;
}

static int importer_open(struct inode *inode, struct file *file)
{
	file->private_data = kzalloc(sizeof(struct import), GFP_KERNEL);
	return file->private_data ? 0 : -ENOMEM;
}

static int importer_release(struct inode *inode, struct file *file)
{
	struct import *import = file->private_data;

	importer_unmap(import);
	if (import->pinned)
		importer_pin(import, false);
	if (import->attachment)
		dma_buf_detach(import->dmabuf, import->attachment);
	if (import->dmabuf)
		dma_buf_put(import->dmabuf);
	kfree(import);
	return 0;
}

static const struct file_operations importer_fops = {
	.owner = THIS_MODULE,
	.open = importer_open,
	.release = importer_release,
	.unlocked_ioctl = importer_ioctl,
	.read = importer_read,
	.write = importer_write,
};

static struct miscdevice importer_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "importer",
	.fops = &importer_fops,
};

static int __init importer_init(void)
{
	int err = misc_register(&importer_device);

	if (err)
		return err;

	err = dma_coerce_mask_and_coherent(importer_device.this_device, DMA_BIT_MASK(64));
	if (err)
		misc_deregister(&importer_device);
	return err;
}
module_init(importer_init);

static void __exit importer_exit(void)
{
	misc_deregister(&importer_device);
}
module_exit(importer_exit);

MODULE_DESCRIPTION("Imports dma-bufs, for kfdkit's tests");
/* This is MODULE_IMPORT_NS(), whose argument has quotes only from Linux 6.13 on. */
MODULE_INFO(import_ns, "DMA_BUF");
MODULE_LICENSE("Dual MIT/GPL");
