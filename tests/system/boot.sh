#!/bin/bash
# SPDX-License-Identifier: MIT
# The machine that `kfdctl run` boots, and how it reports that machine's failures. Each case is a
# boot. tests/env has what the command sees.
# shellcheck disable=SC2016 # the guest's shell expands what is in single quotes

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

run=(kfdctl run --as-root --cpus 1 --memory 1024 --timeout 300)

# build_warning_module KERNEL, which is a folder in lib/kfdkit.
build_warning_module() {
  "$here/../../scripts/build-module" tests/system/warning "$build/lib/kfdkit/$1" . -s
  cp lib/kfdkit/modules/*/warning.ko .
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

expect_warning_fails_the_run() {
  expect_status 125 "${run[@]}" "$@" -- insmod warning.ko
  expect_match err 'kernel reported a bug'
  expect_match err 'WARNING: .*warning_init'
}

test_a_kernel_warning_fails_the_run_in_qemu() {
  build_warning_module kernels/6.12
  expect_warning_fails_the_run --kernel 6.12
}

test_a_kernel_warning_fails_the_run_in_the_fast_guest_even_on_a_silent_console() {
  build_warning_module fast-guest/build
  expect_warning_fails_the_run --accel uml
  expect_error_line 'tainted by a warning' "${run[@]}" --accel uml -- \
    sh -c 'echo 1 >/proc/sys/kernel/printk; insmod warning.ko'
}

test_a_crash_of_the_engine_fails_the_run() {
  expect_error_line 'the engine was killed by signal 6' "${run[@]}" -- \
    sh -c 'kill -ABRT "$(cat /dev/kfdctl/engine.pid)"; sleep 1000'
}

test_a_crash_of_a_worker_fails_the_run_though_the_command_succeeds() {
  expect_status 125 "${run[@]}" -- sh -c 'mkfifo input; "$0" none <>input >said &
    until grep -qs ready said; do sleep 0.1; done
    worker=$(pgrep -n -x kfd-engined); kill -ABRT $worker
    while [ -e /proc/$worker ]; do sleep 0.1; done' "$build/tests/erring_client"
  expect_match err 'its worker crashed with signal 6'
}

test_a_program_without_code_for_the_gpu_is_told_which_fits_even_under_a_script() {
  local program=$build/tests/offload/two_units
  [ -x "$program" ] || skip 'there is no hipcc'
  expect_status 3 "${run[@]}" --vm -- sh -c '"$0" fail; exit' "$program"
  expect_match err "^kfdctl: $program has code for .*use --gpu mi50 .*--gpu w6800"
  expect_status 3 "${run[@]}" --vm --gpu mi50 -- "$program" fail
  expect_no_match err --gpu
}

test_the_time_limit_gives_status_124() {
  expect_status 124 kfdctl run --vm --timeout 1 -- sleep 1000
  expect_equal "$(cat out err)" 'kfdctl: timed out after 1 s'
}

test_a_timeout_says_what_the_queues_in_the_guest_wait_for() {
  expect_status 124 kfdctl run --accel uml --timeout 15 -- \
    sh -c 'sleep 1000 | "$0" no-doorbell' "$build/tests/stuck_client"
  expect_match err '^kfdctl: pid [0-9]+, queue 0 .sdma.: idle, .* write pointer 52, doorbell never rung; warning: '
  expect_equal "$(tail -n 1 err)" 'kfdctl: timed out after 15 s'
}

tap_main
