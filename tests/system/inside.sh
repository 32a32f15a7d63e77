#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs inside one guest that has one mi210. Each case leaves the module loaded and the engine running.
# shellcheck disable=SC2016 # an inner shell expands what is in single quotes

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

[ -d /dev/kfdctl ] || fail "this unloads modules and changes devices; run it with 'kfdctl run --vm'"

# Starts hold_gpu, which ends with the case. Sets $holder.
start_holder() {
  mkfifo leash
  "$build/tests/hold_gpu" <leash >progress &
  holder=$!
  exec 8>leash
  eventually grep -q queued progress
}

stop_holder() {
  exec 8>&-
  wait "$holder"
}

expect_gpu_works() {
  expect_equal "$("$build/tests/hold_gpu" | tail -n 1)" 'done'
}

no_process_has_a_gpu() {
  [ "$(kfdctl ps | wc -l)" -eq 1 ]
}

test_rocminfo_lists_the_gpu_with_either_thunk() {
  local thunk
  for thunk in ours system; do
    expect_status 0 kfdctl run --thunk "$thunk" --env LD_DEBUG=files -- rocminfo
    expect_match out 'Name: +gfx90a'
    expect_match out 'Compute Unit: +104'
    sed -n 's/.*calling init: \(.*libhsakmt.*\)/\1/p' err >"$thunk"
  done
  expect_equal "$(cat ours)" "$build/lib/libhsakmt.so.1"
  expect_match system '^(/usr)?/lib/x86_64-linux-gnu/libhsakmt.so.1$'
}

test_thunk_ours_stops_a_child_that_gets_another_thunk() {
  local command=(sh -c 'LD_LIBRARY_PATH= rocminfo; exit $?')
  expect_error_line 'runs on another libhsakmt' kfdctl run --thunk ours -- "${command[@]}"
  expect_status 0 kfdctl run --thunk ours -- kfdctl run --thunk system -- "${command[@]}"
  expect_match out 'Name: +gfx90a'
}

test_only_thunk_ours_asks_for_libdtif_and_it_keeps_other_tools() {
  local show=(sh -c 'echo "${HSA_ENABLE_DTIF-unset} $HSA_TOOLS_LIB"')
  local run=(env -u HSA_ENABLE_DTIF HSA_TOOLS_LIB=mine.so kfdctl run)
  expect_equal "$("${run[@]}" -- "${show[@]}")" 'unset mine.so'
  expect_equal "$("${run[@]}" --thunk ours -- "${show[@]}")" \
    "1 mine.so $build/lib/libkfdkit-thunk-check.so"
  expect_equal "$("${run[@]}" --thunk ours -- kfdctl run --thunk system -- "${show[@]}")" \
    'unset mine.so'
}

test_the_module_unloads_and_loads_again() {
  kfdctl guest unload
  test ! -e /dev/kfd -a ! -e /sys/class/kfd -a ! -e /dev/dri/renderD128
  kfdctl guest load --gpu mi210 --gpu mi210:vram_mib=64
  expect_status 0 kfdctl topology --json
  expect_json '[.nodes[].kind]' '["cpu","gpu","gpu"]'
  kfdctl guest unload
  kfdctl guest load
  kfdctl guest start-engine
  expect_gpu_works
}

test_a_paused_engine_holds_work_back() {
  kfdctl guest pause-engine
  start_holder
  sleep 1
  cp progress paused
  kfdctl guest resume-engine
  expect_no_match paused 'done'
  eventually grep -q 'done' progress
  stop_holder
}

test_a_killed_engine_can_be_replaced() {
  expect_error_line 'runs already' kfdctl guest start-engine
  kfdctl guest kill-engine
  expect_error_line 'no engine runs' kfdctl guest pause-engine
  kfdctl guest start-engine
  expect_gpu_works
}

test_swap_can_be_turned_on() {
  kfdctl guest swap 64
  expect_match /proc/swaps '^/dev/zram[0-9]+\s+partition\s+65532\s'
}

test_run_uses_the_loaded_module() {
  expect_status 7 kfdctl run --gpu mi210 -- sh -c 'cat /proc/sys/kernel/random/boot_id; exit 7'
  cmp out /proc/sys/kernel/random/boot_id
  expect_status 127 kfdctl run -- no-such-command
  expect_status 126 kfdctl run -- /etc/passwd
  expect_status 124 kfdctl run --timeout 1 -- sleep 1000
  expect_error_line 'has gpus=mi210;' kfdctl run --gpu mi210 --gpu mi210 -- true
}

