#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: headers.sh [FOLDER RELEASE]
#
# Compares our headers with AMD's in FOLDER, which are those of ROCm RELEASE, written as 604 for 6.4.
# By default they are the system's, of a release up to 6.2.

here=$(dirname "$(realpath "$0")")
# shellcheck source=tests/tap.sh
. "$here/../../tap.sh"

debians=/usr/include
[ ! -d $debians/hsakmt ] || debians+=/hsakmt # From ROCm 6 on.
theirs=$(realpath "${1:-$debians}")
release=-DHSAKMT_ROCM_RELEASE=${2:-602}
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

test_layouts_and_constants_match_in_c_and_cxx() {
  write_layout_program >layout.c
  for language in c c++; do
    for side in ours theirs; do
      cc -x "$language" -w "$release" -I"${!side}" layout.c -o layout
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
  cc "$release" -fsyntax-only both.c
  c++ "$release" -fsyntax-only -x c++ both.c
}

tap_main
