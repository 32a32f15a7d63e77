#!/bin/bash
# SPDX-License-Identifier: MIT
# `kfdctl doctor --sysroot` on made-up machines. Each is also collected, and its archive judged.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/fake_machine.sh
. "$here/fake_machine.sh"

# A runtime on the doctor's own machine, which must not be started to judge a copied machine.
export LD_LIBRARY_PATH=$build/tests/fake_rocr FAKE_ROCR=abort

# doctor STATUS [NAME=VALUE]...
doctor() {
  env "${@:2}" kfdctl doctor --sysroot . --collect - >../archive
  expect_doctor "$1" kfdctl doctor ../archive
  mv out ../archived
  expect_doctor "$1" env "${@:2}" kfdctl doctor --sysroot .
  diff ../archived out
}

one_card() {
  add_cpu
  add_gpu 1 "${1:-744c}" "${2:-110000}" "${@:3}"
}

test_a_healthy_copy_passes_every_layer_without_the_readers_runtime() {
  two_architectures
  doctor 0
  expect_json '[.gpus[] | [.gfx, .kfd_node, .atomics.verdict]]' \
    '[["gfx1200",1,"works"],["gfx1032",2,"works"]]'
  expect_json '[.checks[] | select(.status == "ok").layer] | unique' \
    '["/dev/kfd","driver","node","render node","svm"]'
  expect_json .hip_devices '[1,2]'
  expect_check runtime note 'is not asked'
}

test_a_copy_of_sys_alone_is_not_blamed_for_its_devices() {
  one_card
  rm -r dev
  doctor 2
  expect_check /dev/kfd unknown 'no dev folder'
}

test_a_missing_driver_is_the_first_problem() {
  doctor 1
  expect_check driver problem 'kfdctl run'
  gpu 01:00.0 744c | install_device
  doctor 1
  expect_check driver problem "-> run 'sudo modprobe amdgpu'$"
  touch .dockerenv
  doctor 1
  expect_check driver problem 'on the host'
  mkdir -p sys/module/amdgpu
  doctor 1
  expect_check driver problem CONFIG_HSA_AMD
  put sys/module/amdgpu/parameters/sched_policy 3
  doctor 1
  expect_check driver problem 'refuses amdgpu.sched_policy=3 -> take that option off'
  put sys/module/amdgpu/parameters/sched_policy 2
  doctor 1
  expect_check driver problem 'KFD failed to start -> have the kernel log explained'
}

test_what_keeps_the_driver_out_is_named() {
  local option
  gpu 01:00.0 744c | install_device
  for option in nomodeset nomodeset=1 modprobe.blacklist=nouveau,amdgpu module_blacklist=amdgpu; do
    put proc/cmdline "ro quiet $option splash"
    doctor 1
    expect_check driver problem "booted with.* ${option%=*}"
  done
  put proc/cmdline 'modprobe.blacklist=nouveau -- nomodeset'
  put etc/modprobe.d/old.conf '# blacklist amdgpu' 'blacklist amdgpu_extra'
  put etc/modprobe.d/off.conf.disabled 'blacklist amdgpu'
  doctor 1
  expect_check driver problem 'modprobe amdgpu'
  put usr/lib/modprobe.d/amdgpu.conf $'  blacklist\tamdgpu'
  doctor 1
  expect_check driver problem "/usr/lib/modprobe.d/amdgpu.conf has the line 'blacklist amdgpu'"
  put proc/cmdline nomodeset
  put etc/modprobe.d/amdgpu.conf 'install amdgpu /bin/false'
  doctor 1
  expect_check driver problem "/etc/modprobe.d/amdgpu.conf has the line 'install amdgpu'"
}

test_nomodeset_explains_a_kfd_without_gpus() {
  one_card
  remove_node 1
  put proc/cmdline nomodeset
  doctor 1
  expect_check node problem nomodeset
}

test_wsl_is_not_told_to_load_amdgpu() {
  put proc/sys/kernel/osrelease 5.15.167.4-microsoft-standard-WSL2
  doctor 1
  expect_check driver problem 'WSL.*no /dev/dxg'
  put dev/dxg
  doctor 2
  expect_check driver unknown 'ROCm for WSL'
  expect_no_match out 'modprobe|no AMD GPU'
}

test_a_gpu_that_another_driver_holds_is_a_problem_only_if_it_is_the_last() {
  two_architectures
  remove_node 2
  bind_driver 2 vfio-pci
  doctor 0
  expect_check node note '0000:02:00.0 has no KFD node: the driver vfio-pci holds it'
  remove_node 1
  bind_driver 1 pci-stub
  doctor 1
  expect_check node problem 'pci-stub holds it'
  rm -r sys/class
  doctor 1
  expect_no_match out 'modprobe amdgpu'
}

