// SPDX-License-Identifier: GPL-2.0
/*
 * rocm-smi and newer rocminfo refuse to start unless /sys/module/amdgpu/initstate
 * says "live". So while this module is loaded, /sys/module/amdgpu is a link to its
 * own folder. No file on disk has that name but the distribution's module.
 *
 * That module cannot be loaded while the link is there. So there is none by default
 * in a machine with a real AMD GPU, and the parameter removes it at any time.
 */
#define pr_fmt(fmt) "kfdkit: " fmt

#include <linux/module.h>

#include "amdgpu_alias.h"
#include "amdkfd/kfd_atomics.h"
#include "vgpu/vgpu_card.h"

#define AMDGPU_NAME	"amdgpu"

/* All guarded by the module's parameter lock. */
static bool amdgpu_alias;
static bool amdgpu_alias_chosen;	/* by the user, before amdgpu_alias_init() */
static bool amdgpu_alias_live;		/* the link is there exactly if amdgpu_alias is set */

/* Whether Linux's own driver is there, as a module or built in. */
bool amdgpu_is_loaded(void)
{
	struct kobject *amdgpu = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, AMDGPU_NAME);

	kobject_put(amdgpu);
	return amdgpu;
}

static int amdgpu_alias_switch(bool on)
{
	struct kobject *self = &THIS_MODULE->mkobj.kobj;
	int err;

	if (on == amdgpu_alias)
		return 0;

	if (on) {
		err = amdgpu_is_loaded() ? -EEXIST : sysfs_create_link(self->parent, self, AMDGPU_NAME);
		if (err)
			return err;
	} else {
		sysfs_remove_link(self->parent, AMDGPU_NAME);
	}
	amdgpu_alias = on;
	return 0;
}

static int amdgpu_alias_set(const char *value, const struct kernel_param *param)
{
	bool on;

	if (kstrtobool(value, &on))
		return -EINVAL;
	if (amdgpu_alias_live)
		return amdgpu_alias_switch(on);
	if (THIS_MODULE->state != MODULE_STATE_COMING)
		return -ENODEV;

	amdgpu_alias = on;
	amdgpu_alias_chosen = true;
	return 0;
}

module_param_call(amdgpu_alias, amdgpu_alias_set, param_get_bool, &amdgpu_alias, 0644);
MODULE_PARM_DESC(amdgpu_alias, "Also appear as /sys/module/amdgpu (default: if there is no real AMD GPU)");

static int amdgpu_alias_show_cwsr(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "1\n");
}

static int amdgpu_alias_refuse(const char *value, const struct kernel_param *param)
{
	return -EPERM;
}

/* Programs read these of amdgpu's parameters through the link. */
module_param_call(cwsr_enable, amdgpu_alias_refuse, amdgpu_alias_show_cwsr, NULL, 0444);
MODULE_PARM_DESC(cwsr_enable, "Read-only: suspending a queue pauses its running waves");

static int emu_mode;
module_param(emu_mode, int, 0644);
MODULE_PARM_DESC(emu_mode, "1 tells AMD's kfdtest to do less work and wait longer (default: 0)");

static bool amdgpu_alias_sees_real_gpu(void)
{
	struct pci_dev *pdev = NULL;
	bool found = false;

	for_each_pci_dev(pdev)
		found |= kfd_pci_is_amd_gpu(pdev) && !vgpu_pci_die(pdev);
	return found;
}

void amdgpu_alias_init(void)
{
	bool needed = !amdgpu_alias_sees_real_gpu() && !amdgpu_is_loaded(), wanted;

	kernel_param_lock(THIS_MODULE);
	wanted = amdgpu_alias_chosen ? amdgpu_alias : needed;
	amdgpu_alias = false;
	amdgpu_alias_live = true;
	if (amdgpu_alias_switch(wanted))
		pr_info("cannot appear as /sys/module/" AMDGPU_NAME ": is amdgpu loaded?\n");
	kernel_param_unlock(THIS_MODULE);
}

void amdgpu_alias_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	amdgpu_alias_switch(false);
	amdgpu_alias_live = false;
	kernel_param_unlock(THIS_MODULE);
}
