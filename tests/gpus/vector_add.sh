#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: vector_add.sh BUILD PROFILE...

# shellcheck source=tests/gpus/lib.sh
. "$(dirname "$0")/lib.sh"

run_on() {
  plug "$1"
  expect_status 0 vector_add_anywhere
  expect_match out '^PASS vector_add: '
}

for profile in "${@:2}"; do
  tap_case "vector_add on $profile" run_on "$profile"
done
tap_finish
