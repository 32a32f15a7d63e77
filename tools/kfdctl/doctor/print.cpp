// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "tools/kfdctl/doctor/doctor.h"
#include "tools/kfdctl/output.h"

namespace kfdctl {
namespace {

const char* name_of(Verdict verdict) {
  return std::array{"works", "degraded", "rejected", "unknown"}.at(static_cast<size_t>(verdict));
}

const char* name_of(Check::Status status) {
  return std::array{"ok", "note", "unknown", "problem"}.at(static_cast<size_t>(status));
}

const char* role_of(const Hop& hop) {
  if (hop.device->is_amd_gpu())
    return "GPU";
  switch (hop.express.value_or(Express{}).role) {
    case Express::Role::kRoot:
      return "root port";
    case Express::Role::kUpstream:
      return "upstream port";
    case Express::Role::kDownstream:
      return "downstream port";
    default:
      return "bridge";
  }
}

// Only the bits that count at this hop, as `lspci -vv` spells them.
std::string bits_of(const Hop& hop) {
  if (!hop.express)
    return "unreadable";
  const Express& port = *hop.express;
  const auto sign = [](bool set) { return set ? '+' : '-'; };
  switch (port.role) {
    case Express::Role::kRoot:
      return fmt::format("32bit{} 64bit{}", sign(port.completes_32), sign(port.completes_64));
    case Express::Role::kUpstream:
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
  return fmt::format("{:04x}:{:04x}", device.vendor_id(), device.device_id());
}

std::string name_of(const Gpu& gpu) {
  return pci_device_name(*gpu.device).value_or(std::string(gpu.chip ? gpu.chip->name : "AMD GPU"));
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json gpu_json(const Gpu& gpu) {
  Json path = Json::array();
  for (const Hop& hop : gpu.path) {
    path.push_back({{"address", hop.device->address.text()},
                    {"id", id_of(*hop.device)},
                    {"role", role_of(hop)},
                    {"bits", bits_of(hop)},
                    {"fault", text_or_null(hop.fault)}});
  }
  const std::optional<Gfx> gfx = gpu.gfx();
  const Atomics& atomics = gpu.atomics;
  return {{"address", gpu.device->address.text()},
          {"id", id_of(*gpu.device)},
          {"name", name_of(gpu)},
          {"gfx", gfx ? Json(gfx->name()) : Json()},
          {"generation", gfx ? Json(gfx->generation()) : Json()},
          {"wave_size", gfx ? Json(gfx->wave_size()) : Json()},
          {"xnack", gfx ? Json(gfx->xnack()) : Json()},
          {"kfd_node", gpu.node ? Json(gpu.node->id) : Json()},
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
  return json;
}

std::string explain_target(const std::optional<Gfx>& gfx) {
  if (!gfx)
    return "unknown: this id is not among the chips that kfdctl knows, from GCN 3 to RDNA 4 and "
           "CDNA 4";
  return fmt::format("{}: {}, waves of {}, XNACK {}", gfx->name(), gfx->generation(),
                     gfx->wave_size(), gfx->xnack());
}

void print_gpu(const Gpu& gpu) {
  const auto field = [](std::string_view label, const std::string& text) {
    if (!text.empty())
      print_paragraph(fmt::format("  {:<9}", label), text);
  };
  fmt::print("{}  {} [{}]\n", gpu.device->address.text(), name_of(gpu), id_of(*gpu.device));
  field("target", explain_target(gpu.gfx()));
  std::vector<Strings> rows;
  for (const Hop& hop : gpu.path) {
    const std::string branch = rows.empty() ? "" : std::string(3 * (rows.size() - 1), ' ') + "`- ";
    rows.push_back({rows.empty() ? "  path   " : "", branch + hop.device->address.text(),
                    role_of(hop), bits_of(hop), hop.fault.empty() ? "" : "<- " + hop.fault});
  }
  print_table(rows);
  field("atomics", fmt::format("{}: {}", name_of(gpu.atomics.verdict), gpu.atomics.reason));
  field("effect", gpu.atomics.effect);
  field("advice", gpu.atomics.advice);
  fmt::print("\n");
}

void print_summary(const std::vector<Gpu>& gpus) {
  std::map<PciAddress, Strings> blocked;
  size_t working = 0;
  for (const Gpu& gpu : gpus) {
    working += gpu.atomics.verdict == Verdict::kWorks;
    if (gpu.atomics.blocked_by)
      blocked[*gpu.atomics.blocked_by].push_back(gpu.device->address.text());
  }
  fmt::print("Atomics are known to work on {} of {} GPUs.\n", working, gpus.size());
  for (const auto& [port, victims] : blocked) {
    print_paragraph(fmt::format("  {} blocks {}: ", port.text(), victims.size()),
                    fmt::format("{}", fmt::join(victims, ", ")));
  }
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
  for (const Check& check : diagnosis.checks) {
    const std::string label = fmt::format("{:<9}{:<13}", name_of(check.status), check.layer);
    print_paragraph(label, check.finding);
    if (!check.advice.empty())
      print_paragraph(fmt::format("{:>{}}", "-> ", label.size()), check.advice);
  }
}

}  // namespace kfdctl
