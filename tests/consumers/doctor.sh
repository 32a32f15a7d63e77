#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: doctor.sh BUILD CACHE debian13|conda
# Compares the doctor with a later HIP, which treats variables such as HIP_VISIBLE_DEVICES
# differently from Debian 12's.

# shellcheck source=tests/consumers/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/gpus/doctor_agrees.sh
. "$here/../gpus/doctor_agrees.sh"

program=$programs/$3/every_device
kfdctl=/mnt$build/bin/kfdctl
# Debian 13 lacks some of the libraries that kfdctl was built with.
libraries=/mnt$build/lib:/usr/lib/x86_64-linux-gnu:/mnt/usr/lib/x86_64-linux-gnu
[ "$3" != conda ] || libraries=/mnt$2/conda/lib:$libraries
with_runtime() { debian13 LD_LIBRARY_PATH="$libraries" "$@"; }

check_agreement
