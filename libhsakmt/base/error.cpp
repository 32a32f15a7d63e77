// SPDX-License-Identifier: MIT
#include "libhsakmt/base/error.h"

#include <sys/resource.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <new>

namespace hsakmt {
namespace {

[[gnu::format(printf, 2, 3)]] void append(Error::Text& text, const char* format, ...) {
  const size_t used = strlen(text.data());
  va_list args;
  va_start(args, format);
  vsnprintf(text.data() + used, text.size() - used, format, args);
  va_end(args);
}

void append_advice(Error::Text& text, int error) {
  rlimit limit{};
  switch (error) {
    case EMFILE:
      getrlimit(RLIMIT_NOFILE, &limit);
      append(text, "; the process has reached its limit of %lu descriptors: raise `ulimit -n`",
             limit.rlim_cur);
      break;
    case ENOTTY:
      append(text, "; this kernel driver lacks the call");
      break;
    case EBADF:
      append(text, "; the descriptor is closed, or belongs to another process");
      break;
    default:
      break;
  }
}

}  // namespace

void fail(HSAKMT_STATUS status, const char* format, ...) {
  Error::Text text{};
  va_list args;
  va_start(args, format);
  vsnprintf(text.data(), text.size(), format, args);
  va_end(args);
  throw Error(status, 0, text);
}

void fail_errno(HSAKMT_STATUS status, int error, const char* format, ...) {
  Error::Text text{};
  va_list args;
  va_start(args, format);
  vsnprintf(text.data(), text.size(), format, args);
  va_end(args);
  append(text, ": %s (%s)", strerrordesc_np(error), strerrorname_np(error));
  append_advice(text, error);
  throw Error(status, error, text);
}

HSAKMT_STATUS report(const char* call, const std::exception& failure) {
  if (dynamic_cast<const std::bad_alloc*>(&failure)) {
    log(Level::kError, "%s: the heap is exhausted", call);
    return HSAKMT_STATUS_NO_MEMORY;
  }
  log(Level::kError, "%s: %s", call, failure.what());
  const auto* error = dynamic_cast<const Error*>(&failure);
  return error ? error->status() : HSAKMT_STATUS_ERROR;
}

}  // namespace hsakmt
