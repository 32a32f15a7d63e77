// SPDX-License-Identifier: GPL-2.0
/*
 * ROCm knows only the names of Linux's amdgpu. This module borrows three of them while
 * amdgpu is not loaded, and gives them back before amdgpu needs them:
 *
 *  - "kfd", for the device and its class. Our own name, "kfdkit", is always there.
 *  - /sys/module/amdgpu, without which rocm-smi and newer rocminfo refuse to start. By
 *    default it is left out in a machine with a real AMD GPU.
 *  - The driver's name on the DRM nodes, without which nvtop and amd-smi 6 pass a GPU over. It
 *    is borrowed only on request. RADV, Mesa's Vulkan driver, skips a node of any other name.
 *    If one of this name has no graphics ring, it instead gives up on all GPUs, real ones too.
 *
 * The kernel calls module notifiers before it creates a module's sysfs directory or runs its
 * code, so the names can be given back in time. They are not borrowed again when amdgpu is
 * unloaded, because a program that is meant for a real GPU would then run on a virtual one.
 */
#define pr_fmt(fmt) "kfdkit: " fmt

#include <linux/module.h>

#include "amdgpu_alias.h"
#include "amdkfd/kfd_atomics.h"
#include "amdkfd/kfd_chardev.h"
#include "amdkfd/kfd_refuse.h"
#include "vgpu/vgpu.h"
#include "vgpu/vgpu_drm.h"
#include "vgpu/vgpu_pci.h"

#define AMDGPU_NAME	"amdgpu"

/* Guards the variables below. Nests inside the module's parameter lock and the PCI core's locks. */
static DEFINE_MUTEX(amdgpu_alias_lock);
/* True between amdgpu_alias_start() and amdgpu_alias_exit(). */
static bool amdgpu_alias_started;
/* The module notifier has seen amdgpu load, but not unload. Its directory may not exist yet. */
static bool amdgpu_announced;
static bool amdgpu_kfd_borrowed;
static bool amdgpu_drm_name_borrowed;
static struct kobject *amdgpu_folder;
/* The last value that was written to the module parameter amdgpu_alias. */
static enum { AMDGPU_FOLDER_DEFAULT, AMDGPU_FOLDER_ON, AMDGPU_FOLDER_OFF } amdgpu_folder_choice;

/* Whether Linux's own driver is there, as a module or built in. */
static bool amdgpu_is_loaded(void)
{
	struct kobject *amdgpu = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, AMDGPU_NAME);

	lockdep_assert_held(&amdgpu_alias_lock);

	kobject_put(amdgpu);
	return amdgpu || amdgpu_announced;
}

/*
 * ROCm's tools look for the word "live". libkmod compares the whole file with "live\n", and on
 * a match modprobe and udev would take amdgpu for loaded and never load it. Leaving out the
 * newline satisfies the tools without misleading libkmod.
 */
static ssize_t initstate_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return strscpy(buf, "live", PAGE_SIZE);
}

static struct kobj_attribute amdgpu_initstate = __ATTR_RO(initstate);

static void amdgpu_folder_remove(void)
{
	lockdep_assert_held(&amdgpu_alias_lock);

	kobject_del(amdgpu_folder);
	kobject_put(amdgpu_folder);
	amdgpu_folder = NULL;
}

static int amdgpu_folder_add(void)
{
	struct kobject *self = &THIS_MODULE->mkobj.kobj;
	int err;

	if (amdgpu_is_loaded())
		return kfd_refuse(-EEXIST, "amdgpu is loaded");
	if (amdgpu_folder)
		return 0;

	amdgpu_folder = kobject_create_and_add(AMDGPU_NAME, self->parent);
	if (!amdgpu_folder)
		return -ENOMEM;

	err = sysfs_create_file(amdgpu_folder, &amdgpu_initstate.attr) ?:
	      compat_only_sysfs_link_entry_to_kobj(amdgpu_folder, self, "parameters", NULL);
	if (err)
		amdgpu_folder_remove();
	return err;
}

static void amdgpu_drm_name_borrow(bool borrow)
{
	static_assert(sizeof(AMDGPU_NAME) == sizeof(VGPU_DRIVER_NAME));
	lockdep_assert_held(&amdgpu_alias_lock);

	amdgpu_drm_name_borrowed = borrow;
	vgpu_drm_rename(borrow && amdgpu_alias_started ? AMDGPU_NAME : VGPU_DRIVER_NAME);
}

static void amdgpu_alias_give_back(void)
{
	amdgpu_drm_name_borrow(false);
	amdgpu_folder_remove();
	if (amdgpu_kfd_borrowed)
		kfd_chardev_remove_alias();
	amdgpu_kfd_borrowed = false;
}

static int amdgpu_alias_module_notify(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	if (strcmp(module->name, AMDGPU_NAME))
		return NOTIFY_DONE;

	guard(mutex)(&amdgpu_alias_lock);

	amdgpu_announced = state != MODULE_STATE_GOING;
	if (amdgpu_kfd_borrowed)
		pr_info("amdgpu gets /dev/kfd; 'kfdctl run' still reaches the virtual GPUs\n");
	amdgpu_alias_give_back();
	return NOTIFY_OK;
}

static struct notifier_block amdgpu_alias_module_notifier = {
	.notifier_call = amdgpu_alias_module_notify,
};

static bool amdgpu_is_real_gpu(struct pci_dev *pdev)
{
	return kfd_pci_is_amd_gpu(pdev) && !vgpu_pci_die(pdev);
}

/*
 * A real AMD GPU was hot-plugged. Remove /sys/module/amdgpu before udev hears of the card, so
 * that udev loads the real driver for it.
 */
