// SPDX-License-Identifier: GPL-2.0
/* Reads the description of a card: PROFILE[:OPTION=VALUE]... */
#define pr_fmt(fmt) "kfdkit: " fmt

#include <linux/kernel.h>
#include <linux/string.h>

#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_refuse.h"
#include "vgpu_spec.h"

static int vgpu_spec_set_profile(struct vgpu_spec *spec, const char *name)
{
	const struct kfdkit_gpu_profile *profile;
	const struct kfdkit_target *target;

	for (profile = kfdkit_gpu_profiles;
	     profile < kfdkit_gpu_profiles + ARRAY_SIZE(kfdkit_gpu_profiles); profile++) {
		if (strcmp(name, profile->name))
			continue;
		target = kfdkit_profile_target(profile);
		if (!target || !target->emulation) {
			pr_err("GPU profile \"%s\" needs an emulated target in gpu_targets.h\n", name);
			return kfd_refuse(-EINVAL, "the profile's target is not emulated");
		}
		spec->profile = profile;
		spec->options[KFDKIT_OPTION_VRAM_MIB] = profile->vram_mib;
		spec->options[KFDKIT_OPTION_CUS] = profile->compute_units;
		spec->options[KFDKIT_OPTION_HIVE] = profile->dies > 1;
		return 0;
	}
	pr_err("unknown GPU profile \"%s\": see kfdctl gpu profiles\n", name);
	return kfd_refuse(-EINVAL, "the profile is unknown");
}

static bool vgpu_spec_set_value(struct vgpu_spec *spec, enum kfdkit_option option, const char *text)
{
	struct kfdkit_range range = kfdkit_option_range(spec->profile, option);
	const char * const *words = kfdkit_options[option].words;
	u32 *value = &spec->options[option];

	if (words[0]) {
		*value = match_string(words, KFDKIT_MAX_OPTION_WORDS, text);
		return *value < KFDKIT_MAX_OPTION_WORDS;
	}
	return !kstrtou32(text, 10, value) && *value >= range.min && *value <= range.max;
}

static int vgpu_spec_set_option(struct vgpu_spec *spec, char *text)
{
	const char *name = strsep(&text, "=");
	enum kfdkit_option option;

	BUILD_BUG_ON(ARRAY_SIZE(kfdkit_options) != KFDKIT_OPTION_COUNT);

	for (option = 0; text && option < KFDKIT_OPTION_COUNT; option++)
		if (!strcmp(name, kfdkit_options[option].name) &&
		    vgpu_spec_set_value(spec, option, text))
			return 0;

	pr_err("bad option \"%s\" in GPU \"%s\": see kfdctl gpu profiles\n", name, spec->text);
	return kfd_refuse(-EINVAL, "an option is bad");
}

/* Returns -EINVAL for a bad description, and logs the reason. */
int vgpu_spec_parse(struct vgpu_spec *spec, const char *text)
{
	char copy[sizeof(spec->text)], *rest;
	int err;

	memset(spec, 0, sizeof(*spec));
	if (strscpy(copy, text, sizeof(copy)) < 0) {
		pr_err("a GPU is described in at most %d characters\n", KFDKIT_MAX_SPEC_LENGTH);
		return kfd_refuse(-EINVAL, "the description is too long");
	}
	rest = strim(copy);
	strscpy(spec->text, rest, sizeof(spec->text));

	err = vgpu_spec_set_profile(spec, strsep(&rest, ":"));
	while (!err && rest)
		err = vgpu_spec_set_option(spec, strsep(&rest, ":"));

	/* Only a switch can block atomics at its egress, so that option implies a switch. */
	if (spec->options[KFDKIT_OPTION_EGRESS] && !spec->options[KFDKIT_OPTION_SWITCH])
		spec->options[KFDKIT_OPTION_SWITCH] = KFDKIT_SWITCH_ROUTING;
	return err;
}

/* The properties of each die of the card. */
struct kfdkit_gpu_profile vgpu_spec_die_info(const struct vgpu_spec *spec)
{
	struct kfdkit_gpu_profile info = *spec->profile;

	info.vram_mib = spec->options[KFDKIT_OPTION_VRAM_MIB];
	info.compute_units = spec->options[KFDKIT_OPTION_CUS];
	/* Runtimes divide by the compute units of an engine, so none may be empty. */
	info.shader_engines = clamp(info.compute_units / info.arrays_per_engine, 1U,
				    info.shader_engines);
	return info;
}

struct kfd_lacks vgpu_spec_lacks(const struct vgpu_spec *spec)
{
	const u32 *options = spec->options;

	return (struct kfd_lacks) {
		/* An APU's VRAM is the CPU's own memory, and needs no BAR. */
		.large_bar = options[KFDKIT_OPTION_BAR] == KFDKIT_BAR_SMALL && !spec->profile->apu &&
			     options[KFDKIT_OPTION_VRAM_MIB] > KFDKIT_SMALL_BAR_MIB,
		.p2p = options[KFDKIT_OPTION_P2P] == KFDKIT_FEATURE_OFF,
		.svm = options[KFDKIT_OPTION_SVM] == KFDKIT_FEATURE_OFF,
		.ipc = options[KFDKIT_OPTION_IPC] == KFDKIT_FEATURE_OFF,
	};
}

/* The id of the card's XGMI hive, or zero for none. Different models never share a hive. */
u64 vgpu_spec_hive_id(const struct vgpu_spec *spec)
{
	u32 hive = spec->options[KFDKIT_OPTION_HIVE];

	return hive ? (u64)spec->profile->pci_device << 48 | hive : 0;
}
