#!/bin/bash
# SPDX-License-Identifier: MIT
# The totals that `make test` ends with.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# add_test NAME SCRIPT
add_test() {
  echo "add_test($1 sh -c [=[$2]=])" >>CTestTestfile.cmake
}

expect_totals() {
  expect_status "$1" "$here/../../scripts/run-tests" .
  expect_equal "$(tail -n 1 out)" "$2"
}

test_cases_are_counted_and_a_skip_is_no_pass() {
  add_test plain true
  add_test tap 'echo "ok 1 a"; echo "ok 2 # SKIP b"; echo "# ok 1 nested"; printf "ok 3 c"'
  add_test google 'echo "[       OK ] A.B (0 ms)"; echo "noise[  SKIPPED ] A.C (1 ms)"
    echo "[  SKIPPED ] A.C"'
  add_test skipped 'echo why'
  add_test status 'exit 77'
  cat >>CTestTestfile.cmake <<'END'
set_tests_properties(skipped PROPERTIES SKIP_REGULAR_EXPRESSION why)
set_tests_properties(status PROPERTIES SKIP_RETURN_CODE 77)
END
  expect_totals 0 '4 passed, 0 failed, 4 skipped'
  expect_match out '^skipped: google: A.C$'
}

test_a_failed_case_fails_the_run_whatever_the_status() {
  add_test tap 'echo "not ok 1 a"'
  expect_totals 1 '0 passed, 1 failed, 0 skipped'
}

test_a_test_that_fails_outside_its_cases_is_a_failure() {
  add_test google 'echo "[  FAILED  ] A.B (0 ms)"; echo "[  FAILED  ] A.B"; exit 1'
  add_test warning 'echo "ok 1 a"; exit 125'
  add_test crash 'kill -KILL $$'
  add_test hang 'exec sleep 100'
  echo 'set_tests_properties(hang PROPERTIES TIMEOUT 0.1)' >>CTestTestfile.cmake
  echo 'add_test(missing /nowhere)' >>CTestTestfile.cmake
  expect_totals 1 '1 passed, 5 failed, 0 skipped'
}

tap_main
