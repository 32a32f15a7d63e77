#!/bin/bash
# SPDX-License-Identifier: MIT
# What `kfdctl doctor --collect` writes, and which archives the doctor refuses.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/system/fake_machine.sh
. "$here/fake_machine.sh"

# Leaves the archive in `archive`, and its files in `files`.
collect() {
  mkdir -p machine files
  (cd machine && two_architectures)
  expect_status 0 env "$@" kfdctl doctor --sysroot machine --collect archive
  tar -xf archive -C files
}

test_an_archive_is_small_and_is_read_in_any_form() {
  collect HIP_VISIBLE_DEVICES=1
  expect_match out '^Wrote archive'
  test "$(stat -c %s archive)" -lt 4096
  expect_equal "$(jq .format files/kfdkit-doctor.json)" 1
  tar -cJf repacked -C files .
  tar -cf wrapped archive
  for input in archive repacked wrapped '--sysroot=archive' '--sysroot=files' -; do
    expect_doctor 0 env ROCR_VISIBLE_DEVICES= kfdctl doctor "$input" <archive
    expect_json .hip_devices '[2]'
  done
  expect_status 0 kfdctl topology --sysroot files
  expect_error_line 'give it alone' kfdctl doctor archive repacked
}

# Every later version of kfdctl must still read this archive of format 1.
test_format_1_is_read() {
  mkdir -p files
  (cd files && two_architectures && rm -r dev)
  cp "$here/doctor-format-1.json" files/kfdkit-doctor.json
  tar -czf archive -C files .
  expect_doctor 0 kfdctl doctor archive
  expect_json .hip_devices '[2]'
  expect_check 'render node' note 'renderD128.*usermod -aG render'
  expect_check hip ok 'libamdhip64.so.6.4.60402 finds 1 GPU'
  expect_check libraries ok 'gfx1030 in rocBLAS'
}

test_serial_numbers_and_unrelated_settings_stay_out() {
  local serial=0x5ec2e75ec2e75ec2 variable
  mkdir machine
  (
    cd machine
    two_architectures
    printf 'unique_id %d\nhive_id %d\n' $serial $serial >>"$nodes/2/properties"
    pci_device 05:00.0 8086:15b8 audio 0 | sed 's/^a0: .\{17\}/a0: 73 65 63 72 65 74/' | install_device
    put proc/cmdline 'root=UUID=secret nomodeset modprobe.blacklist=secret,amdgpu'
    put proc/sys/kernel/osrelease 6.12.1-secret
    put proc/self/attr/current secret_u:secret_r:container_t:s0
    put etc/modprobe.d/secret.conf 'install amdgpu /home/secret/script # secret' 'options wifi key=secret'
    put opt/rocm-6.4-secret/lib/rocblas/library/TensileLibrary_lazy_gfx1030.dat
  )
  for variable in {ROCR,HIP}_VISIBLE_DEVICES={GPU-5ec2e7,GPU-5ec2e75ec2e75ec2\,GPU-5ec2e7ff}; do
    env TOKEN=secret HSA_TOOLS_LIB=secret "$variable" kfdctl doctor --sysroot machine --collect archive
    zcat archive | expect_no_match - "secret|5ec2e7|$((serial))"
    expect_doctor 0 kfdctl doctor archive
    expect_json .hip_devices '[2]'
  done
  expect_equal "$(tar -tvf archive | awk '{ print $2 }' | sort -u)" 0/0
}

test_a_path_that_leads_outside_is_refused() {
  collect
  echo text >outside
  (cd files && tar -cPf ../up . ../outside && tar -cPf ../absolute . "$PWD/../outside")
  expect_error_line 'leads outside it: ../outside' kfdctl doctor up
  expect_error_line 'leads outside' kfdctl doctor absolute
  ln -s /etc files/etc
  tar -cf link -C files .
  expect_error_line 'has a link' kfdctl doctor link
}

test_an_archive_that_is_too_large_is_refused() {
  collect
  truncate -s 65M files/large
  tar -czf large -C files .
  expect_error_line 'unpacks to more than 64 MiB' kfdctl doctor large
  expect_error_line 'more than 64 MiB' kfdctl doctor --sysroot files
  tar -cf plain -C files .
  expect_error_line 'more than 16 MiB' kfdctl doctor plain
  tar --sparse -cf sparse -C files .
  expect_error_line 'too large' kfdctl doctor sparse
}

test_a_damaged_or_newer_archive_is_refused() {
  collect
  head -c -200 archive >short
  expect_error_line 'short is damaged' kfdctl doctor short
  sed -i 's/"format": 1/"format": 2/' files/kfdkit-doctor.json
  expect_error_line 'has format 2.*install a newer' kfdctl doctor --sysroot files
  echo '{"format": 1}' >files/kfdkit-doctor.json
  expect_error_line 'is damaged.*present' kfdctl doctor --sysroot files
  tar -cf other -C machine .
  expect_error_line 'has no kfdkit-doctor.json' kfdctl doctor other
}

test_an_archive_that_cannot_be_written_is_an_error() {
  expect_error_line 'nowhere/archive: No such file' kfdctl doctor --sysroot . --collect nowhere/archive
  expect_error_line 'No space' kfdctl doctor --sysroot . --collect /dev/full
  expect_error_line excludes kfdctl doctor --collect archive report.txt
}

tap_main
