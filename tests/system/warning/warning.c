// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Makes a guest's kernel warn, to show that this fails a run. */
#include <linux/module.h>

static int __init warning_init(void)
{
	WARN(1, "a warning on purpose\n");
	return 0;
}
module_init(warning_init);

MODULE_DESCRIPTION("Warns when it is loaded");
MODULE_LICENSE("Dual MIT/GPL");
