#!/bin/bash
# SPDX-License-Identifier: MIT
# How suites.sh counts and resumes, with stand_in.cpp in the place of a packaged suite.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

# Sets `suites` to the command that runs the stand-in, in parts of five cases.
set_up() {
  echo "demo 5 $build/tests/suite-stand-in Large" >table
  suites=("$here/suites.sh" "$build" / table results)
  export STAND_IN_CALLS=$PWD/calls JOBS=1
  unset SUITE_PROGRAMS SUITE_CASES CASE_SECONDS RETRY
}

expect_calls() {
  expect_equal "$(xargs <calls)" "$*"
}

test_each_way_to_end_is_counted_and_no_case_runs_twice() {
  set_up
  JOBS=2 expect_status 1 "${suites[@]}"
  expect_match out '^demo: 3 passed, 4 failed, 1 skipped, 2 left out, 0 not run$'
  expect_match out '^failed: demo/suite-stand-in: StandIn.Fails: see .*/0.log$'
  expect_match out 'StandIn.IsKilled: the program ended with status 137;'
  expect_match out 'StandIn.ExitsWithZero: the program ended with status 0;'
  expect_match out 'StandIn.CrashesAtExit: the program ended with status 137, after this case;'
  mv out first
  expect_status 1 "${suites[@]}"
  diff first out
  expect_equal "$(sort calls | xargs)" 'CrashesAtExit ExitsWithZero Fails IsKilled MayHang Passes PassesToo Skips'
}

test_a_time_out_is_a_failure_until_a_retry_passes() {
  set_up
  export SUITE_CASES=MayHang
  STAND_IN_HANGS=1 CASE_SECONDS=1 expect_status 1 "${suites[@]}"
  expect_match out 'StandIn.MayHang: out of time after 1 s'
  expect_match out '^demo: 0 passed, 1 failed, 0 skipped, 2 left out, 7 not run$'
  expect_status 1 "${suites[@]}"
  RETRY=1 expect_status 0 "${suites[@]}"
  expect_match out '^1 passed, 0 failed, 0 skipped$'
}

test_an_interrupted_run_goes_on_with_the_case_that_was_running() {
  set_up
  export SUITE_CASES='Passes|MayHang'
  STAND_IN_HANGS=1 "${suites[@]}" &
  eventually grep -qs MayHang calls
  expect_status 1 "${suites[@]}"
  expect_match err 'another run uses'
  kill $!
  expect_status 1 wait $!
  printf 'passed\tStandIn.MayHang' >>results/demo/suite-stand-in/1.verdicts
  expect_status 0 "${suites[@]}"
  expect_match out '^3 passed, 0 failed, 0 skipped$'
  expect_calls Passes MayHang MayHang PassesToo
}

test_results_of_another_build_or_format_are_dropped() {
  set_up
  export SUITE_CASES=PassesToo
  mkdir -p copy/lib/kfdkit/modules
  cp -r "$build/bin" copy
  cp "$build"/lib/*.so* copy/lib
  ln -s "$build"/lib/kfdkit/{fast-guest,guest-init} copy/lib/kfdkit
  ln -s "$build"/lib/kfdkit/modules/* copy/lib/kfdkit/modules
  expect_status 0 "${suites[@]}"
  suites[1]=copy
  expect_status 0 "${suites[@]}"
  expect_calls PassesToo
  echo >>copy/bin/kfd-engined
  expect_status 0 "${suites[@]}"
  expect_calls PassesToo PassesToo
  sed -i '1s/version .*/version 0/' results/stamp
  expect_status 0 "${suites[@]}"
  expect_calls PassesToo PassesToo PassesToo
}

test_a_changed_suite_runs_again_and_the_others_do_not() {
  set_up
  export SUITE_CASES='Passes$|PassesToo'
  echo "other 5 $build/tests/suite-stand-in Too" >>table
  expect_status 0 "${suites[@]}"
  expect_calls Passes PassesToo Passes
  sed -i 's/Too$/Passes$/' table
  expect_status 0 "${suites[@]}"
  expect_calls Passes PassesToo Passes PassesToo
}

test_a_suite_that_changes_during_a_run_is_void() {
  set_up
  cp "$build/tests/suite-stand-in" program
  echo "demo 5 $PWD/program Large" >table
  SUITE_CASES=MayHang STAND_IN_HANGS=1 CASE_SECONDS=3 "${suites[@]}" 2>err &
  eventually grep -qs MayHang calls
  touch -d yesterday program
  ! wait $! || fail "it passed"
  expect_match err 'the suite demo has changed during the run'
}

test_a_run_that_tests_nothing_fails() {
  set_up
  SUITE_CASES=Skips expect_status 1 "${suites[@]}"
  expect_match out '^0 passed, 0 failed, 1 skipped$'
  SUITE_PROGRAMS=other expect_status 1 "${suites[@]}"
  expect_match err "no program matches 'other'"
  echo 'demo 5 /usr/bin/false -' >table
  expect_status 1 "${suites[@]}"
  expect_match out '^failed: demo/false: it did not list its cases'
}

# That is what a launcher reports once it no longer understands its program's list.
test_a_suite_without_a_pass_fails_beside_one_that_passes() {
  set_up
  printf '%s\n' "demo 5 $build/tests/suite-stand-in [.](Fails|Is|Exits|Crashes)" 'empty 5 /usr/bin/true -' >table
  expect_status 1 "${suites[@]}"
  expect_match out '^demo: 3 passed, 0 failed, '
  expect_match out '^failed: empty: none of its cases passed$'
  SUITE_PROGRAMS=demo expect_status 0 "${suites[@]}"
}

test_a_folder_with_other_files_is_left_alone() {
  set_up
  mkdir -p results/notes
  expect_status 1 "${suites[@]}"
  expect_match err 'files that are not results'
  [ -d results/notes ]
}

tap_main
