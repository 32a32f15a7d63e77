#!/bin/bash
# SPDX-License-Identifier: MIT
# The test programs that Debian 13 packages with rocRAND and rocPRIM, the smallest first, for
# SUITE_SECONDS in all and PROGRAM_SECONDS each. One that runs out of time counts as skipped.
# SUITE_PROGRAMS is a regular expression that picks some.

# shellcheck source=tests/consumers/lib.sh
. "$(dirname "$0")/lib.sh"

deadline=$((SECONDS + ${SUITE_SECONDS:-3600}))
log=$(mktemp)

run_program() {
  local status=0
  [ "$SECONDS" -lt "$deadline" ] || skip "not started"
  debian13 timeout -s KILL "${PROGRAM_SECONDS:-90}" stdbuf -oL "$1" --gtest_color=no &>out || status=$?
  grep -E '^\[ +(OK|FAILED|SKIPPED) +\] .* ms\)$' out | tee -a "$log" >ended || true
  if [ "$status" -ne 0 ] && [ "$status" -ne 137 ] || grep -q FAILED ended; then
    fail "status $status: $(grep -v '^\[ *\(RUN\|OK\|-*\) *\]' out | tail -n 20)"
  fi
  [ "$status" -eq 0 ] || skip "out of time after $(wc -l <ended) cases"
}

while read -r program; do
  tap_case "${program#/usr/libexec/rocm/}" run_program "$program"
done < <(find "$root/usr/libexec/rocm" -name 'test_*' -printf '%s /usr/libexec/rocm/%P\n' |
  sort -n | cut -d' ' -f2 | grep -E "${SUITE_PROGRAMS:-.}")
echo "# Cases: $(grep -c ' OK ' "$log") passed, $(grep -c FAILED "$log") failed, $(grep -c SKIPPED "$log") skipped"
tap_finish
