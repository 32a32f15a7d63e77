#!/bin/bash
# SPDX-License-Identifier: MIT
# Tests where a GPU error, a lack of memory and a worker's crash are reported.

# shellcheck source=tests/runs/lib.sh
. "$(dirname "$0")/lib.sh"

fault_line='^kfd-engined: pid [0-9]+, queue 0: .*cannot write GPU address 0x12345000'
kernel_line='kfdkit_amdgpu: out of memory for the GPU work of process [0-9]+$'

# expect_one_line FILE REGEX
expect_one_line() {
  expect_match "$1" "$2"
  expect_equal "$(wc -l <"$1")" 1
}

expect_kernel_to_say_out_of_memory() {
  dmesg --read-clear >kernel.log
  expect_match kernel.log "$kernel_line"
  expect_no_match kernel.log 'not mapped'
}

test_each_kind_of_error_reaches_the_client_once_before_it_hears_of_it() {
  start_engine
  expect_status 0 erring_client fault
  expect_one_line err "$fault_line"
  expect_match out '^not present$'
  expect_status 0 erring_client trap
  expect_one_line err '^kfd-engined: .*s_trap.*abort_trap'
  expect_status 0 erring_client packet
  expect_one_line err '^kfd-engined: .*packet'
  test ! -s engine.log
}

test_the_engine_can_keep_a_copy() {
  start_engine --log-clients
  expect_status 0 erring_client fault
  expect_one_line err "$fault_line"
  cmp err engine.log
}

test_the_line_is_written_with_the_rights_of_the_client() {
  start_engine
  expect_status 0 as_nobody erring_client fault
  expect_one_line err "$fault_line"
  expect_status 0 as_nobody erring_client writer
  expect_match out '^user 65534$'
}

test_the_line_takes_its_turn_in_a_file_a_pipe_and_a_terminal() {
  start_engine
  { echo before >&2 && erring_client fault && echo after >&2; } 2>file
  expect_equal "$(cut -c 1-6 file | xargs)" 'before kfd-en after'
  erring_client fault 2>>file
  expect_equal "$(cut -c 1-6 file | xargs)" 'before kfd-en after kfd-en'
  erring_client fault 2>&1 | cat >piped
  expect_match piped "$fault_line"
  script -qec 'erring_client fault </dev/null' /dev/null >screen
  expect_match screen "$fault_line"
}

test_a_line_that_the_client_discards_goes_nowhere() {
  start_engine
  erring_client fault 2>/dev/null
  touch read-only
  erring_client fault 2<read-only
  test ! -s read-only -a ! -s engine.log
}

test_a_line_that_the_client_cannot_take_goes_to_the_engines_log() {
  start_engine
  prlimit --fsize=10 erring_client fault 2>limited | cat
  test ! -s limited
  expect_one_line engine.log "$fault_line"
}

test_a_full_pipe_holds_back_only_its_own_client() {
  local worker
  start_engine
  mkfifo stuck.err
  exec 8<>stuck.err
  dd if=/dev/zero of=stuck.err bs=4096 oflag=nonblock 2>/dev/null || true
  hold stuck erring_client fault
  worker=$(newest_worker)
  release stuck
  # The worker's thread is in the ioctl for messages, whose number is 0xb909.
  eventually grep -qs '^16 0x[0-9a-f]* 0xb909 ' "/proc/$worker"/task/*/syscall
  expect_status 0 erring_client fault
  expect_one_line err "$fault_line"
  expect_no_match stuck.out present
  kill -KILL "$held"
  eventually has_ended "$worker"
}

test_a_crash_of_a_worker_can_fail_the_engine() {
  start_engine --exit-on-crash
  hold client erring_client none
  kill -ABRT "$(newest_worker)"
  expect_exit 1 "$engine"
  expect_one_line engine.log 'worker [0-9]+ died of signal 6'
  expect_one_line client.err "^kfd-engined: pid $held: its worker crashed with signal 6"
}

test_neither_sigkill_nor_the_clients_crash_fails_the_engine() {
  local worker
  start_engine --exit-on-crash
  hold first erring_client none
  worker=$(newest_worker)
  kill -KILL "$worker"
  eventually test ! -e "/proc/$worker"
  hold second erring_client none
  kill -SEGV "$held"
  expect_exit 139 "$held"
  hold third erring_client none
  kill "$engine"
  expect_exit 0 "$engine"
  expect_one_line engine.log 'died of signal 9'
}

test_a_lack_of_ram_for_vram_is_no_bad_pointer() {
  start_engine
  dmesg --clear
  expect_status 0 erring_client vram
  expect_one_line err '^kfd-engined: .*out of memory'
  expect_match out '^no cause$'
  expect_kernel_to_say_out_of_memory
  expect_status 135 erring_client vram-from-cpu
  expect_kernel_to_say_out_of_memory
}

# Starts a client in a cgroup of 64 MiB, exempt from the OOM killer, and makes it wait. Sets $group.
hold_greedy_client() {
  group=/sys/fs/cgroup/runs
  mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
  echo +memory >/sys/fs/cgroup/cgroup.subtree_control
  [ ! -d "$group" ] || eventually rmdir "$group"
  mkdir "$group"
  echo 64M >"$group/memory.max"
  hold client sh -c "echo 0 >$group/cgroup.procs && exec erring_client own-pages"
  echo -1000 >"/proc/$held/oom_score_adj"
  dmesg --clear
}

# The client needs memory to print what it was told.
client_ends_with_a_little_more_memory() {
  echo $(($(cat "$group/memory.max") + 65536)) >"$group/memory.max"
  has_ended "$held"
}

test_a_lack_of_ram_for_the_programs_own_pages_is_no_bad_pointer() {
  start_engine
  hold_greedy_client
  # In the full cgroup, the worker would have no memory to write its line with.
  newest_worker >/sys/fs/cgroup/cgroup.procs
  release client
  eventually client_ends_with_a_little_more_memory
  expect_one_line client.err '^kfd-engined: .*out of memory'
  expect_match client.out '^no cause$'
  expect_kernel_to_say_out_of_memory
}

test_a_worker_that_the_oom_killer_ends_is_no_bad_pointer_and_no_crash() {
  start_engine --exit-on-crash
  hold_greedy_client
  release client
  expect_exit 0 "$held"
  expect_one_line client.err '^kfd-engined: .*its worker was killed: out of memory'
  expect_kernel_to_say_out_of_memory
  kill "$engine"
  expect_exit 0 "$engine"
}

tap_main
