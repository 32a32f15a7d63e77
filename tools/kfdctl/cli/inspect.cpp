// SPDX-License-Identifier: MIT
#include <memory>

#include "tools/kfdctl/cli/subcommands.h"
#include "tools/kfdctl/kfd/print.h"

namespace kfdctl {
namespace {

struct InspectOptions {
  bool json = false;
  bool dot = false;
  std::string root = "/";
};

}  // namespace

void add_inspect_subcommands(CLI::App& app) {
  const auto options = std::make_shared<InspectOptions>();
  add_inspector(app, *options, "ps", "List the processes that use a GPU, and their queues")
      ->callback([options] {
        std::vector<ProcessInfo> processes = read_processes(options->root);
        add_queue_statuses(options->root, processes);
        print_processes(processes, options->json);
      });

  CLI::App* topology = add_inspector(app, *options, "topology", "Show KFD's nodes and links");
  topology->add_flag("--dot", options->dot, "Print a Graphviz graph")->excludes("--json");
  topology->callback([options] {
    require_kfd(options->root);
    const auto print = options->json  ? print_topology_json
                       : options->dot ? print_topology_dot
                                      : print_topology;
    print(read_topology(options->root));
  });
}

}  // namespace kfdctl
