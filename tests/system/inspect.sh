#!/bin/bash
# SPDX-License-Identifier: MIT
# ps, topology and doctor on made-up machines, for the hardware that the module cannot pretend to be.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/fake_pci.sh
. "$here/fake_pci.sh"

export LD_LIBRARY_PATH=$build/tests/fake_rocr FAKE_ROCR=123
unset "${!HSA_@}" "${!ROCR_@}" HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
kfd=sys/class/kfd/kfd
nodes=$kfd/topology/nodes

# put FILE LINE...
put() {
  mkdir -p "${1%/*}"
  printf '%s\n' "${@:2}" >"$1"
}

# Turns one device of a dump into its sysfs folder.
install_device() {
  local address row folder
  read -r address _
  folder=sys/bus/pci/devices/0000:$address
  mkdir -p "$folder"
  while read -r _ row && [ -n "$row" ]; do
    printf %b "\\x${row// /\\x}"
  done >"$folder/config"
}

# add_link FROM TO TYPE FLAGS MEGABYTES-PER-SECOND [FOLDER]
add_link() {
  put "$nodes/$1/${6:-io_links}/$2/properties" \
    "type $3" "node_from $1" "node_to $2" "weight 20" "max_bandwidth $5" "flags $4"
}

add_node() {
  put "$nodes/$1/gpu_id" "$2"
  put "$nodes/$1/name" ''
  put "$nodes/$1/mem_banks/0/properties" "size_in_bytes $((8 << 30))"
  put "$nodes/$1/properties" "${@:3}"
}

add_cpu() {
  add_node 0 0 'cpu_cores_count 4'
  put dev/kfd
}

# add_gpu NODE DEVICE TARGET [CAPABILITY] puts it on the bus with the node's number.
add_gpu() {
  root_port "00:0$1.0" "0$1" 32bit 64bit | install_device
  gpu "0$1:00.0" "$2" | install_device
  add_node "$1" "100$1" 'novelty not-a-number' 'simd_count 120' 'simd_per_cu 2' \
    "gfx_target_version $3" "location_id $(($1 << 8))" "drm_render_minor $((127 + $1))" \
    "capability $((${4:-0x8002000}))"
  add_link "$1" 0 2 1 32000
  put "dev/dri/renderD$((127 + $1))"
}

two_architectures() {
  add_cpu
  add_gpu 1 7590 120000
  add_gpu 2 73ff 100302
}

# doctor STATUS [NAME=VALUE]...
doctor() {
  expect_status "$1" env "${@:2}" kfdctl doctor --sysroot . --json
}

test_a_healthy_machine_passes_every_layer() {
  two_architectures
  doctor 0
  expect_json '[.gpus[] | [.gfx, .kfd_node, .atomics.verdict]]' \
    '[["gfx1200",1,"works"],["gfx1032",2,"works"]]'
  expect_json '[.checks[] | select(.status == "ok").layer] | unique' \
    '["/dev/kfd","driver","node","render node","runtime","svm"]'
  expect_check runtime ok 'accepts 0000:02:00.0 as fake'
}

test_a_missing_driver_is_the_first_problem() {
  doctor 1
  expect_check driver problem 'modprobe amdgpu'
  mkdir -p sys/module/amdgpu
  doctor 1
  expect_check driver problem CONFIG_HSA_AMD
  expect_error_line 'no KFD driver' kfdctl ps --sysroot .
  expect_error_line 'no KFD driver' kfdctl topology --sysroot .
}

test_a_gpu_that_kfd_skipped_is_named() {
  two_architectures
  rm -r "${nodes:?}/2"
  doctor 1
  expect_check node problem '0000:02:00.0 has no KFD node'
}

