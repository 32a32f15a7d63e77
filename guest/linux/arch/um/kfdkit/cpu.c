// SPDX-License-Identifier: GPL-2.0
/*
 * Describes the CPU as x86 Linux does, from the host's CPUID. ROCr aborts on a CPU without caches,
 * and AMD's thunk looks CPUs up by the apicid in /proc/cpuinfo.
 */
#include <linux/bitfield.h>
#include <linux/cacheinfo.h>
#include <linux/delay.h>
#include <linux/seq_file.h>
#include <linux/string.h>
#include <linux/time64.h>

#include <asm/kfdkit.h>
#include <os.h>

#define LEAF_VENDOR		0x0
#define LEAF_VERSION		0x1
#define LEAF_INTEL_CACHES	0x4
#define LEAF_EXTENDED		0x80000000
#define LEAF_BRAND		0x80000002
#define LEAF_AMD_L1		0x80000005
#define LEAF_AMD_CACHES		0x8000001d

/* Intel's and AMD's cache leaves have the same fields. Each in EBX holds its value minus 1. */
#define CACHE_EAX_TYPE		GENMASK(4, 0)
#define CACHE_EAX_LEVEL		GENMASK(7, 5)
#define CACHE_EBX_LINE		GENMASK(11, 0)
#define CACHE_EBX_PARTITIONS	GENMASK(21, 12)
#define CACHE_EBX_WAYS		GENMASK(31, 22)
#define MAX_CACHES		8

struct leaf {
	u32 eax, ebx, ecx, edx;
};

static struct leaf run_cpuid(u32 number, u32 index)
{
	struct leaf r;

	asm("cpuid" : "=a"(r.eax), "=b"(r.ebx), "=c"(r.ecx), "=d"(r.edx) : "a"(number), "c"(index));
	return r;
}

/* Returns zeros for a leaf that the CPU does not have. */
static struct leaf read_leaf(u32 number, u32 index)
{
	if (number > run_cpuid(number & LEAF_EXTENDED, 0).eax)
		return (struct leaf) {};
	return run_cpuid(number, index);
}

void um_show_cpu(struct seq_file *m)
{
	struct leaf id = read_leaf(LEAF_VENDOR, 0);
	u32 vendor[] = { id.ebx, id.edx, id.ecx, 0 };
	u32 version = read_leaf(LEAF_VERSION, 0).eax;
	u32 family = FIELD_GET(GENMASK(11, 8), version);
	u32 model = FIELD_GET(GENMASK(7, 4), version);
	struct leaf brand[4] = {};

	if (family >= 6)
		model |= FIELD_GET(GENMASK(19, 16), version) << 4;
	if (family == 15)
		family += FIELD_GET(GENMASK(27, 20), version);
	for (int i = 0; i < 3; i++)
		brand[i] = read_leaf(LEAF_BRAND + i, 0);

	seq_printf(m, "vendor_id\t: %s\n", (char *)vendor);
	seq_printf(m, "cpu family\t: %u\n", family);
	seq_printf(m, "model\t\t: %u\n", model);
	seq_printf(m, "model name\t: %s\n", strim((char *)brand));
	seq_puts(m, "physical id\t: 0\nsiblings\t: 1\ncore id\t\t: 0\ncpu cores\t: 1\n");
	seq_puts(m, "apicid\t\t: 0\ninitial apicid\t: 0\n");
}

/* For a CPU without either cache leaf, such as QEMU's default: its first-level data cache. */
static bool read_legacy_cache(struct cacheinfo *cache)
{
	u32 l1 = read_leaf(LEAF_AMD_L1, 0).ecx;

	cache->type = CACHE_TYPE_DATA;
	cache->level = 1;
	cache->size = FIELD_GET(GENMASK(31, 24), l1) << 10;
	cache->ways_of_associativity = FIELD_GET(GENMASK(23, 16), l1);
	cache->physical_line_partition = FIELD_GET(GENMASK(15, 8), l1);
	cache->coherency_line_size = FIELD_GET(GENMASK(7, 0), l1);
	return cache->size;
}

/* Returns false if there is no such cache. */
static bool read_cache(unsigned int index, struct cacheinfo *cache)
{
	static const enum cache_type types[] = {
		CACHE_TYPE_NOCACHE, CACHE_TYPE_DATA, CACHE_TYPE_INST, CACHE_TYPE_UNIFIED,
	};
	struct leaf r = read_leaf(LEAF_INTEL_CACHES, index);
	u32 type;

	if (!FIELD_GET(CACHE_EAX_TYPE, r.eax))
		r = read_leaf(LEAF_AMD_CACHES, index);
	type = FIELD_GET(CACHE_EAX_TYPE, r.eax);
	if (!type || type >= ARRAY_SIZE(types))
		return !index && read_legacy_cache(cache);

	cache->type = types[type];
	cache->level = FIELD_GET(CACHE_EAX_LEVEL, r.eax);
	cache->coherency_line_size = FIELD_GET(CACHE_EBX_LINE, r.ebx) + 1;
	cache->physical_line_partition = FIELD_GET(CACHE_EBX_PARTITIONS, r.ebx) + 1;
	cache->ways_of_associativity = FIELD_GET(CACHE_EBX_WAYS, r.ebx) + 1;
	cache->number_of_sets = r.ecx + 1;
	cache->size = cache->coherency_line_size * cache->physical_line_partition *
		      cache->ways_of_associativity * cache->number_of_sets;
	return true;
}

int init_cache_level(unsigned int cpu)
{
	struct cpu_cacheinfo *caches = get_cpu_cacheinfo(cpu);
	struct cacheinfo cache;
	unsigned int count;

	for (count = 0; count < MAX_CACHES && read_cache(count, &cache); count++)
		caches->num_levels = max(caches->num_levels, cache.level);
	caches->num_leaves = count;
	return count ? 0 : -ENOENT;
}

int populate_cache_leaves(unsigned int cpu)
{
	struct cpu_cacheinfo *caches = get_cpu_cacheinfo(cpu);

	for (unsigned int i = 0; i < caches->num_leaves; i++) {
		read_cache(i, &caches->info_list[i]);
		caches->info_list[i].attributes = CACHE_ID;
		cpumask_set_cpu(cpu, &caches->info_list[i].shared_cpu_map);
	}
	caches->cpu_map_populated = true;
	return 0;
}

/* Times the delay loop by the host's clock. Linux's own calibration waits for dozens of ticks. */
unsigned long calibrate_delay_is_known(void)
{
	const unsigned long loops = 100000;
	long long best = NSEC_PER_SEC;

	/* The host may preempt a trial, so use the fastest of three. */
	for (int i = 0; i < 3; i++) {
		long long start = os_nsecs();

		__delay(loops);
		best = clamp(os_nsecs() - start, 1, best);
	}
	return loops * (NSEC_PER_SEC / HZ) / best;
}
