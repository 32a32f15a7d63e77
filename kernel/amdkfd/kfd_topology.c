// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/class/kfd/kfd/topology: one node for each NUMA node that has CPUs, then
 * one for each GPU.
 *
 * A starting process opens /dev/kfd and then reads hundreds of these files, while
 * other GPUs may come and go. AMD's thunk gives up at the first one that is missing,
 * or at a GPU that the driver has not given it. So:
 *
 *  - files are updated in place, and a new node appears whole;
 *  - a GPU that was added after the open is hidden from that process, as the device cgroup
 *    would hide it;
 *  - a GPU that was there at the open cannot be removed while the process lives;
 *  - reading generation_id waits for an update to end, so a reader that gets the same number
 *    twice has seen one consistent topology in between.
 */
#include <linux/cpufreq.h>
#include <linux/jhash.h>
#include <linux/kfd_sysfs.h>
#include <linux/mm.h>
#include <linux/pci.h>
#include <linux/slab.h>
#include <linux/topology.h>

#include <drm/drm_file.h>
#include <kfdkit/kfd_ext.h>

#include "compat/uml.h"
#include "kfd_device.h"
#include "kfd_links.h"
#include "kfd_process.h"
#include "kfd_refuse.h"
#include "kfd_svm_ops.h"
#include "kfd_sysfs.h"
#include "kfd_topology.h"

/* Shader ids start here so that they never collide with APIC ids. */
#define KFD_FIRST_SIMD_ID	0x80001000U
#define KFD_SIMD_IDS_PER_GPU	0x1000

#define kfd_dir_add_table(dir, name, table) \
	kfd_dir_add_properties(dir, name, table, ARRAY_SIZE(table))

struct kfd_nodes {
	unsigned int count;
	struct kfd_node node[];
};

/* How many numbered directories a node has of each kind. */
struct kfd_node_counts {
	unsigned int caches;
	unsigned int io_links;
	unsigned int p2p_links;
};

static struct kobject *kfd_topology_dir;

/* All guarded by kfd_devices_lock. */
static struct kfd_dir *kfd_nodes_dir;
static unsigned int kfd_most_nodes;
static unsigned int kfd_generation;

static void kfd_add_link(struct kfd_dir *dir, const struct kfd_node *from,
			 const struct kfd_node *to, const struct kfd_link *link)
{
	const struct kfd_property properties[] = {
		{ "type", link->type },
		{ "version_major", 0 },
		{ "version_minor", 0 },
		{ "node_from", from->id },
		{ "node_to", to->id },
		{ "weight", link->weight },
		{ "min_latency", 0 },
		{ "max_latency", 0 },
		{ "min_bandwidth", link->min_mbps },
		{ "max_bandwidth", link->max_mbps },
		{ "recommended_transfer_size", 0 },
		{ "recommended_sdma_engine_id_mask", 0 },
		{ "flags", link->flags },
	};

	kfd_dir_add_table(dir, "properties", properties);
}

static unsigned int kfd_add_links(struct kfd_dir *node_dir, const struct kfd_nodes *nodes,
				  const struct kfd_node *from, bool direct)
{
	struct kfd_dir *dir = kfd_dir_add(node_dir, NULL, direct ? "io_links" : "p2p_links");
	unsigned int i, count = 0;

	for (i = 0; i < nodes->count; i++) {
		const struct kfd_node *to = &nodes->node[i];
		struct kfd_link link = kfd_link_between(from, to);

		if (kfd_link_exists(from, to) && link.direct == direct)
			kfd_add_link(kfd_dir_add(dir, to->gpu, "%u", count++), from, to, &link);
	}
	return count;
}

static u64 kfd_numa_node_bytes(int numa_node)
{
	u64 pages = 0;
	int zone;

	for (zone = 0; zone < MAX_NR_ZONES; zone++)
		pages += zone_managed_pages(&NODE_DATA(numa_node)->node_zones[zone]);
	return pages << PAGE_SHIFT;
}

