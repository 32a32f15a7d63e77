/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is plugged in. A "bay" holds a card, a card has one or two dies, and each
 * die is a GPU in a PCIe "slot" of its own.
 */
#ifndef VGPU_CARD_H
#define VGPU_CARD_H

#include <kfdkit/gpu_options.h>

struct attribute_group;
struct device;
struct kfd_lacks;
struct pci_dev;
struct vgpu_slot;

/**
 * struct vgpu_spec - A card, as it was asked for.
 * @text: Its description.
 * @profile: Its model.
 * @options: The value of each enum kfdkit_option, given or default.
 */
struct vgpu_spec {
	char text[KFDKIT_MAX_SPEC_LENGTH + 1];
	const struct kfdkit_gpu_profile *profile;
	u32 options[KFDKIT_OPTION_COUNT];
};

/**
 * struct vgpu_die - One GPU. It does not change while it is in its slot.
 * @spec: Its card.
 * @index: The number of its slot.
 * @hive_position: Its place in the card's hive, if that has one.
 */
struct vgpu_die {
	struct vgpu_spec spec;
	unsigned int index;
	unsigned int hive_position;
};

/* vgpu_spec.c */
int vgpu_spec_parse(struct vgpu_spec *spec, const char *text);
struct kfdkit_gpu_profile vgpu_spec_die_info(const struct vgpu_spec *spec);
struct kfd_lacks vgpu_spec_lacks(const struct vgpu_spec *spec);
u64 vgpu_spec_hive_id(const struct vgpu_spec *spec);

/* vgpu_pci.c */
int vgpu_pci_init(void);
void vgpu_pci_exit(void);
struct vgpu_slot *vgpu_slot_create(const struct vgpu_die *die);
void vgpu_slot_destroy(struct vgpu_slot *slot);
const struct vgpu_die *vgpu_slot_die(const struct vgpu_slot *slot);
struct pci_dev *vgpu_slot_get_gpu(const struct vgpu_slot *slot);
const struct vgpu_die *vgpu_pci_die(struct pci_dev *pdev);

/* vgpu_card.c */
int vgpu_cards_check(void);
void vgpu_cards_init(void);
void vgpu_cards_exit(void);
int vgpu_card_plug(unsigned int bay, const char *text);
int vgpu_card_unplug(unsigned int bay);
ssize_t vgpu_card_show_spec(unsigned int bay, char *page);
ssize_t vgpu_card_show_addresses(unsigned int bay, char *page);

/* vgpu_drv.c */
struct kfd_device *vgpu_pci_device(struct pci_dev *pdev);

/* vgpu_sysfs.c */
extern const struct attribute_group *vgpu_device_groups[];
int vgpu_hwmon_register(struct device *device);

/* vgpu_configfs.c */
#if IS_ENABLED(CONFIG_CONFIGFS_FS)
void vgpu_configfs_init(void);
void vgpu_configfs_exit(void);
#else
static inline void vgpu_configfs_init(void)
{
}

static inline void vgpu_configfs_exit(void)
{
}
#endif

#endif /* VGPU_CARD_H */
