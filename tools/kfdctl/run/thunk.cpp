// SPDX-License-Identifier: MIT
#include "tools/kfdctl/run/thunk.h"

#include <fmt/format.h>

namespace kfdctl {
namespace {

// ROCr 7 loads libdtif.so if this is 1. Older releases ignore it.
constexpr const char* kUseDtif = "HSA_ENABLE_DTIF";
// The libraries that ROCr loads as it starts, with spaces between them.
constexpr const char* kRocrTools = "HSA_TOOLS_LIB";

std::string as_tool_name(const fs::path& library) {
  std::string name;
  for (const char letter : library.native()) {
    if (letter == ' ' || letter == '"' || letter == '\\')
      name += '\\';
    name += letter;
  }
  return name;
}

void insist_on_our_thunk(const Layout& layout, Environment& environment) {
  const std::string tools = environment.get(kRocrTools).value_or("");
  environment.assign(fmt::format("{}={}{}{}", kRocrTools, tools, tools.empty() ? "" : " ",
                                 as_tool_name(layout.thunk_check())));
  environment.assign(fmt::format("{}=1", kUseDtif));
}

// Undoes insist_on_our_thunk(), for a `kfdctl run` inside another.
void stop_insisting(const Layout& layout, Environment& environment) {
  std::string tools = environment.get(kRocrTools).value_or("");
  const std::string check = as_tool_name(layout.thunk_folder() / kThunkCheckName);
  const size_t start = tools.find(check);
  if (start == std::string::npos)
    return;
  tools.erase(start, check.size());
  if (start > 0)
    tools.erase(start - 1, 1);
  environment.unset(kUseDtif);
  environment.unset(kRocrTools);
  if (!tools.empty())
    environment.assign(fmt::format("{}={}", kRocrTools, tools));
}

}  // namespace

void choose_thunk(const RunOptions& options, const Layout& layout, Environment& environment) {
  if (const std::optional<fs::path> folder = options.find_thunk_folder(layout))
    environment.prefer_libraries_in(*folder);
  else
    environment.ignore_libraries_in(layout.thunk_folder());

  // `auto` does not ask for libdtif.so, because a ROCr that it refuses would then not start at all.
  if (options.thunk == "auto")
    return;
  stop_insisting(layout, environment);
  if (options.thunk == "ours")
    insist_on_our_thunk(layout, environment);
}

}  // namespace kfdctl
