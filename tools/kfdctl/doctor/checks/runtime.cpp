// SPDX-License-Identifier: MIT
// If the runtime was started on the machine, its answer decides. The rules of the visibility
// variables and the table of releases explain that answer. For a copied machine, whose runtime is
// never run, they predict it.
#include <fmt/format.h>

#include <algorithm>

#include "tools/kfdctl/doctor/checks/checks.h"
#include "tools/kfdctl/doctor/machine/rocm_releases.h"
#include "tools/kfdctl/doctor/machine/visibility.h"

namespace kfdctl {
namespace {

using enum Check::Status;

std::string count_gpus(size_t count) {
  return fmt::format("{} GPU{}", count, count == 1 ? "" : "s");
}

class RuntimeChecker {
 public:
  explicit RuntimeChecker(Examination& examination)
      : examination_(examination),
        machine_(examination.machine),
        probe_(machine_.runtime),
        rocr_release_(release_of_rocr(machine_.rocm)),
        hip_release_(
            release_of_hip(machine_.rocm).value_or(rocr_release_.value_or(kNewestRelease))) {
    for (const Gpu& gpu : examination.gpus) {
      if (gpu.is_processor_graphics())
        integrated_.insert(gpu.nodes.begin(), gpu.nodes.end());
    }
  }

  void check() {
    report_thunk();
    const NodeList chosen = apply_rocr_variable();
    if (!check_start())
      return;
    accept_gpus(chosen);
    examination_.hip_gpus = apply_hip_variable();
    check_hip();
    check_integrated_gpu();
    if (const auto value = machine_.variable(kOpenClVariable))
      examination_.add(
          "visibility", kNote,
          fmt::format("{}={} chooses GPUs for OpenCL, but not for HIP", kOpenClVariable, *value));
  }

 private:
  void report_thunk() {
    if (!probe_.thunk_file.empty())
      examination_.add("thunk", kOk, probe_.thunk_file);
    else if (!probe_.runtime_file.empty())
      examination_.add("thunk", kNote,
                       "the runtime loads no libhsakmt, so it has its own built in");
  }

  // `source` says which GPUs the variable counts.
  void report_selection(const std::string& name, std::string_view runtime,
                        const Selection& selection, size_t offered, std::string_view source) {
    const std::string value = *machine_.variable(name);
    const std::string setting =
        value.empty() ? name + " is set but empty, which" : fmt::format("{}={}", name, value);
    const std::string bad =
        selection.bad_entry
            ? fmt::format(". It counts the {} {}, from 0, and stops at the entry '{}'",
                          count_gpus(offered), source, *selection.bad_entry)
            : "";
    if (selection.nodes.empty()) {
      examination_.add(
          "visibility", examination_.is_known_to_run() ? kNote : kProblem,
          fmt::format("{} {}{}", setting,
                      selection.fails ? fmt::format("keeps {} from starting", runtime)
                                      : fmt::format("leaves {} no GPU", runtime),
                      bad),
          fmt::format("unset {}, or set it to {}", name,
                      offered == 1 ? "0" : fmt::format("numbers from 0 to {}", offered - 1)));
    } else {
      examination_.add(
          "visibility", kNote,
          fmt::format("{} leaves {} {} of {}, KFD {}{}", setting, runtime, selection.nodes.size(),
                      count_gpus(offered), name_nodes(selection.nodes), bad));
    }
  }

  NodeList apply_rocr_variable() {
    const NodeList& gpus = examination_.thunk_gpus;
    const std::optional<std::string> value = machine_.variable(kRocrVariable);
    if (!value || gpus.empty())
      return gpus;
    const Selection selection = select_for_rocr(*value, gpus);
    report_selection(kRocrVariable, "ROCr", selection, gpus.size(), "that this process may open");
    return selection.nodes;
  }

