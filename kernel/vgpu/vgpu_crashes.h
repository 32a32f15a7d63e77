/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_CRASHES_H
#define VGPU_CRASHES_H

struct pid;

void vgpu_crashes_add(struct pid *client);
unsigned int vgpu_crashes_of_current(void);
void vgpu_crashes_exit(void);

#endif /* VGPU_CRASHES_H */