test_run_keeps_an_engine_for_as_long_as_the_command() {
  kfdctl guest stop-engine
  kfdctl run -- sh -c '"$0" && pgrep -x kfd-engined' "$build/tests/hold_gpu" >out
  expect_match out 'done'
  eventually is_gone "$(tail -n 1 out)"
  kfdctl guest start-engine
}

test_ps_shows_queues_memory_and_faults_until_the_process_ends() {
  eventually no_process_has_a_gpu
  start_holder
  eventually grep -q 'done' progress
  expect_status 0 kfdctl ps --json
  expect_json '[.processes[] | [.pid, .command, [.gpus[].queues[].type]]]' \
    "[[$holder,\"hold_gpu\",[\"compute\",\"sdma\",\"sdma\"]]]"
  expect_json '.processes[0].gpus[0] | [(.vram_bytes / 1048576 | floor), .svm.faults > 0]' \
    '[32,true]'
  stop_holder
  eventually no_process_has_a_gpu
}

test_the_doctor_finds_the_stack_healthy() {
  expect_status 0 kfdctl doctor --json
  expect_json '[.gpus[] | [.gfx, .kfd_node, .atomics.verdict, .path[0].bits]]' \
    '[["gfx90a",1,"works","32bit+ 64bit+"]]'
  expect_check thunk ok "$build/lib/libhsakmt"
  expect_check runtime ok 'accepts .* as gfx90a'
}

# doctor_as_user STATUS GROUPS RENDER-MEMBERS runs it as nobody, with group 61 as render.
doctor_as_user() {
  printf 'video:x:60:nobody\nrender:x:61:%s\n' "$3" >group
  cp "$build/bin/kfdctl" /dev/shm
  expect_status "$1" unshare --mount sh -c 'mount --bind group /etc/group && exec "$@"' sh \
    setpriv --reuid 65534 --regid 65534 --groups "$2" /dev/shm/kfdctl doctor --json
}

test_the_doctor_names_the_group_of_the_device() {
  doctor_as_user 1 60 ''
  expect_check /dev/kfd problem 'udev rule'
  chown :61 /dev/kfd
  chmod 660 /dev/kfd
  doctor_as_user 1 60 ''
  expect_check /dev/kfd problem 'EACCES.*group render.*usermod -aG render nobody'
  doctor_as_user 1 60 nobody
  expect_check /dev/kfd problem 'log in again'
  expect_no_match checks usermod
  doctor_as_user 1 60,61 nobody
  expect_check 'render node' problem "EACCES.*AMD's thunk"
  chown :61 /dev/dri/renderD128
  chmod 660 /dev/dri/renderD128
  doctor_as_user 0 60,61 nobody
  expect_json '.gpus[0].atomics.verdict' works
}

test_the_doctor_names_the_hop_without_root() {
  local want
  kfdctl guest unload
  trap 'kfdctl guest unload && kfdctl guest load && kfdctl guest start-engine' EXIT
  kfdctl guest load --gpu rx580:switch=no-routing-down
  expect_status 1 kfdctl doctor --json
  want=$(jq -r '.gpus[0].path[] | select(.role == "downstream port").address' out)
  expect_json '.gpus[0].atomics | [.verdict, .blocked_by]' "[\"rejected\",\"$want\"]"
  doctor_as_user 1 60 ''
  expect_json '.gpus[0] | [.atomics.verdict, .atomics.blocked_by, .path[0].bits]' \
    "[\"rejected\",\"$want\",\"unreadable\"]"
}

test_the_doctor_tells_a_device_cgroup_from_a_group() {
  mkdir devices
  mount -t cgroup -o devices none devices || skip 'the kernel has no device cgroup of version 1'
  trap 'rmdir devices/jail; umount devices' EXIT
  mkdir devices/jail
  echo 'c 226:128 rwm' >devices/jail/devices.deny
  expect_status 1 sh -c 'echo $$ >devices/jail/tasks && exec kfdctl doctor --json'
  expect_check 'render node' problem 'cgroup hides KFD node 1.*--device'
}

tap_main