/* With a small BAR, even the part of VRAM that the CPU sees counts as private. */
static u32 kfd_heap_type(const struct kfd_device *gpu)
{
	if (!gpu)
		return HSA_MEM_HEAP_TYPE_SYSTEM;
	return gpu->lacks.large_bar ? HSA_MEM_HEAP_TYPE_FB_PRIVATE : HSA_MEM_HEAP_TYPE_FB_PUBLIC;
}

static void kfd_add_memory(struct kfd_dir *node_dir, const struct kfd_node *node)
{
	struct kfd_dir *banks = kfd_dir_add(node_dir, NULL, "mem_banks");
	struct kfd_device *gpu = node->gpu;
	const struct kfd_property properties[] = {
		{ "heap_type", kfd_heap_type(gpu) },
		{ "size_in_bytes",
		  gpu ? kfd_device_vram_size(gpu) : kfd_numa_node_bytes(node->numa_node) },
		{ "flags", 0 },
		{ "width", gpu ? gpu->info.vram_bus_bits : 64 },
		{ "mem_clk_max", gpu ? gpu->info.vram_clock_mhz : 0 },
	};

	kfd_dir_add_table(kfd_dir_add(banks, NULL, "0"), "properties", properties);
}

static u32 kfd_simd_id_base(const struct kfd_node *node)
{
	return node->gpu ? KFD_FIRST_SIMD_ID + node->id * KFD_SIMD_IDS_PER_GPU : 0;
}

/* A cache that serves @cus compute units, starting with number @first_cu. */
static void kfd_add_cache(struct kfd_dir *dir, const struct kfd_node *node, unsigned int level,
			  unsigned int kib, unsigned int first_cu, unsigned int cus)
{
	char *siblings __free(kfree) = kmalloc_array(cus, 2, GFP_KERNEL);
	unsigned int i;

	if (!siblings) {
		kfd_dir_fail(dir);
		return;
	}

	for (i = 0; i < cus; i++) {
		siblings[2 * i] = '1';
		siblings[2 * i + 1] = i + 1 < cus ? ',' : '\0';
	}
	kfd_dir_add_text(dir, "properties",
			 "processor_id_low %u\nlevel %u\nsize %u\ncache_line_size %u\n"
			 "cache_lines_per_tag 0\nassociation 0\nlatency 0\ntype %u\n"
			 "sibling_map %s\n",
			 kfd_simd_id_base(node) + first_cu, level, kib, level == 1 ? 64 : 128,
			 HSA_CACHE_TYPE_DATA | HSA_CACHE_TYPE_HSACU, siblings);
}

/* Thunks take a CPU node's caches from /sys/devices/system. */
static unsigned int kfd_add_caches(struct kfd_dir *node_dir, const struct kfd_node *node)
{
	struct kfd_dir *dir = kfd_dir_add(node_dir, NULL, "caches");
	unsigned int cu, cus;

	if (!node->gpu)
		return 0;

	cus = node->gpu->info.compute_units;
	for (cu = 0; cu < cus; cu++)
		kfd_add_cache(kfd_dir_add(dir, NULL, "%u", cu), node, 1, 16, cu, 1);
	kfd_add_cache(kfd_dir_add(dir, NULL, "%u", cus), node, 2, node->gpu->info.l2_kib, 0, cus);
	if (!node->gpu->info.l3_kib)
		return cus + 1;

	kfd_add_cache(kfd_dir_add(dir, NULL, "%u", cus + 1), node, 3, node->gpu->info.l3_kib, 0, cus);
	return cus + 2;
}

/* The bits for watchpoints, the debugger and RAS events stay clear: none is implemented. */
static u32 kfd_capabilities(const struct kfd_device *gpu)
{
	const struct kfdkit_gpu_profile *info = &gpu->info;
	u32 doorbell = kfd_device_has(gpu, KFDKIT_WIDE_DOORBELLS) ? HSA_CAP_DOORBELL_TYPE_2_0 :
								    HSA_CAP_DOORBELL_TYPE_1_0;

	return doorbell << HSA_CAP_DOORBELL_TYPE_TOTALBITS_SHIFT |
	       info->asic_revision << HSA_CAP_ASIC_REVISION_SHIFT |
	       (kfd_device_has_svm(gpu) ? HSA_CAP_SVMAPI_SUPPORTED : 0) |
	       (info->exceptions ? KFDX_CAP_EXCEPTION_FIRMWARE : 0) |
	       (kfd_device_has(gpu, KFDKIT_SRAM_ECC) ? HSA_CAP_SRAM_EDCSUPPORTED : 0);
}

