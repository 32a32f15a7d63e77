// SPDX-License-Identifier: GPL-2.0
/*
 * Plugs cards in and pulls them out.
 *
 * A bay holds one card. Its number is the ID that users see, and names a folder in configfs.
 * A slot holds one die: a PCI device and the ports above it. So a card with two dies takes
 * one bay and two slots.
 *
 * Unplugging a card that is in use is refused, but only as a courtesy to its users.
 * Removal through the PCI core bypasses that check, so a GPU may leave at any time.
 * Processes that have it open then keep a reference to it until they exit.
 */
#define pr_fmt(fmt) "kfdkit: " fmt

#include <linux/module.h>
#include <linux/pci.h>
#include <linux/slab.h>

#include <drm/drm_drv.h>

#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_refuse.h"
#include "amdkfd/kfd_topology.h"
#include "vgpu_card.h"
#include "vgpu_drv.h"
#include "vgpu_pci.h"

/* Guards both arrays. Taken before the PCI core's locks, and so before kfd_devices_lock. */
static DEFINE_MUTEX(vgpu_cards_lock);
static struct vgpu_slot *vgpu_slots[KFDKIT_MAX_GPUS];
/* For each slot in use, the bay of the card that its die belongs to. */
static unsigned int vgpu_slot_bays[KFDKIT_MAX_GPUS];

/* Returns a bit mask of the slots that hold the dies of the card in @bay. */
static unsigned long vgpu_bay_slots(unsigned int bay)
{
	unsigned long slots = 0;
	unsigned int i;

	lockdep_assert_held(&vgpu_cards_lock);

	for (i = 0; i < KFDKIT_MAX_GPUS; i++)
		if (vgpu_slots[i] && vgpu_slot_bays[i] == bay)
			slots |= BIT(i);
	return slots;
}

/* NULL if the bay is empty. */
static const char *vgpu_bay_text(unsigned int bay)
{
	unsigned long slots = vgpu_bay_slots(bay);

	return slots ? vgpu_slot_die(vgpu_slots[__ffs(slots)])->spec.text : NULL;
}

static void vgpu_bay_clear(unsigned int bay)
{
	unsigned long slots = vgpu_bay_slots(bay);
	unsigned int i;

	for_each_set_bit(i, &slots, KFDKIT_MAX_GPUS) {
		vgpu_slot_destroy(vgpu_slots[i]);
		vgpu_slots[i] = NULL;
	}
}

/* Returns a reference to the slot's GPU, or NULL if no driver has it. */
static struct kfd_device *vgpu_slot_get_device(const struct vgpu_slot *slot)
{
	struct pci_dev *pdev = vgpu_slot_get_gpu(slot);
	struct kfd_device *dev;

	if (!pdev)
		return NULL;

	device_lock(&pdev->dev);
	dev = vgpu_pci_device(pdev);
	if (dev)
		drm_dev_get(&dev->drm);
	device_unlock(&pdev->dev);
	pci_dev_put(pdev);
	return dev;
}

/*
 * Takes the first free slot, and the first free position in the XGMI hive. All cards
 * of a hive have the same number of dies, and are plugged and unplugged whole. So the
 * dies of one card get adjacent positions.
 */
static int vgpu_die_plug(unsigned int bay, struct vgpu_die *die)
{
	unsigned long slots = 0, positions = 0;
	struct kfd_device *dev;
	struct vgpu_slot *slot;
	unsigned int i;

	lockdep_assert_held(&vgpu_cards_lock);

	for (i = 0; i < KFDKIT_MAX_GPUS; i++) {
		const struct vgpu_die *other = vgpu_slots[i] ? vgpu_slot_die(vgpu_slots[i]) : NULL;

		if (other)
			slots |= BIT(i);
		if (other && vgpu_spec_hive_id(&other->spec) == vgpu_spec_hive_id(&die->spec))
			positions |= BIT(other->hive_position);
	}
	die->index = ffz(slots);
	die->hive_position = ffz(positions);

	slot = vgpu_slot_create(die);
	if (IS_ERR(slot))
		return PTR_ERR(slot);
	vgpu_slots[die->index] = slot;
	vgpu_slot_bays[die->index] = bay;

	dev = vgpu_slot_get_device(slot);
	if (!dev)
		return kfd_refuse(-EIO, "the GPU could not be probed");
	drm_dev_put(&dev->drm);
	return 0;
}

static int vgpu_card_lacks_room(const struct vgpu_spec *spec)
{
	pr_err("no room for \"%s\": there are at most %d GPUs\n", spec->text, KFDKIT_MAX_GPUS);
	return kfd_refuse(-ENOSPC, "there is no room for the card");
}

/**
 * vgpu_card_plug() - Put a card into a bay, whole or not at all.
 * @bay: The bay.
 * @text: The card's description.
 *
 * Return: 0 once its GPUs are probed, -EINVAL for a bad description, -EEXIST if
 * the bay is taken, -ENOSPC if there would be too many GPUs, -EIO if one could
 * not be probed, or -ENOMEM.
 */
int vgpu_card_plug(unsigned int bay, const char *text)
{
	unsigned int i, free_slots = 0;
	struct vgpu_die die;
	int err;

	err = vgpu_spec_parse(&die.spec, text);
	if (err)
		return err;

	guard(mutex)(&vgpu_cards_lock);

	if (vgpu_bay_slots(bay))
		return kfd_refuse(-EEXIST, "bay %u has a card already", bay);
	for (i = 0; i < KFDKIT_MAX_GPUS; i++)
		free_slots += !vgpu_slots[i];
	if (free_slots < die.spec.profile->dies)
		return vgpu_card_lacks_room(&die.spec);

	for (i = 0; !err && i < die.spec.profile->dies; i++)
		err = vgpu_die_plug(bay, &die);
	if (err)
		vgpu_bay_clear(bay);
	return err;
}

