// SPDX-License-Identifier: MIT
// amdgpu's lines name a GPU by its PCI address, while KFD's lines name it by its ids or not at all.
// Linux starts one GPU at a time, so a KFD line is attributed to the address that amdgpu named
// last.
#include "tools/kfdctl/doctor/log/reader.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/kfdctl/base/text.h"
#include "tools/kfdctl/doctor/base/boot_options.h"
#include "tools/kfdctl/doctor/log/explanations.h"
#include "tools/kfdctl/doctor/log/faults.h"
#include "tools/kfdctl/doctor/log/messages.h"
#include "tools/kfdctl/doctor/log/topics.h"
#include "tools/kfdctl/gpu/chips.h"

namespace kfdctl {
namespace {

using enum Check::Status;
using Kind = LogTopic::Kind;
using Subject = LogTopic::Subject;
using Start = LogHistory::Start;
using Event = LogHistory::Event;

class LogReader {
 public:
  void read(const LogMessage& message) {
    const LogTopic* topic = topic_of(message);
    follow_boots(topic, message);
    if (!topic && !message.has_log_prefix)
      return;
    ++messages_;
    const std::optional<PciAddress> address = message.gpu_address();
    const std::string words = lower_case(message.squeezed);
    const bool is_unexplained =
        !topic && (address || has_any_word(words, {"amdgpu:", "[amdgpu]", "kfdkfd:"}));
    has_unexplained_error_ |= is_unexplained && has_any_word(words, {"error", "fail"});
    if (!is_unexplained || !has_any_word(words, {"error", "fail", "can't", "cannot", "unable",
                                                 "timeout", "timedout", "notdone", "nomore", "rip:",
                                                 "invalid", "notready", "shouldnot", "stuck"})) {
      for (PastedLine* line : message.lines)
        line->understood = true;
    }
    const bool running = topic && topic->subject == Subject::kRunningGpu;
    if (address && !running)
      turn_to(*address);
    if (topic && topic->kind != Kind::kNewBoot && topic->kind != Kind::kLoaded)
      record(*topic, message);
  }

  LogReading finish() {
    return {.messages = messages_,
            .has_unexplained_error = has_unexplained_error_,
            .allows_experiments = boot().allows_experiments,
            .findings = weigh_history(history_)};
  }

 private:
  LogHistory::Boot& boot() { return history_.boots.back(); }

  static bool has_any_word(std::string_view text, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words,
                               [text](std::string_view word) { return contains(text, word); });
  }

  // /proc/version has the same words as the first message of a boot. Without a timestamp, those
  // words start a boot only if the second message, the command line, follows them.
  void follow_boots(const LogTopic* topic, const LogMessage& message) {
    const std::optional<std::string_view> options = find_command_line(message);
    const bool is_new_boot = topic && topic->kind == Kind::kNewBoot;
    const bool follows_version =
        std::exchange(after_bare_version_, is_new_boot && !message.has_log_prefix);
    if (is_new_boot ? message.has_log_prefix : follows_version && options) {
      history_.boots.emplace_back();
      has_unexplained_error_ = false;
      current_ = kNoGpu;
    }
    if (options) {
      boot().allows_experiments |= contains(*options, "amdgpu.exp_hw_support=1");
      if (const std::optional<Check> nomodeset = explain_nomodeset(*options))
        boot().nomodeset = nomodeset;
    }
    if (topic && topic->kind == Kind::kLoaded) {
      ++boot().loads;
      current_ = kNoGpu;
    }
  }

  size_t begin_start(std::optional<PciAddress> address) {
    history_.starts.push_back(
        {.address = address, .boot = history_.last_boot(), .loads = boot().loads});
    if (address)
      history_.latest[*address] = history_.starts.size() - 1;
    return history_.starts.size() - 1;
  }

  // Makes `address` the current GPU. Older kernels print the chip, or a cause of failure, in
  // earlier lines that have no address.
  void turn_to(const PciAddress& address) {
    Start& current = history_.starts[current_];
    const bool awaits_address =
        !current.address && !current.decided &&
        (current.named || (!current.causes.empty() && !find_live_start(address)));
    if (awaits_address) {
      current.address = address;
      history_.latest[address] = current_;
    } else {
      current_ = start_at(address);
    }
  }

  // A GPU's last start, unless the GPU or the module has been removed since. amdgpu also removes a
  // GPU whose start has failed, and only then gives the errno.
  std::optional<size_t> find_live_start(const PciAddress& address) {
    const auto known = history_.latest.find(address);
    if (known == history_.latest.end())
      return std::nullopt;
    const Start& start = history_.starts[known->second];
    const bool is_over = start.boot != history_.last_boot() || start.loads != boot().loads ||
                         (start.removed && !start.has(Kind::kFailedStart));
    return is_over ? std::nullopt : std::optional(known->second);
  }

