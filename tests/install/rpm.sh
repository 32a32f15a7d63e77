#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds the RPM packages with Debian's rpm, and installs them into a copy of the clean Debian 12.
# rpm knows nothing of what Debian has installed, so the names of dependencies are not checked.

# shellcheck source=tests/install/lib.sh
. "$(dirname "$0")/lib.sh"

rpms=$results/rpm
release=99.0

# The optimiser would only take time here.
test_they_build() {
  "$scripts/make-rpm" "$rpms" --nodeps --define 'optflags -O0'
  rpm -qp --queryformat '%{NAME}-%{VERSION} ' "$rpms"/*.{noarch,x86_64}.rpm >out
  local version
  version=$(kfdctl --version | cut -d' ' -f2)
  expect_equal "$(xargs -n 1 <out | sort | xargs)" \
    "$(printf '%s\n' {kfdkit{,-dkms},libhsakmt-kfdkit{,-devel}}-"$version" | sort | xargs)"
}

test_they_neither_pass_for_the_systems_thunk_nor_need_it_or_dkms() {
  rpm -qp --requires "$rpms"/kfdkit-[0-9]*.x86_64.rpm >out
  expect_match out '^libhsakmt-kfdkit = '
  expect_match out '^libfuse3[.]so'
  expect_no_match out 'dkms|libhsakmt[.]so'
  rpm -qp --provides "$rpms"/lib*.rpm >out
  expect_match out '^pkgconfig\(libhsakmt-kfdkit\)'
  expect_no_match out 'lib(hsakmt|dtif)[.]so|\((lib)?hsakmt\)'
}

# Runs rpm on the copy, and leaves in ./calls what its scriptlets asked of DKMS and systemd.
rpm_on_copy() {
  local status=0
  : >"$copy/calls"
  rpm --root "$copy" --dbpath /var/lib/rpm --nodeps "$@" || status=$?
  xargs -d '\n' printf '%s; ' <"$copy/calls" | sed 's|kfdkit/[0-9.]*|kfdkit|g' >calls
  return "$status"
}

# stand_in PROGRAM STATUS
stand_in() {
  printf '#!/bin/sh\necho %s "$*" >>/calls\nexit %s\n' "$1" "$2" |
    install /dev/stdin "$copy/usr/bin/$1"
}

# DKMS and systemd are replaced by stand-in scripts. booted.sh tests with the real ones.
make_system() {
  copy_clean_root
  mkdir -p "$copy/run/systemd/system" "$copy/lib/modules/$release/build"
  stand_in dkms 0
  stand_in systemctl 0
}

test_installing_builds_the_module_and_starts_nothing() {
  make_system
  rpm_on_copy --install "$rpms"/*.{noarch,x86_64}.rpm
  expect_equal "$(<calls)" \
    "systemctl daemon-reload; dkms add kfdkit; dkms install kfdkit -k $release; "
  in_copy ldd /usr/bin/kfdtest >out
  expect_match out 'libhsakmt.so.1 => .*/lib/kfdkit/'
  expect_equal "$(in_copy realpath /usr/lib/kfdkit/libhsakmt.so.1 | xargs dirname)" /usr/lib64/kfdkit
  expect_status 0 in_copy kfdctl gpu load --dry-run
  "$here/check-links" "$copy/usr/share/doc/kfdkit"
}

test_reinstalling_keeps_the_service_the_settings_and_the_module() {
  echo mi50 >"$copy/etc/kfdkit/gpus.conf"
  rpm_on_copy --reinstall "$rpms"/*.{noarch,x86_64}.rpm
  expect_no_match calls 'stop|start|disable'
  expect_match calls "dkms remove kfdkit --all; .*dkms install kfdkit -k $release; \$"
  expect_equal "$(<"$copy/etc/kfdkit/gpus.conf")" mi50
}

test_removing_is_refused_while_the_module_is_in_use() {
  stand_in kfdctl 1
  expect_status 1 rpm_on_copy --erase kfdkit
  expect_equal "$(<calls)" 'systemctl stop kfdkit.service; kfdctl gpu unload; '
  test -x "$copy/usr/bin/kfd-engined"
}

test_removing_stops_the_service_and_leaves_only_the_edited_settings() {
  stand_in kfdctl 0
  rpm_on_copy --erase kfdkit{,-dkms} libhsakmt-kfdkit{,-devel}
  expect_match calls 'stop kfdkit.service; kfdctl gpu unload; systemctl stop kfd-engined.service'
  expect_match calls 'dkms remove kfdkit --all'
  expect_equal "$(cd "$copy" && find etc usr -regex '.*kfd\(kit\|ctl\|test\|-engined\).*' | paste -sd ' ')" \
    'etc/kfdkit etc/kfdkit/gpus.conf.rpmsave'
}

tap_main
