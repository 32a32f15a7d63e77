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

}  // namespace kfdkit::test
