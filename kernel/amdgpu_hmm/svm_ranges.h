/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SVM_RANGES_H
#define SVM_RANGES_H

#include <linux/rbtree.h>
#include <linux/sched.h>
#include <linux/spinlock.h>

/* A range takes two boundaries, or one if it touches the next. */
#define SVM_MAX_BOUNDARIES	(1 << 20)
/* The size of the slab object that holds one boundary. */
#define SVM_BOUNDARY_BYTES	64

/* A location is the index of a GPU in its process, or one of these. */
#define SVM_LOCATION_RAM	0xfe
#define SVM_LOCATION_NONE	0xff

/**
 * struct svm_attrs - The attributes of a page. It has no padding, so memcmp() can compare two.
 * @flags: KFD_IOCTL_SVM_FLAG_*.
 * @access: A bit for each GPU that may reach the page, and have it migrated.
 * @in_place: A bit for each GPU that may reach the page where it is.
 * @preferred: The location that a GPU fault should leave it in.
 * @prefetch: The location of the last prefetch.
 * @granularity: A fault migrates an aligned block of 2 to this power pages.
 * @registered: The process has set any attribute of the page. If not, all members are zero.
 */
struct svm_attrs {
	u32 flags;
	u16 access;
	u16 in_place;
	u8 preferred;
	u8 prefetch;
	u8 granularity;
	u8 registered;
};

/* Neighbouring pages that have the same attributes. */
struct svm_range {
	unsigned long first;
	unsigned long last;
	struct svm_attrs attrs;
};

/* The memory that one update may need, so that it can run where nothing may sleep. */
struct svm_spares {
	struct svm_boundary *boundaries[2];
};

/**
 * struct svm_ranges - Attributes of all pages.
 * @lock: Guards @boundaries against svm_ranges_find(), which may therefore run at any time.
 *	Innermost. All other functions may sleep, and their caller must serialise them.
 * @boundaries: Each struct svm_boundary.
 * @count: The number of boundaries.
 * @registered: How many pages are registered.
 * @reserve: Boundaries that are allocated in advance for svm_ranges_forget().
 */
struct svm_ranges {
	spinlock_t lock;
	struct rb_root boundaries;
	unsigned long count;
	unsigned long registered;
	struct svm_spares reserve;
};

typedef void svm_update_fn(struct svm_attrs *attrs, const void *data);

void svm_ranges_init(struct svm_ranges *ranges);
struct svm_range svm_ranges_find(struct svm_ranges *ranges, unsigned long page);
bool svm_ranges_any(struct svm_ranges *ranges, unsigned long first, unsigned long last);
bool svm_ranges_are_full(const struct svm_ranges *ranges);
unsigned long svm_ranges_count_new(const struct svm_ranges *ranges, unsigned long first,
				   unsigned long last);
int svm_spares_fill(struct svm_spares *spares, gfp_t gfp);
void svm_spares_free(struct svm_spares *spares);
void svm_ranges_update(struct svm_ranges *ranges, unsigned long first, unsigned long last,
		       struct svm_spares *spares, svm_update_fn *update, const void *data);
void svm_ranges_forget(struct svm_ranges *ranges, unsigned long *first, unsigned long *last,
		       bool may_grow);
void svm_ranges_destroy(struct svm_ranges *ranges);

/* Visits each range that has a page from @first to @last, registered or not. May sleep. */
#define svm_for_each_range(range, ranges, _first, _last)				\
	for (range = svm_ranges_find(ranges, _first); range.first <= (_last);		\
	     cond_resched(),								\
	     range = range.last < (_last) ? svm_ranges_find(ranges, range.last + 1) :	\
					    (struct svm_range){ .first = ULONG_MAX })

#endif /* SVM_RANGES_H */
