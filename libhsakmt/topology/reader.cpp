// SPDX-License-Identifier: MIT
#include "libhsakmt/topology/reader.h"

#include <algorithm>
#include <array>
#include <cstdio>

#include "libhsakmt/base/error.h"
#include "libhsakmt/topology/cpus.h"
#include "libhsakmt/topology/links.h"
#include "libhsakmt/topology/overrides.h"
#include "libhsakmt/topology/sysfs.h"

namespace hsakmt {
namespace {

// Where a node is in sysfs, and how many subfolders of each kind it has there.
struct SysfsNode {
  uint32_t number = 0;
  uint32_t banks = 0;
  uint32_t caches = 0;
  uint32_t io_links = 0;
  std::optional<uint32_t> p2p_links;

  std::string file(const char* kind, uint32_t index) const {
    return std::to_string(number) + "/" + kind + "/" + std::to_string(index) + "/properties";
  }
};

// We try to open a file for each item that is counted, so an absurd count would look like a hang.
uint32_t count_in(const Properties& file, const char* key) {
  constexpr uint64_t kLimit = 16384;
  if (file[key] > kLimit)
    fail(HSAKMT_STATUS_ERROR, "a node's %s is %lu, which is more than %lu", key, file[key], kLimit);
  return file[key];
}

HsaNodeProperties parse_node(const Properties& file) {
  HsaNodeProperties node{};
  node.NumCPUCores = file["cpu_cores_count"];
  node.CComputeIdLo = file["cpu_core_id_base"];
  node.MaxEngineClockMhzCCompute = file["max_engine_clk_ccompute"];

  node.VendorId = file["vendor_id"];
  node.DeviceId = file["device_id"];
  node.Domain = file["domain"];
  node.LocationId = file["location_id"];
  node.UniqueID = file["unique_id"];
  node.HiveID = file["hive_id"];
  node.DrmRenderMinor = static_cast<int32_t>(file["drm_render_minor"]);
  node.Capability.Value = file["capability"];
  node.Capability2.Value = file["capability2"];
  node.DebugProperties.Value = file["debug_prop"];
  node.EngineId.ui32.uCode = file["fw_version"];
  node.uCodeEngineVersions.uCodeSDMA = file["sdma_fw_version"];

  node.NumXcc = file["num_xcc"];
  node.NumArrays = file["simd_arrays_per_engine"];
  node.NumShaderBanks = node.NumArrays ? file["array_count"] / node.NumArrays : 0;
  node.NumCUPerArray = file["cu_per_simd_array"];
  node.NumSIMDPerCU = file["simd_per_cu"];
  node.NumFComputeCores = file["simd_count"];
  node.FComputeIdLo = file["simd_id_base"];
  node.MaxWavesPerSIMD = file["max_waves_per_simd"];
  node.WaveFrontSize = file["wave_front_size"];
  node.MaxEngineClockMhzFCompute = file["max_engine_clk_fcompute"];

  node.LocalMemSize = file["local_mem_size"];
  node.LDSSizeInKB = file["lds_size_in_kb"];
  node.GDSSizeInKB = file["gds_size_in_kb"];
  node.MaxSlotsScratchCU = file["max_slots_scratch_cu"];

  node.CwsrSize = file["cwsr_size"];
  node.CtlStackSize = file["ctl_stack_size"];
  node.NumCpQueues = file["num_cp_queues"];
  node.NumGws = file["num_gws"];
  node.NumSdmaEngines = file["num_sdma_engines"];
  node.NumSdmaXgmiEngines = file["num_sdma_xgmi_engines"];
  node.NumSdmaQueuesPerEngine = file["num_sdma_queues_per_engine"];
  return node;
}

// Finds the GPU's row in the table of targets, and fills in what follows from it. A GPU without a
// row is hidden: its queues could only be sized by guessing, and the other GPUs remain usable.
WhyHidden identify_gpu(Node& node, uint32_t node_id, const Properties& file) {
  HsaNodeProperties& properties = node.properties;
  node.gfx =
      identify_gfx(properties.DeviceId, Gfx{static_cast<unsigned>(file["gfx_target_version"])});
  if (node.gfx.major() == 0) {
    std::array<char, 80> reason;
    snprintf(reason.data(), reason.size(), "the gfx version of 1002:%04x is unknown; update Linux",
             properties.DeviceId);
    return reason.data();
  }
  node.target = kfdkit_find_target(node.gfx.version);
  if (!node.target)
    node.target = target_named_by_override(node_id, node.gfx);
  if (!node.target) {
    return "this library does not know " + node.gfx.name() +
           "; update kfdkit, or set HSA_OVERRIDE_GFX_VERSION to a known target of the same major "
           "version whose code this GPU runs";
  }
  properties.EngineId.ui32.Major = node.gfx.major();
  properties.EngineId.ui32.Minor = node.gfx.minor();
  properties.EngineId.ui32.Stepping = node.gfx.stepping();
  amd_name(properties.DeviceId, node.gfx)
      .copy(reinterpret_cast<char*>(properties.AMDName), HSA_PUBLIC_NAME_SIZE - 1);
  properties.NumXcc = std::max(1U, uint32_t{properties.NumXcc});
  properties.VGPRSizePerCU = node.target->cu->vgpr_kib << 10;
  properties.SGPRSizePerCU = node.target->cu->sgpr_kib << 10;
  node.save_area =
      save_area_layout(*node.target, properties, properties.CwsrSize, properties.CtlStackSize);
  if (!properties.CwsrSize)
    node.undersized_save_area = undersized_save_area_layout(*node.target, properties);
  return std::nullopt;
}

HsaMemoryProperties parse_bank(const Properties& file) {
  HsaMemoryProperties bank{};
  bank.HeapType = static_cast<HSA_HEAPTYPE>(file["heap_type"]);
  bank.SizeInBytes = file["size_in_bytes"];
  bank.Flags.MemoryProperty = file["flags"];
  bank.Width = file["width"];
  bank.MemoryClockMax = file["mem_clk_max"];
  return bank;
}

void parse_cache(const Properties& file, HsaCacheProperties& cache) {
  cache.ProcessorIdLow = file["processor_id_low"];
  cache.CacheLevel = file["level"];
  cache.CacheSize = file["size"];
  cache.CacheLineSize = file["cache_line_size"];
  cache.CacheLinesPerTag = file["cache_lines_per_tag"];
  cache.CacheAssociativity = file["association"];
  cache.CacheLatency = file["latency"];
  cache.CacheType.Value = file["type"];
  const std::string_view siblings = file.text("sibling_map");  // "1,1,0,0"
  for (size_t i = 0; i < HSA_CPU_SIBLINGS && 2 * i < siblings.size(); ++i)
    cache.SiblingMap[i] = siblings[2 * i] == '1';
}

HsaIoLinkProperties parse_link(const Properties& file) {
  HsaIoLinkProperties link{};
  link.IoLinkType = static_cast<HSA_IOLINKTYPE>(file["type"]);
  link.VersionMajor = file["version_major"];
  link.VersionMinor = file["version_minor"];
  link.NodeTo = file["node_to"];
  link.Weight = file["weight"];
  link.MinimumLatency = file["min_latency"];
  link.MaximumLatency = file["max_latency"];
  link.MinimumBandwidth = file["min_bandwidth"];
  link.MaximumBandwidth = file["max_bandwidth"];
  link.RecTransferSize = file["recommended_transfer_size"];
  link.RecSdmaEngIdMask = file["recommended_sdma_engine_id_mask"];
  link.Flags.LinkProperty = file["flags"];
  return link;
}

class TopologyReader {
 public:
  TopologyReader(Folder& root, const AdmitGpu& admit) : nodes_(root, "nodes") {
    const Properties system(root.must_read("system_properties"));
    topology_.system.PlatformOem = system["platform_oem"];
    topology_.system.PlatformId = system["platform_id"];
    topology_.system.PlatformRev = system["platform_rev"];
    std::vector<uint32_t> numbers = nodes_.numbered_entries("");
    std::ranges::sort(numbers);
    for (const uint32_t number : numbers)
      read_node(number, admit);
    topology_.system.NumNodes = topology_.nodes.size();
  }

