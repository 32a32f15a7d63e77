// SPDX-License-Identifier: GPL-2.0
/* Gives memory that the guest has freed back to the host, a few seconds later. */
#include <linux/init.h>
#include <linux/page_reporting.h>
#include <linux/scatterlist.h>
#include <linux/sizes.h>

#include <os.h>

static int drop_pages(struct page_reporting_dev_info *info, struct scatterlist *list,
		      unsigned int count)
{
	struct scatterlist *sg;
	int i, err;

	for_each_sg(list, sg, count, i) {
		err = os_drop_memory(sg_virt(sg), sg->length);
		if (err)
			return err;
	}
	return 0;
}

static struct page_reporting_dev_info reporter = {
	.report = drop_pages,
	.order = const_ilog2(SZ_1M / PAGE_SIZE),
};

static int __init free_pages_init(void)
{
	return page_reporting_register(&reporter);
}
late_initcall(free_pages_init);
