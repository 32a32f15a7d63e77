#!/bin/bash
# SPDX-License-Identifier: MIT
# scripts/check-includes, on made-up source trees.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

check=$here/../../scripts/check-includes

# source_file PATH [HEADER]... writes a file that includes the headers.
source_file() {
  local path=$1 header
  shift
  mkdir -p "${path%/*}"
  for header; do
    [[ $header == \<* ]] || header=\"$header\"
    echo "#include $header"
  done >"$path"
}

test_a_layered_tree_passes() {
  source_file common/fd.h '<unistd.h>'
  source_file engine/memory/map.h common/fd.h
  source_file engine/memory/map.cpp engine/memory/map.h '<memory>'
  source_file engine/main.cpp engine/memory/map.h common/fd.h
  source_file tests/unit/map_test.cpp engine/memory/map.h
  expect_status 0 "$check"
  expect_equal "$(cat out)" ''
}

test_a_cycle_of_units_is_named_with_its_includes() {
  source_file kernel/amdkfd/a.h
  source_file kernel/amdkfd/a.c a.h b.h leaf.h
  source_file kernel/amdkfd/b.h amdkfd/c.h
  source_file kernel/amdkfd/c.h
  source_file kernel/amdkfd/c.c a.h
  source_file kernel/amdkfd/leaf.h
  expect_status 1 "$check"
  expect_equal "$(cat out)" 'cycle between units: kernel/amdkfd/a kernel/amdkfd/b kernel/amdkfd/c
  kernel/amdkfd/a.c:2: includes kernel/amdkfd/b.h
  kernel/amdkfd/b.h:1: includes kernel/amdkfd/c.h
  kernel/amdkfd/c.c:1: includes kernel/amdkfd/a.h'
}

test_a_folder_must_not_use_a_subfolder_that_uses_it() {
  source_file libhsakmt/driver.h
  source_file libhsakmt/memory/heap.h ../driver.h
  source_file libhsakmt/process.h libhsakmt/memory/heap.h
  expect_status 1 "$check"
  expect_equal "$(grep cycle out)" 'cycle between folders: libhsakmt libhsakmt/memory'
}

test_sibling_folders_are_compared_with_all_below_them() {
  source_file engine/isa/decode/word.h
  source_file engine/memory/map.h engine/isa/decode/word.h
  source_file engine/isa/ir/load.h engine/memory/map.h
  expect_status 1 "$check"
  expect_equal "$(grep cycle out)" 'cycle between folders: engine/isa engine/memory'
}

test_only_the_folders_given_are_read() {
  source_file tools/a.h tools/b.h
  source_file tools/b.h tools/a.h
  source_file engine/main.cpp
  expect_status 0 "$check" engine
  expect_status 1 "$check" ./tools/
  expect_match out '^cycle between units: tools/a tools/b$'
  expect_status 1 "$check" missing
}

test_each_forbidden_direction_fails() {
  local from to
  while read -r from to; do
    rm -rf bench common engine include kernel libhsakmt tests tools
    source_file "$to"
    source_file "$from" "<${to#include/}>"
    expect_status 1 "$check"
    expect_match out "^$from:1: includes $to, which it must not$"
  done <<'END'
engine/a.cpp tests/unit/rig.h
tools/kfdctl/a.cpp bench/timing.h
tools/kfdctl/a.cpp libhsakmt/b.h
libhsakmt/a.cpp engine/b.h
engine/a.cpp kernel/b.h
kernel/a.c tools/b.h
common/a.h engine/b.h
libhsakmt/a.cpp include/kfdkit/gpu_profiles.h
kernel/amdkfd/a.c kernel/vgpu/b.h
engine/isa/lower/a.cpp engine/isa/interpreter/b.h
END
}

test_a_forbidden_header_is_found_behind_another() {
  source_file engine/isa/interpreter/step.h
  source_file engine/isa/state/wave.h engine/isa/interpreter/step.h
  source_file engine/isa/ir/node.h engine/isa/state/wave.h
  expect_status 1 "$check"
  expect_match out '^engine/isa/ir/node.h:1: .*through it engine/isa/interpreter/step.h'
}

test_the_core_must_not_name_the_virtual_gpu() {
  source_file kernel/amdkfd/device.h
  echo 'struct vgpu_card;' >kernel/amdkfd/device.h
  expect_status 1 "$check"
  expect_equal "$(cat out)" 'kernel/amdkfd/device.h:1: must not name vgpu'
}

tap_main