static int amdgpu_alias_pci_notify(struct notifier_block *block, unsigned long action, void *data)
{
	if (action != BUS_NOTIFY_ADD_DEVICE || !amdgpu_is_real_gpu(to_pci_dev(data)))
		return NOTIFY_DONE;

	guard(mutex)(&amdgpu_alias_lock);

	if (amdgpu_folder_choice == AMDGPU_FOLDER_DEFAULT)
		amdgpu_folder_remove();
	return NOTIFY_OK;
}

static struct notifier_block amdgpu_alias_pci_notifier = {
	.notifier_call = amdgpu_alias_pci_notify,
};

static int amdgpu_alias_set(const char *value, const struct kernel_param *param)
{
	int err = 0;
	bool on;

	if (kstrtobool(value, &on))
		return -EINVAL;

	guard(mutex)(&amdgpu_alias_lock);

	if (!on)
		amdgpu_folder_remove();
	else if (amdgpu_alias_started)
		err = amdgpu_folder_add();
	else if (THIS_MODULE->state != MODULE_STATE_COMING)
		err = -ENODEV;
	if (!err)
		amdgpu_folder_choice = on ? AMDGPU_FOLDER_ON : AMDGPU_FOLDER_OFF;
	return err;
}

static int amdgpu_alias_get(char *buffer, const struct kernel_param *param)
{
	guard(mutex)(&amdgpu_alias_lock);
	return sysfs_emit(buffer, "%c\n", amdgpu_folder ? 'Y' : 'N');
}

module_param_call(amdgpu_alias, amdgpu_alias_set, amdgpu_alias_get, NULL, 0644);
MODULE_PARM_DESC(amdgpu_alias, "Also appear as /sys/module/amdgpu (default: if there is no real AMD GPU)");

static int amdgpu_drm_name_set(const char *value, const struct kernel_param *param)
{
	bool on;

	if (kstrtobool(value, &on))
		return -EINVAL;

	guard(mutex)(&amdgpu_alias_lock);

	/* While the module loads, amdgpu_alias_start() makes this check. */
	if (on && amdgpu_alias_started && amdgpu_is_loaded())
		return kfd_refuse(-EEXIST, "amdgpu is loaded");
	amdgpu_drm_name_borrow(on);
	return 0;
}

static int amdgpu_drm_name_get(char *buffer, const struct kernel_param *param)
{
	guard(mutex)(&amdgpu_alias_lock);
	return sysfs_emit(buffer, "%c\n", amdgpu_drm_name_borrowed ? 'Y' : 'N');
}

module_param_call(amdgpu_drm_name, amdgpu_drm_name_set, amdgpu_drm_name_get, NULL, 0644);
MODULE_PARM_DESC(amdgpu_drm_name, "Name the DRM nodes' driver amdgpu, for nvtop; this disables RADV (default: N)");

static int amdgpu_alias_show_cwsr(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "1\n");
}

static int amdgpu_alias_refuse(const char *value, const struct kernel_param *param)
{
	return -EPERM;
}

/* Programs read the next two parameters of amdgpu, through /sys/module/amdgpu/parameters. */
module_param_call(cwsr_enable, amdgpu_alias_refuse, amdgpu_alias_show_cwsr, NULL, 0444);
MODULE_PARM_DESC(cwsr_enable, "Read-only: suspending a queue pauses its running waves");

static int emu_mode;
module_param(emu_mode, int, 0644);
MODULE_PARM_DESC(emu_mode, "1 tells AMD's kfdtest to do less work and wait longer (default: 0)");

static bool amdgpu_folder_is_wanted(void)
{
	struct pci_dev *pdev = NULL;
	bool real_gpu = false;

	if (amdgpu_folder_choice != AMDGPU_FOLDER_DEFAULT)
		return amdgpu_folder_choice == AMDGPU_FOLDER_ON;

	for_each_pci_dev(pdev)
		real_gpu |= amdgpu_is_real_gpu(pdev);
	return !real_gpu;
}

/*
 * Registers the notifiers that watch for amdgpu and for real GPUs. Call it early: if amdgpu
 * began to load just before, its sysfs directory then exists by the time that
 * amdgpu_alias_start() looks for it.
 */
int amdgpu_alias_init(void)
{
	int err = register_module_notifier(&amdgpu_alias_module_notifier);

	if (err)
		return err;

	err = bus_register_notifier(&pci_bus_type, &amdgpu_alias_pci_notifier);
	if (err)
		unregister_module_notifier(&amdgpu_alias_module_notifier);
	return err;
}

/* Borrows the names, unless amdgpu has them. */
void amdgpu_alias_start(void)
{
	int err;

	guard(mutex)(&amdgpu_alias_lock);

	amdgpu_alias_started = true;
	amdgpu_drm_name_borrow(amdgpu_drm_name_borrowed && !amdgpu_is_loaded());
	if (amdgpu_is_loaded())
		return;

	err = kfd_chardev_add_alias();
	amdgpu_kfd_borrowed = !err;
	if (!err && amdgpu_folder_is_wanted())
		err = amdgpu_folder_add();
	if (err)
		pr_err("cannot appear under the names of amdgpu: %pe\n", ERR_PTR(err));
}

void amdgpu_alias_exit(void)
{
	scoped_guard(mutex, &amdgpu_alias_lock) {
		amdgpu_alias_started = false;
		amdgpu_alias_give_back();
	}
	bus_unregister_notifier(&pci_bus_type, &amdgpu_alias_pci_notifier);
	unregister_module_notifier(&amdgpu_alias_module_notifier);
}
