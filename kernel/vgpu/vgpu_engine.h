/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_ENGINE_H
#define VGPU_ENGINE_H

int vgpu_engine_init(void);
void vgpu_engine_exit(void);

#endif /* VGPU_ENGINE_H */
