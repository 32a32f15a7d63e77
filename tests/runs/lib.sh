# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For scripts that run as root in a guest, take the build folder as their argument, and start the
# engines that they need by themselves.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

[ -d /dev/kfdctl ] || fail "this stops engines and changes devices; run it with 'kfdctl run --vm'"

build=$(realpath "${1:?usage: $0 BUILD}")
PATH=$build/bin:$build/tests:$PATH

kfdctl guest stop-engine
chmod 666 /dev/kfd /dev/dri/renderD*

# The one capability lets the user reach a build folder inside a private home folder.
as_nobody() {
  setpriv --reuid 65534 --regid 65534 --clear-groups \
    --inh-caps +dac_read_search --ambient-caps +dac_read_search "$@"
}

no_engine_is_attached() {
  ! grep -qs 1 /sys/class/misc/kfd-engine/attached
}

has_ended() {
  [ ! -e "/proc/$1" ] || grep -qs '^State:.Z' "/proc/$1/status"
}

# start_engine [OPTION]... starts one that logs to engine.log and ends with the case. Sets $engine.
start_engine() {
  trap end_jobs EXIT
  mkfifo engine.ready
  kfd-engined --ready-fd 3 "$@" 3>engine.ready 2>engine.log &
  # shellcheck disable=SC2034 # the caller uses it
  engine=$!
  read -r <engine.ready
}

# The engine's newest worker.
newest_worker() {
  pgrep -n -x kfd-engined
}

# hold NAME COMMAND [ARG]... starts a command that runs erring_client, with its streams in NAME.out
# and NAME.err, and waits until it is ready. Sets $held. The client goes on at `release NAME`.
hold() {
  mkfifo "$1.in"
  "${@:2}" <>"$1.in" >"$1.out" 2>"$1.err" &
  # shellcheck disable=SC2034 # the caller uses it
  held=$!
  eventually grep -qs ready "$1.out"
}

release() {
  echo 1<>"$1.in"
}

# expect_exit STATUS PID waits for a background job.
expect_exit() {
  local status=0
  wait "$2" || status=$?
  expect_equal "$status" "$1"
}

# Kills the background jobs that a failed case has left.
end_jobs() {
  local job
  for job in $(jobs -p); do
    kill -KILL "$job" || true
  done
  wait
  eventually no_engine_is_attached
}
