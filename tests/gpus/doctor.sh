#!/bin/bash
# SPDX-License-Identifier: MIT
# Compares the doctor's verdicts with what Debian 12's HIP does.

# shellcheck source=tests/gpus/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/gpus/doctor_agrees.sh
. "$here/doctor_agrees.sh"

program=$build/tests/workloads/every_device
kfdctl=kfdctl
with_runtime() { "$@"; }

check_agreement
