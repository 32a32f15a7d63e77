// SPDX-License-Identifier: MIT
// Starts, signals and stops kfd-engined, on the host or in a guest.
#pragma once

#include <memory>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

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