  void read_details() {
    for (uint32_t id = 0; id < sources_.size(); ++id) {
      const SysfsNode& source = sources_[id];
      Node& node = topology_.nodes[id];
      for (uint32_t i = 0; i < source.banks; ++i)
        node.banks.push_back(parse_bank(Properties(nodes_.must_read(source.file("mem_banks", i)))));
      node.caches.reserve(source.caches);
      for (uint32_t i = 0; i < source.caches; ++i) {
        if (const auto text = nodes_.read(source.file("caches", i)))
          parse_cache(Properties(*text), node.caches.emplace_back());
      }
      read_links(id, "io_links", source.io_links);
      read_links(id, "p2p_links", source.p2p_links.value_or(0));
    }
    if (std::ranges::none_of(sources_, [](const SysfsNode& s) { return s.p2p_links.has_value(); }))
      add_indirect_links(topology_);
    describe_cpus();
  }

  Topology take() { return std::move(topology_); }

 private:
  void read_node(uint32_t number, const AdmitGpu& admit) {
    // A container's device rules make a GPU's files unreadable.
    const auto gpu_id = nodes_.read_number(std::to_string(number) + "/gpu_id");
    const auto text = gpu_id ? nodes_.read(std::to_string(number) + "/properties") : std::nullopt;
    if (!text) {
      topology_.hidden[number] = kNotInContainer;
      return;
    }
    const Properties file(*text);
    Node node;
    node.properties = parse_node(file);
    node.properties.KFDGpuID = *gpu_id;
    if (node.gpu_id()) {
      WhyHidden reason = identify_gpu(node, topology_.nodes.size(), file);
      if (!reason)
        reason = admit(node);
      if (reason) {
        topology_.hidden[number] = std::move(*reason);
        return;
      }
    }
    SysfsNode& source = sources_.emplace_back();
    source.number = number;
    source.banks = count_in(file, "mem_banks_count");
    source.caches = count_in(file, "caches_count");
    source.io_links = count_in(file, "io_links_count");
    if (file.has("p2p_links_count"))
      source.p2p_links = count_in(file, "p2p_links_count");
    topology_.nodes.push_back(std::move(node));
  }