  NodeList apply_hip_variable() {
    const NodeList& gpus = examination_.rocr_gpus;
    const std::optional<std::string> name = variable_for_hip(machine_, hip_release_);
    if (!name || gpus.empty())
      return gpus;
    const Selection selection = select_for_hip(*machine_.variable(*name), gpus, hip_release_);
    report_selection(*name, "HIP", selection, gpus.size(),
                     machine_.variable(kRocrVariable) ? fmt::format("that {} leaves", kRocrVariable)
                                                      : "of ROCr");
    if (name == kHipVariable && machine_.variable(kCudaVariable))
      examination_.add("visibility", kNote,
                       fmt::format("HIP ignores {} while {} is set", kCudaVariable, kHipVariable));
    return selection.nodes;
  }

  // The GPUs that keep ROCr from starting, if its release is too new for them or is not known.
  NodeList find_legacy_gpus() const {
    if (rocr_release_ && *rocr_release_ <= kLastReleaseForGfx8)
      return {};
    NodeList legacy;
    std::ranges::copy_if(
        examination_.thunk_gpus, std::back_inserter(legacy),
        [](const TopologyNode* node) { return has_trait(node->gfx(), KFDKIT_REFUSED_BY_ROCR_7); });
    return legacy;
  }

  void blame_legacy_gpus(const std::string& finding, const NodeList& legacy) {
    examination_.add(
        "runtime", kProblem,
        fmt::format("{}. ROCm 7.0 and later do not start, on any GPU, beside {}; no variable hides "
                    "it from them",
                    finding, describe(*legacy.front())),
        examination_.thunk_gpus.size() > legacy.size()
            ? advise_hiding(legacy)
            : fmt::format("use ROCm {} or older", kLastReleaseForGfx8.text()));
  }

  // Returns false if ROCr cannot start.
  bool check_start() {
    const std::string file = machine_.rocm.runtime_file;
    const std::string name =
        rocr_release_ ? fmt::format("{} (ROCm {})", file, rocr_release_->text()) : file;
    const NodeList legacy = find_legacy_gpus();
    if (!probe_.asked) {
      const std::string finding =
          file.empty() ? "this copy of a machine has no ROCr, and the one here is not asked"
                       : name + " is judged by its version, since a copy of a machine is never run";
      if (!legacy.empty())
        blame_legacy_gpus(finding, legacy);
      else
        examination_.add("runtime", kNote, finding,
                         "to have it tried, run 'kfdctl doctor --collect FILE' on that machine");
      return legacy.empty();
    }
    if (!probe_.load_error.empty()) {
      examination_.add(
          "runtime", kProblem, "cannot load ROCr: " + probe_.load_error,
          "install it (Debian: libhsa-runtime64-1), or add its folder to LD_LIBRARY_PATH");
      return false;
    }
    if (probe_.start_error.empty()) {
      examination_.add("runtime", kOk, name + (probe_.started ? " starts" : " loads"));
      return true;
    }
    const std::string finding = fmt::format("{} does not start: {}", name, probe_.start_error);
    if (examination_.thunk_gpus.empty() ||
        std::ranges::count(examination_.checks, kProblem, &Check::status))
      examination_.add("runtime", kNote,
                       finding + ". It reports most problems of the layers below in this way");
    else if (!legacy.empty())
      blame_legacy_gpus(finding, legacy);
    else
      examination_.add("runtime", kProblem, finding,
                       "run 'HSAKMT_DEBUG_LEVEL=7 rocminfo', which prints the call that fails");
    return false;
  }