static void kfd_add_node_properties(struct kfd_dir *dir, const struct kfd_node *node,
				    const struct kfd_node_counts *counts)
{
	static const struct kfdkit_gpu_profile no_gpu;
	static const struct kfdkit_compute_unit no_cu;
	struct kfd_device *gpu = node->gpu;
	const struct kfdkit_gpu_profile *info = gpu ? &gpu->info : &no_gpu;
	const struct kfdkit_compute_unit *cu = gpu ? gpu->target->cu : &no_cu;
	struct pci_dev *pdev = gpu ? to_pci_dev(gpu->drm.dev) : NULL;
	const struct cpumask *cpus = cpumask_of_node(node->numa_node);
	const struct kfdkit_save_area_sizes save = gpu ? kfd_device_save_area(gpu) :
							 (struct kfdkit_save_area_sizes) {};
	const size_t gpu_only = 9;
	const struct kfd_property properties[] = {
		{ "cpu_cores_count", gpu ? 0 : cpumask_weight(cpus) },
		{ "simd_count", info->compute_units * cu->simds },
		{ "mem_banks_count", 1 },
		{ "caches_count", counts->caches },
		{ "io_links_count", counts->io_links },
		{ "p2p_links_count", counts->p2p_links },
		{ "cpu_core_id_base", gpu ? 0 : cpu_physical_id(cpumask_first(cpus)) },
		{ "simd_id_base", kfd_simd_id_base(node) },
		{ "max_waves_per_simd", cu->waves_per_simd },
		{ "lds_size_in_kb", cu->lds_kib },
		{ "gds_size_in_kb", 0 },
		{ "num_gws", gpu && kfd_device_has(gpu, KFDKIT_GWS) ? KFDKIT_GWS_RESOURCES : 0 },
		{ "wave_front_size", cu->wave_size },
		{ "array_count", info->shader_engines * info->arrays_per_engine },
		{ "simd_arrays_per_engine", info->arrays_per_engine },
		{ "cu_per_simd_array", info->cu_slots_per_array },
		{ "simd_per_cu", cu->simds },
		{ "max_slots_scratch_cu", gpu ? 32 : 0 },
		{ "gfx_target_version", info->gfx_target_version },
		{ "vendor_id", gpu ? pdev->vendor : 0 },
		{ "device_id", info->pci_device },
		{ "location_id", gpu ? pci_dev_id(pdev) : 0 },
		{ "domain", gpu ? pci_domain_nr(pdev->bus) : 0 },
		{ "drm_render_minor", gpu ? gpu->drm.render->index : 0 },
		{ "hive_id", gpu ? gpu->hive_id : 0 },
		{ "num_sdma_engines", info->sdma_engines },
		{ "num_sdma_xgmi_engines", info->xgmi_sdma_engines },
		{ "num_sdma_queues_per_engine", info->queues_per_sdma_engine },
		{ "num_cp_queues", info->compute_queues },
		{ "cwsr_size", save.context },
		{ "ctl_stack_size", save.control_stack },
		{ "max_engine_clk_ccompute", cpufreq_quick_get_max(0) / 1000 },
		/* A CPU node leaves out the lines from here on. gpu_only is their number. */
		{ "max_engine_clk_fcompute", info->clock_mhz },
		{ "local_mem_size", 0 },
		{ "fw_version", info->mec_firmware },
		{ "capability", gpu ? kfd_capabilities(gpu) : 0 },
		{ "capability2", 0 },	/* its bits are for resetting one SDMA queue, and for debuggers */
		{ "debug_prop", 0 },
		{ "sdma_fw_version", info->sdma_firmware },
		{ "unique_id", gpu ? kfd_device_unique_id(gpu) : 0 },
		{ "num_xcc", 1 },
	};

	kfd_dir_add_properties(dir, "properties", properties,
			       ARRAY_SIZE(properties) - (gpu ? 0 : gpu_only));
}

