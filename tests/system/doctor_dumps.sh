#!/bin/bash
# SPDX-License-Identifier: MIT
# `kfdctl doctor --lspci`. The trees are synthetic; most are reductions of public bug reports.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/fake_pci.sh
. "$here/fake_pci.sh"

dumps=$here/pci-dumps

# expect_verdicts STATUS 'VERDICT BLOCKER, ...' judges the file dump.
expect_verdicts() {
  expect_status "$1" kfdctl doctor --lspci dump --json
  expect_json '[.gpus[].atomics | "\(.verdict) \(.blocked_by)"] | join(", ")' "$2"
}

behind_old_root_port() {
  root_port 00:01.0 01
  gpu 01:00.0 "$@"
}

test_the_sample_dumps_get_their_verdicts() {
  local name
  for name in $(jq -r 'keys[]' "$dumps/expected.json"); do
    kfdctl doctor --json --lspci "$dumps/$name.txt" >out || [ $? -le 2 ]
    expect_json '[.gpus[] | {address, gfx, atomics: (.atomics | {verdict, blocked_by})}]' \
      "$(jq -c ".\"$name\"" "$dumps/expected.json")"
  done
}

test_the_report_draws_the_path_and_marks_the_hop() {
  expect_status 1 kfdctl doctor --lspci "$dumps/switch-does-not-route.txt"
  expect_match out '^0000:04:00.0 .*\[1002:67ef\]'
  expect_match out 'gfx803: GCN 3 or 4, waves of 64, XNACK never'
  expect_match out '0000:00:01.2 +root port +32bit\+ 64bit\+$'
  expect_match out '`- 0000:03:00.0 +downstream port +Routing- +<- does not route atomics'
}

