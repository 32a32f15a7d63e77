#!/bin/bash
# SPDX-License-Identifier: MIT
# How `kfdctl run` and its guest behave, seen from the host. Each case is a boot.
# shellcheck disable=SC2016 # the guest's shell expands what is in single quotes

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

run=(kfdctl run --cpus 1 --timeout 300)

build_warning_module() {
  "$here/../../scripts/build-module" tests/system/warning "$build/lib/kfdkit/kernels/6.12" . -s
  cp lib/kfdkit/modules/*/warning.ko .
}

# Starts a guest whose command traps what $1 says and then waits. Sets $kfdctl and $qemu.
start_waiting_guest() {
  set -m # or the job would ignore SIGINT
  "${run[@]}" -- sh -c "$1; echo waiting; sleep 1000 & wait" >out 2>err &
  kfdctl=$!
  set +m
  eventually grep -q waiting out
  qemu=$(pgrep -P "$kfdctl")
}

expect_wait_status() {
  local status=0
  wait "$kfdctl" || status=$?
  expect_equal "$status" "$1"
}

test_it_behaves_like_env() {
  local arguments=('' 'two words' -- --help '$HOME' $'new\nline' $'\xff"\\')
  mkdir 'a folder, odd' shared
  cd 'a folder, odd'
  head -c 3000000 /dev/urandom >input
  INHERITED=1 expect_status 42 "${run[@]}" --env 'GIVEN=a b' --share ../shared -- sh -c '
    cat
    echo to-stderr >&2
    printf "%s\0" "$PWD" "$INHERITED" "$GIVEN" "$@" >seen
    echo kept >../shared/file
    echo lost >../scratch
    touch /etc/kfdctl-test 2>denied
    exit 42' sh "${arguments[@]}" <input
  cmp input out
  expect_equal "$(cat err)" to-stderr
  printf '%s\0' "$PWD" 1 'a b' "${arguments[@]}" | cmp - seen
  expect_equal "$(cat ../shared/file)" kept
  test ! -e ../scratch
  expect_match denied 'Read-only file system'
}

test_it_shapes_the_machine_and_works_from_tmp() {
  local folder=$PWD
  cd /tmp
  "${run[@]}" --kernel 6.1 --memory 600 --cpus 3 --numa 2 --kernel-arg marker=1 \
    --gpu mi210 --gpu mi210:vram_mib=64 --kernel-log "$folder/log" \
    -- sh -c 'uname -r >&2; kfdctl topology --json; mkdir "$0/made"' "$folder" \
    >"$folder/out" 2>"$folder/err"
  cd "$folder"
  test -d made
  expect_match err '^6\.1\.'
  expect_match log 'command line:.* marker=1'
  expect_json '[.nodes[] | .gfx // .properties.cpu_cores_count]' '[1,2,"gfx90a","gfx90a"]'
  expect_json '[.nodes[:2][].memory_bytes] | add / 1048576 | . > 400 and . < 600' true
  expect_json '.nodes[3].memory_bytes' $((64 << 20))
}

test_a_kernel_warning_fails_the_run() {
  build_warning_module
  expect_status 125 "${run[@]}" -- insmod warning.ko
  expect_match err 'kernel reported a bug'
  expect_match err 'WARNING: .*warning_init'
}

test_a_kernel_warning_fails_the_run_on_a_silent_console() {
  build_warning_module
  expect_error_line 'tainted by a warning' "${run[@]}" -- \
    sh -c 'echo 1 >/proc/sys/kernel/printk; insmod warning.ko'
}

test_a_crash_of_the_engine_fails_the_run() {
  expect_error_line 'the engine was killed by signal 6' "${run[@]}" -- \
    sh -c 'kill -ABRT "$(cat /dev/kfdctl/engine.pid)"; sleep 1000'
}

test_ctrl_c_reaches_the_command_and_leaves_nothing_running() {
  start_waiting_guest 'trap "echo interrupted; sleep 1000" INT'
  kill -INT "$kfdctl"
  expect_wait_status 130
  expect_match out interrupted
  is_gone "$qemu"
}

test_killing_kfdctl_ends_the_guest() {
  start_waiting_guest :
  kill -KILL "$kfdctl"
  eventually is_gone "$qemu"
}

test_the_time_limit_gives_status_124() {
  expect_status 124 kfdctl run --vm --timeout 1 -- sleep 1000
  expect_equal "$(cat out err)" 'kfdctl: timed out after 1 s'
}

tap_main
