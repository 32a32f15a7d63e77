#!/bin/bash
# SPDX-License-Identifier: MIT
# A program of each runtime on each of the other profiles.

# shellcheck source=tests/consumers/lib.sh
. "$(dirname "$0")/lib.sh"

pass_on() {
  plug "$1"
  expect_pass "$2"
}

for profile in mi250x mi50 mi25 barcelo w6800 rx580; do
  for program in debian13/vector_add debian13/opencl_svm conda/vector_add; do
    tap_case "$program on $profile" pass_on $profile $program
  done
done
tap_finish