test_without_root_the_links_of_kfd_decide() {
  two_architectures
  add_link 2 0 2 13 32000
  gpu 03:00.0 67df | install_device
  truncate -s 64 sys/bus/pci/devices/*/config
  doctor 1
  expect_json '[.gpus[].atomics.verdict]' '["works","degraded","unknown"]'
  expect_json '.gpus[2].atomics.advice' "run 'sudo kfdctl doctor'"
}

test_a_kernel_without_svm_is_noted() {
  add_cpu
  add_gpu 1 740f 90010 0x2000
  doctor 0
  expect_check svm note CONFIG_HSA_AMD_SVM
}

test_an_empty_or_quoted_override_is_shown() {
  add_cpu
  add_gpu 1 73ff 100302
  doctor 0
  expect_json '[.checks[] | select(.layer == "override")]' '[]'
  doctor 1 HSA_OVERRIDE_GFX_VERSION=
  expect_check override problem 'set but empty'
  doctor 0 HSA_OVERRIDE_GFX_VERSION=10.3.0
  expect_check override note 'node 1, a gfx1032, as gfx1030'
  doctor 1 'HSA_OVERRIDE_GFX_VERSION="10.3.0"'
  expect_check override problem '="10.3.0" is malformed.*MAJOR.MINOR.STEPPING'
  expect_json '[.checks[] | select(.layer == "override")] | length' 1
}

test_one_override_for_two_architectures_names_the_variable_to_set() {
  two_architectures
  doctor 1 HSA_OVERRIDE_GFX_VERSION=10.3.0
  expect_check override problem 'gfx1200, as gfx1030.*VERSION_2 for the gfx1032'
  doctor 1 HSA_OVERRIDE_GFX_VERSION_0=10.3.0
  expect_check override problem 'VERSION_0 does nothing.*VERSION_2 for the gfx1032'
  doctor 0 HSA_OVERRIDE_GFX_VERSION=12.0.1 HSA_OVERRIDE_GFX_VERSION_2=10.3.0
  expect_check override note 'VERSION_2=10.3.0 presents node 2, a gfx1032, as gfx1030'
}

test_an_old_card_that_stops_the_runtime_is_named() {
  add_cpu
  add_gpu 1 73a3 100300
  add_gpu 2 67df 80003 0x1000
  doctor 1 FAKE_ROCR=fail
  expect_check runtime problem 'so.1.18.0 does not start: status 0x1008.*gfx803 at 0000:02:00.0'
}

test_a_target_that_the_runtime_lacks_is_named() {
  two_architectures
  doctor 1 FAKE_ROCR=2
  expect_check runtime problem 'does not list the gfx1200 at 0000:01:00.0'
  doctor 2 FAKE_ROCR=2 ROCR_VISIBLE_DEVICES=1
  expect_check override note ROCR_VISIBLE_DEVICES=1
}

test_a_runtime_that_aborts_does_not_stop_the_doctor() {
  two_architectures
  doctor 1 FAKE_ROCR=abort
  expect_check runtime problem 'killed by signal 6'
}

test_a_container_with_one_render_node_is_healthy() {
  two_architectures
  rm dev/dri/renderD128
  doctor 0 HSA_OVERRIDE_GFX_VERSION_1=10.3.0
  expect_check 'render node' note 'renderD128.*ENOENT'
  expect_check override note 'node 1, a gfx1032'
  rm dev/dri/renderD129 dev/kfd
  doctor 1
  expect_check 'render node' problem '--device'
  expect_check /dev/kfd problem '--device'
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

# add_queue PID QUEUE GPU TYPE
add_queue() {
  put "$kfd/proc/$1/queues/$2/gpuid" "$3"
  put "$kfd/proc/$1/queues/$2/type" "$4"
  put "$kfd/proc/$1/queues/$2/size" 4096
}

test_ps_adds_up_each_gpu_and_leaves_out_what_has_gone() {
  put $kfd/proc/90/pasid 32769
  put $kfd/proc/90/vram_1001 $((3 << 20))
  put $kfd/proc/90/vram_1002 0
  put $kfd/proc/90/counters_1001/faults 7
  put $kfd/proc/90/counters_1001/page_in 512
  put $kfd/proc/90/counters_1001/page_out 16
  add_queue 90 0 1001 0
  add_queue 90 1 1001 1
  add_queue 90 2 1001 4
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
