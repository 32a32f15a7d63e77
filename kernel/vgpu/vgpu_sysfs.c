// SPDX-License-Identifier: GPL-2.0
/*
 * The files of amdgpu's PCI device that rocm-smi and amd-smi read. Memory use and load are
 * measured, and clocks are the profile's. There are no sensors. The sensor files that
 * rocm-smi cannot do without read zero, and the others are left out.
 */
#include <linux/device.h>
#include <linux/hwmon.h>

#include "amdkfd/kfd_device.h"
#include "amdkfd/kfd_load.h"
#include "amdkfd/kfd_quota.h"
#include "vgpu.h"
#include "vgpu_sysfs.h"

#define VGPU_ATTR(_name, _format, _value)						\
static ssize_t _name##_show(struct device *device, struct device_attribute *attr, char *buf) \
{											\
	struct kfd_device *dev __maybe_unused = dev_get_drvdata(device);		\
											\
	return sysfs_emit(buf, _format "\n", _value);					\
}											\
static DEVICE_ATTR_RO(_name)

VGPU_ATTR(product_name, "%s", dev->info.description);
/* There is no video BIOS, but rocm-smi passes over a card without this file. */
VGPU_ATTR(vbios_version, "%s", "kfdkit-none");
VGPU_ATTR(unique_id, "%016llx", kfd_device_unique_id(dev));
VGPU_ATTR(mem_info_vram_total, "%llu", kfd_device_vram_size(dev));
VGPU_ATTR(mem_info_vram_used, "%llu", kfd_device_vram_used(dev));
VGPU_ATTR(mem_info_vis_vram_total, "%llu", kfd_device_visible_vram_size(dev));
VGPU_ATTR(mem_info_vis_vram_used, "%llu", kfd_device_visible_vram_used(dev));
/* One pool serves all GPUs. */
VGPU_ATTR(mem_info_gtt_total, "%llu", kfd_gtt_size());
VGPU_ATTR(mem_info_gtt_used, "%llu", kfd_gtt_used());
VGPU_ATTR(gpu_busy_percent, "%u", kfd_load_percent(&dev->load));
/* There is one level of each clock, and the star marks it as the current one. */
VGPU_ATTR(pp_dpm_sclk, "0: %uMhz *", dev->info.clock_mhz);
VGPU_ATTR(pp_dpm_mclk, "0: %uMhz *", dev->info.vram_clock_mhz);
VGPU_ATTR(power_dpm_force_performance_level, "%s", "auto");

/* Version 1.3 of the table in the file gpu_metrics. A reading of all ones means "there is none". */
struct vgpu_metrics {
	u16 size;
	u8 major;
	u8 minor;
	u16 temperatures[6];
	u16 busy_percent;
	u16 other_activities[2];
	u16 power;
	u64 energy;
	u64 boot_time_ns;
	struct vgpu_metrics_clocks {
		u16 shader_mhz;
		u16 soc_mhz;
		u16 memory_mhz;
		u16 video_mhz[4];
	} average, now;
	u32 throttling;
	u16 fan_speed;
	u16 pcie_lanes;
	u16 pcie_speed;		/* in units of 0.1 GT/s */
	u16 padding;
	u32 busy_percent_sum;	/* over all milliseconds so far; it wraps */
	u32 other_readings[9];
};

static_assert(sizeof(struct vgpu_metrics) == 120);

static ssize_t gpu_metrics_show(struct device *device, struct device_attribute *attr, char *buf)
{
	static const u16 pcie_speeds[] = { 25, 50, 80, 160, 320, 640 };
	struct vgpu_metrics *metrics = (struct vgpu_metrics *)buf;
	struct kfd_device *dev = dev_get_drvdata(device);

	memset(metrics, 0xff, sizeof(*metrics));
	metrics->size = sizeof(*metrics);
	metrics->major = 1;
	metrics->minor = 3;
	metrics->boot_time_ns = ktime_get_boottime_ns();
	metrics->busy_percent = kfd_load_percent(&dev->load);
	metrics->busy_percent_sum = kfd_load_total_ns(&dev->load) / (NSEC_PER_MSEC / 100);
	metrics->now.shader_mhz = dev->info.clock_mhz;
	metrics->now.memory_mhz = dev->info.vram_clock_mhz;
	metrics->average = metrics->now;
	metrics->pcie_lanes = VGPU_PCIE_LANES;
	metrics->pcie_speed = pcie_speeds[dev->info.pcie_generation - 1];
	return sizeof(*metrics);
}
static DEVICE_ATTR_RO(gpu_metrics);

static struct attribute *vgpu_device_attrs[] = {
	&dev_attr_product_name.attr,
	&dev_attr_vbios_version.attr,
	&dev_attr_unique_id.attr,
	&dev_attr_mem_info_vram_total.attr,
	&dev_attr_mem_info_vram_used.attr,
	&dev_attr_mem_info_vis_vram_total.attr,
	&dev_attr_mem_info_vis_vram_used.attr,
	&dev_attr_mem_info_gtt_total.attr,
	&dev_attr_mem_info_gtt_used.attr,
	&dev_attr_gpu_busy_percent.attr,
	&dev_attr_gpu_metrics.attr,
	&dev_attr_pp_dpm_sclk.attr,
	&dev_attr_pp_dpm_mclk.attr,
	&dev_attr_power_dpm_force_performance_level.attr,
	NULL,
};

static const struct attribute_group vgpu_device_group = {
	.attrs = vgpu_device_attrs,
};

VGPU_ATTR(mec_fw_version, "0x%08x", dev->info.mec_firmware);
VGPU_ATTR(sdma_fw_version, "0x%08x", dev->info.sdma_firmware);

static struct attribute *vgpu_firmware_attrs[] = {
	&dev_attr_mec_fw_version.attr,
	&dev_attr_sdma_fw_version.attr,
	NULL,
};

static const struct attribute_group vgpu_firmware_group = {
	.name = "fw_version",
	.attrs = vgpu_firmware_attrs,
};

const struct attribute_group *vgpu_device_groups[] = {
	&vgpu_device_group,
	&vgpu_firmware_group,
	NULL,
};

VGPU_ATTR(in0_label, "%s", "vddgfx");
VGPU_ATTR(temp1_label, "%s", "edge");
VGPU_ATTR(temp1_input, "%d", 0);
VGPU_ATTR(power1_average, "%d", 0);
VGPU_ATTR(power1_cap, "%d", 0);
VGPU_ATTR(pwm1, "%d", 0);
VGPU_ATTR(pwm1_max, "%d", U8_MAX);

static struct attribute *vgpu_hwmon_attrs[] = {
	&dev_attr_in0_label.attr,
	&dev_attr_temp1_label.attr,
	&dev_attr_temp1_input.attr,
	&dev_attr_power1_average.attr,
	&dev_attr_power1_cap.attr,
	&dev_attr_pwm1.attr,
	&dev_attr_pwm1_max.attr,
	NULL,
};
ATTRIBUTE_GROUPS(vgpu_hwmon);

/* rocm-smi aborts without a monitor of this name, and fails if that has no label for a voltage. */
int vgpu_hwmon_register(struct device *device)
{
	if (!IS_REACHABLE(CONFIG_HWMON))
		return 0;
	return PTR_ERR_OR_ZERO(devm_hwmon_device_register_with_groups(device, "amdgpu", NULL,
								      vgpu_hwmon_groups));
}
