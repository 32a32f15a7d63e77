/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The interface of /dev/importer. See importer.c. */
#ifndef KFD_SELFTESTS_IMPORTER_H
#define KFD_SELFTESTS_IMPORTER_H

#include <linux/ioctl.h>

/*
 * The argument of each is the descriptor of a dma-buf. The file attaches to it, and maps it
 * for DMA, as one of the three kinds of importer that Linux has.
 */
/* With dma_buf_attach(), as most DRM drivers do. */
#define IMPORTER_STATIC		_IO('I', 1)
/* With dma_buf_dynamic_attach() and dma_buf_pin(), as RDMA cards that cannot take faults do. */
#define IMPORTER_PINNED		_IO('I', 2)
/* With dma_buf_dynamic_attach() alone, as RDMA cards with on-demand paging do. */
#define IMPORTER_MOVABLE	_IO('I', 3)

/* Drops the mapping of a dynamic importer, and maps the buffer again. */
#define IMPORTER_REMAP		_IO('I', 4)

#endif /* KFD_SELFTESTS_IMPORTER_H */