static void kfd_add_node(const struct kfd_nodes *nodes, const struct kfd_node *node)
{
	struct kfd_dir *dir = kfd_dir_add(kfd_nodes_dir, node->gpu, "%u", node->id);
	struct kfd_node_counts counts;

	counts.caches = kfd_add_caches(dir, node);
	counts.io_links = kfd_add_links(dir, nodes, node, true);
	counts.p2p_links = kfd_add_links(dir, nodes, node, false);
	kfd_add_memory(dir, node);
	kfd_add_node_properties(dir, node, &counts);
	kfd_dir_add_text(dir, "name", "%s\n", node->gpu ? node->gpu->info.asic_name : "");
	kfd_dir_add_text(dir, "gpu_id", "%u\n", node->gpu ? node->gpu->gpu_id : 0);
}

static void kfd_nodes_append(struct kfd_nodes *nodes, int numa_node, struct kfd_device *gpu)
{
	nodes->node[nodes->count] = (struct kfd_node) { nodes->count, numa_node, gpu };
	nodes->count++;
}

static int kfd_add_nodes(void)
{
	struct kfd_nodes *nodes;
	struct kfd_device *dev;
	unsigned int i;
	int numa_node;

	nodes = kzalloc(struct_size(nodes, node, nr_node_ids + KFDKIT_MAX_GPUS), GFP_KERNEL);
	if (!nodes)
		return -ENOMEM;

	for_each_online_node(numa_node)
		if (!cpumask_empty(cpumask_of_node(numa_node)))
			kfd_nodes_append(nodes, numa_node, NULL);
	list_for_each_entry(dev, &kfd_devices, link) {
		numa_node = dev_to_node(dev->drm.dev);
		if (numa_node == NUMA_NO_NODE || cpumask_empty(cpumask_of_node(numa_node)))
			numa_node = nodes->node[0].numa_node;
		kfd_nodes_append(nodes, numa_node, dev);
	}

	for (i = 0; i < nodes->count; i++)
		kfd_add_node(nodes, &nodes->node[i]);
	WRITE_ONCE(kfd_most_nodes, max(kfd_most_nodes, nodes->count));
	kfree(nodes);
	return 0;
}

/* Rebuilds all nodes. Even if this fails, no file is left that refers to a removed GPU. */
static int kfd_topology_update(void)
{
	int err;

	lockdep_assert_held(&kfd_devices_lock);

	kfd_generation++;
	kfd_dir_begin_update(kfd_nodes_dir);
	err = kfd_add_nodes();
	return kfd_dir_end_update(kfd_nodes_dir) ?: err;
}

/* Returns the most nodes that there have ever been: a caller may have counted before a GPU left. */
unsigned int kfd_topology_node_count(void)
{
	return READ_ONCE(kfd_most_nodes);
}

static bool kfd_gpu_id_is_taken(u32 gpu_id)
{
	struct kfd_device *dev;

	lockdep_assert_held(&kfd_devices_lock);

	list_for_each_entry(dev, &kfd_devices, link)
		if (dev->gpu_id == gpu_id)
			return true;
	return !gpu_id;
}

/* The same card in the same slot gets the same id, unless two collide. */
static u32 kfd_pick_gpu_id(struct pci_dev *pdev)
{
	u16 gpu_id = jhash_3words(pci_domain_nr(pdev->bus), pci_dev_id(pdev), pdev->device, 0);

	while (kfd_gpu_id_is_taken(gpu_id))
		gpu_id++;
	return gpu_id;
}

static unsigned int kfd_device_count(void)
{
	struct kfd_device *dev;
	unsigned int count = 0;

	lockdep_assert_held(&kfd_devices_lock);

	list_for_each_entry(dev, &kfd_devices, link)
		count++;
	return count;
}

