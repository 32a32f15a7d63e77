#!/bin/bash
# SPDX-License-Identifier: MIT
# The fast guest as the host sees it.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

run=(kfdctl run --vm --accel uml --timeout 600)

descendants() {
  local child
  for child in $(pgrep -P "$1"); do
    echo "$child"
    descendants "$child"
  done
}

# start_guest OPTION... starts a shell in a guest, for in_guest to use. Sets $kernel to the pid of
# the guest's kernel, and $ram to the file that holds the guest's RAM.
start_guest() {
  local pid
  coproc guest { exec "${run[@]}" "$@" -- bash; }
  # shellcheck disable=SC2064,SC2154 # coproc sets this, and unsets it when the guest ends
  trap "kill $guest_PID; wait" EXIT
  in_guest true
  for pid in $(descendants "$guest_PID"); do
    ram=$(find "/proc/$pid/fd" -lname '/memfd:uml-ram*' -print -quit)
    kernel=$pid
    [ -z "$ram" ] || return 0
  done
  fail 'no process has the RAM of the guest'
}

in_guest() {
  local status
  echo "{ $*; } >&2; echo \$?" >&"${guest[1]}"
  read -r status <&"${guest[0]}"
  return "$status"
}

host_mib() {
  echo $(($(stat -Lc %b "$ram") / 2048))
}

host_mib_is_below() {
  [ "$(host_mib)" -lt "$1" ]
}

# For 64 GiB of RAM, the kernel's array of struct page alone would take 1024 MiB.
test_untouched_ram_costs_nothing_and_freed_ram_goes_back() {
  start_guest --as-root --memory 65536
  in_guest "awk '/^Mem(Total|Available)/ && \$2 > 62 * 1024 * 1024 { n++ } END { exit n != 2 }' \
    /proc/meminfo"
  host_mib_is_below 128

  in_guest 'head -c 768M /dev/zero >/dev/filler'
  [ "$(host_mib)" -ge 768 ]
  in_guest 'rm /dev/filler'
  eventually host_mib_is_below 256
}

# Most of this RAM has no struct page until it is needed.
test_nearly_all_ram_can_be_used() {
  expect_status 0 "${run[@]}" --memory 1027 -- \
    python3 -c 'b = bytearray(b"x") * (850 << 20); print(b.count(b"x") >> 20)'
  expect_equal "$(<out)" 850
}

# Prints the pid that traces each process of the guest, 0 for none.
tracers() {
  local pid
  for pid in $(pgrep -P "$kernel" uml-userspace); do
    awk '/^TracerPid:/ { print $2 }' "/proc/$pid/status" 2>/dev/null || true
  done | sort -u
}

test_seccomp_mode_does_not_use_ptrace() {
  start_guest --kernel-arg seccomp=on
  expect_equal "$(tracers)" 0
}

test_ptrace_mode_does() {
  start_guest --kernel-arg seccomp=off
  expect_equal "$(tracers)" "$kernel"
}

# Prints the distinct affinities of the guest's kernel and processes.
affinities() {
  local pid
  for pid in "$kernel" $(pgrep -P "$kernel"); do
    awk '/^Cpus_allowed_list:/ { print $2 }' "/proc/$pid/status" 2>/dev/null || true
  done | sort -u
}

# is_on_one_cpu [OTHER_THAN] sets $cpu.
is_on_one_cpu() {
  cpu=$(affinities)
  [[ $cpu =~ ^[0-9]+$ && $cpu != "${1:-}" ]]
}

test_it_stays_together_on_one_cpu_and_leaves_a_busy_one() {
  [ "$(nproc)" -gt 1 ] || skip 'there is only one CPU'
  start_guest
  eventually is_on_one_cpu
  timeout 200 taskset -c "$cpu" sh -c 'while :; do :; done' &
  eventually is_on_one_cpu "$cpu"
  kill $!
}

# The fast guest runs inside an emulated guest here, so that the test can set the host's limit. That
# guest's Linux 6.1 also lacks the flags that User-Mode Linux passes to memfd_create().
test_an_old_host_with_a_low_limit_on_mappings() {
  # shellcheck disable=SC2016 # the guest's shell expands this
  expect_status 0 kfdctl run --kernel 6.1 --cpus 1 --driver none --as-root --timeout 600 -- \
    sh -c 'echo 500 >/proc/sys/vm/max_map_count && "$@"' - \
    "${run[@]}" --driver none --memory 512 -- \
    "$build/tests/fast-guest-test" --gtest_filter='*TwoThousand*'
  expect_match out 'PASSED +\] 1 test'
}

tap_main
