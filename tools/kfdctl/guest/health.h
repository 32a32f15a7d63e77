// SPDX-License-Identifier: MIT
//
// Asks the guest's kernel whether anything went wrong in it. Each throws if so.
#pragma once

namespace kfdctl {

void check_taint();
void check_lockdep();
void check_for_leaks();

}  // namespace kfdctl