  void accept_gpus(const NodeList& chosen) {
    std::map<std::string, std::string> agents;
    for (const Agent& agent : probe_.agents)
      agents[agent.address] = agent.name;
    for (const TopologyNode* node : chosen) {
      const Gfx target = presented_target(examination_, *node);
      const std::optional<Release> needed =
          releases_for(target).value_or(TargetReleases{}).runs_from;
      const bool is_too_old = rocr_release_ && needed > *rocr_release_;
      const auto agent = agents.find(node->address().text());
      if (probe_.started ? agent != agents.end()
                         : !is_too_old && (target == node->gfx() || releases_for(target))) {
        examination_.rocr_gpus.push_back(node);
        if (probe_.started)
          examination_.add("runtime", kOk,
                           fmt::format("it accepts {} as {}", agent->first, agent->second));
        continue;
      }
      const char* unasked = is_too_old ? "is too old for" : "would not list";
      std::string advice = "install a newer ROCm, whose ROCr knows this target";
      if (target != node->gfx())
        advice = fmt::format("unset the override, which makes it a {}", target.name());
      else if (is_too_old)
        advice = fmt::format("install ROCm {} or later", needed->text());
      examination_.add(
          "runtime", integrated_.contains(node) ? kLosesGpu : kProblem,
          fmt::format("it {} {}", probe_.started ? "does not list" : unasked, describe(*node)),
          advice);
    }
  }

  // HIP may give every partition of a GPU the address of function 0.
  NodeList find_hip_devices() const {
    std::multimap<std::string, const TopologyNode*> unused;
    const auto without_function = [](const std::string& address) {
      return lower_case(address.substr(0, address.find('.')));
    };
    for (const TopologyNode* node : examination_.rocr_gpus)
      unused.emplace(without_function(node->address().text()), node);
    NodeList nodes;
    for (const Agent& device : probe_.hip_devices) {
      const std::string key = without_function(device.address);
      if (const auto found = unused.lower_bound(key); found != unused.end() && found->first == key)
        nodes.push_back(unused.extract(found).mapped());
    }
    return nodes;
  }

  void check_hip() {
    NodeList& gpus = examination_.hip_gpus;
    const std::string& file = probe_.hip_file;
    const std::string advice = "run the program with AMD_LOG_LEVEL=3, which makes HIP print why";
    if (!probe_.started)
      return;
    if (file.empty()) {
      examination_.add("hip", kNote,
                       "no HIP library is on the loader's path, so a program must bring its own");
    } else if (!probe_.hip_answered) {
      examination_.add("hip", gpus.empty() ? kNote : kProblem,
                       fmt::format("{} does not start: {}", file, probe_.hip_error), advice);
      gpus.clear();
    } else if (const size_t found = probe_.hip_devices.size(); found < gpus.size()) {
      examination_.add("hip", kProblem,
                       fmt::format("{} finds {} of the {} that ROCr offers it", file, found,
                                   count_gpus(gpus.size())),
                       advice);
      gpus = find_hip_devices();
    } else {
      examination_.add("hip", found ? kOk : kNote,
                       fmt::format("{} finds {}", file, count_gpus(found)));
      if (found > gpus.size())
        gpus = find_hip_devices();
    }
  }

  void check_integrated_gpu() {
    const NodeList& gpus = examination_.hip_gpus;
    const auto integrated = std::ranges::find_if(
        gpus, [this](const TopologyNode* node) { return integrated_.contains(node); });
    const std::set<const TopologyNode*> visible(gpus.begin(), gpus.end());
    std::vector<size_t> cards;
    for (size_t index = 0; index < examination_.thunk_gpus.size(); ++index) {
      const TopologyNode* node = examination_.thunk_gpus[index];
      if (visible.contains(node) && !integrated_.contains(node))
        cards.push_back(index);
    }
    if (integrated == gpus.end() || cards.empty())
      return;
    const std::optional<std::string> other = variable_for_hip(machine_, hip_release_);
    examination_.add("visibility", kNote,
                     fmt::format("HIP's device {} is {}, which is part of the processor. Programs "
                                 "that use it, or every GPU, are slow or lack code for it",
                                 integrated - gpus.begin(), describe(**integrated)),
                     fmt::format("set {}={}{}", kRocrVariable, fmt::join(cards, ","),
                                 other ? " in place of " + *other : ""));
  }

  Examination& examination_;
  const Machine& machine_;
  const RuntimeProbe& probe_;
  std::optional<Release> rocr_release_;
  Release hip_release_;
  std::set<const TopologyNode*> integrated_;
};

}  // namespace

void check_runtime(Examination& examination) { RuntimeChecker(examination).check(); }

}  // namespace kfdctl
