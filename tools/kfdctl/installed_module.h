// SPDX-License-Identifier: MIT
//
// Loads and unloads the module on the machine itself. The service does both through kfdctl.
#pragma once

#include "tools/kfdctl/process.h"

namespace kfdctl {

// `gpus` is the value of the module's parameter.
Strings modprobe_command(const std::string& gpus);

// Loads the module, in place of one that is loaded and idle. Throws unless it has all the cards.
void load_installed_module(const std::string& gpus);

// Ends the engine and unloads the module, if that is loaded. If anything else uses the module, this
// changes nothing and throws, with the names of the users. `kill_clients` kills those first.
void unload_idle_module(bool kill_clients);

}  // namespace kfdctl
