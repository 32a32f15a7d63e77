// SPDX-License-Identifier: MIT
#pragma once

namespace kfdctl {

// If Linux's amdgpu owns /dev/kfd, our module registers as /dev/kfdkit instead. In that case this
// moves the process into a mount namespace where our device and its sysfs folder are bind-mounted
// over KFD's usual paths. Otherwise it does nothing.
void take_the_place_of_amdgpu();

}  // namespace kfdctl
