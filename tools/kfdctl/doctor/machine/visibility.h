// SPDX-License-Identifier: MIT
// The variables that choose GPUs. They apply in turn: ROCR_VISIBLE_DEVICES counts the GPUs of the
// thunk, and then HIP_VISIBLE_DEVICES counts those that ROCr has left.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/kfdctl/doctor/machine/rocm_releases.h"
#include "tools/kfdctl/kfd/topology.h"

namespace kfdctl {

constexpr const char* kRocrVariable = "ROCR_VISIBLE_DEVICES";
constexpr const char* kHipVariable = "HIP_VISIBLE_DEVICES";
constexpr const char* kCudaVariable = "CUDA_VISIBLE_DEVICES";
constexpr const char* kOpenClVariable = "GPU_DEVICE_ORDINAL";
constexpr const char* kVisibilityVariables[] = {kRocrVariable, kHipVariable, kCudaVariable,
                                                kOpenClVariable};

struct Selection {
  NodeList nodes;  // in the order in which the runtime numbers them
  // A runtime stops at the first entry that names no GPU, and keeps those before it.
  std::optional<std::string> bad_entry;
  bool fails = false;  // the runtime does not start
};

// Each takes the variable's value, and the GPUs of the layer below.
Selection select_for_rocr(std::string_view list, const NodeList& gpus);
Selection select_for_hip(std::string_view list, const NodeList& gpus, Release hip);

// The variable that HIP obeys on this machine, if any.
std::optional<std::string> variable_for_hip(const Machine& machine, Release hip);

// As rocminfo shows it: "GPU-" and 16 hexadecimal digits.
std::string uuid_of(uint64_t unique_id);
// The GPU that an entry such as "GPU-4b2c" names, or null.
const TopologyNode* find_uuid_for_rocr(std::string_view entry, const NodeList& gpus);
const TopologyNode* find_uuid_for_hip(std::string_view entry, const NodeList& gpus);

}  // namespace kfdctl
