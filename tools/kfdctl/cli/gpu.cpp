// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include "tools/kfdctl/base/layout.h"
#include "tools/kfdctl/cli/subcommands.h"
#include "tools/kfdctl/module/beside_amdgpu.h"
#include "tools/kfdctl/module/cards.h"
#include "tools/kfdctl/module/gpus_file.h"
#include "tools/kfdctl/module/installed_module.h"

namespace kfdctl {

void add_gpu_subcommand(CLI::App& app) {
  CLI::App* gpu = app.add_subcommand("gpu", "Virtual GPUs")->require_subcommand(1);
  gpu->add_subcommand("profiles", "List the GPUs that can be emulated")
      ->callback(print_gpu_profiles);

  CLI::App* add = gpu->add_subcommand("add", "Plug in a card, and print its ID");
  const CLI::Option* spec = add->add_option("PROFILE", "See 'kfdctl gpu profiles'")->required();
  add->callback([spec] {
    take_the_place_of_amdgpu();
    add_card(spec->as<std::string>());
  });

  CLI::App* remove = gpu->add_subcommand("remove", "Pull out a card that is not in use");
  const CLI::Option* id = remove->add_option("ID", "Or a gpu_id or a PCI address")->required();
  remove->callback([id] {
    take_the_place_of_amdgpu();
    remove_card(id->as<std::string>());
  });

  CLI::App* list = gpu->add_subcommand("list", "List the GPUs of the loaded module");
  const CLI::Option* json = list->add_flag("--json")->description("Print JSON");
  list->callback([json] {
    take_the_place_of_amdgpu();
    print_cards(json->count() > 0);
  });

  CLI::App* load =
      gpu->add_subcommand("load", "Load the installed module afresh, with the configured cards");
  const CLI::Option* file = load->add_option("FILE", "Another file than the installed gpus.conf");
  const CLI::Option* dry = load->add_flag("--dry-run")->description("Only print the command");
  load->callback([file, dry] {
    const fs::path path =
        *file ? fs::path(file->as<std::string>()) : Layout::of_this_program().gpus_file();
    const std::string gpus = read_gpus_file(path);
    if (*dry)
      fmt::print("{}\n", fmt::join(modprobe_command(gpus), " "));
    else
      load_installed_module(gpus);
  });

  CLI::App* unload =
      gpu->add_subcommand("unload", "End the engine and unload the module, unless it is in use");
  const CLI::Option* force =
      unload->add_flag("--force")->description("First kill the programs that use its GPUs");
  unload->callback([force] { unload_idle_module(force->count() > 0); });
}

}  // namespace kfdctl
