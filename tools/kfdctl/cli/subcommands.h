// SPDX-License-Identifier: MIT
// Each of these adds subcommands to the parser, with callbacks that do the work. The options that
// a subcommand is parsed into are owned by its callback.
#pragma once

#include <CLI/CLI.hpp>

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// `run` and `shell`. `command` is the words after "--".
void add_run_subcommands(CLI::App& app, const Strings& command);
// `ps` and `topology`.
void add_inspect_subcommands(CLI::App& app);
void add_doctor_subcommand(CLI::App& app);
void add_gpu_subcommand(CLI::App& app);
void add_guest_subcommand(CLI::App& app);

// Adds an option that takes one value each time it is given.
inline CLI::Option* add_repeatable(CLI::App& app, const std::string& name, Strings& values,
                                   const std::string& type, const std::string& description) {
  return app.add_option(name, values, description)->allow_extra_args(false)->type_name(type);
}

// Adds a subcommand that takes --json and --sysroot. `Options` has the members `json` and `root`.
template <class Options>
CLI::App* add_inspector(CLI::App& app, Options& options, const std::string& name,
                        const std::string& description,
                        const CLI::Validator& root_check = CLI::ExistingDirectory) {
  CLI::App* command = app.add_subcommand(name, description);
  command->add_flag("--json", options.json, "Print JSON");
  command->add_option("--sysroot", options.root, "Look for sys, proc and dev in this folder")
      ->check(root_check);
  return command;
}

}  // namespace kfdctl
