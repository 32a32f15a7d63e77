#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: abi.sh LIBRARY [FOLDER]
#
# Checks the library's exports, and compares our headers with AMD's in FOLDER (by default Debian's).
# $ARCHIVE is the static library; by default it is libhsakmt.a beside LIBRARY.

here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/tap.sh
. "$here/../../tap.sh"

library=$(realpath "$1")
archive=$(realpath "${ARCHIVE:-${library%/*}/libhsakmt.a}")
debians=/usr/include
[ ! -d $debians/hsakmt ] || debians+=/hsakmt # From ROCm 6 on.
theirs=$(realpath "${2:-$debians}")
ours=$here/../../../include/hsakmt

# Writes a program that prints every size, offset, bit field and constant in AMD's header.
write_layout_program() {
  cat <<'EOF'
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <hsakmt.h>
static void bytes(const char* name, const void* data, size_t size) {
  printf("%s", name);
  for (size_t i = 0; i < size; ++i) printf(" %x", ((const unsigned char*)data)[i]);
  printf("\n");
}
#define VALUE(v) printf("%s %llx\n", #v, (unsigned long long)(v));
#define TYPE(t) VALUE(sizeof(t)) VALUE(__alignof__(t))
#define FIELD(t, f) VALUE(offsetof(t, f)) VALUE(sizeof(((t*)0)->f))
#define BITS(t, f) { t v; memset(&v, 0, sizeof v); v.f -= 1; bytes(#t "." #f, &v, sizeof v); }
#define OBJECT(o) bytes(#o, &o, sizeof o);
int main(void) {
EOF
  "${CLANG:-clang-15}" -fsyntax-only -Xclang -ast-dump=json -include stdbool.h -x c \
    "$theirs/hsakmttypes.h" |
    jq -r -f "$here/abi.jq"
  sed -En 's/^\s*#define\s+((HSA|INVALID)[A-Z_]*)\s+\(?[0-9].*/VALUE(\1)/p' "$theirs/hsakmttypes.h"
  echo '}'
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

test_soname_and_dependencies() {
  readelf -d "$library" | sed -n 's/.*(\(NEEDED\|SONAME\)).*\[\(lib.*\)\]/\2/p' | sort | xargs >names
  expect_equal "$(cat names)" "libc.so.6 libdrm_amdgpu.so.1 libgcc_s.so.1 libhsakmt.so.1 libnuma.so.1"
}

# A shared library embeds the archive, as ROCr does. The program calls it without opening /dev/kfd.
test_archive_can_be_embedded() {
  sed 's/^/--require-defined=hsaKmt/' "$here/symbols.txt" >required
  c++ -shared -Wl,@required,-z,defs "$archive" -ldrm_amdgpu -lnuma -o libruntime.so
  cat >program.c <<'EOF'
#include <hsakmt.h>
int main(void) {
  HsaVersionInfo version;
  return hsaKmtGetVersion(&version) != HSAKMT_STATUS_KERNEL_IO_CHANNEL_NOT_OPENED;
}
EOF
  cc -I"$ours" program.c ./libruntime.so -o program
  ./program
}

test_layouts_and_constants_match_in_c_and_cxx() {
  write_layout_program >layout.c
  for language in c c++; do
    for side in ours theirs; do
      cc -x "$language" -w -I"${!side}" layout.c -o layout
      # A later release has given some reserved bits a meaning, and so has moved some ends.
      ./layout | grep -vE '^(HsaMemFlags.ui32.Reserved|HSA_SMI_EVENT_INDEX_MAX) ' >"$side"
    done
    diff theirs ours
  done
  [ "$(wc -l <ours)" -gt 800 ] || fail "only $(wc -l <ours) facts were compared"
}

# A declaration that differs from an earlier one is an error.
test_prototypes_match() {
  {
    echo "#include \"$ours/hsakmt.h\""
    grep -v '^#include "hsakmttypes.h"' "$theirs/hsakmt.h"
  } >both.c
  cc -fsyntax-only both.c
  c++ -fsyntax-only -x c++ both.c
}

test_headers_are_clean_in_old_and_new_languages() {
  cc -std=gnu99 -Wall -Wextra -Werror -fsyntax-only -include "$ours/hsakmt.h" -x c /dev/null
  c++ -std=c++11 -Wall -Wextra -Werror -fsyntax-only -include "$ours/hsakmt.h" -x c++ /dev/null
}

tap_main
