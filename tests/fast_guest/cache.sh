#!/bin/bash
# SPDX-License-Identifier: MIT
# Tests when scripts/build-fast-guest reuses its cache. Each case has a copy of scripts/ and guest/.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

copy_checkout() {
  cp -R "$here/../../scripts" "$here/../../guest" .
}

take_the_network_away() {
  mkdir offline
  # shellcheck disable=SC2016 # that script expands this
  printf '#!/bin/sh\n[ "$1" = indextargets ]\n' >offline/apt-get
  chmod +x offline/apt-get
  PATH=$PWD/offline:$PATH
}

test_a_cached_guest_serves_any_checkout_without_the_network() {
  copy_checkout
  take_the_network_away
  expect_status 0 scripts/build-fast-guest
  expect_equal "$(<out)/build" "$(readlink "$build/lib/kfdkit/fast-guest/build")"
  expect_equal "$(<err)" ''
}

test_each_change_to_its_sources_gives_another_guest() {
  local file
  copy_checkout
  scripts/build-fast-guest --where >folders
  for file in config/common.config config/fast.config patches/01-build.patch \
    linux/arch/um/kfdkit/hostfd.c; do
    echo >>"guest/$file"
    scripts/build-fast-guest --where >>folders
  done
  expect_equal "$(sort -u folders | wc -l)" 5
}

test_a_build_keeps_its_guest_under_sudo_and_drops_an_outdated_one() {
  copy_checkout
  scripts/adopt-fast-guest adopted
  KERNEL_CACHE=$PWD/roots-cache scripts/adopt-fast-guest adopted
  test -x adopted/linux -a ! -L adopted/linux
  echo >>guest/config/fast.config
  scripts/adopt-fast-guest adopted &>out
  expect_match out "out of date.*'make fast-guest'"
  test ! -e adopted
}

test_without_the_source_it_fails_and_leaves_no_guest() {
  copy_checkout
  take_the_network_away
  expect_status 1 env KERNEL_CACHE="$PWD/cache" scripts/build-fast-guest
  expect_match err 'apt knows no Debian mirror'
  expect_equal "$(find cache ! -type d)" ''
}

tap_main
