// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run/options.h"

#include "tools/kfdctl/base/failure.h"

namespace kfdctl {

std::optional<fs::path> RunOptions::find_thunk_folder(const Layout& layout) const {
  if (thunk == "system")
    return std::nullopt;
  if (thunk == "ours" || thunk == "auto")
    return layout.thunk().parent_path();
  if (!fs::exists(fs::path(thunk) / kThunkName))
    fail("--thunk takes auto, ours, system or a folder with {}, not '{}'", kThunkName, thunk);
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

}  // namespace kfdctl
