/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A card is described as PROFILE[:OPTION=VALUE]..., in the module's "gpus"
 * parameter, in configfs and to kfdctl. Valid as both C and C++.
 */
#ifndef KFDKIT_GPU_OPTIONS_H
#define KFDKIT_GPU_OPTIONS_H

#include <kfdkit/gpu_profiles.h>

#define KFDKIT_MAX_SPEC_LENGTH	120

/*
 * The module's folder in configfs. It has a subfolder for each bay, 0 to
 * KFDKIT_MAX_GPUS - 1. A bay is a slot that holds one card.
 */
#define KFDKIT_CONFIGFS_NAME	"kfdkit"
#define KFDKIT_EMPTY_BAY	"none"

enum kfdkit_option {
	KFDKIT_OPTION_VRAM_MIB,
	KFDKIT_OPTION_CUS,
	KFDKIT_OPTION_HIVE,
	KFDKIT_OPTION_ROOT,
	KFDKIT_OPTION_SWITCH,
	KFDKIT_OPTION_EGRESS,
	KFDKIT_OPTION_BAR,
	KFDKIT_OPTION_P2P,
	KFDKIT_OPTION_SVM,
	KFDKIT_OPTION_IPC,
	KFDKIT_OPTION_COUNT,
};

/* The values of the options that take a word, in the order of the words. Zero is the default. */
enum kfdkit_root { KFDKIT_ROOT_NEW, KFDKIT_ROOT_32BIT, KFDKIT_ROOT_OLD };

enum kfdkit_switch {
	KFDKIT_SWITCH_NONE,
	KFDKIT_SWITCH_ROUTING,
	KFDKIT_SWITCH_NO_ROUTING,
	KFDKIT_SWITCH_NO_ROUTING_UP,
	KFDKIT_SWITCH_NO_ROUTING_DOWN,
};

enum kfdkit_egress { KFDKIT_EGRESS_OPEN, KFDKIT_EGRESS_BLOCKED, KFDKIT_EGRESS_BLOCKED_DOWN };

enum kfdkit_bar { KFDKIT_BAR_LARGE, KFDKIT_BAR_SMALL };

enum kfdkit_feature { KFDKIT_FEATURE_ON, KFDKIT_FEATURE_OFF };

#define KFDKIT_SMALL_BAR_MIB	256

#define KFDKIT_MAX_OPTION_WORDS	5

struct kfdkit_option_syntax {
	const char *name;
	const char *help;
	const char *words[KFDKIT_MAX_OPTION_WORDS];	/* none if it takes a number */
};

/* In the order of enum kfdkit_option. */
KFDKIT_TABLE const struct kfdkit_option_syntax kfdkit_options[] KFDKIT_MAYBE_UNUSED = {
	{ "vram_mib", "VRAM of each die, in MiB", { NULL } },
	{ "cus", "Compute units of each die", { NULL } },
	{ "hive", "Join the cards of this profile and number by XGMI", { NULL } },
	{ "root", "Which atomics the root port completes", { "new", "32bit", "old" } },
	{ "switch", "A switch, and which of its ports route atomics",
	  { "none", "routing", "no-routing", "no-routing-up", "no-routing-down" } },
	{ "egress", "Which port of a switch blocks atomics",
	  { "open", "blocked", "blocked-down" } },
	{ "bar", "Whether the CPU sees all of VRAM, or 256 MiB", { "large", "small" } },
	{ "p2p", "Peer access over PCIe", { "on", "off" } },
	{ "svm", "Shared virtual memory and XNACK", { "on", "off" } },
	{ "ipc", "The IPC ioctls, which Linux's own driver lacks", { "on", "off" } },
};

struct kfdkit_range {
	__u32 min;
	__u32 max;
};

/* What an option that takes a number accepts. Hive 0 is no hive. */
static inline struct kfdkit_range kfdkit_option_range(const struct kfdkit_gpu_profile *profile,
						      enum kfdkit_option option)
{
	struct kfdkit_range range = { 0, 0 };

	if (option == KFDKIT_OPTION_VRAM_MIB) {
		range.min = 16;
		range.max = 1024 * 1024;
	} else if (option == KFDKIT_OPTION_CUS) {
		range.min = 1;
		range.max = profile->shader_engines * profile->arrays_per_engine *
			    profile->cu_slots_per_array;
	} else if (option == KFDKIT_OPTION_HIVE && profile->xgmi) {
		range.min = profile->dies > 1;
		range.max = KFDKIT_MAX_GPUS;
	}
	return range;
}

#endif /* KFDKIT_GPU_OPTIONS_H */
