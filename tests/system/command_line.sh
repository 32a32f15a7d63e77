#!/bin/bash
# SPDX-License-Identifier: MIT
# What kfdctl answers before it boots anything.

# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

test_a_missing_qemu_names_the_package() {
  expect_error_line 'apt-get install qemu-system-x86' \
    env PATH=/nowhere "$build/bin/kfdctl" run --accel tcg -- true
}

test_a_qemu_that_is_too_old_is_named_with_the_least_version() {
  printf '#!/bin/sh\necho "QEMU emulator version 6.2.0 (Debian 1:6.2+dfsg-2ubuntu6)"\n' |
    install /dev/stdin qemu-system-x86_64
  PATH=$PWD:$PATH expect_error_line 'is QEMU 6.2.0; install 7.0 or newer' kfdctl run --accel tcg -- true
  printf '#!/bin/sh\n' >qemu-system-x86_64
  PATH=$PWD:$PATH expect_error_line 'names no version of QEMU' kfdctl run --accel tcg -- true
}

test_a_missing_kernel_names_the_make_target() {
  expect_error_line "no kernel '5.4'; 'make kernels'" kfdctl run --kernel 5.4 -- true
  expect_error_line 'make bzImage' kfdctl run --kernel . -- true
  expect_error_line 'not an x86 kernel image' kfdctl run --kernel "$here/lib.sh" -- true
}

test_a_missing_profile_lists_those_there_are() {
  expect_error_line "no GPU profile 'h100'; choose from: mi210" kfdctl run --gpu h100 -- true
  expect_status 0 kfdctl gpu profiles
  expect_match out '^mi210 +gfx90a +104 +64 +64.0 GiB +AMD Instinct MI210$'
}

test_the_gpus_file_gives_the_same_cards_however_it_was_saved() {
  local text
  for text in 'mi210\nw6800:cus=2\n' '\xef\xbb\xbf# two\r\n mi210\t# one\r\n\r\nw6800:cus=2 ' \
    '# two\rmi210\xc2\xa0\rw6800:cus=2\r'; do
    printf '%b' "$text" >gpus.conf
    expect_status 0 kfdctl gpu load --dry-run gpus.conf
    expect_equal "$(<out)" '/sbin/modprobe kfdkit_amdgpu gpus=mi210,w6800:cus=2'
  done
  expect_status 0 kfdctl gpu load --dry-run "$here/../../packaging/gpus.conf"
  expect_match out ' gpus=mi210$'
}

test_a_bad_gpus_file_is_refused_with_its_line() {
  printf '# cards\nmi210\nh100\n' >gpus.conf
  expect_error_line "gpus.conf, line 3: .*'h100'" kfdctl gpu load --dry-run gpus.conf
  printf 'mi250x\n%.0s' {1..5} >gpus.conf
  expect_error_line 'line 5: 10 GPUs are too many' kfdctl gpu load --dry-run gpus.conf
  echo mi210 | iconv -t UTF-16 >gpus.conf
  expect_error_line 'not UTF-8' kfdctl gpu load --dry-run gpus.conf
  expect_error_line 'larger than' kfdctl gpu load --dry-run /dev/zero
}

test_a_missing_part_says_to_run_make() {
  mkdir -p bin lib/kfdkit
  cp "$build/bin/kfdctl" bin
  ln -s "$build/lib/kfdkit/kernels" lib/kfdkit
  expect_error_line "libhsakmt.so.1 is missing; run 'make'" bin/kfdctl run --vm -- true
  expect_error_line "kfd-engined is missing; run 'make'" bin/kfdctl run --vm --thunk system -- true
  expect_error_line "module is not built.*run 'make'" \
    bin/kfdctl run --vm --thunk system --engine none -- true
}

test_a_module_for_another_kernel_is_refused() {
  local release
  release=$(readlink "$build/lib/kfdkit/kernels/6.1")
  expect_error_line "built for Linux $release" kfdctl run --kernel 6.12 \
    --module "$build/lib/kfdkit/modules/$release/kfdkit_amdgpu.ko" -- true
}

test_bad_options_are_refused() {
  local gpu
  for gpu in mi210: mi210:vram_mib= mi210:vram_mib=1 mi210:vram_mib=64x mi210:ram=64 \
    mi210:vram_mib=99999999999999999999; do
    expect_error_line 'PROFILE:vram_mib=N' kfdctl run --gpu "$gpu" -- true
  done
  expect_error_line 'at most 8' kfdctl run --gpu{=mi210,=mi210,=mi210}{,,} -- true
  expect_error_line 'ours, system or a folder' kfdctl run --thunk theirs -- true
  expect_error_line NAME=VALUE kfdctl run --env =1 -- true
  expect_error_line 'need --driver ours' kfdctl run --driver amdgpu --gpu mi210 -- true
  expect_error_line 'raise --cpus to 2' kfdctl run --cpus 1 --numa 2 -- true
  expect_error_line "put '--' before" kfdctl run rocminfo
  expect_error_line 'there is no command' kfdctl run
  expect_error_line 'only inside a guest' kfdctl guest unload
}

test_words_after_two_dashes_are_not_dropped() {
  echo mi50 >my.conf
  expect_status 0 kfdctl gpu load --dry-run -- my.conf
  expect_match out ' gpus=mi50$'
  expect_error_line report.txt kfdctl doctor -- report.txt
  expect_error_line extra kfdctl gpu load --dry-run -- my.conf extra
  expect_error_line rocminfo kfdctl -- rocminfo
  expect_error_line 'not expected' kfdctl ps run -- true
}

test_output_that_cannot_be_written_is_an_error() {
  expect_error_line 'No space left' bash -c 'kfdctl gpu profiles >/dev/full'
}

tap_main
