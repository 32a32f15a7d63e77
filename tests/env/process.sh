#!/bin/bash
# SPDX-License-Identifier: MIT
# Tests what the command inherits from its caller, and the signals and input that reach it later.
# shellcheck disable=SC2016 # the guest's shell expands what is in single quotes

# shellcheck source=tests/env/lib.sh
. "$(dirname "$0")/lib.sh"

test_arguments_variables_streams_and_the_status_pass() {
  local arguments=('' 'two words' -- --help '$HOME' $'new\nline' $'\xff"\\')
  mkdir 'a folder, odd'
  cd 'a folder, odd'
  head -c 3000000 /dev/urandom >input
  { INHERITED=1 "${run[@]}" --env 'GIVEN=a b' -- sh -c 'cat; echo to-stderr >&2
      printf "%s\0" "$PWD" "$INHERITED" "$GIVEN" "$@" >seen
      exit 42' sh "${arguments[@]}" < <(cat input) || echo $? >status; } 2>err | cat >out
  cmp input out
  expect_equal "$(<status)" 42
  expect_errors to-stderr
  printf '%s\0' "$PWD" 1 'a b' "${arguments[@]}" | cmp - seen
}

test_limits_the_umask_and_ignored_signals_pass() {
  # Signals 32 and 33 are the C library's own, so only those before them are compared.
  local report='cat /proc/self/limits; umask; grep SigIgn /proc/self/status | tail -c 8; echo $#'
  exec 300> >(cat) # above the limit
  ulimit -s "$(ulimit -Hs)" -n 200
  umask 027
  trap '' HUP PIPE
  # More arguments than the usual limit of the stack allows.
  mapfile -t arguments < <(seq 250000)
  env sh -c "$report" sh "${arguments[@]}" >want
  expect_status 0 "${run[@]}" -- sh -c "$report" sh "${arguments[@]}"
  diff want out
}

test_it_has_the_callers_identity_or_roots() {
  become_nobody
  "${as_nobody[@]}" git init -q
  tar -cf passwd.tar -C /etc passwd
  local work='git status -s >/dev/null && tar -xf passwd.tar && cp -p /etc/passwd copy'
  expect_status 0 "${as_nobody[@]}" "${run[@]}" -- \
    sh -c "id; $work"' && echo piped | cat /dev/stdin && ! touch /etc/new'
  expect_equal "$(<out)" "$("${as_nobody[@]}" id)"$'\npiped'
  expect_match err 'Permission denied'
  expect_no_match err --share
  expect_status 0 "${as_nobody[@]}" "${run[@]}" --as-root -- \
    sh -c 'id -u; git status -s >/dev/null && touch made && stat -c %u made'
  expect_equal "$(xargs <out) $(stat -c %U made)" '0 0 nobody'
}

test_it_takes_only_the_input_that_it_reads() {
  seq 4 >file
  seq 4 | {
    "${run[@]}" -- bash -c 'read -r piped; read -r filed <&3; echo $piped $filed'
    cat - /dev/fd/4
    cat <&3
  } 3<file 4< <(echo end) >out
  expect_equal "$(xargs <out)" '1 1 2 3 4 end 2 3 4'
}

test_input_that_another_reader_took_first_costs_no_later_line() {
  seq 4 | {
    start_job "${run[@]}" -- bash -c 'until read -t 0; do sleep 0.05; done; echo ready
      until [ -e go ]; do sleep 0.05; done; read -r _'
    read -r _
    touch go
    expect_job_status 0
    expect_equal "$(xargs)" '2 3 4'
  }
}

test_other_descriptors_pass() {
  mkdir folder removed
  echo inside >folder/file
  echo unlinked >gone
  exec 4<gone 5<folder 6>/dev/full 7</proc/sys/kernel/ostype 9<removed
  rm -r gone removed
  expect_status 0 env-helper socket 20 "${run[@]}" -- bash -c '
    cmp -s "$0" <(echo substituted) && test -p "$0" || exit
    { cat <&4; cat <&7; cat /dev/fd/5/file; /bin/echo >&6 || echo full; } >&8
    read -r one <&20; read -r two <&20; echo "$two $one" >&20
    ' <(echo substituted) 8> >(cat >piped)
  expect_equal "$(<out)" 'second first'
  wait $!
  expect_equal "$(xargs <piped)" 'unlinked Linux inside full'
  expect_match err '^kfdctl: descriptor 9 .* is closed'
}

test_a_reader_that_leaves_sends_sigpipe() {
  set +o pipefail
  "${run[@]}" -- yes | head -n 1 >out
  expect_equal "${PIPESTATUS[0]} $(<out)" '141 y'
}

test_a_signal_reaches_the_command_or_its_group_and_it_takes_its_time() {
  start_job "${run[@]}" -- bash -c '
    (trap "echo child" USR1 USR2; touch armed; while :; do sleep 0.1; done) 2>/dev/null &
    trap "echo usr1" USR1; trap "echo usr2" USR2; trap "echo int" INT
    trap "sleep 6; echo saved >file; exit 3" TERM
    until [ -e armed ]; do sleep 0.1; done
    echo ready; while :; do wait; done'
  kill -USR1 "$job"
  eventually grep -q usr1 out
  kill -INT "$job"
  eventually grep -q int out
  kill -USR2 -- "-$job"
  eventually grep -q child out
  kill -TERM "$job"
  expect_job_status 3
  expect_equal "$(sort out | xargs) $(<file)" 'child int ready usr1 usr2 saved'
}

test_signals_that_are_rare_or_ignored_reach_a_handler() {
  local signal
  trap '' HUP
  start_job "${run[@]}" -- perl -e '$| = 1; $SIG{$_} = sub { print "$_[0]\n" } for qw(HUP ABRT XCPU);
    print "ready\n"; sleep 1 until -e "go"; print "stopping\n"; kill STOP => $$'
  for signal in HUP ABRT XCPU; do
    kill -$signal "$job"
    eventually grep -q $signal out
  done
  touch go
  eventually grep -q stopping out
  while kill -CONT "$job" 2>/dev/null; do sleep 0.1; done
  expect_job_status 0
}

test_what_the_command_leaves_behind_finishes_its_work_or_is_ended_by_name() {
  expect_status 0 "${run[@]}" -- bash -c 'sleep 1000 &
    exec > >(gzip | gunzip | tee log); seq 100000'
  seq 100000 | cmp - log
  cmp log out
  expect_errors 'kfdctl: ended what the command left running: sleep'
}

test_a_slow_reader_costs_what_was_left_behind_none_of_its_output() {
  "${run[@]}" -- sh -c 'echo ready; seq 300000 &' 2>err | { read -r _ && sleep 12 && cat; } >out
  seq 300000 | cmp - out
  expect_errors ''
}

test_the_time_limit_spares_the_status_of_a_command_that_has_ended() {
  local limit status
  # The slow reader blocks `yes` until after the timeout. The timeout is raised until the command
  # itself exits in time.
  for limit in 3 20 60 120; do
    status=0
    "${run[@]}" --timeout $limit -- sh -c 'yes & exit 3' 2>err |
      { sleep $((limit + 2)) && cat >/dev/null; } || status=$?
    [ "$status" -eq 124 ] || break
  done
  expect_equal "$status" 3
  expect_errors 'kfdctl: ended what the command left running: yes'
}

test_children_get_time_to_clean_up_after_a_signal_or_the_time_limit() {
  local limit
  echo 'trap "sleep 1; echo $1 >saved; exit" TERM; echo ready; sleep 1000 & wait' >child
  start_job "${run[@]}" -- sh -c 'sh child signal; :'
  kill -TERM -- "-$job"
  expect_job_status 143
  expect_equal "$(<saved)" signal
  # The command must start before the timeout, so the timeout is raised until it does.
  for limit in 2 15 45 120; do
    expect_status 124 "${run[@]}" --timeout $limit -- sh -c 'setsid sh child limit; :'
    [ ! -s out ] || break
  done
  expect_equal "$(<saved)" limit
}

is_stopped() {
  grep -q '^State:.T' "/proc/$1/status"
}

test_it_stops_and_goes_on_with_its_job() {
  start_job "${run[@]}" -- perl -e '$| = 1; $SIG{CONT} = sub { print "continued\n" };
    print "ready\n"; until (-e "go") { print "tick\n"; select undef, undef, undef, 0.05 } sleep 1'
  kill -TSTP -- "-$job"
  eventually is_stopped "$job"
  cp out stopped
  touch go
  sleep 1
  cmp out stopped
  kill -CONT -- "-$job"
  expect_job_status 0
  expect_equal "$(grep -c continued out)" 1
}

test_its_own_crash_is_no_fault_of_the_kernel() {
  echo 'int main() { return *(volatile int *)0; }' | cc -x c - -o 'BUG: 1234'
  ulimit -c 0
  expect_status 139 "${run[@]}" --as-root --kernel-log log -- \
    sh -c 'echo "<0>BUG: says a program" >/dev/kmsg; exec "./BUG: 1234"'
  expect_match log 'BUG: 1234.*segfault'
}

# dd waits to open the FIFO, and then reads into fresh pages for which its cgroup has no room. The
# limit is written with O_NONBLOCK, so that on kernels that support it, setting the limit does not
# itself kill anything.
test_the_oom_killer_ends_it_inside_a_system_call() {
  mkdir ram
  expect_status 137 "${run[@]}" --as-root -- sh -ec 'group=/sys/fs/cgroup/full
    echo +memory >/sys/fs/cgroup/cgroup.subtree_control
    mkdir $group; mount -t tmpfs tmpfs ram; cd ram; mkfifo fifo
    (echo 0 >$group/cgroup.procs; head -c 32M /dev/zero >file; exec dd if=file of=fifo bs=32M) &
    until grep -q "(dd) S" /proc/$!/stat; do sleep 0.1; done
    echo 8M | dd oflag=nonblock of=$group/memory.max
    exec 3<>fifo; wait $!'
  ! grep 'raise --memory' err || fail "a cgroup's limit was taken for the guest's"
}

test_the_network_is_the_hosts_only_on_request() {
  env-helper serve 2 >port &
  eventually test -s port
  head -c 3000000 /dev/urandom >input
  expect_status 1 "${run[@]}" -- env-helper ask 127.0.0.1 "$(<port)"
  expect_match err 'Connection refused'
  expect_status 0 "${run[@]}" --network -- sh -c 'head -n 1 /etc/resolv.conf
    env-helper ask 127.0.0.1 $0 <input >by-loopback && env-helper ask 10.0.2.2 $0 <input >by-router
    ' "$(<port)"
  expect_equal "$(<out)" 'nameserver 10.0.2.3'
  cmp input by-loopback
  cmp input by-router
  wait $!
}

tap_main
