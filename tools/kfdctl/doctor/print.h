// SPDX-License-Identifier: MIT
#pragma once

#include "tools/kfdctl/doctor/doctor.h"

namespace kfdctl {

void print_diagnosis(const Diagnosis& diagnosis, bool json);

}  // namespace kfdctl
