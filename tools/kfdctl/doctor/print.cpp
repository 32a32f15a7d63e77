// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/print.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <span>

#include "tools/kfdctl/base/output.h"
#include "tools/kfdctl/doctor/machine/rocm_releases.h"

namespace kfdctl {
namespace {

const char* name_of(AtomicsVerdict verdict) {
  return std::array{"works", "degraded", "rejected", "unknown"}.at(static_cast<size_t>(verdict));
}

const char* name_of(Check::Status status) {
  return std::array{"ok", "note", "unknown", "problem"}.at(static_cast<size_t>(status));
}

const char* name_of(kfdkit_xnack xnack) {
  switch (xnack) {
    case KFDKIT_XNACK_BY_DEFAULT:
      return "by-default";
    case KFDKIT_XNACK_ON_REQUEST:
      return "per-process";
    case KFDKIT_XNACK_PER_BOOT:
      return "per-boot";
    case KFDKIT_XNACK_NEVER:
      break;
  }
  return "never";
}

const char* role_of(const Hop& hop) {
  if (hop.device->is_amd_gpu())
    return "GPU";
  switch (hop.device->express.value_or(Express{}).role) {
    case Express::Role::kRoot:
      return "root port";
    case Express::Role::kUpstream:
      return "upstream port";
    case Express::Role::kDownstream:
      return "downstream port";
    case Express::Role::kSwitchPort:
      return "switch port";
    default:
      return "bridge";
  }
}

// Only the bits that count at this hop, as `lspci -vv` spells them.
std::string bits_of(const Hop& hop) {
  if (!hop.device->express)
    return hop.device->answers ? "unreadable" : "all ones";
  const Express& port = *hop.device->express;
  const auto sign = [](std::optional<bool> bit) {
    return !bit.has_value() ? '?' : *bit ? '+' : '-';
  };
  switch (port.role) {
    case Express::Role::kRoot:
      return fmt::format("32bit{} 64bit{}", sign(port.completes_32), sign(port.completes_64));
    case Express::Role::kUpstream:
    case Express::Role::kSwitchPort:
      return fmt::format("Routing{} EgressBlck{}", sign(port.routes_atomics),
                         sign(port.blocks_egress));
    case Express::Role::kDownstream:
      return fmt::format("Routing{}", sign(port.routes_atomics));
    case Express::Role::kEndpoint:
    case Express::Role::kIntegrated:
      return fmt::format("ReqEn{}", sign(port.requests_atomics));
    case Express::Role::kConventional:
      return "plain PCI";
    default:
      return "";
  }
}

std::string id_of(const PciDevice& device) {
  if (!device.vendor_id || !device.device_id)
    return "";
  return fmt::format("{:04x}:{:04x}", *device.vendor_id, *device.device_id);
}

std::string name_of(const Gpu& gpu) {
  const PciDevice& device = *gpu.device;
  if (const auto name =
          device.device_id ? pci_device_name(kAmdGraphicsVendor, *device.device_id) : std::nullopt)
    return *name;
  return !device.name.empty() ? device.name : std::string(gpu.chip ? gpu.chip->name : "AMD GPU");
}

std::optional<TargetReleases> releases_of(const Gpu& gpu) {
  const bool is_never_taken = gpu.chip && gpu.chip->support == Chip::Support::kNever;
  return gpu.gfx() && !is_never_taken ? releases_for(*gpu.gfx()) : std::nullopt;
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json ids_of(const NodeList& nodes) {
  Json ids = Json::array();
  for (const TopologyNode* node : nodes)
    ids.push_back(node->id);
  return ids;
}

Json releases_json(const std::optional<TargetReleases>& releases) {
  if (!releases)
    return {};
  const auto text = [](const std::optional<Release>& release) {
    return release ? Json(release->text()) : Json();
  };
  return {
      {"runs_from", text(releases->runs_from)},
      {"runs_until", text(releases->runs_until)},
      {"supported_from", text(releases->supported_from)},
      {"supported_until", text(releases->supported_until)},
      {"override",
       releases->overrides.empty() ? Json() : Json(releases->overrides.front().override_value())}};
}

Json gpu_json(const Gpu& gpu) {
  Json path = Json::array();
  for (const Hop& hop : gpu.path) {
    path.push_back({{"address", hop.device->address.text()},
                    {"id", text_or_null(id_of(*hop.device))},
                    {"role", role_of(hop)},
                    {"bits", bits_of(hop)},
                    {"fault", text_or_null(hop.fault)}});
  }
  const std::optional<Gfx> gfx = gpu.gfx();
  const kfdkit_target* target = gfx ? find_target(*gfx) : nullptr;
  const Atomics& atomics = gpu.atomics;
  return {{"address", gpu.device->address.text()},
          {"id", text_or_null(id_of(*gpu.device))},
          {"name", name_of(gpu)},
          {"gfx", gfx ? Json(gfx->name()) : Json()},
          {"generation", target ? Json(target->architecture) : Json()},
          {"wave_size", target ? Json(target->cu->wave_size) : Json()},
          {"xnack", target ? Json(name_of(target->xnack)) : Json()},
          {"kfd_node", gpu.nodes.empty() ? Json() : Json(gpu.nodes.front()->id)},
          {"kfd_nodes", ids_of(gpu.nodes)},
          {"rocm", releases_json(releases_of(gpu))},
          {"atomics",
           {{"verdict", name_of(atomics.verdict)},
            {"blocked_by", atomics.blocked_by ? Json(atomics.blocked_by->text()) : Json()},
            {"reason", atomics.reason},
            {"effect", text_or_null(atomics.effect)},
            {"advice", text_or_null(atomics.advice)}}},
          {"path", path}};
}

Json diagnosis_json(const Diagnosis& diagnosis) {
  Json json = {{"gpus", Json::array()}, {"checks", Json::array()}};
  for (const Gpu& gpu : diagnosis.gpus)
    json["gpus"].push_back(gpu_json(gpu));
  for (const Check& check : diagnosis.checks) {
    json["checks"].push_back({{"layer", check.layer},
                              {"status", name_of(check.status)},
                              {"finding", check.finding},
                              {"advice", text_or_null(check.advice)}});
  }
  json["hip_devices"] = diagnosis.hip_devices ? ids_of(*diagnosis.hip_devices) : Json();
  Json& unread = json["unread_lines"] = Json::array();
  for (const UnreadLine& line : diagnosis.unread_lines)
    unread.push_back(
        {{"file", diagnosis.inputs[line.input]}, {"line", line.number}, {"text", line.text}});
  return json;
}

std::string explain_releases(const TargetReleases& releases) {
  std::string text =
      releases.runs_until  ? fmt::format("it runs up to ROCm {}", releases.runs_until->text())
      : releases.runs_from ? fmt::format("it runs from ROCm {}", releases.runs_from->text())
                           : "current releases still run it";
  if (releases.supported_until)
    text += fmt::format(", and AMD supported this target from {} to {}",
                        releases.supported_from->text(), releases.supported_until->text());
  else if (releases.supported_from)
    text += fmt::format(", and AMD supports this target from {}", releases.supported_from->text());
  else
    text += fmt::format(", but no release up to {} has AMD's support for this target",
                        kNewestRelease.text());
  // Most installed libraries are older than the support for such a target.
  if (!releases.overrides.empty() &&
      releases.supported_from.value_or(kNewestRelease) >= Release{7, 0}) {
    text += fmt::format(
        ". If a library has no code for it, set HSA_OVERRIDE_GFX_VERSION={} to use the code for {}",
        releases.overrides.front().override_value(), releases.overrides.front().name());
  }
  return text;
}

std::string explain_target(const Gpu& gpu) {
  const std::optional<Gfx> gfx = gpu.gfx();
  if (!gfx && gpu.chip && gpu.chip->support == Chip::Support::kNever)
    return fmt::format("none: {} is older than GCN", gpu.chip->name);
  if (!gfx)
    return fmt::format("unknown: this {} is not among the chips that kfdctl knows",
                       gpu.device->device_id ? "id" : "name");
  const kfdkit_target* target = find_target(*gfx);
  if (!target)
    return fmt::format("{}: not among the targets that kfdctl knows", gfx->name());
  return fmt::format("{}: {}, waves of {}, XNACK {}", target->name, target->architecture,
                     target->cu->wave_size, name_of(target->xnack));
}

// `step` is how much further each hop is indented than the last.
std::vector<Strings> draw_path(const std::vector<Hop>& path, size_t step) {
  std::vector<Strings> rows;
  for (const Hop& hop : path) {
    const std::string branch =
        rows.empty() ? "" : std::string(step * (rows.size() - 1), ' ') + "`- ";
    rows.push_back({rows.empty() ? "  path   " : "", branch + hop.device->address.text(),
                    role_of(hop), bits_of(hop), hop.fault.empty() ? "" : "<- " + hop.fault});
  }
  return rows;
}

void print_gpu(const Gpu& gpu) {
  const auto field = [](std::string_view label, const std::string& text) {
    if (!text.empty())
      print_paragraph(fmt::format("  {:<9}", label), text);
  };
  const std::string id = id_of(*gpu.device);
  print_paragraph(gpu.device->address.text() + "  ",
                  name_of(gpu) + (id.empty() ? "" : fmt::format(" [{}]", id)));
  field("target", explain_target(gpu));
  if (const std::optional<TargetReleases> releases = releases_of(gpu))
    field("rocm", explain_releases(*releases));
  const std::vector<Strings> stairs = draw_path(gpu.path, 3);
  print_table(table_width(stairs) <= kColumns ? stairs : draw_path(gpu.path, 0));
  field("atomics", fmt::format("{}: {}", name_of(gpu.atomics.verdict), gpu.atomics.reason));
  field("effect", gpu.atomics.effect);
  field("advice", gpu.atomics.advice);
  fmt::print("\n");
}

void print_summary(const std::vector<Gpu>& gpus) {
  std::map<PciAddress, Strings> blocked;
  size_t working = 0;
  for (const Gpu& gpu : gpus) {
    working += gpu.atomics.verdict == AtomicsVerdict::kWorks;
    if (gpu.atomics.blocked_by)
      blocked[*gpu.atomics.blocked_by].push_back(gpu.device->address.text());
  }
  fmt::print("Atomics are known to work on {} of {} GPUs.\n", working, gpus.size());
  for (const auto& [port, victims] : blocked) {
    print_paragraph(fmt::format("  {} blocks {}: ", port.text(), victims.size()),
                    fmt::format("{}", fmt::join(victims, ", ")));
  }
}

// Prints the start of the first few lines that were not understood. The JSON output has them all.
void print_unread_lines(const Diagnosis& diagnosis, size_t indent) {
  constexpr size_t kMostLines = 10;
  const std::vector<UnreadLine>& lines = diagnosis.unread_lines;
  for (const UnreadLine& line : std::span(lines).first(std::min(lines.size(), kMostLines))) {
    const std::string file = diagnosis.inputs.size() > 1 ? diagnosis.inputs[line.input] + ':' : "";
    const std::string text =
        fmt::format("{}{}: {}", file, line.number, line.text.substr(0, 4 * kColumns));
    fmt::print("{:{}}{:.{}}\n", "", indent, printable(text), kColumns - indent);
  }
  if (lines.size() > kMostLines)
    fmt::print("{:{}}and {} more, which --json lists\n", "", indent, lines.size() - kMostLines);
}

}  // namespace

void print_diagnosis(const Diagnosis& diagnosis, bool json) {
  if (json) {
    print_json(diagnosis_json(diagnosis));
    return;
  }
  for (const Gpu& gpu : diagnosis.gpus)
    print_gpu(gpu);
  if (diagnosis.gpus.size() > 1) {
    print_summary(diagnosis.gpus);
    fmt::print("{}", diagnosis.checks.empty() ? "" : "\n");
  }
  constexpr size_t kStatusColumns = 9;
  constexpr size_t kLayerColumns = 13;
  for (const Check& check : diagnosis.checks) {
    const std::string label = fmt::format("{:<{}}{:<{}}", name_of(check.status), kStatusColumns,
                                          check.layer, kLayerColumns);
    print_paragraph(label, check.finding);
    if (!check.advice.empty())
      print_paragraph(fmt::format("{:>{}}", "-> ", label.size()), check.advice);
  }
  print_unread_lines(diagnosis, kStatusColumns + kLayerColumns);
}

}  // namespace kfdctl
