#!/bin/bash
# SPDX-License-Identifier: MIT
# Which guest `kfdctl run` chooses, and the fast guest on hosts that allow little.
# shellcheck disable=SC2016 # an inner shell expands what is in single quotes

# shellcheck source=tests/env/lib.sh
. "$(dirname "$0")/lib.sh"

# The prefix that runs a command as if the host had no KVM.
no_kvm=(unshare -rm sh -c '[ ! -e /dev/kvm ] || mount --bind /dev/null /dev/kvm; exec "$@"' sh)
auto=(run --vm --timeout 300 --memory 512)

require_namespaces() {
  unshare -rm true || skip 'there are no user namespaces'
}

# Makes a build folder that has no fast guest, as ./prefix.
link_all_but_the_fast_guest() {
  mkdir -p prefix/bin prefix/lib/kfdkit
  cp "$build/bin/kfdctl" prefix/bin
  ln -s "$build/bin/kfd-engined" prefix/bin
  ln -s "$build/lib/libhsakmt.so.1" prefix/lib
  ln -s "$build"/lib/kfdkit/{guest-init,kernels,modules} prefix/lib/kfdkit
}

test_without_kvm_it_takes_the_fast_guest_in_silence_and_stores_no_verdict() {
  require_namespaces
  XDG_CACHE_HOME=$PWD/cache expect_status 0 "${no_kvm[@]}" kfdctl "${auto[@]}" -- uname -r
  cmp out "$build/lib/kfdkit/fast-guest/release"
  test ! -s err -a ! -e cache
  expect_error_line 'cannot use KVM: /dev/kvm' "${no_kvm[@]}" kfdctl run --accel kvm -- true
}

test_without_the_fast_guest_it_emulates_and_names_the_cure() {
  require_namespaces
  link_all_but_the_fast_guest
  expect_error_line "'make fast-guest'" prefix/bin/kfdctl run --accel uml -- true
  expect_status 0 "${no_kvm[@]}" prefix/bin/kfdctl "${auto[@]}" -- uname -r
  expect_match out '^6\.12\.'
  expect_match err "^kfdctl: .*emulation.*'make fast-guest'"
  expect_equal "$(wc -l <err)" 1
}

test_a_fast_guest_that_does_not_boot_gives_way_to_emulation() {
  require_namespaces
  link_all_but_the_fast_guest
  mkdir prefix/lib/kfdkit/fast-guest
  cp "$build/lib/kfdkit/fast-guest/release" prefix/lib/kfdkit/fast-guest
  printf '#!/bin/sh\necho no luck; exit 1\n' | install /dev/stdin prefix/lib/kfdkit/fast-guest/linux
  expect_status 125 prefix/bin/kfdctl run --accel uml -- true
  expect_equal "$(<err)" $'kfdctl: the guest did not start\nno luck'
  expect_status 0 "${no_kvm[@]}" prefix/bin/kfdctl "${auto[@]}" -- cat < <(echo input)
  expect_equal "$(<out)" input
  expect_match err '^kfdctl: .*emulation.*did not boot; --accel uml shows why$'
}

test_an_option_that_needs_qemu_chooses_it_or_is_refused_by_name() {
  require_namespaces
  local option words
  for option in '--kernel 6.1' '--numa 2' '--driver amdgpu' '--cpus 2'; do
    read -ra words <<<"$option"
    expect_error_line "$option needs QEMU" kfdctl run --accel uml "${words[@]}" -- true
  done
  expect_status 0 "${no_kvm[@]}" kfdctl "${auto[@]}" --cpus 2 -- nproc
  expect_equal "$(<out)" 2
  expect_match err '^kfdctl: .*emulation.*--cpus 2 needs QEMU; leave it out'
}

