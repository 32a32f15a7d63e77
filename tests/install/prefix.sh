#!/bin/bash
# SPDX-License-Identifier: MIT
# What `make install` puts under a prefix, and `make uninstall` takes away.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/../system/lib.sh"

# Installs the build folder into ./stage, and sets $prefix to the installed prefix there.
stage() {
  DESTDIR=$PWD/stage cmake --install "$build" >/dev/null
  configured=$(sed -n 's/^CMAKE_INSTALL_PREFIX:PATH=//p' "$build/CMakeCache.txt")
  prefix=$PWD/stage$configured
}

# Debian's libhsakmt-dev is installed too, so each method must prefer our thunk to it.
test_programs_choose_our_thunk_with_cmake_and_pkg_config() {
  local examples flags name program
  stage
  examples=$prefix/share/doc/kfdkit/examples
  cmake -S "$examples" -B by-our-name -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build by-our-name
  cp -R "$examples" unchanged
  sed -i s/hsakmt-kfdkit/hsakmt/ unchanged/CMakeLists.txt
  cmake -S unchanged -B by-amds-name -Dhsakmt_DIR="$(find "$prefix" -path '*/cmake/hsakmt')"
  cmake --build by-amds-name
  for name in libhsakmt-kfdkit libhsakmt; do
    read -ra flags < <(PKG_CONFIG_PATH=$(find "$prefix" -name $name.pc -printf %h) \
      pkg-config --cflags --libs $name)
    c++ -std=c++20 "$examples/dispatch.cpp" "${flags[@]}" -MD -o $name
    expect_match $name.d "$PWD/stage/.*/hsakmt[.]h"
  done
  for program in by-{our,amds}-name/examples/dispatch libhsakmt{,-kfdkit} "$prefix/bin/kfdtest"; do
    ldd "$program" >out
    expect_match out "libhsakmt.so.1 => $PWD/stage/"
  done
}

# The sizes are those of HsaNodeProperties in AMD's headers.
test_a_runtime_embeds_the_thunk_of_the_release_that_it_names() {
  local release
  stage
  mkdir runtime
  cat >runtime/CMakeLists.txt <<'EOF'
cmake_minimum_required(VERSION 3.13)
project(runtime C)
find_package(hsakmt-kfdkit REQUIRED)
add_executable(size size.c)
target_link_libraries(size PRIVATE hsakmt::hsakmt)
EOF
  cat >runtime/size.c <<'EOF'
#include <hsakmt/hsakmt.h>
#include <stdio.h>
int main(void) {
  HsaNodeProperties node;
  printf("%zu\n", sizeof(node));
  return hsaKmtGetNodeProperties(0, &node) != HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED;
}
EOF
  for release in 6.2=356 6.3.3=360 6.4=364 7.0=368; do
    cmake -S runtime -B built -DCMAKE_PREFIX_PATH="$prefix" -DHSAKMT_ROCM="${release%=*}"
    cmake --build built
    expect_status 0 built/size
    expect_equal "$(cat out)" "${release#*=}"
    ldd built/size >out
    expect_no_match out hsakmt
  done
  expect_status 1 cmake -S runtime -B built -DHSAKMT_ROCM=7.10
  expect_match err "HSAKMT_ROCM is '7.10'"
}

test_the_installed_manual_has_no_dead_link() {
  stage
  "$here/check-links" "$prefix/share/doc/kfdkit"
}

test_the_installed_programs_find_their_parts() {
  stage
  expect_status 0 "$prefix/bin/kfdctl" gpu load --dry-run "$(find stage -name gpus.conf)"
  expect_status 0 "$prefix/bin/kfdtest" --gtest_list_tests
  test -x "$prefix/lib/kfdkit/guest-init" -a -x "$prefix/bin/kfd-engined"
  expect_match "$prefix"/src/kfdkit-*/dkms.conf \
    "^PACKAGE_VERSION=\"$("$prefix/bin/kfdctl" --version | cut -d' ' -f2)\""
  expect_equal "$(find stage -path '*modprobe.d*' -o -path '*modules-load.d*' -o -name '*.wants')" ''
}

test_the_installed_fast_guest_runs_and_names_its_sources() {
  stage
  expect_equal "$(find "$prefix/lib/kfdkit/fast-guest" "$prefix/lib/kfdkit/modules" -type l)" ''
  expect_status 0 env XDG_CACHE_HOME="$PWD/cache" \
    "$prefix/bin/kfdctl" run --vm --accel uml --timeout 600 -- rocminfo
  expect_match out gfx90a
  test ! -e cache
  expect_match "$prefix/share/doc/kfdkit-fast-guest/built-using" '^linux \(= [0-9]'
  diff -r "$here/../../guest" "$prefix/share/doc/kfdkit-fast-guest/source/guest"
}

test_uninstalling_leaves_only_an_edited_gpus_file() {
  local file
  stage
  "$here/../../scripts/uninstall" "$build" "$configured" "$PWD/stage"
  expect_equal "$(find stage ! -type d -o -name '*kfdkit*' -o -name '*hsakmt*')" ''

  stage
  file=$(find stage -name gpus.conf)
  echo mi50 >"$file"
  stage
  "$here/../../scripts/uninstall" "$build" "$configured" "$PWD/stage"
  expect_equal "$(find stage ! -type d) $(<"$file")" "$file mi50"
}

test_the_shell_completes_commands_options_and_profiles() {
  # shellcheck source=packaging/kfdctl.bash
  . "$here/../../packaging/kfdctl.bash"
  complete_last() {
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _kfdctl
    echo "${COMPREPLY[*]}"
  }
  expect_equal "$(complete_last kfdctl d)" doctor
  expect_equal "$(complete_last kfdctl gpu l)" 'list load'
  expect_equal "$(complete_last kfdctl run --gpu mi50 --th)" --thunk
  expect_equal "$(complete_last kfdctl run --gpu mi2)" 'mi210 mi250x mi25'
}

tap_main
