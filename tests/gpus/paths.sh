#!/bin/bash
# SPDX-License-Identifier: MIT
# Checks the verdict on PCIe atomics for each kind of path between a GPU and the CPU. The guest also
# has QEMU's emulated Radeon, as a GPU that the module did not create.

# shellcheck source=tests/gpus/lib.sh
. "$(dirname "$0")/lib.sh"

# Prints, for each GPU of ours, its address, its ReqEn bit and the port that `lspci -vv` shows to be
# at fault. Only pci_enable_atomic_ops_to_root() sets that bit. Each path is listed from its root on.
judge_by_lspci() {
  lspci -Dnvv -s 4b46:: 2>/dev/null | awk '
    function blame() { if (blocker == "none") blocker = address }
    /^[0-9a-f]/ { address = $1 }
    /Express.*Root Port/ { role = "root"; blocker = "none" }
    /Express.*Upstream Port/ { role = "up" }
    /Express.*Downstream Port/ { role = "down" }
    /Express.*Endpoint/ { role = "gpu" }
    /AtomicOpsCap/ && role == "root" && !/32bit\+ 64bit\+/ { blame() }
    /AtomicOpsCap/ && role ~ /up|down/ && !/Routing\+/ { blame() }
    /AtomicOpsCtl/ && role == "up" && /EgressBlck\+/ { blame() }
    /AtomicOpsCtl/ && role == "gpu" { print address, $2, blocker }'
}

# The flags of each GPU's link to the CPU, by its address.
declare -A link_flags
read_link_flags() {
  local node address
  link_flags=()
  for node in "$nodes"/[1-9]; do
    read_properties "$node/properties"
    printf -v address '%04x:%02x:00.0' "${property[domain]}" $((property[location_id] >> 8))
    read_properties "$node/io_links/0/properties"
    link_flags[$address]=${property[flags]}
  done
}

# expect_card BAY CARD HOP checks the card's verdict, and appends what lspci and the kernel log
# should say of it to want.lspci and want.log. HOP is the port that blocks atomics, counted from the
# root port as 0, or empty if none does.
expect_card() {
  local address blocker=none verdict=works flags=1 request=+
  read -r address <"$bays/$1/addresses"
  if [ -n "$3" ]; then
    printf -v blocker '4b46:%02x:00.0' $((4 * $1 + $3))
    verdict=degraded flags=13 request=-
    [[ $2 != rx580* ]] || verdict=rejected flags=absent
  fi
  expect_equal "$2 $(<"$verdicts/$address/verdict") $(<"$verdicts/$address/blocked_by")" \
    "$2 $verdict $blocker"
  expect_equal "$2 ${link_flags[$address]:-absent}" "$2 $flags"
  echo "$address ReqEn$request $blocker" >>want.lspci
  [ $verdict != rejected ] || echo "$address: gets no KFD node $blocker" >>want.log
  [ $verdict != degraded ] || echo "$address: works without atomics $blocker" >>want.log
}

# check_paths PATH=HOP... puts an RX 580 and an MI25 at the end of each path. It takes up to four
# paths.
check_paths() {
  local entry cards=() hops=() bay
  for entry; do
    cards+=({rx580,mi25}:cus=1:"${entry%=*}")
    hops+=("${entry##*=}" "${entry##*=}")
  done
  dmesg --clear
  plug "${cards[@]}"
  read_link_flags
  : >want.lspci
  : >want.log
  for bay in "${!cards[@]}"; do
    expect_card "$bay" "${cards[bay]}" "${hops[bay]}"
  done
  judge_by_lspci | diff -u want.lspci -
  dmesg | sed -n 's/.*kfdkit \(4b46.*\): PCIe atomics are blocked by \([^ ]*\): .*/\1 \2/p
    /another verdict/p' | diff -u want.log -
}

test_every_path_is_judged_as_by_linux_and_lspci() {
  local root switch egress hop paths=() first
  for root in new 32bit old; do
    for switch in none routing no-routing no-routing-up no-routing-down; do
      for egress in open blocked blocked-down; do
        [ $switch != none ] || [ $egress = open ] || continue
        hop=
        [ $switch != no-routing-down ] || hop=2
        [[ $switch != no-routing?(-up) && $egress != blocked ]] || hop=1
        [ $root = new ] || hop=0
        paths+=("root=$root:switch=$switch:egress=$egress=$hop")
      done
    done
  done
  expect_equal ${#paths[@]} 39
  for ((first = 0; first < ${#paths[@]}; first += 4)); do
    check_paths "${paths[@]:first:4}"
  done
}

test_the_other_profiles_meet_a_bad_path_as_in_linux() {
  plug {mi210,mi250x,mi50}:cus=1:root=old w6800:cus=2:egress=blocked barcelo:root=old \
    rx580:switch=no-routing rx580:cus=1:switch=routing
  read_link_flags
  kfdctl gpu list --json >out
  expect_json '[.gpus[].atomics.verdict] | join(" ")' \
    'degraded degraded degraded degraded degraded works rejected works'
  expect_json '[.gpus[].node]' '[1,2,3,4,5,6,null,7]'
  expect_equal "${link_flags[4b46:15:00.0]}" 1
  read_properties $nodes/2/io_links/1/properties
  expect_equal "to ${property[node_to]} type ${property[type]} ${property[flags]}" 'to 3 type 11 1'
  read_properties $nodes/0/io_links/0/properties
  expect_equal "${property[flags]}" 3

  jq -c '.gpus[] | [.address, .atomics.verdict, .atomics.blocked_by]' out >ours
  expect_status 1 kfdctl doctor --json
  jq -c '.gpus[] | [.address, .atomics.verdict, .atomics.blocked_by]' out | grep 4b46 |
    diff -u ours -

  hsa_client vram >out
  expect_equal "$(cut -d' ' -f1 out | xargs)" 'gfx90a gfx90a gfx90a gfx906 gfx1030 gfx90c gfx803'
}

test_anyone_can_read_a_verdict() {
  plug rx580:egress=blocked
  as_nobody cat $verdicts/4b46:03:00.0/{verdict,blocked_by,reason} >out
  expect_lines out <<<$'rejected\n4b46:01:00.0\nthe switch port blocks atomics on egress'
  plug
  test ! -e $verdicts/4b46:03:00.0
}

test_a_gpu_that_is_not_ours_is_judged_and_left_alone() {
  local radeon
  radeon=$(lspci -Dd 1002:5046 | cut -d' ' -f1)
  test -n "$radeon" -a ! -e /sys/module/amdgpu -a ! -e "/sys/bus/pci/devices/$radeon/driver"
  kfdctl guest unload
  test ! -e $verdicts
  [ -z "${BESIDE_AMDGPU:-}" ] || kfdctl guest modprobe amdgpu

  lspci -xxx >before
  insmod "$build/lib/kfdkit/modules/$(uname -r)/kfdkit_amdgpu.ko" atomics_only=1
  lspci -xxx | diff -u before -
  expect_equal "$(ls $verdicts)" "$radeon"
  as_nobody cat $verdicts/"$radeon"/{verdict,reason} >out
  expect_lines out <<<$'rejected\nKFD has no support for chips from before GCN'
  expect_error_line atomics_only kfdctl gpu add mi210
}

tap_main
