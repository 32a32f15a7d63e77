#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs a program of each runtime on every profile but the default, which the other scripts test.

# shellcheck source=tests/consumers/lib.sh
. "$(dirname "$0")/lib.sh"

pass_on() {
  plug "$1"
  expect_pass "$2"
}

for profile in "${profiles[@]:1}"; do
  for program in debian13/vector_add debian13/opencl_svm conda/vector_add; do
    tap_case "$program on $profile" pass_on "$profile" $program
  done
done
tap_finish
