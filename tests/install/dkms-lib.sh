# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Shared by the tests that dkms-root runs.

# shellcheck source=tests/tap.sh
. "$(dirname "$0")/../tap.sh"

[ -n "${IN_DKMS_ROOT:-}" ] || fail "this test changes the system, so it must be run by dkms-root"

source=$(echo /usr/src/kfdkit-*)
# shellcheck disable=SC2034 # used by the scripts that source this file
package=kfdkit/${source##*-}

# find_release PATTERN prints the one installed kernel whose release matches.
find_release() {
  local found
  found=$(cd /lib/modules && compgen -G "$1")
  expect_equal "$(wc -l <<<"$found")" 1
  echo "$found"
}

# add_kernel RELEASE HEADERS installs a kernel that has no modules of its own.
add_kernel() {
  mkdir -p "/lib/modules/$1"
  [ -e "/lib/modules/$1/build" ] || ln -s "$2" "/lib/modules/$1/build"
  touch "/lib/modules/$1"/modules.{dep,order,builtin,builtin.modinfo}
}

# add_tree NAME installs one of dkms-prepare's trees, and prints its release. They were never built,
# so they export no symbols, and a build for them needs KBUILD_MODPOST_WARN=1.
add_tree() {
  local release
  release=$(<"/opt/linux/$1/include/config/kernel.release")
  add_kernel "$release" "/opt/linux/$1"
  echo "$release"
}

# expect_installed RELEASE
expect_installed() {
  dkms status -k "$1" >known
  expect_match known "^kfdkit.* ${1//+/[+]}, x86_64: installed$"
  expect_equal "$(modinfo -k "$1" -F name kfdkit_amdgpu)" kfdkit_amdgpu
}

# expect_compiler RELEASE REGEX looks at the note that the compiler left in the installed module.
expect_compiler() {
  local file
  file=$(modinfo -k "$1" -n kfdkit_amdgpu)
  xz -dcf "$file" >module.ko
  readelf -p .comment module.ko >compiler
  expect_match compiler "$2"
}

# expect_clean FILE...
expect_clean() {
  ! grep -Ei 'warning|deprecat|\berror\b|bad exit' "$@" || fail "these lines are in $*"
}
