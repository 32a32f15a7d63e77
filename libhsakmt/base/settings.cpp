// SPDX-License-Identifier: MIT
#include "libhsakmt/base/settings.h"

#include <cstdlib>

#include "common/text.h"
#include "libhsakmt/base/log.h"

namespace hsakmt {
namespace {

bool flag(const char* name, bool unset) {
  const char* text = getenv(name);
  return text && *text ? std::string_view(text) != "0" : unset;
}

uint64_t number(const char* name, uint64_t unset, uint64_t most) {
  const char* text = getenv(name);
  if (!text || !*text)
    return unset;
  const auto value = kfdkit::parse_number(kfdkit::trim(text));
  if (value && *value <= most)
    return *value;
  log(Level::kNotice, "ignoring %s='%s': expected a number from 0 to %lu", name, text, most);
  return unset;
}

}  // namespace

Settings Settings::from_environment() {
  return {
      .disable_cache = flag("HSA_DISABLE_CACHE", false),
      .userptr_for_paged = flag("HSA_USERPTR_FOR_PAGED_MEM", true),
      .check_userptr = flag("HSA_CHECK_USERPTR", false),
      .reserve_addresses = flag("HSA_RESERVE_SVM", false),
      .use_svm = flag("HSA_USE_SVM", true),
      .zero_frame_buffer = number("HSA_ZFB", 0, INT32_MAX) != 0,
      .high_precision = flag("HSA_HIGH_PRECISION_MODE", false),
      .guard_size = kPageSize * number("HSA_SVM_GUARD_PAGES", 1, UINT32_MAX),
      .max_alignment = kPageSize << number("HSA_MAX_VA_ALIGN", 9, 34),
  };
}

int log_level_from_environment() {
  return static_cast<int>(number("HSAKMT_DEBUG_LEVEL", 0, static_cast<int>(Level::kDebug)));
}

}  // namespace hsakmt
