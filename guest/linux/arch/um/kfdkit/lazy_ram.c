// SPDX-License-Identifier: GPL-2.0
/*
 * RAM whose struct pages are initialised only when the page allocator runs out.
 *
 * The memory map takes 16 MiB for each GiB of RAM. Writing all of it at boot would make a large
 * guest slow to start, and cost the host that memory although the guest may never need it.
 *
 * So the top of RAM starts out "lazy": the pages from @next_pfn to @end_pfn. They are counted as
 * managed and free from the start, so that MemTotal, MemAvailable, the watermarks and all limits
 * derived from them see the whole. But they lie beyond the end of the zone and fail pfn_valid(),
 * which keeps compaction and other walkers away from their struct pages. The allocator calls
 * lazy_ram_grow() where it would otherwise finish CONFIG_DEFERRED_STRUCT_PAGE_INIT's work. That
 * option itself needs SMP and SPARSEMEM, and initialises everything before init starts.
 *
 * There is one CPU, so disabling interrupts is all the locking needed.
 */
#include <linux/memblock.h>
#include <linux/mm.h>
#include <linux/page-isolation.h>
#include <linux/sizes.h>
#include <linux/vmstat.h>

#include <asm/kfdkit.h>
#include <as-layout.h>
#include <init.h>

#include "internal.h"
#include "mm_init.h"
#include "page_alloc.h"

/* The RAM that boot can allocate, besides the memory map. It has to hold the initramfs. */
#define EAGER_PAGES	PHYS_PFN(SZ_256M)
/* Several page blocks at a time, so that movable and unmovable pages need not share one. */
#define STEP_PAGES	(8 * MAX_ORDER_NR_PAGES)

static unsigned long next_pfn, end_pfn;

/* Runs before the kernel starts, so that no boot allocation lands in lazy RAM. */
static int __init lazy_ram_reserve(void)
{
	unsigned long pages = PHYS_PFN(physmem_size);
	unsigned long map_pages = PFN_UP(pages * sizeof(struct page));
	unsigned long first = PFN_UP(__pa(uml_reserved)) + map_pages + EAGER_PAGES;
	phys_addr_t base, size;

	first = round_up(first, MAX_ORDER_NR_PAGES);
	if (first >= pages)
		return 0;

	next_pfn = first;
	end_pfn = round_down(pages, MAX_ORDER_NR_PAGES);
	base = PFN_PHYS(first);
	size = physmem_size - base;
	return memblock_reserve(base, size) ?: memblock_reserved_mark_noinit(base, size);
}
__uml_postsetup(lazy_ram_reserve);

bool lazy_ram_holds(unsigned long pfn)
{
	return next_pfn && pfn >= next_pfn;
}

bool lazy_ram_remains(void)
{
	return next_pfn < end_pfn;
}

static void end_zone_at_lazy_ram(struct zone *zone)
{
	zone->spanned_pages = next_pfn - zone->zone_start_pfn;
	max_mapnr = next_pfn;
}

static void count_as_free(struct zone *zone, long pages)
{
	atomic_long_add(pages, &zone->managed_pages);
	mod_zone_page_state(zone, NR_FREE_PAGES, pages);
}

/* Called once the rest of RAM has been given to the page allocator. */
void __init lazy_ram_account(void)
{
	struct zone *zone = &NODE_DATA(0)->node_zones[ZONE_NORMAL];
	unsigned long pages = end_pfn - next_pfn;

	if (!next_pfn)
		return;

	end_zone_at_lazy_ram(zone);
	count_as_free(zone, pages);
	totalram_pages_add(pages);
	/* The limit on threads is derived from what memblock has not reserved. */
	memblock_phys_free(PFN_PHYS(next_pfn), PFN_PHYS(pages));
}

/* Returns whether it added free pages. It may call init code, which UML never frees. */
bool __ref lazy_ram_grow(struct zone *zone)
{
	unsigned long first, pfn;

	guard(irqsave)();

	if (!lazy_ram_remains())
		return false;

	first = next_pfn;
	next_pfn = min(first + STEP_PAGES, end_pfn);
	end_zone_at_lazy_ram(zone);

	for (pfn = first; pfn < next_pfn; pfn++)
		__init_single_page(pfn_to_page(pfn), pfn, zone_idx(zone), zone_to_nid(zone));
	for (pfn = first; pfn < next_pfn; pfn += pageblock_nr_pages)
		init_pageblock_migratetype(pfn_to_page(pfn), MIGRATE_MOVABLE, false);

	/* These pages were counted as free in advance, and freeing them counts them again. */
	count_as_free(zone, -(long)(next_pfn - first));
	for (pfn = first; pfn < next_pfn; pfn += MAX_ORDER_NR_PAGES)
		__free_pages_core(pfn_to_page(pfn), MAX_PAGE_ORDER, MEMINIT_EARLY);
	return true;
}
