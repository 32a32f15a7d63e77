// SPDX-License-Identifier: MIT
#pragma once

#include <memory>
#include <string>

#include "tools/kfdctl/process.h"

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

// Starts the engine and returns once it has attached to the module. The engine gets only the
// variables in `environment`, because a variable meant for the command, such as LD_PRELOAD, can
// break it.
std::unique_ptr<Child> start_engine(const fs::path& program, Child::Options options,
                                    const Strings& arguments = {}, const Strings& environment = {});

// Signals the engine and its workers. For SIGSTOP and SIGKILL, waits until all have stopped or
// died.
void signal_engine(pid_t pid, int signal);

// Asks an engine to exit, kills it if it does not, and returns once it is gone.
void stop_engine(pid_t pid);

}  // namespace kfdctl
