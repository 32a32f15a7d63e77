#!/bin/bash
# SPDX-License-Identifier: MIT
# `kfdctl run` on a module that is loaded already, where runs share one engine.
# shellcheck disable=SC2016 # an inner shell expands what is in single quotes

# shellcheck source=tests/runs/lib.sh
. "$(dirname "$0")/lib.sh"

# Starts a run that has started the engine, and lasts as long as the case.
start_first_run() {
  trap end_jobs EXIT
  hold first kfdctl run "$@" -- erring_client none
  first=$held
}

is_stopped() {
  grep -q '^State:.T' "/proc/$1/status"
}

test_a_run_neither_gets_nor_waits_for_the_errors_of_another() {
  local reader
  trap end_jobs EXIT
  mkfifo first.err
  cat first.err >first.log &
  reader=$!
  start_first_run
  hold second kfdctl run -- erring_client fault
  release first
  wait "$first" "$reader"
  release second
  expect_exit 0 "$held"
  expect_match second.err '^kfd-engined: .*cannot write GPU address'
  test ! -s first.log
  eventually no_engine_is_attached
}

test_the_engine_has_nothing_of_the_run_that_started_it() {
  local process
  exec 8>inherited
  start_first_run --env PRIVATE=1
  expect_equal "$(wc -c <"/proc/$(newest_worker)/environ")" 0
  for process in $(pgrep -x kfd-engined) $(ps -o ppid= -p "$(pgrep -o -x kfd-engined)"); do
    readlink "/proc/$process"/{cwd,fd/*} >>held
  done
  expect_match held '^/dev/kfd-engine$'
  expect_no_match held "$PWD"
}

test_another_user_gets_errors_and_keeps_the_engine() {
  umask 077
  start_first_run
  hold second as_nobody kfdctl run -- erring_client fault
  release first
  wait "$first"
  release second
  expect_exit 0 "$held"
  expect_match second.err '^kfd-engined: .*cannot write GPU address'
  eventually no_engine_is_attached
  expect_error_line 'only root can start one' as_nobody kfdctl run -- true
}

test_a_crash_of_a_worker_fails_only_the_run_that_it_served() {
  local worker
  start_first_run
  hold second as_nobody kfdctl run -- sh -c 'sh -c "erring_client none; exit 0"; exit 0'
  worker=$(newest_worker)
  kill -SEGV "$worker"
  eventually has_ended "$worker"
  release second
  expect_exit 125 "$held"
  expect_match second.err '^kfdctl: a worker of the engine crashed'
  release first
  expect_exit 0 "$first"
  test ! -s first.err
  expect_status 0 kfdctl run -- erring_client none
}

test_neither_a_killed_worker_nor_the_commands_crash_fails_the_run() {
  local worker
  start_first_run
  worker=$(newest_worker)
  kill -KILL "$worker"
  eventually has_ended "$worker"
  release first
  expect_exit 0 "$first"
  expect_status 139 kfdctl run -- sh -c 'kill -SEGV $$'
}

test_no_lock_that_a_user_can_take_holds_a_run_back() {
  local file
  trap end_jobs EXIT
  kfdctl run -- true
  expect_equal "$(find /run/kfdkit -perm /022)" ''
  expect_equal "$(stat -c %a /run/kfdkit/start.lock)" 600
  for file in /sys/module/kfdkit_amdgpu{,/holders} /run/kfdkit{,/leases.lock}; do
    exec {lock}<"$file"
    as_nobody flock --exclusive "$lock"
  done
  eventually no_engine_is_attached
  expect_status 0 kfdctl run --timeout 120 -- erring_client none
}

test_an_engine_that_fails_to_start_says_why() {
  printf '#!/bin/sh\necho "no luck" >&2\nexit 3\n' >engine
  chmod +x engine
  expect_error_line 'status 3 before it attached: no luck' kfdctl run --engine engine -- true
}

test_the_timeout_covers_the_wait_for_the_engine() {
  mkfifo leash
  printf '#!/bin/sh\nread line <%s\n' "$PWD/leash" >engine
  chmod +x engine
  expect_status 124 kfdctl run --timeout 2 --engine engine -- true
  expect_match err 'waiting for the engine'
  echo >leash
}

test_the_timeout_ends_every_descendant_and_nothing_else() {
  local pid
  trap end_jobs EXIT
  cat >job.sh <<'END'
sleep 1000 & echo $! >>pids
(setsid sleep 1000 & echo $! >>pids)
(trap '' TERM; exec sleep 1000) & echo $! >>pids
trap 'echo cleaned up; exit' TERM
wait
END
  expect_status 124 sh -c 'sleep 1000 & echo $! >bystander
    exec kfdctl run --engine none --timeout 5 -- sh job.sh'
  expect_match out 'cleaned up'
  expect_equal "$(wc -l <pids)" 3
  while read -r pid; do
    has_ended "$pid"
  done <pids
  kill "$(cat bystander)"
}

test_the_timeout_ends_a_stopped_run() {
  set -m
  kfdctl run --engine none --timeout 2 -- sh -c 'kill -TSTP $$; sleep 1000' 2>err &
  set +m
  eventually has_ended $!
  expect_match err '^kfdctl: timed out'
}

test_signals_and_the_end_of_a_stream_pass_through() {
  local run command
  trap end_jobs EXIT
  mkfifo output
  kfdctl run -- sh -c 'trap "exit 9" USR1; echo $$; exec >&-; while sleep 0.1; do :; done' >output &
  run=$!
  command=$(cat output)
  kill -USR1 "$run"
  expect_exit 9 "$run"

  kfdctl run -- sh -c 'echo $$; exec sleep 1000 >&-' >output &
  command=$(cat output)
  kill -KILL $!
  eventually has_ended "$command"
}

test_with_nothing_to_watch_the_command_takes_the_place_of_kfdctl() {
  kfdctl run --engine none -- sh -c 'echo $$' >out &
  wait $!
  expect_equal "$(cat out)" $!
}

test_a_command_at_a_terminal_prompts_stops_and_is_interrupted() {
  local command run
  trap end_jobs EXIT
  cat >job.sh <<'END'
trap 'echo >>interrupts' INT
echo $$ $PPID >pids
read -r answer </dev/tty && echo "$answer" >answer
until [ -e interrupts ]; do sleep 0.1; done
exit 7
END
  mkfifo keys
  # A shell has its background jobs ignore these two signals.
  env --default-signal=INT,QUIT HISTFILE= script -qec 'bash --norc -i' /dev/null <>keys >screen &
  echo 'kfdctl run --timeout 500 -- sh job.sh' >keys
  eventually test -s pids
  read -r command run <pids
  echo yes >keys
  eventually grep -qs yes answer
  printf '\032' >keys
  eventually grep -q Stopped screen
  is_stopped "$command"
  is_stopped "$run"
  echo 'fg; echo $? >status; exit' >keys
  eventually grep -q '^State:.[RS]' "/proc/$command/status"
  printf '\003' >keys
  eventually test -s status
  expect_equal "$(cat status) $(wc -l <interrupts)" '7 1'
}

test_a_failed_program_without_code_for_the_gpu_is_told_which_fits() {
  local folder=$build/tests/offload
  [ -x "$folder/two_units" ] || skip 'there is no hipcc'
  expect_status 3 kfdctl run --engine none --env "PATH=$folder" -- two_units fail
  expect_match err "^kfdctl: $folder/two_units has code for .*use --gpu mi50 .*--gpu w6800"
  expect_status 0 kfdctl run --engine none -- "$folder/two_units"
  test ! -s err
}

tap_main
