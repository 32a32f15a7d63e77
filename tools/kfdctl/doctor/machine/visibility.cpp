// SPDX-License-Identifier: MIT
// The two runtimes parse a list differently. ROCr allows blanks and numbers in any base, but stops
// at a GPU that is named twice. HIP requires plain decimal numbers, and skips a repeated one.
#include "tools/kfdctl/doctor/machine/visibility.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

constexpr Release kFirstHipToHideAllIfEmpty{5, 5};
constexpr Release kFirstHipWithUuids{6, 2};

const TopologyNode* find_for_rocr(const std::string& entry, const NodeList& gpus) {
  if (entry[0] == 'G' || entry[0] == 'g')
    return find_uuid_for_rocr(entry, gpus);
  char* end = nullptr;
  const long index = std::strtol(entry.c_str(), &end, 0);
  return *end == '\0' && index >= 0 && std::cmp_less(index, gpus.size()) ? gpus[index] : nullptr;
}

const TopologyNode* find_for_hip(std::string_view entry, const NodeList& gpus, Release hip) {
  if (hip >= kFirstHipWithUuids && contains(entry, "GPU-"))
    return find_uuid_for_hip(entry, gpus);
  const std::optional<uint64_t> index = parse_number(entry);
  return index && std::to_string(*index) == entry && *index < gpus.size() ? gpus[*index] : nullptr;
}

}  // namespace

std::string uuid_of(uint64_t unique_id) { return fmt::format("GPU-{:016x}", unique_id); }

const TopologyNode* find_uuid_for_rocr(std::string_view entry, const NodeList& gpus) {
  const std::string start = lower_case(entry);
  const TopologyNode* found = nullptr;
  for (const TopologyNode* gpu : gpus) {
    const uint64_t id = gpu->property("unique_id");
    if (id && start.size() > std::size("GPU") && lower_case(uuid_of(id)).starts_with(start)) {
      if (found)
        return nullptr;
      found = gpu;
    }
  }
  return found;
}

const TopologyNode* find_uuid_for_hip(std::string_view entry, const NodeList& gpus) {
  const auto found = std::ranges::find_if(gpus, [entry](const TopologyNode* gpu) {
    const uint64_t id = gpu->property("unique_id");
    return id && contains(uuid_of(id), entry);
  });
  return found == gpus.end() ? nullptr : *found;
}

Selection select_for_rocr(std::string_view list, const NodeList& gpus) {
  Selection selection;
  while (!list.empty() && selection.nodes.size() < gpus.size()) {
    const std::string entry(trim(take_until(list, ',')));
    const TopologyNode* gpu = entry.empty() ? nullptr : find_for_rocr(entry, gpus);
    if (!gpu || std::ranges::count(selection.nodes, gpu)) {
      selection.bad_entry = entry;
      selection.fails = entry.empty();
      break;
    }
    selection.nodes.push_back(gpu);
  }
  if (selection.fails)
    selection.nodes.clear();
  return selection;
}

Selection select_for_hip(std::string_view list, const NodeList& gpus, Release hip) {
  if (list.size() >= 2 && list.starts_with('"') && list.ends_with('"'))
    list = list.substr(1, list.size() - 2);
  Selection selection;
  while (!list.empty()) {
    const std::string_view entry = take_until(list, ',');
    const TopologyNode* gpu = find_for_hip(entry, gpus, hip);
    if (!gpu) {
      selection.bad_entry = entry;
      break;
    }
    if (!std::ranges::count(selection.nodes, gpu))
      selection.nodes.push_back(gpu);
  }
  return selection;
}

std::optional<std::string> variable_for_hip(const Machine& machine, Release hip) {
  for (const char* name : {kHipVariable, kCudaVariable}) {
    const std::optional<std::string> value = machine.variable(name);
    if (value && (!value->empty() || hip >= kFirstHipToHideAllIfEmpty))
      return name;
  }
  return std::nullopt;
}

}  // namespace kfdctl
