#!/bin/bash
# SPDX-License-Identifier: MIT
# ps and topology on made-up machines, for the hardware that the module cannot pretend to be.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/fake_machine.sh
. "$here/fake_machine.sh"

test_both_need_a_driver() {
  expect_error_line 'no KFD driver' kfdctl ps --sysroot .
  expect_error_line 'no KFD driver' kfdctl topology --sysroot .
}

test_topology_shows_a_tree_a_matrix_and_a_graph() {
  two_architectures
  add_link 1 2 11 1 50000
  add_link 2 1 2 13 0 p2p_links
  expect_status 0 kfdctl topology --sysroot .
  diff - out <<'END'
node 0: CPU, 4 cores, 8.0 GiB
|- node 1: gfx1200, 60 CUs, 8.0 GiB, at 0000:01:00.0, GPU id 1001, /dev/dri/renderD128
`- node 2: gfx1032, 60 CUs, 8.0 GiB, at 0000:02:00.0, GPU id 1002, /dev/dri/renderD129

Links: type, weight and top speed. Those in brackets pass through a CPU.
FROM/TO  0               1                     2
0        -               -                     -
1        PCIe 20 32GB/s  -                     XGMI 20 50GB/s
2        PCIe 20 32GB/s  (PCIe 20 no-atomics)  -
END
  expect_status 0 kfdctl topology --sysroot . --json
  expect_json '.nodes[2] | [.gfx, .compute_units, [.links[] | [.to, .direct, .atomics]]]' \
    '["gfx1032",60,[[0,true,true],[1,false,false]]]'
  expect_status 0 kfdctl topology --sysroot . --dot
  expect_match out '^  n1 -> n2 \[style=solid, label="XGMI 20 50GB/s"\];$'
  expect_match out '^  n2 -> n1 \[style=dashed'
  expect_error_line excludes kfdctl topology --json --dot
}

test_topology_fits_64_nodes_into_100_columns() {
  local from to
  add_cpu
  for from in {1..63}; do
    add_partition "$from" $((from % 8))
    mkdir -p "$nodes/$from/io_links/"{1..63}
    rmdir "$nodes/$from/io_links/$from"
    for to in {1..63}; do
      [ "$to" = "$from" ] || printf 'type 11\nnode_to %d\nweight %d\nflags 1\n' "$to" \
        $((from / 8 == to / 8 ? 13 : 15)) >"$nodes/$from/io_links/$to/properties"
    done
  done
  expect_status 0 kfdctl topology --sysroot .
  expect_no_match out '.{101}'
  expect_match out '^`- node 63: gfx942'
  grep -A 2 '^9 ' out | tr -s ' ' | diff - <(printf '%s\n' '9 PCIe 20 32GB/s 0' ' XGMI 13 8, 10-15' ' XGMI 15 1-7, 16-63')
}

test_an_old_kernel_tells_the_target_by_the_id() {
  add_cpu
  add_node 1 1001 "device_id $((0x687f))"
  add_node 2 1002 "device_id $((0x7fff))"
  expect_status 0 kfdctl topology --sysroot . --json
  expect_json '[.nodes[1, 2].gfx]' '["gfx900",null]'
}

# add_queue PID QUEUE GPU TYPE
add_queue() {
  put "$kfd/proc/$1/queues/$2/gpuid" "$3"
  put "$kfd/proc/$1/queues/$2/type" "$4"
  put "$kfd/proc/$1/queues/$2/size" 4096
}

test_ps_tells_apart_the_queues_of_contexts_and_of_a_parent() {
  local idle='id=0 format=sdma ring_bytes=4096 doorbell_bytes=8 worker=asleep'
  put $kfd/proc/90/pasid 0
  add_queue 90 0 1001 1
  add_queue 90/context_1 0 1001 1
  mkdir -p proc/90/fd
  ln -s /dev/kfd proc/90/fd/3
  ln -s /dev/kfd proc/90/fd/4
  ln -s /dev/kfdkit proc/90/fd/5
  put proc/90/fdinfo/3 $'kfd-pid:\t89\nkfd-queue:\t'"$idle read=4 doorbell=4 write=4"
  put proc/90/fdinfo/4 $'kfd-pid:\t90\nkfd-queue:\t'"$idle read=8 doorbell=8 write=8"
  put proc/90/fdinfo/5 $'kfd-pid:\t90\nkfd-context:\t1\nkfd-queue:\t'"$idle read=0 write=0"
  expect_status 0 kfdctl ps --sysroot .
  sed '1,/^$/d' out | diff - <(
    cat <<'END'
PID  QUEUE  GPU   FORMAT  READ  WRITE  DOORBELL  STATE  WAITS-FOR
90   0      1001  sdma    8     8      8         idle   doorbell
90   1/0    1001  sdma    0     0      -         idle   doorbell
END
  )
}

test_ps_adds_up_each_gpu_and_leaves_out_what_has_gone() {
  put $kfd/proc/90/pasid 32769
  put $kfd/proc/90/vram_1001 $((2 << 20))
  put $kfd/proc/90/context_1/vram_1001 $((1 << 20))
  put $kfd/proc/90/context_1/counters_1001/faults 0
  put $kfd/proc/90/context_1/counters_1001/page_in 0
  put $kfd/proc/90/context_1/counters_1001/page_out 0
  put $kfd/proc/90/vram_1002 0
  put $kfd/proc/90/counters_1001/faults 7
  put $kfd/proc/90/counters_1001/page_in 512
  put $kfd/proc/90/counters_1001/page_out 16
  add_queue 90 0 1001 0
  add_queue 90 1 1001 1
  add_queue 90/context_1 2 1001 4
  add_queue 90 3 1002 0
  put proc/90/comm $'a\e[2Jb'
  put $kfd/proc/100/pasid 32770
  mkdir -p $kfd/proc/{90/queues/4,95}
  expect_status 0 kfdctl ps --sysroot .
  diff - out <<'END'
PID  COMMAND  PASID  GPU   VRAM     COMPUTE  SDMA  FAULTS  PAGES-IN  PAGES-OUT
90   a?[2Jb   32769  1001  3.0 MiB  1        2     7       512       16
90   a?[2Jb   32769  1002  0 B      1        0     -       -         -
100  ?        32770
END
  printf '\xff\n' >proc/90/comm
  expect_status 0 kfdctl ps --sysroot . --json
  expect_json '.processes[0].gpus[0] | [.vram_bytes, [.queues[].type], .svm]' \
    '[3145728,["compute","sdma","xgmi-sdma"],{"faults":7,"pages_in":512,"pages_out":16}]'
  expect_json '[.processes[0].gpus[1].svm, .processes[1].command]' '[null,null]'
}

tap_main
