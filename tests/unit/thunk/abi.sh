#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: abi.sh LIBRARY
#
# Checks what libhsakmt.so.1, and the libdtif.so beside it, export and need. $ARCHIVE is the static
# library; by default it is the libhsakmt.a beside them.

here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/tap.sh
. "$here/../../tap.sh"

library=$(realpath "$1")
archive=$(realpath "${ARCHIVE:-${library%/*}/libhsakmt.a}")
dtif=${library%/*}/libdtif.so
ours=$here/../../../include/hsakmt

write_program() {
  cat >program.c <<'EOF'
#include <hsakmt.h>
int main(void) {
  HsaNodeProperties node;
  HsaIoLinkProperties link;
  return hsaKmtGetNodeProperties(0, &node) != HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED ||
         hsaKmtGetNodeIoLinkProperties(0, 1, &link) != HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED;
}
EOF
}

test_exports_are_those_of_both_releases() {
  nm -D --defined-only "$library" | awk '$2 != "A" { print $3 }' | sort >exported
  sed 's/.*/hsaKmt&@@HSAKMT_1/' "$here/symbols.txt" | sort | diff - exported
  expect_equal "$(wc -l <exported)" 89
}

test_debians_exports_are_among_them() {
  nm -D --defined-only "$(cc -print-file-name=libhsakmt.so.1)" | sed -n 's/.* hsaKmt\(.*\)@@.*/\1/p' >names
  expect_equal "$(grep -cxFf "$here/symbols.txt" names)" "$(wc -l <names)"
  expect_match names OpenKFD
}

# ROCr gives up at the first of these that dlsym() does not find. They are those of ROCr 7.2.4.
test_libdtif_has_what_rocr_looks_up() {
  local added=(AisReadWriteFile CreateQueueExt ModelEnabled QueueRingDoorbell
    RegisterGraphicsHandleToNodesExt)
  { printf '%s\n' "${added[@]}" | cat - "$here/symbols.txt" | sed 's/^/hsaKmt/' &&
    printf 'Dtif%s\n' Create Destroy; } | sort >names
  nm -D --defined-only "$dtif" | awk '{ print $3 }' | sort | diff names -
  cat >look-up.c <<'EOF'
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char** argv) {
  void* library = dlopen(argv[1], RTLD_NOW);
  for (int i = 2; library && i < argc; ++i) {
    if (!dlsym(library, argv[i]))
      library = NULL;
  }
  return !library && puts(dlerror());
}
EOF
  cc look-up.c -ldl -o look-up
  ./look-up "$dtif" amdgpu_device_{initialize,deinitialize} amdgpu_query_gpu_info drmCommandWriteRead \
    amdgpu_bo_{cpu_map,free,export,import,va_op,query_info,set_metadata}
}

test_soname_and_dependencies() {
  readelf -d "$library" | sed -n 's/.*(\(NEEDED\|SONAME\)).*\[\(lib.*\)\]/\2/p' | sort | xargs >names
  expect_equal "$(cat names)" "libc.so.6 libdrm_amdgpu.so.1 libgcc_s.so.1 libhsakmt.so.1 libnuma.so.1"
}

# A shared library embeds the archive, as ROCr does. The program calls it without opening /dev/kfd.
test_archive_can_be_embedded_for_each_release() {
  local release
  sed 's/^/--require-defined=hsaKmt/' "$here/symbols.txt" >required
  c++ -shared -Wl,@required,-z,defs "$archive" -ldrm_amdgpu -lnuma -o libruntime.so
  write_program
  for release in 502 602 603 604 700 701 702; do
    cc -I"$ours" -DHSAKMT_ROCM_RELEASE=$release program.c ./libruntime.so -o program
    ./program
  done
}

# Otherwise that program would be given the layout of ROCm 6.2.
test_a_program_for_a_later_release_does_not_link_with_the_shared_library() {
  write_program
  cc -I"$ours" program.c "$library"
  expect_status 1 cc -I"$ours" -DHSAKMT_ROCM_RELEASE=604 program.c "$library"
  expect_match err 'undefined .*hsakmt_node_properties_604'
  expect_match err 'undefined .*hsakmt_link_properties_603'
}

test_headers_are_clean_in_old_and_new_languages() {
  local release flags
  for release in 602 702; do
    flags=(-DHSAKMT_ROCM_RELEASE="$release" -Wall -Wextra -Werror -fsyntax-only -include "$ours/hsakmt.h")
    cc -std=gnu99 "${flags[@]}" -x c /dev/null
    c++ -std=c++11 "${flags[@]}" -x c++ /dev/null
  done
}

test_headers_refuse_a_release_that_they_do_not_know() {
  expect_status 1 cc -DHSAKMT_ROCM_RELEASE=703 -fsyntax-only -x c "$ours/hsakmt.h"
  expect_match err 'HSAKMT_ROCM_RELEASE must be'
}

tap_main
