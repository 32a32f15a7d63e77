/* SPDX-License-Identifier: GPL-2.0 */
#ifndef AMDGPU_ALIAS_H
#define AMDGPU_ALIAS_H

int amdgpu_alias_init(void);
void amdgpu_alias_start(void);
void amdgpu_alias_exit(void);

#endif /* AMDGPU_ALIAS_H */
