// SPDX-License-Identifier: GPL-2.0
/* The PCI driver of the virtual GPUs. */
#include <linux/pci.h>

#include <drm/drm_drv.h>

#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_topology.h"
#include "vgpu.h"
#include "vgpu_context.h"
#include "vgpu_doorbell.h"
#include "vgpu_drm.h"
#include "vgpu_drv.h"
#include "vgpu_engine.h"
#include "vgpu_inspect.h"
#include "vgpu_pci.h"
#include "vgpu_queue.h"
#include "vgpu_sysfs.h"
#include "vgpu_window.h"

static u64 vgpu_read_clock(struct kfd_device *dev)
{
	return vgpu_clock();
}

static const struct kfd_device_ops vgpu_ops = {
	.read_clock = vgpu_read_clock,
	.create_doorbells = vgpu_doorbells_create,
	.alloc_queue = vgpu_queue_alloc,
	.free_queue = vgpu_queue_free,
	.save_waves = vgpu_queue_save_waves,
	.show_queue = vgpu_inspect_show,
	.release_vm = vgpu_context_end_all,
	.start_queue = vgpu_queue_start,
	.update_queue = vgpu_queue_update,
	.invalidate = vgpu_windows_invalidate,
};

static int vgpu_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	const struct vgpu_die *die = vgpu_pci_die(pdev);
	struct kfd_device *dev;
	int err;

	if (!die)
		return kfd_refuse(-ENODEV, "%s is no virtual GPU", pci_name(pdev));

	err = pcim_enable_device(pdev) ?: vgpu_hwmon_register(&pdev->dev);
	if (err)
		return err;

	dev = devm_drm_dev_alloc(&pdev->dev, &vgpu_drm_driver, struct kfd_device, drm);
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	dev->ops = &vgpu_ops;
	dev->info = vgpu_spec_die_info(&die->spec);
	dev->lacks = vgpu_spec_lacks(&die->spec);
	dev->hive_id = vgpu_spec_hive_id(&die->spec);
	dev->hive_position = die->hive_position;
	pci_set_drvdata(pdev, dev);

	err = kfd_device_init(dev) ?: drm_dev_register(&dev->drm, 0);
	if (err)
		return err;

	err = kfd_device_register(dev);
	if (err)
		drm_dev_unplug(&dev->drm);
	return err;
}

static void vgpu_remove(struct pci_dev *pdev)
{
	struct kfd_device *dev = pci_get_drvdata(pdev);

	kfd_device_unregister(dev);
	drm_dev_unplug(&dev->drm);
}

/* No table of ids: it binds by driver override alone, so never to a real card. */
static struct pci_driver vgpu_pci_driver = {
	.name = VGPU_DRIVER_NAME,
	.probe = vgpu_probe,
	.remove = vgpu_remove,
	.dev_groups = vgpu_device_groups,
};

/* NULL unless this driver has the device. The caller holds the device's lock. */
struct kfd_device *vgpu_pci_device(struct pci_dev *pdev)
{
	device_lock_assert(&pdev->dev);

	return pdev->dev.driver == &vgpu_pci_driver.driver ? pci_get_drvdata(pdev) : NULL;
}

/* Registers everything that must exist before vgpu_cards_init() plugs in a card. */
int vgpu_init(void)
{
	int err;

	err = vgpu_windows_init();
	if (err)
		return err;
	err = vgpu_pci_init();
	if (err)
		goto err_windows;
	err = pci_register_driver(&vgpu_pci_driver);
	if (err)
		goto err_pci;
	err = vgpu_engine_init();
	if (!err)
		return 0;

	pci_unregister_driver(&vgpu_pci_driver);
err_pci:
	vgpu_pci_exit();
err_windows:
	vgpu_windows_exit();
	return err;
}

void vgpu_exit(void)
{
	vgpu_engine_exit();
	pci_unregister_driver(&vgpu_pci_driver);
	vgpu_pci_exit();
	vgpu_windows_exit();
}
