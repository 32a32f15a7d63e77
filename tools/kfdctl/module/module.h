// SPDX-License-Identifier: MIT
// The names, the file and the parameter of kfdkit's kernel module.
#pragma once

#include <string>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

constexpr const char* kModuleName = "kfdkit_amdgpu";
constexpr const char* kModuleSysfs = "/sys/module/kfdkit_amdgpu";
// The name under which the module drives its virtual GPUs.
constexpr const char* kOurDriver = "kfdkit";

// The contents of a module file, decompressed. Linux cannot decompress the files that DKMS 3.0
// writes.
std::string read_module(const fs::path& file);

// The value of the module's `gpus` parameter for these profiles, or for the default if there are
// none. Throws if the module would refuse it.
std::string gpus_parameter(const Strings& profiles);

// Throws unless the loaded module has the cards `gpus`. Loading succeeds even if adding a card
// fails.
void check_loaded_cards(const std::string& gpus);

}  // namespace kfdctl
