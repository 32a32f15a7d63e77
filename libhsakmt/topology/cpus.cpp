// SPDX-License-Identifier: MIT
#include "libhsakmt/topology/cpus.h"

#include <algorithm>

#include "libhsakmt/topology/sysfs.h"

namespace hsakmt {
namespace {

constexpr char kCpuFolder[] = "/sys/devices/system/cpu";

// Parses a size such as "32K" into bytes.
uint32_t parse_size(std::string_view text) {
  const size_t unit = std::string_view("KMG").find(text.empty() ? ' ' : text.back());
  if (unit == std::string_view::npos)
    return kfdkit::parse_number(text).value_or(0);
  return kfdkit::parse_number(text.substr(0, text.size() - 1)).value_or(0) << 10 * (unit + 1);
}

struct CacheDesign {
  uint32_t level = 0;
  uint32_t line_size = 0;
  uint32_t lines_per_tag = 0;
  uint32_t ways = 0;
  HsaCacheType type{};
};

struct Cache {
  uint32_t size = 0;
  CacheDesign design;
  std::vector<uint32_t> sharers;
};

// Reads the CPUs' caches from sysfs. Nearly all of the time goes into opening files, so it opens
// few: a shared cache is read only once, and two CPUs whose caches all have the same sizes are
// assumed to agree in the other attributes too.
class CacheReader {
 public:
  // The caches for which `cpu` is the lowest of the CPUs that share them. Call this for the CPUs in
  // ascending order.
  std::vector<Cache> owned_by(uint32_t cpu) {
    Folder folder(root_, "cpu" + std::to_string(cpu) + "/cache");
    std::vector<uint32_t> sizes;
    std::vector<std::pair<uint32_t, std::vector<uint32_t>>> owned;
    for (uint32_t index = 0;; ++index) {
      if (const auto seen = shared_sizes_.find({cpu, index}); seen != shared_sizes_.end()) {
        sizes.push_back(seen->second);
        continue;
      }
      const auto list = folder.read(file(index, "shared_cpu_list"));
      if (!list)
        break;
      std::vector<uint32_t> sharers = parse_list(*list);
      sizes.push_back(parse_size(folder.read(file(index, "size")).value_or("")));
      for (const uint32_t sharer : sharers) {
        if (sharer > cpu)
          shared_sizes_[{sharer, index}] = sizes.back();
      }
      if (!sharers.empty() && sharers.front() == cpu)
        owned.emplace_back(index, std::move(sharers));
    }

    std::vector<Cache> caches;
    auto& designs = designs_[sizes];
    for (auto& [index, sharers] : owned) {
      if (!designs.contains(index))
        designs[index] = read_design(folder, index);
      caches.push_back({sizes[index], designs[index], std::move(sharers)});
    }
    return caches;
  }

 private:
  static std::string file(uint32_t index, const char* name) {
    return "index" + std::to_string(index) + "/" + name;
  }

  static CacheDesign read_design(Folder& folder, uint32_t index) {
    const auto number = [&](const char* name) -> uint32_t {
      return folder.read_number(file(index, name)).value_or(0);
    };
    CacheDesign design{number("level"), number("coherency_line_size"),
                       number("physical_line_partition"), number("ways_of_associativity")};
    const std::string_view type = folder.read(file(index, "type")).value_or("");
    design.type.ui32.CPU = 1;
    design.type.ui32.Data = type == "Data" || type == "Unified";
    design.type.ui32.Instruction = type == "Instruction" || type == "Unified";
    return design;
  }

  Folder root_{kCpuFolder};
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> shared_sizes_;            // by CPU and index
  std::map<std::vector<uint32_t>, std::map<uint32_t, CacheDesign>> designs_;  // by sizes and index
};

}  // namespace

Cpus::Cpus() {
  read_cpuinfo();
  read_numa_nodes();
}

void Cpus::read_cpuinfo() {
  Folder proc("/proc");
  std::string_view text = proc.read("cpuinfo").value_or("");
  Cpu* cpu = nullptr;
  while (!text.empty()) {
    std::string_view value = kfdkit::take_until(text, '\n');
    const std::string_view key = kfdkit::trim(kfdkit::take_until(value, ':'));
    if (key == "processor") {
      const auto number =
          static_cast<uint32_t>(kfdkit::parse_number(kfdkit::trim(value)).value_or(0));
      cpu = &online_[number];
      cpu->apic_id = number;
    } else if (cpu && key == "apicid") {
      cpu->apic_id = kfdkit::parse_number(kfdkit::trim(value)).value_or(0);
    } else if (cpu && key == "model name") {
      cpu->model = value.substr(value.starts_with(' ') ? 1 : 0);
    }
  }
}

void Cpus::read_numa_nodes() {
  const auto add = [&](int id, const Folder& folder) {
    std::vector<uint32_t> cpus = folder.numbered_entries("cpu");
    std::erase_if(cpus, [&](uint32_t cpu) { return !online_.contains(cpu); });
    if (!cpus.empty())
      nodes_.push_back({id, std::move(cpus)});
  };
  const Folder root("/sys/devices/system/node");
  std::vector<uint32_t> ids = root.numbered_entries("node");
  std::ranges::sort(ids);
  several_nodes_ = ids.size() > 1;
  for (const uint32_t id : ids)
    add(static_cast<int>(id), Folder(root, "node" + std::to_string(id)));
  if (ids.empty())
    add(-1, Folder(kCpuFolder));
}

const Cpus::NumaNode* Cpus::find_node(uint32_t first_apic_id, size_t place) const {
  for (const NumaNode& node : nodes_) {
    for (const uint32_t cpu : node.cpus) {
      if (online_.at(cpu).apic_id == first_apic_id)
        return &node;
    }
  }
  return place < nodes_.size() ? &nodes_[place] : nullptr;
}

std::string Cpus::model(const NumaNode& node) const {
  return online_.at(std::ranges::min(node.cpus)).model;
}

std::vector<HsaCacheProperties> Cpus::caches(const NumaNode& node) const {
  std::map<uint32_t, std::vector<Cache>> by_cpu;
  for (const uint32_t cpu : node.cpus)
    by_cpu[cpu];
  CacheReader reader;
  size_t count = 0;
  for (auto& [cpu, caches] : by_cpu) {
    caches = reader.owned_by(cpu);
    count += caches.size();
  }

  std::vector<HsaCacheProperties> result(count);
  auto out = result.begin();
  for (const uint32_t cpu : node.cpus) {
    for (const Cache& cache : by_cpu[cpu]) {
      out->ProcessorIdLow = online_.at(cpu).apic_id;
      out->CacheLevel = cache.design.level;
      out->CacheSize = cache.size;
      out->CacheLineSize = cache.design.line_size;
      out->CacheLinesPerTag = cache.design.lines_per_tag;
      out->CacheAssociativity = cache.design.ways;
      out->CacheType = cache.design.type;
      for (const uint32_t sharer : cache.sharers) {
        const auto found = online_.find(sharer);
        if (found != online_.end() && found->second.apic_id < HSA_CPU_SIBLINGS)
          out->SiblingMap[found->second.apic_id] = 1;
      }
      ++out;
    }
  }
  return result;
}

}  // namespace hsakmt
