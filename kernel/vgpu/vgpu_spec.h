/* SPDX-License-Identifier: GPL-2.0 */
#ifndef VGPU_SPEC_H
#define VGPU_SPEC_H

#include <kfdkit/gpu_options.h>

struct kfd_lacks;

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

int vgpu_spec_parse(struct vgpu_spec *spec, const char *text);
struct kfdkit_gpu_profile vgpu_spec_die_info(const struct vgpu_spec *spec);
struct kfd_lacks vgpu_spec_lacks(const struct vgpu_spec *spec);
u64 vgpu_spec_hive_id(const struct vgpu_spec *spec);

#endif /* VGPU_SPEC_H */
