/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_STDERR_H
#define VGPU_STDERR_H

#include "vgpu_client.h"

int vgpu_stderr_print(const struct vgpu_client *client, const char *text, bool may_wait);

#endif /* VGPU_STDERR_H */