test_hip_runs_as_nobody_in_a_container_with_a_small_noexec_dev_shm() {
  become_nobody
  cp "$build/tests/workloads/vector_add" .
  expect_status 0 unshare --mount sh -c '
    mount -t tmpfs -o size=64m,noexec tmpfs /dev/shm && exec "$@"' sh \
    "${as_nobody[@]}" TMPDIR=/dev/shm env-helper docker "${run[@]}" -- \
    sh -c './vector_add && head -c 300M /dev/zero | tail -c 300M | wc -c'
  expect_match out '^PASS vector_add'
  expect_match out "^$((300 << 20))\$"
}

test_rocm_of_another_root_finds_the_gpu() {
  # rocminfo runs `lsmod | grep amdgpu`.
  make_root ../rocm-root /usr/bin/{rocminfo,lsmod,grep} /bin/sh
  expect_status 0 "${run[@]}" --root ../rocm-root --gpu mi50 -- /usr/bin/rocminfo
  expect_match out 'Name: +gfx906'
}

test_the_variables_of_the_command_do_not_reach_the_engine() {
  expect_status 0 "${run[@]}" --as-root --env MARK=1 -- \
    sh -c 'echo $MARK; wc -c <"/proc/$(cat /dev/kfdctl/engine.pid)/environ"'
  expect_equal "$(xargs <out)" '1 0'
}

test_memory_follows_the_host_and_running_out_names_the_option() {
  local kib
  ulimit -v $((4 << 20))
  expect_status 0 "${run[@]}" -- awk '/^MemTotal/ { print $2 }' /proc/meminfo
  kib=$(<out)
  ((kib > 256 << 10 && kib <= 1536 << 10)) || fail "the guest has $kib KiB"
  expect_status 137 "${run[@]}" --memory 256 -- tail /dev/zero
  expect_match err '^kfdctl: the guest ran out of its 256 MiB of RAM; raise --memory, or .*vram_mib='
}

test_low_hard_limits_work_or_are_named() {
  (
    mkfifo fifo{1..200}
    ulimit -n 128
    expect_status 0 "${run[@]}" -- sh -c 'find /usr/share/doc -type d; ls -l
      for i in $(seq 100); do sleep 2 & done; rocminfo && wait'
    expect_equal "$(<err)" ''
  )
  ulimit -f $((256 << 10))
  expect_status 0 kfdctl run --accel tcg --driver none --memory 512 --timeout 300 -- true
  ulimit -f 1000
  expect_error_line "hard limit on file size.*'ulimit -S -f'" "${run[@]}" -- true
}

test_a_guest_that_dies_after_its_boot_does_not_give_way() {
  require_namespaces
  # Only a guest has /dev/kfdctl, so this cannot harm the host even if it runs there by mistake.
  cc -x c - -o power-off -include sys/reboot.h -include unistd.h \
    <<<'int main() { return access("/dev/kfdctl", F_OK) || reboot(RB_POWER_OFF); }'
  expect_status 125 "${no_kvm[@]}" kfdctl "${auto[@]}" --engine power-off -- true
  expect_no_match err emulation
}

test_a_guest_that_the_host_kills_names_the_option_too() {
  ulimit -t 86400 # as batch systems do
  start_job "${run[@]}" -- sh -c 'echo data >file; echo ready; sleep 1000'
  pkill -KILL -P "$job" -x linux
  expect_job_status 125
  expect_match err 'runs out of RAM.*--memory'
  expect_equal "$(<file)" data
}

test_a_stuck_guest_is_ended_all_the_same() {
  local guest
  start_job "${run[@]}" -- sh -c 'echo ready; sleep 1000'
  guest=$(pgrep -P "$job" -x linux)
  kill -STOP "$guest"
  kill -TERM "$job"
  expect_job_status 143
  is_gone "$guest"
}

test_the_console_is_the_guests_alone() {
  expect_status 0 "${run[@]}" --kernel-log log --kernel-arg marker=1 -- echo only
  expect_equal "$(cat out err)" only
  expect_match log '^\[ *[0-9.]+\] Kernel command line:.* marker=1'
}

tap_main
