// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tools/kfdctl/doctor/base/check.h"

namespace kfdctl {

// Something that Linux's GPU drivers report, with the phrases that any of their versions use for
// it.
struct LogTopic {
  // kPlain topics are fully described by their row of the table. The others get special handling.
  enum class Kind {
    kPlain,
    kNewBoot,
    kCommandLine,
    kLoaded,        // the amdgpu module was loaded
    kNamesChip,     // gives the ids of the GPU that is being started
    kAdded,         // KFD has taken the GPU
    kStarted,       // amdgpu has finished starting the GPU
    kRemoved,       // amdgpu lets go of the GPU, also after a failed start
    kNoAtomics,     // amdgpu found no PCIe atomics; KFD decides later
    kSkipped,       // KFD skipped the GPU for lack of atomics
    kNotSupported,  // this kernel's KFD does not support the chip
    kOurVerdict,    // kfdkit's module reports that atomics are blocked
    kHeldForGuest,
    kFirmware,
    kFailedStart,  // the start failed; other topics may give the cause
    kCrash,
    kFault,
    kFaultDetail,
    kHarmless,
  };
  enum class Subject {
    kStartOfDriver,  // names no GPU
    kStartOfGpu,     // without an address, it is about the GPU that is being started
    kRunningGpu,
  };

  // What a message must satisfy besides having a phrase, since other drivers, and people, use some
  // of the same words.
  enum class Condition {
    kNotFromRadeon,
    kFromAnyDriver,
    kNamesAmdgpu,
    kHasGpuAddress,
    kHasGpuId,
    kStartsLine,      // "Linux version" is at the start of its line
    kKeepsAmdgpuOut,  // the command line has nomodeset, or blacklists amdgpu
    kIsFrameOfOops,
    kIsEnforcedDenial,  // SELinux denied an access, and is not permissive
  };

  // Modifiers for the rows of the table.
  LogTopic only_if(Condition required) && {
    condition = required;
    return std::move(*this);
  }
  LogTopic caused_by(Check::Cause known) && {
    cause = known;
    return std::move(*this);
  }

  Kind kind;
  Subject subject;
  std::vector<std::string_view> phrases;  // squeezed; any one of them marks the topic
  Check::Status status = Check::Status::kProblem;
  std::string finding{};
  std::string_view advice{};
  Condition condition = Condition::kNotFromRadeon;
  Check::Cause cause = Check::Cause::kOther;
};

// In the order in which they are tried.
const std::vector<LogTopic>& log_topics();
const LogTopic& page_fault_topic();

}  // namespace kfdctl
