// SPDX-License-Identifier: MIT
#include "tools/kfdctl/module/gpu_spec.h"

#include <fmt/format.h>
#include <kfdkit/gpu_options.h>

#include <algorithm>

#include "tools/kfdctl/base/failure.h"
#include "tools/kfdctl/base/text.h"

namespace kfdctl {
namespace {

const kfdkit_gpu_profile& find_profile(std::string_view name) {
  Strings known;
  for (const kfdkit_gpu_profile& profile : kfdkit_gpu_profiles) {
    if (name == profile.name)
      return profile;
    known.emplace_back(profile.name);
  }
  fail("there is no GPU profile '{}'; choose from: {}", name, fmt::join(known, ", "));
}

Strings words_of(const kfdkit_option_syntax& option) {
  return {std::begin(option.words), std::ranges::find(option.words, nullptr)};
}

std::string usage_of(const kfdkit_option_syntax& option) {
  const Strings words = words_of(option);
  return words.empty() ? fmt::format("{}=N", option.name)
                       : fmt::format("{}={}", option.name, fmt::join(words, "|"));
}

void check_option(const kfdkit_gpu_profile& profile, std::string_view text) {
  std::string_view value = text;
  const std::string_view name = take_until(value, '=');
  const auto* option = std::ranges::find(kfdkit_options, name, &kfdkit_option_syntax::name);
  if (option == std::end(kfdkit_options))
    fail("':{}' is no option of a GPU, as PROFILE:vram_mib=N is; see 'kfdctl gpu profiles'", text);

  if (const Strings words = words_of(*option); !words.empty()) {
    if (std::ranges::find(words, value) == words.end())
      fail("':{}' has a bad value; write PROFILE:{}", text, usage_of(*option));
    return;
  }

  const auto [least, most] =
      kfdkit_option_range(&profile, static_cast<kfdkit_option>(option - kfdkit_options));
  const std::optional<uint64_t> number = parse_number(value);
  if (number && *number >= least && *number <= most)
    return;
  if (most == 0)
    fail("the profile {} cannot take ':{}'", profile.name, text);
  fail("':{}' has a bad value; write PROFILE:{}, with N from {} to {}", text, usage_of(*option),
       least, most);
}

}  // namespace

unsigned check_gpu_spec(std::string_view spec) {
  if (spec.size() > KFDKIT_MAX_SPEC_LENGTH)
    fail("a GPU is described in at most {} characters", KFDKIT_MAX_SPEC_LENGTH);
  const auto options = std::ranges::count(spec, ':');
  const kfdkit_gpu_profile& profile = find_profile(take_until(spec, ':'));
  for (int i = 0; i < options; ++i)
    check_option(profile, take_until(spec, ':'));
  return profile.dies;
}

std::vector<Strings> describe_gpu_options() {
  std::vector<Strings> rows;
  for (const kfdkit_option_syntax& option : kfdkit_options)
    rows.push_back({":" + usage_of(option), option.help});
  return rows;
}

}  // namespace kfdctl
