// SPDX-License-Identifier: MIT
#include <csignal>
#include <memory>

#include "tools/kfdctl/cli/subcommands.h"
#include "tools/kfdctl/guest/control.h"

namespace kfdctl {
namespace {

struct GuestOptions {
  Strings gpus;
  Strings modprobe_arguments;
  unsigned swap_mib = 1024;
};

}  // namespace

void add_guest_subcommand(CLI::App& app) {
  const auto options = std::make_shared<GuestOptions>();
  CLI::App* guest =
      app.add_subcommand("guest", "Control the guest from inside it")->require_subcommand(1);
  guest->add_subcommand("stop-engine", "Stop the engine and wait until it is gone")->callback([] {
    GuestControl().stop_engine();
  });
  guest->add_subcommand("start-engine", "Start the engine and wait until it has attached")
      ->callback([] { GuestControl().start_engine(); });
  for (const auto& [name, signal, description] :
       {std::tuple{"pause-engine", SIGSTOP, "Freeze the engine, which stays attached"},
        std::tuple{"resume-engine", SIGCONT, "Let a frozen engine go on"},
        std::tuple{"kill-engine", SIGKILL, "Kill the engine and wait until it is gone"}}) {
    guest->add_subcommand(name, description)->callback([signal = signal] {
      GuestControl().signal_engine(signal);
    });
  }
  guest->add_subcommand("unload", "Stop the engine and unload our module")->callback([] {
    const GuestControl control;
    control.stop_engine();
    control.unload_module();
  });

  CLI::App* load = guest->add_subcommand("load", "Load our module; the engine stays stopped");
  add_repeatable(*load, "--gpu", options->gpus, "PROFILE", "Add a GPU (default: as at the start)");
  load->callback([options] {
    const GuestControl control;
    control.load_module(options->gpus);
    control.give_devices_to_user();
  });

  CLI::App* modprobe = guest->add_subcommand("modprobe", "Load a module of the guest's kernel");
  modprobe->add_option("module", options->modprobe_arguments, "Its name, then its parameters")
      ->required();
  modprobe->callback([options] { GuestControl().modprobe(options->modprobe_arguments); });

  CLI::App* swap = guest->add_subcommand("swap", "Turn on swap to compressed memory");
  swap->add_option("mib", options->swap_mib, "Size in MiB")
      ->check(CLI::Range(1, 1 << 24))
      ->capture_default_str();
  swap->callback([options] { GuestControl().enable_swap(options->swap_mib); });
}

}  // namespace kfdctl
