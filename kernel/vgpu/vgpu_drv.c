// SPDX-License-Identifier: GPL-2.0
/* Plugs in the GPUs that the "gpus" parameter names, and drives them. */
#define pr_fmt(fmt) "kfdkit: " fmt

#include <linux/module.h>
#include <linux/pci.h>

#include <drm/drm_drv.h>

#include "vgpu.h"

static char *vgpu_specs[KFDKIT_MAX_GPUS];
static int vgpu_spec_count;
module_param_array_named(gpus, vgpu_specs, charp, &vgpu_spec_count, 0444);
MODULE_PARM_DESC(gpus, "GPUs to create, each as PROFILE or PROFILE:vram_mib=N (default: one mi210)");

static struct vgpu_slot *vgpu_slots[KFDKIT_MAX_GPUS];

static u64 vgpu_read_clock(struct kfd_device *dev)
{
	return vgpu_clock();
}

static const struct kfd_device_ops vgpu_ops = {
	.read_clock = vgpu_read_clock,
	.create_doorbells = vgpu_doorbells_create,
	.alloc_queue = vgpu_queue_alloc,
	.free_queue = vgpu_queue_free,
	.start_queue = vgpu_queue_start,
	.update_queue = vgpu_queue_update,
	.invalidate = vgpu_windows_invalidate,
};

static int vgpu_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	const struct kfdkit_gpu_profile *profile = vgpu_pci_profile(pdev);
	struct kfd_device *dev;
	int err;

	if (!profile)
		return -ENODEV;

	err = pcim_enable_device(pdev);
	if (err)
		return err;

	dev = devm_drm_dev_alloc(&pdev->dev, &vgpu_drm_driver, struct kfd_device, drm);
	if (IS_ERR(dev))
		return PTR_ERR(dev);

	dev->ops = &vgpu_ops;
	dev->info = *profile;
	kfd_device_init(dev);
	pci_set_drvdata(pdev, dev);

	err = drm_dev_register(&dev->drm, 0);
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
};

static int vgpu_parse_spec(const char *spec, struct kfdkit_gpu_profile *profile)
{
	const char *options = strchrnul(spec, ':');
	size_t i, length = options - spec;

	for (i = 0; i < ARRAY_SIZE(kfdkit_gpu_profiles); i++)
		if (str_has_prefix(spec, kfdkit_gpu_profiles[i].name) == length && length)
			break;
	if (i == ARRAY_SIZE(kfdkit_gpu_profiles)) {
		pr_err("unknown GPU profile \"%s\": see kfdctl gpu profiles\n", spec);
		return -EINVAL;
	}

	*profile = kfdkit_gpu_profiles[i];
	if (!*options)
		return 0;

	length = str_has_prefix(options, KFDKIT_VRAM_OPTION);
	if (!length || kstrtou32(options + length, 10, &profile->vram_mib) ||
	    profile->vram_mib < KFDKIT_MIN_VRAM_MIB || profile->vram_mib > KFDKIT_MAX_VRAM_MIB) {
		pr_err("bad GPU \"%s\": the only option is %s, from %u to %u\n", spec,
		       KFDKIT_VRAM_OPTION, KFDKIT_MIN_VRAM_MIB, KFDKIT_MAX_VRAM_MIB);
		return -EINVAL;
	}
	return 0;
}

static int vgpu_plug(unsigned int index, const char *spec)
{
	struct kfdkit_gpu_profile profile;
	struct vgpu_slot *slot;
	int err;

	err = vgpu_parse_spec(spec, &profile);
	if (err)
		return err;

	slot = vgpu_slot_create(index, &profile);
	if (IS_ERR(slot))
		return PTR_ERR(slot);
	vgpu_slots[index] = slot;
	return vgpu_slot_is_bound(slot) ? 0 : -ENODEV;
}

static void vgpu_unplug_all(void)
{
	int i;

	for (i = KFDKIT_MAX_GPUS - 1; i >= 0; i--)
		if (vgpu_slots[i])
			vgpu_slot_destroy(vgpu_slots[i]);
}

int vgpu_init(void)
{
	int i, err;

	err = vgpu_windows_init();
	if (err)
		return err;
	err = vgpu_pci_init();
	if (err)
		goto err_windows;
	err = pci_register_driver(&vgpu_pci_driver);
	if (err)
		goto err_pci;

	if (!vgpu_spec_count)
		err = vgpu_plug(0, kfdkit_gpu_profiles[0].name);
	for (i = 0; !err && i < vgpu_spec_count; i++)
		err = vgpu_plug(i, vgpu_specs[i]);
	if (!err)
		err = vgpu_engine_init();
	if (!err)
		return 0;

	vgpu_unplug_all();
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
	vgpu_unplug_all();
	pci_unregister_driver(&vgpu_pci_driver);
	vgpu_pci_exit();
	vgpu_windows_exit();
}
