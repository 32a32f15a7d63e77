// SPDX-License-Identifier: GPL-2.0
/*
 * The list of GPUs that drivers have registered with the core, and values that are derived
 * from a GPU's properties. A process keeps the GPUs that it found when it first opened
 * /dev/kfd, so the structure of an unregistered GPU lives on until those processes exit.
 */
#include <linux/device_cgroup.h>
#include <linux/pci.h>
#include <linux/sizes.h>

#include <drm/drm_file.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_vma_manager.h>
#include <kfdkit/gpu_options.h>

#include "kfd_atomics.h"
#include "kfd_device.h"
#include "kfd_load.h"
#include "kfd_svm_ops.h"

/* The fields ARRAY_MODE and MICRO_TILE_MODE_NEW of the GB_TILE_MODE registers. */
#define KFD_ARRAY_LINEAR	(1 << 2)
#define KFD_ARRAY_1D_THIN	(2 << 2)
#define KFD_ARRAY_2D_THIN	(4 << 2)
#define KFD_MICRO_DISPLAY	(0 << 22)
#define KFD_MICRO_THIN		(1 << 22)
#define KFD_MICRO_DEPTH		(2 << 22)

/*
 * ROCr sizes images with AMD's address library, which expects each mode at a fixed index, and
 * aborts if it is missing. No runtime for compute asks for thick, sparse or rotated modes.
 */
const u32 kfd_tile_modes[KFD_TILE_MODES] = {
	[0 ... 4]	= KFD_ARRAY_2D_THIN | KFD_MICRO_DEPTH,
	[5]		= KFD_ARRAY_1D_THIN | KFD_MICRO_DEPTH,
	[6 ... 8]	= KFD_ARRAY_LINEAR,
	[9]		= KFD_ARRAY_1D_THIN | KFD_MICRO_DISPLAY,
	[10]		= KFD_ARRAY_2D_THIN | KFD_MICRO_DISPLAY,
	[11 ... 12]	= KFD_ARRAY_LINEAR,
	[13]		= KFD_ARRAY_1D_THIN | KFD_MICRO_THIN,
	[14]		= KFD_ARRAY_2D_THIN | KFD_MICRO_THIN,
	[15 ... 31]	= KFD_ARRAY_LINEAR,
};

/* Guards kfd_devices and the topology that is built from it. */
DEFINE_MUTEX(kfd_devices_lock);
LIST_HEAD(kfd_devices);

static void kfd_device_check_atomics(struct kfd_device *dev)
{
	struct pci_dev *pdev = to_pci_dev(dev->drm.dev);
	struct kfd_atomics atomics = kfd_atomics_judge(pdev);

	dev->has_atomics = atomics.verdict == KFD_VERDICT_WORKS;
	dev->rejected = atomics.verdict == KFD_VERDICT_REJECTED;
	if (!dev->has_atomics)
		pci_info(pdev, "%s: PCIe atomics are blocked by %s: %s\n",
			 dev->rejected ? "gets no KFD node" : "works without atomics",
			 pci_name(atomics.blocker ?: pdev), atomics.reason);

	/*
	 * Ask the PCI core too, whatever our verdict was. It sets the AtomicOp Requester
	 * Enable bit by its own rule, as it does for amdgpu.
	 */
	if (!dev->info.apu &&
	    dev->has_atomics != !pci_enable_atomic_ops_to_root(pdev, KFD_ATOMIC_WIDTHS))
		pci_warn(pdev, "the PCI core comes to another verdict on atomics\n");
}

/*
 * All clients of a GPU share one space of mmap() offsets, and each import of a buffer takes a
 * new range. One client could use up DRM's default of 1 TiB with a few calls.
 */
static void kfd_device_widen_mmap_offsets(struct kfd_device *dev)
{
	drm_vma_offset_manager_destroy(dev->drm.vma_offset_manager);
	drm_vma_offset_manager_init(dev->drm.vma_offset_manager, DRM_FILE_PAGE_OFFSET_START,
				    PFN_DOWN(BIT_ULL(62)));
}

/* Call before the DRM device is registered. There is nothing to undo until it is. */
int kfd_device_init(struct kfd_device *dev)
{
	dev->target = kfdkit_find_target(dev->info.gfx_target_version);
	if (!dev->target)
		return dev_err_probe(dev->drm.dev, -ENODEV, "gfx target version %u is unknown\n",
				     dev->info.gfx_target_version);

	INIT_LIST_HEAD(&dev->link);
	kfd_load_init(&dev->load);
	spin_lock_init(&dev->smi_lock);
	INIT_LIST_HEAD(&dev->smi_clients);
	kfd_device_widen_mmap_offsets(dev);
	kfd_device_check_atomics(dev);
	return kfd_svm_ops->add_device(dev);
}

/* A task whose device cgroup denies it a GPU's render node does not see that GPU. */
bool kfd_device_is_visible(struct kfd_device *dev)
{
	return !devcgroup_check_permission(DEVCG_DEV_CHAR, DRM_MAJOR, dev->drm.render->index,
					   DEVCG_ACC_READ | DEVCG_ACC_WRITE);
}

/* Stands in for a serial number: the model and the PCI address. The GPU must be on its bus. */
u64 kfd_device_unique_id(const struct kfd_device *dev)
{
	struct pci_dev *pdev = to_pci_dev(dev->drm.dev);

	return (u64)pdev->device << 48 | (u64)pci_domain_nr(pdev->bus) << 16 | pci_dev_id(pdev);
}

#define KFD_PTE_BYTES	8

/* VRAM in use: all buffers, the SVM pages, and what a real GPU's page tables would take. */
u64 kfd_device_vram_used(struct kfd_device *dev)
{
	u64 used = atomic64_read(&dev->vram_used) + kfd_svm_ops->vram_bytes(dev) +
		   atomic64_read(&dev->mapped_pages) * KFD_PTE_BYTES;

	return min(used, kfd_device_vram_size(dev));
}

u64 kfd_device_visible_vram_size(const struct kfd_device *dev)
{
	return dev->lacks.large_bar ? KFDKIT_SMALL_BAR_MIB * SZ_1M : kfd_device_vram_size(dev);
}

/* Assumes, as Linux's allocator tries to, that the VRAM which the CPU cannot see fills first. */
u64 kfd_device_visible_vram_used(struct kfd_device *dev)
{
	u64 hidden = kfd_device_vram_size(dev) - kfd_device_visible_vram_size(dev);

	return max(kfd_device_vram_used(dev), hidden) - hidden;
}

/* How large a save area a compute queue must bring, so that the GPU can preempt its waves. */
struct kfdkit_save_area_sizes kfd_device_save_area(const struct kfd_device *dev)
{
	return kfdkit_size_save_area(dev->target->cu, dev->info.compute_units,
				     dev->info.shader_engines);
}
