// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/config/kfdkit/BAY. Writing a description to "gpu" plugs a card in,
 * and writing "none" pulls it out. "addresses" lists its PCI functions.
 *
 * The bays are fixed and not made by mkdir, so that the cards of the "gpus"
 * parameter can be removed like any other, and no folder keeps the module loaded.
 */
#include <linux/configfs.h>
#include <linux/module.h>
#include <linux/string.h>

#include <kfdkit/gpu_options.h>

#include "vgpu_card.h"
#include "vgpu_configfs.h"

static struct config_group vgpu_bays[KFDKIT_MAX_GPUS];

static unsigned int vgpu_bay_number(struct config_item *item)
{
	return to_config_group(item) - vgpu_bays;
}

static ssize_t vgpu_bay_gpu_show(struct config_item *item, char *page)
{
	return vgpu_card_show_spec(vgpu_bay_number(item), page);
}

static ssize_t vgpu_bay_gpu_store(struct config_item *item, const char *page, size_t count)
{
	unsigned int bay = vgpu_bay_number(item);
	int err;

	err = sysfs_streq(page, KFDKIT_EMPTY_BAY) ? vgpu_card_unplug(bay) : vgpu_card_plug(bay, page);
	return err ?: count;
}

static ssize_t vgpu_bay_addresses_show(struct config_item *item, char *page)
{
	return vgpu_card_show_addresses(vgpu_bay_number(item), page);
}

CONFIGFS_ATTR(vgpu_bay_, gpu);
CONFIGFS_ATTR_RO(vgpu_bay_, addresses);

static struct configfs_attribute *vgpu_bay_attrs[] = {
	&vgpu_bay_attr_gpu,
	&vgpu_bay_attr_addresses,
	NULL,
};

static const struct config_item_type vgpu_bay_type = {
	.ct_owner = THIS_MODULE,
	.ct_attrs = vgpu_bay_attrs,
};

static const struct config_item_type vgpu_subsystem_type = {
	.ct_owner = THIS_MODULE,
};

static struct configfs_subsystem vgpu_subsystem;
static bool vgpu_subsystem_registered;

void vgpu_configfs_init(void)
{
	unsigned int bay;
	char name[4];
	int err;

	config_group_init_type_name(&vgpu_subsystem.su_group, KFDKIT_CONFIGFS_NAME,
				    &vgpu_subsystem_type);
	mutex_init(&vgpu_subsystem.su_mutex);

	for (bay = 0; bay < KFDKIT_MAX_GPUS; bay++) {
		snprintf(name, sizeof(name), "%u", bay);
		config_group_init_type_name(&vgpu_bays[bay], name, &vgpu_bay_type);
		configfs_add_default_group(&vgpu_bays[bay], &vgpu_subsystem.su_group);
	}

	err = configfs_register_subsystem(&vgpu_subsystem);
	if (err)
		pr_err("kfdkit: cards cannot be added or removed: configfs gives %pe\n", ERR_PTR(err));
	vgpu_subsystem_registered = !err;
}

void vgpu_configfs_exit(void)
{
	if (vgpu_subsystem_registered)
		configfs_unregister_subsystem(&vgpu_subsystem);
}
