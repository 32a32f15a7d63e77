#!/bin/bash
# SPDX-License-Identifier: MIT
# The life of the packages on a machine with systemd. Each case goes on from the one before.

exec &>/dev/ttyS1
# shellcheck source=tests/tap.sh
. /opt/tap.sh
export DEBIAN_FRONTEND=noninteractive

as_user() {
  runuser -u "$1" -- env HOME=/tmp "${@:2}"
}

expect_module_for() {
  dkms status >out
  expect_match out "^kfdkit/.*, $1[.].*: installed"
}

list_files() {
  find /etc /usr /var/lib/dkms -name '*kfd*' -o -name '*hsakmt*' -o -name '*amdgpu*' | sort
}

test_installing_builds_the_module_and_starts_nothing() {
  list_files >/tmp/before
  dpkg -i /opt/old/*.deb
  expect_module_for 6.12
  # The package serves the running and the newest kernel, and this hook each that is installed later.
  /etc/kernel/postinst.d/dkms "$(cd /lib/modules && echo 6.1.*)"
  expect_module_for 6.1
  test ! -e /sys/module/kfdkit_amdgpu
  expect_equal "$(systemctl is-enabled kfdkit || true)" disabled
  expect_equal "$(modinfo -F alias kfdkit_amdgpu)" ''
  modinfo -n amdgpu >out
  expect_match out /kernel/drivers/gpu/
}

test_the_service_loads_the_configured_cards() {
  echo mi50:cus=4 >>/etc/kfdkit/gpus.conf
  systemctl start kfdkit kfd-engined
  expect_equal "$(</sys/module/kfdkit_amdgpu/parameters/gpus)" mi210,mi50:cus=4
  kfdctl gpu remove 1
  expect_equal "$(stat -c '%G %a' /dev/kfd)" 'render 660'
  udevadm info /dev/dri/card* >out
  expect_match out 'CURRENT_TAGS=.*mutter-device-ignore'
  expect_no_match out 'CURRENT_TAGS=.*master-of-seat'
}

test_a_member_of_render_runs_a_hip_program_and_others_cannot() {
  useradd -G render member
  useradd other
  expect_status 0 as_user member kfdctl run -- /opt/vector_add
  expect_match out '^PASS vector_add'
  ! as_user other kfdctl run -- rocminfo &>out || fail "it had access: $(<out)"
  expect_match out 'Permission denied'
  journalctl -u kfd-engined >out
  expect_no_match out 'kfd-engined: '
}

test_a_killed_engine_comes_back() {
  local old
  old=$(systemctl show -P MainPID kfd-engined)
  kill -KILL "$old"
  eventually test ! -e "/proc/$old"
  eventually systemctl is-active kfd-engined
  expect_status 0 as_user member kfdctl run -- kfdtest --gtest_filter='Aql.*:WaveState.*'
  expect_match out 'PASSED +\] [1-9]'
}

test_an_upgrade_keeps_the_service_and_the_settings() {
  local engine
  engine=$(systemctl show -P MainPID kfd-engined)
  dpkg -i /opt/new/*.deb
  expect_module_for 6.12
  expect_equal "$(systemctl show -P MainPID kfd-engined)" "$engine"
  systemctl restart kfdkit
  expect_equal "$(</sys/module/kfdkit_amdgpu/parameters/gpus)" mi210,mi50:cus=4
  eventually systemctl is-active kfd-engined
  expect_status 0 as_user member kfdctl run -- kfdtest --gtest_filter='Peers.*'
  expect_match out 'PASSED +\] [1-9]'
}

test_purging_leaves_nothing() {
  dpkg --purge kfdkit kfdkit-dkms kfdkit-fast-guest libhsakmt-kfdkit1 libhsakmt-kfdkit-dev
  list_files | diff /tmp/before -
  test ! -e /sys/module/kfdkit_amdgpu -a ! -e /dev/kfd
  expect_equal "$(dkms status)$(grep -lx kfd-engined /proc/*/comm || true)" ''
  dmesg >out
  expect_no_match out 'WARNING:|BUG:'
}

tap_main
