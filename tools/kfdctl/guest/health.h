// SPDX-License-Identifier: MIT
//
// Checks of the guest kernel's health. Each throws if it finds that something went wrong.
#pragma once

namespace kfdctl {

void check_taint();
void check_lockdep();
void check_for_leaks();

}  // namespace kfdctl
