#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs inside a guest that has Linux's own amdgpu, and so a KFD without GPUs. Each case continues
# from the previous one. QEMU's Radeon, which amdgpu does not drive, plays a card that is plugged in
# later.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

radeon=/sys/bus/pci/devices/$(lspci -Dd 1002:5046 | cut -d' ' -f1)
echo 1 >"$radeon/remove"

# load_our_module [PARAMETER]...
load_our_module() {
  insmod "$build/lib/kfdkit/modules/$(uname -r)/kfdkit_amdgpu.ko" gpus=mi210 "$@"
}

# Under the name amdgpu, our node would make RADV give up on the real GPUs.
expect_drm_name() {
  expect_match /proc/self/fdinfo/7 "^drm-driver:.$1$" 7</dev/dri/renderD128
}

# amdgpu registers its device under the name kfd, and shows a topology of its own.
expect_kfd_to_be_amdgpus() {
  expect_equal "$(stat -c %Hr /dev/kfd)" "$(awk '$2 == "kfd" { print $1 }' /proc/devices)"
  expect_equal "$(ls /sys/class/kfd/kfd/topology/nodes)" 0
  test -e /sys/module/amdgpu/refcnt
}

test_the_driver_is_that_of_linux() {
  test -c /dev/kfd -a -d /sys/module/amdgpu -a ! -e /sys/module/kfdkit_amdgpu
}

test_the_inspectors_read_its_sysfs() {
  expect_status 0 kfdctl topology --json
  expect_json '[.nodes[] | [.kind, .properties.cpu_cores_count]]' "[[\"cpu\",$(nproc)]]"
  expect_status 0 kfdctl ps --json 7</dev/kfd
  expect_json '[.processes[].pasid > 0]' '[true]'
  expect_status 2 kfdctl doctor --json
  expect_check driver ok 'KFD is loaded'
  expect_check pci unknown 'no AMD GPU'
}

test_our_module_loads_beside_it_and_only_run_shows_that() {
  kfdctl guest modprobe configfs
  mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
  load_our_module amdgpu_drm_name=1
  expect_kfd_to_be_amdgpus
  expect_status 1 tee /sys/module/kfdkit_amdgpu/parameters/amdgpu_drm_name <<<Y
  expect_match err 'File exists'
  expect_drm_name kfdkit
  expect_status 0 kfdctl run -- kfdctl run -- "$build/examples/dispatch"
  expect_status 0 kfdctl run -- rocminfo
  expect_match out gfx90a
  expect_status 0 kfdctl gpu list --json
  expect_json '[.gpus[].node]' '[1]'

  expect_status 0 kfdctl topology --json
  expect_json '[.nodes[].kind]' '["cpu"]'
  expect_status 0 rocminfo
  expect_no_match out gfx90a
}

test_an_ordinary_user_gets_our_module_too() {
  chmod a+rw /dev/kfdkit /dev/dri/renderD*
  expect_status 0 kfdctl run -- nsenter --mount=/proc/$$/ns/mnt \
    setpriv --reuid 65534 --regid 65534 --clear-groups kfdctl run -- "$build/examples/dispatch"
}

# Ubuntu lets a user make a namespace, and then refuses the writes that set it up.
test_a_user_whose_namespace_is_useless_is_told_what_to_do() {
  expect_error_line 'setgroups.*try sudo or --vm' unshare --mount sh -c \
    'mount -o remount,bind,ro /proc && exec "$@"' - \
    setpriv --reuid 65534 --regid 65534 --clear-groups kfdctl gpu list
}

test_unloading_ours_leaves_amdgpu_as_it_was() {
  kfdctl gpu unload
  expect_kfd_to_be_amdgpus
}

test_modprobe_loads_amdgpu_after_ours_and_running_work_goes_on() {
  local engine client
  rmmod amdgpu
  load_our_module amdgpu_drm_name=1
  expect_drm_name amdgpu
  kfd-engined &
  engine=$!
  expect_status 0 rocminfo
  expect_match out gfx90a
  expect_status 0 rocm-smi --showproductname
  expect_match out MI210
  mkfifo input
  "$build/tests/erring_client" trap <>input >client.out 2>client.err &
  client=$!
  eventually grep -qs ready client.out

  kfdctl guest modprobe amdgpu
  expect_kfd_to_be_amdgpus
  expect_drm_name kfdkit
  echo >input
  wait "$client"
  expect_match client.err s_trap
  expect_status 0 kfdctl run -- "$build/examples/dispatch"

  rmmod amdgpu
  test ! -e /dev/kfd -a ! -e /sys/module/amdgpu
  expect_error_line 'restart kfdkit' kfdctl run -- true
  kfdctl gpu unload
  wait "$engine"
}

test_a_card_that_comes_later_gets_its_driver() {
  load_our_module
  expect_drm_name kfdkit
  test -e /sys/module/amdgpu/initstate
  echo 1 >/sys/bus/pci/rescan
  test -e "$radeon" -a ! -e /sys/module/amdgpu
  # udev does the same for the card's uevent.
  kfdctl guest modprobe -- --resolve-alias "$(<"$radeon/modalias")" >drivers
  expect_match drivers '^amdgpu$'
  kfdctl guest modprobe amdgpu
  expect_kfd_to_be_amdgpus
  expect_status 0 kfdctl run -- "$build/examples/dispatch"
  dmesg >kernel.log
  expect_no_match kernel.log 'duplicate|KFD is disabled'
}

tap_main
