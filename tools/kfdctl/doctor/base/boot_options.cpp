// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/base/boot_options.h"

#include <fmt/core.h>

#include "tools/kfdctl/base/text.h"

namespace kfdctl {

std::string keep_gpu_options(std::string_view command_line) {
  std::string kept;
  // What follows "--" is for init.
  for (std::string_view rest = command_line.substr(0, command_line.find(" -- ")); !rest.empty();) {
    std::string_view value = take_word(rest);
    const std::string_view name = take_until(value, '=');
    if (name == "nomodeset")  // with any value, even 0
      kept += "nomodeset ";
    while ((name == "module_blacklist" || name == "modprobe.blacklist" ||
            name == "rd.driver.blacklist") &&
           !value.empty()) {
      if (take_until(value, ',') == "amdgpu")
        kept += fmt::format("{}=amdgpu ", name);
    }
  }
  return kept;
}

std::optional<Check> explain_blacklist(std::string_view command_line) {
  const std::string options = keep_gpu_options(command_line);
  for (std::string_view rest = options; !rest.empty();) {
    if (std::string_view option = take_word(rest); contains(option, "=")) {
      return Check{
          "driver", Check::Status::kProblem,
          fmt::format("the kernel was booted with amdgpu in {}=, which keeps it from loading",
                      take_until(option, '=')),
          kRemoveBlacklist, Check::Cause::kBlacklist};
    }
  }
  return std::nullopt;
}

std::optional<Check> explain_nomodeset(std::string_view command_line) {
  if (!contains(keep_gpu_options(command_line), "nomodeset"))
    return std::nullopt;
  return Check{"driver", Check::Status::kProblem,
               "the kernel was booted with nomodeset, with which amdgpu refuses graphics cards",
               kRemoveNomodeset, Check::Cause::kNomodeset};
}

}  // namespace kfdctl
