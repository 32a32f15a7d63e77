#!/bin/bash
# SPDX-License-Identifier: MIT
# Tests the set-up scripts and the CMake configuration as on other machines. A folder of stand-in
# programs is each machine's PATH.
# shellcheck disable=SC2016 # the stand-ins expand what is in single quotes

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

checkout=$(realpath "$here/../..")

# Makes ./bin, with the basic programs and no package manager.
make_machine() {
  local name
  mkdir bin
  for name in as awk c++ cat chmod dirname env flock grep id mkdir mktemp pkg-config realpath rm sed sort; do
    ln -s "$(command -v $name)" bin
  done
}

# stand_in NAME SCRIPT
stand_in() {
  printf '#!/bin/sh\n%s\n' "$2" | install /dev/stdin "bin/$1"
}

# on_machine SCRIPT [ARG]...
on_machine() {
  PATH=$PWD/bin "$checkout/scripts/$1" "${@:2}"
}

# An apt that offers the PACKAGEs, none of them installed, and notes in ./calls what it is asked.
add_apt() {
  stand_in dpkg-query ''
  stand_in id 'echo 0'
  stand_in apt-cache "printf '%s\n' $*"
  stand_in apt-get "echo \"\$*\" >>$PWD/calls"
}

test_without_apt_all_that_is_missing_or_old_is_named_at_once() {
  make_machine
  stand_in cmake 'echo cmake version 3.22.1'
  stand_in g++ 'echo "g++ (GCC) 15.1.1 20250521"'
  expect_status 1 on_machine install-packages "$checkout/scripts/packages-demo.txt"
  expect_match err '^  the program cmake 3.25 or newer .*; this machine has 3.22.1$'
  expect_match err "^  the program ninja 1.10 or newer \(Debian's package ninja-build\)$"
  expect_match err '^  the program hipcc '
  expect_no_match err 'g\+\+|library|header|archive'
}

test_libraries_and_headers_are_recognised_without_dpkg() {
  make_machine
  printf '%s\n' 'a library libkmod 1' 'b header stdio.h' 'c|d program absent|sed' \
    'e archive libc.a' >list
  expect_status 0 on_machine install-packages list
  printf '%s\n' 'a library libkmod 999' 'b header absent.h' 'c library absent' d \
    'e archive libabsent.a' >list
  expect_status 1 on_machine install-packages list
  expect_match err 'library libkmod 999 or newer .*this machine has [0-9]'
  expect_match err 'header absent.h'
  expect_match err 'library absent'
  expect_match err 'archive libabsent.a'
  expect_match err "^  Debian's package d$"
}

test_apt_is_asked_only_for_names_that_it_knows() {
  make_machine
  add_apt sed lld-17
  printf '%s\n' 'sed program sed' 'lld-16|lld-17 program grep' 'clang-tidy-22 program tidy' >list
  expect_status 1 on_machine install-packages list
  expect_match calls ' install lld-17 sed$'
  expect_match err "^  the program tidy \(Debian's package clang-tidy-22\)$"
}

test_fetching_a_kernel_without_debians_mirror_says_what_to_do() {
  make_machine
  expect_status 1 on_machine fetch-kernel 6.12 kernels
  expect_match err "no apt-get .*'kfdctl run --kernel RELEASE'"
  add_apt
  expect_status 1 on_machine fetch-kernel 6.12 kernels
  expect_match err 'set DEBIAN_MIRROR'
}

test_a_given_mirror_is_read_in_place_of_the_hosts() {
  expect_status 1 env DEBIAN_MIRROR="file:$PWD/empty" "$checkout/scripts/fetch-kernel" 6.1 kernels
  expect_match err "cannot read bookworm at file:$PWD/empty"
}

# configure [CMAKE-ARGUMENT]... leaves the compiler's commands in ./commands.
configure() {
  rm -rf configured
  cmake -S "$checkout" -B configured -G Ninja "$@" >/dev/null
  jq -r '.[].command' configured/compile_commands.json >commands
}

test_the_demo_needs_nothing_of_the_tests() {
  configure -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON \
    -DKFDKIT_PARTS="$(sed -n 's/^DEMO_PARTS := //p' "$checkout/Makefile")"
  ninja -C configured -n hsakmt kfdctl kfd-engined >/dev/null
  expect_no_match "$checkout/scripts/packages-demo.txt" 'gtest|gmock|benchmark|tidy|qemu|hsakmt'
}

test_only_a_preset_turns_on_the_developers_options() {
  local parts=-DKFDKIT_PARTS=tools/kfdctl
  configure $parts
  expect_no_match commands '-Werror|-O0|Unity'
  configure $parts --preset dev
  expect_match commands '-Werror .*-O0 .*Unity'
  configure $parts --preset quick
  expect_match commands -O0
  expect_no_match commands -Werror
}

test_make_install_builds_optimised_programs() {
  env -u MAKEFLAGS make -n -C "$checkout" install BUILD="$PWD/new" >out
  expect_match out "cmake --preset release -B $PWD/new/release "
  expect_match out "cmake --install $PWD/new/release$"
  configure --preset release
  expect_equal "$(grep -vc -e ' -O2 ' commands)" 0
  expect_no_match commands '-Werror|-O0'
}

test_a_packagers_build_is_optimised_and_keeps_to_its_library_folder() {
  configure -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_INSTALL_LIBDIR=lib64
  expect_no_match commands '-Werror|-O0|tests/unit'
  expect_match configured/parts/packaging/libhsakmt-kfdkit.pc '^libdir=.*/lib64/kfdkit$'
  expect_equal "$(readlink configured/parts/packaging/libhsakmt.so.1)" \
    ../../lib64/kfdkit/libhsakmt.so.1
}

tap_main
