/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_WORKER_H
#define VGPU_WORKER_H

int vgpu_worker_open(void);

#endif /* VGPU_WORKER_H */
