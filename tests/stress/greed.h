// SPDX-License-Identifier: MIT
//
// Ways for a client to take all that it can get.
#pragma once

#include "tests/kfdtest/fixture.h"

namespace kfdkit::test {

// Writes to one page of the buffer after another until one gives SIGBUS. Returns how far it came.
size_t touch_until_refused(const Buffer& buffer);

// Calls `take` until it throws KfdError. Returns how often it did not.
size_t until_refused(const std::function<void()>& take);

// Duplicates a descriptor of the child into this process, so that its file outlives the child.
UniqueFd copy_descriptor(const Child& child, int fd);

}  // namespace kfdkit::test
