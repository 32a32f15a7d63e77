// SPDX-License-Identifier: MIT
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kfdctl {

// What the doctor found in one layer of the stack.
struct Check {
  enum class Status {
    kOk,
    kNote,
    kUnknown,
    kProblem,
    // ROCm goes without one GPU, which is harmless if it has another, as when the lost GPU is only
    // used for display. In the end this becomes kNote if some GPU is usable, and kProblem
    // otherwise.
    kLosesGpu,
  };

  // Marks the findings that later steps refine, when they know more.
  enum class Cause {
    kOther,
    kBlacklist,  // on the kernel's command line
    kNomodeset,
    kUnknownPort,  // some port stops atomics, and a log does not say which
    kUnknownChip,  // KFD does not support a chip, and a log does not say which
    kLeftToRadeon,
  };

  std::string layer;
  Status status;
  std::string finding;
  std::string advice{};  // the one thing to do next; every problem has it
  Cause cause = Cause::kOther;
};

using Checks = std::vector<Check>;

// What a GPU loses without PCIe atomics.
constexpr const char* kLostHostcalls =
    "kernels that use hostcall fail: device printf and assert, which some builds of PyTorch have";

// Advice that several layers give.
constexpr const char* kReadTheLog = "have the kernel log explained: 'sudo dmesg | kfdctl doctor -'";
constexpr const char* kFindThePort =
    "run 'sudo kfdctl doctor' on that machine, which names the port at fault";
constexpr const char* kNameTheChip =
    "give the output of 'lspci -nn' too, which tells whether it is too old or too new";
constexpr const char* kRemoveBlacklist =
    "take amdgpu out of that option on the kernel's command line, and restart";
constexpr const char* kRemoveNomodeset =
    "take nomodeset off the kernel's command line, and restart";
constexpr const char* kRemoveKfdOption =
    "take that option off the kernel's command line or out of /etc/modprobe.d, and restart";
constexpr const char* kUpdateLinux = "install a newer kernel, with its firmware";
constexpr const char* kUseMesa = "compute on it with Mesa's OpenCL, or get a newer GPU for ROCm";
constexpr const char* kBootForHawaii =
    "boot with 'amdgpu.exp_hw_support=1 amdgpu.cik_support=1 radeon.cik_support=0'";
constexpr const char* kAllowExperiments = "boot with amdgpu.exp_hw_support=1";
constexpr const char* kReplaceHawaii = "get a newer GPU for programs that need them";
constexpr const char* kPassWholeGpu = "pass the whole GPU to the guest";
constexpr const char* kAskForTheGpu =
    "ask for the GPU; in a container, pass its render node in with '--device'";
constexpr const char* kKeepItPowered =
    "check its power cables, and boot with amdgpu.runpm=0, which keeps an idle GPU powered";

}  // namespace kfdctl
