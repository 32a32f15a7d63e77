// SPDX-License-Identifier: MIT
#pragma once

namespace kfdctl {

// Where Linux's amdgpu has /dev/kfd, our module's device is only called kfdkit. This then moves the
// process into a mount namespace in which ours has the usual names. Otherwise it does nothing.
void take_the_place_of_amdgpu();

}  // namespace kfdctl
