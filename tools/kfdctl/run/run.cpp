// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run/run.h"

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/module/module.h"
#include "tools/kfdctl/run/run_here.h"
#include "tools/kfdctl/run/run_in_guest.h"
#include "tools/kfdctl/run/thunk.h"

namespace kfdctl {

int run(const RunOptions& options, const Layout& layout) {
  if (options.command.empty())
    fail("there is no command; try 'kfdctl run -- rocminfo'");
  gpus_parameter(options.gpus);
  if (options.driver != "ours" &&
      !(options.gpus.empty() && options.module.empty() && options.engine.empty()))
    fail("--gpu, --module and --engine need --driver ours");
  if (options.log_packets && (options.driver != "ours" || options.engine == "none"))
    fail("--log-packets needs our driver and an engine");

  Environment environment = Environment::of_this_process();
  for (const std::string& variable : options.variables)
    environment.assign(variable);
  choose_thunk(options, layout, environment);

  if (!options.needs_guest && fs::exists(kModuleSysfs))
    run_here(options, layout, environment);
  return run_in_guest(options, layout, environment);
}

}  // namespace kfdctl