test_a_chip_that_kfd_never_takes_is_a_problem_only_if_it_is_the_last() {
  one_card
  gpu 05:00.0 6798 | install_device
  doctor 0
  expect_check node note 'no support for Tahiti'
  remove_node 1
  rm -r sys/class "$devices/0000:01:00.0"
  doctor 1
  expect_check node problem 'no support for Tahiti'
  expect_no_match out 'modprobe amdgpu'
}

test_hawaii_is_not_told_to_set_an_option_that_it_has() {
  one_card 67b0 70001
  remove_node 1
  doctor 1
  expect_check node problem 'exp_hw_support=1'
  put sys/module/amdgpu/parameters/exp_hw_support 1
  doctor 1
  expect_no_match out exp_hw_support
}

test_a_gpu_that_kfd_skipped_is_named() {
  two_architectures
  remove_node 2
  doctor 1
  expect_check node problem '0000:02:00.0 has no KFD node -> .*dmesg'
}

test_a_lost_mi300a_is_a_problem_unlike_a_processors_graphics() {
  one_card 74a0 90402
  add_gpu 2 74a0 90402
  remove_node 2
  doctor 1
  gpu 02:00.0 164e | install_device
  doctor 0
}

test_kfd_is_believed_about_an_unknown_chip_which_may_be_an_apu() {
  one_card 0001 110500
  root_port 00:01.0 01 | install_device
  doctor 0
  add_link 1 0 2 13 32000
  doctor 1
}

test_a_gpu_that_has_fallen_off_the_bus_keeps_its_node_but_does_not_work() {
  one_card
  printf '\xff%.0s' {1..256} >"$devices/0000:01:00.0/config"
  doctor 1
  put "$devices/0000:01:00.0/vendor" 0x1002
  put "$devices/0000:01:00.0/device" 0x744c
  put "$devices/0000:01:00.0/class" 0x030000
  doctor 1
  expect_json '[.gpus[].atomics.verdict]' '["unknown"]'
  expect_check node problem 'still KFD node 1, but the GPU does not answer'
}

test_a_gpu_that_does_not_answer_is_known_by_what_linux_remembers() {
  one_card
  remove_node 1
  printf '\xff%.0s' {1..256} >"$devices/0000:01:00.0/config"
  put "$devices/0000:01:00.0/vendor" 0x1002
  put "$devices/0000:01:00.0/device" 0x744c
  put "$devices/0000:01:00.0/class" 0x030000
  doctor 1
  expect_check node problem 'does not answer'
}

