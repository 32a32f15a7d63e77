// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/PID/fdinfo of a DRM node, where nvtop and amd-smi find a process's memory and GPU time.
 * The format is that of Linux's Documentation/gpu/drm-usage-stats.rst.
 *
 * A file that was given to ACQUIRE_VM also stands for the KFD buffers and queues of its process
 * on that GPU. An imported buffer counts only for its creator, so that the processes add up.
 *
 * Monitors read the files of all users, so nothing here waits for a lock that a client can hold.
 */
#include <linux/seq_file.h>
#include <linux/sizes.h>

#include "kfd_bo.h"
#include "kfd_fdinfo.h"
#include "kfd_load.h"
#include "kfd_render.h"
#include "kfd_types.h"

struct kfd_usage {
	u64 vram_bytes;
	u64 gtt_bytes;
	u64 compute_ns;
	u64 sdma_ns;
};

static void kfd_usage_add_vm(struct kfd_usage *usage, struct kfd_render_file *render)
{
	struct kfd_vm *vm;

	spin_lock(&render->peek_lock);
	vm = render->vm;
	if (vm) {
		usage->vram_bytes += atomic64_read(&vm->vram_bytes);
		usage->gtt_bytes += atomic64_read(&vm->gtt_bytes);
		usage->compute_ns = kfd_load_total_ns(&vm->compute_load);
		usage->sdma_ns = kfd_load_total_ns(&vm->sdma_load);
	}
	spin_unlock(&render->peek_lock);
}

/* Adds the buffers that GEM_CREATE has made on this file. */
static void kfd_usage_add_handles(struct kfd_usage *usage, struct drm_file *file)
{
	struct drm_gem_object *gem;
	int handle;

	spin_lock(&file->table_lock);
	idr_for_each_entry(&file->object_idr, gem, handle) {
		const struct kfd_bo *bo = to_kfd_bo(gem);

		if (!bo->counts_as_gem || bo->origin != bo)
			continue;
		if (bo->domain == KFD_DOMAIN_VRAM)
			usage->vram_bytes += gem->size;
		else
			usage->gtt_bytes += gem->size;
	}
	spin_unlock(&file->table_lock);
}

/* Buffers never leave their region, so all three figures are equal. The tools read the last. */
static void kfd_show_region(struct seq_file *out, const char *region, u64 bytes)
{
	seq_printf(out, "drm-total-%s:\t%llu KiB\n", region, bytes / SZ_1K);
	seq_printf(out, "drm-resident-%s:\t%llu KiB\n", region, bytes / SZ_1K);
	seq_printf(out, "drm-memory-%s:\t%llu KiB\n", region, bytes / SZ_1K);
}

/*
 * nvtop discards a sample in which an engine's time grew by more than its own clock did. At full
 * load, the jitter of its reads would cause that every other time. So leave out a thousandth.
 */
static void kfd_show_engine(struct seq_file *out, const char *engine, u64 ns)
{
	seq_printf(out, "drm-engine-%s:\t%llu ns\n", engine, ns - ns / 1000);
}

void kfd_fdinfo_show(struct seq_file *out, struct drm_file *file, const char *driver_name)
{
	struct kfd_render_file *render = to_kfd_render_file(file);
	struct kfd_usage usage = {};

	kfd_usage_add_vm(&usage, render);
	kfd_usage_add_handles(&usage, file);

	seq_printf(out, "drm-driver:\t%s\n", driver_name);
	seq_printf(out, "drm-client-id:\t%llu\n", render->client_id);
	seq_printf(out, "drm-pdev:\t%s\n", dev_name(render->dev->drm.dev));
	/* The id of the file's address space. amd-smi 6 skips a file without one. */
	seq_printf(out, "pasid:\t%llu\n", render->client_id);
	kfd_show_region(out, "vram", usage.vram_bytes);
	kfd_show_region(out, "gtt", usage.gtt_bytes);
	kfd_show_engine(out, "compute", usage.compute_ns);
	kfd_show_engine(out, "dma", usage.sdma_ns);
}
