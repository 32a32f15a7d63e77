#!/bin/bash
# SPDX-License-Identifier: MIT
# Tests what a developer is told of a mistake or a stuck queue: by the engine, by the thunk, by
# `kfdctl ps`, and by `kfdctl run --timeout`.

# shellcheck source=tests/runs/lib.sh
. "$(dirname "$0")/lib.sh"

engine_says='^kfd-engined: pid [0-9]+, queue [0-9]+: '

# stick CASE [ENGINE-OPTION]... starts an engine, and a stuck_client with its streams in client.*.
stick() {
  start_engine "${@:2}"
  hold client stuck_client "$1"
}

# queue_is JQ-CONDITION is about the client's last queue. It leaves the output of ps in ps.json.
queue_is() {
  kfdctl ps --json >ps.json
  jq -e ".processes[] | select(.pid == $held) | [.gpus[].queues[]] | last | $1" ps.json >/dev/null
}

# expect_warning REGEX: the engine gives it once, and ps gives it too.
expect_warning() {
  eventually grep -Eq "${engine_says}warning: $1" client.err
  expect_equal "$(grep -c warning: client.err)" 1
  eventually queue_is ".warning // \"\" | test(\"$1\")"
  expect_status 0 kfdctl ps
  expect_match out "^pid $held, queue 0: warning: $1"
}

# What the client has printed after this word.
told() {
  sed -n "s/^$1 //p" client.out
}

test_a_correct_program_has_an_idle_queue_and_no_warning() {
  stick correct
  eventually queue_is '.state == "idle" and .waits_for == "doorbell" and .format == "sdma" and
    [.read_pointer, .write_pointer, .doorbell, .warning, .detail] == [52, 52, 52, null, null]'
  expect_status 0 kfdctl ps
  expect_match out '^PID +QUEUE +GPU +FORMAT +READ +WRITE +DOORBELL +STATE +WAITS-FOR$'
  expect_match out "^$held +0 +[0-9]+ +sdma +52 +52 +52 +idle +doorbell$"
  sleep 1
  test ! -s client.err
}

test_a_doorbell_in_dwords() {
  stick doorbell-in-dwords
  expect_warning 'the doorbell is 13, which is no multiple of 4: .* count bytes, not dwords$'
  eventually queue_is '.waits_for == "rest-of-packet" and .doorbell == 13 and .write_pointer == 52'
}

test_a_doorbell_in_the_middle_of_a_packet() {
  stick doorbell-inside-packet
  expect_warning 'the doorbell is 16, which is in the middle of a packet: .* count bytes'
  queue_is '.detail | test("covers 16 bytes of a packet that has at least 28; .*SDMA COPY_LINEAR")'
}

test_a_doorbell_behind_the_write_pointer() {
  stick doorbell-behind
  expect_warning 'the write pointer is 52, but the doorbell is 28: ring it after each submission'
}

test_a_doorbell_of_32_bits() {
  stick doorbell-of-32-bits
  expect_warning 'only the low 32 bits of the doorbell were stored.*use Queue_DoorBell_aql'
}

test_a_pm4_doorbell_in_bytes() {
  stick pm4-in-bytes
  expect_warning 'the doorbell is 8, but the write pointer is 2: .* count dwords, not bytes$'
  eventually grep -q 'packet: PM4 packet at ring offset 0x8: header=0x00000000$' client.err
}

test_no_doorbell() {
  stick no-doorbell
  expect_warning 'the write pointer is 52, but the doorbell was never rung$'
  queue_is '.doorbell == null and .read_pointer == 0 and .waits_for == "doorbell"'
}

test_a_write_pointer_that_was_never_stored() {
  stick no-write-pointer
  expect_match client.out '^copied$'
  expect_warning 'the doorbell is 52, but the write pointer is 0: store the write pointer before'
}

test_a_target_that_is_not_mapped() {
  local target
  stick unmapped-target
  target=$(told target)
  eventually queue_is '.state == "stopped" and (.detail | test("cannot write GPU address"))'
  eventually grep -q packet: client.err
  expect_match client.err "${engine_says}cannot write GPU address $target; the address is at offset 0x0\
 of the allocation of 4096 bytes at $target, which is not mapped on this GPU; packet: SDMA COPY_LINEAR\
 at ring offset 0x0: bytes=4096 source=0x[0-9a-f]+ target=$target "
  eventually sh -c 'kfdctl ps | grep -q "queue 0: an error of another queue"'
}

test_a_target_that_is_read_only() {
  stick read-only-target
  eventually grep -q "4096 bytes at $(told target), which is read-only; packet" client.err
}

