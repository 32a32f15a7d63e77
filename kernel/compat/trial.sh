#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: trial.sh RELEASE HEADERS STATE
# For dkms.conf: fails if the module does not build for a kernel. DKMS reads that file many times,
# so the log of the trial stays in the folder STATE, and its name is the verdict.
set -eu

release=$1
headers=$2
log=$3/trial-$release

case $release in
6.1.*[0-9]-amd64 | 6.12.*+deb1[23]-amd64) exit 0 ;;
esac
[ -e "$headers/Makefile" ] && [ -w "$3" ] && [ ! -e "$log.passed" ] || exit 0
[ ! -e "$log.failed" ] || exit 1

source=$(dirname "$0")/../..
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT

try() {
	for option in HMM_MIRROR MMU_NOTIFIER DRM PCI CONFIGFS_FS; do
		if ! grep -q "^CONFIG_$option=[ym]" "$headers/.config"; then
			echo "This kernel lacks CONFIG_$option."
			return 1
		fi
	done
	cp -R "$source/kernel" "$source/include" "$copy" &&
		make -C "$headers" M="$copy/kernel" -j"$(nproc)" modules
}

if try >"$copy/log" 2>&1; then
	cp "$copy/log" "$log.passed"
else
	cp "$copy/log" "$log.failed"
	echo "kfdkit does not support Linux $release, and skips it. See $log.failed" >&2
	exit 1
fi
