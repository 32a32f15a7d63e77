// SPDX-License-Identifier: MIT
//
// Helpers with which a client exhausts a resource.
#pragma once

#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {

// Writes to one page of the buffer after another until the driver refuses one, starting at the
// offset `from`. Returns the offset at which it stopped.
size_t touch_until_refused(const Buffer& buffer, size_t from = 0);

// Calls `take` until it throws KfdError. Returns the number of calls that succeeded.
size_t until_refused(const std::function<void()>& take);

// Duplicates a file descriptor of the child into this process, so that its file outlives the child.
UniqueFd copy_descriptor(const Child& child, int fd);

}  // namespace kfdkit::test
