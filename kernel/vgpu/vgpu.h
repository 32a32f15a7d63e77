/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The virtual GPU: a PCIe device that exists only in software, whose queues an
 * engine process runs. include/uapi/kfdkit/vgpu_engine.h describes that interface.
 *
 * This folder has two halves, which vgpu_drv.c joins. In each list, a file uses
 * only files that come after it:
 *
 *  - the hardware: configfs, card, drv, then pci, drm and sysfs, then info and spec;
 *  - the engine's interface: engine, worker, queue, then window, doorbell, context,
 *    stderr and crashes, then client and cgroups.
 *
 * A "bay" holds a card. A card has one or two dies, and each die is a GPU in a PCIe
 * "slot" of its own.
 */
#ifndef VGPU_H
#define VGPU_H

#include <linux/timekeeping.h>

#include <kfdkit/vgpu_engine.h>

#define VGPU_DRIVER_NAME	"kfdkit"
#define VGPU_PCIE_LANES		16

static inline u64 vgpu_clock(void)
{
	return ktime_get_boottime_ns() / VGPU_CLOCK_PERIOD_NS;
}

#endif /* VGPU_H */