test_without_root_the_links_of_kfd_decide() {
  two_architectures
  add_link 2 0 2 13 32000
  gpu 03:00.0 67df | install_device
  truncate -s 64 "$devices"/*/config
  doctor 1
  expect_json '[.gpus[].atomics.verdict]' '["works","degraded","unknown"]'
  expect_json '.gpus[2].atomics.advice' "run 'sudo kfdctl doctor'"
  remove_node 2
  rm -r "$devices"/0000:0[23]:00.0
  add_link 1 0 11 1 50000
  doctor 0
  expect_json '.gpus[0].atomics.reason | test("XGMI")' true
}

test_a_virtual_function_takes_its_verdict_from_kfd() {
  one_card 74b5 90402
  doctor 0
  add_link 1 0 2 13 32000
  doctor 1
  expect_json '.gpus[0].atomics | [.verdict, (.advice | test("on the host"))]' '["degraded",true]'
}

test_a_partitioned_gpu_has_all_its_nodes() {
  local index
  one_card 74a1 90402
  for index in {1..7}; do add_partition $((index + 1)) "$index"; done
  doctor 0 ROCR_VISIBLE_DEVICES=7,3
  expect_json '[.gpus[].kfd_nodes]' '[[1,2,3,4,5,6,7,8]]'
  expect_check node ok '8 partitions, which are KFD nodes 1-8'
  expect_json .hip_devices '[8,4]'
  rm -r sys/bus
  doctor 0
  expect_json '[.gpus[] | [.address, .gfx, (.kfd_nodes | length)]]' '[["0000:01:00.0","gfx942",8]]'
}

test_a_container_with_one_render_node_needs_a_device_cgroup() {
  two_architectures
  rm dev/dri/renderD128
  doctor 1
  expect_check 'render node' problem "renderD128.*ENOENT.*AMD's thunk.*--device.*ROCR_VISIBLE_DEVICES"
  : >"$nodes/1/gpu_id" # as a copy has a node that the cgroup hides
  doctor 0 HSA_OVERRIDE_GFX_VERSION_1=10.3.0
  expect_check 'render node' note 'a device cgroup hides KFD node 1'
  expect_check override note 'node 1, a gfx1032'
  doctor 1 ROCR_VISIBLE_DEVICES=1
  rm dev/dri/renderD129 dev/kfd
  doctor 1
  expect_check 'render node' problem '--device'
  expect_check /dev/kfd problem '--device'
}

test_the_variables_apply_in_turn() {
  two_architectures
  doctor 1 ROCR_VISIBLE_DEVICES=1 HIP_VISIBLE_DEVICES=1
  expect_check visibility problem 'HIP_VISIBLE_DEVICES=1 leaves HIP no GPU.*ROCR_VISIBLE_DEVICES leaves.*set it to 0'
  doctor 0 ROCR_VISIBLE_DEVICES=1,0 CUDA_VISIBLE_DEVICES=1
  expect_json .hip_devices '[1]'
  doctor 0 ROCR_VISIBLE_DEVICES=000000001
  doctor 1 ROCR_VISIBLE_DEVICES=
  expect_check visibility problem 'set but empty'
}

test_an_integrated_gpu_beside_a_card_gets_the_variable_that_hides_it() {
  one_card 164e 100306
  doctor 0
  expect_no_match out VISIBLE
  add_gpu 2 7550 120001
  doctor 0
  expect_check visibility note "device 0 is the gfx1036.* -> set ROCR_VISIBLE_DEVICES=1$"
  doctor 0 ROCR_VISIBLE_DEVICES=1 HSA_OVERRIDE_GFX_VERSION=12.0.0
  expect_no_match out 'part of the processor'
  remove_node 1
  doctor 0
}

test_xnack_that_another_gpu_turns_off_names_that_gpu() {
  one_card 740f 90010
  doctor 0 HSA_XNACK=1
  add_gpu 2 73a3 100300
  doctor 0
  doctor 1 HSA_XNACK=1 ROCR_VISIBLE_DEVICES=0
  expect_check svm problem 'gfx1030 at 0000:02:00.0.*off for the gfx90a.*without /dev/dri/renderD129'
  add_gpu 2 66a1 90006
  doctor 1 HSA_XNACK=1
  expect_check svm problem '-> boot with amdgpu.noretry=0'
  put sys/module/amdgpu/parameters/noretry 0
  doctor 0 HSA_XNACK=1
}

test_a_target_newer_than_the_table_is_reported_as_unknown() {
  one_card fffe 990000
  doctor 0
  expect_json '.gpus[0] | [.gfx, .generation, .wave_size, .xnack]' '["gfx9900",null,null,null]'
  expect_check svm ok 'whether its target has XNACK is unknown'
  doctor 2 HSA_OVERRIDE_GFX_VERSION=11.0.0
  expect_check override unknown 'kfdctl does not know gfx9900'
}

test_xnack_by_default_depends_on_the_kernel() {
  one_card 1638 90012
  doctor 0 HSA_XNACK=1
  expect_check svm ok 'by default'
  put proc/sys/kernel/osrelease 6.1.0-18-amd64
  doctor 1 HSA_XNACK=1
  put proc/sys/kernel/osrelease 6.8.12
  doctor 1 HSA_XNACK=1
  put proc/sys/kernel/osrelease 6.9.0
  doctor 0 HSA_XNACK=1
}

test_an_override_before_gfx9_must_stay_in_its_family() {
  one_card 6939 80002 0x1000
  put opt/rocm/lib/libhsa-runtime64.so.1.15.60402
  doctor 0 HSA_OVERRIDE_GFX_VERSION=8.0.3
  expect_check override note 'a gfx802, as gfx803'
  doctor 1 HSA_OVERRIDE_GFX_VERSION=7.0.1
  expect_check override problem 'another instruction set'
}

test_a_kernel_without_svm_is_noted() {
  one_card 740f 90010 0x2000
  doctor 0
  expect_check svm note CONFIG_HSA_AMD_SVM
}

test_an_empty_or_quoted_override_is_shown() {
  one_card 73ff 100302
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
  doctor 0 HSA_OVERRIDE_GFX_VERSION_0=10.3.0
  expect_check override note 'VERSION_0 does nothing.*VERSION_2 for the gfx1032'
  doctor 0 HSA_OVERRIDE_GFX_VERSION=12.0.1 HSA_OVERRIDE_GFX_VERSION_2=10.3.0
  expect_check override note 'VERSION_2=10.3.0 presents node 2, a gfx1032, as gfx1030'
}

test_an_override_that_cannot_work_is_known_without_the_runtime() {
  one_card 687f 90000
  doctor 1 HSA_OVERRIDE_GFX_VERSION=9.0.6
  doctor 1 HSA_OVERRIDE_GFX_VERSION=9.0.1
  put opt/rocm/lib/libhsa-runtime64.so.1.14.60204
  doctor 0 HSA_OVERRIDE_GFX_VERSION_1=11.0.0
  expect_check override note 'does nothing.*before ROCm 6.3'
}

test_the_links_of_a_copy_choose_its_rocm() {
  one_card
  put opt/rocm-6.2.4/lib/libhsa-runtime64.so.1.14.60204
  put opt/rocm-10.0.0/lib/libhsa-runtime64.so.1.30.100000
  doctor 0
  expect_check runtime note 'ROCm 10.0'
  mkdir -p etc/alternatives
  ln -s /etc/alternatives/rocm opt/rocm
  ln -s /opt/rocm-6.2.4 etc/alternatives/rocm
  doctor 0
  expect_check runtime note 'ROCm 6.2'
}

test_a_gfx8_card_stops_rocm_7_but_not_rocm_6() {
  one_card 67df 80003 0x1000
  doctor 1
  expect_check runtime problem 'ROCm 7.0 and later.* -> use ROCm 6.4'
  put opt/rocm/lib/libhsa-runtime64.so.1.15.60402
  doctor 0
  put opt/rocm/.info/version 7.1.0-20
  add_gpu 2 744c 110000
  doctor 1 ROCR_VISIBLE_DEVICES=1
  expect_check runtime problem 'ROCm 7.1.*without /dev/dri/renderD128'
  add_gpu 3 67df 80003 0x1000
  doctor 1
  expect_check runtime problem 'without /dev/dri/renderD128 and /dev/dri/renderD130'
  add_gpu 2 67df 80003 0x1000
  doctor 1
  expect_check runtime problem '-> use ROCm 6.4'
}

test_a_release_from_before_the_gpu_is_named() {
  one_card 7550 120001
  put usr/lib/x86_64-linux-gnu/libhsa-runtime64.so.1.13.0
  doctor 1
  expect_check runtime problem 'too old for the gfx1201.*install ROCm 6.2 or later'
}

test_libraries_without_code_get_the_override_that_would_work() {
  local kernels=opt/rocm/lib/rocblas/library/TensileLibrary
  one_card 73ff 100302
  put "$kernels"_lazy_gfx90a.dat
  put "$kernels"_Type_HH_fallback_gfx1032.hsaco
  doctor 0
  expect_check libraries note 'no code for gfx1032 in rocBLAS.*no override would work'
  put "$kernels"_lazy_gfx1030.dat
  doctor 0
  expect_check libraries note '-> set HSA_OVERRIDE_GFX_VERSION=10.3.0,'
  put opt/rocm/lib/hipblaslt/library/TensileLibrary_lazy_gfx90a.dat
  doctor 0
  expect_check libraries note '-> set HSA_OVERRIDE_GFX_VERSION=10.3.0,.*still leaves out hipBLASLt'
  doctor 0 HSA_OVERRIDE_GFX_VERSION=10.3.0
  expect_check libraries ok 'code for gfx1030 in rocBLAS'
  add_gpu 2 73df 100301
  doctor 0
  expect_check libraries note 'gfx1031.*-> set HSA_OVERRIDE_GFX_VERSION=10.3.0,'
  add_gpu 2 740f 90010
  doctor 0
  expect_check libraries note '-> set HSA_OVERRIDE_GFX_VERSION_1=10.3.0,'
  put opt/rocm/lib/libhsa-runtime64.so.1.14.60204
  doctor 0
  expect_check libraries note '-> set ROCR_VISIBLE_DEVICES=0 HSA_OVERRIDE_GFX_VERSION=10.3.0,'
}

test_the_code_in_a_library_is_read_from_its_bundles() {
  [ -e "$build/tests/offload/two_units" ] || skip 'there is no hipcc'
  one_card 73df 100301
  install -D "$build/tests/offload/two_units" usr/lib/librocrand.so.1.1
  doctor 0
  expect_check libraries note 'gfx1031 in rocRAND \(/usr/lib/librocrand.so.1.1\).*=10.3.0,'
  ln -sf "$build/tests/offload/two_units" usr/lib/librocrand.so.1.1
  doctor 0
  expect_no_match out rocRAND
}

tap_main
