#!/bin/bash
# SPDX-License-Identifier: MIT
# Tests the packages on a machine with systemd, from installation to removal. Each case continues
# from the state that the previous one left.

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

engine_is_attached() {
  grep -qs 1 /sys/class/misc/kfd-engine/attached
}

engine_pid() {
  systemctl show -P MainPID kfd-engined
}

# start_job [PROPERTY]... runs a client as the unit job.service, until its first kernel is done.
start_job() {
  rm -f /run/job.*
  mkfifo /run/job.in
  exec 8<>/run/job.in
  systemd-run --quiet --collect --unit job --uid member -p StandardInput=file:/run/job.in \
    -p StandardOutput=append:/run/job.out -p StandardError=append:/run/job.err "${@/#/--property=}" \
    kfdctl run -- /opt/erring_client trap
  eventually grep -qs ready /run/job.out
}

job_has_ended() {
  test ! -e /sys/fs/cgroup/system.slice/job.service
}

# The job's second kernel raises a trap, which is reported only if its worker is still running.
expect_job_to_go_on() {
  echo >&8
  eventually job_has_ended
  expect_match /run/job.err s_trap
}

test_installing_builds_the_module_and_starts_nothing() {
  list_files >/tmp/before
  dpkg -i /opt/old/*.deb
  expect_module_for 6.12
  # The package builds for the running and the newest kernel. This hook builds for any kernel that
  # is installed later.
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
  systemctl start kfdkit
  eventually engine_is_attached
  expect_equal "$(</sys/module/kfdkit_amdgpu/parameters/gpus)" mi210,mi50:cus=4
  kfdctl gpu remove 1
  expect_equal "$(stat -c '%G %a' /dev/kfd /dev/kfdkit | uniq)" 'render 660'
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

test_a_worker_leaves_the_service_for_the_unit_of_its_client() {
  local worker
  start_job Nice=-7
  worker=$(grep -lx kfd-engined /proc/*/comm | cut -d/ -f3 | grep -vx "$(engine_pid)")
  expect_equal "$(<"/proc/$worker/cgroup")" 0::/system.slice/job.service
  expect_equal "$(cut -d' ' -f19 "/proc/$worker/stat")" -7
  expect_job_to_go_on
}

test_a_killed_or_restarted_engine_comes_back_and_work_goes_on() {
  local old
  start_job
  old=$(engine_pid)
  kill -KILL "$old"
  eventually test ! -e "/proc/$old"
  eventually engine_is_attached
  systemctl restart kfd-engined
  eventually engine_is_attached
  expect_job_to_go_on
  expect_status 0 as_user member kfdctl run -- kfdtest --gtest_filter='Aql.*:WaveState.*'
  expect_match out 'PASSED +\] [1-9]'
}

test_a_restart_fails_with_the_reason_while_a_gpu_is_in_use() {
  local engine
  start_job
  engine=$(engine_pid)
  expect_status 1 systemctl restart kfdkit
  journalctl --sync
  journalctl -u kfdkit >out
  expect_match out 'in use by process [0-9]+ .erring_client.'
  expect_equal "$(engine_pid)" "$engine"
  expect_status 0 as_user member kfdctl run -- /opt/erring_client none </dev/null
  expect_job_to_go_on

  systemctl restart kfdkit
  expect_equal "$(</sys/module/kfdkit_amdgpu/parameters/gpus)" mi210,mi50:cus=4
  eventually engine_is_attached
}

engine_is_at_rest() {
  [ "$(systemctl show -P SubState kfd-engined)" = dead ]
}

test_stopping_ends_the_engine_and_unloads_the_module() {
  systemctl stop kfdkit
  test ! -e /sys/module/kfdkit_amdgpu
  eventually engine_is_at_rest
  systemctl start kfdkit
  eventually engine_is_attached
}

test_a_start_fails_if_module_and_engine_differ() {
  echo 999 >/run/version
  cp /usr/bin/kfd-engined /opt
  cat >other-engine <<'END'
#!/usr/bin/env -S unshare --mount sh
mount --bind /run/version /sys/class/misc/kfd-engine/interface_version && exec /opt/kfd-engined "$@"
END
  chmod +x other-engine
  mount --bind other-engine /usr/bin/kfd-engined
  expect_status 1 systemctl restart kfdkit
  umount /usr/bin/kfd-engined
  journalctl --sync
  journalctl -u kfdkit >out
  expect_match out 'module has interface version 999'
  systemctl restart kfdkit
  eventually engine_is_attached
}

test_an_upgrade_keeps_the_service_the_settings_and_running_work() {
  local engine
  start_job
  engine=$(engine_pid)
  sed -i '/^Type=/a Environment=UNIT=old' "$(systemctl show -P FragmentPath kfdkit)"
  systemctl daemon-reload
  expect_equal "$(systemctl show -P Environment kfdkit)" UNIT=old
  expect_status 0 dpkg -i /opt/new/*.deb
  expect_equal "$(systemctl show -P Environment kfdkit)" ''
  expect_match err 'keep running until .systemctl restart kfdkit'
  expect_module_for 6.12
  expect_equal "$(engine_pid)" "$engine"
  expect_job_to_go_on
  systemctl restart kfdkit
  expect_equal "$(</sys/module/kfdkit_amdgpu/parameters/gpus)" mi210,mi50:cus=4
  eventually engine_is_attached
  test "$(engine_pid)" != "$engine"
  expect_status 0 as_user member kfdctl run -- kfdtest --gtest_filter='Peers.*'
  expect_match out 'PASSED +\] [1-9]'
}

test_amdgpu_loads_later_and_its_device_follows_the_rule_of_the_site() {
  mkdir -p /run/udev/rules.d
  echo 'KERNEL=="kfd", GROUP="other", MODE="0666"' >/run/udev/rules.d/70-amdgpu.rules
  udevadm control --reload
  modprobe amdgpu
  udevadm settle
  expect_equal "$(stat -c '%Hr %G %a' /dev/kfd)" "$(sed -n 's/^ *\(.*\) kfd$/\1/p' /proc/devices) other 666"
  expect_status 0 as_user member kfdctl run -- /opt/erring_client none </dev/null
  systemctl restart kfdkit
  expect_equal "$(stat -c '%G %a' /dev/kfd /dev/kfdkit | xargs)" 'other 666 render 660'
  rmmod amdgpu
  rm /run/udev/rules.d/70-amdgpu.rules
  udevadm control --reload
  systemctl restart kfdkit
  eventually engine_is_attached
}

test_removing_fails_while_a_gpu_is_in_use_unless_that_is_forced() {
  start_job
  expect_status 1 dpkg --remove kfdkit
  expect_match err 'in use by process [0-9]+ .erring_client.'
  expect_job_to_go_on
  start_job
  kfdctl gpu unload --force
  eventually job_has_ended
  systemctl restart kfdkit
  eventually engine_is_attached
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
