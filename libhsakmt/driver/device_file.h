// SPDX-License-Identifier: MIT
#pragma once

#include <hsakmt/hsakmttypes.h>

#include "common/unique_fd.h"

namespace hsakmt {

// Opens /dev/kfd or a render node. On failure it throws an Error with the status `failure`, whose
// text tells the user what to do: join a group, load the module, and so on.
kfdkit::UniqueFd open_device(const char* path, HSAKMT_STATUS failure);

}  // namespace hsakmt
