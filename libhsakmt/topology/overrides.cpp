// SPDX-License-Identifier: MIT
#include "libhsakmt/topology/overrides.h"

#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "common/text.h"
#include "libhsakmt/base/log.h"

namespace hsakmt {
namespace {

constexpr std::string_view kVariable = "HSA_OVERRIDE_GFX_VERSION";

std::string variable_for(uint32_t node) {
  return std::string(kVariable) + "_" + std::to_string(node);
}

std::string value_of(const std::string& name) {
  const char* value = getenv(name.c_str());
  return value ? value : "";
}

// The node's own variable wins over the one for all nodes. A malformed variable is ignored.
std::optional<Gfx> override_for(uint32_t node) {
  const std::optional<Gfx> own = Gfx::parse_override(value_of(variable_for(node)));
  return own ? own : Gfx::parse_override(value_of(std::string(kVariable)));
}

}  // namespace

const kfdkit_target* target_named_by_override(uint32_t node_id, Gfx real) {
  const std::optional<Gfx> wanted = override_for(node_id);
  return wanted && wanted->major() == real.major() ? kfdkit_find_target(wanted->version) : nullptr;
}

void GfxOverrides::notice_once(const std::string& message) {
  if (printed_.insert(message).second)
    log(Level::kNotice, "%s", message.c_str());
}

void GfxOverrides::notice_if_malformed(const std::string& name) {
  if (const std::string value = value_of(name); !value.empty() && !Gfx::parse_override(value)) {
    notice_once("ignoring " + name + "=" + value +
                ": expected major.minor.stepping in decimal and without quotes, such as 10.3.0");
  }
}

// Users often count only GPUs when they choose the suffix, but CPU nodes count too.
void GfxOverrides::notice_variables_for_no_gpu(const Topology& topology) {
  std::string choices;
  for (uint32_t id = 0; id < topology.nodes.size(); ++id) {
    if (topology.nodes[id].gpu_id()) {
      choices += choices.empty() ? "; set " : " or ";
      choices += variable_for(id) + " for " + topology.nodes[id].gfx.name();
    }
  }
  for (char** entry = environ; entry && *entry; ++entry) {
    std::string_view value = *entry;
    const std::string_view name = kfdkit::take_until(value, '=');
    if (!name.starts_with(kVariable) || name == kVariable || value.empty())
      continue;
    const auto id = kfdkit::parse_number(name.substr(kVariable.size() + 1));
    if (id && (*id >= topology.nodes.size() || !topology.nodes[*id].gpu_id())) {
      notice_once(std::string(name) + " does nothing, because node " + std::to_string(*id) +
                  " is no GPU" + choices);
    }
  }
}

void GfxOverrides::apply(Topology& topology) {
  notice_variables_for_no_gpu(topology);
  for (uint32_t id = 0; id < topology.nodes.size(); ++id) {
    Node& node = topology.nodes[id];
    if (!node.gpu_id())
      continue;
    notice_if_malformed(variable_for(id));
    notice_if_malformed(std::string(kVariable));
    const std::optional<Gfx> wanted = override_for(id);
    if (!wanted)
      continue;
    if (wanted->major() != node.gfx.major()) {
      notice_once("node " + std::to_string(id) + " stays " + node.gfx.name() + ", because " +
                  wanted->name() + " is another major version; " + variable_for(id) +
                  " overrides this node alone");
      continue;
    }
    if (node.target->version != node.gfx.version) {
      notice_once(
          "node " + std::to_string(id) + " is a " + node.gfx.name() +
          ", which this library does not know; because of the override it is handled as a " +
          node.target->name);
    }
    node.properties.OverrideEngineId.ui32.Major = wanted->major();
    node.properties.OverrideEngineId.ui32.Minor = wanted->minor();
    node.properties.OverrideEngineId.ui32.Stepping = wanted->stepping();
  }
}

}  // namespace hsakmt
