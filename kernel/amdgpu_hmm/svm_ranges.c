// SPDX-License-Identifier: GPL-2.0
/*
 * The SVM attributes of an address space, stored as a tree of boundaries. A boundary is a page
 * at which the attributes change, and holds the attributes up to the next boundary. Pages
 * below the lowest boundary are not registered, and no boundary repeats the attributes before
 * it. So ranges split and merge by themselves, and an update adds at most two boundaries,
 * however many ranges it spans.
 *
 * An update changes one range at a time and reschedules in between, so a reader
 * may see it half done. The owner empties the GPUs' page tables afterwards.
 */
#include <linux/slab.h>

#include "svm_ranges.h"

/*
 * For allocations inside an MMU notifier. GFP_NOWAIT would fail in every cgroup that is merely
 * full of page cache. GFP_ATOMIC may take a cgroup past its limit, but only by a little,
 * because the VMA that each munmap() splits off is charged as usual.
 */
#define SVM_GFP_RESERVE	(GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN)

struct svm_boundary {
	struct rb_node node;
	unsigned long page;
	struct svm_attrs attrs;
};

static_assert(sizeof(struct svm_boundary) <= SVM_BOUNDARY_BYTES);

static const struct svm_attrs svm_unregistered;

static struct svm_boundary *to_boundary(const struct rb_node *node)
{
	return rb_entry_safe(node, struct svm_boundary, node);
}

/* Returns the last boundary at or below @page, and sets @above to the next. Either may be NULL. */
static struct svm_boundary *svm_boundary_below(const struct svm_ranges *ranges, unsigned long page,
					       struct svm_boundary **above)
{
	struct svm_boundary *at = to_boundary(ranges->boundaries.rb_node), *below = NULL;

	*above = NULL;
	while (at) {
		if (at->page <= page) {
			below = at;
			at = to_boundary(at->node.rb_right);
		} else {
			*above = at;
			at = to_boundary(at->node.rb_left);
		}
	}
	return below;
}

void svm_ranges_init(struct svm_ranges *ranges)
{
	*ranges = (struct svm_ranges) { .boundaries = RB_ROOT };
	spin_lock_init(&ranges->lock);
}

struct svm_range svm_ranges_find(struct svm_ranges *ranges, unsigned long page)
{
	struct svm_boundary *above, *below;
	struct svm_range range;

	spin_lock(&ranges->lock);
	below = svm_boundary_below(ranges, page, &above);
	range.first = below ? below->page : 0;
	range.last = above ? above->page - 1 : ULONG_MAX;
	range.attrs = below ? below->attrs : svm_unregistered;
	spin_unlock(&ranges->lock);
	return range;
}

/* Whether any of the pages is registered. */
bool svm_ranges_any(struct svm_ranges *ranges, unsigned long first, unsigned long last)
{
	struct svm_range range = svm_ranges_find(ranges, first);

	return range.attrs.registered || range.last < last;
}

/* Whether one more update might pass the limit of boundaries. */
bool svm_ranges_are_full(const struct svm_ranges *ranges)
{
	return ranges->count + ARRAY_SIZE(ranges->reserve.boundaries) > SVM_MAX_BOUNDARIES;
}

/* How many of the pages are not registered. */
unsigned long svm_ranges_count_new(const struct svm_ranges *ranges, unsigned long first,
				   unsigned long last)
{
	struct svm_boundary *next, *at = svm_boundary_below(ranges, first, &next);
	unsigned long count = 0;

	for (;;) {
		unsigned long end = next ? min(next->page, last + 1) : last + 1;

		if (!at || !at->attrs.registered)
			count += end - first;
		if (end > last)
			return count;
		first = end;
		at = next;
		next = to_boundary(rb_next(&at->node));
		cond_resched();
	}
}

/* Allocates the missing spares. Call svm_spares_free() afterwards, even if this fails. */
int svm_spares_fill(struct svm_spares *spares, gfp_t gfp)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(spares->boundaries); i++)
		if (!spares->boundaries[i])
			spares->boundaries[i] = kmalloc(sizeof(*spares->boundaries[i]), gfp);
	return spares->boundaries[0] && spares->boundaries[1] ? 0 : -ENOMEM;
}