  void read_links(uint32_t id, const char* kind, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
      const auto text = nodes_.read(sources_[id].file(kind, i));
      if (!text)
        continue;
      HsaIoLinkProperties link = parse_link(Properties(*text));
      const auto target = std::ranges::find(sources_, uint32_t{link.NodeTo}, &SysfsNode::number);
      if (target == sources_.end())
        continue;
      link.NodeFrom = id;
      link.NodeTo = target - sources_.begin();
      topology_.nodes[id].links.push_back(link);
    }
  }

  void describe_cpus() {
    const Cpus cpus;
    size_t place = 0;
    for (Node& node : topology_.nodes) {
      HsaNodeProperties& properties = node.properties;
      const Cpus::NumaNode* numa =
          properties.NumCPUCores ? cpus.find_node(properties.CComputeIdLo, place++) : nullptr;
      if (!numa)
        continue;
      if (cpus.has_several_nodes())
        node.numa_node = numa->id;
      const std::string model = cpus.model(*numa).substr(0, HSA_PUBLIC_NAME_SIZE - 1);
      std::ranges::fill(properties.MarketingName, 0);
      std::ranges::copy(model, properties.MarketingName);
      if (node.gpu_id())
        continue;
      std::ranges::copy(model, properties.AMDName);
      if (node.caches.empty())
        node.caches = cpus.caches(*numa);
    }
    for (uint32_t id = 0; id < topology_.nodes.size(); ++id) {
      if (const auto host = host_of(topology_, id))
        topology_.nodes[id].numa_node = topology_.nodes[*host].numa_node;
    }
  }

  Folder nodes_;
  Topology topology_;
  std::vector<SysfsNode> sources_;  // by node id
};

}  // namespace

Topology read_topology(Detail detail, const AdmitGpu& admit) {
  Folder root("/sys/devices/virtual/kfd/kfd/topology");
  // If a GPU is added or removed while we read, files may vanish. The generation changes then, and
  // we start again.
  for (int attempt = 0; attempt < 100; ++attempt) {
    const std::string generation(root.must_read("generation_id"));
    try {
      TopologyReader reader(root, admit);
      if (detail == Detail::kEverything)
        reader.read_details();
      if (root.must_read("generation_id") == generation)
        return reader.take();
    } catch (const Error&) {
      if (root.must_read("generation_id") == generation)
        throw;
    }
  }
  fail(HSAKMT_STATUS_UNAVAILABLE, "the topology keeps changing");
}

}  // namespace hsakmt
