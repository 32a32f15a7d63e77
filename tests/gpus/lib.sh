# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Every script here runs inside a guest, and takes the build folder as its argument.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

PATH=$build/tests:$PATH
bays=/sys/kernel/config/kfdkit
# shellcheck disable=SC2034 # for the scripts
nodes=/sys/class/kfd/kfd/topology/nodes verdicts=/sys/kernel/kfd_atomics

# All profiles, the default first, and the number of GPUs on a card of each.
profiles=()
declare -A dies_of
while read -r profile _ dies _; do
  profiles+=("$profile")
  # shellcheck disable=SC2034 # for the scripts
  dies_of[$profile]=$dies
done <"$build/tests/profiles.txt"

# Callers retry this, because a process keeps its GPUs for a moment after it has exited.
empty_bay() {
  [ "$(<"$1/gpu")" = none ] || echo none >"$1/gpu"
}

# plug CARD... replaces all cards. It writes to configfs itself, because starting kfdctl is slow
# under emulation.
plug() {
  local bay card index=0
  for bay in "$bays"/*; do
    eventually empty_bay "$bay" 2>/dev/null
  done
  for card; do
    echo "$card" >"$bays/$index/gpu"
    index=$((index + 1))
  done
}

# read_properties FILE fills the array `property`.
declare -A property
read_properties() {
  local key value
  property=()
  while read -r key value; do
    # shellcheck disable=SC2034 # for the scripts
    property[$key]=$value
  done <"$1"
}

# start_client STEP... runs hsa_client up to its step `wait`. finish_client lets it go on.
start_client() {
  rm -f input client
  mkfifo input
  hsa_client "$@" <input >client 2>&1 &
  client=$!
  exec 8>input
  eventually client_has_settled
  expect_match client '^waiting$'
}

client_has_settled() {
  grep -q '^waiting$' client || is_gone "$client"
}

finish_client() {
  exec 8>&-
  wait "$client" || fail "hsa_client failed: $(<client)"
}

as_nobody() {
  setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
}

# The build folder may lie where only its owner can go.
kfdctl_as_nobody() {
  as_nobody /proc/self/fd/9 "$@" 9<"$build/bin/kfdctl"
}

# expect_lines FILE compares it with standard input.
expect_lines() {
  diff -u - "$1"
}