/* Call once the render node exists, because clients will go looking for it. */
int kfd_device_register(struct kfd_device *dev)
{
	int err;

	if (dev->rejected)
		return 0;

	guard(mutex)(&kfd_devices_lock);

	/* Each process has a fixed array of this many VMs. */
	if (kfd_device_count() == KFDKIT_MAX_GPUS)
		return dev_err_probe(dev->drm.dev, -ENOSPC, "there are %d GPUs already\n",
				     KFDKIT_MAX_GPUS);

	dev->gpu_id = kfd_pick_gpu_id(to_pci_dev(dev->drm.dev));
	list_add_tail(&dev->link, &kfd_devices);
	err = kfd_topology_update();
	if (err) {
		list_del_init(&dev->link);
		kfd_topology_update();
	}
	return err;
}

static void kfd_device_unlist(struct kfd_device *dev)
{
	lockdep_assert_held(&kfd_devices_lock);

	if (list_empty(&dev->link))
		return;

	list_del_init(&dev->link);
	if (kfd_topology_update())
		dev_warn(dev->drm.dev, "no memory to publish the remaining topology\n");
}

/**
 * kfd_devices_withdraw() - Take GPUs out of the topology, unless any of them is in use.
 * @devs: The GPUs. Each still needs kfd_device_unregister().
 * @count: The number of GPUs.
 *
 * Return: 0, or -EBUSY if a process has a VM on one of them, one of their DRM nodes is open,
 * or their VRAM holds SVM pages. A child can inherit such pages without ever opening a device.
 */
int kfd_devices_withdraw(struct kfd_device *const *devs, unsigned int count)
{
	unsigned int i;

	guard(mutex)(&kfd_devices_lock);

	for (i = 0; i < count; i++)
		if (atomic_read(&devs[i]->users) || atomic_read(&devs[i]->drm.open_count) ||
		    kfd_svm_ops->vram_bytes(devs[i]))
			return kfd_refuse(-EBUSY, "GPU %#x is in use", devs[i]->gpu_id);
	while (count--)
		kfd_device_unlist(devs[count]);
	return 0;
}

void kfd_device_unregister(struct kfd_device *dev)
{
	kfd_svm_ops->remove_device(dev);

	guard(mutex)(&kfd_devices_lock);
	kfd_device_unlist(dev);
}

static bool kfd_topology_may_see(struct kfd_device *gpu)
{
	struct kfd_process *process = kfd_process_find(current->mm);
	bool given = true;
	struct kfd_vm *vm;

	if (process) {
		given = process->excluded;
		kfd_for_each_vm(vm, process)
			given |= vm->dev == gpu;
		kfd_process_put(process);
	}
	return given && kfd_device_is_visible(gpu);
}

static ssize_t generation_id_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	ssize_t length;

	if (mutex_lock_killable(&kfd_devices_lock))
		return -EINTR;
	length = sysfs_emit(buf, "%u\n", kfd_generation);
	mutex_unlock(&kfd_devices_lock);
	return length;
}

static ssize_t system_properties_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "platform_oem 0\nplatform_id 0\nplatform_rev 0\n");
}

static struct kobj_attribute kfd_generation_id = __ATTR_RO(generation_id);
static struct kobj_attribute kfd_system_properties = __ATTR_RO(system_properties);

static const struct attribute *kfd_topology_files[] = {
	&kfd_generation_id.attr,
	&kfd_system_properties.attr,
	NULL
};

int kfd_topology_init(struct kobject *parent)
{
	int err = -ENOMEM;

	kfd_topology_dir = kobject_create_and_add("topology", parent);
	if (!kfd_topology_dir)
		return -ENOMEM;

	kfd_nodes_dir = kfd_dir_create(kfd_topology_dir, "nodes");
	if (kfd_nodes_dir) {
		kfd_dir_guard(kfd_nodes_dir, kfd_topology_may_see);
		scoped_guard(mutex, &kfd_devices_lock)
			err = kfd_topology_update();
	}
	err = err ?: sysfs_create_files(kfd_topology_dir, kfd_topology_files);
	if (err)
		kfd_topology_exit();
	return err;
}

void kfd_topology_exit(void)
{
	kfd_dir_remove(kfd_nodes_dir);
	kobject_del(kfd_topology_dir);
	kobject_put(kfd_topology_dir);
}
