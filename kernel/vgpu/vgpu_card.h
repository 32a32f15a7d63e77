/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_CARD_H
#define VGPU_CARD_H

#include <linux/types.h>

int vgpu_cards_check(void);
void vgpu_cards_init(void);
void vgpu_cards_exit(void);
int vgpu_card_plug(unsigned int bay, const char *text);
int vgpu_card_unplug(unsigned int bay);
ssize_t vgpu_card_show_spec(unsigned int bay, char *page);
ssize_t vgpu_card_show_addresses(unsigned int bay, char *page);

#endif /* VGPU_CARD_H */
