#!/bin/bash
# SPDX-License-Identifier: MIT
# What the service relies on: loading, unloading and restarting either take effect or fail with the
# reason, and destroy no work. tests/install/booted.sh has the same under systemd.
# shellcheck disable=SC2119 # start_engine needs no option here

# shellcheck source=tests/runs/lib.sh
. "$(dirname "$0")/lib.sh"

PATH=$PATH:/usr/sbin:/sbin
module=$build/lib/kfdkit/modules/$(uname -r)/kfdkit_amdgpu.ko
loaded=/sys/module/kfdkit_amdgpu

# Lets modprobe find the module, as if it were installed.
install_module() {
  mkdir -p "lib/modules/$(uname -r)"
  cp "$module" "lib/modules/$(uname -r)"
  depmod -b . 2>/dev/null
  export MODPROBE_OPTIONS="-C /dev/null -d $PWD"
}

# The client's first queue has run. Its next kernel raises a trap, which only a live worker reports.
expect_client_to_go_on() {
  release client
  expect_exit 0 "$held"
  expect_match client.err s_trap
}

test_an_engine_refuses_a_module_of_another_version() {
  local option
  kfd-engined --check
  echo 999 >version
  for option in --check --log-clients; do
    expect_status 1 unshare --mount sh -c \
      "mount --bind version /sys/class/misc/kfd-engine/interface_version && kfd-engined $option"
    expect_match err 'module has interface version 999, and this engine [0-9]+: '
  done
}

test_work_outlasts_the_end_of_the_engines_first_process() {
  local signal
  for signal in TERM KILL; do
    start_engine
    hold client erring_client trap
    kill "-$signal" "$engine"
    eventually no_engine_is_attached
    expect_client_to_go_on
    rm client.* engine.*
  done
}

test_a_module_that_is_in_use_is_neither_unloaded_nor_replaced() {
  install_module
  start_engine
  hold client erring_client trap
  echo mi50 >gpus.conf
  expect_error_line "in use by process $held .erring_client.; " kfdctl gpu unload
  expect_error_line "in use by process $held " kfdctl gpu load gpus.conf
  expect_equal "$(<$loaded/parameters/gpus)" mi210
  expect_status 0 erring_client none
  expect_client_to_go_on
}

test_only_root_unloads_the_module() {
  expect_error_line 'only root' as_nobody kfdctl gpu unload --force
}

test_force_kills_no_process_that_may_drive_a_display() {
  trap end_jobs EXIT
  hold desktop sh -c 'exec 7</dev/dri/card0 8</dev/dri/renderD128 && echo ready && read -r line'
  expect_error_line "in use by process $held .*display" kfdctl gpu unload --force
  release desktop
  expect_exit 0 "$held"
}

test_an_idle_module_is_replaced() {
  install_module
  start_engine
  # 010000000 is O_PATH, which needs no permission and so must not count as a use.
  # shellcheck disable=SC2016 # Perl's variable
  hold bystander perl -e '$| = 1; sysopen(my $node, "/dev/dri/card0", 010000000) or die; print "ready\n"; <STDIN>'
  echo mi50 >gpus.conf
  kfdctl gpu load gpus.conf
  expect_exit 0 "$engine"
  expect_equal "$(<$loaded/parameters/gpus)" mi50
  release bystander
  expect_exit 0 "$held"
}

# If adding a card fails late in the load, the module only logs that. A site's modprobe rule can
# drop cards in the same way.
test_a_load_that_leaves_other_cards_than_were_asked_for_fails() {
  install_module
  echo "install kfdkit_amdgpu insmod $module gpus=mi210" >site.conf
  printf '%s\n' mi210 mi50 >gpus.conf
  MODPROBE_OPTIONS="-C $PWD/site.conf -d $PWD" \
    expect_error_line 'has gpus=mi210 and not gpus=mi210,mi50; ' kfdctl gpu load gpus.conf
}

# An upgrade meets such a module: that of kfdkit 0.1.0 has no files for the engine in sysfs.
test_a_module_without_a_version_is_refused_and_can_be_replaced() {
  # shellcheck disable=SC2016 # the inner shell expands it
  local hidden=(unshare --mount sh -c 'mount -t tmpfs none /sys/class/misc/kfd-engine && "$@"' sh)
  install_module
  start_engine
  expect_status 1 "${hidden[@]}" kfd-engined --check
  expect_match err 'module has interface version 0, '
  echo mi25 >gpus.conf
  "${hidden[@]}" kfdctl gpu load gpus.conf
  expect_exit 0 "$engine"
  expect_equal "$(<$loaded/parameters/gpus)" mi25
}

test_force_kills_the_clients_and_unloads_the_module() {
  start_engine
  hold client erring_client none
  kfdctl gpu unload --force
  expect_exit 137 "$held"
  expect_exit 0 "$engine"
  test ! -e $loaded
  kfdctl gpu unload
  expect_status 1 kfd-engined --check
  expect_match err 'is missing'
}

# A file that is opened meanwhile would outlive the module's code.
test_a_load_that_fails_makes_no_device_even_for_a_moment() {
  local gpus
  [ ! -e $loaded ] || kfdctl guest unload
  for gpus in mi210,typo mi210,mi50:cus=0 'mi210,' mi250x,mi250x,mi250x,mi250x,mi210 \
    "mi210,mi50$(printf ':cus=1%.0s' {1..100})"; do
    dmesg --clear
    expect_status 1 insmod "$module" "gpus=$gpus"
    dmesg >kernel.log
    expect_match kernel.log 'kfdkit: '
    expect_no_match kernel.log 'pci|drm'
    test ! -e /dev/kfd -a ! -e /dev/kfdkit -a ! -e /dev/kfd-engine -a ! -e /sys/module/amdgpu
  done
  kfdctl guest load
}

tap_main