/* Returns -ENODEV if the bay is empty, or -EBUSY if its card is in use. */
int vgpu_card_unplug(unsigned int bay)
{
	struct kfd_device *devs[KFDKIT_MAX_GPUS];
	unsigned int i, count = 0;
	unsigned long slots;
	int err;

	guard(mutex)(&vgpu_cards_lock);

	slots = vgpu_bay_slots(bay);
	if (!slots)
		return kfd_refuse(-ENODEV, "bay %u is empty", bay);

	for_each_set_bit(i, &slots, KFDKIT_MAX_GPUS) {
		devs[count] = vgpu_slot_get_device(vgpu_slots[i]);
		if (devs[count])
			count++;
	}
	err = kfd_devices_withdraw(devs, count);
	while (count--)
		drm_dev_put(&devs[count]->drm);
	if (!err)
		vgpu_bay_clear(bay);
	return err;
}

ssize_t vgpu_card_show_spec(unsigned int bay, char *page)
{
	guard(mutex)(&vgpu_cards_lock);
	return scnprintf(page, PAGE_SIZE, "%s\n", vgpu_bay_text(bay) ?: KFDKIT_EMPTY_BAY);
}

/* One line for each die that is on its bus. */
ssize_t vgpu_card_show_addresses(unsigned int bay, char *page)
{
	unsigned long slots;
	ssize_t length = 0;
	unsigned int i;

	guard(mutex)(&vgpu_cards_lock);

	slots = vgpu_bay_slots(bay);
	for_each_set_bit(i, &slots, KFDKIT_MAX_GPUS) {
		struct pci_dev *pdev = vgpu_slot_get_gpu(vgpu_slots[i]);

		if (pdev)
			length += scnprintf(page + length, PAGE_SIZE - length, "%s\n", pci_name(pdev));
		pci_dev_put(pdev);
	}
	return length;
}

/* Reading the "gpus" parameter lists the cards that are plugged in now. */
static int vgpu_gpus_get(char *page, const struct kernel_param *param)
{
	unsigned int bay;
	int length = 0;

	guard(mutex)(&vgpu_cards_lock);

	for (bay = 0; bay < KFDKIT_MAX_GPUS; bay++)
		if (vgpu_bay_text(bay))
			length += scnprintf(page + length, PAGE_SIZE - length, "%s%s",
					    length ? "," : "", vgpu_bay_text(bay));
	return length + scnprintf(page + length, PAGE_SIZE - length, "\n");
}

static const struct kernel_param_ops vgpu_gpus_ops = {
	.set = param_set_charp,
	.get = vgpu_gpus_get,
	.free = param_free_charp,
};

static char *vgpu_gpus;
module_param_cb(gpus, &vgpu_gpus_ops, &vgpu_gpus, 0444);
MODULE_PARM_DESC(gpus, "Cards to plug in: PROFILE[:OPTION=VALUE]...,... (default: mi210; empty: none)");

/* Calls @visit for each card that the parameter names, until that fails. */
static int vgpu_visit_named_cards(int (*visit)(unsigned int bay, const char *text, void *data),
				  void *data)
{
	const char *text = vgpu_gpus ?: kfdkit_gpu_profiles[0].name;
	/* One more than a description may have, so that the parser sees when it is too long. */
	char card[KFDKIT_MAX_SPEC_LENGTH + 2];
	unsigned int bay = 0;
	size_t length;
	int err;

	if (!*text)
		return 0;
	do {
		length = strcspn(text, ",");
		strscpy(card, text, min(length + 1, sizeof(card)));
		err = visit(bay++, card, data);
		text += length;
	} while (!err && *text++);
	return err;
}

static int vgpu_card_check(unsigned int bay, const char *text, void *data)
{
	unsigned int *dies = data;
	struct vgpu_spec spec;
	int err;

	err = vgpu_spec_parse(&spec, text);
	if (err)
		return err;

	*dies += spec.profile->dies;
	return *dies > KFDKIT_MAX_GPUS ? vgpu_card_lacks_room(&spec) : 0;
}

/* Validates the "gpus" parameter without plugging anything in. */
int vgpu_cards_check(void)
{
	unsigned int dies = 0;

	return vgpu_visit_named_cards(vgpu_card_check, &dies);
}

static int vgpu_card_plug_or_log(unsigned int bay, const char *text, void *data)
{
	int err = vgpu_card_plug(bay, text);

	if (err)
		pr_err("cannot plug in \"%s\": %pe\n", text, ERR_PTR(err));
	return 0;
}

/*
 * A card's DRM nodes can be opened as soon as it is plugged in, and Linux frees a module
 * whose load fails even if its files are open. So from here on, a failure is only logged.
 */
void vgpu_cards_init(void)
{
	vgpu_visit_named_cards(vgpu_card_plug_or_log, NULL);
}

void vgpu_cards_exit(void)
{
	unsigned int bay = KFDKIT_MAX_GPUS;

	guard(mutex)(&vgpu_cards_lock);
	while (bay--)
		vgpu_bay_clear(bay);
}
