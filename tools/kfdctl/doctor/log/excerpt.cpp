// SPDX-License-Identifier: MIT
#include "tools/kfdctl/doctor/log/excerpt.h"

#include <fmt/core.h>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/log/explanations.h"
#include "tools/kfdctl/doctor/log/faults.h"

namespace kfdctl {

std::string keep_gpu_messages(std::string log) {
  using Kind = LogTopic::Kind;
  using Subject = LogTopic::Subject;
  constexpr size_t kMostAboutWork = 500;  // a fault can repeat without end
  PastedLines lines = read_paste(std::move(log), "the kernel's log");
  std::string kept;
  size_t about_work = 0;
  std::optional<PciAddress> current;
  for_each_log_message(lines, [&](const LogMessage& message) {
    const LogTopic* topic = topic_of(message);
    const std::optional<PciAddress> address = message.gpu_address();
    const bool wanted = topic && topic->kind != Kind::kNewBoot && topic->kind != Kind::kHarmless &&
                        !contains(message.text, "avc:") && topic->kind != Kind::kCommandLine;
    if (wanted && (topic->subject != Subject::kRunningGpu || ++about_work <= kMostAboutWork))
      kept += fmt::format("{}{}\n", topic->kind == Kind::kCrash ? "Oops: " : "",
                          without_process(message.text));
    else if (address && address != current)
      kept += fmt::format("amdgpu {}:\n", address->text());
    current = address ? address : current;
  });
  return kept;
}

}  // namespace kfdctl
