// SPDX-License-Identifier: MIT
#include "tools/kfdctl/kfd/print.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/kfdctl/base/output.h"

namespace kfdctl {
namespace {

using std::to_string;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json queue_json(const QueueInfo& queue) {
  Json json = {{"id", queue.name.id}, {"type", queue.type}, {"ring_bytes", queue.ring_bytes}};
  if (queue.name.context)
    json["context"] = *queue.name.context;
  if (!queue.status)
    return json;
  const QueueStatus& status = *queue.status;
  json.update({{"format", status.format},
               {"ring_address", status.ring_address},
               {"read_pointer", or_null(status.read_pointer)},
               {"write_pointer", or_null(status.write_pointer)},
               {"doorbell", or_null(status.doorbell)},
               {"state", status.state},
               {"waits_for", status.waits_for},
               {"address", or_null(status.address)},
               {"value", or_null(status.value)},
               {"detail", status.detail.empty() ? Json() : Json(status.detail)},
               {"warning", status.warning.empty() ? Json() : Json(status.warning)}});
  return json;
}

// Prints nothing if the driver shows no queue's status.
void print_queues(const std::vector<ProcessInfo>& processes) {
  const auto cell = [](const std::optional<uint64_t>& number) {
    return number ? to_string(*number) : "-";
  };
  std::vector<Strings> rows{
      {"PID", "QUEUE", "GPU", "FORMAT", "READ", "WRITE", "DOORBELL", "STATE", "WAITS-FOR"}};
  Strings notes;
  for (const ProcessInfo& process : processes) {
    for (const auto& [gpu_id, use] : process.gpus) {
      for (const QueueInfo& queue : use.queues) {
        if (!queue.status)
          continue;
        const QueueStatus& status = *queue.status;
        rows.push_back({to_string(process.pid), queue.name.text(), to_string(gpu_id), status.format,
                        cell(status.read_pointer), cell(status.write_pointer),
                        cell(status.doorbell), status.state, status.waits_for});
        const std::string name = fmt::format("pid {}, queue {}: ", process.pid, queue.name.text());
        if (!status.detail.empty())
          notes.push_back(name + status.detail);
        if (!status.warning.empty())
          notes.push_back(name + "warning: " + status.warning);
      }
    }
  }
  if (rows.size() == 1)
    return;
  fmt::print("\n");
  print_table(rows);
  if (!notes.empty())
    fmt::print("\n");
  for (const std::string& note : notes)
    fmt::print("{}\n", printable(note));
}

Json gpu_use_json(uint64_t gpu_id, const GpuUse& use) {
  Json queues = Json::array();
  for (const QueueInfo& queue : use.queues)
    queues.push_back(queue_json(queue));
  Json svm;
  if (use.svm) {
    svm = {{"faults", use.svm->faults},
           {"pages_in", use.svm->pages_in},
           {"pages_out", use.svm->pages_out}};
  }
  return {{"gpu_id", gpu_id}, {"vram_bytes", use.vram_bytes}, {"queues", queues}, {"svm", svm}};
}

Json process_json(const ProcessInfo& process) {
  Json gpus = Json::array();
  for (const auto& [gpu_id, use] : process.gpus)
    gpus.push_back(gpu_use_json(gpu_id, use));
  return {{"pid", process.pid},
          {"command", or_null(process.command)},
          {"pasid", process.pasid},
          {"gpus", gpus}};
}

Strings gpu_use_cells(uint64_t gpu_id, const GpuUse& use) {
  const auto count = [&](std::string_view suffix) {
    return to_string(
        std::count_if(use.queues.begin(), use.queues.end(),
                      [&](const QueueInfo& queue) { return queue.type.ends_with(suffix); }));
  };
  const auto svm = [&](uint64_t SvmCounts::*field) {
    return use.svm ? to_string(*use.svm.*field) : "-";
  };
  return {to_string(gpu_id),         format_bytes(use.vram_bytes),
          count("compute"),          count("sdma"),
          svm(&SvmCounts::faults),   svm(&SvmCounts::pages_in),
          svm(&SvmCounts::pages_out)};
}

std::string_view node_kind(const TopologyNode& node) {
  return node.hidden ? "hidden" : node.gpu_id ? "gpu" : "cpu";
}

std::string describe_node(const TopologyNode& node) {
  if (node.hidden)
    return fmt::format("node {}: hidden by a device cgroup", node.id);
  if (!node.gpu_id)
    return fmt::format("node {}: CPU, {} cores, {}", node.id, node.property("cpu_cores_count"),
                       format_bytes(node.memory_bytes));
  return fmt::format("node {}: {}, {} CUs, {}, at {}, GPU id {}, {}", node.id, node.target_name(),
                     node.compute_units(), format_bytes(node.memory_bytes), node.address().text(),
                     node.gpu_id, node.render_node());
}

const NodeLink* find_link(const TopologyNode& from, uint64_t to) {
  const auto found = std::find_if(from.links.begin(), from.links.end(),
                                  [to](const NodeLink& link) { return link.to == to; });
  return found == from.links.end() ? nullptr : &*found;
}

std::string describe_link(const NodeLink& link) {
  std::string text = fmt::format("{} {}", link.type, link.weight);
  if (link.max_megabytes_per_second)
    text += fmt::format(" {:g}GB/s", static_cast<double>(link.max_megabytes_per_second) / 1000);
  if (!link.atomics)
    text += " no-atomics";
  return link.direct ? text : '(' + text + ')';
}

// The CPU node that a GPU is wired to.
const TopologyNode* find_parent(const Topology& topology, const TopologyNode& gpu) {
  for (const TopologyNode& node : topology) {
    const NodeLink* link = find_link(gpu, node.id);
    if (gpu.gpu_id && node_kind(node) == "cpu" && link && link->direct)
      return &node;
  }
  return nullptr;
}

void print_tree(const Topology& topology) {
  std::map<const TopologyNode*, std::vector<const TopologyNode*>> children;
  for (const TopologyNode& node : topology)
    children[find_parent(topology, node)].push_back(&node);
  for (const TopologyNode* top : children[nullptr]) {
    fmt::print("{}\n", describe_node(*top));
    for (const TopologyNode* gpu : children[top])
      fmt::print("{}- {}\n", gpu == children[top].back() ? '`' : '|', describe_node(*gpu));
  }
}

// Returns false, and prints nothing, if the matrix would be too wide.
bool print_link_matrix(const Topology& topology) {
  constexpr size_t kNarrowestColumn = 3;
  if (topology.size() > kColumns / kNarrowestColumn)
    return false;
  std::vector<Strings> rows{{"FROM/TO"}};
  for (const TopologyNode& from : topology) {
    rows.front().push_back(to_string(from.id));
    Strings& row = rows.emplace_back(Strings{to_string(from.id)});
    for (const TopologyNode& to : topology) {
      const NodeLink* link = find_link(from, to.id);
      row.push_back(link ? describe_link(*link) : "-");
    }
  }
  if (table_width(rows) > kColumns)
    return false;
  print_table(rows);
  return true;
}

// For each node, one line for each kind of link that it has.
void print_link_list(const Topology& topology) {
  std::vector<std::map<std::string, std::set<uint64_t>>> kinds(topology.size());
  size_t width = 0;
  for (size_t i = 0; i < topology.size(); ++i) {
    for (const NodeLink& link : topology[i].links) {
      const std::string kind = describe_link(link);
      kinds[i][kind].insert(link.to);
      width = std::max(width, kind.size());
    }
  }
  fmt::print("FROM  {:<{}}  TO\n", "LINK", width);
  for (size_t i = 0; i < topology.size(); ++i) {
    std::string from = to_string(topology[i].id);
    for (const auto& [kind, peers] : kinds[i]) {
      print_paragraph(fmt::format("{:<6}{:<{}}  ", std::exchange(from, ""), kind, width),
                      format_ranges(peers));
    }
  }
}

Json node_json(const TopologyNode& node) {
  Json json = {{"id", node.id}, {"kind", node_kind(node)}};
  if (node.hidden)
    return json;
  if (node.gpu_id) {
    json.update({{"gpu_id", node.gpu_id},
                 {"name", node.name},
                 {"gfx", node.gfx().version ? Json(node.gfx().name()) : Json()},
                 {"address", node.address().text()},
                 {"compute_units", node.compute_units()},
                 {"render_node", node.render_node()}});
  }
  json["memory_bytes"] = node.memory_bytes;
  json["links"] = Json::array();
  for (const NodeLink& link : node.links) {
    json["links"].push_back({{"to", link.to},
                             {"type", link.type},
                             {"direct", link.direct},
                             {"weight", link.weight},
                             {"max_megabytes_per_second", link.max_megabytes_per_second},
                             {"atomics", link.atomics}});
  }
  json["properties"] = node.properties;
  return json;
}

}  // namespace

void print_processes(const std::vector<ProcessInfo>& processes, bool json) {
  if (json) {
    Json list = Json::array();
    for (const ProcessInfo& process : processes)
      list.push_back(process_json(process));
    print_json({{"processes", list}});
    return;
  }
  std::vector<Strings> rows{{"PID", "COMMAND", "PASID", "GPU", "VRAM", "COMPUTE", "SDMA", "FAULTS",
                             "PAGES-IN", "PAGES-OUT"}};
  for (const ProcessInfo& process : processes) {
    const Strings who{to_string(process.pid), printable(process.command.value_or("?")),
                      to_string(process.pasid)};
    if (process.gpus.empty())
      rows.push_back(who);
    for (const auto& [gpu_id, use] : process.gpus) {
      Strings& row = rows.emplace_back(gpu_use_cells(gpu_id, use));
      row.insert(row.begin(), who.begin(), who.end());
    }
  }
  print_table(rows);
  print_queues(processes);
}

void print_topology(const Topology& topology) {
  print_tree(topology);
  fmt::print("\nLinks: type, weight and top speed. Those in brackets pass through a CPU.\n");
  if (!print_link_matrix(topology))
    print_link_list(topology);
}

void print_topology_json(const Topology& topology) {
  Json nodes = Json::array();
  for (const TopologyNode& node : topology)
    nodes.push_back(node_json(node));
  print_json({{"nodes", nodes}});
}

void print_topology_dot(const Topology& topology) {
  fmt::print("digraph kfd {{\n");
  for (const TopologyNode& node : topology) {
    fmt::print("  n{} [shape={}, label=\"{}\"];\n", node.id, node.gpu_id ? "box" : "ellipse",
               describe_node(node));
    for (const NodeLink& link : node.links) {
      fmt::print("  n{} -> n{} [style={}, label=\"{}\"];\n", node.id, link.to,
                 link.direct ? "solid" : "dashed", describe_link(link));
    }
  }
  fmt::print("}}\n");
}

}  // namespace kfdctl
