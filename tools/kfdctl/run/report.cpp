// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run/report.h"

#include <sys/resource.h>
#include <sys/wait.h>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/output.h"
#include "tools/kfdctl/run/gpu_advice.h"

namespace kfdctl {
namespace {

void show(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

// Programs are always checked, because one without code for the GPU may still exit with 0.
// Libraries are checked only after a failure, because a library may be loaded and never called.
void name_fitting_gpu(const Outcome& outcome, const FileRecord& files, const RunOptions& options,
                      const Environment& environment) {
  std::vector<fs::path> code(files.programs.begin(), files.programs.end());
  if (outcome.status != 0)
    code.insert(code.end(), files.libraries.begin(), files.libraries.end());
  if (const auto advice = advise_on_gpu(code, options.gpus, &environment))
    complain(*advice);
}

void give_advice(const Outcome& outcome, const FileRecord& files, unsigned memory_mib) {
  if (outcome.log.ran_out_of_memory())
    complain(
        fmt::format("the guest ran out of its {} MiB of RAM; raise --memory, or if the program "
                    "fills the GPU, give that less VRAM, as in --gpu mi210:vram_mib=2048",
                    memory_mib));
  if (!files.first_refused.empty())
    complain(printable(fmt::format("{} is read-only in the guest; to write it, add --share {}",
                                   files.first_refused.native(), files.folder_to_share.native())));
}

void explain_lost_guest(const Outcome& outcome, unsigned memory_mib) {
  complain(outcome.started ? "the guest stopped before the command ended"
                           : "the guest did not start");
  if (outcome.launcher_status != SIGKILL)
    return show(outcome.launcher_messages + outcome.log.last_lines());
  complain(
      fmt::format("it was killed, as when the host or its cgroup runs out of RAM; it could "
                  "use {} MiB, which --memory sets",
                  memory_mib));
  if (hard_limit(RLIMIT_CPU) != RLIM_INFINITY)
    complain(
        "the hard limit on CPU time kills too, and counts the guest's kernel; set only the soft "
        "one, with 'ulimit -S -t'");
}

}  // namespace

int report_outcome(const Outcome& outcome, const FileRecord& files, const RunOptions& options,
                   const Environment& environment, unsigned memory_mib) {
  constexpr int kFailed = W_EXITCODE(kExitFailure, 0);

  for (const std::string& notice : outcome.notices)
    complain(notice);
  Strings failures = outcome.failures;
  if (!files.first_loss.empty())
    failures.push_back("cannot write what the command stored in " + printable(files.first_loss));
  for (const std::string& failure : failures)
    complain(failure);
  give_advice(outcome, files, memory_mib);
  if (options.driver == "ours")
    name_fitting_gpu(outcome, files, options, environment);

  if (!outcome.log.report().empty()) {
    complain("the guest's kernel reported a bug:");
    show(outcome.log.report());
    return kFailed;
  }
  if (outcome.timed_out) {
    complain(fmt::format("timed out after {} s", options.timeout_seconds));
    return W_EXITCODE(kExitTimedOut, 0);
  }
  if (outcome.interrupted_by)
    return W_EXITCODE(0, outcome.interrupted_by);
  if (!outcome.status)
    explain_lost_guest(outcome, memory_mib);
  else if (!outcome.started)
    show(outcome.log.last_lines());
  return outcome.status && failures.empty() ? *outcome.status : kFailed;
}

}  // namespace kfdctl
