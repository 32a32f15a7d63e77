#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: dkms-root CACHE SUITE kernels.sh
#
# A Debian release's own DKMS and compiler build the module for its kernels. CASES=REGEX picks some.

# shellcheck source=tests/install/dkms-lib.sh
. "$(dirname "$0")/dkms-lib.sh"

# install RELEASE COMPILER
install() {
  local folder=/var/lib/dkms/$package
  dkms install "$package" -k "$1" -j "${JOBS:-1}" &>out || fail "$(cat out "$folder/build/make.log")"
  expect_installed "$1"
  expect_compiler "$1" "$2"
  cp "$folder/$1/x86_64/log/make.log" .
}

# builds PATTERN
builds() {
  local release gcc
  release=$(find_release "$1")
  add_kernel "$release" "/usr/src/linux-headers-$release"
  gcc=$(sed -n 's/^CONFIG_GCC_VERSION=\(..\).*/\1/p' "/lib/modules/$release/build/.config")
  install "$release" "GCC: .* ${gcc}[.]"
  expect_clean out make.log
}

# builds_for_tree NAME COMPILER
builds_for_tree() {
  KBUILD_MODPOST_WARN=1 install "$(add_tree "$1")" "$2"
  sed -i '/^WARNING: modpost: .*\(undefined\|unresolved\)/d; /Module.symvers is missing/d' make.log
  sed -i '/You may get many unresolved symbol/d' make.log
  expect_clean out make.log
}

# is_refused PATTERN CAUSE
is_refused() {
  local release
  release=$(find_release "$1")
  ! dkms install "$package" -k "$release" &>out || fail "it was built"
  expect_match out "^kfdkit: Linux ${release//+/[+]} $2"
  expect_match out BUILD_EXCLUSIVE
}

check() {
  [[ ! $1 =~ ${CASES:-.} ]] || tap_case "$@"
}

# shellcheck source=/dev/null
case $(. /etc/os-release && echo "$VERSION_CODENAME") in
  bullseye)
    check '5.10 is refused' is_refused '5.10.*' 'is too old: .*maple_tree.h.* 6[.]1[.]79'
    ;;
  bookworm)
    check '6.1 cloud is refused' is_refused '6.1.*-cloud-amd64' 'is not supported: it lacks CONFIG_DRM'
    check '6.1 rt builds' builds '6.1.*-rt-amd64'
    check '6.1 with the fewest options builds, with GCC 11' builds_for_tree gcc 'GCC: .* 11[.]'
    check '6.1 with LTO and migration builds, with Clang 15' builds_for_tree clang 'clang version 15[.]'
    ;;
  trixie)
    check '6.12 rt builds' builds '6.12.*-rt-amd64'
    check 'the newest builds' builds '[7-9].*[0-9]-amd64'
    check 'the newest cloud is refused' is_refused '[7-9].*-cloud-amd64' 'is not supported: it lacks CONFIG_DRM'
    ;;
esac
tap_finish
