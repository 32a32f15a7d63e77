// SPDX-License-Identifier: MIT
// An override makes the runtime load code that was built for a close relative of the GPU. It
// changes only the version that we report: queue sizes and the like still follow the real one.
#include <unistd.h>

#include <set>

#include "libhsakmt/base/error.h"
#include "libhsakmt/base/text.h"
#include "libhsakmt/topology/topology.h"

namespace hsakmt {
namespace {

constexpr std::string_view kVariable = "HSA_OVERRIDE_GFX_VERSION";

// A runtime may take several snapshots. They are taken one at a time, under the lifecycle lock.
void notice_once(const std::string& message) {
  static auto& printed = *new std::set<std::string>;
  if (printed.insert(message).second)
    log(Level::kNotice, "%s", message.c_str());
}

std::string variable_for(uint32_t node) {
  return std::string(kVariable) + "_" + std::to_string(node);
}

std::optional<Gfx> read_override(const std::string& name) {
  const char* value = getenv(name.c_str());
  if (!value || !*value)
    return std::nullopt;
  std::string_view rest = value;
  const auto major = parse_number(take_until(rest, '.'));
  const auto minor = parse_number(take_until(rest, '.'));
  const auto stepping = parse_number(rest);
  if (major && minor && stepping && *major < 64 && *minor < 256 && *stepping < 256) {
    return Gfx{static_cast<uint32_t>(*major), static_cast<uint32_t>(*minor),
               static_cast<uint32_t>(*stepping)};
  }
  notice_once("ignoring " + name + "=" + value +
              ": expected major.minor.stepping in decimal and without quotes, such as 10.3.0");
  return std::nullopt;
}

void notice_misaimed_variables(const Topology& topology) {
  std::string choices;
  for (uint32_t id = 0; id < topology.nodes.size(); ++id) {
    if (topology.nodes[id].gpu_id()) {
      choices += choices.empty() ? "; set " : " or ";
      choices += variable_for(id) + " for " + topology.nodes[id].gfx.name();
    }
  }
  for (char** entry = environ; entry && *entry; ++entry) {
    std::string_view value = *entry;
    const std::string_view name = take_until(value, '=');
    if (!name.starts_with(kVariable) || name == kVariable || value.empty())
      continue;
    const auto id = parse_number(name.substr(kVariable.size() + 1));
    if (id && (*id >= topology.nodes.size() || !topology.nodes[*id].gpu_id())) {
      notice_once(std::string(name) + " does nothing, because node " + std::to_string(*id) +
                  " is no GPU" + choices);
    }
  }
}

}  // namespace

void apply_gfx_overrides(Topology& topology) {
  notice_misaimed_variables(topology);
  for (uint32_t id = 0; id < topology.nodes.size(); ++id) {
    Node& node = topology.nodes[id];
    if (!node.gpu_id())
      continue;
    std::optional<Gfx> wanted = read_override(variable_for(id));
    if (!wanted)
      wanted = read_override(std::string(kVariable));
    if (!wanted)
      continue;
    if (wanted->major != node.gfx.major) {
      notice_once("node " + std::to_string(id) + " stays " + node.gfx.name() + ", because " +
                  wanted->name() + " is another major version; " + variable_for(id) +
                  " overrides this node alone");
      continue;
    }
    node.properties.EngineId.ui32.Minor = wanted->minor;
    node.properties.EngineId.ui32.Stepping = wanted->stepping;
  }
}

}  // namespace hsakmt