# lspci decodes the same bytes independently, which exposes a bit that both this test and the doctor
# have in the wrong place.
test_every_combination_of_bits_agrees_with_lspci() {
  local mask index domain bits=(32bit 64bit routing routing egress routing egress) on
  for ((mask = 0; mask < 128; mask++)); do
    for index in "${!bits[@]}"; do
      on[index]=
      ((mask >> index & 1)) && on[index]=${bits[index]}
    done
    printf -v domain %04x "$mask"
    # shellcheck disable=SC2086 # an empty bit must vanish
    {
      root_port "$domain:00:01.0" 01 ${on[0]} ${on[1]} ${on[2]}
      upstream_port "$domain:01:00.0" 02 ${on[3]} ${on[4]}
      downstream_port "$domain:02:00.0" 03 ${on[5]} ${on[6]}
      gpu "$domain:03:00.0" 67df
    }
  done >dump
  lspci -F dump -Dvv 2>/dev/null | awk '
    /^[0-9a-f]/ { address = $1; if ($1 ~ /:00:01/) blocker = "null" }
    /Express \(/ { role = $0 }
    blocker == "null" && (role ~ /Root Port/ && /AtomicOpsCap.*(32|64)bit-/ ||
      role ~ /stream Port/ && /AtomicOpsCap: Routing-/ ||
      role ~ /Upstream Port/ && /EgressBlck\+/) { blocker = address }
    /Express.*Endpoint/ { print (blocker == "null" ? "works" : "rejected"), blocker }' >want
  expect_equal "$(grep -c works want)" 4
  expect_verdicts 1 "$(paste -sd, want | sed 's/,/, /g')"
}

test_the_completer_bits_of_the_gpu_do_not_count() {
  behind_old_root_port 67df 32bit 64bit >dump
  expect_verdicts 1 'rejected 0000:00:01.0'
}

test_a_port_of_express_version_1_has_no_atomics() {
  { root_port 00:01.0 01 32bit 64bit version1 && gpu 01:00.0 67df; } >dump
  expect_verdicts 1 'rejected 0000:00:01.0'
}

test_a_card_in_a_chipset_slot_is_sent_to_a_port_that_works() {
  cp "$dumps/two-cards-one-in-chipset-slot.txt" dump
  expect_verdicts 1 'works null, rejected 0000:00:1c.0'
  expect_json '.gpus[1].atomics.advice | test("slot.*0000:00:01.0")' true
}

test_a_root_port_that_does_not_route_gets_no_warning() {
  { root_port 00:03.1 08 32bit 64bit && gpu 08:00.0 67ef; } >dump
  expect_status 0 kfdctl doctor --lspci dump
  expect_match out 'atomics +works'
  expect_no_match out 'Routing|<-|advice'
}

test_a_laptop_is_advised_neither_firmware_nor_another_slot() {
  { root_port 00:1c.0 01 && gpu 01:00.0 699f; } >dump
  expect_verdicts 1 'rejected 0000:00:1c.0'
  expect_json '.gpus[0].atomics.advice | test("slot|firmware|update")' false
  expect_json '.gpus[0].atomics.effect | test("whatever its firmware")' true
}

test_a_degraded_gpu_names_hostcall_and_blames_only_its_own_path() {
  { root_port 00:08.1 07 && cat "$dumps/listed-but-no-hostcall.txt"; } >dump
  expect_status 1 kfdctl doctor --lspci dump
  expect_match out 'degraded: the root port 0000:00:01.0'
  expect_match out hostcall
  expect_no_match out 00:08.1
}

test_seven_cards_are_grouped_under_the_hop_that_blocks_them() {
  local card
  {
    root_port 00:01.0 01 32bit 64bit
    gpu 01:00.0 67df
    root_port 00:01.1 02 32bit 64bit
    upstream_port 02:00.0 03
    for card in 1 2 3 4 5 6 7; do
      downstream_port "03:0$card.0" "1$card"
      gpu "1$card:00.0" 67df
    done
  } >dump
  expect_status 1 kfdctl doctor --lspci dump
  expect_match out 'work on 1 of 8 GPUs'
  expect_match out '0000:02:00.0 blocks 7: 0000:11:00.0, 0000:12:00.0'
}

test_a_guest_is_told_to_take_the_one_function() {
  {
    pci_device 00:02.0 1b36:000c root 01
    gpu 01:00.0 744c
    pci_device 01:00.1 1002:ab30 audio 0
  } >dump
  expect_verdicts 1 'degraded 0000:00:02.0'
  expect_json '.gpus[0].atomics.advice | test("function 0 alone")' true
  { pci_device 00:02.0 1b36:000c root 01 32bit 64bit && gpu 01:00.0 744c reqen; } >dump
  expect_verdicts 0 'works null'
}

test_without_a_root_port_the_hypervisor_decides() {
  pci_device 00:05.0 1002:67df plain-gpu 0 >dump
  expect_verdicts 1 'rejected null'
  expect_json '.gpus[0].path[0].bits' 'plain PCI'
  gpu 00:05.0 67df >dump
  expect_verdicts 1 'rejected null'
  gpu 00:05.0 67df reqen >dump
  expect_verdicts 0 'works null'
}

test_what_a_blocked_path_means_depends_on_the_chip() {
  local id gfx verdict firmware
  while read -r id gfx verdict firmware; do
    behind_old_root_port "$id" >dump
    kfdctl doctor --lspci dump --json >out || [ $? -le 2 ]
    expect_json '.gpus[0] | "\(.gfx) \(.atomics.verdict)"' "$gfx $verdict"
    expect_json '[.gpus[0].atomics.effect // "" | scan("older than ([0-9]+)")[]][0]' "$firmware"
  done <<'END'
6798 gfx600 rejected null
67b0 gfx701 rejected null
6939 gfx802 rejected null
9874 gfx801 rejected null
98e4 gfx810 rejected null
687f gfx900 degraded null
15e7 gfx90c works null
1902 gfx1153 works null
740f gfx90a degraded null
731f gfx1010 degraded 145
73a3 gfx1030 degraded 92
1586 gfx1151 works null
747e gfx1101 degraded 509
7550 gfx1201 degraded 2090
74b5 gfx942 unknown null
7461 gfx1101 unknown null
END
}

test_a_good_path_does_not_help_a_chip_that_kfd_refuses() {
  { root_port 00:01.0 01 32bit 64bit && gpu 01:00.0 6798; } >dump
  expect_verdicts 1 'rejected null'
  { root_port 00:01.0 01 32bit 64bit && gpu 01:00.0 67b0; } >dump
  expect_verdicts 1 'rejected null'
  expect_json '.gpus[0].atomics.advice | test("exp_hw_support=1")' true
  { root_port 00:02.0 02 32bit 64bit && gpu 02:00.0 744c; } >>dump
  expect_verdicts 0 'rejected null, works null'
}

test_the_releases_for_a_gpu_are_named() {
  { root_port 00:01.0 01 32bit 64bit && gpu 01:00.0 67df && gpu 01:01.0 73df; } >dump
  expect_verdicts 0 'works null, works null'
  expect_json '[.gpus[].rocm | [.runs_until, .supported_until, .override]]' \
    '[["6.4","3.10",null],[null,null,"10.3.0"]]'
}

test_an_accelerator_is_a_gpu() {
  { root_port 00:01.0 01 32bit 64bit && pci_device 01:00.0 1002:74a1 accelerator 0; } >dump
  expect_verdicts 0 'works null'
  expect_json '.gpus[0] | [.gfx, .generation, .wave_size, .xnack]' \
    '["gfx942","CDNA 3",64,"per-process"]'
}

test_an_unknown_id_is_called_unknown() {
  behind_old_root_port 7fff >dump
  expect_verdicts 2 'unknown 0000:00:01.0'
  expect_json '.gpus[0].gfx' null
  expect_status 2 kfdctl doctor --lspci dump
  expect_match out 'this id is not among'
  { root_port 00:01.0 01 32bit 64bit && gpu 01:00.0 7fff; } >dump
  expect_verdicts 2 'unknown null'
}

test_a_dump_is_read_as_pasted_into_a_report() {
  local file=$dumps/switch-does-not-route.txt
  {
    echo '$ lspci'
    lspci -F "$file"
    echo '$ sudo lspci -vvvxxx'
    lspci -F "$file" -vvvxxx 2>/dev/null | sed "3i $(printf '%0400d' 0)"
    echo '$ exit'
  } | sed 's/^/>     /; s/$/\r/' >dump
  expect_verdicts 1 'rejected 0000:03:00.0'
  head -c -2 "$file" | expect_status 1 kfdctl doctor --lspci - --json
  expect_json '.gpus[0].atomics.blocked_by' 0000:03:00.0
}

test_a_dump_without_the_bridges_is_unknown() {
  gpu 03:00.0 67df >dump
  expect_verdicts 2 'unknown null'
  expect_json '.gpus[0].atomics.advice' "give the whole output of 'sudo lspci -xxx'"
  { upstream_port 01:00.0 02 routing && downstream_port 02:00.0 03 routing && gpu 03:00.0 744c; } >dump
  expect_verdicts 2 'unknown null'
}

test_a_dump_that_ends_before_the_gpu_says_so() {
  { root_port 00:01.0 01 32bit 64bit && gpu 01:00.0 67df; } | sed '22,$d' >dump
  expect_verdicts 2 'unknown null'
  sed -i 's/67df/7fff/; 20,$d' dump
  expect_verdicts 2 ''
  expect_check pci unknown '0000:01:00.0.*sudo lspci -xxx'
}

test_what_is_no_dump_names_the_command() {
  echo 'lspci: command not found' >dump
  expect_error_line 'sudo lspci -xxx' kfdctl doctor --lspci dump
  expect_error_line 'sudo lspci -xxx' kfdctl doctor --lspci /dev/null
  expect_error_line 'is a folder' kfdctl doctor --lspci .
  expect_error_line 'nowhere: No such file' kfdctl doctor --lspci nowhere
}

test_what_is_no_tree_is_refused() {
  { upstream_port 01:00.0 02 && downstream_port 02:00.0 01 && gpu 02:01.0 67df; } >dump
  expect_error_line loop kfdctl doctor --lspci dump
  { root_port 00:02.0 01 && behind_old_root_port 67df; } >dump
  expect_error_line 'both lead to bus 01' kfdctl doctor --lspci dump
  { root_port 00:01.0 01 32bit 64bit && behind_old_root_port 67df; } >dump
  expect_error_line '0000:00:01.0 twice' kfdctl doctor --lspci dump
}

test_an_endless_file_is_refused() {
  expect_error_line 'more than 16 MiB' kfdctl doctor --lspci /dev/zero
}

tap_main
