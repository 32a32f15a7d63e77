#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage, in a guest: compare.sh BUILD linux
#                    KFDCTL=PATH compare.sh BUILD module PROFILE...
#                    compare.sh BUILD hip PROGRAM
#
# Runs the same programs on our libhsakmt and on Debian's. Every difference in what a call returns
# must be explained in statuses.txt, and every difference in the ioctls in ioctls.txt.

here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/tap.sh
. "$here/../tap.sh"

build=$(realpath "$1")
ulimit -c 0
# `kfdctl run --thunk ours` would stop a ROCr that runs on Debian's library.
unset HSA_TOOLS_LIB

# on_both COMMAND... leaves the output in SIDE.out and the ioctls in SIDE.ioctls.
on_both() {
  local -A folders=([ours]=$build/lib [debian]="")
  for side in ours debian; do
    LD_LIBRARY_PATH=${folders[$side]} LD_PRELOAD=$build/tests/libioctl_trace.so \
      IOCTL_TRACE=$side.ioctls "$@" >"$side.out"
  done
}

# expect_explained RULES: each line of the input matches one of the file's expressions. Those marked
# "svm:" do not count where the library or the GPU has shared virtual memory turned off.
expect_explained() {
  local script='/^(#|$)/d; s/^svm://'
  [[ ! ${HSA_USE_SVM-} && ${profile-} != *svm=off* ]] || script="/^svm:/d; $script"
  sed -E "$script" "$here/$1" >rules
  grep -Evf rules >unexplained || true
  [ ! -s unexplained ] || fail "not explained in $1:"$'\n'"$(cat unexplained)"
}

expect_same_statuses() {
  [ ! -d /usr/include/hsakmt ] || skip "statuses.txt explains the thunk of ROCm 5, and this is a later one"
  expect_match debian.out 'OpenSMI.*: ABSENT'
  expect_no_match ours.out ': (ABSENT|CRASH)'
  expect_equal "$(wc -l <ours.out)" "$(wc -l <debian.out)"
  paste debian.out ours.out | awk -F '\t' '$1 != $2 { sub(/.*: /, "", $2); print $1 " => " $2 }' |
    expect_explained statuses.txt
}

# expect_same_ioctls [-u] lists those that the two sent a different number of times, as
# "DEBIAN OURS IOCTL". With -u, it only matters whether one was sent.
expect_same_ioctls() {
  expect_match ours.ioctls '^CREATE_EVENT'
  awk 'FNR == 1 { side++ } { count[side, $0]++; seen[$0] }
       END { for (line in seen) if (count[1, line] != count[2, line])
               print count[1, line] + 0, count[2, line] + 0, line }' \
    <(sort "$@" debian.ioctls) <(sort "$@" ours.ioctls) | sort -k 3 | expect_explained ioctls.txt
}

every_call_at_every_stage() {
  on_both "$build/tests/thunk-probe"
  expect_same_statuses
  sed 's/^[a-z]* \([^(]*\).*/\1/' ours.out | sort -u | diff <(sort "$here/../unit/thunk/symbols.txt") -
}

every_call() {
  on_both "$build/tests/thunk-probe" acquired
  expect_same_statuses
  expect_same_ioctls -u
}

same_rocminfo() {
  on_both rocminfo
  expect_match ours.out 'Name: *gfx'
  # The probe compares the number of shader engines, which statuses.txt explains.
  diff -I 'Shader Engines:' debian.out ours.out
  # The runtime's own threads wait and wake as often as they happen to.
  sed -Ei '/^(WAIT_EVENTS|SET_EVENT) /d' ours.ioctls debian.ioctls
  expect_same_ioctls
}

same_hip_program() {
  on_both "$1"
  expect_match ours.out '^PASS'
  # How many pages the program's large arrays touch depends on where its heap lies.
  sed -Ei 's/(USERPTR size=0x[0-9a-f]{2,})[0-9a-f]{4}/\1..../' ours.ioctls debian.ioctls
  sed -Ei '/^(WAIT_EVENTS|SET_EVENT) /d' ours.ioctls debian.ioctls
  expect_same_ioctls -u
}

case $2 in
linux)
  tap_case "every call at every stage, on Linux's driver" every_call_at_every_stage
  ;;
module)
  for profile in "${@:3}"; do
    "$KFDCTL" guest unload && "$KFDCTL" guest load --gpu "$profile" || exit
    "$KFDCTL" guest start-engine || exit
    tap_case "$profile: every call" every_call
    [ "$profile" != mi210 ] ||
      HSA_USE_SVM=0 tap_case "$profile: every call with user pointers" every_call
    tap_case "$profile: rocminfo" same_rocminfo
  done
  ;;
hip)
  tap_case "a HIP program" same_hip_program "$3"
  HSA_USE_SVM=0 tap_case "a HIP program with user pointers" same_hip_program "$3"
  ;;
esac
tap_finish
