#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: describe.sh HOST-COMPILER GPU-COMPILER
#
# Prints what a reader needs to judge the other benchmarks' figures: the host, how busy it is, and
# the version of each peer.
set -euo pipefail

row() {
  printf '%-15s %s\n' "$1" "$2"
}

version_of() {
  "$1" --version | sed -n 1p
}

row CPU "$(nproc) x $(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)"
row 'load average' "$(cut -d' ' -f1 /proc/loadavg) in the minute before"
row 'host compiler' "$(version_of "$1")"
row 'GPU compiler' "$(version_of "$2")"
row 'C library' "$(getconf GNU_LIBC_VERSION)"
row QEMU "$(version_of qemu-system-x86_64)"
