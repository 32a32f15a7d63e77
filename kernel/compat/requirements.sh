#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: requirements.sh HEADERS [SOURCE]
#
# Fails, and names what is missing, if a kernel can never run the module. HEADERS is the kernel's
# build folder, and SOURCE the tree that it was built from. This only reads files, so the verdict
# depends on the kernel alone and not on the state of the machine.
set -eu

headers=$1
config=$headers/include/config/auto.conf

# The Makefile of a separate build folder includes that of the source tree.
find_source() {
	cd -P "$headers"
	[ -d include/linux ] || cd -P "$(sed -n 's|^include \(.*\)/Makefile$|\1|p' Makefile)"
	pwd
}

refuse() {
	echo "kfdkit: Linux $(cut -d'"' -f2 "$headers/include/generated/utsrelease.h") $*" >&2
	exit 1
}

source=${2:-$(find_source 2>/dev/null || true)}

# Stable and vendor kernels backport interfaces, so look for them and not at the version number.
# If the source cannot be found from here, the build runs this again and names it.
missing=
if [ -d "$source/include/linux" ]; then
	for header in linux/cleanup.h linux/maple_tree.h; do
		[ -e "$source/include/$header" ] || missing="$missing <$header>"
	done
fi
[ -z "$missing" ] ||
	refuse "is too old: it lacks$missing. Use 6.1.79 or a later 6.1, or 6.5 or later."

for option in X86_64 PCI DRM MMU_NOTIFIER HMM_MIRROR; do
	grep -q "^CONFIG_$option=[ym]" "$config" || missing="$missing CONFIG_$option"
done
[ -z "$missing" ] || refuse "is not supported: it lacks$missing."

# That shrinks the nodes of an XArray, and a GPU fault relies on filling only one.
! grep -q '^CONFIG_BASE_SMALL=[y1]' "$config" || refuse "is not supported: it has CONFIG_BASE_SMALL."
