// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run.h"

#include "tools/kfdctl/driver.h"
#include "tools/kfdctl/failure.h"
#include "tools/kfdctl/run_here.h"
#include "tools/kfdctl/vm/run_in_guest.h"

namespace kfdctl {
namespace {

void choose_thunk(const std::string& thunk, const Layout& layout, Environment& environment) {
  if (thunk == "system")
    environment.ignore_libraries_in(layout.thunk_folder());
  else if (thunk == "ours")
    environment.prefer_libraries_in(layout.thunk().parent_path());
  else if (fs::exists(fs::path(thunk) / kThunkName))
    environment.prefer_libraries_in(fs::canonical(thunk));
  else
    fail("--thunk takes ours, system or a folder with {}, not '{}'", kThunkName, thunk);
}

}  // namespace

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
  choose_thunk(options.thunk, layout, environment);

  if (!options.needs_guest && fs::exists(kModuleSysfs))
    run_here(options, layout, environment);
  return run_in_guest(options, layout, environment);
}

}  // namespace kfdctl