  size_t start_at(const PciAddress& address) {
    const std::optional<size_t> live = find_live_start(address);
    return live ? *live : begin_start(address);
  }

  // The index of the Start that a message belongs to.
  size_t find_start(const LogTopic& topic, const LogMessage& message) {
    const std::optional<PciAddress> address = message.gpu_address();
    if (topic.subject == Subject::kRunningGpu && address)
      return start_at(*address);
    const std::optional<uint16_t> id = find_device_id(message);
    if (topic.kind == Kind::kHeldForGuest) {
      const size_t held = begin_start(std::nullopt);
      history_.starts[held].device_id = id;
      return held;
    }
    if (topic.subject != Subject::kStartOfGpu)
      return kNoGpu;
    const Start& current = history_.starts[current_];
    const bool is_verdict = topic.kind == Kind::kAdded || topic.kind == Kind::kSkipped;
    const bool is_another = id && current.device_id && id != current.device_id;
    // amdgpu refuses some GPUs before it has named them.
    const bool is_refusal = topic.kind == Kind::kPlain && !address && current.added;
    if (current_ == kNoGpu || is_another || is_refusal || (is_verdict && current.decided) ||
        (topic.kind == Kind::kNamesChip && (current.named || current.decided)))
      current_ = begin_start(address);
    if (id)
      history_.starts[current_].device_id = id;
    return current_;
  }

  void record(const LogTopic& topic, const LogMessage& message) {
    if (topic.kind == Kind::kFaultDetail) {
      // An excerpt may start after the first line of its fault.
      if (open_fault_)
        history_.events[*open_fault_].fault->add_detail(message);
      else if (!has_fault_ && contains(message.squeezed, "ataddress"))
        record(page_fault_topic(), message);
      return;
    }
    const size_t index = find_start(topic, message);
    Start& start = history_.starts[index];
    start.named |= topic.kind == Kind::kNamesChip;
    start.running |= topic.kind == Kind::kStarted;
    start.added |= topic.kind == Kind::kAdded;
    start.removed |= topic.kind == Kind::kRemoved;
    if (topic.kind == Kind::kFailedStart) {
      has_unexplained_error_ = false;  // the earlier errors are explained by this failure
      if (const std::optional<uint64_t> error = number_after(message.text, "error -"))
        start.error = error;
    }
    has_fault_ |= topic.kind == Kind::kFault;
    // radeon names its chips in the same words.
    if (topic.subject == Subject::kStartOfGpu && topic.kind != Kind::kNamesChip)
      boot().has_driver = true;
    if (topic.kind == Kind::kAdded) {
      boot().has_gpu = true;
      boot().allows_experiments |=
          start.chip() && start.chip()->support == Chip::Support::kExperimental;
      has_unexplained_error_ = false;
    }
    start.decided |= topic.kind == Kind::kAdded || topic.kind == Kind::kSkipped ||
                     topic.kind == Kind::kNotSupported || topic.kind == Kind::kFailedStart;
    const bool is_never_taken = start.chip() && start.chip()->support == Chip::Support::kNever;
    if ((topic.kind == Kind::kNamesChip && !is_never_taken) || topic.kind == Kind::kStarted ||
        topic.kind == Kind::kHarmless)
      return;

    Event event{.topic = &topic,
                .start = index,
                .check = explain_message(topic, message, start.chip()),
                .boot = history_.last_boot()};
    if (topic.kind == Kind::kFault)
      event.fault = PageFault(message);
    if (event.check.cause == Check::Cause::kNomodeset)
      boot().nomodeset = event.check;
    if (event.check.status >= kProblem && topic.subject == Subject::kStartOfGpu)
      start.causes.insert(topic.kind);
    const std::string detail = event.fault ? event.fault->context() : event.check.finding;
    const auto [seen, is_new] =
        seen_.try_emplace({index, history_.last_boot(), detail}, history_.events.size());
    if (event.fault)
      open_fault_ = is_new ? std::optional(seen->second) : std::nullopt;
    if (is_new)
      history_.events.push_back(std::move(event));
    else
      ++history_.events[seen->second].count;
  }

  static constexpr size_t kNoGpu = 0;

  LogHistory history_;
  size_t current_ = kNoGpu;
  bool after_bare_version_ = false;
  bool has_fault_ = false;
  bool has_unexplained_error_ = false;
  std::map<std::tuple<size_t, size_t, std::string>, size_t> seen_;  // by start, boot and text
  std::optional<size_t> open_fault_;  // the event that lines of detail belong to
  size_t messages_ = 0;
};

}  // namespace

LogReading read_kernel_log(PastedLines& lines) {
  LogReader reader;
  for_each_log_message(lines, [&reader](const LogMessage& message) { reader.read(message); });
  return reader.finish();
}

}  // namespace kfdctl
