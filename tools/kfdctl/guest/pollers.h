// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/base/process.h"

namespace kfdctl {

// Whether any thread sleeps in poll(), select() or epoll_wait() for input from one of the files.
bool somebody_polls_for_input(const Strings& files);

}  // namespace kfdctl
