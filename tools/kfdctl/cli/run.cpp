// SPDX-License-Identifier: MIT
#include <memory>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/cli/subcommands.h"
#include "tools/kfdctl/run/run.h"

namespace kfdctl {
namespace {

constexpr const char* kGuestGroup = "Options that boot a guest";

void add_guest_options(CLI::App& run, RunOptions& options) {
  run.option_defaults()->group(kGuestGroup);
  run.add_flag("--vm")->description("Boot a guest even if the module is loaded");
  run.add_option("--kernel", options.kernel,
                 "Use QEMU with 6.12, 6.1, a release, a built tree or an image");
  run.add_option("--driver", options.driver, "Our module, Linux's own, or neither")
      ->check(CLI::IsMember({"ours", "amdgpu", "none"}))
      ->capture_default_str();
  run.add_option("--module", options.module, "Another build of our module")
      ->check(CLI::ExistingFile);
  run.add_option("--memory", options.memory_mib,
                 "Memory in MiB (default: 3/4 of what kfdctl may use)")
      ->check(CLI::Range(256, 1 << 24));
  run.add_option("--cpus", options.cpus, "CPUs; more than 1 needs QEMU (default there: up to 4)")
      ->check(CLI::Range(1, 255));
  run.add_option("--numa", options.numa_nodes, "NUMA nodes to spread both over")
      ->check(CLI::Range(1, 64));
  add_repeatable(run, "--share", options.shares, "", "Make another folder writable")
      ->check(CLI::ExistingDirectory);
  run.add_flag("--private", options.private_folders,
               "Keep changes to /tmp, /var/tmp, $TMPDIR and /dev/shm in the guest, and the home "
               "folder read-only");
  run.add_option("--root", options.root, "Run the command in another root file system")
      ->check(CLI::ExistingDirectory);
  run.add_flag("--as-root", options.as_root, "Run the command as the guest's root");
  run.add_flag("--network", options.network, "Let the command reach the host's network");
  run.add_option("--kernel-log", options.kernel_log, "Write the whole kernel log to a file")
      ->type_name("FILE");
  run.add_flag("--log-packets", options.log_packets,
               "Write each GPU packet, decoded, to the standard error of its process");
  add_repeatable(run, "--kernel-arg", options.kernel_arguments, "WORD",
                 "Add to the kernel's command line");
  run.add_option("--accel", options.accelerator, "QEMU with KVM, User-Mode Linux, or emulation")
      ->check(CLI::IsMember({"auto", "kvm", "uml", "tcg"}))
      ->capture_default_str();
}

// The root of --root may lack the user's shell. Only the link itself is checked, because an
// absolute symbolic link in that root cannot be followed from outside it.
std::string shell_in(const std::string& root) {
  const char* shell = getenv("SHELL");
  std::error_code missing;
  return shell && fs::exists(fs::symlink_status(root + shell, missing)) ? shell : "/bin/sh";
}

void configure_run(CLI::App* run, const Strings& command) {
  const auto options = std::make_shared<RunOptions>();
  options->command = command;
  run->allow_extras();
  run->option_defaults()->take_last();
  add_repeatable(*run, "--gpu", options->gpus, "PROFILE", "Add a GPU (default: one mi210)");
  run->add_option("--thunk", options->thunk, "Which libhsakmt: auto, ours, system, or a folder")
      ->capture_default_str();
  add_repeatable(*run, "--env", options->variables, "NAME=VALUE", "Set a variable");
  run->add_option("--timeout", options->timeout_seconds, "Give up after this long, with status 124")
      ->type_name("SECONDS");
  run->add_option("--engine", options->engine, "Another build of kfd-engined, or 'none'")
      ->type_name("FILE");
  add_guest_options(*run, *options);

  run->callback([run, options] {
    if (const Strings extras = run->remaining(); !extras.empty())
      fail("'{}' is not an option of {}; put '--' before the command", extras.front(),
           run->get_name());
    for (const CLI::Option* option : run->get_options()) {
      if (option->get_group() == kGuestGroup && option->count() > 0)
        options->needs_guest |= option->get_name() != "--accel" || options->accelerator != "auto";
    }
    // `shell` is `run` with the user's shell as the command.
    if (run->get_name() == "shell")
      options->command.insert(options->command.begin(), shell_in(options->root));
    exit_like(kfdctl::run(*options, Layout::of_this_program()));
  });
}

}  // namespace

void add_run_subcommands(CLI::App& app, const Strings& command) {
  configure_run(app.add_subcommand("run", "Run a command on a virtual GPU")
                    ->footer("The command comes last: kfdctl run [OPTIONS] -- COMMAND [ARG]..."),
                command);
  configure_run(app.add_subcommand("shell", "Open a shell with a virtual GPU")
                    ->footer("Words after '--' go to the shell."),
                command);
}

}  // namespace kfdctl