void svm_spares_free(struct svm_spares *spares)
{
	kfree(spares->boundaries[0]);
	kfree(spares->boundaries[1]);
}

static bool svm_boundary_less(struct rb_node *a, const struct rb_node *b)
{
	return to_boundary(a)->page < to_boundary(b)->page;
}

/* Returns the boundary at @page, which is made of @spare if there is none. */
static struct svm_boundary *svm_ranges_split(struct svm_ranges *ranges, unsigned long page,
					     struct svm_boundary **spare)
{
	struct svm_boundary *above, *below = svm_boundary_below(ranges, page, &above);
	struct svm_boundary *added = *spare;

	if (below && below->page == page)
		return below;

	*spare = NULL;
	added->page = page;
	added->attrs = below ? below->attrs : svm_unregistered;
	scoped_guard(spinlock, &ranges->lock)
		rb_add(&added->node, &ranges->boundaries, svm_boundary_less);
	ranges->count++;
	return added;
}

static void svm_ranges_merge(struct svm_ranges *ranges, struct svm_boundary *at)
{
	struct svm_boundary *before = to_boundary(rb_prev(&at->node));

	if (memcmp(&at->attrs, before ? &before->attrs : &svm_unregistered, sizeof(at->attrs)))
		return;

	scoped_guard(spinlock, &ranges->lock)
		rb_erase(&at->node, &ranges->boundaries);
	ranges->count--;
	kfree(at);
}

/* Calls @update for the attributes of each range from @first to @last. Cannot fail. */
void svm_ranges_update(struct svm_ranges *ranges, unsigned long first, unsigned long last,
		       struct svm_spares *spares, svm_update_fn *update, const void *data)
{
	struct svm_boundary *at = svm_ranges_split(ranges, first, &spares->boundaries[0]);
	struct svm_boundary *end = svm_ranges_split(ranges, last + 1, &spares->boundaries[1]);

	while (at != end) {
		struct svm_boundary *next = to_boundary(rb_next(&at->node));
		unsigned long pages = next->page - at->page;

		ranges->registered -= at->attrs.registered * pages;
		scoped_guard(spinlock, &ranges->lock)
			update(&at->attrs, data);
		ranges->registered += at->attrs.registered * pages;
		svm_ranges_merge(ranges, at);
		at = next;
		cond_resched();
	}
	svm_ranges_merge(ranges, end);
	svm_spares_fill(&ranges->reserve, SVM_GFP_RESERVE);
}

static void svm_attrs_forget(struct svm_attrs *attrs, const void *data)
{
	*attrs = svm_unregistered;
}

/**
 * svm_ranges_forget() - Unregister pages, of which at least one is registered.
 * @ranges: The attributes.
 * @first: In: the first page to forget. Out: the first page that was forgotten.
 * @last: In: the last page to forget. Out: the last page that was forgotten.
 * @may_grow: The owner has room for more boundaries.
 *
 * This is for munmap(), which can neither wait for memory nor fail. If no boundary can be
 * added, the ranges at both ends are forgotten whole instead of being split. Keeping them is
 * no option, because their attributes would apply to whatever is mapped there next.
 */
void svm_ranges_forget(struct svm_ranges *ranges, unsigned long *first, unsigned long *last,
		       bool may_grow)
{
	if (!may_grow || svm_ranges_are_full(ranges) ||
	    svm_spares_fill(&ranges->reserve, SVM_GFP_RESERVE)) {
		struct svm_range head = svm_ranges_find(ranges, *first);
		struct svm_range tail = svm_ranges_find(ranges, *last);

		*first = head.attrs.registered ? head.first : head.last + 1;
		*last = tail.attrs.registered ? tail.last : tail.first - 1;
	}
	svm_ranges_update(ranges, *first, *last, &ranges->reserve, svm_attrs_forget, NULL);
}

void svm_ranges_destroy(struct svm_ranges *ranges)
{
	struct svm_boundary *at, *next;

	rbtree_postorder_for_each_entry_safe(at, next, &ranges->boundaries, node) {
		kfree(at);
		cond_resched();
	}
	svm_spares_free(&ranges->reserve);
}
