#!/bin/bash
# SPDX-License-Identifier: MIT
# Adding and removing cards. The guest starts with mi210:cus=2.

# shellcheck source=tests/gpus/lib.sh
. "$(dirname "$0")/lib.sh"

expect_cards() {
  expect_equal "$(</sys/module/kfdkit_amdgpu/parameters/gpus)" "$1"
}

test_cards_come_and_go() {
  local generation
  generation=$(<$nodes/../generation_id)
  expect_equal "$(kfdctl gpu add mi250x:cus=1)" 1
  expect_status 0 kfdctl gpu add rx580:root=old
  expect_match err '4b46:0d:00.0 gets no KFD node, because of 4b46:0c:00.0'
  expect_cards mi210:cus=2,mi250x:cus=1,rx580:root=old
  expect_equal "$(<$nodes/../generation_id)" $((generation + 2))
  kfdctl_as_nobody gpu list --json >out
  expect_json '[.gpus[] | [.id, .node]]' '[[0,1],[1,2],[1,3],[2,null]]'

  kfdctl gpu remove 0
  kfdctl gpu remove 4b46:0d:00.0
  expect_equal "$(hsa_client vram)" $'gfx90a 1 1\ngfx90a 1 1'
  kfdctl gpu remove "$(jq .gpus[2].gpu_id out)"
  expect_cards ''
  expect_equal "$(ls $nodes)" 0
  expect_equal "$(compgen -G '/sys/bus/pci/devices/4b46:*' || compgen -G '/dev/dri/*')" ''
}

test_a_card_that_does_not_fit_leaves_no_die() {
  plug mi25:cus=1{,,,,,,}
  expect_error_line 'no room for mi250x' kfdctl gpu add mi250x
  expect_equal "$(<$bays/7/gpu)$(<$bays/7/addresses)" none
  expect_equal "$(kfdctl gpu add mi25:cus=1)" 7
  expect_error_line 'no room' kfdctl gpu add mi25
}

test_bad_requests_are_refused() {
  local card
  plug mi25:cus=1
  for card in '' mi2 mi2100 mi210: mi210:cus mi210:cus= mi210:cus=0 mi210:cus=113 mi210:cus=-1 \
    mi210:vram_mib=4294967312 mi210:root=older mi210:root= mi210::cus=1 mi25:hive=1 mi250x:hive=0 \
    mi210,mi210 "mi210$(printf ':cus=1%.0s' {1..20})"; do
    ! echo "$card" 2>err >$bays/1/gpu || fail "the module took '$card'"
    expect_match err 'Invalid argument'
  done
  expect_status 1 eval "echo mi210 >$bays/0/gpu"
  expect_match err 'File exists'
  expect_error_line 'N from 1 to 112' kfdctl gpu add mi210:cus=113
  expect_error_line 'root=new\|32bit\|old' kfdctl gpu add mi210:root=older
  expect_error_line 'mi25 cannot take' kfdctl gpu add mi25:hive=1
  expect_error_line "no GPU '1'" kfdctl gpu remove 1
  expect_error_line 'only root' kfdctl_as_nobody gpu remove 0
  expect_cards mi25:cus=1
}

test_a_card_in_use_is_refused_and_others_still_come_and_go() {
  plug mi250x:cus=2
  start_client vram wait again
  expect_error_line 'in use' kfdctl gpu remove 0
  kfdctl gpu remove "$(kfdctl gpu add w6800:cus=2)"
  finish_client
  kfdctl gpu remove 0
}

test_a_gpu_that_is_torn_out_serves_its_process_to_the_end() {
  local gpu=/sys/bus/pci/devices/4b46:03:00.0 shared=0
  [ "$(</sys/module/kfdkit_amdgpu/parameters/migration)" = N ] || shared=$((8 << 20))
  plug mi210:cus=2:switch=routing
  start_client svm wait vram again
  expect_equal $(($(<$gpu/mem_info_vram_used) & -(8 << 20))) $shared
  finish_client

  start_client vram svm wait again
  echo 1 >$gpu/remove
  expect_equal "$(ls $nodes)" 0
  kfdctl gpu remove 0
  kfdctl gpu add mi210:cus=2:switch=routing
  finish_client
  expect_equal "$(<$gpu/mem_info_vram_used)" 0
  hsa_client vram
}

test_changes_race_with_readers_and_openers() {
  local bay round jobs=() outcome=failed
  plug
  for bay in 0 1; do
    for round in 1 2 3 4 5 6; do
      echo "mi250x:cus=$round" >$bays/$bay/gpu
      eventually empty_bay $bays/$bay 2>/dev/null
    done &
    jobs+=($!)
  done
  until [ -e stop ]; do
    cat /dev/kfd $nodes/*/properties $verdicts/*/verdict $bays/*/addresses \
      /sys/class/drm/card*/device/{unique_id,mem_info_vram_used} &>/dev/null || true
    head -c0 /dev/dri/renderD* &>/dev/null || true
  done &
  wait "${jobs[0]}" && wait "${jobs[1]}" && outcome=finished
  touch stop
  wait
  expect_equal "$outcome" finished
  expect_equal "$(ls $nodes) $(ls $verdicts)" '0 '
}

tap_main
