#!/bin/bash
# SPDX-License-Identifier: MIT
# scripts/update-performance, on the logs that CTest writes for made-up benchmarks.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

update=$here/../../scripts/update-performance
fence='```'

# run_benchmarks STATUS writes the file `log`. The second benchmark exits with that status.
run_benchmarks() {
  cat >CTestTestfile.cmake <<END
add_test(bench/copy printf "\\\\nrow  1.5\\\\n\\\\n  12: part\\\\n")
add_test(bench/copy-more sh -c "echo 'kfdctl: using slow software emulation, since'; echo 7; exit $1")
END
  ctest --verbose >log 2>/dev/null || [ "$1" -ne 0 ]
}

# block NAME [LINE]...
block() {
  printf '%s\n' "<!-- bench/$1 -->" "$fence" "${@:2}" "$fence"
}

test_marked_blocks_get_the_output_and_the_rest_stays() {
  run_benchmarks 0
  local prose=$'Text\n'$fence$'\nmake bench\n'$fence
  { block copy-more old; echo "$prose"; block copy; } >page
  "$update" log page
  {
    block copy-more "(under QEMU's software emulation)" 7
    echo "$prose"
    block copy 'row  1.5' '' '  12: part'
  } | diff -u - page
}

# expect_refusal REGEX
expect_refusal() {
  cp page before
  expect_status 1 "$update" log page
  expect_match err "$1"
  diff -u before page
}

test_a_benchmark_that_failed_or_did_not_run_changes_nothing() {
  run_benchmarks 1
  { block copy old; block copy-more old; } >page
  expect_refusal 'bench/copy-more did not pass'
  { block copy old; block absent old; } >page
  expect_refusal 'bench/absent did not pass'
}

test_a_block_without_an_end_changes_nothing() {
  run_benchmarks 0
  printf '%s\n' '<!-- bench/copy -->' "$fence" old text >page
  expect_refusal 'bench/copy has no complete code block'
}

tap_main
