# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For tests written in shell, which report in TAP. A case runs in a subshell and in an empty folder,
# and fails at its first failing command. Its output is shown only then.

set -uo pipefail
shopt -s inherit_errexit

tap_count=0
tap_failures=0
tap_skip_status=77

# tap_case NAME COMMAND [ARG]...
tap_case() {
  local name=$1 folder status
  shift
  folder=$(mktemp -d)
  mkdir "$folder/case"
  (
    set -eE
    trap 'echo "failed at line $LINENO: $BASH_COMMAND" >&2' ERR
    cd "$folder/case"
    "$@"
  ) >"$folder/log" 2>&1 </dev/null
  status=$?
  tap_count=$((tap_count + 1))
  if [ "$status" -eq 0 ]; then
    echo "ok $tap_count - $name"
  elif [ "$status" -eq "$tap_skip_status" ]; then
    echo "ok $tap_count - $name # SKIP $(tail -n 1 "$folder/log")"
  else
    echo "not ok $tap_count - $name"
    awk '{ print "# " $0 }' "$folder/log"
    tap_failures=$((tap_failures + 1))
  fi
  rm -rf "$folder"
}

# Comes last, and gives the script its status.
tap_finish() {
  echo "1..$tap_count"
  [ "$tap_failures" -eq 0 ] && [ "$tap_count" -gt 0 ]
}

# Runs each function called test_NAME in this script, in order. CASES=REGEX picks some.
tap_main() {
  local name
  while read -r name; do
    [[ ! $name =~ ${CASES:-.} ]] || tap_case "${name//_/ }" "test_$name"
  done < <(sed -n 's/^test_\([a-z0-9_]*\)() {$/\1/p' "$0")
  tap_finish
}

skip() {
  echo "$*"
  exit "$tap_skip_status"
}

fail() {
  echo "$*" >&2
  exit 1
}

# expect_status STATUS COMMAND [ARG]... leaves the command's streams in the files out and err.
expect_status() {
  local want=$1 status=0
  shift
  "$@" >out 2>err || status=$?
  [ "$status" -eq "$want" ] || fail "status $status, not $want, from: $*"$'\n'"$(cat out err)"
}

# expect_equal GOT WANT
expect_equal() {
  [ "$1" = "$2" ] || fail "got '$1', want '$2'"
}

# expect_match FILE REGEX
expect_match() {
  grep -Eq -- "$2" "$1" || fail "no match for '$2' in $1:"$'\n'"$(cat "$1")"
}

# expect_no_match FILE REGEX
expect_no_match() {
  ! grep -E -- "$2" "$1" || fail "'$2' matches in $1"
}

# expect_error_line REGEX COMMAND [ARG]...: kfdctl refuses, with one line and nothing else.
expect_error_line() {
  expect_status 125 "${@:2}"
  expect_match err "^kfdctl: .*$1"
  expect_equal "$(cat out err | wc -l)" 1
}

# eventually COMMAND [ARG]... waits for it to succeed, for long enough on a busy emulated guest.
eventually() {
  local deadline=$((SECONDS + 180))
  until "$@"; do
    [ "$SECONDS" -lt "$deadline" ] || fail "never true: $*"
    sleep 0.3
  done
}
