// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/log/explanations.h"

#include <fmt/core.h>

#include <algorithm>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/base/boot_options.h"

namespace kfdctl {
namespace {

using enum Check::Status;
using Kind = LogTopic::Kind;

std::optional<Check> explain_command_line(const LogMessage& message) {
  const std::string_view options = find_command_line(message).value_or("");
  const std::optional<Check> blacklist = explain_blacklist(options);
  return blacklist ? blacklist : explain_nomodeset(options);
}

// A line without a log prefix may be a kernel message whose prefix was cut off, or a person's
// sentence that uses the same words. It counts as a message if it starts with the phrase or names
// its source.
bool is_by_the_kernel(const LogMessage& message, std::string_view phrase) {
  static constexpr std::string_view kSources[] = {"amdgpu:", "kfd:",      "[drm",     "[amdgpu]",
                                                  "avc:",    "hv_vmbus:", "Lockdown:"};
  return message.has_log_prefix || message.squeezed.starts_with(phrase) || message.gpu_address() ||
         find_device_id(message) ||
         std::ranges::any_of(kSources, [&message](std::string_view source) {
           return contains(message.squeezed, source);
         });
}

// Whether the line starts with "Linux version". Other messages have those words in the middle, and
// so may the text of a report that directly follows its log and looks like a wrapped message.
bool starts_boot(const LogMessage& message) {
  const std::string_view line = message.lines.front()->text;
  const size_t at = line.find("Linux version");
  const std::string_view prefix = trim(line.substr(0, at));
  return at != line.npos &&
         (prefix.empty() || !std::isalpha(static_cast<unsigned char>(prefix.back())));
}

bool meets(LogTopic::Condition condition, const LogMessage& message) {
  using enum LogTopic::Condition;
  const std::string_view text = message.squeezed;
  switch (condition) {
    case kNotFromRadeon:
      return !contains(text, "radeon0") || contains(text, "amdgpu");
    case kFromAnyDriver:
      return true;
    case kNamesAmdgpu:
      return contains(text, "amdgpu");
    case kHasGpuAddress:
      return message.gpu_address().has_value();
    case kHasGpuId:
      return find_chip(find_device_id(message).value_or(0));
    case kStartsLine:
      return starts_boot(message);
    case kKeepsAmdgpuOut:
      return explain_command_line(message).has_value();
    case kIsFrameOfOops:  // a call trace marks stale stack entries with '?'
      return message.in_oops && contains(text, "+0x") && !contains(text, "?");
    case kIsEnforcedDenial:
      return contains(text, "denied") && !contains(text, "permissive=1");
  }
  return false;
}

// In "skipped device 1002:731f, PCI rejects atomics 142<145", the numbers are the version of the
// MEC firmware and the oldest version that works without atomics, or 0 if none does. Older kernels
// print no numbers, and always require atomics.
Check explain_skip(std::string_view squeezed, const Chip* chip) {
  Check check{
      "", kProblem,
      "KFD skipped it, because its PCIe path does not carry atomics, so ROCm does not list it",
      kFindThePort, Check::Cause::kUnknownPort};
  std::string_view versions = *text_after(squeezed, "PCIrejectsatomics");
  const auto needs = number_after(versions, "<");
  const auto has = parse_number(take_until(versions, '<'));
  if (has && needs > 0U) {
    check.finding +=
        fmt::format(". Its MEC firmware is {}; from {} on it can do without them", *has, *needs);
    check.advice = "install a newer linux-firmware (Debian: firmware-amd-graphics) and restart";
    check.cause = Check::Cause::kOther;
  }
  const kfdkit_target* target = chip ? find_target(chip->gfx) : nullptr;
  if (chip && (chip->integrated || (!has && target && target->mec_without_atomics))) {
    check.finding += ". Newer kernels take this chip without them";
    check.advice = kUpdateLinux;
    check.cause = Check::Cause::kOther;
  }
  return check;
}

// "GC IP 0b0004  not supported in kfd", "VERDE  not supported in kfd", "VEGA20 VF not supported..."
Check explain_lack_of_support(std::string_view squeezed, const Chip* chip) {
  if (contains(squeezed, "VFnotsupported"))
    return {"", kProblem, "KFD takes no virtual function of this chip", kPassWholeGpu};
  std::string_view name = squeezed.substr(0, squeezed.find("notsupportedinkfd"));
  name.remove_prefix(name.rfind(':') + 1);
  if (!chip)
    chip = find_chip_by_name(name);
  const std::string which = chip ? std::string(chip->name) : "this chip";
  if (chip && chip->support == Chip::Support::kNever)
    return {"", kLosesGpu, fmt::format("KFD never takes {}", which), kUseMesa};
  if (chip && chip->support == Chip::Support::kExperimental)
    return {"", kLosesGpu, fmt::format("KFD takes {} only as an experiment", which),
            kAllowExperiments};
  if (!chip && !name.starts_with("GCIP"))
    return {"", kProblem, "this kernel's KFD has no support for the chip", kNameTheChip,
            Check::Cause::kUnknownChip};
  return {"", kProblem, fmt::format("this kernel's KFD has no support for {}", which),
          kUpdateLinux};
}

Check explain_missing_firmware(std::string_view squeezed) {
  constexpr size_t kLongestName = 60;
  const std::string_view quoted = text_after(squeezed, "firmware\"").value_or("");
  std::string_view file = text_after(squeezed, "amdgpu/").value_or(quoted).substr(0, kLongestName);
  file = contains(file, ".bin") ? file.substr(0, file.find(".bin")) : "";
  // amdgpu tries these first, and does without them.
  const bool optional = std::ranges::any_of(
      std::initializer_list<std::string_view>{"_mes_2", "_pfp_2", "_me_2", "_ce_2", "_mec_2",
                                              "_mec2_2", "_cap", "_ip_discovery"},
      [file](std::string_view end) { return file.ends_with(end); });
  // Some kernels start without the firmware of the trusted applications (_ta). The rest of the log
  // tells whether this kernel did.
  const Check::Status status = optional || file.starts_with("isp_") ? kNote
                               : file.ends_with("_ta")              ? kUnknown
                                                                    : kProblem;
  return {"", status,
          file.empty() ? "its firmware is missing"
                       : fmt::format("the firmware amdgpu/{}.bin is missing", file),
          "install a linux-firmware that has it (Debian: firmware-amd-graphics), rebuild the "
          "initramfs and restart"};
}

// "works without atomics: PCIe atomics are blocked by 4b46:01:00.0: the root port does not ..."
Check explain_our_verdict(const LogMessage& message) {
  return {"", kProblem,
          fmt::format("{}, because PCIe atomics are blocked by{}",
                      contains(message.squeezed, "noKFDnode") ? "it gets no KFD node"
                                                              : "kernels that use hostcall fail",
                      text_after(message.text, "blocked by").value_or(" a port")),
          "leave the options root, switch and egress out of this virtual GPU's profile"};
}

}  // namespace

const LogTopic* topic_of(const LogMessage& message) {
  for (const LogTopic& topic : log_topics()) {
    for (const std::string_view phrase : topic.phrases) {
      if (contains(message.squeezed, phrase) && is_by_the_kernel(message, phrase) &&
          meets(topic.condition, message))
        return &topic;
    }
  }
  return nullptr;
}

std::optional<uint16_t> find_device_id(const LogMessage& message) {
  for (const std::string_view marker : {"device1002:", "0x1002:0x", "add[1002:", "DID"}) {
    if (const auto id = text_after(message.squeezed, marker); id && starts_with_shape(*id, "####"))
      return parse_number(id->substr(0, 4), 16);
  }
  return std::nullopt;
}

std::optional<std::string_view> find_command_line(const LogMessage& message) {
  const bool is_message = message.has_log_prefix || message.text.starts_with("Command line: ") ||
                          message.text.starts_with("Kernel command line: ");
  return is_message ? text_after(message.text, "ommand line: ") : std::nullopt;
}

Check explain_message(const LogTopic& topic, const LogMessage& message, const Chip* chip) {
  switch (topic.kind) {
    case Kind::kCommandLine:
      return *explain_command_line(message);
    case Kind::kAdded:
      if (chip && has_trait(chip->gfx, KFDKIT_NO_PCIE_ATOMICS)) {
        return {"", kProblem,
                "KFD has taken it, but never uses PCIe atomics on this chip, so kernels that use "
                "hostcall fail",
                kReplaceHawaii};
      }
      return {"", kOk, "KFD has taken it"};
    case Kind::kSkipped:
      if (chip && chip->integrated && has_trait(chip->gfx, KFDKIT_NEEDS_PCIE_ATOMICS))
        return {"", kLosesGpu,
                "KFD skipped it, since it asks PCIe atomics of this APU, which has no root port",
                kUseMesa};
      return explain_skip(message.squeezed, chip);
    case Kind::kNamesChip:  // only if KFD never takes it
    case Kind::kNotSupported:
      return explain_lack_of_support(message.squeezed, chip);
    case Kind::kFirmware:
      return explain_missing_firmware(message.squeezed);
    case Kind::kOurVerdict:
      return explain_our_verdict(message);
    default:
      return {"", topic.status, topic.finding, std::string(topic.advice), topic.cause};
  }
}

}  // namespace kfdctl
