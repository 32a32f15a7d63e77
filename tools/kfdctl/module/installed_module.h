// SPDX-License-Identifier: MIT
//
// Loads and unloads the module on the host. The systemd service does both through kfdctl.
#pragma once

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// `gpus` is the value of the module's parameter.
Strings modprobe_command(const std::string& gpus);

// Loads the module, after unloading an idle one. Throws unless all the cards were added.
void load_installed_module(const std::string& gpus);

// Stops the engine and unloads the module, if it is loaded. If other processes use the module, this
// changes nothing and throws an error that names them. With `kill_clients`, it kills them instead.
void unload_idle_module(bool kill_clients);

}  // namespace kfdctl
