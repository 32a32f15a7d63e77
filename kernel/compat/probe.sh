#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: probe.sh PROBES.c COMPILER [FLAG]...
# Prints "#define HAVE_X" for each PROBE_X section of the file that compiles.
set -eu

probes=$1
shift
set -- "$@" -DMODULE -DKBUILD_MODNAME='"probe"' -fsyntax-only "$probes"

if ! "$@"; then
	echo "kfdkit: the compiler cannot build for this kernel: see the errors above" >&2
	exit 1
fi

sed -n 's/^#ifdef PROBE_//p' "$probes" | while read -r name; do
	if "$@" "-DPROBE_$name" 2>/dev/null; then
		echo "#define HAVE_$name"
	fi
done
