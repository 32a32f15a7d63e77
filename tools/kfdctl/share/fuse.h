// SPDX-License-Identifier: MIT
// libfuse's low-level interface, at the version that this folder is written for.
#pragma once

#define FUSE_USE_VERSION 35
#include <fuse_lowlevel.h>

#include <system_error>

namespace kfdctl {

// Runs an action that either replies to the request, or throws the errno to reply with.
template <class Action>
void replying_to_errors(fuse_req_t request, Action action) {
  try {
    action();
  } catch (const std::system_error& error) {
    fuse_reply_err(request, error.code().value());
  } catch (const std::exception&) {
    fuse_reply_err(request, EIO);
  }
}

}  // namespace kfdctl