test_a_copy_past_the_end_of_its_target() {
  stick overrun
  eventually grep -q "0 bytes past the end of the allocation of 4096 bytes at $(told target);" client.err
}

test_a_bad_opcode() {
  stick bad-opcode
  eventually grep -q 'opcode 254, sub-opcode 0; packet: SDMA packet at ring offset 0x1c: ' client.err
  eventually queue_is '.state == "stopped" and .read_pointer == 28 and (.detail | test("opcode 254"))'
}

test_the_thunk_tells_bad_rings_and_sizes_apart() {
  export HSAKMT_DEBUG_LEVEL=3
  expect_status 0 stuck_client unmapped-ring
  expect_match out '^HSAKMT_STATUS_ERROR .*HSAKMT_DEBUG_LEVEL=3'
  expect_match err 'the ring at 0x[0-9a-f]+ is not mapped on node 1: call hsaKmtMapMemoryToGPU'
  expect_status 0 stuck_client odd-ring
  expect_match err "the ring's size, 5000 bytes, is not a power of two"
  expect_status 0 stuck_client odd-allocation
  expect_match out '^HSAKMT_STATUS_INVALID_PARAMETER '
  expect_match err 'the size must be one or more pages'
}

test_a_polled_address() {
  stick poll
  eventually queue_is ".waits_for == \"memory\" and .address == $(told address) and .value == 5"
  queue_is '.format == "pm4" and .doorbell == 7 and (.detail | test("function=eq reference=0x6"))'
}

test_a_barriers_signal() {
  stick barrier
  eventually queue_is ".waits_for == \"signal\" and .address == $(told address) and .value == 3"
  queue_is '[.format, .read_pointer, .write_pointer, .doorbell, .warning] == ["aql", 0, 1, 0, null]'
}

test_a_running_kernel() {
  stick kernel
  eventually queue_is '.state == "running" and .waits_for == "kernel" and
    (.detail | test("kernel=spin "))'
}

test_an_invalid_header() {
  stick invalid-header
  eventually queue_is '.waits_for == "header" and (.detail | test("packet 0, .* still INVALID"))'
}

test_a_request_for_scratch() {
  stick scratch
  eventually queue_is '.waits_for == "scratch" and .value == 1'
}

test_a_suspended_queue_with_work_draws_no_warning() {
  stick suspended
  eventually queue_is '.state == "suspended" and .waits_for == "resume" and .warning == null'
}

test_an_eviction() {
  HSA_USE_SVM=0 stick evicted
  eventually queue_is '.state == "suspended" and .waits_for == "eviction"'
}

test_ps_needs_no_engine_and_does_not_wait_for_a_stopped_one() {
  trap end_jobs EXIT
  hold client stuck_client poll
  queue_is '.waits_for == "engine" and .write_pointer == 7'
  start_engine
  eventually queue_is '.waits_for == "memory"'
  kill -STOP "$(newest_worker)"
  queue_is '.waits_for == "memory"'
  kill -CONT "$(newest_worker)"
}

test_another_user_learns_no_address() {
  stick poll
  eventually queue_is '.waits_for == "memory"'
  as_nobody kfdctl ps --json >out
  expect_equal "$(jq -c '[.processes[].gpus[].queues[] | keys]' out)" '[["id","ring_bytes","type"]]'
  # This shell opens the device as root, and the other user inherits the descriptor.
  as_nobody cat /proc/self/fdinfo/7 7</dev/kfd >out
  expect_match out '^flags'
  expect_no_match out kfd-
}

test_a_user_sees_the_queues_of_their_own_process() {
  start_engine
  hold client setpriv --reuid 65534 --regid 65534 --clear-groups \
    --inh-caps +dac_read_search --ambient-caps +dac_read_search stuck_client poll
  eventually as_nobody sh -c 'kfdctl ps | grep -q "waiting  *memory$"'
}

test_a_timeout_says_what_the_queues_wait_for() {
  local seconds
  start_engine
  mkfifo never
  # An emulated guest may need longer to get the client going.
  for seconds in 2 10 60; do
    expect_status 124 kfdctl run --timeout "$seconds" -- sh -c 'stuck_client barrier <>never'
    ! grep -q 'the value 3' err || break
  done
  expect_match err '^kfdctl: pid [0-9]+, queue 0 .aql.: waiting, waits for: signal; .* the value 3;'
}

test_the_packet_log_goes_to_the_client() {
  stick correct --log-packets
  expect_equal "$(sed -E 's/^kfd-engined: pid [0-9]+, queue 0: ([^:]*):.*/\1/' client.err)" \
    "$(printf 'SDMA %s at ring offset %s\n' COPY_LINEAR 0x0 FENCE 0x1c TRAP 0x2c)"
  test ! -s engine.log
}

tap_main
