// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run.h"

#include "tools/kfdctl/driver.h"
#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/run_here.h"
#include "tools/kfdctl/vm/run_in_guest.h"

namespace kfdctl {

std::optional<fs::path> RunOptions::find_thunk_folder(const Layout& layout) const {
  if (thunk == "system")
    return std::nullopt;
  if (thunk == "ours")
    return layout.thunk().parent_path();
  if (!fs::exists(fs::path(thunk) / kThunkName))
    fail("--thunk takes ours, system or a folder with {}, not '{}'", kThunkName, thunk);
  return fs::canonical(thunk);
}

std::optional<fs::path> RunOptions::find_engine(const Layout& layout) const {
  if (engine == "none" || driver != "ours")
    return std::nullopt;
  if (engine.empty())
    return layout.engine();
  if (!fs::is_regular_file(engine))
    fail("--engine: there is no file '{}'", engine);
  return fs::absolute(engine);
}

int run(const RunOptions& options, const Layout& layout) {
  if (options.command.empty())
    fail("there is no command; try 'kfdctl run -- rocminfo'");
  gpus_parameter(options.gpus);
  if (options.driver != "ours" &&
      !(options.gpus.empty() && options.module.empty() && options.engine.empty()))
    fail("--gpu, --module and --engine need --driver ours");

  Environment environment = Environment::of_this_process();
  for (const std::string& variable : options.variables)
    environment.assign(variable);
  if (const std::optional<fs::path> thunk = options.find_thunk_folder(layout))
    environment.prefer_libraries_in(*thunk);
  else
    environment.ignore_libraries_in(layout.thunk_folder());

  if (!options.needs_guest && fs::exists(kModuleSysfs))
    run_here(options, layout, environment);
  return run_in_guest(options, layout, environment);
}

}  // namespace kfdctl
