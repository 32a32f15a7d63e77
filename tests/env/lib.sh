# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034 # the scripts use the variables
# The scripts here take the build folder as their argument. GUEST has the options of `kfdctl run`
# that choose the kind of guest. Each case boots at least one guest.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

PATH=$build/tests:$PATH
read -ra guest <<<"${GUEST:---accel uml}"
run=(kfdctl run "${guest[@]}" --timeout 300)

# start_job COMMAND [ARG]... runs it as a job of its own, and waits for it to print "ready".
start_job() {
  set -m # or the job would ignore SIGINT
  "$@" >out 2>err &
  job=$!
  set +m
  eventually is_ready_or_gone
  expect_match out ready
}

is_ready_or_gone() {
  grep -q ready out || is_gone "$job"
}

expect_job_status() {
  local status=0
  wait "$job" || status=$?
  [ "$status" -eq "$1" ] || fail "status $status, not $1:"$'\n'"$(cat out err)"
}

# expect_errors TEXT compares the file `err` with TEXT, ignoring the notice about software
# emulation.
expect_errors() {
  expect_equal "$(sed '/^kfdctl: using slow software emulation/d' err)" "$1"
}

# make_root FOLDER PROGRAM... makes a root file system of the programs and their libraries.
make_root() {
  local file
  for file in "${@:2}" $(ldd "${@:2}" | grep -o '/[^ ]* '); do
    install -D "$file" "$1$file"
  done
}

require_root() {
  [ "$(id -u)" -eq 0 ] || skip 'this needs root'
}

# Gives the case's folder to the user nobody, with a copy of kfdkit, since that user may not be able
# to read the build folder. Sets $as_nobody to the prefix that runs a command as that user.
become_nobody() {
  require_root
  local kernel parts=$build/lib/kfdkit
  mkdir -p prefix/bin prefix/lib/kfdkit/{fast-guest,kernels}
  cp "$build"/bin/{kfdctl,kfd-engined} "$build/tests/env-helper" prefix/bin
  cp -L "$build/lib/libhsakmt.so.1" prefix/lib
  cp -RL "$parts"/{guest-init,modules} prefix/lib/kfdkit
  if [ "${guest[0]}" = --kernel ]; then
    kernel=$(realpath "$parts/kernels/${guest[1]}")
    cp -Rl "$kernel" prefix 2>/dev/null || cp -Rf "$kernel" prefix
    ln -s "../../../${kernel##*/}" "prefix/lib/kfdkit/kernels/${guest[1]}"
  else
    cp "$parts"/fast-guest/{linux,release} prefix/lib/kfdkit/fast-guest
  fi
  chmod 755 ..
  chown nobody .
  as_nobody=(setpriv --reuid nobody --regid nogroup --groups 4242
    env HOME=/nonexistent "PATH=$PWD/prefix/bin:/usr/bin")
}
