# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Every script here takes the build folder as its argument.

here=$(realpath "$(dirname "$0")")
# shellcheck source=tests/tap.sh
. "$here/../tap.sh"

build=$(realpath "${1:?usage: $0 BUILD}")
PATH=$build/bin:$PATH:/usr/sbin:/sbin

# expect_json FILTER WANT applies a jq filter to the file `out`. Strings are compared without
# quotes.
expect_json() {
  expect_equal "$(jq -rc "$1" out)" "$2"
}

# expect_check LAYER STATUS REGEX looks in the output of `doctor --json`, at finding and advice.
expect_check() {
  jq -r '.checks[] | "\(.layer)|\(.status)|\(.finding) -> \(.advice)"' out >checks
  expect_match checks "^$1\|$2\|.*$3"
}

is_gone() {
  [ ! -e "/proc/$1" ] || grep -q '^State:.Z' "/proc/$1/status"
}
