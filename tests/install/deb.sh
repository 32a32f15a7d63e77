#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds the Debian packages in a clean root, and examines them. They stay in BUILD/install for the
# other tests: `old`, and the same with a higher version as `new`.

# shellcheck source=tests/install/lib.sh
. "$(dirname "$0")/lib.sh"

debs=$results/old

# The fast guest's kernel is built in the clean root too, once, and stays in that root's cache.
test_they_build_from_their_build_depends_alone() {
  sed -n '/^Build-Depends:/,/^Standards-Version:/p' "$here/../../debian/control" >build-depends
  if [ -e "$clean_root/build-depends" ] && ! cmp -s build-depends "$clean_root/build-depends"; then
    rm -rf --one-file-system "$clean_root" "$results/deb-work"
  fi
  "$scripts/make-root" "$clean_root" bookworm "$here/clean.txt"
  cp build-depends "$clean_root"

  local make_deb=("$scripts/in-root" "$clean_root" env KERNEL_CACHE=/var/cache/kfdkit
    "/mnt$scripts/make-deb" "/mnt$results")
  "${make_deb[@]}" "/mnt$debs"
  "${make_deb[@]}" "/mnt$results/new" +1
}

test_lintian_has_no_error_or_warning_and_needs_each_override() {
  expect_status 0 lintian --allow-root --display-info --fail-on error,warning "$debs"/*.changes
  expect_no_match out '^[EW]:|unused-override|hardening-'
}

unpack() {
  local deb
  for deb in "$debs"/*.deb; do
    dpkg-deb --extract "$deb" .
  done
}

test_the_programs_and_the_library_are_optimised_and_hardened() {
  local file
  unpack
  jq -r '.[].command' "$results/deb-work/objects/compile_commands.json" >commands
  expect_match commands FORTIFY_SOURCE
  expect_equal "$(grep -vc -e ' -O2 .*-fstack-protector-strong .*-D_FORTIFY_SOURCE=' commands)" 0
  expect_no_match commands '-O0|-Werror( |$)'
  for file in usr/bin/* usr/lib/kfdkit/{guest-init,libdtif.so,libhsakmt.so.1}; do
    readelf --wide --file-header --segments --dynamic --dyn-syms "$file" >out
    expect_match out 'Type: +DYN'
    expect_match out GNU_RELRO
    # kfdtest has to load on thunks that lack some calls.
    [[ $file == */kfdtest ]] || expect_match out BIND_NOW
    [[ $file == */guest-init ]] || expect_match out '__stack_chk_fail'
  done
  readelf --wide --dyn-syms usr/bin/kfd-engined >out
  expect_match out ' __[a-z]+_chk@'
}

test_the_manual_has_no_dead_link() {
  unpack
  "$here/check-links" usr/share/doc/kfdkit
}

apt_install() {
  in_copy apt-get -qy --no-install-recommends install "$@"
}

test_doctor_needs_neither_dkms_nor_debians_thunk() {
  copy_clean_root
  in_copy dpkg --purge --force-depends libhsakmt1 libhsa-runtime64-1 libhsa-runtime-dev dh-dkms
  cp "$debs"/{kfdkit,libhsakmt-kfdkit1}_*.deb .
  apt_install ./*.deb
  # shellcheck disable=SC2016 # dpkg-query expands these
  in_copy dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' >packages
  expect_no_match packages '^installed (dkms|libhsakmt1|kfdkit-.*)$'
  in_copy kfdctl doctor --json >out || true
  expect_json '.checks | length > 0' true
  expect_status 0 in_copy kfdtest --gtest_list_tests
}

# expect_thunk PROGRAM FOLDER
expect_thunk() {
  in_copy ldd "$1" >out
  expect_equal "$(in_copy realpath "$(awk '$1 == "libhsakmt.so.1" { print $3 }' out)" | xargs dirname)" "$2"
}

# build_with_pkg_config OUTPUT PACKAGE [VARIABLE=VALUE]
build_with_pkg_config() {
  local flags
  read -ra flags < <(in_copy "${@:3}" pkg-config --cflags --libs "$2")
  printf '#include <hsakmt.h>\nint main(void) { return hsaKmtOpenKFD(); }\n' >open.c
  in_copy cc open.c "${flags[@]}" -o "$1"
}

# build_with_cmake FOLDER PACKAGE [CMAKE-ARGUMENT]
build_with_cmake() {
  printf '%s\n' 'cmake_minimum_required(VERSION 3.25)' 'project(open C)' \
    "find_package($2 1.0 REQUIRED)" 'add_executable(open open.c)' \
    'target_link_libraries(open hsakmt::hsakmt)' >CMakeLists.txt
  in_copy cmake -B "$1" "${@:3}"
  in_copy cmake --build "$1"
}

test_beside_debians_thunk_a_program_chooses_either() {
  local debians=/usr/lib/x86_64-linux-gnu
  local ours=$debians/kfdkit
  copy_clean_root
  cp "$debs"/{kfdkit_,libhsakmt}*.deb .
  apt_install ./*.deb libhsakmt-dev

  expect_thunk /usr/bin/kfdtest $ours
  expect_status 0 in_copy LD_LIBRARY_PATH=$debians kfdtest --gtest_list_tests
  build_with_pkg_config a libhsakmt-kfdkit
  expect_thunk ./a $ours
  build_with_pkg_config b libhsakmt PKG_CONFIG_PATH=$ours/pkgconfig
  expect_thunk ./b $ours
  build_with_pkg_config c libhsakmt
  expect_thunk ./c $debians
  build_with_cmake d hsakmt-kfdkit
  expect_thunk d/open $ours
  build_with_cmake e hsakmt -Dhsakmt_DIR=$ours/cmake/hsakmt
  expect_thunk e/open $ours
  in_copy LD_LIBRARY_PATH=/usr/lib/kfdkit ldd ./c >out
  expect_match out 'libhsakmt.so.1 => /usr/lib/kfdkit/'
}

tap_main
